"""Numbers and dates in a Chinese question."""

import re
from collections.abc import Iterator, Sequence

from everask.language.language import Language
from everask.language.quantities import (
    Quantity,
    compared,
    half_year,
    period_of,
    quarter_of,
    recent_period,
    relative_date,
)

_DIGIT = "0-9零〇一二两三四五六七八九"
_IN_DIGITS = r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?[十百千万亿]*"
_IN_CHARACTERS = "[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]*"
_MONTH_AND_DAY = rf"(?:([{_DIGIT}十]{{1,2}})月份?(?:([{_DIGIT}十]{{1,3}})[日号])?)?"
_DATE = rf"([{_DIGIT}]{{4}})(?:年{_MONTH_AND_DAY}|[-/]([0-9]{{1,2}})(?:[-/]([0-9]{{1,2}}))?)"
_YEARLESS = re.compile(_MONTH_AND_DAY.removesuffix("?"))
FIGURE = re.compile(f"{_DATE}|{_YEARLESS.pattern}|{_IN_DIGITS}|{_IN_CHARACTERS}")


def value_of(text: str) -> float | None:
    from cn2an import cn2an  # slow to import

    try:
        return (
            float(text.replace(",", ""))
            if text.isascii()
            else float(cn2an(text.replace(",", "").replace("〇", "零"), "smart"))
        )
    except (ValueError, KeyError):
        return None


def _dated(
    words: Sequence[str], at: int, language: Language, year: int, month: int = 0, day: int = 0
) -> Quantity:
    """With 上旬, 中旬 or 下旬 after a month, that third of it."""
    thirds, following = language.numbers["thirds"], "".join(words[at + 1 : at + 2])
    if day or not month or following not in thirds:
        return Quantity(range(at, at + 1), None, period_of(year, month, day))
    starts = [*(period_of(year, month, first)[0] for first in (1, 11, 21)), period_of(year, month)[1]]
    third = thirds.index(following)
    return Quantity(range(at, at + 2), None, (starts[third], starts[third + 1]))


def _plain(words: Sequence[str], at: int, language: Language) -> Quantity | None:
    found, span = FIGURE.fullmatch(words[at]), range(at, at + 1)
    year = value_of(found[1]) if found and found[1] else None
    for number, spellings in enumerate(language.numbers["quarters"], 1):
        if "".join(words[at + bool(year) : at + bool(year) + 1]) in spellings.split("/"):
            return Quantity(range(at, at + 1 + bool(year)), None, quarter_of(int(year or 0), number))
    if words[at] in language.numbers["halves"]:
        return Quantity(span, None, half_year(0, language.numbers["halves"].index(words[at])))
    if not found:
        return relative_date(words, at, language)
    if yearless := _YEARLESS.fullmatch(words[at]):
        month, day = (int(value_of(part) or 0) if part else 0 for part in yearless.groups())
        return _dated(words, at, language, 0, month, day) if 0 < month <= 12 else None
    if found[1]:
        following = "".join(words[at + 1 : at + 2])
        if following in language.numbers["halves"] and year:
            return Quantity(
                range(at, at + 2), None, half_year(int(year), language.numbers["halves"].index(following))
            )
        parts = [value_of(part) for part in found.groups() if part]
        return None if None in parts else _dated(words, at, language, *(int(part or 0) for part in parts))
    value = value_of(words[at])
    if value is None:
        return None
    after = [*(word for word in words[at + 1 : at + 3] if word != "个"), ""][0]
    unit = after if after in language.units else ""
    if (
        at
        and words[at - 1] in language.numbers["recent"]
        and (recent := recent_period(value, unit, language))
    ):
        return Quantity(range(at - 1, words.index(unit, at) + 1), None, recent)
    is_year = re.fullmatch("[0-9]{4}", words[at]) and not unit
    return Quantity(span, (value, value), (value, value + 1) if is_year else None, unit=unit)


def find_quantities(words: Sequence[str], language: Language) -> Iterator[Quantity]:
    at = 0
    while at < len(words):
        first = _plain(words, at, language)
        if first is None:
            at += 1
            continue
        link = first.span.stop + (first.unit in words[first.span.stop : first.span.stop + 1])
        last = (
            _plain(words, link + 1, language)
            if link + 1 < len(words) and words[link] in language.numbers["range_link"]
            else None
        )
        if last and first.period and last.period and last.period[0] < 1:  # it shares the year of the first
            start, end = (round(int(first.period[0]) + bound, 4) for bound in last.period)
            last = Quantity(last.span, None, (start, end))
        elif (
            last
            and first.period
            and last.number
            and words[last.span.stop : last.span.stop + 1] in (["日"], ["号"])
        ):
            month = round(first.period[0] % 1 * 10_000) // 100
            last = Quantity(
                range(link + 1, link + 3), None, period_of(int(first.period[0]), month, int(last.number[0]))
            )
        if last:
            number = first.number and last.number and (first.number[0], last.number[1])
            period = first.period and last.period and (first.period[0], last.period[1])
            quantity = Quantity(range(at, last.span.stop), number, period, unit=last.unit or first.unit)
        else:
            quantity = compared(first, words, language)
        if words[at] != "一" or quantity.sign != "=":  # on its own, 一 is an article
            yield quantity
        at = quantity.span.stop
