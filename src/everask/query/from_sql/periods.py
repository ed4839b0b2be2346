"""Conditions on dates, as the bare date against the coarsest period that is exact."""

import re
from dataclasses import replace
from datetime import date, timedelta

from everask.query.from_sql.trees import JULIAN, WEEKDAY_NUMBER, call, whole_number
from everask.query.periods import period_in, span
from everask.query.relational import Call, Constant, Expression, Period, Relative, Unit

TODAY = Relative("day")
YEAR_IN_DAYS = Constant(365.25)
"""An age is the whole number of these, which can be a day out at a birthday."""
UNITS: dict[str, Unit] = {
    "day": "day",
    "week": "week",
    "month": "month",
    "quarter": "quarter",
    "year": "year",
}
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def period_of(expression: Expression) -> Period | None:
    """Also from 2020, '2020-Q1', '2020-03' and '2020-03-05'."""
    if isinstance(expression, Constant):
        return period_in(re.sub(r"[ T]00:00(:00)?$", "", re.sub(r"(?<=\d) ?Q", "-Q", str(expression.value))))
    return expression if isinstance(expression, Period) else None


def _first_day(period: Period) -> date:
    return span(period, date.min)[0]


def _last_day(period: Period) -> date:
    return span(period, date.min)[1] - timedelta(1)


def _holding(day: date, unit: str) -> Period:
    if unit == "quarter":
        return Period(day.year, quarter=(day.month + 2) // 3)
    return Period(day.year, None, None if unit == "year" else day.month, day.day if unit == "day" else None)


def _span(subject: Expression, first: date, last: date, in_quarters: bool = False) -> Expression:
    for unit in ("year", "quarter", "month", "day"):
        start, end = _holding(first, unit), _holding(last, unit)
        if _first_day(start) == first and _last_day(end) == last:
            if start == end:
                return call("=", subject, start)
            if unit != "quarter" or in_quarters:
                break
    return call("between", subject, start, end)


def _bound(operator: str, period: Period) -> Period:
    """The year or month that begins, or ends, where a day's bound lies."""
    if operator in ("=", "<>") or not period.day:
        return period
    edge, day = _first_day if operator in (">=", "<") else _last_day, _first_day(period)
    return next(p for unit in ("year", "month", "day") if edge(p := _holding(day, unit)) == day)


def _moving(unit: str, value: Expression) -> Relative | None:
    """The whole `unit` that a date near today falls in, or that year(current_date) - 1 names."""
    match value:
        case Relative() if value.unit == unit or value == TODAY:
            return Relative(UNITS[unit], value.offset)
        case Relative("year", years) if unit in ("month", "quarter"):
            return Relative(UNITS[unit], years * (12 if unit == "month" else 4))
        case Call("year", (moment,)) if unit == "year":
            return _moving(unit, moment)
        case Call("+" | "-" as sign, (year, Constant(int(years)))) if start := _moving(unit, year):
            return replace(start, offset=start.offset + (years if sign == "+" else -years))
    return None


def truncated(unit: str, moment: Expression) -> Expression:
    if unit == "day" and isinstance(moment, Relative | Period):
        return moment
    return _moving(unit, moment) or call(unit, moment)


def _as_day(operator: str, subject: Expression, value: Expression) -> Expression | None:
    match value:
        case Relative("day", days):
            is_named = operator in ("=", "<>") or days == 0  # "yesterday", unlike "in the last 30 days"
            return call(operator, subject, Relative("day", days, whole=is_named))
        case Call("add_days", (Relative(whole=True) as start, Constant(-1))) if operator in ("<=", ">"):
            return call("<" if operator == "<=" else ">=", subject, start)
        case Relative(whole=True) if operator not in (">=", "<"):  # in SQL it is the period's first day
            return call(operator, subject, call("add_days", value, Constant(0)))
        case Relative():
            return call(operator, subject, value)
    period = period_of(value)
    return period and call(operator, subject, _bound(operator, period))


def compared(operator: str, left: Expression, right: Expression, is_date: bool) -> Expression | None:
    """None where it does not compare a date, or a part of one, with a period. `is_date` is about `left`."""
    number = whole_number(right)
    match left:
        case Call("day", (subject,)):
            return _as_day(operator, subject, right)
        case Call("week" | "month" | "quarter" | "year" as unit, (subject,)):
            if moving := _moving(unit, right):
                return call(operator, subject, moving)
            if unit != "week" and (period := period_of(right)):
                whole = _holding(_first_day(period), unit)
                if _first_day(whole) == _first_day(period) or (
                    operator in ("<=", ">") and _last_day(whole) == _last_day(period)
                ):
                    return call(operator, subject, whole)
        case Call("month_of_year", (subject,)) if number and 1 <= number <= 12:
            return call(operator, subject, Period(month=number))
        case Call("quarter_of_year", (subject,)) if number and 1 <= number <= 4:
            return call(operator, subject, Period(quarter=number))
        case Call(function, (subject, Constant(int(sunday)))) if (
            function == WEEKDAY_NUMBER and number is not None
        ):
            days = [
                Constant(WEEKDAYS[day % 7])
                for day in range(1, 8)
                if _holds(operator, sunday if day == 7 else day, number)
            ]
            return call("=" if len(days) == 1 else "in", call("weekday", subject), *days) if days else None
        case Call(function, (subject,)) if function == JULIAN:
            if isinstance(right, Call) and right.function == JULIAN:
                return compared(operator, subject, right.arguments[0], True)
        case Call("floor", (Call("/", (Call("days_between", (born, now)), length)),)) if number is not None:
            if (now, length) == (TODAY, YEAR_IN_DAYS) and operator not in ("=", "<>"):
                birthday = Relative("year", -number - (operator in (">", "<=")), whole=False)
                return call("<=" if operator in (">", ">=") else ">", born, birthday)
        case _ if is_date:
            return _as_day(operator, left, right)
    return None


def _holds(operator: str, a: int, b: int) -> bool:
    return {"=": a == b, "<>": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[operator]


def _days(condition: Expression, year: int | None = None) -> tuple[date, date] | None:
    """The first and last day that meet it. `year` is that of periods without one."""
    if not isinstance(condition, Call) or len(condition.arguments) < 2:
        return None
    periods = [replace(p, year=p.year or year) for p in condition.arguments[1:] if isinstance(p, Period)]
    if len(periods) < len(condition.arguments) - 1 or not all(p.year and 1 < p.year < 9999 for p in periods):
        return None
    first, last, day = _first_day(periods[0]), _last_day(periods[-1]), timedelta(1)
    return {
        "=": (first, last),
        "between": (first, last),
        ">=": (first, date.max),
        ">": (last + day, date.max),
        "<=": (date.min, last),
        "<": (date.min, first - day),
    }.get(condition.function)


def merged(one: Expression, other: Expression) -> Expression | None:
    """A single condition that says both, if they narrow the same date. The order of the two matters."""
    match one, other:
        case Call("=", (Call("month_of_year" | "quarter_of_year" as part, (d,)), now)), Call("=", sides):
            if now == call(part, TODAY) and sides == (d, Relative("year")):
                return call("=", d, Relative(UNITS[part.removesuffix("_of_year")]))
    if not (isinstance(one, Call) and isinstance(other, Call) and one.arguments[:1] == other.arguments[:1]):
        return None
    match one, other:
        case Call(">=", (d, Relative(unit, start, True))), Call("<", (_, Relative(same, end, True))):
            if unit == same and start < end:
                ends = Relative(unit, start), Relative(unit, end - 1)
                return call("=", d, ends[0]) if end == start + 1 else call("between", d, *ends)
        case Call(">=", (d, Relative(_, 0, True) as current)), Call("<=", (_, end)) if end == TODAY:
            return call("between", d, current, TODAY)
    year: int | None = None
    match one:
        case Call("=", (d, Period(int(year), None, None, None))):
            months = [p for p in other.arguments[1:] if isinstance(p, Period) and not p.year]
            if other.function == "in" and len(months) == len(other.arguments) - 1:
                return call("in", d, *(replace(month, year=year) for month in months))
    if not (a := _days(one)) or not (b := _days(other, year)):
        return None
    first, last = max(a[0], b[0]), min(a[1], b[1])
    if not date.min < first <= last < date.max:
        return None
    in_quarters = any(isinstance(p, Period) and p.quarter for p in (*one.arguments, *other.arguments))
    return _span(one.arguments[0], first, last, in_quarters)
