"""Arithmetic, with percentages, changes and bands found in any arrangement."""

from everask.query.from_sql.trees import HUNDRED, SECONDS, call
from everask.query.relational import Call, Constant, Expression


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
            return Call("hours_elapsed" if factor == 24 else "minutes_elapsed", ends)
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
            return quotient(Call("minutes_elapsed", ends), Constant(seconds // 60))
        case Call("minutes_elapsed", ends), Constant(60):
            return Call("hours_elapsed", ends)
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
