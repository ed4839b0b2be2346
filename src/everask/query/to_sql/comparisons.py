"""Comparisons as SQL: with periods, with inner queries, and between unlike types."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from everask.errors import EveraskError
from everask.query.checks import DATES, NAME, NUMBERS, column_of, type_of
from everask.query.data_model import DataModel
from everask.query.periods import period_in, span
from everask.query.relational import Call, Constant, Expression, Field, Period, Relative, Select
from everask.query.to_sql.literals import literal, minutes_in, moment, number_in, truth_in

if TYPE_CHECKING:
    from everask.query.to_sql.scope import Scope

_MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LEAP_YEAR = 2000


def compared(call: Call, scope: Scope) -> str:
    """One of `checks.COMPARISONS`. The SQL is safe beside AND."""
    left, *others = call.arguments
    if call.function == "between":
        return _between(left, others[0], others[1], scope)
    if call.function != "in":
        return _pair(call.function, left, others[0], scope)
    tests, listed = list[str](), dict[str, list[str]]()
    for other in others:
        theirs = _alike(left, other, scope.model)
        if isinstance(theirs, Select):
            inner = f"({scope.context.inner_statement(theirs, scope.context, True)})"
            cast, their_cast = _casts(left, theirs, scope)
            if their_cast != "{}":
                inner = f"(SELECT {their_cast.format('item')} FROM {inner} AS items(item))"
            tests.append(f"{cast.format(scope.operand(left))} IN {inner}")
        elif isinstance(theirs, Period | Relative):
            tests.append(_with_period("=", left, theirs, scope))
        else:
            first, second = _operands(left, theirs, scope)
            listed.setdefault(first, []).append(second)
    tests += [f"{first} IN ({', '.join(values)})" for first, values in listed.items()]
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


def _between(value: Expression, low: Expression, high: Expression, scope: Scope) -> str:
    ends = _pair(">=", value, low, scope), _pair("<=", value, high, scope)
    if isinstance(low, Period) and isinstance(high, Period):
        if low.year is None and high.year is None:
            first, after = (
                span(_in_some_year(end), scope.context.today)[at] for at, end in enumerate((low, high))
            )
            if first >= after:  # from November to February
                return f"({' OR '.join(ends)})"
        elif low.year is None or high.year is None:  # from March to May 2020
            year = low.year or high.year
            return _between(value, replace(low, year=year), replace(high, year=year), scope)
    return " AND ".join(ends)


def _pair(operator: str, left: Expression, right: Expression, scope: Scope) -> str:
    if isinstance(left, Constant | Period | Relative) and not isinstance(right, Constant | Period | Relative):
        return _pair(_MIRRORED[operator], right, left, scope)
    right = _alike(left, right, scope.model)
    if isinstance(right, Period | Relative):
        return _with_period(operator, left, right, scope)
    return f" {operator} ".join(_operands(left, right, scope))


def _alike(left: Expression, right: Expression, model: DataModel) -> Expression:
    """The right side; if it is a constant, in the type of the left where it can be read so."""
    if not isinstance(right, Constant) or right.value is None:
        return right
    kind, value = type_of(left, model), right.value
    if kind in DATES:
        return period_in(value if isinstance(value, str) else literal(value)) or right
    if not isinstance(value, str):
        is_hour = kind == "time" and 0 <= value < 24
        return Constant(f"{int(value)}:{int(value % 1 * 60):02}") if is_hour else right
    read = truth_in(value) if kind == "boolean" else number_in(value) if kind in NUMBERS else None
    if isinstance(left, Field) and (found := column_of(left, model)).type == "duration":
        minutes = minutes_in(value)
        read = read if minutes is None else minutes / (60 if found.unit == "hours" else 1)
    return right if read is None else Constant(read)


def _casts(left: Expression, right: Expression, scope: Scope) -> tuple[str, str]:
    """A template for each side, that brings the two to one type."""

    def cast(side: Expression, other: Expression) -> str:
        kind, theirs = type_of(side, scope.model), type_of(other, scope.model)
        if isinstance(side, Field) and side.column == NAME:
            return "{}::VARCHAR" if theirs == "text" else "TRY_CAST({} AS DOUBLE)"
        if theirs == "text" and isinstance(other, Constant):  # which `_alike` could not read
            return "{}::VARCHAR" if kind in NUMBERS or kind == "boolean" else "{}"
        if kind == "text" and theirs not in ("text", "any") and not isinstance(side, Constant):
            stored = "TIMESTAMP" if theirs in DATES else "DOUBLE" if theirs in NUMBERS else theirs.upper()
            return f"TRY_CAST({{}} AS {stored})"
        if theirs in NUMBERS:
            return (
                "year({})"
                if kind in DATES
                else {"boolean": "{}::INTEGER", "time": "hour({})"}.get(kind, "{}")
            )
        return "{}"

    return cast(left, right), cast(right, left)


def _operands(left: Expression, right: Expression, scope: Scope) -> tuple[str, str]:
    casts, is_moment = _casts(left, right, scope), type_of(left, scope.model) in DATES | {"time"}
    if is_moment and isinstance(right, Constant) and right.value is not None:
        return scope.operand(left), moment(str(right.value))
    return casts[0].format(scope.operand(left)), casts[1].format(scope.operand(right))


def _in_some_year(period: Period) -> Period:
    is_day_alone = period.month is None and period.day is not None
    return replace(period, year=_LEAP_YEAR, month=1 if is_day_alone else period.month)


def _with_period(operator: str, value: Expression, period: Period | Relative, scope: Scope) -> str:
    sql, is_number = scope.operand(value), type_of(value, scope.model) in NUMBERS
    if isinstance(period, Period) and period.year is None:
        span(_in_some_year(period), scope.context.today)  # raises unless it is in the calendar
        if period.month and period.day and not is_number:
            return f"strftime({sql}, '%m-%d') {operator} '{period.month:02}-{period.day:02}'"
        units = {"day": period.day, "month": period.month, "quarter": period.quarter}
        if len(given := [(unit, number) for unit, number in units.items() if number]) != 1:
            raise EveraskError("A period with no year is a quarter, a month or a day. Name one of them.")
        return f"{sql if is_number else f'{given[0][0]}({sql})'} {operator} {given[0][1]}"
    first, after = span(period, scope.context.today)
    if is_number:
        if (after - first).days < 365:
            raise EveraskError("A column of years cannot tell the parts of a year. Ask about a whole year.")
        return f"{sql} {operator} {first.year}"
    start, end = literal(first), literal(after)
    return {
        "=": f"{sql} >= {start} AND {sql} < {end}",
        "<>": f"({sql} < {start} OR {sql} >= {end})",
        "<": f"{sql} < {start}",
        "<=": f"{sql} < {end}",
        ">": f"{sql} >= {end}",
        ">=": f"{sql} >= {start}",
    }[operator]
