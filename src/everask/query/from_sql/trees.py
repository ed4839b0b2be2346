"""Building, searching and rewriting expressions."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from everask.errors import EveraskError
from everask.query import checks
from everask.query.data_model import Column, DataModel
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Order, Row, Select

T = TypeVar("T")
Change = Callable[[Expression], Expression | None]
NULL, ZERO, ONE, HUNDRED = Constant(None), Constant(0), Constant(1), Constant(100)

# Steps on the way to an idiom. They are not in the algebra, so one that is left over is refused by this name.
INTERVAL = "an interval on its own"
JULIAN = "julianday() outside a difference"
EPOCH = "epoch() outside a difference"
SECONDS = "a difference in seconds"
WEEKDAY_NUMBER = "the number of a weekday"
SHIFTED = "a date moved by months or years"
ALONG = "a window in another order or partition than the query's own"
UPPER = "upper() outside a comparison"
DENSE_RANK = "dense_rank() other than equal to 1"
RANK = "rank() other than at most a number"
ROW_NUMBER = "row_number() other than at most a number"
OVERALL_MAXIMUM = "max() OVER other than in an equality"
OVERALL_MINIMUM = "min() OVER other than in an equality"
_WINDOWS = {ALONG, DENSE_RANK, RANK, ROW_NUMBER, OVERALL_MAXIMUM, OVERALL_MINIMUM} | {
    name for name, function in FUNCTIONS.items() if function.kind == "window"
}


def refused(construct: str) -> EveraskError:
    return EveraskError(f"The SQL uses {construct}, which everask cannot translate. Write it another way.")


def call(function: str, *arguments: Expression) -> Call:
    return Call(function, arguments)


def unique(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def whole_number(expression: Expression) -> int | None:
    """Also of digits in quotes, as strftime() is compared with."""
    match expression:
        case Constant(int(value)):
            return value
        case Constant(str(text)) if text.isdecimal() and len(text) < 19:
            return int(text)
    return None


def column_of(expression: Expression, model: DataModel) -> Column | None:
    return model.table(expression.table).column(expression.column) if isinstance(expression, Field) else None


def inside(*expressions: Expression | None) -> Iterator[Expression]:
    return checks.own_parts(expressions)


def rows_in(*expressions: Expression | None) -> list[Row]:
    return checks.rows_in(expressions)


def has_window(*expressions: Expression | None) -> bool:
    """Also one that is a step towards an idiom."""
    return any(isinstance(part, Call) and part.function in _WINDOWS for part in inside(*expressions))


def check_finished(*expressions: Expression) -> None:
    for part in inside(*expressions):
        if isinstance(part, Call) and part.function not in FUNCTIONS:
            raise refused(part.function)


def rewritten(expression: Expression, change: Change) -> Expression:
    """With each outermost part that `change` gives something for replaced. Nested queries stay as they are."""
    if (changed := change(expression)) is not None:
        return changed
    match expression:
        case Call(function, arguments):
            return Call(function, tuple(rewritten(argument, change) for argument in arguments))
        case Aggregate(function, arguments, where, per):
            return Aggregate(
                function,
                tuple(rewritten(argument, change) for argument in arguments),
                where and rewritten(where, change),
                tuple(rewritten(key, change) for key in per),
            )
    return expression


def renaming(rows: dict[Row, Row]) -> Change:
    def change(part: Expression) -> Expression | None:
        if isinstance(part, Field) and part.row in rows:
            return Field(part.table, part.column, rows[part.row].via)
        return rows.get(part) if isinstance(part, Row) else None

    return change


def rewritten_select(select: Select, change: Change) -> Select:
    return Select(
        unique(rewritten(key, change) for key in select.keys),
        unique(rewritten(measure, change) for measure in select.measures),
        select.where and rewritten(select.where, change),
        select.having and rewritten(select.having, change),
        tuple(Order(rewritten(order.by, change), order.descending) for order in select.order),
        select.limit,
        unique(rewritten(key, change) for key in select.limit_per),
        select.offset,
        select.with_ties,
    )


def terms(function: str, *expressions: Expression | None) -> list[Expression]:
    """The operands of nested calls of `function`, such as the conditions that "and" joins."""
    found: list[Expression] = []
    for expression in expressions:
        if isinstance(expression, Call) and expression.function == function:
            found += terms(function, *expression.arguments)
        elif expression is not None:
            found.append(expression)
    return found
