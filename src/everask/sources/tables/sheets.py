"""What a reader makes of a file: sheets of cells, each as the text that a person would type for it."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from everask.errors import EveraskError

MAX_CELLS, MAX_COLUMNS = 300_000_000, 1000

# What a workbook or database knows of a cell beyond its text travels as a character for private use.
EXACT = "\ue000"
"""Before a fraction that the file stores as a number, so that its point is a decimal point."""
DITTO = "\ue001"
"""A whole cell, covered by a merged cell above it."""
UNSAVED = "\ue002"
"""A whole cell, whose formula has no saved value."""

Rows = Iterator[Sequence[str]]


class ForeignKey(NamedTuple):
    """One that a database declares. Without `targets`, it means the other table's primary key."""

    columns: tuple[str, ...]
    table: str
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    name: str
    path: Path
    origin: str
    """The file, and the sheet or table in it, for messages."""
    rows: Callable[[], Rows]
    """From the sheet's first row and column, so that row numbers are the user's."""
    is_aside: bool = False
    """Hidden, or notes about the other sheets: left out unless the mapping says otherwise."""
    hidden_columns: Callable[[], frozenset[int]] = frozenset
    """Their positions, from 0. Called after `rows` has been read."""


def too_large(origin: object, limit: str) -> EveraskError:
    return EveraskError(f"{origin} is past the limit of {limit}. Export only the rows and columns you need.")


def cell_text(cell: object) -> str:
    """Fifteen digits are all that a spreadsheet shows of a float; the rest is noise."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{EXACT}{cell:.15g}"
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(timespec="seconds")
    return "" if cell is None or isinstance(cell, bytes) else str(cell)
