"""What someone types to change a condition of a relational query: "over 20", "last month", "before May 2020"."""

import datetime
import math
import re

from everask.language.quantities import Quantity, period_of, quarter_of, relative_period
from everask.language.question import Question
from everask.query.data_model import FRACTION
from everask.query.figures import Units
from everask.query.relational import Call, Constant, Expression, Period, Relative

_SIGNS = ("=", "<>", "<", "<=", ">", ">=")


def _sign(typed: Question, quantity: Quantity, old: Call) -> str:
    """A bare number or date keeps the old sign."""
    is_bare = quantity.sign == "=" and "=" not in typed.text
    return old.function if is_bare and old.function in _SIGNS else quantity.sign


def number_test(typed: Question, old: Call, units: Units | None, label: list[str]) -> Call | None:
    """None if no number was typed. `label` holds the words of the column's name, which may give its unit."""
    if not typed.quantities or not (said := typed.quantities[0]).number:
        return None
    unit, scale = units or Units()
    if unit == FRACTION:  # it is shown in per cent
        size = 100.0 if "%" in typed.text or max(map(abs, said.number)) > 1 else 1.0
    else:
        size = scale if min(map(abs, said.number)) >= scale > 1 or scale < 1 else 1
    meant = said if size != 1 else said.in_unit_of(label, typed.language)
    if not meant or not meant.number:
        return None
    low, high = (Constant(float(f"{number / size:.12g}")) for number in sorted(meant.number))
    subject = old.arguments[0]
    return (
        Call(_sign(typed, said, old), (subject, low))
        if low == high
        else Call("between", (subject, low, high))
    )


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
        if day and span[1] == relative_period("day", 0)[1]:
            days = (datetime.date(year, month, day) - datetime.date.today()).days
            return [Relative("day", days), Relative("day", 0)]
    if span == period_of(year, month, day):
        return [_period(year, month, day)]
    if month and span == quarter_of(year, quarter := (month + 2) // 3):
        return [Period(year or None, quarter)]
    end = _parts(span[1])
    last = (*end[:2], end[2] - 1) if end[2] > 1 else (end[0], end[1] - 1) if end[1] > 1 else (end[0] - 1,)
    return [_period(year, month, day), _period(*last)]


def date_test(typed: Question, old: Call, subject: Expression) -> Call | None:
    """None if no date was typed."""
    if not typed.quantities or not (said := typed.quantities[0]).period or not said.bounds(dates=True):
        return None
    periods, sign = _periods(typed, said.period), _sign(typed, said, old)
    if len(periods) > 1 and said.sign == "=":
        return Call("between", (subject, *periods))
    return Call(sign, (subject, periods[-1] if sign in (">", "<=") else periods[0]))
