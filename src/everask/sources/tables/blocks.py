"""Finding the tables on a sheet, side by side or one below another."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from everask.errors import EveraskError
from everask.sources.tables import words
from everask.sources.tables.corrections import Entry
from everask.sources.tables.grids import Block, Grid
from everask.sources.tables.header_rows import (
    Row,
    figures_in,
    has_groups_above,
    header_index,
    headers_of,
    is_figure,
    known_headers,
    looks_like_data,
    rows_taken,
)
from everask.sources.tables.headers import Header, squeezed
from everask.sources.tables.periods import are_periods

_SEARCHED_ROWS, _MOST_SUSPECTS, _NEARBY = 40, 2_000, 4


class _Extent(NamedTuple):
    """Of the filled cells of a column, or of several."""

    cells: int
    first: int
    last: int


def blocks_of(grid: Grid, name: str, entry: Entry) -> list[Block]:
    if grid.headers is not None:
        positions = list(range(len(grid.headers)))
        for position in positions[grid.width :]:
            grid.db.rows(f"ALTER TABLE {grid.table} ADD COLUMN c{position} VARCHAR")
        grid.width, headers = len(positions), [grid.db.tidied(grid.headers)]
        return [Block(grid, name, positions, headers_of(headers, grid.width), 0, 0, 1, grid.height)]
    lines = (np.flatnonzero(column) + 1 for column in grid.filled.T)
    extents = {at: _Extent(len(own), int(own[0]), int(own[-1])) for at, own in enumerate(lines) if len(own)}
    may_split = entry.chosen.get("split", True)
    blocks: list[Block] = []
    for positions in _strips(grid, extents) if may_split else filter(None, [list(extents)]):
        strip = _Strip(grid, positions, max(extents[at].last for at in positions))
        start: int | None = min(extents[at].first for at in positions)
        while start is not None:
            block = strip.block_from(start, name, None if blocks else entry)
            start = strip.next_table(block) if block and may_split else None
            if block and start:
                block.last = start - 1
            if block and (block.first <= block.last or not blocks):
                blocks.append(_without_empty_columns(block))
    for above, block in pairwise(blocks):
        is_alike = above.positions == block.positions and not block.title
        if is_alike and "split" not in entry.chosen and not known_headers([h.text for h in block.headers]):
            above.doubtful_end = block.header_row
        block.name = f"{name}/{block.title or block.headers[0].text}"
    return blocks


def _strips(grid: Grid, extents: dict[int, _Extent]) -> Iterator[list[int]]:
    """An empty column parts two tables, unless it only spaces out the columns of one."""
    runs = [[at for _, at in run] for _, run in groupby(enumerate(extents), lambda pair: pair[1] - pair[0])]
    strip: list[int] = []
    for run in runs:
        if len(strip) > 1 and len(run) > 1 and _stands_alone(grid, strip, run, extents):
            yield strip
            strip = []
        strip = strip + run
    if strip:
        yield strip


def _stands_alone(grid: Grid, left: list[int], right: list[int], extents: dict[int, _Extent]) -> bool:
    own, other = extents[right[0]], max((extents[at] for at in left), key=lambda extent: extent.cells)
    top = list(grid.fetch(range(own.first, own.first + 3)).values())
    repeats_header = any(row[right[0]] and row[right[0]] in (row[at] for at in left) for row in top[:1])
    begins_with_names = not is_figure(top[-1][right[0]]) and own.cells >= own.last - own.first
    has_only_title = not any(top[0][at] for at in right[1:])
    return begins_with_names and (
        repeats_header or has_only_title or own.last != other.last or own.first > other.first + 3
    )


def _without_empty_columns(block: Block) -> Block:
    """Those without a header, that is, which only a title or another table reaches."""
    is_used = np.asarray(block.filled.any(axis=0))
    for at in reversed([at for at, header in enumerate(block.headers) if not (header.levels or is_used[at])]):
        del block.positions[at], block.headers[at]
    return block


class _Strip:
    """Some neighbouring columns of a sheet, down to the line `last`."""

    def __init__(self, grid: Grid, positions: list[int], last: int) -> None:
        self._grid, self._positions, self._last = grid, positions, last

    def _fetch(self, lines: set[int] | range) -> dict[int, Row]:
        found = self._grid.fetch(line for line in lines if 0 < line <= self._last)
        return {line: [row[at] for at in self._positions] for line, row in found.items()}

    def block_from(self, start: int, name: str, entry: Entry | None) -> Block | None:
        """Only a sheet's first table has an `entry`. Another that has no header is passed over."""
        chosen: dict[str, Any] = entry.chosen if entry else {}
        if (row := chosen.get("header_row")) is not None:
            start = row or start
        top = list(self._fetch(range(start, start + _SEARCHED_ROWS)).values())
        if not top and entry:
            raise EveraskError(f"In the mapping, {entry.heading} header_row is past the last row. Lower it.")
        at = 0 if row is not None else header_index(_up_to_gap(top))
        cells = [cell for cell in top[at] if cell]
        if row is None and looks_like_data(top[at], top[at + 1] if top[at + 1 :] else []):
            if not entry:
                return None
            raise EveraskError(
                f'{self._grid.origin}, row {start + at}: "{", ".join(cells[:4])}" looks like data, not column '
                "names. Add a header row, or put this in the mapping (the workspace's mapping.toml, or a file "
                f"given with --mapping; 0 if there is no header):\n{entry.heading}\nheader_row = {start + at}"
            )
        taken = 0 if row == 0 else chosen.get("header_rows") or rows_taken(top[at:])
        while "header_rows" not in chosen and taken < 3 and has_groups_above(top, at):
            at, taken = at - 1, taken + 1
        headers = headers_of(top[at : at + taken], len(self._positions))
        titles = [cells[0] for above in top[:at] if len(cells := list(filter(None, above))) == 1]
        header_row = start + at if taken else 0
        block = Block(
            self._grid,
            name,
            list(self._positions),
            headers,
            header_row,
            taken,
            start + at + taken,
            self._last,
        )
        block.title, block.captions = (
            "".join(titles[-1:]),
            [cell for above in top[:at] for cell in above if cell],
        )
        return block

    def next_table(self, block: Block) -> int | None:
        """The line on which another begins, with its title."""
        sample = _up_to_gap(list(self._fetch(range(block.first, block.first + 20)).values()))
        columns = [[cell for cell in column if cell] for column in zip(*sample, strict=True)]
        figures = [at for at, cells in enumerate(columns) if cells and is_figure(cells[0])]
        figures = [at for at in figures if 2 * sum(map(is_figure, columns[at][:3])) >= len(columns[at][:3])]
        wordy = " OR ".join(f"c{self._positions[at]} >= ':'" for at in figures) or "false"
        lines = (
            f"SELECT line FROM {block.body} WHERE line > {block.first} AND ({wordy}) LIMIT {_MOST_SUSPECTS}"
        )
        after_gaps = np.flatnonzero(~block.filled[1:].any(axis=1)) + block.first + 2
        suspects = sorted({*self._grid.db.values(lines), *after_gaps[:_MOST_SUSPECTS].tolist()})
        rows = self._fetch({line + step for line in suspects for step in range(-_NEARBY, _NEARBY + 1)})
        for suspect in suspects:
            wide = (line for line in range(suspect, suspect + _NEARBY) if _width(rows.get(line)) > 1)
            if (line := next(wide, None)) is None or not _width(rows.get(line + 1)):
                continue
            above = [n for n in range(line - 1, max(line - 3, block.first), -1) if _width(rows[n])][:1]
            title = next((n for n in above if _width(rows[n]) == 1), None)
            is_apart = not _width(rows[line - 1]) or (title is not None and not _width(rows[title - 1]))
            if [squeezed(cell) for cell in rows[line] if cell] == [squeezed(h.text) for h in block.headers]:
                if title and block.title and block.title not in rows[title]:
                    return title
            elif _is_header(rows[line], rows[line + 1], sample, figures, is_apart):
                return title if title and (title == line - 1 or not _width(rows[title - 1])) else line
        return None


def _width(row: Row | None) -> int:
    return sum(map(bool, row or ()))


def _up_to_gap(rows: list[Row]) -> list[Row]:
    """To the first empty row that follows two wide ones, after which another table may begin."""
    for at in range(2, len(rows)):
        is_table = min(_width(rows[at - 2]), _width(rows[at - 1])) > 1 and not rows[at - 1][0].endswith(":")
        if is_table and not any(rows[at]) and 2 * _width(rows[at - 1]) > max(map(_width, rows)):
            return rows[:at]
    return rows


def _is_header(row: Row, below: Row, sample: list[Row], figures: list[int], is_apart: bool) -> bool:
    cells = [cell for cell in row if cell]
    if len(set(cells)) < len(cells) or cells[0].endswith((":", "：")) or figures_in(row, below):
        return False
    if years := [at for at, cell in enumerate(row) if is_figure(cell)]:
        return (
            is_apart
            and (are_periods([row[at] for at in years]) or known_headers(row) + len(years) == len(cells))
            and not any(are_periods([other[at] for at in years]) for other in (*sample, below))
        )
    row = ["" if cell in words.MISSING or cell.lower() in words.NO_VALUE else cell for cell in row]
    clashes = [row[at] for at in figures if row[at][:1].isalpha() and not any(map(str.isdigit, row[at]))]
    if not is_apart:
        return any(map(is_figure, below)) and (
            len(clashes) > 1 or any(Header(c).has(words.FIGURE) for c in clashes)
        )
    is_new = not any(cell in other for cell in cells for other in sample)
    over_figures = any(cell and is_figure(under) for cell, under in zip(row, below, strict=True))
    goes_on = any(cell and cell == other[at] for at, cell in enumerate(below) for other in sample)
    return is_new and (bool(clashes) or over_figures or (2 - goes_on) * known_headers(row) >= len(cells))
