"""Finding the table on a sheet: its header, and the rows around it that are no data."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count, islice, pairwise, zip_longest

import numpy as np

from everask.errors import EveraskError
from everask.progress import Progress
from everask.sources.tables.cells import clean
from everask.sources.tables.headers import Header, squeezed
from everask.sources.tables.model import Column, Table
from everask.sources.tables.numbers import read_number
from everask.sources.tables.readers import MAX_CELLS, Exact, Rows, Sheet, too_large

MAX_COLUMNS = 1000
_SEARCHED_ROWS = 40
_BATCH = 2000
_FIGURE = re.compile(r"(?!(19|20)\d\d$)[-+$€£¥(]?\d[\d.,:/ T%)-]*")  # a year may well head a column
_SURE_TOTAL = re.compile(
    r"(grand total|sub-?total|totals|合 ?计|总 ?计|小 ?计|合計|總計)[:：]?", re.IGNORECASE
)
_MAYBE_TOTAL = re.compile(r"(total|sum|average|平均)\b.{0,20}", re.IGNORECASE)


def read_table(sheet: Sheet, table: Table, progress: Progress) -> None:
    """Fill the table's columns and row numbers."""
    rows = sheet.rows()
    chosen = table.entry.chosen.get("header_row")
    start = list(islice(rows, _SEARCHED_ROWS + (chosen or 0)))
    while start and not any(map(any, start)) and (more := list(islice(rows, len(start)))):
        start += more
    top = [[clean(cell).replace("\n", " ") for cell in row] for row in start]
    if not any(map(any, top)):
        return
    if chosen is not None and chosen > len(top):
        raise EveraskError(
            f"In the mapping, {table.entry.heading} header_row is past the last row. Lower it."
        )
    first = 1 if sheet.is_database else _header_row(top, table) if chosen is None else chosen
    headers = top[first - 1] if first else [""] * max(map(len, top))
    if len(headers) > MAX_COLUMNS and any(headers[MAX_COLUMNS:]):
        raise too_large(sheet.origin, f"{MAX_COLUMNS:,} columns")
    if not sheet.is_database:
        table.header_row = first
        if first > 1 and any(map(any, top[: first - 1])):
            table.notes.append(f"the header is row {first}; the rows above it are passed over")
    columns = _columns(chain(start[first:], rows), len(headers), first, sheet, progress)
    for column, header in zip(columns, _distinct(headers), strict=True):
        column.header = Header(header)
    table.columns = [
        column for column, header in zip(columns, headers, strict=True) if header or column.values
    ]
    filled = np.unique(np.concatenate([column.rows for column in columns]))
    dropped = [] if sheet.is_database or not len(filled) else _not_data(table.columns, filled.tolist())
    if dropped:
        listed = ", ".join(str(row + first + 1) for row in dropped[:5]) + ("..." if dropped[5:] else "")
        table.notes.append(f"passed over as totals, units, notes or a repeated header: row {listed}")
    kept = np.setdiff1d(filled, dropped).astype(np.int32)
    table.lines = kept + np.int32(0 if sheet.is_database else first) + 1
    for column in table.columns:
        wanted = ~np.isin(column.rows, dropped)
        column.rows, column.codes = (
            kept.searchsorted(column.rows[wanted]).astype(np.int32),
            column.codes[wanted],
        )
        if dropped:
            column.rewrite(
                value if n else "" for value, n in zip(column.values, column.counts(), strict=True)
            )


def _header_row(top: list[list[str]], table: Table) -> int:
    filled = [[cell for cell in row if cell] for row in top]
    widest = max(len(set(cells)) for cells in filled)
    for index, (cells, below) in enumerate(zip(filled, [*filled[1:], []], strict=True)):
        width, figures = len(set(cells)), sum(bool(_FIGURE.fullmatch(cell)) for cell in cells)
        if 2 * width <= widest and (len(cells) < widest or len(set(below)) == widest):
            continue  # a title, or the names of groups of columns
        stands_apart = not below and 3 * width <= 2 * widest
        if width < widest and (stands_apart or figures or cells[0].endswith((":", "："))):
            continue  # details of the export
        if widest == 1 and not below and any(filled[index + 1 :]):
            continue
        if 2 * figures >= len(cells):
            raise EveraskError(
                f'{table.origin}, row {index + 1}: "{", ".join(cells[:4])}" looks like data, not column names. '
                f"Add a header row, or put this in the mapping (the workspace's mapping.toml, or a file "
                "given with --mapping; 0 if there is no header):\n"
                f"{table.entry.heading}\nheader_row = {index + 1}"
            )
        return index + 1
    return next(index for index, cells in enumerate(filled) if cells) + 1


def _distinct(headers: list[str]) -> list[str]:
    found: dict[str, str] = {}
    for position, header in enumerate(headers, 1):
        base = header or f"column {position}"
        names = chain([base], (f"{base} {number}" for number in count(2)))
        name = next(name for name in names if squeezed(name) not in found)
        found[squeezed(name)] = name
    return list(found.values())


def _columns(rows: Rows, width: int, first: int, sheet: Sheet, progress: Progress) -> list[Column]:
    seen: list[defaultdict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    codes, size = [array("i") for _ in range(width)], 0
    while batch := list(islice(rows, _BATCH)):
        if (size + len(batch)) * width > MAX_CELLS:
            raise too_large(sheet.origin, f"{MAX_CELLS:,} cells")
        if max(map(len, batch)) > width:
            _check_width(batch, width, first + size + 1, sheet)
        # The blank row in front makes every column appear, however short the rows.
        for index, cells in enumerate(islice(zip_longest([""] * width, *batch, fillvalue=""), width)):
            codes[index].extend(map(seen[index].__getitem__, cells[1:]))
        size += len(batch)
        if size % (50 * _BATCH) == 0:
            progress(f"Reading {sheet.path.name}: {size:,} rows", None)
    columns = []
    while seen:
        values = list(seen.pop(0))
        column = Column(Header(""), values, np.arange(size, dtype=np.int32), np.array(codes.pop(0), np.int32))
        column.exact = frozenset(value for value in values if isinstance(value, Exact))
        column.rewrite(map(clean, values))
        columns.append(column)
    return columns


def _check_width(batch: list[Sequence[str]], width: int, first: int, sheet: Sheet) -> None:
    for number, row in enumerate(batch, first):
        if "".join(row[width:]).strip():
            raise EveraskError(
                f"{sheet.origin}, row {number} has {len(row)} cells, but the header has {width}. "
                f'Put quotes around the cell that contains "{sheet.delimiter}", or name the extra column.'
            )


def _row(columns: list[Column], row: int) -> list[str]:
    places = [int(column.rows.searchsorted(np.int32(row))) for column in columns]
    return [
        column.values[column.codes[at]] if at < len(column.rows) and column.rows[at] == row else ""
        for column, at in zip(columns, places, strict=True)
    ]


def _not_data(columns: list[Column], filled: list[int]) -> list[int]:
    dropped = set()
    for column in columns[:2]:
        marks = [i for i, value in enumerate(column.values) if _SURE_TOTAL.fullmatch(value)]
        for row in column.rows[np.isin(column.codes, marks)].tolist():
            if _only_figures_follow(_row(columns, row)):
                dropped.add(row)
    headers, lead = [column.header.text for column in columns], columns[0]
    if len(columns) > 1 and headers[0] in lead.values:
        suspects = lead.rows[lead.codes == lead.values.index(headers[0])].tolist()
        dropped.update(row for row in suspects if _row(columns, row) == headers)
    if len(filled) > 2 and _holds_units(*(_row(columns, row) for row in filled[:3])):
        dropped.add(filled[0])
    last = filled[-6:]
    for above, row in reversed(list(pairwise(last))):
        cells = _row(columns, row)
        is_note = len(columns) > 2 and row > above + 1 and not any(cells[1:]) and " " in cells[0]
        is_rule = not re.search(r"\w", "".join(cells))
        if not (row in dropped or is_note or is_rule or _is_total(columns, cells)):
            break
        dropped.add(row)
    return sorted(dropped)


def _only_figures_follow(cells: list[str]) -> bool:
    rest = [cell for cell in cells if cell.strip("-—/")][1:]
    return all(read_number(cell, ".") or read_number(cell, ",") for cell in rest)


def _holds_units(cells: list[str], *below: list[str]) -> bool:
    return (
        all(
            len(cell) < 16
            and not _FIGURE.match(cell)
            and (cell[0] in "([" or all(_FIGURE.match(c) for c in under))
            for cell, *under in zip(cells, *below, strict=True)
            if cell
        )
        and not cells[0].isalnum()
    )


def _is_total(columns: list[Column], cells: list[str]) -> bool:
    """A firm may be called Total, so the word is not enough: the row must have gaps, or add up."""
    label = next(cell for cell in cells if cell)
    if not (_MAYBE_TOTAL.fullmatch(label) and _only_figures_follow(cells)):
        return False
    if not all(cells) and label.lower().rstrip(":：") in ("total", "sum", "average", "平均"):
        return True
    for column, cell in zip(columns, cells, strict=True):
        for mark in ".,":
            if total := read_number(cell, mark):
                numbers = (read_number(value, mark) for value in column.values)
                whole = np.dot([float(number.text) if number else 0 for number in numbers], column.counts())
                if whole and np.isclose(whole, 2 * float(total.text), rtol=1e-3):
                    return True
    return False
