"""The way that each measure adds up."""

import re
from itertools import permutations

import numpy as np

from everask.errors import EveraskError
from everask.query.data_model import FRACTION, Aggregation
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import ends_in, split_words
from everask.sources.tables.keys import is_event
from everask.sources.tables.units import set_unit

_LEDGERS = frozenset("transaction entry statement movement ledger reading snapshot 流水 记录".split())
_SUMS = frozenset({"amount", "total", "extended", "ext", "金额", "总价"})
_RATES_OR_AMOUNTS = frozenset({"margin", "discount", "share", "growth", "折扣"})
_QUOTES = frozenset({"open", "high", "low", "close", "adjopen", "adjhigh", "adjlow", "adjclose"})
_SCALE = re.compile(r"(?i)[(_ ][01] ?(-|–|to) ?(5|7|10)\)|[01]to(5|7|10)$|out of (5|10|100)\b")
_PER_PERIOD = re.compile(r"(?i)/ ?(h|hr|hour|day|night)$")
_MOST_TERMS, _FEW_ROWS = 25, 7


def set_measures(table: Table) -> None:
    measures = [column for column in table.kept if column.role == "measure"]
    for column in measures:
        set_unit(table, column)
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


def _aggregation(table: Table, column: Column) -> Aggregation:
    header = column.header
    is_money = column.unit in words.CURRENCIES.values() or header.ends_in(_SUMS)
    is_rate = header.has(words.RATE - _RATES_OR_AMOUNTS) and (header.ends_in(words.RATE) or not is_money)
    is_counted = any(c.header.has(words.QUANTITY) and c.is_number for c in table.kept if c is not column)
    is_price = "unit" in header.words[:-1] or "/" in header.remark or bool(_PER_PERIOD.search(header.text))
    is_price |= header.has(words.PRICE) and header.has(words.OF_ONE)
    is_price |= header.ends_in(words.PRICE) and is_counted
    is_balance = header.has(words.BALANCE) or header.ends_in(frozenset({"arr"}))
    if column.unit in ("%", FRACTION) or is_rate or (is_price and not header.has(_SUMS)):
        return "mean"
    if _is_level(table, column) or _ranks_rows(table, column):
        return "mean"
    hidden = [
        other for other in table.columns if other.left_out and other.header.ends_in(words.DATE | words.PERIOD)
    ]
    if is_balance and hidden and hidden[0].distinct < table.size and not table.period:
        table.doubt("balance", ("sum",), column, (("adds_up", "sum"),), other=hidden[0].header.text)
    return "balance" if is_balance and _is_series(table) else "sum"


def _is_level(table: Table, column: Column) -> bool:
    header = column.header
    if header.ends_in(_SUMS) or header.words[:2] in (["number", "of"], ["no", "of"]):
        return header.has(words.LEVEL) and not header.ends_in(_SUMS)
    if header.joined in _QUOTES:
        return {"high", "low"} <= {other.header.joined for other in table.columns}
    subject = header.words[:-1] if header.words[-1] in words.UNITS else header.words
    return bool(header.has(words.LEVEL) or ends_in(subject, words.TRAIT) or _SCALE.search(header.text))


def _ranks_rows(table: Table, column: Column) -> bool:
    """Each number from 1 to the number of rows, once, is a place in an order under any header."""
    if column.type != "integer" or not _FEW_ROWS < column.distinct == table.size:
        return False
    numbers = list(map(int, column.sample))
    return min(numbers) >= 0 and max(numbers) <= table.size and not column.header.has(words.FIGURE)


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
