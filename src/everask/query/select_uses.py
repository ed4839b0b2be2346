"""What a relational query does with each table and column: whether it counts, adds up, compares, ranks or shows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from everask.query.checks import conjuncts, has_aggregate, own_parts
from everask.query.clauses import all_of
from everask.query.data_model import Use
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Expression, Field, Row, Select

_ADDING = {"sum": "sum", "mean": "average"}


class SelectUsage(NamedTuple):
    part: Field | Row
    use: Use
    rows: Select
    """Its `where` picks the rows whose values are used together, within each group of its `keys`."""
    function: str = ""
    """For a sum: "sum" or "average" where the column is added up as it stands, and not as part of a formula."""


def select_usages(select: Select) -> Iterator[SelectUsage]:
    """Of the query, and of those inside it."""
    keys = (*select.keys, *(m for m in select.measures if select.keys and not has_aggregate(m)))
    grouped = Select(keys=keys, where=select.where)
    for key in select.keys:
        yield from _uses(key, "compare", grouped, grouped, is_grouping=True)
    for measure in select.measures:
        yield from _uses(measure, "show", grouped, grouped)
    for test in conjuncts(select.where):
        others = all_of(other for other in conjuncts(select.where) if other != test)
        yield from _uses(test, "compare", Select(where=others), grouped)
    for test in conjuncts(select.having):
        yield from _uses(test, "compare", Select(where=select.where), grouped)
    for order in select.order:
        yield from _uses(order.by, "rank", Select(keys=select.limit_per, where=select.where), grouped)


def _uses(
    expression: Expression, use: Use, rows: Select, grouped: Select, is_grouping: bool = False
) -> Iterator[SelectUsage]:
    match expression:
        case Row():
            yield SelectUsage(expression, "show", rows)
        case Field():
            yield SelectUsage(expression, use, rows)
            yield from [SelectUsage(expression, "show", rows)] * is_grouping
        case Select():
            yield from select_usages(expression)
        case Call(name, arguments):
            inner = "compare" if FUNCTIONS[name].gives == "boolean" else use
            inner = "show" if name in ("blank", "known") else inner
            for argument in arguments:
                yield from _uses(argument, inner, rows, grouped, is_grouping)
        case Aggregate():
            yield from _aggregated(expression, grouped)
            if use != "show" and expression.function not in ("count", "count_distinct"):
                yield from _uses(expression.arguments[0], use, rows, grouped)


def _terms(expression: Expression) -> Iterator[Expression]:
    """What is added or subtracted to make it."""
    if isinstance(expression, Call) and expression.function in ("+", "-", "coalesce", "round"):
        yield from (term for argument in expression.arguments for term in _terms(argument))
    else:
        yield expression


def _aggregated(aggregate: Aggregate, grouped: Select) -> Iterator[SelectUsage]:
    name, first = aggregate.function, aggregate.arguments[0]
    plain = (test for test in conjuncts(aggregate.where) if not has_aggregate(test))
    rows = replace(grouped, where=all_of([grouped.where, *plain]))
    groups = replace(rows, keys=(*rows.keys, *aggregate.per))
    for part in (*conjuncts(aggregate.where), *aggregate.per):
        yield from _uses(part, "compare", grouped, groups)
    if name in ("count", "count_distinct"):
        yield from (SelectUsage(p, "count", rows) for p in own_parts([first]) if isinstance(p, Field | Row))
    elif name in _ADDING and not has_aggregate(first):
        for usage in _uses(first, "sum", rows, groups):
            is_added = usage.use == "sum" and usage.part in _terms(first)
            yield usage._replace(function=_ADDING[name]) if is_added else usage
    else:
        for argument in aggregate.arguments:
            yield from _uses(argument, "rank", rows, groups)
