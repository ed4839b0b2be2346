"""Rows that stand where a value is meant."""

from dataclasses import replace

from everask.query.checks import (
    COMPARISONS,
    NAME,
    column_of,
    named,
    table_meant,
    type_of,
    value_of,
    wanted_types,
)
from everask.query.data_model import DataModel
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Select


def with_names(select: Select, model: DataModel) -> Select:
    """With a row's name or key wherever the row is read as text, ordered by, or compared with what is no row.

    The queries inside it are left for their own turn.
    """

    def each(expressions: tuple[Expression, ...]) -> tuple[Expression, ...]:
        return tuple(_renamed(expression, model) for expression in expressions)

    return replace(
        select,
        keys=each(select.keys),
        measures=each(select.measures),
        where=select.where and _renamed(select.where, model),
        having=select.having and _renamed(select.having, model),
        order=tuple(replace(by, by=named(_renamed(by.by, model), model)) for by in select.order),
        limit_per=each(select.limit_per),
    )


def _renamed(expression: Expression, model: DataModel) -> Expression:
    if not isinstance(expression, Call | Aggregate):
        return expression
    name, arguments = expression.function, tuple(_renamed(part, model) for part in expression.arguments)
    if name in COMPARISONS:
        arguments = _comparable(arguments, model)
    elif type_of(expression, model) == "text" and name not in ("first", "last"):
        arguments = tuple(named(part, model) for part in arguments)
    else:
        wanted = zip(arguments, wanted_types(FUNCTIONS[name], len(arguments)), strict=True)
        arguments = tuple(named(part, model) if kind == "text" else part for part, kind in wanted)
    if isinstance(expression, Call):
        return Call(name, arguments)
    per = tuple(_renamed(key, model) for key in expression.per)
    return Aggregate(name, arguments, expression.where and _renamed(expression.where, model), per)


def _comparable(sides: tuple[Expression, ...], model: DataModel) -> tuple[Expression, ...]:
    tables = [table_meant(side, model) for side in sides]
    if all(tables) or not any(tables):
        return sides
    key, other = model.table(next(filter(None, tables))).key, sides[tables.index(None)]
    column = _referred_to(other, next(filter(None, tables)), model)
    if column is None:
        is_text = isinstance(other, Constant) and isinstance(other.value, str)
        is_name = is_text or (isinstance(other, Field) and column_of(other, model).role == "name")
        column = key[0] if len(key) == 1 and not is_name else NAME
    return tuple(named(side, model, column) for side in sides)


def _referred_to(reference: Expression, table: str, model: DataModel) -> str | None:
    """The column of the table whose values these are, where the data model joins the two."""
    if isinstance(reference, Select):
        return _referred_to(value_of(reference), table, model)
    if not isinstance(reference, Field):
        return None
    if reference.table == table and reference.column in model.table(table).names:
        return reference.column
    joins = model.table(reference.table).joins
    return next(
        (t for j in joins if (j.table, j.columns) == (table, (reference.column,)) for t in j.targets), None
    )
