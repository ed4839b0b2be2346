"""IN, EXISTS, and scalar and correlated subqueries."""

from dataclasses import replace

from everask.query.checks import has_aggregate
from everask.query.data_model import DataModel
from everask.query.from_sql import links
from everask.query.from_sql.aggregates import counted
from everask.query.from_sql.conditions import TRUE, all_of, negated
from everask.query.from_sql.draft import Draft, Scope, numbered
from everask.query.from_sql.finishing import finished
from everask.query.from_sql.idioms import as_value
from everask.query.from_sql.trees import (
    OVERALL_MAXIMUM,
    OVERALL_MINIMUM,
    ZERO,
    call,
    has_window,
    refused,
    renaming,
    rewritten,
    rows_in,
)
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row

OVERALL = {
    "sum": "overall_sum",
    "mean": "overall_mean",
    "maximum": OVERALL_MAXIMUM,
    "minimum": OVERALL_MINIMUM,
}


def _uncorrelated(inner: Draft) -> tuple[Draft, list[tuple[Expression, Expression]]]:
    """Without its equalities to the outer row, which are given too: the outer side, then its own."""
    own, where, pairs = set(inner.rows), [], []
    for condition in inner.where:
        if isinstance(condition, Call) and condition.function == "=" and not set(rows_in(condition)) <= own:
            a, b = sorted(condition.arguments, key=lambda side: set(rows_in(side)) <= own)
            if own.isdisjoint(rows_in(a)) and rows_in(b):
                pairs.append((a, b))
                continue
        where.append(condition)
    return replace(inner, where=where, rows=list(inner.rows)), pairs


def refers_to(column: Field, table: str, model: DataModel) -> bool:
    """Whether the column refers to that other table's key."""
    wanted = ((column.column,), table, model.table(table).key)
    joins = model.table(column.table).joins
    return table != column.table and any((j.columns, j.table, j.targets) == wanted for j in joins)


def _joined(column: Field, table: str, draft: Draft, model: DataModel) -> Row | None:
    """The row of `table` that the column refers to, which is joined to the draft if it is not yet."""
    for edge in links.edges_of(draft, model):
        if edge.target.table == table and [source for source, _ in edge.pairs] == [column]:
            return edge.target
    if column.row not in draft.rows or any(row.table == table for row in draft.rows):
        return None
    row = numbered(table)
    draft.rows.append(row)
    draft.where.append(call("=", column, Field(table, model.table(table).key[0], row.via)))
    return row


def _as_things(
    subject: Expression, outer: Draft, member: Expression, inner: Draft, model: DataModel
) -> tuple[Row, Row] | None:
    """Where both are a table's key, or one is and the other refers to it."""
    if not (isinstance(subject, Field) and isinstance(member, Field)):
        return None
    is_key = [model.table(column.table).key == (column.column,) for column in (subject, member)]
    if all(is_key) and subject.table == member.table:
        return subject.row, member.row
    if is_key[0] and refers_to(member, subject.table, model):
        row = _joined(member, subject.table, inner, model)
        return (subject.row, row) if row else None
    if is_key[1] and refers_to(subject, member.table, model):
        row = _joined(subject, member.table, outer, model)
        return (row, member.row) if row else None
    return None


def _as_one(
    columns: list[Expression], others: list[Expression], model: DataModel
) -> tuple[Expression, Expression]:
    """Several columns on each side as one value: the row that they name, or else their text."""
    if len(columns) == 1:
        return columns[0], others[0]
    for row in rows_in(*columns):
        table = model.table(row.table)
        for other in (other for other in rows_in(*others) if other.table == row.table):
            names = {column.column for column in columns if isinstance(column, Field)}
            is_named = call("record", row) in columns or any(
                n and set(n) <= names for n in (table.key, table.names)
            )
            if is_named and [rewritten(c, renaming({row: other})) for c in columns] == others:
                return row, other
    a, b = (
        call("concat", *[part for c in side for part in (Constant("|"), c)][1:]) for side in (columns, others)
    )
    return a, b


def member_of(subjects: list[Expression], outer: Draft, inner: Draft, model: DataModel) -> Expression:
    inner, pairs = _uncorrelated(inner)
    if len(subjects) != len(inner.outputs):
        raise refused("a subquery with the wrong number of columns")
    if pairs and (inner.is_cut or has_window(*inner.expressions)):
        raise refused("LIMIT or a window in a correlated subquery")
    if inner.is_grouped:
        inner.groups = [*inner.groups, *(own for _, own in pairs)]
    subjects, members = [*subjects, *(a for a, _ in pairs)], [*inner.shown, *(b for _, b in pairs)]
    if len(members) == 1 and isinstance(record := members[0], Call) and record.function == "record":
        subjects, members = [*rows_in(*subjects)], [*record.arguments]
    subject, member = _as_one(subjects, members, model)
    if things := _as_things(subject, outer, member, inner, model):
        inner.groups = [things[1] if key == member else key for key in inner.groups]
        subject, member = things
    inner.outputs = [("", member)]
    if not inner.is_cut:
        inner.order, inner.is_distinct = [], not inner.having or inner.is_grouped
    select = finished(inner, model)
    return call("in", subject, as_value(select) if has_aggregate(member) else select)


def exists(scope: Scope, inner: Draft, model: DataModel) -> Expression:
    if inner.limit and not inner.offset:
        inner = replace(inner, limit=None, order=[])
    if inner.is_cut or (inner.is_grouped and not inner.groups and not inner.having):
        raise refused("EXISTS over an offset or a total")
    if _uncorrelated(inner)[1]:
        return member_of([], scope.draft, replace(inner, outputs=[]), model)
    if inner.groups:
        answer: Expression | None = Aggregate(
            "count", (inner.groups[0],), all_of(*inner.having), tuple(inner.groups)
        )
    else:
        answer = None if inner.having else counted(links.finest(inner, model))
    answer = call(">", answer, ZERO) if answer else all_of(*inner.having)
    return finished(Draft(inner.rows, inner.optional, inner.where, [("", answer or TRUE)]), model)


def scalar(scope: Scope, inner: Draft, model: DataModel) -> Expression:
    inner, pairs = _uncorrelated(inner)
    if len(inner.outputs) != 1:
        raise refused("a subquery with several columns in place of a value")
    if not pairs:
        return as_value(finished(inner, model))
    if inner.groups or inner.having or inner.is_cut:
        raise refused("GROUP BY or LIMIT in a correlated subquery")
    by_table = {row.table: row for row in scope.draft.rows}
    if all(row.table in by_table for row in inner.rows):
        same = renaming({row: by_table[row.table] for row in inner.rows})
        if all(rewritten(own, same) == outer for outer, own in pairs):
            peers = replace(inner, where=links.filters_of(inner, model)).rewritten(same)
            return _over_peers(scope, peers, [outer for outer, _ in pairs])
    if any(row.table in by_table for row in inner.rows) or not set(rows_in(*(a for a, _ in pairs))) <= set(
        scope.draft.rows
    ):
        raise refused("this correlated subquery")
    return _over_children(scope, inner, pairs, model)


def _over_peers(scope: Scope, inner: Draft, keys: list[Expression]) -> Expression:
    """An aggregate over the rows that share the outer row's keys is a window."""
    if scope.window_filters not in (None, inner.where) or not inner.is_grouped:
        raise refused("this correlated subquery")
    scope.window_filters = inner.where

    def change(part: Expression) -> Expression | None:
        if not isinstance(part, Aggregate):
            return None
        if part.function not in OVERALL or part.where:
            raise refused(f"{part.function} in a correlated subquery over the same table")
        return call(OVERALL[part.function], *part.arguments, *keys)

    return rewritten(inner.shown[0], change)


def narrowed(expression: Expression, filters: list[Expression]) -> Expression:
    """With the conditions added to each of its aggregates."""
    return rewritten(
        expression,
        lambda p: replace(p, where=all_of(p.where, *filters)) if isinstance(p, Aggregate) else None,
    )


def _over_children(
    scope: Scope, inner: Draft, pairs: list[tuple[Expression, Expression]], model: DataModel
) -> Expression:
    """An aggregate over other tables' rows that belong to the outer row is an outer join, grouped by that row."""
    draft, filters = scope.draft, links.filters_of(inner, model)
    if not inner.is_grouped and filters:
        raise refused("a correlated subquery that looks a value up under a condition")
    if inner.is_grouped:
        scope.per = scope.per or [links.finest(draft, model)]
    draft.rows += inner.rows
    draft.optional |= set(inner.rows)
    draft.where += [*(c for c in inner.where if c not in filters), *(call("=", *pair) for pair in pairs)]
    return narrowed(inner.shown[0], filters)


def without_missing(scope: Scope, model: DataModel) -> None:
    """Turns LEFT JOIN ... WHERE its key IS NULL into NOT IN."""
    draft = scope.draft
    for condition in list(draft.where) if draft.optional else ():
        match condition:
            case Call("blank", (Field() as column,)) if column.row in draft.optional:
                edges = links.edges_of(draft, model)
                touching = [edge for edge in edges if column.row in edge[:2]]
                if len(touching) != 1 or not (
                    column.column in model.table(column.table).key
                    or any(column in p for p in touching[0].pairs)
                ):
                    continue
                pairs = [sorted(pair, key=lambda end: end.row == column.row) for pair in touching[0].pairs]
                joins = [call("=", *ends) for a, b in pairs for ends in ((a, b), (b, a))]
                filters = [c for c in scope.row_filters if column.row in rows_in(c)]
                scope.row_filters = [c for c in scope.row_filters if c not in filters]
                draft.where = [c for c in draft.where if c != condition and c not in joins]
                draft.rows.remove(column.row)
                inner = Draft([column.row], where=filters, outputs=[("", own) for _, own in pairs])
                missing = negated(member_of([outer for outer, _ in pairs], draft, inner, model))
                draft.where.append(missing)
