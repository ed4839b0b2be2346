"""The parts and types of a relational query, and whether it makes sense over a data model."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from everask.errors import EveraskError
from everask.query.data_model import Column, DataModel, Table
from everask.query.functions import FUNCTIONS, Function
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Expression,
    Field,
    Period,
    Relative,
    Row,
    Select,
)

MOST_DEPTH, MOST_NESTED, MOST_PARTS, MOST_LIMIT = 40, 5, 5_000, 10**12
NAME = "·name"
"""A column that every table seems to have: its row's name, else its key, else its number."""
ALL_OF = "·all of "
"""Before a list column's name: the text of all its items, which is not unnested."""
DATES = frozenset({"date", "day", "week", "month", "quarter"})
NUMBERS = frozenset({"number", "percent"})
COMPARISONS = frozenset({"=", "<>", "<", "<=", ">", ">=", "between", "in"})
CHOICES = frozenset({"if", "coalesce", "greatest", "least"})
"""The functions that give one of their arguments."""
_OF_TIMES = frozenset(
    {"hour", "time_of_day", "minutes_between", "hours_between", "minutes_elapsed", "hours_elapsed"}
)
_TYPES = {"integer": "number", "decimal": "number", "duration": "number", "datetime": "date"}


def children(expression: Expression) -> tuple[Expression, ...]:
    """What is directly inside it."""
    inside: tuple[Expression | None, ...]
    match expression:
        case Call():
            return expression.arguments
        case Aggregate():
            inside = (*expression.arguments, expression.where, *expression.per)
        case Select(keys, measures, where, having, order):
            inside = (*keys, *measures, where, having, *(by.by for by in order), *expression.limit_per)
        case _:
            return ()
    return tuple(part for part in inside if part is not None)


def parts(expression: Expression) -> Iterator[Expression]:
    """Itself and everything inside it, outermost first."""
    yield expression
    for child in children(expression):
        yield from parts(child)


def own_parts(expressions: Iterable[Expression | None]) -> Iterator[Expression]:
    """The `parts` of each, but none from inside a `Select`, which has rows of its own."""
    for expression in expressions:
        if expression is not None:
            yield expression
            if not isinstance(expression, Select):
                yield from own_parts(children(expression))


def rows_in(expressions: Iterable[Expression | None]) -> list[Row]:
    """The table instances among the `own_parts`, each once."""
    found = (p.row if isinstance(p, Field) else p for p in own_parts(expressions))
    return list(dict.fromkeys(part for part in found if isinstance(part, Row)))


def is_window(expression: Expression) -> bool:
    return isinstance(expression, Call) and _function(expression).kind == "window"


def has_window(*expressions: Expression | None) -> bool:
    return any(map(is_window, own_parts(expressions)))


def has_aggregate(*expressions: Expression | None) -> bool:
    return any(isinstance(part, Aggregate) for part in own_parts(expressions))


def conjuncts(condition: Expression | None) -> list[Expression]:
    if isinstance(condition, Call) and condition.function == "and":
        return [part for argument in condition.arguments for part in conjuncts(argument)]
    return [] if condition is None else [condition]


def value_of(select: Select) -> Expression:
    """What it stands for inside another query."""
    if not (select.measures or select.keys):
        raise EveraskError("The query shows nothing. Name a column or a figure.")
    return (select.measures or select.keys)[0]


def table_of(name: str, model: DataModel) -> Table:
    for table in model.tables:
        if table.name == name and not table.is_derived:
            return table
    names = ", ".join(table.name for table in model.tables if not table.is_derived) or "none"
    raise EveraskError(f'There is no table "{name}", or it is left out. The tables are: {names}.')


def column_of(field: Field, model: DataModel) -> Column:
    table = table_of(field.table, model)
    for column in table.columns:
        if column.name == field.column:
            return column
    listed = (ALL_OF + column.name for column in table.columns if column.is_list)
    if field.column in (NAME, *listed):
        return Column(field.column, None, "name", "text", "name", "")
    names = ", ".join(column.name for column in table.columns)
    raise EveraskError(
        f'The table "{table.name}" has no column "{field.column}", or it is left out. Its columns are: {names}.'
    )


def wanted_types(function: Function, count: int) -> list[str]:
    """The type that it takes in each of so many places."""
    takes = [kind for kind in function.takes if kind != "*"]
    return (takes + takes[-1:] * count)[:count]


def type_of(expression: Expression, model: DataModel) -> str:
    """One of number, percent, text, boolean, row, time, date, day, week, month and quarter; any for a blank.

    A list column has the type of its items, and a duration is a number.
    """
    match expression:
        case Row():
            return "row"
        case Field():
            column = column_of(expression, model)
            return "month" if column.is_monthly else _TYPES.get(column.type, column.type)
        case Constant(value):
            if value is None or isinstance(value, bool):
                return "any" if value is None else "boolean"
            return "text" if isinstance(value, str) else "number"
        case Period() | Relative():
            return "date"
        case Select():
            return type_of(value_of(expression), model)
    function = _function(expression)
    if expression.function in CHOICES:
        return _common_type(expression.arguments[expression.function == "if" :], model)
    if function.gives != "same":
        return function.gives
    first = type_of(expression.arguments[0], model)
    if function.takes[0] == "number" and first not in NUMBERS:
        return "number"
    return "date" if function.takes[0] == "date" else first


def _common_type(choices: Sequence[Expression], model: DataModel) -> str:
    kinds = [kind for choice in choices if (kind := type_of(choice, model)) != "any"]
    if len(set(kinds)) < 2:
        return kinds[0] if kinds else "any"
    if DATES.issuperset(kinds):
        return "date"
    if NUMBERS.union({"boolean"}).issuperset(kinds):
        return "percent" if kinds[0] == "percent" else "number"
    return "text"


def check(select: Select, model: DataModel) -> None:
    """Raises EveraskError unless its tables, columns, types and nesting are sound. Its joins are not tried."""
    level: list[tuple[Expression, int]] = [(select, 1)]
    size = 0
    for _ in range(MOST_DEPTH):
        size += len(level)
        if not level or size > MOST_PARTS or max(nested for _, nested in level) > MOST_NESTED:
            break
        level = [(c, nested + isinstance(c, Select)) for part, nested in level for c in children(part)]
    if level:
        raise EveraskError("The query is too long or too deeply nested. Split it into simpler ones.")
    for part in reversed(list(parts(select))):  # a part's type is asked for only once it is known to be sound
        _check_part(part, model)
    records = [part for part in parts(select) if isinstance(part, Call) and part.function == "record"]
    if len(records) > sum(shown in records for shown in (*select.keys, *select.measures)):
        raise EveraskError("A whole record can only be shown. Name one of its columns.")


def _function(expression: Call | Aggregate) -> Function:
    function = FUNCTIONS.get(expression.function)
    if function is None or (function.kind == "aggregate") != isinstance(expression, Aggregate):
        kind = "aggregate" if isinstance(expression, Aggregate) else "function"
        raise EveraskError(f'There is no {kind} "{expression.function}". Check its spelling.')
    return function


def _check_part(part: Expression, model: DataModel) -> None:
    match part:
        case Row():
            _check_row(part, model)
        case Field():
            column_of(part, model)
            _check_row(part.row, model)
        case Constant(value) if isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
            raise EveraskError("A number in the query is too large to calculate with. Give a smaller one.")
        case Call():
            _check_arguments(part, model)
        case Aggregate():
            _check_arguments(part, model)
            _check_condition(part.where, model)
            if has_window(*children(part)):
                raise EveraskError(
                    f"The {part.function} is taken of a share, rank or the like. Ask in two steps."
                )
            _check_plain(part.per or children(part), f"Inside the {part.function}")
        case Select():
            value_of(part)
            _check_condition(part.where, model)
            _check_condition(part.having, model)
            _check_plain(part.keys, "In a key")
            _check_plain([part.where], "In a condition on rows")
            if not all(0 <= count <= MOST_LIMIT for count in (part.limit or 0, part.offset)):
                raise EveraskError(f"A limit or an offset must be from 0 to {MOST_LIMIT:,}.")


def _check_row(row: Row, model: DataModel) -> None:
    table_of(row.table, model)
    if (link := row.via) is None:
        return
    for table, names in ((link.table, link.columns), (link.target, link.targets)):
        for name in names:
            column_of(Field(table, name), model)
    is_declared = any(
        (join.columns, join.table, join.targets) == (link.columns, link.target, link.targets)
        for join in table_of(link.table, model).joins
    )
    is_paired = len(link.columns) == len(link.targets) > 0
    if row.table not in (link.table, link.target) or not (is_declared or is_paired):
        raise EveraskError(
            f'The join of "{link.table}" to "{link.target}" does not reach "{row.table}". Check its columns.'
        )


def _check_plain(expressions: Sequence[Expression | None], place: str) -> None:
    if has_aggregate(*expressions) or has_window(*expressions):
        raise EveraskError(
            f"{place}, there is a total, count, rank or the like. "
            "Make it a condition on groups, or a query of its own."
        )


def _check_condition(condition: Expression | None, model: DataModel) -> None:
    if condition is not None and (kind := type_of(condition, model)) not in ("boolean", "any"):
        raise EveraskError(f"A condition is true or false, but {_named(condition)} is {kind}. Compare it.")


def _named(expression: Expression) -> str:
    match expression:
        case Field():
            return f'"{expression.column}"'
        case Row():
            return f'a row of "{expression.table}"'
        case Constant():
            return repr(expression.value)
        case Call() | Aggregate():
            return f"{expression.function}(…)"
    return "the inner query" if isinstance(expression, Select) else "the period"


def _check_arguments(call: Call | Aggregate, model: DataModel) -> None:
    function, name, arguments = _function(call), call.function, call.arguments
    repeats = function.takes[-1] == "*"
    least = 2 if name == "in" else len(function.takes) - 2 * repeats
    if len(arguments) < least or (len(arguments) > least and not repeats):
        raise EveraskError(f'"{name}" takes {"at least " * repeats}{least} arguments, not {len(arguments)}.')
    for argument, wanted in zip(arguments, wanted_types(function, len(arguments)), strict=True):
        if not _fits(argument, kind := type_of(argument, model), wanted, name):
            raise EveraskError(
                f'"{name}" takes {wanted}, but {_named(argument)} is {kind}. Name another column.'
            )
    if name in ("percentile", "moving_mean"):
        figure = arguments[1].value if isinstance(arguments[1], Constant) else None
        low, high = (0, 100) if name == "percentile" else (1, 10_000)
        if not isinstance(figure, int | float) or not low <= figure <= high:
            raise EveraskError(
                f'"{name}" takes a plain number from {low} to {high:,} as its second argument.'
            )
    if name in COMPARISONS:
        for other in arguments[1:]:
            _check_comparable(arguments[0], other, model)


def _fits(argument: Expression, kind: str, wanted: str, function: str) -> bool:
    if wanted == "row":
        return isinstance(argument, Row)
    if wanted in ("any", "text") or kind in ("any", wanted):
        return True
    if wanted == "number":
        return kind in NUMBERS or kind == "boolean"
    if wanted == "date":
        is_written = isinstance(argument, Constant) and kind == "text"
        is_year = (function, kind) == ("year", "number")
        return kind in DATES or is_written or is_year or (kind == "time" and function in _OF_TIMES)
    return False


def table_meant(expression: Expression, model: DataModel) -> str | None:
    """Whose rows it gives, if it gives rows."""
    if type_of(expression, model) != "row":
        return None
    if isinstance(expression, Row):
        return expression.table
    inside = [value_of(expression)] if isinstance(expression, Select) else children(expression)
    return next(filter(None, (table_meant(part, model) for part in inside)))


def named(expression: Expression, model: DataModel, column: str = NAME) -> Expression:
    """With a column, by default the name, in place of the row that it gives. Anything else is as it was."""
    if type_of(expression, model) != "row":
        return expression
    match expression:
        case Row():
            return Field(expression.table, column, expression.via)
        case Select():
            return replace(expression, measures=(named(value_of(expression), model, column),))
        case Call() | Aggregate():
            count = len(expression.arguments) if expression.function in CHOICES else 1
            renamed = (named(part, model, column) for part in expression.arguments[:count])
            return replace(expression, arguments=(*renamed, *expression.arguments[count:]))
    return expression


def _check_comparable(left: Expression, right: Expression, model: DataModel) -> None:
    kinds = [type_of(side, model) for side in (left, right)]
    tables = {table_meant(side, model) for side in (left, right)}
    is_unlike = len(tables - {None}) > 1
    for side, kind, other in ((left, *kinds), (right, *kinds[::-1])):
        is_period = isinstance(side, Period | Relative)
        is_unlike |= is_period and other not in DATES | {"number", "any"}
        is_unlike |= kind in DATES and other in ("boolean", "time", "percent")
    if is_unlike:
        raise EveraskError(
            f"{_named(left)} ({kinds[0]}) cannot be compared with {_named(right)} ({kinds[1]}). Name another column."
        )
