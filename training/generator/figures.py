"""The figures that a question asks for, and the keys that it breaks them down by."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from everask.query.relational import Aggregate, Call, Constant, Expression, Relative

from .conditions import Condition, are_alike, blank, columns_compared, compared, equal, flagged
from .periods import main_date
from .phrasing import Unfit
from .quantities import comparison, rounded, spell, threshold
from .subjects import Attribute
from .vocabulary import plural
from .writer import Writer, aggregate, call, unmarked

_PRICE = re.compile(r"price|unit cost|单价|售价|价格")
_QUANTITY = re.compile(r"quantity|qty|units|数量|销量|件数|份数")
_REVENUE = re.compile(r"amount|total|sales|revenue|value|ext|额|收入|实收")


@dataclass(frozen=True)
class Figure:
    expression: Expression
    text: str
    slots: dict[str, Any] = field(default_factory=dict)
    """Further words: `things` if it counts them, `summed` if it adds up a column, and that column's verbs."""
    attribute: Attribute | None = None

    @property
    def words(self) -> dict[str, Any]:
        return {"f": self.text, "plain": unmarked(self.text), **self.slots}

    def where(self, condition: Expression) -> Expression:
        if not isinstance(self.expression, Aggregate):
            raise Unfit
        return replace(self.expression, where=condition)

    def compared(self, w: Writer) -> tuple[Call, str]:
        """A condition on it for a group, and its words: "more than 5 orders"."""
        if self.attribute:
            times = w.one_of((2, 5, 10)) if "summed" in self.slots else 1
            numbers = [threshold(w, self.attribute, times) for _ in range(2)]
        elif "things" in self.slots:
            numbers = [w.one_of((1, 2, 2, 3, 3, 4, 5, 5, 8, 10, 10, 15, 20, 50, 100)) for _ in range(2)]
        else:
            raise Unfit
        condition, slots = comparison(w, self.expression, self.attribute, *numbers)
        return condition, w.say("figure.compared", **self.words, **slots)


def counted(w: Writer) -> Figure:
    slots = {"things": w.nouns["rows"], "of_rows": w.nouns["rows"]}
    return Figure(aggregate("count", w.subject.row), w.say("count", **slots), slots)


def counted_parents(w: Writer) -> Figure:
    parent = w.one_of([p for p in w.subject.parents if p.row.via is None and p.name not in w.used])
    w.used.update(a for group in w.subject.attributes.values() for a in group if a.field.row == parent.row)
    things = w.say("different", things=w.plural(w.one_of(parent.nouns[w.language])))
    return Figure(aggregate("count", parent.row), w.say("count", things=things), {"things": things})


def counted_distinct(w: Writer) -> Figure:
    nouns = {thing.key: thing.noun for thing in w.subject.table.things}
    attribute = w.pick(
        "dimension identifier",
        lambda a: (
            not a.is_joined and (a.field.column in nouns or (a.kind == "dimension" and len(a.values) > 4))
        ),
    )
    things = w.plural(nouns.get(attribute.field.column) or w.name(attribute))
    things = things if w.chance(0.5) else w.say("different", things=things)
    return Figure(
        aggregate("count_distinct", attribute.field), w.say("count", things=things), {"things": things}
    )


def summed(w: Writer) -> Figure:
    main = w.subject.main_measure
    prefers_main = main is not None and main not in w.used and w.chance(0.35)
    attribute = w.pick("measure", lambda a: a is main if prefers_main else a.is_additive)
    name = w.name(attribute)
    text = w.say("overall" if re.search("total|总|合计", name) else "sum", m=name)
    slots = {"summed": name, "main": name if attribute is main else None, **w.sense(attribute)}
    return Figure(aggregate("sum", attribute.field), text, slots, attribute)


def averaged(w: Writer) -> Figure:
    attribute = w.pick("measure", lambda a: not a.is_additive or w.chance(0.5))
    name = w.name(attribute)
    is_unsaid = attribute.column.aggregation in ("mean", "ratio") and w.chance(0.3)
    text = w.say("overall" if is_unsaid or re.search("average|avg|平均", name) else "mean", m=name)
    return Figure(
        aggregate("mean", attribute.field), text, {"averaged": name, **w.sense(attribute)}, attribute
    )


def statistic(w: Writer) -> Figure:
    attribute = w.pick("measure")
    function = w.weighted({"maximum": 5, "minimum": 4, "median": 4, "percentile": 1.2, "deviation": 1})
    rank = w.one_of((10, 25, 75, 80, 90, 90, 95, 99))
    arguments = (attribute.field, Constant(rank)) if function == "percentile" else (attribute.field,)
    return Figure(
        Aggregate(function, arguments), w.say(function, m=w.name(attribute), n=str(rank)), {}, attribute
    )


def row_formula(w: Writer) -> tuple[Expression, str]:
    """Something worked out in each row, and its name."""
    labels = [a.column.label.lower() for a in w.subject.attributes["measure"]]
    if any(map(_QUANTITY.search, labels)) and w.chance(0.7):
        quantity = w.pick("measure", lambda a: _QUANTITY.search(a.column.label.lower()))
        price = w.pick("measure number", lambda a: _PRICE.search(a.column.label.lower()))
        is_unsaid = (
            not any(map(_REVENUE.search, labels)) and "cost" not in price.column.label and w.chance(0.7)
        )
        text = w.say("revenue") if is_unsaid else w.say("product", a=w.name(price), b=w.name(quantity))
        return call("*", price.field, quantity.field), text
    first = w.pick("measure", lambda a: a.is_additive)
    second = w.pick("measure", lambda a: are_alike(first, a))
    function, rule = w.one_of((("-", "minus"), ("-", "minus"), ("+", "plus")))
    return call(function, first.field, second.field), w.say(rule, a=w.name(first), b=w.name(second))


def formula(w: Writer) -> Figure:
    expression, name = row_formula(w)
    function = w.weighted({"sum": 4, "mean": 1})
    return Figure(aggregate(function, expression), w.say(function, m=name))


def ratio(w: Writer) -> Figure:
    first, second = (w.pick("measure", lambda a: a.is_additive) for _ in range(2))
    function = "percent" if first.column.unit == second.column.unit and w.chance(0.5) else "/"
    if function == "percent" and first.values[-1] > second.values[-1]:
        first, second = second, first
    text = w.say("percent_of" if function == "percent" else "ratio", a=w.name(first), b=w.name(second))
    return Figure(call(function, aggregate("sum", first.field), aggregate("sum", second.field)), text)


def telling_condition(w: Writer) -> Condition:
    return w.attempt({equal: 6, flagged: 5, compared: 2, blank: 0.5, columns_compared: 0.5})


def rate(w: Writer) -> Figure:
    whole, condition = w.attempt({counted: 3, summed: 1}), telling_condition(w)
    slots = {form: condition.said(w, form) for form in ("predicate", "phrase", "bare")}
    slots |= {"word": condition.slots.get("word") if condition.rule == "is" else None, **whole.slots}
    slots["flag"] = condition.slots["c"] if condition.rule == "flag" else None
    return Figure(
        call("percent", whole.where(condition.expression), whole.expression),
        w.say("rate", **slots),
        {"rate": slots},
    )


def row_duration(w: Writer) -> tuple[Expression, str, dict[str, str]]:
    """The time from one date of a row to another or to today, its name, and the slot `units`."""
    first = w.pick("date", lambda a: not a.is_joined)
    if "named" in w.sense(first):
        if any(a.column.label.lower() in ("age", "年龄") for a in w.subject.attributes["measure"]):
            raise Unfit
        return call("years_between", first.field, Relative("day")), w.say("age"), {"age": w.say("age")}
    if w.chance(0.75):
        second = w.pick(
            "date", lambda a: not a.is_joined and are_alike(first, a) and "named" not in w.sense(a)
        )
        first, second = sorted((first, second), key=lambda a: a.values[len(a.values) // 2].toordinal())
        has_times = first.has_times and second.has_times
        unit = w.weighted({"days": 8, "months": 0.7, "hours": 5 * has_times, "minutes": 2 * has_times})
        end, slots = second.field, {"b": w.name(second), "b_did": w.sense(second).get("did")}
    else:
        unit, end, slots = w.weighted({"days": 3, "months": 1, "years": 2}), Relative("day"), {}
    slots |= {"a": w.name(first), "a_did": w.sense(first).get("did"), "units": w.say(unit), unit: unit}
    return (
        call(f"{unit}_between", first.field, end),
        w.say("duration" if "b" in slots else "duration_to_today", **slots),
        slots,
    )


def duration(w: Writer) -> Figure:
    expression, name, _ = row_duration(w)
    function = w.weighted({"mean": 7, "median": 1.5, "maximum": 1.5, "minimum": 0.5})
    return Figure(aggregate(function, expression), w.say(function, m=name))


def additive_figure(w: Writer) -> Figure:
    return w.attempt({summed: 6, counted: 3})


def plain_figure(w: Writer) -> Figure:
    return w.attempt({summed: 8, counted: 4, averaged: 3, counted_distinct: 0.6, counted_parents: 0.4})


def any_figure(w: Writer) -> Figure:
    return w.attempt({
        summed: 34, counted: 20, averaged: 16, counted_distinct: 4, counted_parents: 2, statistic: 7,
        formula: 5, ratio: 3, rate: 5,
        duration: 4,
    })  # fmt: skip


@dataclass(frozen=True)
class Key:
    expression: Expression
    words: dict[str, Any]
    """`k` and its plural `ks`; `adverb` for a period ("monthly"); `who` for people."""


def _named(w: Writer, expression: Expression, name: str, **words: Any) -> Key:
    return Key(expression, {"k": name, "ks": plural(name) if w.language == "en" else name, **words})


def dimension_key(w: Writer, least: int = 2) -> Key:
    """One with at least so many values."""
    if (unnamed := [p for p in w.subject.parents if p.name is None]) and w.chance(0.2):
        parent = w.one_of(unnamed)
        return _named(w, parent.row, w.spaced(w.one_of(parent.nouns[w.language])))
    things = {thing.key: thing.noun for thing in w.subject.table.things}

    def groups(attribute: Attribute) -> bool:
        if attribute.kind == "name" and not attribute.is_joined:
            return not attribute.is_unique and len(w.subject.table.names) == 1
        return attribute.kind != "identifier" or attribute.field.column in things

    kinds = "dimension flag name identifier" if w.chance(0.3) else "dimension"
    attribute = w.pick(kinds, lambda a: len(a.values) >= least and groups(a))
    name = w.spaced(things[attribute.field.column]) if attribute.kind == "identifier" else w.name(attribute)
    name = w.say("flag.key", c=name) if attribute.kind == "flag" else name
    return _named(w, attribute.field, name, who=w.sense(attribute).get("who"))


def time_key(w: Writer, units: dict[str, float] | None = None) -> Key:
    attribute, naming = main_date(w)
    if attribute.kind == "year":
        if units and "year" not in units:
            raise Unfit
        w.used.add(attribute)
        unit, expression = "year", attribute.field
    else:
        weights = units or {
            "month": 10,
            "year": 6,
            "quarter": 4,
            "week": 2,
            "day": 2,
            "weekday": 1.5,
            "hour": 3 * attribute.has_times,
            "fiscal_year": 0.5,
        }
        unit = w.weighted(weights)
        if attribute.column.is_monthly and unit in ("week", "day", "weekday"):
            raise Unfit
        expression = call(unit, attribute.field)
    w.grain, start = unit, None
    if unit == "fiscal_year":
        month = w.one_of((4, 4, 7, 7, 10, 2, 9))
        expression, start = call(unit, attribute.field, month), w.say(f"month{month}")
    name = w.say(f"{unit}.key", start=start)
    if "unsaid" in naming:
        return _named(w, expression, name, adverb=w.maybe(f"{unit}.adverb", {}), unit=unit, time=name)
    return _named(w, expression, w.say("key.dated_by", k=name, **naming), unit=unit)


def band_key(w: Writer) -> Key:
    attribute = w.pick("measure", lambda a: len(a.values) > 8 and a.column.scale == 1)
    width = rounded((attribute.values[-1] - attribute.values[0]) / w.one_of((4, 6, 10)), 1)
    width = max(1, round(width)) if attribute.column.type == "integer" else width
    name = w.say("band", m=w.name(attribute), n=spell(w, width, attribute))
    return Key(call("band", attribute.field, width), {"k": name})


def any_key(w: Writer) -> Key:
    return w.attempt({dimension_key: 7, time_key: 3})
