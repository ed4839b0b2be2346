"""Giving each column its type, and settling which way its numbers and dates are written."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from everask.errors import EveraskError
from everask.sources.tables import words
from everask.sources.tables.cells import drop_missing, list_separator, merge_spellings
from everask.sources.tables.dates import read_date, read_date_number
from everask.sources.tables.model import Column, Table
from everask.sources.tables.numbers import read_number

_FITTING_SHARE = 0.7
_CODE = re.compile(r"0\d[\d ]*|\+?\d{16,}|\+\d[\d ]{8,}")
# These say "no value" among numbers and dates, but may be values among words.
_NO_VALUE = {
    "none",
    "na",
    "nil",
    "null",
    "unknown",
    "tbd",
    "tbc",
    "?",
    "inf",
    "-inf",
    "infinity",
    "无",
    "未知",
}


@dataclass(frozen=True)
class _Convention:
    setting: str
    options: tuple[str, str]
    read: Callable[[str, str], str | None]
    sign: re.Pattern[str]
    """Only values that match can depend on the convention."""


def _number_text(cell: str, mark: str) -> str | None:
    number = read_number(cell, mark)
    return number.text if number else None


_MARK = _Convention("decimal_mark", (".", ","), _number_text, re.compile(r".*[.,．，]"))
_ORDER = _Convention("date_order", ("day-first", "month-first"), read_date, re.compile(r"\D*\d\d?[-/.]\d"))
_CONVENTIONS = {"integer": _MARK, "decimal": _MARK, "date": _ORDER, "datetime": _ORDER}


def set_types(tables: Sequence[Table]) -> None:
    undecided = []
    for table in tables:
        for column in table.columns:
            _set_kind(column)
            if (convention := _CONVENTIONS.get(column.type)) and (value := _decide(column, convention)):
                undecided.append((table, column, convention, value))
    # Decided together, so that one guess is not evidence for the next.
    settled = [_from_elsewhere(tables, *case) for case in undecided]
    for (_, column, convention, _), option in zip(undecided, settled, strict=True):
        setattr(column, convention.setting, option)
    for table in tables:
        for column in table.columns:
            _convert(table, column)


def _set_kind(column: Column) -> None:
    chosen = column.entry.chosen
    drop_missing(column)
    if column.left_out:
        return
    kind = _kind(column)
    may_be_list = kind == "text" or column.header.words[-1] == "ids"
    if separator := chosen.get("list_separator", list_separator(column) if may_be_list else ""):
        column.split(separator)
        drop_missing(column)
        kind = _kind(column)
    column.type = chosen.get("type", kind)


def _kind(column: Column) -> str:
    header, step = column.header, len(column.values) // 500 + 1
    uses = zip(column.values[::step], column.counts()[::step].tolist(), strict=True)
    sample = {value: n for value, n in uses if value.lower() not in _NO_VALUE}
    if not sample or (header.ends_in(words.CODE) or (header.is_id and header.has(words.CODE))):
        return "text"

    def fits(read: Callable[[str], object]) -> bool:
        share = sum(n for value, n in sample.items() if read(value)) / sum(sample.values())
        return share >= (1 if header.is_id else _FITTING_SHARE)

    if all(value.lower() in ("true", "false") for value in sample):
        return "boolean"
    if header.is_id:
        whole = fits(re.compile(r"\d{1,15}(\.0+)?|[1-9]\d{0,2}(,\d{3})+").fullmatch)
        return "integer" if whole and not any(map(_CODE.fullmatch, column.values)) else "text"
    dated = header.ends_in(words.DATE) or header.words[0] == "date"
    if fits(
        lambda v: any(read_date(v, order) for order in _ORDER.options) or (dated and read_date_number(v))
    ):
        return "date"
    if fits(lambda value: read_number(value, ".") or read_number(value, ",")):
        return "text" if any(map(_CODE.fullmatch, column.values)) else "decimal"
    return "text"


def _decide(column: Column, convention: _Convention) -> str | None:
    """Set the convention from the column's own values; or return a value that they leave ambiguous."""
    if chosen := column.entry.chosen.get(convention.setting):
        setattr(column, convention.setting, chosen)
        return None
    votes, ambiguous = dict.fromkeys(convention.options, 0), None
    for value in filter(convention.sign.match, column.values):
        if value in column.exact:
            continue
        first, second = (convention.read(value, option) for option in convention.options)
        if first != second:
            if first and second:
                ambiguous = ambiguous or value
            else:
                votes[convention.options[not first]] += 1
    # Where both ways occur, each clear value is read its own way, and an ambiguous one cannot be.
    if all(votes.values()) and ambiguous:
        setattr(column, convention.setting, "mixed")
    elif any(votes.values()):
        setattr(column, convention.setting, max(votes, key=votes.__getitem__))
        return None
    return ambiguous


def _from_elsewhere(
    tables: Sequence[Table], table: Table, column: Column, convention: _Convention, value: str
) -> str:
    def used_in(some: Sequence[Table]) -> set[str]:
        return {getattr(other, convention.setting) for table in some for other in table.columns}

    # Where the comma is the decimal mark, files are saved with semicolons; dates with dots begin with the day.
    if convention is _MARK:
        customary = {"."} if table.delimiter == "," or re.search("[$£¥元]", value) else set()
    else:
        customary = {"day-first"} if re.match(r"\d+\.", value) else set()
    evidence: dict[str, set[str]] = {
        "other columns": used_in([other for other in tables if other.file == table.file]),
        "the last load": {column.entry.remembered.get(convention.setting, "")},
        "custom": customary,
        "other files": used_in(tables),
    }
    is_mixed = getattr(column, convention.setting) == "mixed"
    for source, found in () if is_mixed else evidence.items():
        if len(options := found.intersection(convention.options)) == 1:
            option = options.pop()
            read = convention.read(value, option)
            table.notes.append(f'{column.header.text}: "{value}" is read as {read}, going by {source}')
            return option
    readings = [convention.read(value, option) for option in convention.options]
    raise EveraskError(
        f'{table.place(column, value)}: "{value}" may be {readings[0]} or {readings[1]}, and '
        f"{'the column is written both ways' if is_mixed else 'nothing else in the data says which'}. "
        "Put this in the workspace's mapping.toml (under the heading, if it is there already), "
        f"or in a file given with --mapping:\n{column.entry.heading}\n"
        f'{convention.setting} = "{convention.options[0]}"  # or "{convention.options[1]}"'
    )


def _convert(table: Table, column: Column) -> None:
    if column.type == "text":
        merge_spellings(column)
        return
    chosen = column.entry.chosen.get("type")
    if column.type == "boolean":
        truth = dict.fromkeys(("true", "t", "yes", "y", "1", "是"), "true")
        truth |= dict.fromkeys(("false", "f", "no", "n", "0", "否"), "false")
        read = [truth.get(value.lower()) for value in column.values]
    elif _CONVENTIONS[column.type] is _ORDER:
        read = _dates(column)
    else:
        read, units = _numbers(column)
        if len(units) > 1 and not chosen:
            table.notes.append(f"{column.header.text} stays text, as it mixes {' and '.join(sorted(units))}")
            column.type, column.decimal_mark = "text", ""
            return
    pairs = [
        (value, new) for value, new in zip(column.values, read, strict=True) if value.lower() not in _NO_VALUE
    ]
    strays = [value for value, new in pairs if new is None]
    if strays and len(strays) == len(pairs):
        raise EveraskError(
            f'{table.place(column, strays[0])}: "{strays[0]}" is no {column.type}, nor is any other value. '
            f"In the mapping, correct the settings under {column.entry.heading}."
        )
    if strays:
        table.notes.append(
            f'{column.header.text}: {len(strays):,} not read as {column.type} and kept as text, such as "{strays[0]}"'
        )
    column.strays = frozenset(strays)
    column.rewrite(
        new or (v if v in column.strays else "") for v, new in zip(column.values, read, strict=True)
    )


def _numbers(column: Column) -> tuple[list[str | None], set[str]]:
    mark = column.decimal_mark or "."
    other = mark if "decimal_mark" in column.entry.chosen else ".,"[mark == "."]
    texts, units = list[str | None](), set()
    for value in column.values:
        number = read_number(value, "." if value in column.exact else mark) or read_number(value, other)
        texts.append(number.text if number else None)
        if number and number.unit:
            units.add(number.unit)
    column.unit = min(units) if len(units) == 1 else ""
    if column.entry.chosen.get("type") == "integer":
        texts = [None if text and "." in text else text for text in texts]
    elif "type" not in column.entry.chosen:
        column.type = "decimal" if any("." in text for text in texts if text) else "integer"
    return texts, units


def _dates(column: Column) -> list[str | None]:
    order, chosen = column.date_order or "day-first", column.entry.chosen
    other = order if "date_order" in chosen else _ORDER.options[order == "day-first"]
    dates = [read_date(v, order) or read_date(v, other) or read_date_number(v) for v in column.values]
    timed = any(date[10:] not in ("", "T00:00:00") for date in dates if date)
    column.type = chosen.get("type", "datetime" if timed else "date")
    return [date and date[:10] for date in dates] if column.type == "date" else dates
