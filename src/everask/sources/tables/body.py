"""The lines under a header, as the steps that sort data from the rest need to see them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from everask.sources.tables import numbers, words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.grids import Block
from everask.sources.tables.header_rows import Row, is_figure
from everask.sources.tables.sheets import UNSAVED

Flags = NDArray[np.bool_]
Rows = NDArray[np.int64]
"""Positions in a body, from 0."""
SAMPLE, _ENDS = 2_000, 200


class Body:
    def __init__(self, block: Block, table: Table, columns: list[Column]) -> None:
        """`columns` are the table's, in the block's order."""
        self.block, self.table, self.columns, self.db = block, table, columns, table.db
        self.cells, self.size = block.cells, max(block.last - block.first + 1, 0)
        spread = range(0, self.size, self.size // _ENDS if self.size > SAMPLE else 1)
        some = {*spread, *range(_ENDS), *range(self.size - _ENDS, self.size)}
        self.sample = self.fetch([row for row in some if 0 <= row < self.size])
        """All of a short table; of a long one, both ends and some rows between."""
        self.filled = block.filled
        self.is_data: Flags = np.asarray(self.filled.any(axis=1))

    @property
    def rows(self) -> Rows:
        """Those that are still taken for data."""
        return np.flatnonzero(self.is_data)

    def fetch(self, rows: list[int]) -> dict[int, Row]:
        first, positions = self.block.first, self.block.positions
        found = self.block.grid.fetch(first + row for row in rows)
        return {line - first: [cells[at] for at in positions] for line, cells in found.items()}

    def where(self, condition: str, *arguments: object) -> list[int]:
        return self.db.values(
            f"SELECT line - {self.block.first} FROM {self.block.body} WHERE {condition}", *arguments
        )

    def arrays(self, expressions: list[str]) -> NDArray[np.float64]:
        """A row for each line, and a column for each expression."""
        named = ", ".join(f"{sql} AS e{at}" for at, sql in enumerate(expressions))
        return np.stack(self.db.arrays(f"SELECT {named} FROM {self.block.body}"), axis=1)

    def test(self, test: str) -> Flags:
        """Of every cell, which stands in for the braces."""
        return self.arrays([f"coalesce({test.replace('{}', cell)}, false)" for cell in self.cells]).astype(
            bool
        )

    def listed(self, rows: set[int]) -> str:
        """As the user would number them."""
        return ", ".join(str(self.block.first + row) for row in sorted(rows)[:5]) + "..." * (len(rows) > 5)

    @cached_property
    def _examples(self) -> list[list[str]]:
        columns = zip(*self.sample.values(), strict=True)
        return [
            [c for c in cells[:: len(cells) // _ENDS + 1] if c and c not in words.MISSING]
            for cells in columns
        ]

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds mostly numbers, dates or times."""
        return [
            2 * sum(is_figure(cell) or _is_amount(cell) for cell in cells) > len(cells)
            for cells in self._examples
        ]

    @cached_property
    def amounts(self) -> list[int]:
        """The columns that a total row would add up."""
        return [
            at
            for at, column in enumerate(self.columns)
            if self.numeric[at] and column.header.is_figure and any(map(_is_amount, self._examples[at]))
        ]


def _is_amount(cell: str) -> bool:
    return cell == UNSAVED or any(numbers.read_number(cell, mark) for mark in numbers.MARKS)
