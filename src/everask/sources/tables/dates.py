"""Dates, times and durations as spreadsheets print them. A format is worked out from an example."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from everask.query.sql_text import texts
from everask.sources.tables.periods import MONTHS

ORDERS = ("day-first", "month-first", "year-first")
ZONE = r"(?i)(:\d\d(?:[.,]\d+)? ?(?:[ap]m)?) ?(?:z|utc|gmt|(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?)$"
_ORNAMENTS = (
    (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"(?i)(\d)(st|nd|rd|th)\b( of)?", r"\1"),
    (r"(?i)\bsept\b", "sep"),
    (ZONE, r"\1"),
    (r"(:\d\d:\d\d)[.,]\d+", r"\1"),
)
_TIME = re.compile(
    r"(?:,? |T|(?<=日)|^)(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d))? ?(?P<p>[ap]m)?$", re.IGNORECASE
)
_UNAMBIGUOUS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<Y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        r"(?P<Y>\d{4}) ?年 ?(?P<m>\d\d?) ?月(?: ?(?P<d>\d\d?) ?[日号]?)?",
        r"(?P<d>\d\d?)\.?[-/ ]?(?P<b>[a-z]{3,9})[.,]?[-/ ]?(?P<Y>\d{4}|\d\d)",
        r"(?P<b>[a-z]{3,9})\.?[-/ ](?P<d>\d\d?),?[-/ ](?P<Y>\d{4}|\d\d)",
        r"(?P<Y>\d{4})[-/ ](?P<b>[a-z]{3,9})(?:[-/ ](?P<d>\d\d?))?",
        r"(?P<b>[a-z]{3,9})\.?[-/ ](?P<Y>\d{4})",
        r"(?P<Y>\d{4})[-/](?P<m>\d\d)",
        r"(?P<m>\d\d)/(?P<Y>\d{4})",
    )
]
_NUMERIC = {
    order: re.compile(rf"(?P<{a}>\d\d?)([-/. ])(?P<{b}>\d\d?)\2(?P<{c}>\d{{4}}|\d\d)")
    for order, (a, b, c) in zip(ORDERS, map(tuple, ("dmY", "mdY", "Ymd")), strict=True)
}
_SHORT_MONTH = re.compile(r"(?P<b>[a-z]{3,9})[-' ](?P<Y>\d\d)", re.IGNORECASE)
CLOCK = re.compile(r"-?\d{1,4}:\d\d(:\d\d(\.\d+)?)?")
ISO_DURATION = r"^(-?)PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$"


def unadorned(cell: str) -> str:
    """SQL for the cell without a weekday, the th of 5th, a zone or parts of a second."""
    sql = f"narrow(tidy({cell}))"
    for pattern, replacement in _ORNAMENTS:
        sql = f"regexp_replace({sql}, '{pattern}', '{replacement}')"
    return sql


def date_format(cell: str, order: str, is_month: bool = False) -> str | None:
    """For `strptime`, given an unadorned cell. Jan-24 is a month only where the header says so."""
    time = _TIME.search(cell)
    day = cell[: time.start()] if time else cell
    patterns = [*_UNAMBIGUOUS, _NUMERIC[order], *[_SHORT_MONTH] * is_month]
    found = next(filter(None, (pattern.fullmatch(day) for pattern in patterns)), None)
    if not found or (day.count(".") == 2 and len(day) < 8):  # 1.2.10 is a version
        return None
    if (month := found.groupdict().get("b")) and month.lower() not in MONTHS:
        return None
    return _directives(found) + (_directives(time) if time else "")


def is_date(cell: str, is_month: bool) -> bool:
    """The case number 24/0100 and the season 2019-20 have only the shape of a month."""
    form = date_format(cell, "day-first", is_month)
    if form not in ("%m/%Y", "%Y/%m", "%Y-%m"):
        return bool(form)
    month, year = map(int, sorted(re.split("[-/]", cell), key=len))
    return 1 <= month <= 12 and 1500 <= year < 2200


def time_format(cell: str) -> str | None:
    time = _TIME.fullmatch(cell)
    return _directives(time) if time else None


def _directives(found: re.Match[str]) -> str:
    fields, text = found.groupdict(), found[0]
    for name in sorted((name for name in fields if fields[name]), key=found.start, reverse=True):
        size = len(fields[name])
        letter = {"Y": "yY"[size > 2], "b": "bB"[size > 3], "H": "HI"[bool(fields.get("p"))]}.get(name, name)
        start, end = (at - found.start() for at in found.span(name))
        text = f"{text[:start]}%{letter}{text[end:]}"
    return text


def parsed(cell: str, formats: Iterable[str]) -> str:
    """SQL for the timestamp. %Y would take 24 for the year 24, so formats with %y go first."""
    ordered = sorted(dict.fromkeys(formats), key=lambda form: "%y" not in form)
    return f"try_strptime({cell}, {texts(ordered)})" if ordered else "NULL::TIMESTAMP"


def offset_minutes(cell: str) -> str:
    """SQL for the cell's offset from UTC; NULL if it has none."""
    sign, hours, minutes = (f"regexp_extract(tidy({cell}), '{ZONE}', {group})" for group in (2, 3, 4))
    size = f"60 * ('0' || {hours})::INT + ('0' || {minutes})::INT"
    return f"CASE WHEN regexp_matches(tidy({cell}), '{ZONE}') THEN ({sign} || '1')::INT * ({size}) END"


class Count(NamedTuple):
    """A way of writing a moment as one number."""

    name: str
    least: float
    greatest: float
    sql: str

    def fits(self, cell: str) -> bool:
        return bool(re.fullmatch(r"\d+(\.\d+)?", cell)) and self.least <= float(cell) <= self.greatest


_SECONDS = "make_timestamp((round({}) * 1000000)::BIGINT)"
COUNTS = (
    Count("year, month and day", 19000101, 99991231, "try_strptime(({n})::BIGINT::VARCHAR, '%Y%m%d')"),
    Count("spreadsheet days", 10_000, 80_000, _SECONDS.format("({n} - 25569) * 86400")),
    Count("Julian days", 2_415_020, 2_488_070, _SECONDS.format("({n} - 2440587.5) * 86400")),
    Count("Unix seconds", 4e8, 2.6e9, _SECONDS.format("{n}")),
    Count("Unix milliseconds", 4e11, 2.6e12, _SECONDS.format("{n} / 1e3")),
    Count("Unix microseconds", 4e14, 2.6e15, _SECONDS.format("{n} / 1e6")),
    Count("Unix nanoseconds", 4e17, 2.6e18, _SECONDS.format("{n} / 1e9")),
)


def counted(cell: str, counts: Iterable[Count]) -> str:
    number = f"TRY_CAST(tidy({cell}) AS DOUBLE)"
    cases = (
        f"WHEN {number} BETWEEN {c.least} AND {c.greatest} THEN {c.sql.format(n=number)}" for c in counts
    )
    return f"CASE {' '.join(cases)} END"


def duration_sql(cell: str, clock: str, unit: int) -> str:
    """In a `unit` of so many seconds. `clock` says whether 3:45 is "h:mm" or "m:ss"."""
    cell = f"narrow(tidy({cell}))"

    def parts(pattern: str, *sizes: float) -> str:
        fields = (
            f"('0' || regexp_extract({cell}, '{pattern}', {at}))::DOUBLE * {s}"
            for at, s in enumerate(sizes, 2)
        )
        sign = f"CASE WHEN {cell} LIKE '-%' THEN -1 ELSE 1 END"
        return f"WHEN regexp_matches({cell}, '{pattern}') THEN {sign} * round(({' + '.join(fields)}) / {unit}, 9)"

    short = parts(r"^(-?)(\d+):([0-5]\d)$", *((3600, 60) if clock == "h:mm" else (60, 1)))
    long = parts(r"^(-?)(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$", 3600, 60, 1)
    return f"CASE {short} {long} {parts(ISO_DURATION, 3600, 60, 1)} END"
