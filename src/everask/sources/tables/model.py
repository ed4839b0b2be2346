"""A table in memory, with what has been decided about it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everask.sources.tables.headers import Header, shortens

Indexes = NDArray[np.int32]


@dataclass
class Entry:
    """One section of the mapping."""

    heading: str
    chosen: dict[str, Any] = field(default_factory=dict)
    """What the user set, which overrides inference."""
    remembered: dict[str, Any] = field(default_factory=dict)
    """What the last load inferred."""


class Join(NamedTuple):
    table: "Table"
    column: "Column"
    rows: Indexes
    """The row that each distinct value of the referring column means, or -1."""


@dataclass(eq=False)
class Column:
    """Row `rows[i]` holds `values[codes[i]]`, so that work is done once for each distinct value.

    An empty cell has no pair, and a list has several.
    """

    header: Header
    values: list[str]
    rows: Indexes
    codes: Indexes
    entry: Entry = field(default_factory=lambda: Entry(""))
    exact: frozenset[str] = frozenset()
    """Values that the file stores as numbers, whose point is no thousands separator."""
    label: str = ""
    type: str = "text"
    strays: frozenset[str] = frozenset()
    """Values that do not fit the type, and stay text."""
    unit: str = ""
    decimal_mark: str = ""
    date_order: str = ""
    separator: str = ""
    join: Join | None = None

    @property
    def left_out(self) -> bool:
        return bool(self.entry.chosen.get("leave_out"))

    @property
    def distinctness(self) -> float:
        return len(self.values) / max(len(self.rows), 1)

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.values))

    def sample(self, size: int = 500) -> list[str]:
        return self.values[:: len(self.values) // size + 1]

    def by_row(self, size: int) -> list[str]:
        """Each row's value, or an empty string."""
        cells = np.full(size, "", object)
        cells[self.rows] = np.array(self.values, object)[self.codes]
        return list(cells)

    def rewrite(self, values: Iterable[str]) -> None:
        """Replace each distinct value. Those that become equal merge, and those that become empty go."""
        seen = defaultdict(count().__next__, {"": -1})
        codes = np.fromiter(map(seen.__getitem__, values), np.int32, len(self.values))[self.codes]
        self.values, self.rows, self.codes = list(seen)[1:], self.rows[codes >= 0], codes[codes >= 0]

    def split(self, separator: str) -> None:
        parts = [value.split(separator) for value in self.values]
        sizes = np.array([len(cell) for cell in parts], np.int32)
        repeats = sizes[self.codes]
        shift = (np.cumsum(sizes) - sizes)[self.codes] - (np.cumsum(repeats) - repeats)
        self.codes = (np.repeat(shift, repeats) + np.arange(repeats.sum())).astype(np.int32)
        self.rows, self.separator = np.repeat(self.rows, repeats), separator
        self.values = [part for cell in parts for part in cell]
        self.rewrite(part.strip() for part in self.values)


class Reference(NamedTuple):
    """A foreign key that a database declares. Without a target column, it means the table's key."""

    column: str
    table: str
    target: str | None


@dataclass(eq=False)
class Table:
    name: str
    origin: str
    """The file, and the sheet or table in it, for messages."""
    file: str
    entry: Entry
    columns: list[Column] = field(default_factory=list)
    lines: Indexes = field(default_factory=lambda: np.zeros(0, np.int32))
    """Each row's number in the file."""
    header_row: int | None = None
    delimiter: str = ""
    declared_key: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    noun: str = ""
    key: list[Column] = field(default_factory=list)
    names: list[Column] = field(default_factory=list)
    other_names: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.lines)

    @property
    def left_out(self) -> bool:
        return bool(self.entry.chosen.get("leave_out"))

    @property
    def kept(self) -> list[Column]:
        return [column for column in self.columns if not column.left_out]

    @property
    def prefix(self) -> str:
        """A short form of the noun, if nearly every header begins with it."""
        firsts = Counter(column.header.words[0] for column in self.columns if len(column.header.words) > 1)
        word, uses = next(iter(firsts.most_common(1)), ("", 0))
        return word if uses > max(0.75 * len(self.columns), 1) and shortens(word, self.noun) else ""

    def place(self, column: Column, value: str) -> str:
        row = column.rows[np.argmax(column.codes == column.values.index(value))]
        return f'{self.origin}, row {self.lines[row]}, column "{column.header.text}"'

    def full_name(self) -> Column | None:
        """The name columns as one."""
        if len(self.names) < 2:
            return next(iter(self.names), None)
        parts = zip(*(column.by_row(self.size) for column in self.names), strict=True)
        rows = np.arange(self.size, dtype=np.int32)
        header = Header(" + ".join(column.header.text for column in self.names))
        joined = Column(header, [_joined(words) for words in parts], rows, rows)
        joined.rewrite(joined.values)
        return joined


def _joined(words: tuple[str, ...]) -> str:
    unspaced = all("\u4e00" <= word[0] <= "\u9fff" for word in words if word)
    return ("" if unspaced else " ").join(filter(None, words))
