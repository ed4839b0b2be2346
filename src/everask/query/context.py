"""The columns that help to read an answer: the figure beside a ranking, or the record behind a name."""

from collections.abc import Iterator
from dataclasses import replace

from everask.query.checks import has_aggregate, has_window, own_parts, rows_in
from everask.query.clauses import is_listing, is_pinned, outputs
from everask.query.data_model import DataModel, Table
from everask.query.joins import tree_of
from everask.query.relational import Call, Expression, Field, Link, Row, Select

MOST_EXTRA, MOST_LISTED = 2, 30
_BOUNDS = ("<", "<=", ">", ">=", "between")


def with_context(select: Select, model: DataModel) -> Select:
    """The same query with more measures, which change none of its rows.

    A listing of things gets their columns; any other query gets `MOST_EXTRA` at most.
    """
    asked = (*select.keys, *select.measures)
    if any(isinstance(column, Call) and column.function == "record" for column in asked):
        return select
    thing = _identified(asked[0], model) if len(asked) == 1 else None
    if thing and not has_aggregate(*outputs(select)):
        names = [thing] if model.table(thing.table).names else []
        columns = [*names, *asked, *_ranked_by(select), *_columns(thing, select, model)]
        listed = [column for column in dict.fromkeys(columns) if _keeps_joins(column, select, model)]
        return replace(select, measures=tuple(c for c in listed[:MOST_LISTED] if c not in select.keys))
    if (
        select.limit is not None and not select.order
    ):  # rows with blanks are skipped only while they are alone
        return select
    names = [
        name for name in _names(select, model) if name not in asked and _keeps_joins(name, select, model)
    ][:1]
    figures = dict.fromkeys(figure for figure in _figures(select, model) if figure not in asked)
    return replace(select, measures=(*names, *select.measures, *list(figures)[: MOST_EXTRA - len(names)]))


def _keeps_joins(column: Expression, select: Select, model: DataModel) -> bool:
    """A further table could open a shorter way between those that the query has."""
    rows = rows_in([*outputs(select), select.where, *select.limit_per])
    if not isinstance(column, Row) or column in rows:
        return True
    before, after = ({frozenset(hop[:3]) for hop in tree_of(model, some)} for some in (rows, [*rows, column]))
    return before <= after


def _identified(column: Expression, model: DataModel) -> Row | None:
    """The row that the column is, or is the id of."""
    if isinstance(column, Field):
        table = model.table(column.table)
        return column.row if table.key == (column.column,) and table.key != table.names else None
    return column if isinstance(column, Row) else None


def _referred(field: Field, model: DataModel) -> Row | None:
    """The row that a reference leads to, if it has a name that the reference does not already give."""
    table = model.table(field.table)
    if field.via or table.column(field.column).is_list:
        return None
    for join in table.joins:
        target = model.table(join.table)
        is_named = join.targets and target.names and join.targets != target.names
        if join.columns == (field.column,) and is_named and not target.is_derived:
            return Row(join.table, Link(table.name, join.columns, join.table, join.targets))
    return None


def _shown_as(table: Table) -> tuple[str, ...]:
    """The columns that a row is shown by."""
    return table.names or table.key


def _ranked_by(select: Select) -> list[Expression]:
    """A key that is ordered by a column of another table must not be grouped by it."""
    return [order.by for order in select.order] if is_listing(select) else []


def _columns(row: Row, select: Select, model: DataModel) -> Iterator[Expression]:
    """Those in the order and the conditions first."""
    table = model.table(row.table)
    said = list(own_parts([*outputs(select), select.where]))
    fields = [Field(row.table, column.name, row.via) for column in table.columns]
    for field in sorted(fields, key=lambda field: said.index(field) if field in said else len(said)):
        if (field.column,) != _shown_as(table) and table.column(field.column).role != "row number":
            yield field
            yield from filter(None, [_referred(field, model)])


def _rows_in(*expressions: Expression) -> set[Row]:
    return set(rows_in(expressions))


def _names(select: Select, model: DataModel) -> Iterator[Row]:
    """Of the rows that a listing's values belong to, and of bare ids."""
    asked = (*select.keys, *select.measures)
    found = [_identified(c, model) or _referred(c, model) for c in asked if isinstance(c, Field)]
    if is_listing(select) and len(rows := _rows_in(*asked)) == 1:
        found = [*(row for row in rows if not is_pinned(row, select, model)), *found]
    for row in filter(None, found):
        table = model.table(row.table)
        is_shown = any(Field(row.table, name, row.via) in asked for name in _shown_as(table))
        if not is_shown and not table.is_numbered:
            yield row


def _compared(condition: Expression | None, signs: tuple[str, ...]) -> Iterator[Expression]:
    """What the condition tests with one of these signs."""
    match condition:
        case Call("and" | "or" | "not", tests):
            yield from (subject for test in tests for subject in _compared(test, signs))
        case Call(sign, (subject, *_)) if sign in signs and _rows_in(subject):
            yield subject


def _figures(select: Select, model: DataModel) -> Iterator[Expression]:
    """What the rows were ranked or chosen by."""
    ranks = [order.by for order in select.order]
    tested = list(_compared(select.having, (*_BOUNDS, "=", "<>")))
    if is_listing(select):
        shown = _rows_in(*select.measures)
        bounded = (e for e in _compared(select.where, _BOUNDS) if _rows_in(e) <= shown)
        yield from (*ranks, *tested, *bounded)
    elif keys := [key for key in (*select.keys, *select.measures) if not has_aggregate(key)]:
        things = {_identified(key, model) for key in keys}
        for figure in (*ranks, *tested):
            if has_aggregate(figure) or has_window(figure) or _rows_in(figure) <= things:
                yield figure
