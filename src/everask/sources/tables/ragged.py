"""Rows of a text file with too many cells, and a last row that was cut off."""

import re

import numpy as np

from everask.errors import EveraskError
from everask.sources.tables.body import Body
from everask.sources.tables.header_rows import is_figure


def check_ends(body: Body) -> None:
    block, grid, table = body.block, body.block.grid, body.table
    if not grid.delimiter or not block.header_rows:
        return
    header = f"line BETWEEN {block.header_row} AND {block.first - 1}"
    width = body.db.value(f"SELECT max(cells::INT) FROM {grid.lines} WHERE {header}")
    if len(spilled := np.flatnonzero(body.filled[:, np.array(block.positions) >= width].any(axis=1))):
        line = block.first + int(spilled[0])
        size = body.db.value(f"SELECT cells FROM {grid.lines} WHERE line = {line}")
        raise EveraskError(
            f"{grid.origin}, row {line} has {size} cells, but the header has {width}. "
            f'Put quotes around the cell that contains "{grid.delimiter}", or name the extra column.'
        )
    if not (grid.ends_open and block.last == grid.height and len(body.rows) > 1):
        return
    before = table.entry.remembered
    has_shrunk = before.get("line_end") and before.get("bytes", 0) > grid.text_bytes
    if has_shrunk or _lacks_cells(body, width) or _ends_in_a_stump(body):
        if before:
            raise EveraskError(
                f"{grid.origin} is cut off in row {block.last}, so the data that was loaded before is kept. "
                "Export or copy the file again; if that row is whole, end it with a line break."
            )
        body.is_data[-1] = False
        table.doubt("cut_off", file=grid.path.name, row=block.last)
    elif _lacks_decimals(body) or _lacks_digits(body):
        table.doubt("maybe_cut", ("show",), body.columns[-1], file=grid.path.name, row=block.last)
        table.doubt("maybe_cut", file=grid.path.name, row=block.last)


def _lacks_cells(body: Body, width: int) -> bool:
    """Unless rows often leave off their empty cells, or this is a note."""
    sizes, last = body.arrays(["cells::INT"])[body.is_data, 0], body.sample[body.size - 1]
    is_note = sum(map(bool, last)) == 1 and " " in last[0] and not body.is_data[-2]
    return bool(sizes[-1] < width and not is_note and (sizes[:-1] < width).mean() < 0.1)


def _last_cells(body: Body) -> list[str]:
    return [row[-1] for row in body.sample.values() if any(row)]


def _ends_in_a_stump(body: Body) -> bool:
    """As Op is, under a column of Open and Closed."""
    *others, last = _last_cells(body)
    is_category = 2 * len(set(others)) < len(others) and all(others) and not is_figure(last)
    return is_category and last not in others and any(other.startswith(last) for other in others)


def _lacks_digits(body: Body) -> bool:
    """As 2024-01-1 does, under dates that are all written in full."""
    *others, last = (re.sub(r"\d", "9", cell) for cell in _last_cells(body))
    is_fixed = len(others) > 1 and len(set(others)) == 1 and bool(re.search("9[-/:]9", others[0]))
    return is_fixed and last != others[0] and bool(last) and others[0].startswith(last)


def _lacks_decimals(body: Body) -> bool:
    *others, last = _last_cells(body)
    has_cents = re.compile(r".*\d[.,]\d\d").fullmatch
    is_export = (
        len(others) > 2 and all(map(has_cents, others)) and any(other.endswith("0") for other in others)
    )
    return is_export and is_figure(last) and not has_cents(last)
