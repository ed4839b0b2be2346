"""Conditions, each in its one form."""

from itertools import permutations

from everask.query.checks import DATES, NUMBERS, type_of
from everask.query.data_model import DataModel
from everask.query.from_sql import periods
from everask.query.from_sql.trees import SHIFTED, UPPER, ZERO, call, column_of, inside, rows_in, terms, unique
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Period, Relative, Select
from everask.query.to_sql.literals import number_in, truth_in

TRUE, FALSE = Constant(True), Constant(False)
_MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"=": "<>", "<": ">=", ">": "<=", "blank": "known"}
_OPPOSITE |= {opposite: function for function, opposite in _OPPOSITE.items()}
_CONDITIONS = {*_OPPOSITE, "between", "in", "contains", "starts", "ends", "like", "not", "and", "or"}


def kind_of(expression: Expression, model: DataModel) -> str:
    """Its type, in which every unit of the calendar is a date. That of a step towards an idiom may be empty."""
    if isinstance(expression, Call) and expression.function in _CONDITIONS:
        return "boolean"
    if any(isinstance(part, Call) and part.function not in FUNCTIONS for part in inside(expression)):
        return "date" if isinstance(expression, Call) and expression.function == SHIFTED else ""
    kind = type_of(expression, model)
    return "date" if kind in DATES else "number" if kind in NUMBERS else kind


def number(text: str) -> Constant | None:
    read = number_in(text)
    return None if read is None else Constant(int(read) if abs(read) < 1e18 and read == int(read) else read)


def _typed_as(kind: str, value: Expression) -> Expression:
    if not isinstance(value, Constant) or value.value is None:
        return value
    if kind == "boolean":
        return value if (truth := truth_in(str(value.value))) is None else Constant(truth)
    if kind == "number" and isinstance(value.value, str):
        return number(value.value) or value
    return Constant(str(value.value)) if kind == "text" else value


def uncased(text: Expression) -> Expression:
    return text.arguments[0] if isinstance(text, Call) and text.function in ("lower", UPPER) else text


def _starts_month(value: Expression) -> bool:
    if isinstance(value, Relative):
        return value.whole and value.unit == "month"
    return (period := periods.period_of(value)) is not None and period.day == 1


def compared(operator: str, left: Expression, right: Expression, model: DataModel) -> Expression:
    if not rows_in(left) and (rows_in(right) or (isinstance(left, Constant) and isinstance(right, Select))):
        operator, left, right = _MIRRORED[operator], right, left
    kind = kind_of(left, model)
    if (column := column_of(left, model)) and column.is_monthly and _starts_month(right):
        left = call("month", left)
    if dated := periods.compared(operator, left, right, kind == "date"):
        return dated
    match left, right := _typed_as(kind, right):
        case Call(), _ if uncased(left) != left and operator in ("=", "<>"):
            word = uncased(right)
            lowered = Constant(str(word.value).lower()) if isinstance(word, Constant) else call("lower", word)
            return call(operator, call("lower", uncased(left)), lowered)
        case _, Constant(bool(truth)) if operator in ("=", "<>"):
            truth = truth == (operator == "=")
            if isinstance(left, Call) and left.function in _CONDITIONS:
                return left if truth else negated(left)
            return call("=", left, Constant(truth))
        case _, Constant("") if operator in ("=", "<>"):  # an empty cell is loaded as no value
            return call("blank" if operator == "=" else "known", left)
    return call(operator, left, right)


def as_condition(expression: Expression, model: DataModel) -> Expression:
    if column := column_of(expression, model):
        return call("=", expression, TRUE) if column.type == "boolean" else call("<>", expression, ZERO)
    return expression


def negated(condition: Expression) -> Expression:
    match condition:
        case Call("not", (positive,)):
            return positive
        case Call("=", (subject, Constant(bool(truth)))):
            return call("=", subject, Constant(not truth))
        case Call(">", (Aggregate("count") as count, Constant(0))):
            return call("=", count, ZERO)
        case Call(function, arguments) if function in _OPPOSITE:
            return Call(_OPPOSITE[function], arguments)
        case Select((), (Call() as answer,), where, None, (), None):
            return Select(measures=(negated(answer),), where=where)
    return call("not", condition)


def _range(low: Expression, high: Expression) -> Expression | None:
    match low, high:
        case Call(">=", (subject, least)), Call("<=", (same, most)) if subject == same:
            return call("between", subject, least, most)
    return None


def all_of(*conditions: Expression | None) -> Expression | None:
    """None if there are none."""
    found = [condition for condition in unique(terms("and", *conditions)) if condition != TRUE]
    for merge in (periods.merged, _range):
        for one, other in permutations(found, 2):
            if both := merge(one, other):
                return all_of(*(both if condition in (one, other) else condition for condition in found))
    return Call("and", tuple(found)) if len(found) > 1 else found[0] if found else None


def any_of(*conditions: Expression) -> Expression:
    found: list[Expression] = []
    places: dict[Expression, int] = {}
    for condition in unique(terms("or", *conditions)):
        match condition:
            case Call("=" | "in", (subject, *values)) if all(
                isinstance(value, Constant | Period | Relative) for value in values
            ):
                if subject in places and isinstance(earlier := found[places[subject]], Call):
                    found[places[subject]] = call("in", subject, *unique((*earlier.arguments[1:], *values)))
                    continue
                places[subject] = len(found)
        found.append(condition)
    return Call("or", tuple(found)) if len(found) > 1 else found[0]


def matching(subject: Expression, pattern: Expression, model: DataModel) -> Expression:
    """LIKE, which ignores letter case as it does in SQLite."""
    subject, pattern = uncased(subject), uncased(pattern)
    match pattern:
        case Call("concat", (Constant("%"), part, Constant("%"))):
            return call("contains", subject, part)
        case Constant(str(text)):
            core = text.strip("%")
            if kind_of(subject, model) == "date" and (
                period := periods.period_of(Constant(core.rstrip("-")))
            ):
                return call("=", subject, period)
            if core and core != text and "%" not in core and "_" not in core:
                function = "starts" if text[0] != "%" else "contains" if text[-1] == "%" else "ends"
                return call(function, subject, Constant(core))
    return call("like", subject, pattern)
