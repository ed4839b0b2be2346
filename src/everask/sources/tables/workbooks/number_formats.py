"""What a spreadsheet's number format says a number means: a share, an amount, a code, a date or a duration."""

import datetime
import operator
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial

from everask.sources.tables.sheets import cell_text

Format = Callable[[float], str]

BUILT_IN_FORMATS = {
    **dict.fromkeys((9, 10, 67, 68), "0%"),
    **dict.fromkeys(
        (*range(14, 18), 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81), "y-m-d"
    ),
    **dict.fromkeys((*range(18, 22), *range(32, 36), 75, 76), "h:mm"),
    **dict.fromkeys((45, 46, 47, 78, 79, 80), "[h]:mm"),
}
"""Stand-ins for the formats that Excel stores only by number. Its currencies are the viewer's own, so are absent."""

_TOKEN = re.compile(r'"[^"]*"|[\\!_*].|\[[^\]]*\]|general|e[+-]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_DIGITS = frozenset("0#?")
_DECORATION = " \xa0\u202f\u200e\u200f()+-−–,.▲▼△▽↑↓"
_CURRENCY_CODE = re.compile("USD|EUR|GBP|JPY|CNY|RMB|HKD|TWD|SGD|AUD|NZD|CAD|CHF|INR|KRW|SEK|NOK|DKK|BRL|MXN")
_DOLLARS = {"C09": "AUD", "1009": "CAD", "1409": "NZD", "4809": "SGD", "80A": "MXN"}
_BY_LOCALE = {("¥", "411"): "JPY"} | {("$", locale): code for locale, code in _DOLLARS.items()}
"""Currencies that share their sign with a commoner one."""
_LONGEST_DURATION_DAYS = 1000


@lru_cache(maxsize=1024)
def number_format(code: str, from_1904: bool = False) -> Format:
    """The function that words a number stored under an Excel format code; `cell_text` if the code adds nothing.

    >>> number_format('"$"#,##0')(100.0)
    '100 $'
    """
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append("#" if token.lower() == "general" else token)
    for tokens in sections:
        if temporal := _temporal_format(tokens, from_1904):
            return temporal
        if _DIGITS.intersection(tokens):
            return _quantity_format(tokens) or partial(_code, sections)
    return cell_text


def _temporal_format(tokens: list[str], from_1904: bool) -> Format | None:
    if any(re.fullmatch(r"\[(h+|m+|s+)\]", token, re.IGNORECASE) for token in tokens):
        return _duration
    letters = re.sub(r"s\.0+", "s", "".join(token for token in tokens if len(token) == 1).lower())
    if _DIGITS.intersection(letters) or not re.search("[ymdhs]|aaa", letters):
        return None
    if "y" in letters or not re.search("[hs]", letters):
        return partial(_moment, from_1904)
    return partial(_clock, from_1904) if "h" in letters else _duration


def _quantity_format(tokens: list[str]) -> Format | None:
    """None where the literal text or the leading zeros make the number a code."""
    if "%" in tokens:
        return _percentage
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    before, number, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    prefix, suffix = ("".join(map(_literal, side)) for side in (before, after))
    inside = "".join(_literal(token) for token in number if token not in {*_DIGITS, ",", "."})
    is_tagged = any(token.startswith("[$") and _literal(token) for token in before)
    word = prefix.strip(_DECORATION)
    has_currency = is_tagged or _currency_signs(word) or _CURRENCY_CODE.fullmatch(word)

    # 0\.0"万" moves the point by drawing one.
    if after[:1] == [","] or after[:2] == [".", ","] or (inside == "." and number[0] != "#"):
        return partial(_in_thousands, word if has_currency else _currency_signs(suffix))
    is_grouped = "," in number or (number[0] == "#" and inside and not inside.strip(" \xa0\u202f,.'’"))
    is_fraction = "/" in number and number[0] != "0"
    is_amount = is_grouped or is_fraction or any(token.lower() in (".", "e+", "e-") for token in number)
    is_padded = number.count("0") > (2 if suffix.strip() else 1)
    has_label = any(character.isalnum() or character == "#" for character in word)
    if not (has_currency or is_amount) and (inside or is_padded or has_label):
        return None
    if not (has_currency or re.fullmatch(r"[^\W\d]{1,4}", word)):
        word = ""  # A caption such as "Total:", and no currency such as "kr".
    return _unit_format(f"{word}{suffix}".strip(_DECORATION))


def _literal(token: str) -> str:
    """What a token shows. Colours, conditions, locales and padding show nothing."""
    if token.startswith("[$"):
        sign, _, locale = token[2:-1].partition("-")
        return _BY_LOCALE.get((sign, locale.upper().lstrip("0")), sign)
    if token[0] in "[_*":
        return ""
    return token[1:-1] if token[0] == '"' else token[-1]


def _currency_signs(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character) == "Sc")


def _unit_format(unit: str) -> Format:
    if not unit:
        return cell_text
    suffix = unit if unit == "%" else f" {unit}"
    return lambda number: cell_text(number) + suffix


def _in_thousands(unit: str, number: float) -> str:
    """Spelled out, since the header may say $000 of a number that is stored in full."""
    return f"{cell_text(float(f'{number / 1000:.15g}'))} thousand {unit}".strip()


def _percentage(number: float) -> str:
    return cell_text(float(f"{number * 100:.15g}")) + "%"  # 0.07 * 100 is not quite 7.


def _code(sections: list[list[str]], number: float) -> str:
    if number < 0 or not number.is_integer():
        return cell_text(number)
    tokens = next((tokens for tokens in sections if _applies(tokens, number)), [])
    first = next((index for index, token in enumerate(tokens) if token in _DIGITS), None)
    if first is None:
        return cell_text(number)
    digits, shown = str(int(number)), []
    for index, token in reversed(list(enumerate(tokens))):
        if token in _DIGITS:
            shown.append((digits if index == first else digits[-1:]) or ("0" if token == "0" else ""))
            digits = digits[:-1]
        else:
            shown.append(_literal(token))
    return "".join(reversed(shown)).strip() or "0"


def _applies(tokens: list[str], number: float) -> bool:
    conditions = filter(None, map(_CONDITION.fullmatch, tokens))
    return all(_COMPARE[condition[1]](number, float(condition[2])) for condition in conditions)


def _moment(from_1904: bool, days: float) -> str:
    epoch = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30)
    false_leap_day = not from_1904 and 1 <= days < 60  # Excel counts a 29 February 1900.
    try:
        moment = epoch + datetime.timedelta(false_leap_day, round(days * 86400))
    except (OverflowError, ValueError):
        return cell_text(days)
    return moment.time().isoformat() if 0 <= days < 1 else moment.isoformat().removesuffix("T00:00:00")


def _clock(from_1904: bool, days: float) -> str:
    """A clock format also shows sums of times that run past a day, and the time of a whole timestamp."""
    return _moment(from_1904, days) if 0 <= days < 1 or days > _LONGEST_DURATION_DAYS else _duration(days)


def _duration(days: float) -> str:
    milliseconds = round(days * 86_400_000)
    minutes, rest = divmod(abs(milliseconds), 60_000)
    return f"{'-' * (milliseconds < 0)}PT{minutes // 60}H{minutes % 60}M{rest / 1000:g}S"
