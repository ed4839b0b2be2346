"""Each measure's unit and scale, and the way that it adds up."""

import re
import unicodedata
from itertools import permutations

import numpy as np

from everask.errors import EveraskError
from everask.query.data_model import FRACTION, Aggregation
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import ends_in, split_words
from everask.sources.tables.keys import is_event

_SIGNS = sorted(
    (sign for sign in words.CURRENCIES if not (sign.isascii() and sign.isalpha())), key=len, reverse=True
)
_TOKEN = re.compile(
    "|".join(
        [
            *map(re.escape, _SIGNS),
            "%",
            "百万|[千万萬亿億]",
            r"(?<!\d)'?000s?",
            r"[a-z°]+2?",
            r"[一-鿿]+?(?=元|$|\W)",
        ]
    )
)
_CAPTION = re.compile(
    r"(?i)单位[:：]\s*(.+)|\bin ((?:\S+ )?(?:thousands|millions|billions).*)|([$£€] ?(?:'?000s?|m|k|bn)\b)"
)
_LEDGERS = frozenset("transaction entry statement movement ledger reading snapshot 流水 记录".split())
_SUMS = frozenset({"amount", "total", "extended", "ext", "金额", "总价"})
_RATES_OR_AMOUNTS = frozenset({"margin", "discount", "share", "growth", "折扣"})
_MOST_TERMS = 25


def set_measures(table: Table) -> None:
    measures = [column for column in table.kept if column.role == "measure"]
    for column in measures:
        _set_unit(table, column)
        column.aggregation = column.entry.chosen.get("adds_up") or _aggregation(table, column)
    terms = [column for column in measures if column.aggregation == "sum" and column.is_number][:_MOST_TERMS]
    for column in measures:
        chosen = column.entry.chosen
        if ratio := table.chosen_columns("ratio_of", column):
            column.aggregation, column.ratio_of = chosen.get("adds_up", "ratio"), tuple(ratio)
        elif chosen.get("adds_up") == "ratio" or (column.aggregation == "mean" and "adds_up" not in chosen):
            column.ratio_of = _ratio(table, column, terms)
            if not column.ratio_of and "adds_up" in chosen:
                raise EveraskError(
                    f'In the mapping, {column.entry.heading} adds_up = "ratio" needs the two columns that are '
                    'divided. Add a line such as: ratio_of = ["Profit", "Sales"]'
                )
            column.aggregation = "ratio" if column.ratio_of else "mean"


def _written_unit(remark: str, is_amount: bool) -> tuple[str, int]:
    """The unit and the power of ten in "$m", "万元", "kg" or "in thousands". Of a length, m is metres."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", remark).lower())
    currency = next((words.CURRENCIES[token] for token in tokens if token in words.CURRENCIES), "")
    powers = [
        3 if "000" in token else words.POWERS[token]
        for token in tokens
        if "000" in token
        or (token in words.POWERS and (len(token) > 2 or not token.isascii() or currency or is_amount))
        if "per" not in tokens[: tokens.index(token)]
    ]
    units = [
        "%" if token in ("percent", "pct") else token
        for token in tokens
        if token not in words.POWERS or not powers
    ]
    return currency or next((unit for unit in units if unit in words.UNITS), ""), sum(powers[:1])


def _set_unit(table: Table, column: Column) -> None:
    header, chosen = column.header, column.entry.chosen
    is_amount = header.has(words.AMOUNT | words.BALANCE)
    text = re.sub(r"\d ?%", "", unicodedata.normalize("NFKC", header.text))  # "VAT 20%" is money
    remarks = [
        *re.findall(r"[(\[【]([^)\]】]*)", text),
        header.unit,
        *re.findall(r"[$€£¥%].*|[千万亿]?元$", text),
    ]
    last = header.words[-1]
    if len(header.words) > 1 and (len(last) > 1 or is_amount) and last in words.UNITS.union(words.POWERS):
        remarks.append(
            " ".join(
                word
                for word in header.words[-2:]
                if word in words.POWERS or word in words.UNITS or word == "per"
            )
        )
    unit, power = _written_unit(" ".join(remarks), is_amount)
    if not power and (is_amount or column.is_added):
        captions = (_CAPTION.search(caption) for block in table.blocks[:1] for caption in block.captions)
        said, power = _written_unit(next((found[0] for found in captions if found), ""), is_amount=True)
        power *= not header.has(words.PRICE | words.LEVEL | words.RATE) and column.unit != "%"
        unit = unit or said * bool(power or is_amount)
    unit = column.unit or unit or "%" * header.has(frozenset({"percent", "percentage", "百分比"}))
    if (
        not column.unit
        and column.type == "decimal"
        and (unit == "%" or (not unit and header.has(words.RATE)))
    ):
        sizes = np.abs([float(value) for value in column.sample])
        if len(sizes) and (sizes <= 1).mean() > 0.9 and sizes.max() < 10:
            if unit and "unit" not in chosen and (sizes.max() > 1 or np.allclose(sizes, sizes.round(1))):
                settings = ("unit", FRACTION), ("unit", "%")
                table.doubt("fraction", ("compare",), column, settings, value=column.sample[-1])
            unit = FRACTION
    column.unit, column.scale = chosen.get("unit", unit), chosen.get("scale", 10**power)
    if (found := table.chosen_columns("unit_column", column)) is not None:
        column.unit_column = next(iter(found), None)
    elif not column.unit and not column.unit_column:
        column.unit_column = _unit_column(table, column)


def _unit_column(table: Table, column: Column) -> Column | None:
    """The currency beside an amount, or the unit beside a quantity. Of two, the one with the likest header."""
    header = column.header
    if header.has(
        words.RATE | {"local", "base", "converted", "reporting", "home", "本币", "本位币"}
    ) and not any(
        set(header.words[:1]) & set(other.header.words) and other.header.has(words.CURRENCY)
        for other in table.kept
    ):
        return None
    is_quantity = header.has(words.QUANTITY) or (
        not header.has(words.FIGURE) and header.joined not in words.CURRENCIES
    )
    options = []
    for other in (
        c for c in table.kept if c.type == "text" and not c.separator and c.filled and not c.is_added
    ):
        known = [value.lower() for value in other.sample]
        are_currencies = all(value in words.CURRENCIES for value in known) or other.header.has(words.CURRENCY)
        are_units = other.header.ends_in(words.UNIT) and any(value in words.UNITS for value in known)
        if (are_currencies and not header.has(words.QUANTITY | words.LEVEL)) or (
            are_units and (is_quantity or "value" in header.words)
        ):
            options.append(other)
    best = max(options, key=lambda other: len(set(other.header.words) & set(header.words)), default=None)
    if best and best.distinct == 1 and best.sample:
        currency = words.CURRENCIES.get(best.sample[0].lower())
        is_money = any(word in header.joined for word in words.AMOUNT)
        column.unit = best.sample[0] if currency is None else currency * is_money
        return None
    return best


def _aggregation(table: Table, column: Column) -> Aggregation:
    header = column.header
    is_money = column.unit in words.CURRENCIES.values() or header.ends_in(_SUMS)
    is_rate = header.has(words.RATE - _RATES_OR_AMOUNTS) and (header.ends_in(words.RATE) or not is_money)
    is_level = header.has(words.LEVEL) and not header.ends_in(_SUMS)
    is_counted = any(c.header.has(words.QUANTITY) and c.is_number for c in table.kept if c is not column)
    is_price = "unit" in header.words[:-1] or (header.ends_in(words.PRICE) and is_counted)
    is_balance = header.has(words.BALANCE) or header.ends_in(frozenset({"arr"}))
    if column.unit in ("%", FRACTION) or is_rate or is_level or (is_price and not header.has(_SUMS)):
        return "mean"
    return "balance" if is_balance and _is_series(table) else "sum"


def _is_series(table: Table) -> bool:
    """Whether the same things are listed again at each date, as opposed to each thing once."""
    if not (period := table.period) or period.distinct < 2:
        return False
    is_ledger = ends_in(split_words(table.noun), _LEDGERS) or any(
        c.header.joined in ("debit", "credit") for c in table.kept
    )
    has_own_key = len(table.key) == 1 and table.key[0].role != "row number"
    return bool(is_ledger) or not (
        has_own_key or (table.names and not is_event(table) and table.names[0].distinctness == 1)
    )


def _ratio(table: Table, column: Column, terms: list[Column]) -> tuple[Column, ...]:
    """The two measures whose quotient it is, to the decimals that it shows."""
    if len(terms) < 2 or not column.is_number or column.header.ends_in(words.PRICE | {"单价"}):
        return ()
    cells = ", ".join(f"coalesce({c.cell}::DOUBLE, 'nan') AS n{at}" for at, c in enumerate([column, *terms]))
    stated, *values = table.db.arrays(
        f"SELECT {cells} FROM {table.relation} WHERE {column.cell} != 0 LIMIT 200"
    )
    decimals = max((len(f"{value:.6f}".rstrip("0").split(".")[1]) for value in stated), default=0)
    if len(set(stated.tolist())) < 3:
        return ()
    with np.errstate(all="ignore"):
        for above, below in permutations(range(len(terms)), 2):
            quotients = values[above] / values[below] * (100 if column.unit == "%" else 1)
            if (np.abs(quotients - stated) <= 0.51 * 10**-decimals).mean() >= 0.9:
                return terms[above], terms[below]
    return ()
