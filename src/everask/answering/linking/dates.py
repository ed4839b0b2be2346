"""A date in a question, as a condition."""

import datetime
import math
import re

from everask.language.quantities import period_of, quarter_of, relative_period
from everask.language.question import Question
from everask.query.relational import Call, Expression, Period, Relative


def _parts(moment: float) -> tuple[int, int, int]:
    year = math.floor(moment)
    return year, *divmod(round((moment - year) * 10_000), 100)


def _period(year: int, month: int = 0, day: int = 0) -> Period:
    return Period(year or None, None, month or None, day or None)


def _periods(typed: Question, span: tuple[float, float]) -> list[Expression]:
    """One period, or the first and last. What was said relative to today stays so."""
    year, month, day = _parts(span[0])
    if year and not re.search("[0-9]{4}", typed.text):
        for unit, offset in typed.language.relative.values():
            if relative_period(unit, offset) == span:
                return [Relative(unit, offset)]  # type: ignore[arg-type]
        if day and span[1] == (today := relative_period("day", 0))[1]:
            days = (datetime.date(year, month, day) - datetime.date(*_parts(today[0]))).days
            return [Relative("day", days), Relative("day", 0)]
    if span == period_of(year, month, day):
        return [_period(year, month, day)]
    if month and span == quarter_of(year, quarter := (month + 2) // 3):
        return [Period(year or None, quarter)]
    end = _parts(span[1])
    last = (*end[:2], end[2] - 1) if end[2] > 1 else (end[0], end[1] - 1) if end[1] > 1 else (end[0] - 1,)
    return [_period(year, month, day), _period(*last)]


def period_test(question: Question, span: tuple[float, float], sign: str, subject: Expression) -> Call:
    periods = _periods(question, span)
    if len(periods) > 1 and sign == "=":
        return Call("between", (subject, *periods))
    return Call(sign, (subject, periods[-1] if sign in (">", "<=") else periods[0]))
