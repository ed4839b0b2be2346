"""Dates as spreadsheets print them."""

import datetime
import re
import unicodedata

ORDERS = ("day-first", "month-first", "year-first")

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_TIME = re.compile(
    r"(?:,? |t|(?<=日))(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(?::?\d\d)?)?$"
)
_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_YEAR = r"(?P<y>\d{4}|\d\d)"
_UNAMBIGUOUS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        r"(?P<y>\d{4}) ?年 ?(?P<m>\d\d?) ?月(?: ?(?P<d>\d\d?) ?[日号]?)?",
        r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<m>[a-z]{3,9})[.,]?[-/ ]?" + _YEAR,
        r"(?P<m>[a-z]{3,9})\.? (?:(?P<d>\d\d?)(?:st|nd|rd|th)?,? )?(?P<y>\d{4})",
        r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)(?P<d>)",
    )
]
_NUMERIC = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")


def read_date(cell: str, order: str) -> str | None:
    """In ISO form: a month, a day, or a day and a time."""
    text = (cell if cell.isascii() else unicodedata.normalize("NFKC", cell)).lower()
    if weekday := _WEEKDAY.match(text):
        text = text[weekday.end() :]
    time = _TIME.search(text) if ":" in text else None
    fields = _fields(text[: time.start()] if time else text, order)
    if fields is None:
        return None
    year, month, day = fields
    century = 0 if len(year) > 2 else 2000 if int(year) < 50 else 1900
    try:
        date = datetime.date(century + int(year), _MONTH.get(month) or int(month), int(day or 1)).isoformat()
        return date[:7] if not day else date + _time(time) if time else date
    except ValueError:
        return None


def _fields(text: str, order: str) -> tuple[str, str, str] | None:
    for pattern in _UNAMBIGUOUS:
        if found := pattern.fullmatch(text):
            return found["y"], found["m"], found["d"] or ""
    found = _NUMERIC.fullmatch(text)
    if not found or (found[2] == "." and len(text) < 8):  # 1.2.10 is a version
        return None
    first, _, second, third = found.groups()
    if order == "year-first":
        return first, second, third
    return (third, second, first) if order == "day-first" else (third, first, second)


def _time(found: re.Match[str]) -> str:
    hour, minute, second, half, zone = found.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    if zone:
        zone = "Z" if zone in ("z", "utc") else f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
    return f"T{datetime.time(hours, int(minute), int(second or 0))}{zone or ''}"


def read_date_number(cell: str) -> str | None:
    """A date that was saved as 20240131, or as a spreadsheet's count of days (1927 to 2119)."""
    if re.fullmatch(r"(19|20)\d{6}", cell):
        return read_date(f"{cell[:4]}-{cell[4:6]}-{cell[6:]}", "")
    if not re.fullmatch(r"[1-7]\d{4}(\.\d+)?", cell):
        return None
    moment = datetime.datetime(1899, 12, 30) + datetime.timedelta(seconds=round(float(cell) * 86400))
    return moment.isoformat().removesuffix("T00:00:00")
