"""Questions that put a table's own rows in order."""

from everask.query.relational import Order, Select

from . import figures
from .conditions import some_values
from .quantities import in_words
from .simple import shown
from .writer import Draft, Writer, call


def top_count(w: Writer) -> tuple[int, str]:
    count = w.one_of((2, 3, 3, 3, 4, 5, 5, 5, 5, 6, 7, 8, 10, 10, 10, 12, 15, 20, 25, 50))
    return count, in_words(w, count, counts=True)


def row_order(w: Writer, descending: bool) -> tuple[Order, dict[str, object]]:
    """An order of rows, with the slots `m`, `most` ("highest") and perhaps `best` ("priciest")."""
    end = "high" if descending else "low"
    if w.chance(0.1):
        expression, name = figures.row_formula(w) if w.chance(0.5) else figures.row_duration(w)[:2]
        return Order(expression, descending), {"m": name, "most": w.say(end)}
    attribute = w.pick("measure" if w.chance(0.75) else "date year", lambda a: not a.is_joined)
    slots = {
        "m": w.name(attribute),
        "most": w.say(end),
        "best": w.sense(attribute).get(end),
        "top": w.say(f"{end}.top"),
    }
    if attribute.kind != "measure":
        most = w.say("maximum.date" if descending else "minimum.date")
        slots |= {
            "most": most,
            "top": None,
            "end": w.say(f"{end}.end") if attribute is w.subject.date and not slots["best"] else None,
            "best": slots["best"] or (most if attribute is w.subject.date else None),
        }
    return Order(attribute.field, descending), slots


def ranked_rows(w: Writer) -> Draft:
    order, slots = row_order(w, w.chance(0.7))
    measures, form = (
        (w.subject.row,),
        w.weighted({"one": 5, "several": 5, "nth": 0.7, "column": 1.5, "with": 1}),
    )
    if form == "nth":
        place = w.one_of((2, 2, 3))
        return Draft(
            w.say(
                "rows.nth",
                nth=w.say(f"place{place}"),
                degree=w.say("higher" if order.descending else "lower"),
                **slots,
            ),
            Select(measures=measures, order=(order,), limit=1, offset=place - 1),
            most=1,
        )
    limit, slots["n"] = top_count(w) if form in ("several", "with") else (1, None)
    if form in ("column", "with"):
        fields, slots["c"] = shown(w, w.one_of((1, 1, 2)))
        measures = fields if form == "column" else (*measures, *fields)
    return Draft(
        w.say(f"rows.{form}", **slots), Select(measures=measures, order=(order,), limit=limit), most=2
    )


def sorted_rows(w: Writer) -> Draft:
    descending = w.chance(0.6)
    order, slots = row_order(w, descending)
    direction = w.say("descending" if descending else "ascending", **slots)
    return Draft(
        w.say("rows.sorted", direction=direction, **slots),
        Select(measures=(w.subject.row,), order=(order,)),
        most=2,
    )


def two_things(w: Writer) -> Draft:
    """Which of two named rows has more."""
    name = w.pick("name", lambda a: a.is_unique and len(w.subject.table.names) == 1)
    values, descending = some_values(w, name, 2), w.chance(0.75)
    attribute = w.pick("measure")
    a, b = (w.value(name, value) for value in values)
    text = w.say(
        "which_of_two", a=a, b=b, m=w.name(attribute), higher=w.say("higher" if descending else "lower")
    )
    return Draft(
        text,
        Select(
            measures=(w.subject.row,),
            where=call("in", name.field, *values),
            order=(Order(attribute.field, descending),),
            limit=1,
        ),
        most=0,
    )


SHAPES = {ranked_rows: ("ranking", 6), sorted_rows: ("sorted", 1), two_things: ("versus", 0.4)}
