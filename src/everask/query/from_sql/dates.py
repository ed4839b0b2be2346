"""Each dialect's functions and arithmetic on dates."""

import re
from dataclasses import replace

from everask.query.data_model import DataModel
from everask.query.from_sql.conditions import kind_of
from everask.query.from_sql.periods import TODAY, UNITS, YEAR_IN_DAYS, period_of, truncated
from everask.query.from_sql.trees import (
    EPOCH,
    INTERVAL,
    JULIAN,
    SECONDS,
    SHIFTED,
    WEEKDAY_NUMBER,
    call,
    column_of,
    refused,
)
from everask.query.relational import Call, Constant, Expression, Period, Relative

PARTS = {
    "year": "year",
    "quarter": "quarter_of_year",
    "month": "month_of_year",
    "day": "day_of_month",
    "dayofmonth": "day_of_month",
    "hour": "hour",
    "dayname": "weekday",
    "monthname": "month_of_year",
    "time": "time_of_day",
}
_SUNDAY = {"dow": 0, "dayofweek": 0, "weekday": 0, "isodow": 7}
_FORMATS = {
    **dict.fromkeys(("%Y", "YYYY"), "year"),
    **dict.fromkeys(("%Y-%m", "%Y-%m-01", "%Y/%m", "YYYY-MM"), "month"),
    **dict.fromkeys(("%Y-%m-%d", "%F", "YYYY-MM-DD"), "day"),
    **dict.fromkeys(("%Y-%W", "%Y-W%W", "%G-%V", "%G-W%V", "IYYY-IW"), "week"),
    'YYYY-"Q"Q': "quarter",
}
_PART_FORMATS = {
    "%m": "month",
    "%B": "month",
    "MM": "month",
    "%d": "day",
    "%H": "hour",
    "%A": "dayname",
    "%w": "dow",
    "%s": "epoch",
}
_SUBSTRINGS = {(1, 4): "%Y", (1, 7): "%Y-%m", (1, 10): "%Y-%m-%d", (6, 2): "%m", (9, 2): "%d", (12, 2): "%H"}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def as_date(value: Expression) -> Expression:
    if value == Constant("now"):
        return TODAY
    return period if (period := period_of(value)) and period.day else value


def day_of(value: Expression, model: DataModel) -> Expression:
    """A cast to DATE."""
    value = as_date(value)
    is_coarser = isinstance(value, Call) and value.function in UNITS
    is_day = (column := column_of(value, model)) and column.type == "date"
    return value if is_coarser or is_day else truncated("day", value)


def _word(unit: Expression) -> str:
    return str(unit.value).lower().removesuffix("s") if isinstance(unit, Constant) else ""


def part_of(name: str, moment: Expression) -> Expression:
    match name, moment := as_date(moment):
        case "year", Call(function, (day, Constant(int(months)))) if (
            function == SHIFTED and 0 < abs(months) < 12
        ):
            if months > 0:
                return call("fiscal_year", day, Constant(13 - months))
            return call("-", call("fiscal_year", day, Constant(1 - months)), Constant(1))
        case "epoch", Call("days_between", (start, end)):
            return between("second", start, end)
        case "epoch", _:
            return call(EPOCH, moment)
        case "day", Call("days_between"):
            return moment
    if name in _SUNDAY:
        return call(WEEKDAY_NUMBER, moment, Constant(_SUNDAY[name]))
    if name not in PARTS:
        raise refused(f"the {name} of a date")
    return call(PARTS[name], moment)


def formatted(pattern: str, moment: Expression) -> Expression:
    if pattern in _FORMATS:
        unit = _FORMATS[pattern]
        return call(unit, as_date(moment)) if unit == "year" else truncated(unit, as_date(moment))
    if pattern not in _PART_FORMATS:
        raise refused(f"the date format '{pattern}'")
    return part_of(_PART_FORMATS[pattern], moment)


def interval(amount: Expression, unit: str) -> Expression:
    if isinstance(amount, Constant):
        written = re.fullmatch(r"\s*([-+]?\d{1,6})\s*([a-z]+?)s?\s*", f"{amount.value} {unit}".lower())
        if written and written[2] in UNITS:
            return call(INTERVAL, Constant(int(written[1])), Constant(written[2]))
    elif unit.lower() in ("day", "days"):
        return call(INTERVAL, amount, Constant("day"))
    raise refused("an interval that is no whole number of days, weeks, months or years")


def moved(moment: Expression, step: Expression, sign: int) -> Expression:
    """The date, plus or minus an interval or a number of days."""
    is_interval = isinstance(step, Call) and step.function == INTERVAL
    amount, named = step.arguments if isinstance(step, Call) and is_interval else (step, Constant("day"))
    if not (isinstance(amount, Constant) and isinstance(amount.value, int)):
        return call("add_days", moment, amount if sign > 0 else call("*", amount, Constant(-1)))
    count, unit = sign * amount.value, UNITS[_word(named)]
    if moment == TODAY:
        return Relative(unit, count, whole=False)
    if isinstance(moment, Call) and moment.function == "year" and moment.arguments == (TODAY,):
        moment = Relative("year")
    size = _MONTHS.get(unit) or (7 if unit == "week" else 1)
    if isinstance(moment, Relative) and (unit in _MONTHS) == (moment.unit in _MONTHS):
        steps, rest = divmod(count * size, _MONTHS.get(moment.unit) or (7 if moment.unit == "week" else 1))
        if not rest:
            return replace(moment, offset=moment.offset + steps)
    return call(SHIFTED if unit in _MONTHS else "add_days", moment, Constant(count * size))


def between(unit: str, start: Expression, end: Expression) -> Expression:
    start, end = as_date(start), as_date(end)
    if unit == "week":
        return call("floor", call("/", between("day", start, end), Constant(7)))
    if unit == "second":
        return call(SECONDS, start, end)
    if unit not in ("minute", "hour", "day", "month", "year"):
        raise refused(f"a difference in {unit}s")
    if unit == "day":
        start, end = (
            d.arguments[0] if isinstance(d, Call) and d.function == "day" else d for d in (start, end)
        )
    return call(f"{unit}s_between", start, end)


def sum_or_difference(sign: int, left: Expression, right: Expression, model: DataModel) -> Expression | None:
    """None unless it is about dates."""
    match left, right:
        case Call(one, (end,)), Call(other, (start,)) if one == other in (JULIAN, EPOCH) and sign < 0:
            return between("day" if one == JULIAN else "second", start, end)
        case Call("year", (end,)), Call("year", (start,)) if sign < 0:
            return between("year", start, end)
        case _, Call(function) if function == INTERVAL:
            return moved(as_date(left), right, sign)
        case Call("year"), Call("if", (condition, Constant(1), Constant(0))) if sign > 0:
            return fiscal_year(call("if", condition, call("+", left, Constant(1)), left))
    if kind_of(left, model) != "date":
        return None
    if sign < 0 and kind_of(as_date(right), model) == "date":
        return between("day", right, left)
    return moved(left, right, sign)


def fiscal_year(case: Expression) -> Expression | None:
    """CASE WHEN month(d) >= 4 THEN year(d) + 1 ELSE year(d) END, and its variants."""
    match case:
        case Call("if", (Call(">=" | ">" | "<" | "<=" as test, (day, Period(None, None, int(month)))), a, b)):
            year, start = call("year", day), Constant(month + (test in (">", "<=")))
            late, early = (a, b) if test in (">=", ">") else (b, a)
            if (late, early) == (call("+", year, Constant(1)), year):
                return call("fiscal_year", day, start)
            if (late, early) == (year, call("-", year, Constant(1))):
                return call("-", call("fiscal_year", day, start), Constant(1))
    return None


def _modified(moment: Expression, modifiers: list[Expression]) -> Expression:
    """SQLite's date('now', 'start of month', '-1 month')."""
    moment = as_date(moment)
    for modifier in modifiers:
        if (unit := _word(modifier).removeprefix("start of ")) in UNITS:
            moment = truncated(unit, moment)
        elif unit != "localtime":
            moment = moved(moment, interval(modifier, ""), 1)
    return moment


def date_function(name: str, arguments: tuple[Expression, ...], model: DataModel) -> Expression | None:
    match name, arguments:
        case "now" | "today" | "current_date" | "get_current_timestamp", ():
            return TODAY
        case _, (moment,) if name in (*PARTS, *_SUNDAY, "epoch"):
            return part_of(name, moment)
        case "date_part" | "datepart", (unit, moment):
            return part_of(_word(unit), moment)
        case "date_trunc" | "datetrunc", (unit, moment) if _word(unit) in UNITS:
            return day_of(moment, model) if _word(unit) == "day" else truncated(_word(unit), as_date(moment))
        case "strftime", (Constant(str(pattern)), moment, *modifiers) if "%" in pattern:
            return formatted(pattern, _modified(moment, modifiers))
        case "strftime" | "to_char", (moment, Constant(str(pattern))):
            return formatted(pattern, moment)
        case "date", (moment, *modifiers):
            return day_of(_modified(moment, modifiers), model)
        case "datetime", (moment, *modifiers):
            return _modified(moment, modifiers)
        case "julianday" | "julian", (moment,):
            return call(JULIAN, as_date(moment))
        case "date_diff" | "datediff", (unit, start, end):
            return between(_word(unit), start, end)
        case "unixepoch", (moment,):
            return part_of("epoch", moment)
        case "date_sub" | "datesub", (unit, start, end) if _word(unit) in ("day", "year"):
            days = between("day", start, end)
            return days if _word(unit) == "day" else call("floor", call("/", days, YEAR_IN_DAYS))
        case "date_add", (moment, step):
            return moved(as_date(moment), step, 1)
        case "make_date", (Constant(year), Constant(month), Constant(day)):
            return period_of(Constant(f"{year}-{month}-{day}"))
        case "substring", (moment, Constant(int(start)), Constant(int(length))):
            if kind_of(moment, model) == "date" and (start, length) in _SUBSTRINGS:
                return formatted(_SUBSTRINGS[start, length], moment)
        case "concat", (Call("year", year), Constant("-Q" | "Q" | " Q"), Call("quarter_of_year", same)):
            return Call("quarter", year) if year == same else None
    return None
