"""Questions that set figures against each other: shares, growth, comparisons, and never, only and both."""

from everask.query.relational import Aggregate, Expression, Order, Select

from . import figures
from .conditions import dated, equal, flagged, some_values, value_slots
from .figures import additive_figure, dimension_key, plain_figure, time_key
from .periods import two_periods
from .phrasing import Unfit
from .quantities import comparison, in_words
from .rankings import top_count
from .simple import named_row
from .writer import Draft, Writer, aggregate, call, singular

_PERIODS = {"month": 6, "year": 4, "quarter": 3, "week": 1, "day": 0.7}


def rate(w: Writer) -> Draft:
    figure = figures.rate(w)
    return Draft(
        w.say("rate.question", f=figure.text, **figure.slots["rate"]),
        Select(measures=(figure.expression,)),
        most=1,
    )


def share(w: Writer) -> Draft:
    figure, key = additive_figure(w), dimension_key(w) if w.chance(0.9) else time_key(w, _PERIODS)
    slots = figure.words | key.words | {"m": figure.slots.get("summed") or figure.slots["things"]}
    portion = call("share", figure.expression)
    form = w.weighted({"share": 7, "share.beside": 1.5, "share.within": 1})
    if form == "share.within":
        group = dimension_key(w)
        measures = (call("share", figure.expression, group.expression),)
        return Draft(
            w.say(form, **slots, g=group.words["k"]),
            Select((group.expression, key.expression), measures),
            most=1,
        )
    return Draft(
        w.say(form, **slots),
        Select((key.expression,), (portion,) if form == "share" else (figure.expression, portion)),
        most=2,
    )


def over_time(w: Writer) -> Draft:
    form = w.weighted(
        {"growth": 5, "year_on_year": 1.5, "change": 1.5, "running": 3.5, "moving": 1, "growth.best": 0.7}
    )
    figure = additive_figure(w) if form == "running" or w.chance(0.7) else plain_figure(w)
    key = time_key(w, {"month": 3, "quarter": 1} if form == "year_on_year" else _PERIODS)
    m, span = figure.expression, w.one_of((3, 3, 4, 6, 7, 12))
    growth = call("percent_change", call("previous", m), m)
    measure = {
        "year_on_year": call("percent_change", call("year_before", m), m),
        "change": call("-", m, call("previous", m)),
        "running": call("running", m),
        "moving": call("moving_mean", m, span),
    }.get(form, growth)
    unit = key.words["unit"]
    slots = (
        figure.words
        | key.words
        | {"m": figure.slots.get("summed") or figure.slots.get("things") or figure.text}
    )
    slots |= {
        "on": w.say(f"{unit}.on") if "time" in key.words else None,
        "span": w.say(f"{unit}.length", n=in_words(w, span, 0.1)),
    }
    text = w.say(form, **slots)
    if form == "growth.best":
        return Draft(text, Select((key.expression,), order=(Order(measure, True),), limit=1), most=1)
    if w.chance(0.12):
        group = dimension_key(w)
        return Draft(
            w.say("for_each", question=text, **group.words),
            Select((key.expression, group.expression), (measure,)),
            most=1,
        )
    return Draft(text, Select((key.expression,), (measure,)), most=1)


def rank(w: Writer) -> Draft:
    figure, attribute = plain_figure(w), w.pick("dimension", lambda a: len(a.values) > 3)
    name = w.name(attribute)
    text = w.say("rank", **figure.words, k=name, ks=w.plural(name))
    return Draft(text, Select((attribute.field,), (call("rank", figure.expression),)), most=1)


def _two_values(w: Writer) -> tuple[Expression, Expression, dict[str, str]]:
    attribute = w.pick("dimension")
    first, second = some_values(w, attribute, 2)
    a, b = w.say("named.value", **value_slots(w, attribute, first)), w.value(attribute, second)
    return call("=", attribute.field, first), call("=", attribute.field, second), {"a": a, "b": b}


def _two_periods(w: Writer) -> tuple[Expression, Expression, dict[str, str]]:
    """The earlier first. No further condition may be on a date."""
    if (attribute := w.subject.date) is None:
        raise Unfit
    (first, a), (second, b) = two_periods(w, attribute)
    w.has_period = True
    return call("=", attribute.field, first), call("=", attribute.field, second), {"a": a, "b": b}


def _by_key(w: Writer, text: str, measures: tuple[Expression, ...]) -> Draft:
    if w.chance(0.22):
        key = dimension_key(w)
        return Draft(
            w.say("for_each", question=text, **key.words), Select((key.expression,), measures), most=1
        )
    return Draft(text, Select(measures=measures), most=1)


def versus(w: Writer) -> Draft:
    figure = plain_figure(w)
    first, second, slots = w.attempt({_two_values: 3, _two_periods: 2})
    if w.chance(0.4):
        first, second, slots = (
            (second, first, {"a": slots["b"], "b": slots["a"]}) if w.has_period else (first, second, slots)
        )
    a, b = figure.where(first), figure.where(second)
    form = w.weighted({"versus": 6, "difference": 3, "times": 0.6, "exceeds": 1})
    measures = {
        "versus": (a, b),
        "difference": (call("-", a, b),),
        "times": (call("/", a, b),),
        "exceeds": (call(">", a, b),),
    }[form]
    return _by_key(w, w.say(form, **figure.words, **slots), measures)


def between_periods(w: Writer) -> Draft:
    figure = plain_figure(w)
    first, second, slots = _two_periods(w)
    a, b = figure.where(first), figure.where(second)
    form = w.weighted({"grew": 5, "changed": 2, "grew.most": 2, "fell": 1})
    slots |= figure.words
    if form in ("grew", "changed"):
        return _by_key(
            w, w.say(form, **slots), (call("percent_change", a, b) if form == "grew" else call("-", b, a),)
        )
    key = dimension_key(w, 3)
    slots |= key.words
    if form == "fell":
        function, moved = w.one_of((("<", "went_down"), (">", "went_up")))
        return Draft(
            w.say(form, **slots, went=w.say(moved)),
            Select((key.expression,), having=call(function, b, a)),
            most=1,
        )
    limit, slots["n"] = top_count(w) if w.chance(0.3) else (1, None)
    order = (Order(call("percent_change", a, b), True),)
    return Draft(
        w.say("grew.most" if limit == 1 else "grew.top", **slots),
        Select((key.expression,), order=order, limit=limit),
        most=1,
    )


def _rows_or_count(w: Writer, predicate: str, where: Expression, most: int = 0) -> Draft:
    if w.chance(0.3):
        return Draft(
            w.say("how_many.are", predicate=predicate),
            Select(measures=(aggregate("count", w.subject.row),), where=where),
            most=most,
        )
    return Draft(
        w.say("list.which", predicate=predicate, singular=singular(predicate)),
        Select(measures=(w.subject.row,), where=where),
        most=most,
    )


def nested(w: Writer) -> Draft:
    form = w.weighted(
        {"than_average": 4, "than_named": 3, "same_as": 2, "than_group": 1.5, "groups_than_average": 1.5}
    )
    function, direction = w.one_of(((">", "higher"), (">", "higher"), ("<", "lower")))
    slots = {"higher": w.say(direction), "above": w.say(f"{direction}.above")}
    if form == "groups_than_average":
        figure, key = additive_figure(w), dimension_key(w, 4)
        having = call(function, figure.expression, call("overall_mean", figure.expression))
        return Draft(
            w.say(form, **figure.words | key.words, **slots), Select((key.expression,), having=having), most=1
        )
    attribute = w.pick("dimension" if form == "same_as" else "measure")
    field = attribute.field
    slots |= {"m": w.name(attribute), "more": w.sense(attribute).get("more" if function == ">" else "less")}
    if form == "than_average":
        statistic = w.weighted({"mean": 6, "median": 1})
        where = call(function, field, Select(measures=(aggregate(statistic, field),)))
        return _rows_or_count(w, w.say(form, **slots, average=w.say(f"{statistic}.word")), where)
    if form == "than_group":
        key = dimension_key(w)
        having = call(function, field, call("overall_mean", field, key.expression))
        return Draft(
            w.say("list.which", predicate=w.say(form, **slots, **key.words)),
            Select(measures=(w.subject.row,), having=having),
            most=0,
        )
    where, thing = named_row(w)
    return _rows_or_count(
        w,
        w.say(form, **slots, x=thing),
        call("=" if form == "same_as" else function, field, Select(measures=(field,), where=where)),
    )


def lasting(w: Writer) -> Draft:
    """Rows by the time between two of their dates, or by their age."""
    expression, name, slots = figures.row_duration(w)
    spans = (
        (18, 21, 25, 30, 35, 40, 45, 50, 55, 60, 65)
        if "age" in slots
        else (1, 2, 3, 5, 7, 10, 14, 30, 60, 90)
    )
    condition, compared = comparison(w, expression, None, w.one_of(spans), w.one_of(spans))
    return _rows_or_count(
        w, w.say("aged" if "age" in slots else "lasting", m=name, **slots, **compared), condition, 1
    )


def worked_out(w: Writer) -> Draft:
    """Rows by a formula of their columns."""
    expression, name = figures.row_formula(w)
    condition, slots = comparison(
        w, expression, None, *(w.one_of((10, 50, 100, 250, 500, 1000, 5000)) for _ in range(2))
    )
    return _rows_or_count(w, w.say("compared.predicate", c=name, **slots), condition, 1)


def _own_condition(w: Writer) -> tuple[Expression, dict[str, str | None]]:
    """One on the subject's own rows, as the slot `some`: "cancelled orders"."""
    condition = w.attempt({equal: 5, flagged: 2, dated: 3})
    if condition.attribute.is_joined and condition.attribute.kind != "name":
        raise Unfit
    adjective = w.maybe(f"{condition.rule}.adjective", condition.slots)
    return condition.expression, {
        "some": w.say("some_rows", adjective=adjective, phrase=condition.said(w, "phrase"))
    }


def never(w: Writer) -> Draft:
    if not w.subject.parents or w.chance(0.3):
        key = dimension_key(w, 4)
        condition, slots = _own_condition(w)
        having = call("=", aggregate("count", w.subject.row, condition), 0)
        return Draft(w.say("never", **key.words, **slots), Select((key.expression,), having=having), most=0)
    parent = w.one_of([p for p in w.subject.parents if p.row.via is None and p.nouns != w.subject.nouns])
    w.used.add(parent.name)
    condition, slots = (
        _own_condition(w) if w.chance(0.45) else (call("known", w.subject.row), {"some": w.nouns["rows"]})
    )
    where = call("not", call("in", parent.row, Select((parent.row,), where=condition)))
    noun, counts = w.one_of(parent.nouns[w.language]), w.chance(0.25)
    text = w.say("never.count" if counts else "never", k=w.spaced(noun), ks=w.plural(noun), **slots)
    return Draft(
        text,
        Select(measures=(aggregate("count", parent.row) if counts else parent.row,), where=where),
        most=0,
    )


def only_or_both(w: Writer) -> Draft:
    key, attribute = dimension_key(w, 5), w.pick("dimension", lambda a: not a.is_joined or a.kind == "name")
    first, second = some_values(w, attribute, 2)
    slots = key.words | {
        "a": w.say("named.value", **value_slots(w, attribute, first)),
        "b": w.value(attribute, second),
        "c": w.name(attribute),
    }
    a, b, others = (
        aggregate("count", w.subject.row, call(f, attribute.field, v))
        for f, v in (("=", first), ("=", second), ("<>", first))
    )
    distinct = aggregate("count_distinct", attribute.field)
    form = w.weighted({"only": 3, "both": 3, "but_not": 1.2, "every": 1})
    having = {
        "only": call("=", others, 0),
        "both": call("and", call(">", a, 0), call(">", b, 0)),
        "but_not": call("and", call(">", a, 0), call("=", b, 0)),
        "every": call("=", distinct, Select(measures=(distinct,))),
    }[form]
    return Draft(w.say(form, **slots), Select((key.expression,), having=having), most=0)


def correlation(w: Writer) -> Draft:
    first, second = w.pick("measure"), w.pick("measure")
    measure = Aggregate("correlation", (first.field, second.field))
    return Draft(w.say("correlation", a=w.name(first), b=w.name(second)), Select(measures=(measure,)), most=1)


SHAPES = {
    rate: ("rate", 3), share: ("share", 2.8), over_time: ("growth", 4.5), rank: ("ranking", 0.3),
    versus: ("versus", 3.5), between_periods: ("growth", 2.5), nested: ("nested", 3), lasting: ("duration", 1.2),
    never: ("never", 1.8), only_or_both: ("both", 1.8), correlation: ("formula", 0.25),
    worked_out: ("list", 0.5),
}  # fmt: skip
