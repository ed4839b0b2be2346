"""Periods as they head columns, or name files and sheets."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

_NAMES = "January February March April May June July August September October November December".split()
MONTHS = {name[:size].lower(): number for number, name in enumerate(_NAMES, 1) for size in (3, 4, 9)}
# German, French, Spanish, Italian, Dutch and Portuguese: the sheets that most often reach a team that asks in English.
_OTHER_NAMES = (
    "januar janvier janv enero ene gennaio gen januari janeiro",
    "februar février févr febrero febbraio februari fevereiro fev",
    "märz mär mrz mars marzo maart mrt março",
    "avril avr abril abr aprile",
    "mai mayo maggio mag mei maio",
    "juni juin junio giugno giu junho",
    "juli juillet juil julio luglio lug julho",
    "août agosto ago augustus",
    "septembre septiembre settembre set setembro",
    "oktober okt octobre octubre ottobre ott outubro out",
    "novembre noviembre novembro",
    "dezember dez décembre déc diciembre dic dicembre dezembro",
)
_ANY_MONTHS = MONTHS | {
    name: number for number, names in enumerate(_OTHER_NAMES, 1) for name in names.split()
}
_CHINESE = "一 二 三 四 五 六 七 八 九 十 十一 十二".split()
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?:[-/ ']{1,2}(?P<y>(?:19|20)?\d\d))?"


class Period(NamedTuple):
    unit: Literal["year", "quarter", "month", "week", "date"]
    text: str
    """As it is stored: 2024, 2024-Q1, 2024-03 or 2024-03-05; without a year, Q1 or March."""


_FORMS = [
    re.compile(pattern)
    for pattern in (
        _YEAR + "(?:年度?)?",
        _YEAR + r"[-/.年](?P<m>\d\d?)(?:月份?)?(?:[-/.]?(?P<d>\d\d?)日?(?:t00:00:00)?)?",
        r"(?P<m>\d\d?)[-/]" + _YEAR,
        r"(?P<m>[a-zäçéû]{3,10})\.?" + _SHORT_YEAR,
        _YEAR + r"[- ](?P<m>[a-z]{3,9})",
        r"(?P<m>\d\d?|[一二三四五六七八九十]{1,2})月份?",
        r"(?:q|qtr ?|quarter )(?P<q>[1-4])" + _SHORT_YEAR,
        rf"(?:{_YEAR}[- 年]?)?(?:q|第?(?=.季度$))(?P<q>[1-4一二三四])(?:季度)?",
    )
]


def read_period(cell: str) -> Period | None:
    text = unicodedata.normalize("NFKC", cell).lower().strip()
    if re.fullmatch(r"fy ?\d{2,4}([-/]\d\d)?", text) or _is_year_pair(text):
        return Period("year", cell)
    if re.fullmatch(r"(week|wk|w) ?\d\d?|第\d\d?周", text):
        return Period("week", cell)
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not found:
        return None
    year, month, day, quarter = (found.groupdict().get(name) or "" for name in "ymdq")
    year = f"20{year}" if len(year) == 2 else year
    if quarter:
        return Period("quarter", f"{year}-Q{_number(quarter)}" if year else f"Q{_number(quarter)}")
    if not month:
        return Period("year", year)
    if not 0 < (number := _number(month)) <= 12:
        return None
    if not year:
        return Period("month", _NAMES[number - 1] if "月" not in text else f"{number}月")
    return (
        Period("date", f"{year}-{number:02}-{int(day):02}") if day else Period("month", f"{year}-{number:02}")
    )


def _is_year_pair(text: str) -> bool:
    """As 2023/24. Up to 2011-12 it may as well be a month."""
    found = re.fullmatch(r"(?:19|20)(\d\d)[-/](\d\d)", text)
    return bool(found and int(found[2]) == int(found[1]) + 1 > 12)


def _number(word: str) -> int:
    return (
        int(word)
        if word.isdigit()
        else _CHINESE.index(word) + 1
        if word in _CHINESE
        else _ANY_MONTHS.get(word, 0)
    )


def are_periods(cells: Sequence[str]) -> bool:
    """Whether these may head columns: at least two periods of one kind, and numbers only in order."""
    periods = list(dict.fromkeys(map(read_period, cells)))
    if len(periods) < 2 or None in periods or len({period.unit for period in periods if period}) > 2:
        return False
    years = [period.text for period in periods if period and period.text.isdigit()]
    return years in (sorted(years), sorted(years, reverse=True))
