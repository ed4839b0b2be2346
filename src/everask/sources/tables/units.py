"""Each measure's unit and scale: from its cells, its header, a caption, or another column."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from everask.query.data_model import FRACTION
from everask.sources.tables import words
from everask.sources.tables.drafts import ARITHMETIC, Column, Table
from everask.sources.tables.grids import Block
from everask.sources.tables.headers import Header

_SIGNS = sorted((s for s in words.CURRENCIES if not (s.isascii() and s.isalpha())), key=len, reverse=True)
_TOKEN = re.compile(
    "|".join(map(re.escape, _SIGNS)) + r"|%|百万|[千万萬亿億]|(?<!\d)'?000s?|[a-z°]+2?|[一-鿿]+?(?=元|$|\W)"
)
_CAPTION = re.compile(
    r"(?i)(?<![^\W\d])单位[:：]\s*.+|\bin (?:\S+ )?(?:thousands|millions|billions).*|[$£€] ?(?:'?000s?|m|k|bn)\b"
)
_CONVERTED = frozenset({"local", "base", "converted", "reporting", "home", "本币", "本位币"})
_PAY = frozenset({"salary", "pay", "wage", "rate", "rent", "工资", "薪资", "租金"})


class _Unit(NamedTuple):
    name: str = ""
    power: int = 0


def set_unit(table: Table, column: Column) -> None:
    header, chosen = column.header, column.entry.chosen
    unit, power = _in_header(header)
    if not power and (header.has(words.AMOUNT | words.BALANCE) or column.is_added) and column.unit != "%":
        captioned = {_in_captions(block) for block in table.blocks}
        if len({some.power for some in captioned}) > 1 and "scale" not in chosen:
            table.doubt("scales", ARITHMETIC, column)
        elif not header.has(words.PRICE | words.LEVEL | words.RATE):
            unit, power = unit or max(captioned).name, max(captioned).power
    unit = column.unit or unit or "%" * header.has(frozenset({"percent", "percentage", "百分比"}))
    if not column.unit and (unit == "%" or (not unit and header.has(words.RATE))):
        unit = _as_share(table, column, unit)
    column.unit = chosen.get("unit", unit)
    column.scale = chosen.get("scale", 1 if column.is_in_full else 10**power)
    if (found := table.chosen_columns("unit_column", column)) is not None:
        column.unit_column = next(iter(found), None)
    elif not column.unit_column:
        _set_unit_column(table, column)


def _read(remark: str, is_amount: bool) -> _Unit:
    """As in "$m", "万元", "kg" or "in thousands". Of a length, m is metres."""
    remark = re.sub(r"\b([tkm])(eur|usd|gbp|chf)\b", lambda m: f"{'km'[m[1] == 'm']} {m[2]}", remark.lower())
    tokens = _TOKEN.findall(re.split(r"\bper\b|/", remark)[0])
    currency = next((words.CURRENCIES[token] for token in tokens if token in words.CURRENCIES), "")
    for token in tokens:
        is_plain = len(token) > 2 or not token.isascii() or currency or (is_amount and token != "mm")
        if "000" in token or (token in words.POWERS and is_plain):
            rest = (other for other in tokens if other in words.UNITS and other != token)
            return _Unit(currency or next(rest, ""), words.POWERS.get(token, 3))
    units = ("%" if token in ("percent", "pct") else token for token in tokens)
    return _Unit(currency or next((unit for unit in units if unit in words.UNITS), ""))


def _in_header(header: Header) -> _Unit:
    is_amount = header.has(words.AMOUNT | words.BALANCE)
    text = re.sub(r"\d+ ?%", "", unicodedata.normalize("NFKC", header.text))  # "VAT 20%" is money
    remarks = [
        *re.findall(r"[(\[【]([^)\]】]*)", text),
        header.unit,
        *re.findall(r"[$€£¥%].*|[千万亿]?元$", text),
    ]
    if (
        len(header.words) > 1
        and (len(header.words[-1]) > 1 or is_amount)
        and "per" not in header.words
        and header.words[-1] != "mm"
    ):
        is_pair = header.words[-2] in words.POWERS or header.words[-2] in words.CURRENCIES
        remarks.append(" ".join(word for word in header.words[-1 - is_pair :] if not word.endswith("%")))
    return _read(" ".join(remarks), is_amount)


def has_scale(header: Header) -> bool:
    return bool(_in_header(header).power)


def _in_captions(block: Block) -> _Unit:
    found = (
        _CAPTION.search(unicodedata.normalize("NFKC", text)) for text in (*block.captions, *block.footnotes)
    )
    return _read(next((caption[0] for caption in found if caption), ""), is_amount=True)


def _as_share(table: Table, column: Column, unit: str) -> str:
    """A rate whose values lie below 1 is a fraction, even under a per cent sign."""
    sizes = np.abs([float(value) for value in column.sample]) if column.type == "decimal" else np.zeros(0)
    if not len(sizes) or (sizes <= 1).mean() <= 0.9 or sizes.max() >= 10:
        return unit
    if unit and "unit" not in column.entry.chosen and (sizes.max() > 1 or np.allclose(sizes, sizes.round(1))):
        table.doubt(
            "fraction", ("compare",), column, (("unit", FRACTION), ("unit", "%")), value=column.sample[-1]
        )
    return FRACTION


def _set_unit_column(table: Table, column: Column) -> None:
    """Another column may say what each figure is in, or of. Of two, it is the one with the likest header."""
    options = [
        other for other in table.columns if other.sample and not other.separator and _qualifies(other, column)
    ]
    best = max(
        options, key=lambda other: len(set(other.header.words) & set(column.header.words)), default=None
    )
    if best is None:
        return
    if best.distinct > 1 and best.left_out:
        table.doubt("units", ARITHMETIC, column, (("unit_column", ""),), other=best.header.text)
    elif best.distinct > 1:
        column.unit_column = best
    elif not best.left_out and any(word in column.header.joined for word in words.AMOUNT | words.QUANTITY):
        known = best.sample[0].lower()
        column.unit = column.unit or words.CURRENCIES.get(known, known * (known in words.UNITS))


def _qualifies(other: Column, column: Column) -> bool:
    header, values = column.header, {value.lower() for value in other.sample}
    if other.type != "text" or (other.is_added and values - words.CURRENCIES.keys()):
        return False
    if len(values) > 1 and (values <= words.KINDS_OF_FIGURE or other.header.joined in words.METRIC):
        return True
    if header.has(_PAY) and values <= words.PAY_PERIODS:
        return True
    if column.unit or header.has(words.RATE | words.LEVEL):
        return False
    names = {value.split()[-1].removesuffix("s") for value in values}
    is_currency = values <= words.CURRENCIES.keys() or (len(names) > 1 and names <= words.CURRENCY_NAMES)
    if is_currency or other.header.has(words.CURRENCY):
        is_converted = header.has(_CONVERTED) and header.words[0] not in other.header.words
        return not (header.has(words.QUANTITY) or is_converted)
    is_unit = (other.header.ends_in(words.UNIT) or other.header.joined in words.UNIT) and bool(
        values & words.UNITS
    )
    return is_unit and (not header.has(words.AMOUNT | words.PRICE) or header.joined in ("value", "amount"))
