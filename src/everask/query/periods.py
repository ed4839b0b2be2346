"""The days that a period stands for."""

import re
from calendar import monthrange
from datetime import date, timedelta

from everask.errors import EveraskError
from everask.query.relational import Period, Relative, Unit

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_WRITTEN = re.compile(r"(\d{4})(?:-Q([1-4])|[-/](\d\d?)(?:[-/](\d\d?))?)?")


def period_in(text: str) -> Period | None:
    """That which is written 2020, 2020-Q1, 2020-03 or 2020-03-05."""
    found = _WRITTEN.fullmatch(text.strip())
    return Period(*(int(part) if part else None for part in found.groups())) if found else None


def span(period: Period | Relative, today: date) -> tuple[date, date]:
    """Its first day, and the day after its last. A week starts on Monday, and a `Period` needs its year."""
    try:
        unit, day = _moved(period, today) if isinstance(period, Relative) else _fixed(period)
        first = _first_day(day, unit)
        return first, _shifted(first, unit, 1)
    except (ValueError, OverflowError) as error:
        raise EveraskError(f"{_written(period)} is not in the calendar. Check the date.") from error


def _written(period: Period | Relative) -> str:
    if isinstance(period, Relative):
        return f"The {period.unit} that is {period.offset} from this one"
    parts = {"year": period.year, "quarter": period.quarter, "month": period.month, "day": period.day}
    return "The period with " + (
        ", ".join(f"{k} {v}" for k, v in parts.items() if v is not None) or "no parts"
    )


def _moved(period: Relative, today: date) -> tuple[Unit, date]:
    return period.unit if period.whole else "day", _shifted(today, period.unit, period.offset)


def _fixed(period: Period) -> tuple[Unit, date]:
    year = period.year or 0
    if period.day is not None:
        return "day", date(year, period.month or 0, period.day)
    if period.month is not None:
        return "month", date(year, period.month, 1)
    if period.quarter is not None:
        return "quarter", date(year, 3 * period.quarter - 2, 1)
    return "year", date(year, 1, 1)


def _first_day(day: date, unit: Unit) -> date:
    if unit in _MONTHS:
        return date(day.year, day.month - (day.month - 1) % _MONTHS[unit], 1)
    return day - timedelta(day.weekday() if unit == "week" else 0)


def _shifted(day: date, unit: Unit, count: int) -> date:
    if unit not in _MONTHS:
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(12 * day.year + day.month - 1 + count * _MONTHS[unit], 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
