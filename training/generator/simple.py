"""Questions whose answer is one figure, or some rows."""

from everask.query.relational import Expression, Select

from . import figures
from .conditions import equal, some_conditions, value_slots
from .figures import any_figure, plain_figure
from .phrasing import Unfit
from .writer import Draft, Writer, aggregate, all_of, call, singular, unmarked


def named_row(w: Writer) -> tuple[Expression, str]:
    """The condition that picks one row by its name or key, and what the row is called."""
    table, row = w.subject.table, w.one_of(w.subject.rows)
    if len(table.names) > 1 and w.chance(0.8):
        if not all(row.get(name) for name in table.names):
            raise Unfit
        names = list(dict.fromkeys(w.subject.attributes["name"]))
        w.used.update(names)
        text = " ".join(str(row[a.field.column]) for a in names)
        return all_of(*(call("=", a.field, row[a.field.column]) for a in names)), w.spaced(text)
    attribute = w.pick(
        "name identifier", lambda a: table.names == (a.field.column,) or table.key == (a.field.column,)
    )
    value = w.one_of(attribute.values)
    slots = value_slots(w, attribute, value)
    return call("=", attribute.field, value), w.say(
        "named" if attribute.kind == "name" and isinstance(value, str) else "numbered", **slots
    )


def shown(w: Writer, count: int) -> tuple[tuple[Expression, ...], str]:
    if count == 1 and w.chance(0.08):
        expression, name = figures.row_formula(w) if w.chance(0.5) else figures.row_duration(w)[:2]
        return (expression,), name
    attributes = [
        w.pick("measure dimension date text year name", lambda a: a.kind != "name" or a.is_joined)
        for _ in range(count)
    ]
    return tuple(a.field for a in attributes), w.listed([w.name(a) for a in attributes])


def lookup(w: Writer) -> Draft:
    where, thing = named_row(w)
    if w.chance(0.35):
        fields, names = shown(w, w.one_of((1, 2, 2, 3)))
        return Draft(w.say("lookup", x=thing, c=names), Select(measures=fields, where=where), most=0)
    attribute = w.pick("measure dimension date text year")
    text = w.say("lookup", x=thing, c=w.name(attribute), **w.sense(attribute))
    return Draft(text, Select(measures=(attribute.field,), where=where), most=0)


def record(w: Writer) -> Draft:
    query = Select(measures=(call("record", w.subject.row),))
    if w.chance(0.25):
        return Draft(w.say("records"), query, least=1)
    where, thing = named_row(w)
    return Draft(w.say("record", x=thing), Select(measures=query.measures, where=where), most=0)


def listing(w: Writer) -> Draft:
    row = w.subject.row
    form = w.weighted({"list": 5, "list.which": 3, "list.with": 2, "list.columns": 2})
    if form == "list":
        return Draft(w.say(form), Select(measures=(row,)), least=int(w.chance(0.95)))
    if form == "list.which":
        condition = some_conditions(w, 1)[0]
        return Draft(
            w.say(
                form, predicate=(predicate := condition.said(w, "predicate")), singular=singular(predicate)
            ),
            Select(measures=(row,), where=condition.expression),
            most=2,
        )
    fields, names = shown(w, w.one_of((1, 2, 2, 3) if form == "list.with" else (2, 2, 3)))
    return Draft(
        w.say(form, c=names),
        Select(measures=(row, *fields) if form == "list.with" else fields),
        least=int(w.chance(0.8)),
    )


def distinct(w: Writer) -> Draft:
    attribute = w.pick("dimension")
    name = w.name(attribute)
    if w.chance(0.35):
        condition = some_conditions(w, 1)[0]
        text = w.say(
            "distinct.having",
            ks=w.plural(name),
            k=name,
            phrase=condition.said(w, "phrase"),
            adjective=w.maybe(f"{condition.rule}.adjective", condition.slots),
        )
        return Draft(text, Select(keys=(attribute.field,), where=condition.expression), most=1)
    return Draft(w.say("distinct", ks=w.plural(name), k=name), Select(keys=(attribute.field,)), most=2)


def count(w: Writer) -> Draft:
    measures = (aggregate("count", w.subject.row),)
    if w.chance(0.4):
        condition = some_conditions(w, 1)[0]
        return Draft(
            w.say("how_many.are", predicate=condition.said(w, "predicate")),
            Select(measures=measures, where=condition.expression),
            most=2,
        )
    return Draft(
        w.say("how_many", things=w.nouns["rows"]), Select(measures=measures), least=int(w.chance(0.8))
    )


def count_distinct(w: Writer) -> Draft:
    if w.subject.parents and w.chance(0.4):
        parent = w.one_of([p for p in w.subject.parents if p.row.via is None])
        condition = equal(w, w.pick("dimension", lambda a: not a.is_joined))
        things = w.plural(w.one_of(parent.nouns[w.language]))
        text = w.say(
            "how_many.having",
            ks=things,
            phrase=condition.said(w, "phrase"),
            adjective=w.maybe("is.adjective", condition.slots),
        )
        return Draft(
            text, Select(measures=(aggregate("count", parent.row),), where=condition.expression), most=0
        )
    figure = figures.counted_distinct(w)
    return Draft(w.say("how_many.distinct", **figure.slots), Select(measures=(figure.expression,)), most=2)


def total(w: Writer) -> Draft:
    figure = figures.summed(w)
    return Draft(
        w.say("total", **figure.words), Select(measures=(figure.expression,)), least=int(w.chance(0.7))
    )


def average(w: Writer) -> Draft:
    figure = figures.averaged(w)
    return Draft(w.say("average", **figure.words), Select(measures=(figure.expression,)))


def one_figure(w: Writer) -> Draft:
    figure = w.attempt(
        {
            figures.statistic: 5,
            figures.formula: 4,
            figures.ratio: 3,
            figures.duration: 4,
        }
    )
    return Draft(w.say("figure", **figure.words), Select(measures=(figure.expression,)))


def several_figures(w: Writer) -> tuple[tuple[Expression, ...], str]:
    if w.chance(0.25):
        attribute = w.pick("measure")
        functions = w.one_of(
            [
                ("minimum", "maximum"),
                ("maximum", "minimum"),
                ("mean", "median"),
                ("minimum", "mean", "maximum"),
                ("mean", "maximum"),
            ]
            + [("sum", "mean")] * attribute.is_additive
        )
        text = w.say(
            "statistics", list=w.listed([w.say(f"{f}.word") for f in functions]), m=w.name(attribute)
        )
        return tuple(aggregate(function, attribute.field) for function in functions), text
    chosen = [(plain_figure if w.chance(0.7) else any_figure)(w) for _ in range(w.one_of((2, 2, 2, 3)))]
    if len({figure.expression for figure in chosen}) < len(chosen):
        raise Unfit
    # After "average price and", a bare "sales" would be an average too.
    texts = [
        w.say("sum.said", m=f.slots["summed"])
        if "summed" in f.slots
        and any("summed" not in e.slots and "things" not in e.slots for e in chosen[:n])
        else f.text
        for n, f in enumerate(chosen)
    ]
    return tuple(figure.expression for figure in chosen), w.listed([texts[0], *map(unmarked, texts[1:])])


def two_measures(w: Writer) -> Draft:
    measures, text = several_figures(w)
    return Draft(w.say("figure", f=text), Select(measures=measures), most=2)


def extreme_date(w: Writer) -> Draft:
    attribute = w.pick("date", lambda a: not a.is_joined)
    function = w.one_of(("minimum", "maximum"))
    slots = {"c": w.name(attribute), "main": w.nouns["row"] if attribute is w.subject.date else None}
    text = w.say(
        "extreme_date",
        first=w.say(f"{function}.date"),
        end=w.say("high.end" if function == "maximum" else "low.end"),
        **slots,
    )
    return Draft(text, Select(measures=(aggregate(function, attribute.field),)), most=2)


def yes_or_no(w: Writer) -> Draft:
    any_rows = (call(">", aggregate("count", w.subject.row), 0),)
    form = w.weighted({"any": 4, "named": 3, "figure": 3})
    if form == "any":
        return Draft(w.say("yesno.any"), Select(measures=any_rows), least=1)
    if form == "named":
        where, thing = named_row(w)
        condition = equal(w)
        return Draft(
            w.say("yesno.named", x=thing, **condition.slots),
            Select(measures=any_rows, where=all_of(where, condition.expression)),
            most=0,
        )
    condition, text = plain_figure(w).compared(w)
    return Draft(w.say("yesno.figure", compared=text), Select(measures=(condition,)), most=2)


SHAPES = {
    lookup: ("lookup", 5), record: ("record", 1.6), listing: ("list", 7), distinct: ("distinct", 2),
    count: ("count", 6), count_distinct: ("distinct", 2), total: ("total", 6), average: ("average", 3),
    one_figure: ("formula", 5), two_measures: ("two_measures", 1.5), extreme_date: ("extreme", 1),
    yes_or_no: ("yesno", 2.2),
}  # fmt: skip
