"""UNION, INTERSECT and EXCEPT, as conditions on one query."""

from dataclasses import replace

from everask.query.checks import has_aggregate
from everask.query.data_model import DataModel
from everask.query.from_sql import links
from everask.query.from_sql.conditions import TRUE, all_of, any_of, negated
from everask.query.from_sql.draft import Draft, numbered
from everask.query.from_sql.subqueries import member_of, refers_to
from everask.query.from_sql.trees import (
    has_window,
    refused,
    renaming,
    rows_in,
)
from everask.query.relational import Expression, Field


def _as_set(draft: Draft) -> Draft:
    if draft.is_cut or has_window(*draft.expressions):
        raise refused("LIMIT or a window in the first part of UNION, INTERSECT or EXCEPT")
    return replace(draft, is_distinct=True, where=list(draft.where), rows=list(draft.rows), order=[])


def intersection(left: Draft, right: Draft, is_negated: bool, model: DataModel) -> Draft:
    left = _as_set(left)
    condition = member_of(left.shown, left, right, model)
    condition = negated(condition) if is_negated else condition
    is_on_groups = left.is_grouped and (has_aggregate(condition) or not left.groups)
    if is_on_groups:
        left.having = [*left.having, condition]
    else:
        left.where.append(condition)
    return left


def _source(shown: list[Expression], sides: list[Draft], model: DataModel) -> Draft | None:
    """A table that holds what both sides of a UNION show: their own, or one that they both refer to."""
    rows = rows_in(*shown)
    if len(rows) == 1 and not has_aggregate(*shown):
        for other in rows_in(*sides[1].shown):
            if (
                other.table == rows[0].table
                and sides[0].rewritten(renaming({rows[0]: other})).shown == sides[1].shown
            ):
                return Draft(list(rows), outputs=sides[0].outputs)
    columns = [column for side in sides for column in side.shown if isinstance(column, Field)]
    for table in model.tables if len(shown) == 1 and len(columns) == 2 else ():
        if len(table.key) == 1 and all(
            (c.table, c.column) == (table.name, table.key[0]) or refers_to(c, table.name, model)
            for c in columns
        ):
            row = numbered(table.name)
            return Draft([row], outputs=[(sides[0].outputs[0][0], Field(table.name, table.key[0], row.via))])
    return None


def union(left: Draft, right: Draft, model: DataModel) -> Draft:
    tables = [[row.table for row in side.rows] for side in (left, right)]
    if left.is_plain and right.is_plain and sorted(tables[0]) == sorted(set(tables[1])) == sorted(tables[1]):
        by_table = {row.table: row for row in left.rows}
        same = right.rewritten(renaming({row: by_table[row.table] for row in right.rows}))
        same.rows = left.rows
        filters = [links.filters_of(side, model) for side in (left, same)]
        if same.shown == left.shown and set(links.edges_of(same, model)) == set(links.edges_of(left, model)):
            either = [any_of(*(all_of(*side) or TRUE for side in filters))] if all(filters) else []
            return _as_set(replace(left, where=[*(c for c in left.where if c not in filters[0]), *either]))
    if not (draft := _source(left.shown, [left, right], model)):
        raise refused("UNION of different columns or of totals")
    conditions = []
    for side in (left, right):
        own = renaming({side.rows[0]: draft.rows[0]}) if side.rows else renaming({})
        if side.is_plain and [row.table for row in side.rows] == [draft.rows[0].table]:
            conditions.append(all_of(*side.rewritten(own).where) or TRUE)
        else:
            conditions.append(member_of(draft.shown, draft, side, model))
    draft.where += [] if TRUE in conditions else [any_of(*conditions)]
    return _as_set(draft)
