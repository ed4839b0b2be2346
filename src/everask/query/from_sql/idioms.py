"""The long ways in which SQL says "the top" and "the share", as the algebra says them."""

from dataclasses import replace

from everask.query.checks import children, has_aggregate
from everask.query.data_model import DataModel
from everask.query.from_sql.conditions import all_of
from everask.query.from_sql.periods import UNITS
from everask.query.from_sql.trees import (
    ALONG,
    DENSE_RANK,
    ONE,
    OVERALL_MAXIMUM,
    OVERALL_MINIMUM,
    RANK,
    ROW_NUMBER,
    call,
    check_finished,
    has_window,
    inside,
    refused,
    rewritten,
    rewritten_select,
    terms,
)
from everask.query.relational import Aggregate, Call, Constant, Expression, Order, Select
from everask.query.to_sql.windows import timeline_of_groups, timeline_of_rows

_EXTREMES = OVERALL_MAXIMUM, OVERALL_MINIMUM


def ranking(function: str, partition: tuple[Expression, ...], order: tuple[Order, ...]) -> Call:
    """A rank that waits to become a limit. Each order is its expression, then whether it descends."""
    ordering = (part for o in order for part in (o.by, Constant(o.descending)))
    return call(function, Constant(len(partition)), *partition, *ordering)


def _ranked_by(rank: Expression) -> tuple[tuple[Expression, ...], tuple[Order, ...]]:
    size, *rest = children(rank)
    count = int(size.value or 0) if isinstance(size, Constant) else 0
    ordering = zip(rest[count::2], rest[count + 1 :: 2], strict=True)
    return tuple(rest[:count]), tuple(Order(by, descends == Constant(True)) for by, descends in ordering)


def _same(one: Expression | None, other: Expression | None) -> bool:
    return set(terms("and", one)) == set(terms("and", other))


def _without(condition: Expression | None, term: Expression) -> Expression | None:
    return all_of(*(other for other in terms("and", condition) if other != term))


def _top(select: Select, term: Expression) -> Select | None:
    """Where the condition keeps the best rows or groups, the order and limit that do the same."""
    match term:
        case Call("=" | "<=", (Call(function, ranked), Constant(1))) if function == DENSE_RANK:
            return _top(select, call("=", Call(RANK, ranked), ONE))
        case Call("=" | "<=" | "<" as test, (Call(function) as rank, Constant(int(n)))) if function in (
            RANK,
            ROW_NUMBER,
        ):
            partition, order = _ranked_by(rank)
            limit, offset = (1, n - 1) if test == "=" else (n - (test == "<"), 0)
            if limit > 0 <= offset:
                return Select(
                    order=order, limit=limit, limit_per=partition, offset=offset, with_ties=function == RANK
                )
        case Call("=", (value, Call(function, (same, *keys)))) if function in _EXTREMES:
            if value == same:
                order = (Order(value, function == OVERALL_MAXIMUM),)
                return Select(order=order, limit=1, limit_per=tuple(keys), with_ties=True)
        case Call(
            "=" | ">=" | "<=" | "in" as test, (value, Select((), (Aggregate() as extreme,), where, None))
        ):
            is_highest = extreme.function == "maximum"
            is_same = (
                extreme == Aggregate("maximum" if is_highest else "minimum", (value,), per=extreme.per)
                and test != ("<=" if is_highest else ">=")
                and _same(where, _without(select.where, term))
            )
            if has_aggregate(value):
                is_same = (
                    is_same and len(extreme.per) == len(select.keys) and set(extreme.per) == set(select.keys)
                )
            else:
                is_same = is_same and not has_aggregate(*select.measures, select.having) and not extreme.per
            if is_same:
                by = extreme if select.keys and not extreme.per else value
                return Select(order=(Order(by, is_highest),), limit=1, with_ties=True)
    return None


def _with_top(select: Select) -> Select:
    if select.limit is not None or select.offset:
        return select
    for term in terms("and", select.where, select.having):
        # Another condition on the result would come before the limit, where in SQL it comes beside it.
        if not _without(select.having, term) and (top := _top(select, term)):
            measures = select.measures
            return replace(top, keys=select.keys, measures=measures, where=_without(select.where, term))
    return select


def _with_shares(select: Select) -> Select:
    def change(part: Expression) -> Expression | None:
        match part:
            case Call("percent" | "/" as ratio, (Aggregate() as measure, Select((), (total,), where, None))):
                if measure != total or measure.function not in ("sum", "count"):
                    return None
                if select.keys and _same(where, select.where) and not select.having:
                    whole = call("overall_sum", measure)
                    return call("share", measure) if ratio == "percent" else call("/", measure, whole)
            case Call("=", (value, Call(function, (same, *keys)))) if function in _EXTREMES and value == same:
                rank = ranking(RANK, tuple(keys), (Order(value, function == OVERALL_MAXIMUM),))
                return call("=", change(rank) or rank, ONE)
            case Call(function, (window, along)) if function == ALONG:
                return call(ALONG, rewritten(window, change), along)
            case Call(function) if function == RANK:
                partition, order = _ranked_by(part)
                if len(order) == 1:
                    by = order[0].by if order[0].descending else call("*", order[0].by, Constant(-1))
                    return call("rank", by, *partition)
        return None

    return rewritten_select(select, change)


def _with_part_of_whole(select: Select) -> Select:
    """A filtered total over the subquery of the whole is one query, with the filter on the part."""
    match select:
        case Select(
            (), (Call("percent" | "/" as ratio, (Aggregate() as part, Select((), (total,), wider, None))),)
        ):
            narrower = terms("and", select.where)
            if part == total and not select.having and set(terms("and", wider)) <= set(narrower):
                own = all_of(part.where, *(term for term in narrower if term not in terms("and", wider)))
                return replace(select, measures=(call(ratio, replace(part, where=own), total),), where=wider)
    return select


def _with_short_per(select: Select) -> Select:
    def change(part: Expression) -> Expression | None:
        if not (isinstance(part, Aggregate) and part.per):
            return None
        per = tuple(key for key in part.per if key not in select.keys) or part.per
        return replace(part, per=per)

    return rewritten_select(select, change) if select.keys else select


def _in_order_of_key(order: Order, keys: tuple[Expression, ...]) -> Order:
    """Periods that are sorted by their first date are sorted by themselves."""
    match order.by:
        case Aggregate("minimum" | "maximum", dates, None, ()):
            periods = [key for key in keys if any(key == Call(unit, dates) for unit in UNITS)]
            return replace(order, by=periods[0]) if len(periods) == 1 else order
    return order


def _with_timeline(select: Select, model: DataModel) -> Select:
    """The algebra's windows follow the query's own time and keys, so the SQL's must too."""
    waiting = [
        part for part in inside(*children(select)) if isinstance(part, Call) and part.function == ALONG
    ]
    select = rewritten_select(select, _unwrapped)
    for window in waiting:
        partition, order = _ranked_by(window.arguments[1])
        order = tuple(_in_order_of_key(by, select.keys) for by in order)
        shown = [e for e in (*select.keys, *select.measures) if not has_window(e)]
        for tried in (select, replace(select, order=select.order or order[:1])):
            if select.keys:
                timeline = timeline_of_groups([e for e in shown if not has_aggregate(e)], tried.order, model)
            else:
                timeline = timeline_of_rows(shown, tried.order, (), model)
            if timeline.order and timeline.order[0] in order and set(timeline.groups) == set(partition):
                break
        else:
            raise refused(ALONG)
        select = tried
    return select


def _unwrapped(part: Expression) -> Expression | None:
    return (
        rewritten(part.arguments[0], _unwrapped)
        if isinstance(part, Call) and part.function == ALONG
        else None
    )


def as_value(select: Select) -> Select:
    """A subquery that stands for one value. The first of a sorted figure is its extreme."""
    match select:
        case Select(keys, (value,), where, None, (Order(by, descending),), 1, (), 0) if by == value:
            if bool(keys) == has_aggregate(value):
                extreme = Aggregate("maximum" if descending else "minimum", (value,), per=keys)
                return Select(measures=(extreme,), where=where)
    return select


def simplified(select: Select, model: DataModel) -> Select:
    match select:
        case Select((), (Select() as only,), None, None, (), None):
            return only
    select = replace(select, order=tuple(_in_order_of_key(by, select.keys) for by in select.order))
    select = _with_short_per(_with_shares(_with_part_of_whole(_with_top(select))))
    check_finished(*children(rewritten_select(select, _unwrapped)))
    return _with_timeline(select, model)
