"""Questions that go on from an earlier one."""

from dataclasses import dataclass, replace

from everask.query.relational import Aggregate, Call, Order, Row, Select

from . import figures
from .conditions import Condition, compared, dated, equal, flagged, some_conditions
from .figures import any_key, plain_figure
from .phrasing import Unfit
from .rankings import row_order, top_count
from .simple import named_row, shown
from .writer import Writer, aggregate, all_of, call, unmarked


@dataclass(frozen=True)
class Earlier:
    kind: str
    query: Select
    conditions: list[Condition]

    @property
    def lists_rows(self) -> bool:
        return not self.query.keys and self.query.having is None and isinstance(self.query.measures[0], Row)

    @property
    def has_figure(self) -> bool:
        return len(self.query.measures) == 1 and isinstance(self.query.measures[0], Aggregate)

    def swapping(self, old: Condition, new: Condition | None) -> Select:
        where = self.query.where
        parts = where.arguments if isinstance(where, Call) and where.function == "and" else (where,)
        kept = (part if part != old.expression else new and new.expression for part in parts)
        return replace(self.query, where=all_of(*kept))


def _need(holds: object) -> None:
    if not holds:
        raise Unfit


def another_value(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    old = w.one_of([c for c in earlier.conditions if c.rule in ("is", "dated", "compared", "flag")])
    if old.rule == "dated":
        w.has_period = False
        new = dated(w)
        _need(new.attribute is old.attribute)
    else:
        new = (
            flagged(w, old.attribute, False)
            if old.rule == "flag"
            else (equal if old.rule == "is" else compared)(w, old.attribute)
        )
    short = new.slots.get("v") or new.slots.get("cmp") or new.slots.get("period")
    return w.say(
        "then.instead",
        bare=short if short and w.chance(0.7) else new.said(w, "bare"),
        phrase=new.said(w, "phrase"),
    ), earlier.swapping(old, new)


def another_thing(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    _need(earlier.kind in ("lookup", "record") and not earlier.conditions)
    if earlier.kind == "lookup" and w.chance(0.5):
        fields, names = shown(w, 1)
        return w.say("then.its", c=names), replace(earlier.query, measures=fields)
    w.used.clear()
    where, thing = named_row(w)
    return w.say("then.instead", bare=thing), replace(earlier.query, where=where)


def narrower(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    _need(earlier.kind not in ("lookup", "record", "never", "yesno"))
    (new,) = some_conditions(w, 1)
    query = replace(earlier.query, where=all_of(earlier.query.where, new.expression))
    slots = {form: new.said(w, form) for form in ("bare", "phrase", "predicate")}
    if earlier.lists_rows and query.limit is None and w.chance(0.6):
        if w.chance(0.35):
            return w.say("then.how_many_are", **slots), Select(
                measures=(aggregate("count", query.measures[0]),), where=query.where
            )
        return w.say("then.which", **slots), query
    if earlier.kind == "count" and w.chance(0.5):
        return w.say("then.how_many_are", **slots), query
    return w.say(
        "then.without" if new.rule == "is_not" else "then.only", **slots, v=new.slots.get("alone")
    ), query


def wider(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    old = w.one_of([c for c in earlier.conditions if c.rule in ("is", "dated", "compared")])
    if old.rule == "dated":
        return w.say("then.any_time"), earlier.swapping(old, None)
    name = w.name(old.attribute)
    return w.say(
        "then.any", c=name, cs=w.plural(name) if old.rule == "is" else None, v=old.slots.get("alone")
    ), earlier.swapping(old, None)


def by_key(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    query = earlier.query
    _need(
        earlier.has_figure and len(query.keys) < 2 and not query.measures[0].per and earlier.kind != "extreme"
    )
    key = any_key(w)
    _need(key.expression not in query.keys)
    if query.keys and w.chance(0.4):
        return w.say("then.also_by", **key.words), replace(query, keys=(*query.keys, key.expression))
    return w.say("then.by_instead" if query.keys else "then.by", **key.words), replace(
        query, keys=(key.expression,)
    )


def another_figure(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    query = earlier.query
    if query.keys and query.limit and not query.measures and isinstance(query.order[0].by, Aggregate):
        figure = plain_figure(w)
        return w.say("then.ranked_by", **figure.words), replace(
            query, order=(replace(query.order[0], by=figure.expression),)
        )
    _need(earlier.has_figure and not query.order)
    old = query.measures[0]
    if old.function in ("sum", "mean", "median") and not old.per and w.chance(0.3):
        function = w.one_of([f for f in ("mean", "median", "maximum", "minimum") if f != old.function])
        return w.say("then.figure", plain=w.say(f"{function}.noun")), replace(
            query, measures=(replace(old, function=function),)
        )
    figure = plain_figure(w)
    _need(figure.expression != old and (old.function in ("sum", "count") or "summed" not in figure.slots))
    if w.chance(0.3):
        return w.say("then.also_figure", **figure.words), replace(query, measures=(old, figure.expression))
    return w.say("then.figure", **figure.words), replace(query, measures=(figure.expression,))


def another_limit(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    query, (limit, n) = earlier.query, top_count(w)
    if query.limit and not query.limit_per and not query.offset:
        if w.chance(0.5):
            return w.say(
                "then.limit", n=n, top=w.say("high.top" if query.order[0].descending else "low.top")
            ), replace(query, limit=limit)
        end, order = (
            "low" if query.order[0].descending else "high",
            (replace(query.order[0], descending=not query.order[0].descending),),
        )
        if w.chance(0.5):
            return w.say("then.other_end", most=w.say(end)), replace(query, order=order)
        return w.say("then.top", n=n, top=w.say(f"{end}.top")), replace(query, order=order, limit=limit)
    descending = w.chance(0.7)
    end = "high" if descending else "low"
    if earlier.lists_rows and not query.order:
        order, slots = row_order(w, descending)
        if w.chance(0.5):
            return w.say("then.which_most", **slots), replace(query, order=(order,), limit=1)
        return w.say(
            "then.sort", direction=w.say("descending" if descending else "ascending", **slots), m=slots["m"]
        ), replace(query, order=(order,))
    _need(earlier.has_figure and len(query.keys) == 1)
    order = (Order(query.measures[0], descending),)
    form = w.weighted({"then.top": 3, "then.which_most": 1.5, "then.sort": 1})
    if form == "then.sort":
        return w.say(
            "then.sorted", direction=w.say("descending" if descending else "ascending", most=w.say(end))
        ), replace(query, order=order)
    text = (
        w.say(form, n=n, top=w.say(f"{end}.top"))
        if form == "then.top"
        else w.say("then.which_end", most=w.say(end))
    )
    return text, replace(query, measures=(), order=order, limit=limit if form == "then.top" else 1)


def about_them(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    query = earlier.query
    if earlier.kind == "count":
        return w.say("then.list"), replace(query, measures=(w.subject.row,))
    _need(earlier.lists_rows and query.measures[0] == w.subject.row)
    form = (
        "then.their"
        if query.limit
        else w.weighted({"then.their": 3, "then.how_many": 3, "then.their_figure": 2})
    )
    if form == "then.their":
        fields, names = shown(w, w.one_of((1, 1, 2)))
        return w.say(form, c=names), replace(query, measures=(w.subject.row, *fields))
    if form == "then.how_many":
        return w.say(form), Select(measures=(aggregate("count", w.subject.row),), where=query.where)
    figure = w.attempt({figures.summed: 1, figures.averaged: 1})
    name = (
        w.say("sum.said", m=figure.slots["summed"])
        if "summed" in figure.slots
        else w.say("mean", m=figure.slots["averaged"])
    )
    return w.say(form, f=unmarked(name)), Select(measures=(figure.expression,), where=query.where)


def as_percentage(w: Writer, earlier: Earlier) -> tuple[str, Select]:
    query = earlier.query
    _need(earlier.has_figure and query.measures[0].function in ("sum", "count") and not query.measures[0].per)
    (measure,) = query.measures
    if earlier.kind == "trend" and getattr(query.keys[0], "function", "") in (
        "month",
        "year",
        "quarter",
        "week",
        "day",
    ):
        if w.chance(0.5):
            return w.say("then.running"), replace(query, measures=(call("running", measure),))
        return w.say("then.growth"), replace(
            query, measures=(call("percent_change", call("previous", measure), measure),)
        )
    if query.keys:
        return w.say("then.percentage"), replace(query, measures=(call("share", measure),))
    _need(len(earlier.conditions) == 1 and query.where == earlier.conditions[0].expression)
    return w.say("then.percentage"), Select(
        measures=(call("percent", replace(measure, where=query.where), measure),)
    )


FOLLOW_UPS = {
    another_value: 7, another_thing: 1, narrower: 5, wider: 1.2, by_key: 3, another_figure: 3, another_limit: 3,
    about_them: 3, as_percentage: 1.5,
}  # fmt: skip
