"""Scalar functions by their names in SQL."""

from everask.query.data_model import DataModel
from everask.query.from_sql import conditions, dates
from everask.query.from_sql.conditions import kind_of
from everask.query.from_sql.trees import NULL, ONE, UPPER, ZERO, call, column_of, terms
from everask.query.relational import Aggregate, Call, Constant, Expression, Field

_RENAMED = {
    "abs": "absolute",
    "mod": "remainder",
    "len": "length",
    "char_length": "length",
    "substr": "substring",
    "ifnull": "coalesce",
    "max": "greatest",
    "min": "least",
    "starts_with": "starts",
    "prefix": "starts",
    "ends_with": "ends",
    "suffix": "ends",
    "upper": UPPER,
    "iif": "if",
}
_AS_THEY_ARE = {
    "absolute",
    "remainder",
    "length",
    "substring",
    "coalesce",
    "greatest",
    "least",
    "floor",
    "round",
    "lower",
    UPPER,
}
_TO_THE_END = Constant(10_000)
_ANSWERS: dict[Expression, Constant] = {
    Constant(yes): Constant(no) for yes, no in (("true", "false"), ("yes", "no"), ("Yes", "No"), ("是", "否"))
}


def conditional(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    case = call("if", condition, then, otherwise)
    return dates.fiscal_year(case) or case


def as_answer(shown: Expression) -> Expression:
    """CASE WHEN c THEN 'yes' ELSE 'no' END is c."""
    match shown:
        case Call("if", (condition, Constant(True), Constant(False))):
            return condition
        case Call("if", (condition, yes, no)) if _ANSWERS.get(yes) == no:
            return condition
        case Call("if", (condition, no, yes)) if _ANSWERS.get(yes) == no:
            return conditions.negated(condition)
    return shown


def concatenated(parts: list[Expression], model: DataModel) -> Expression:
    parts = terms("concat", *parts)
    match parts:
        case [Field() as first, Constant(" "), Field() as last] if first.row == last.row:
            if model.table(first.table).names == (first.column, last.column):
                return first.row
    return dates.date_function("concat", tuple(parts), model) or call("concat", *parts)


def cast(value: Expression, to: str, model: DataModel) -> Expression | None:
    if to == "DATE":
        return dates.day_of(value, model)
    if to.startswith(("TIMESTAMP", "DATETIME")):
        return dates.as_date(value)
    if to == "TIME":
        return (
            value
            if isinstance(value, Constant) or kind_of(value, model) == "time"
            else call("time_of_day", value)
        )
    if to == "INTERVAL":
        return dates.interval(value, "")
    if to in ("TEXT", "VARCHAR", "CHAR", "NVARCHAR", "BOOLEAN"):
        return value
    if not (to.endswith("INT") or to in ("DOUBLE", "FLOAT", "DECIMAL")):
        return None
    if isinstance(value, Constant) and isinstance(value.value, str):
        return conditions.number(value.value)
    if kind_of(value, model) == "boolean":
        return call("if", conditions.as_condition(value, model), ONE, ZERO)
    column = column_of(value, model)
    is_fractional = (column and column.type == "decimal") or (
        isinstance(value, Call) and value.function == "/"
    )
    return call("floor", value) if to.endswith("INT") and is_fractional else value


def called(name: str, arguments: tuple[Expression, ...], model: DataModel) -> Expression | None:
    """None if the algebra lacks it."""
    name = _RENAMED.get(name, name)
    match name, arguments:
        case "left", (text, length):
            return called("substring", (text, ONE, length), model)
        case "substring", (text, start):
            return called("substring", (text, start, _TO_THE_END), model)
        case "power" | "pow", (value, Constant(2)):
            return call("*", value, value)
        case "round", (value,):
            return call("round", value, ZERO)
        case "ceil" | "ceiling", (value,):
            return call("-", ZERO, call("floor", call("-", ZERO, value)))
        case "trim" | "unnest", (value,):  # cells are trimmed as they load, and a list stands for its items
            return value
        case "array_to_string", (items, _):
            return items
        case "coalesce", (Aggregate("sum" | "count" | "count_distinct") as total, Constant(0)):
            return total
        case "nullif", (value, unwanted):
            return call("if", call("=", value, unwanted), NULL, value)
        case "if", (condition, then, otherwise):
            return conditional(conditions.as_condition(condition, model), then, otherwise)
        case "concat", (_, _, *_):
            return concatenated(list(arguments), model)
        case "list_contains" | "array_contains" | "list_has", (items, item):
            return conditions.compared("=", items, item, model)
        case "contains" | "starts" | "ends", (text, part):
            return call(name, conditions.uncased(text), conditions.uncased(part))
    return dates.date_function(name, arguments, model) or (
        Call(name, arguments) if name in _AS_THEY_ARE and arguments else None
    )
