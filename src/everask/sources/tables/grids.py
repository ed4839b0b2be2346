"""A sheet's cells in DuckDB, and the rectangle of them that holds one table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.sources.tables.headers import Header
from everask.sources.tables.sheets import MAX_CELLS, MAX_COLUMNS, ForeignKey, too_large
from everask.sources.tables.staging import Staging, cell_names


@dataclass(eq=False)
class Grid:
    """Line `n` of the sheet is the row of `table` whose `rowid` is `n - 1`."""

    db: Staging
    table: str
    width: int
    origin: str
    path: Path
    delimiter: str = ""
    encodings: list[str] = field(default_factory=list)
    """The one that it was read in, then others that are about as likely."""
    unsure_letters: str = ""
    """Those that the other encodings would read differently."""
    ends_open: bool = False
    """Whether its last line has no line end."""
    hidden_columns: frozenset[int] = frozenset()
    headers: list[str] | None = None
    """Of a database's table, whose every row is data."""
    key: tuple[str, ...] = ()
    references: tuple[ForeignKey, ...] = ()
    height: int = field(init=False)
    _fetched: dict[int, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.height = self.db.value(f"SELECT count(*) FROM {self.table}")
        if self.width > MAX_COLUMNS:
            raise too_large(self.origin, f"{MAX_COLUMNS:,} columns")
        if self.height * self.width > MAX_CELLS:
            raise too_large(self.origin, f"{MAX_CELLS:,} cells")

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """For each line and column, whether the cell holds anything."""
        tests = ", ".join(f"NOT is_blank({cell}) AS {cell}" for cell in cell_names(self.width))
        return np.stack(self.db.arrays(f"SELECT {tests} FROM {self.table}")).astype(bool, copy=False).T

    @property
    def text_bytes(self) -> int:
        """The size of its file, without the last line end."""
        with self.path.open("rb") as file:
            start = file.seek(max(self.path.stat().st_size - 4, 0))
            return start + len(file.read().rstrip(b"\r\n\0"))

    @property
    def lines(self) -> str:
        return f"(SELECT rowid + 1 AS line, * FROM {self.table})"

    def fetch(self, lines: Iterable[int]) -> dict[int, list[str]]:
        """The tidied cells of those lines that exist."""
        wanted, cells = sorted(lines), ", ".join(cell_names(self.width))
        tidied = f"list_transform([{cells}], lambda cell: replace(coalesce(tidy(cell), ''), chr(10), ' '))"
        if missing := sorted({line for line in wanted if 0 < line <= self.height} - self._fetched.keys()):
            rowids = ", ".join(str(line - 1) for line in missing)
            is_run = missing[-1] - missing[0] == len(missing) - 1
            wanted_rows = f"BETWEEN {missing[0] - 1} AND {missing[-1] - 1}" if is_run else f"IN ({rowids})"
            self._fetched.update(
                self.db.rows(f"SELECT rowid + 1, {tidied} FROM {self.table} WHERE rowid {wanted_rows}")
            )
        return {line: self._fetched[line] for line in wanted if line in self._fetched}


@dataclass(frozen=True)
class Source:
    """A sheet, or a database's table, that is known by name and not yet read."""

    name: str
    path: Path
    read: Callable[[str | None], Grid]
    """Given the encoding, if the user chose one."""
    is_aside: bool = False
    """Left out unless the mapping says otherwise."""
    is_view: bool = False


@dataclass(eq=False)
class Block:
    grid: Grid
    name: str
    positions: list[int]
    """Its columns in the grid."""
    headers: list[Header]
    header_row: int
    header_rows: int
    first: int
    last: int
    """The first and last line that may be data."""
    title: str = ""
    captions: list[str] = field(default_factory=list)
    """Every cell above the header."""
    footnotes: list[str] = field(default_factory=list)
    doubtful_end: int = 0
    """The line that was taken for the next table's header, if it may be more data."""

    @property
    def cells(self) -> list[str]:
        return [f"c{position}" for position in self.positions]

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self.grid.filled[self.first - 1 : self.last, self.positions]

    @property
    def body(self) -> str:
        return f"(FROM {self.grid.lines} WHERE line BETWEEN {self.first} AND {self.last})"
