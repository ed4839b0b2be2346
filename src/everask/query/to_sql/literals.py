"""Constants as SQL, and what one means beside a column of another type."""

import math
import re
from datetime import date, datetime, time

from everask.errors import EveraskError
from everask.query.sql_text import text

_TRUTHS = dict.fromkeys("true t yes y 1 是".split(), True) | dict.fromkeys("false f no n 0 否".split(), False)
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?")


def literal(value: str | float | bool | date | time | None) -> str:
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "true", False: "false"}[value]
    if isinstance(value, str):
        return text(value)
    if isinstance(value, date | time):
        kind = "TIMESTAMP" if isinstance(value, datetime) else "DATE" if isinstance(value, date) else "TIME"
        return f"{kind} '{value}'"
    return str(int(value)) if value % 1 == 0 and abs(value) < 2**63 else repr(float(value))


def moment(written: str) -> str:
    """The literal of an ISO date, date and time, or time of day."""
    try:
        if found := _CLOCK.fullmatch(written.strip()):
            return literal(time(int(found[1]), int(found[2]), int(found[3] or 0)))
        read = datetime.fromisoformat(written.strip()).replace(tzinfo=None)
    except (ValueError, OverflowError) as error:
        raise EveraskError(f'"{written}" is no date or time. Write it as 2020-03-05 or 14:30.') from error
    return literal(read if ":" in written else read.date())


def number_in(written: str) -> float | None:
    try:
        number = int(written) if written.strip().isdecimal() else float(written)
        return number if math.isfinite(number) else None
    except (ValueError, OverflowError):
        return None


def truth_in(written: str) -> bool | None:
    return _TRUTHS.get(written.strip().lower())


def minutes_in(written: str) -> float | None:
    """Of a duration such as 1:30, which is an hour and a half."""
    found = _CLOCK.fullmatch(written.strip())
    return 60 * int(found[1]) + int(found[2]) + int(found[3] or 0) / 60 if found else None
