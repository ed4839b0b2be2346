"""Aggregates: what they count, and under which conditions."""

from dataclasses import replace

from everask.query.checks import has_aggregate
from everask.query.data_model import DataModel
from everask.query.from_sql import links
from everask.query.from_sql.arithmetic import product, quotient
from everask.query.from_sql.conditions import TRUE, all_of, as_condition, kind_of, negated
from everask.query.from_sql.draft import Draft, Scope
from everask.query.from_sql.trees import NULL, ONE, ZERO, call, rows_in
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row


def counted(rows: Row, *conditions: Expression | None) -> Aggregate:
    return Aggregate("count", (rows,), all_of(*conditions))


def aggregated(
    function: str, arguments: tuple[Expression, ...], where: Expression | None, rows: Row, model: DataModel
) -> Expression:
    """With a CASE or a condition among the arguments moved to `where`. `rows` is what count(*) counts."""
    value, *others = arguments
    if function in ("sum", "mean") and kind_of(value, model) == "boolean":
        value = call("if", as_condition(value, model), ONE, ZERO)
    match function, value:
        case "mean", Call("if", (condition, Constant(1 | 100) as scale, Constant(0))):
            return product(quotient(counted(rows, where, condition), counted(rows, where)), scale)
        case "sum" | "mean", Call("if", (condition, Constant(0), Constant(1))):
            return aggregated(function, (call("if", negated(condition), ONE, ZERO),), where, rows, model)
        case _, Call("if", (condition, value, other)) if other == NULL or (function, other) == ("sum", ZERO):
            return aggregated(function, (value, *others), all_of(where, condition), rows, model)
        case ("sum", Constant(1)) | ("count", Constant(int() | str())):
            return counted(rows, where)
        case "every", _:
            return call("=", counted(rows, where, negated(as_condition(value, model))), ZERO)
        case "some", _:
            return call(">", counted(rows, where, as_condition(value, model)), ZERO)
        case "variance", _:
            return call("*", *[Aggregate("deviation", arguments, where)] * 2)
        case "percentile", _ if others == [Constant(50)]:
            return Aggregate("median", (value,), where)
    return Aggregate(function, arguments, None if where == TRUE else where)


def placed(aggregate: Aggregate, rows: Row, scope: Scope, model: DataModel) -> Aggregate:
    """Over the rows or groups that FROM gives, counting things where it counts their identifiers."""
    value = aggregate.arguments[0]
    if scope.per:
        per, where = tuple(scope.per), all_of(aggregate.where, *scope.group_filters)
        if aggregate.function == "count" and value == rows:
            value = per[0]
        if aggregate.function == "count" and (value,) == per and not has_aggregate(where):
            return _counting(Aggregate("count_distinct", per, where), rows, scope.draft, model)
        return Aggregate(aggregate.function, (value, *aggregate.arguments[1:]), where, per)
    aggregate = _counting(aggregate, rows, scope.draft, model)
    own = set(rows_in(*aggregate.arguments))
    filters = [c for c in scope.row_filters if own & set(rows_in(c)) & scope.draft.optional]
    return replace(aggregate, where=all_of(aggregate.where, *filters))


def _counting(aggregate: Aggregate, rows: Row, draft: Draft, model: DataModel) -> Aggregate:
    value = aggregate.arguments[0]
    if aggregate.function == "count_distinct" and isinstance(value, Call) and value.function == "record":
        value = value.arguments[0]
    if aggregate.function == "count_distinct" and isinstance(value, Row):
        return Aggregate("count", (value,), aggregate.where)
    if not isinstance(value, Field) or aggregate.function not in ("count", "count_distinct"):
        return aggregate
    table, edges = model.table(value.table), links.edges_of(draft, model)
    if aggregate.function == "count_distinct":
        is_key = table.key == (value.column,) and not table.unkeyed
        return Aggregate("count", (value.row,), aggregate.where) if is_key else aggregate
    if value.column in table.key or any(value in pair for edge in edges for pair in edge.pairs):
        return Aggregate("count", (value.row if value.row in draft.optional else rows,), aggregate.where)
    if value.row != rows and value.row not in draft.optional:
        known = None if value.column in table.names else call("known", value)
        return counted(rows, aggregate.where, known)
    return aggregate
