"""Plausible questions that the tables cannot answer."""

from everask.query.data_model import DataModel
from everask.query.relational import Select

from .conditions import some_conditions, with_conditions
from .figures import dimension_key, plain_figure
from .phrasing import Unfit
from .subjects import Subject
from .writer import Draft, Writer


def words_of(model: DataModel, subjects: list[Subject]) -> str:
    """Every name that the tables' columns and rows go by, in one text."""
    labels = [name for table in model.tables for name in (table.noun, *(c.label for c in table.columns))]
    attributes = {a for subject in subjects for group in subject.attributes.values() for a in group}
    names = {name for a in attributes for names in a.names.values() for name in names}
    return " ".join([*labels, *names, *(value for subject in subjects for value in subject.homes)]).lower()


def _absent(w: Writer, rule: str, known: str) -> str:
    """The rule's lines are a name and, after slashes, the words that would show the tables to have it."""
    name, *signs = w.say(rule).split("/")
    if any(sign.lower() in known for sign in (name, *signs)):
        raise Unfit
    return name


def unanswerable(w: Writer, known: str) -> str:
    form = w.weighted({"measure": 4, "dimension": 3, "thing": 1.2, "beyond": 2, "date": 1})
    if form == "measure":
        name = _absent(w, "absent.measure", known)
        figure = {"f": w.say(w.one_of(("sum", "sum", "mean")), m=name), "m": name}
        rule = w.one_of(("figure", "breakdown", "absent.ranking"))
        text = w.say(rule, **figure, **(dimension_key(w).words if rule != "figure" else {}))
    elif form == "dimension":
        name = _absent(w, "absent.dimension", known)
        text = w.say(
            "breakdown" if w.chance(0.7) else "absent.ranking",
            **plain_figure(w).words,
            k=name,
            ks=w.plural(name),
        )
    elif form == "thing":
        text = w.say("absent.question", **plain_figure(w).words, x=_absent(w, "absent.thing", known))
    elif form == "date":
        if (
            w.subject.attributes["date"]
            or w.subject.attributes["year"]
            or any(word in known for word in ("date", "month", "year", "time", "期", "月", "年"))
        ):
            raise Unfit
        text = w.say("trend", **plain_figure(w).words, k=w.say("month.key"), adverb=w.say("month.adverb"))
    else:
        text = w.say("beyond", **plain_figure(w).words)
    return with_conditions(w, Draft(text, Select()), some_conditions(w, w.chance(0.35)))[0]
