"""Arithmetic and aggregates, with percentages, changes and bands found in any arrangement."""

from everask.query.data_model import DataModel
from everask.query.from_sql.conditions import TRUE, all_of, as_condition, kind_of, negated
from everask.query.from_sql.trees import HUNDRED, NULL, ONE, SECONDS, ZERO, call
from everask.query.relational import Aggregate, Call, Constant, Expression, Row


def _folded(number: float) -> Constant:
    return Constant(int(number) if abs(number) < 1e18 and number == int(number) else number)


def percent(part: Expression, whole: Expression) -> Expression:
    match part, whole:
        case Call("-", (later, earlier)), _ if earlier == whole:
            return call("percent_change", earlier, later)
        case _, Call("overall_sum", (measure, *partition)) if measure == part:
            return call("share", part, *partition)
    return call("percent", part, whole)


def _hundredfold(value: Expression) -> Expression:
    match value:
        case Call("/", (part, whole)):
            return percent(part, whole)
        case Call("-", (Call("/", (later, earlier)), Constant(1))):
            return call("percent_change", earlier, later)
        case Call("-", (Constant(1), Call("/", (part, whole)))):
            return percent(call("-", whole, part), whole)
    return call("*", value, HUNDRED)


def product(left: Expression, right: Expression) -> Expression:
    if isinstance(left, Constant):
        left, right = right, left
    match left, right:
        case Constant(int(a) | float(a)), Constant(int(b) | float(b)):
            return _folded(a * b)
        case _, Constant(1):
            return left
        case Call("floor", (Call("/", (value, width)),)), _ if width == right:
            return call("band", value, width)
        case Call("days_between", ends), Constant(24 | 1440 as factor):  # julianday() keeps the time of day
            return quotient(Call("minutes_between", ends), Constant(60 if factor == 24 else 1))
        case _, Constant(100):
            return _hundredfold(left)
        case Call("*", (factor, Constant(100))), _:
            return _hundredfold(product(factor, right))
    return call("*", left, right)


def quotient(left: Expression, right: Expression) -> Expression:
    match left, right:
        case _, Call("if", (Call("=", (divisor, Constant(0))), Constant(None), same)) if divisor == same:
            return quotient(left, divisor)
        case _, Constant(1):
            return left
        case Call(function, ends), Constant(int(seconds)) if function == SECONDS and seconds % 60 == 0:
            return quotient(Call("minutes_between", ends), Constant(seconds // 60))
        case Call("*", (part, Constant(100))), _:
            return percent(part, right)
    return call("/", left, right)


def difference(left: Expression, right: Expression) -> Expression:
    match left, right:
        case Call("percent", (later, earlier)), Constant(100):
            return call("percent_change", earlier, later)
        case Constant(int(a) | float(a)), Constant(int(b) | float(b)):
            return _folded(a - b)
    return call("-", left, right)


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
        case "percentile", _ if others == [Constant(50)]:
            return Aggregate("median", (value,), where)
    return Aggregate(function, arguments, None if where == TRUE else where)
