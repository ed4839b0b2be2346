"""Questions about groups: breakdowns, rankings and conditions on groups."""

from everask.query.relational import Aggregate, Order, Select

from . import figures
from .figures import Figure, any_figure, any_key, dimension_key, plain_figure, time_key
from .phrasing import Unfit
from .rankings import row_order, top_count
from .simple import several_figures
from .writer import Draft, Writer, aggregate, call, unmarked


def breakdown(w: Writer) -> Draft:
    figure, key = any_figure(w), dimension_key(w)
    return Draft(
        w.say("breakdown", **figure.words | key.words), Select((key.expression,), (figure.expression,))
    )


def trend(w: Writer) -> Draft:
    figure, key = any_figure(w), time_key(w)
    return Draft(
        w.say("trend", **figure.words | key.words), Select((key.expression,), (figure.expression,)), most=2
    )


def band(w: Writer) -> Draft:
    key, figure = figures.band_key(w), w.attempt({figures.counted: 3, plain_figure: 1})
    return Draft(
        w.say("banded", **figure.words | key.words), Select((key.expression,), (figure.expression,)), most=1
    )


def two_keys(w: Writer) -> Draft:
    figure, first = (plain_figure if w.chance(0.7) else any_figure)(w), any_key(w)
    second = dimension_key(w) if "unit" in first.words else any_key(w)
    if first.expression == second.expression:
        raise Unfit
    text = w.say("two_keys", **figure.words | first.words, k2=second.words["k"])
    return Draft(text, Select((first.expression, second.expression), (figure.expression,)), most=2)


def two_measures(w: Writer) -> Draft:
    (measures, text), key = several_figures(w), any_key(w)
    return Draft(w.say("breakdown", f=text, **key.words), Select((key.expression,), measures), most=2)


def superlative(w: Writer, figure: Figure, descending: bool) -> dict[str, str]:
    """`best` is "the most orders" or "the highest price"; `top` is "top" or "bottom"."""
    end = "high" if descending else "low"
    slots = {
        "most": w.say(end),
        "top": w.say(f"{end}.top"),
        "many": w.say(f"{end}.many"),
        "much": w.say(f"{end}.much"),
    }
    slots |= {
        "top_word": w.say(f"{end}.top_word"),
        "extreme": figure.slots.get(end),
        "leads": slots["top"] * descending,
    }
    return slots | {"best": w.say("superlative", **figure.words, **slots)}


def ranking(w: Writer) -> Draft:
    figure, descending = (plain_figure if w.chance(0.6) else any_figure)(w), w.chance(0.77)
    if getattr(figure.expression, "function", "") in ("minimum", "maximum"):
        raise Unfit  # nobody asks for "the highest lowest price"
    form = w.weighted({"one": 5, "several": 5, "nth": 0.5, "sorted": 1.2})
    key = time_key(w) if w.chance(0.17) else dimension_key(w, 4 if form == "several" else 2)
    slots = figure.words | key.words | superlative(w, figure, descending)
    if figure.expression == aggregate("count", w.subject.row):
        slots["common"] = w.say(
            ("busy" if "unit" in key.words else "common") + (".high" if descending else ".low")
        )
    keys, order = (key.expression,), (Order(figure.expression, descending),)
    if form == "sorted":
        text = w.say(
            "groups.sorted",
            direction=w.say("descending" if descending else "ascending", **slots),
            ranked=w.say("ranked") if descending else None,
            **slots,
        )
        return Draft(text, Select(keys, (figure.expression,), order=order), most=2)
    if form == "nth":
        place = w.one_of((2, 2, 3))
        return Draft(
            w.say(
                "groups.nth",
                nth=w.say(f"place{place}"),
                degree=w.say("higher" if descending else "lower"),
                **slots,
            ),
            Select(keys, order=order, limit=1, offset=place - 1),
            most=1,
        )
    limit, slots["n"] = top_count(w) if form == "several" else (1, None)
    return Draft(w.say(f"groups.{form}", **slots), Select(keys, order=order, limit=limit))


def best_in_group(w: Writer) -> Draft:
    group, descending = any_key(w), w.chance(0.8)
    limit = w.one_of((1, 1, 1, 2, 3, 3, 5))
    if w.chance(0.4):
        order, slots = row_order(w, descending)
        thing, rule = w.subject.row, "best_rows"
    else:
        figure, key = plain_figure(w), dimension_key(w, 3)
        order, slots = (
            Order(figure.expression, descending),
            figure.words | key.words | superlative(w, figure, descending),
        )
        thing, rule = key.expression, "best_groups"
    if thing == group.expression:
        raise Unfit
    text = w.say(f"{rule}.{'one' if limit == 1 else 'several'}", **slots, g=group.words["k"], n=str(limit))
    return Draft(
        text,
        Select((group.expression, thing), order=(order,), limit=limit, limit_per=(group.expression,)),
        most=1,
    )


def having(w: Writer) -> Draft:
    key = time_key(w) if w.chance(0.12) else dimension_key(w, 4)
    condition, text = plain_figure(w).compared(w)
    form = w.weighted(
        {"having": 6, "having.count": 2.5, "having.figure": 1, "having.twice": 0.8, "repeated": 0.6}
    )
    keys = (key.expression,)
    if form == "having.count":
        return Draft(
            w.say(form, compared=text, **key.words),
            Select(measures=(Aggregate("count", keys, condition, keys),)),
            most=1,
        )
    if form == "having.figure":
        figure = plain_figure(w)
        return Draft(
            w.say(form, compared=unmarked(text), **figure.words | key.words),
            Select(keys, (figure.expression,), having=condition),
            most=1,
        )
    if form == "having.twice":
        second, more = plain_figure(w).compared(w)
        if second.arguments[0] == condition.arguments[0]:
            raise Unfit
        form, condition, text = (
            "having",
            call("and", condition, second),
            unmarked(w.say("both_hold", a=text, b=more)),
        )
    if form == "repeated":
        condition = call(">", aggregate("count", w.subject.row), 1)
    return Draft(w.say(form, compared=text, **key.words), Select(keys, having=condition), most=2)


def average_per(w: Writer) -> Draft:
    figure = figures.additive_figure(w)
    key = (
        time_key(w, {"month": 4, "day": 3, "week": 2, "year": 1, "quarter": 1})
        if w.chance(0.5)
        else dimension_key(w, 6)
    )
    measure = Aggregate("mean", (figure.expression,), per=(key.expression,))
    text = w.say(
        "mean_per", **figure.words | key.words, m=figure.slots.get("summed") or figure.slots["things"]
    )
    if w.chance(0.2):
        outer = dimension_key(w)
        return Draft(
            w.say("mean_per.by", f=text, **outer.words), Select((outer.expression,), (measure,)), most=1
        )
    return Draft(w.say("figure", f=text), Select(measures=(measure,)), most=2)


SHAPES = {
    breakdown: ("breakdown", 10), trend: ("trend", 6), band: ("band", 1), two_keys: ("two_keys", 2.5),
    two_measures: ("two_measures", 2), ranking: ("ranking", 10), best_in_group: ("best_in_group", 2),
    having: ("having", 3.5), average_per: ("ratio", 1.8),
}  # fmt: skip
