"""The tables and subqueries of a FROM, merged into the query that reads them."""

from dataclasses import replace

from everask.errors import EveraskError
from everask.query.checks import children
from everask.query.data_model import DataModel
from everask.query.from_sql import links
from everask.query.from_sql.draft import Columns, Draft, Scope, numbered
from everask.query.from_sql.finishing import finished
from everask.query.from_sql.idioms import ranking
from everask.query.from_sql.subqueries import narrowed
from everask.query.from_sql.trees import ONE, ROW_NUMBER, call, has_window, inside, refused, unique
from everask.query.relational import Aggregate, Call, Expression, Field, Order, Row


def columns_of(row: Row, model: DataModel) -> Columns:
    return [
        (column.name, Field(row.table, column.name, row.via)) for column in model.table(row.table).columns
    ]


def add_table(name: str, scope: Scope, model: DataModel) -> Columns:
    tables = [table.name for table in model.tables if not table.is_derived]
    found = [table for table in tables if table == name] or [t for t in tables if t.lower() == name.lower()]
    if not found:
        raise EveraskError(f"There is no table “{name}”. The tables are: {', '.join(tables[:40]) or 'none'}.")
    scope.draft.rows.append(row := numbered(found[0]))
    return columns_of(row, model)


def among(inner: Draft, model: DataModel) -> Expression:
    """That a row or group is one of those that the subquery's limit or window keeps."""
    keys = inner.groups or (inner.shown if inner.is_distinct else [links.finest(inner, model)])
    if len(keys) > 1:
        raise refused("a limited subquery with several keys in FROM")
    return call("in", keys[0], finished(replace(inner, outputs=[("", keys[0])]), model))


def by_first_rows(scope: Scope, model: DataModel) -> Draft:
    """Groups that are grouped again by their min() or max(), as cohorts are, each as the row that holds it."""
    draft = scope.draft
    ranged = [c for part in inside(*draft.expressions) if isinstance(part, Aggregate) for c in children(part)]
    match unique(part for part in inside(*draft.groups, *ranged) if isinstance(part, Aggregate)):
        case [Aggregate("minimum" | "maximum" as function, (value,), None, ()) as extreme] if (
            not scope.group_filters
        ):
            rank = ranking(ROW_NUMBER, tuple(scope.per), (Order(value, function == "maximum"),))
            first = among(
                Draft(draft.rows, draft.optional, draft.where, having=[call("=", rank, ONE)]), model
            )
            draft = draft.rewritten(lambda part: value if part == extreme else None)
            draft = draft.rewritten(
                lambda part: replace(part, per=()) if isinstance(part, Aggregate) else None
            )
            return replace(draft, where=[*draft.where, first])
    raise refused("GROUP BY a total or a count")


def add_subquery(inner: Draft, scope: Scope, model: DataModel, is_alone: bool, is_optional: bool) -> Columns:
    """Its columns, as expressions over its own tables, which become the outer query's."""
    draft, outputs = scope.draft, []
    for name, shown in inner.outputs:
        is_record = isinstance(shown, Call) and shown.function == "record"
        row = shown.arguments[0] if isinstance(shown, Call) and is_record else None
        outputs += columns_of(row, model) if isinstance(row, Row) else [(name, shown)]
    if not inner.rows:
        return outputs
    if inner.is_grouped and not inner.groups:
        return [(name, finished(replace(inner, outputs=[(name, shown)]), model)) for name, shown in outputs]
    filters = links.filters_of(inner, model)
    draft.rows += inner.rows
    draft.optional |= inner.optional
    draft.where += [condition for condition in inner.where if condition not in filters]
    if inner.is_cut or has_window(*inner.having):
        filters = [*(filters if inner.is_grouped or not inner.is_cut else ()), among(inner, model)]
    elif inner.having and is_optional:
        raise refused("HAVING in a subquery of an outer join")
    else:
        scope.group_filters += inner.having
    if inner.is_grouped and not is_alone and (is_optional or scope.per):
        outputs = [(name, narrowed(shown, filters)) for name, shown in outputs]
    elif is_optional:
        scope.row_filters += filters
    else:
        draft.where += filters
    if inner.groups and not is_alone and len(draft.rows) > len(inner.rows) and not scope.per:
        scope.per = [links.finest(replace(draft, rows=[r for r in draft.rows if r not in inner.rows]), model)]
    elif not scope.per:
        scope.per = inner.groups or (inner.shown if inner.is_distinct else [])
    return outputs
