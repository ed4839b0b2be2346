"""Workbooks as sheets of text, each cell worded as what it means and not as it is displayed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from everask.errors import EveraskError
from everask.sources.tables.sheets import DITTO, Rows, Sheet
from everask.sources.tables.workbooks.ods import ods_tabs
from everask.sources.tables.workbooks.parts import Grid, Merge, Tab, origin_of
from everask.sources.tables.workbooks.xls import xls_tabs
from everask.sources.tables.workbooks.xlsx import xlsx_tabs

_READERS = {".xlsx": xlsx_tabs, ".xlsm": xlsx_tabs, ".xls": xls_tabs, ".ods": ods_tabs}

_NOTES = re.compile(r"read ?me|about|instructions|cover|(填表|使用)?说明|封面", re.IGNORECASE)
_DEFAULT_NAME = re.compile(r"(sheet|tabelle|feuil|hoja|工作表) ?\d*", re.IGNORECASE)


def workbook_sheets(path: Path) -> list[Sheet]:
    """The worksheets of a file with one of `formats.WORKBOOKS`, as it is now.

    Damage raises EveraskError, here or in `rows`. A file that cannot be opened raises OSError.
    """
    reader, content = _READERS[path.suffix.lower()], path.read_bytes()
    with _reporting_damage(path):
        tabs = reader(path, content)
    names = [tab.name for tab in tabs]
    for index, name in enumerate(names):
        if _DEFAULT_NAME.fullmatch(name):
            names[index] = f"{path.stem} {name}" if path.stem in names else path.stem
    return [
        _sheet(path, name, tab, is_notes=bool(tabs[1:] and _NOTES.fullmatch(name)))
        for name, tab in zip(names, tabs, strict=True)
    ]


def _sheet(path: Path, name: str, tab: Tab, is_notes: bool) -> Sheet:
    hidden: set[int] = set()

    def rows() -> Rows:
        with _reporting_damage(path):
            grid = tab.read()
            for columns in grid.hidden_columns:
                hidden.update(range(columns.start, min(columns.stop, grid.width)))
            yield from _with_merges(grid) if grid.merges else grid.rows

    origin = origin_of(path, tab.name)
    return Sheet(name, path, origin, rows, tab.is_hidden or is_notes, lambda: frozenset(hidden))


def _with_merges(grid: Grid) -> Rows:
    """A covered cell may still hold the value that it had before the merge, which nobody sees."""
    starting = defaultdict(list)
    for merge in grid.merges:
        starting[merge.rows.start].append(merge)
    current: list[Merge] = []
    for index, row in enumerate(grid.rows):
        current = [merge for merge in current + starting.pop(index, []) if index in merge.rows]
        for rows, columns in current:
            for column in range(columns.start, min(columns.stop, grid.width)):
                if column > columns.start:
                    row[column] = ""
                elif index > rows.start:
                    row[column] = DITTO
        yield row


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (EveraskError, MemoryError, ImportError):
        raise
    except BaseException as error:
        # Bad bytes fail the parsers in any way at all, and a Rust panic is not even an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise EveraskError(
            f"{path} is damaged, needs a password or is not what its suffix says ({error}). "
            "Open it, and save it again as .xlsx or .csv without a password."
        ) from error
