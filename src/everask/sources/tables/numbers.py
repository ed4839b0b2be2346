"""Numbers as spreadsheets print them."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from everask.sources.tables import words

_PLAIN = re.compile(r"-?[1-9][0-9]{0,30}|0")
_PARTS = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d\s.,+-]{0,3}) ?(?P<sign2>-?)(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,40}[0-9])?)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,2})?(?P<sign3>-?) ?(?P<scale>[万亿]?)(?P<after>[^\d\s.,+-]{1,5}2?)?"
)
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"
        rf"(?:[{mark}]([0-9]+))?"
    )
    for mark, group in (".,", ",.")
}
_SCALES = {"": 0, "万": 4, "亿": 8}
_SAME_UNIT = {"usd": "$", "eur": "€", "gbp": "£", "元": "¥", "cny": "¥", "rmb": "¥", "lbs": "lb"}


class Number(NamedTuple):
    text: str
    """In canonical form, so that 12.0 and 12 are one value."""
    unit: str


def read_number(cell: str, mark: str) -> Number | None:
    """The number, if the cell is one when `mark` is the decimal mark."""
    if _PLAIN.fullmatch(cell):
        return Number(cell, "")
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'")
    if cell[:1] == "(" and cell[-1] == ")":
        cell = "-" + cell[1:-1]
    parts = _PARTS.fullmatch(cell)
    digits = _DIGITS[mark].fullmatch(parts["digits"]) if parts else None
    if not parts or not digits:
        return None
    before, after = parts["before"].lower(), (parts["after"] or "").lower()
    sign = parts["sign"] + parts["sign2"] + parts["sign3"]
    if len(sign) > 1 or (before and before not in words.CURRENCIES) or (after and after not in words.UNITS):
        return None
    if len(after) == 1 and parts["after"].isupper():
        return None  # seat 12G, or 5M for millions
    whole = re.sub(r"\D", "", digits[1]).lstrip("0") or "0"
    text = f"{whole}.{digits[2] or 0}"
    if parts["exponent"] or parts["scale"]:
        text = f"{Decimal(text + (parts['exponent'] or '')).scaleb(_SCALES[parts['scale']]):f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    unit = before or after
    return Number("-" + text if sign == "-" and text != "0" else text, _SAME_UNIT.get(unit, unit))
