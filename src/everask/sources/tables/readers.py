"""Opening each kind of file as sheets of rows of text."""

import csv
import datetime
import re
import sqlite3
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from everask.errors import EveraskError
from everask.sources.tables.model import Reference
from everask.text_files import encoding_of

MAX_BYTES = 500 * 2**20
MAX_CELLS = 30_000_000

Rows = Iterator[Sequence[str]]
_NOTES = re.compile(r"read ?me|about|instructions|cover|(填表|使用)?说明|封面", re.IGNORECASE)
_DEFAULT_SHEET = re.compile(r"(sheet|tabelle|feuil|hoja|工作表) ?\d*", re.IGNORECASE)


class Exact(str):
    """A number that the file stores as one, so that its point is a decimal point."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    name: str
    path: Path
    origin: str
    rows: Callable[[], Rows]
    delimiter: str = ""
    notes: tuple[str, ...] = ()
    is_aside: bool = False
    """Hidden, or notes about the other sheets: left out unless the mapping says otherwise."""
    is_database: bool = False
    key: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()


def too_large(origin: object, limit: str) -> EveraskError:
    return EveraskError(f"{origin} is past the limit of {limit}. Export only the rows and columns you need.")


def sheets_of(path: Path) -> list[Sheet]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise EveraskError(f"{path} is not a table. Give one of these: {', '.join(SUFFIXES)}.")
    try:
        if reader is not _database and path.stat().st_size > MAX_BYTES:
            raise too_large(path, f"{MAX_BYTES // 2**20} MB")
        return reader(path)
    except OSError as error:
        raise EveraskError(
            f"{path} cannot be read: {error.strerror or error}. Check the path and its permissions."
        ) from error


def _delimited(path: Path) -> list[Sheet]:
    encoding = encoding_of(path.read_bytes(), path)

    def lines() -> Iterator[str]:
        with path.open(encoding=encoding, newline="") as file:
            yield file.readline().lstrip("\ufeff")
            yield from file

    start = list(islice(lines(), 60))
    delimiter = max("\t;,|", key=partial(_regularity, start))

    def rows() -> Rows:
        reader, line = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True), 1
        try:
            for row in reader:
                yield row
                line = reader.line_num + 1
        except (csv.Error, UnicodeError) as error:
            raise EveraskError(
                f"{path}, line {line}: a quote is misplaced or never closed, or a cell is too long ({error}). "
                "Correct that row, or export the file again."
            ) from error

    # The encoding of a file with few accented letters is a guess, so the user is told.
    guess = f"read as {encoding}; if its text looks wrong, save it as CSV UTF-8 with a byte-order mark"
    notes = () if encoding.startswith(("utf", "ascii")) else (guess,)
    found = delimiter if _regularity(start, delimiter)[0] else ""
    return [Sheet(path.stem, path, str(path), rows, found, notes)]


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many lines split into the same number of cells. csv.Sniffer is misled by titles and decimal commas."""
    unquoted = re.sub(r'"[^"]*"', "", "".join(lines)).splitlines()
    widths = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
    return max(((lines, width) for width, lines in widths.items()), default=(0, 0))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else Exact(f"{cell:.15g}")
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(timespec="seconds")
    return "" if cell is None or isinstance(cell, bytes) else str(cell)


def _check_unpacked_size(path: Path) -> None:
    """calamine allocates a sheet's whole rectangle at once, and ends the process if it cannot."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
            raise too_large(path, f"{2 * MAX_BYTES // 2**20} MB unpacked")
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            width = sum((c - 64) * 26**i for i, c in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > 2 * MAX_CELLS:
                last = (corner[1] + corner[2]).decode()
                raise too_large(f"{path}, with a sheet that reaches cell {last},", f"{MAX_CELLS:,} cells")


def _workbook(path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    knows_merges = path.suffix.lower() != ".ods"

    def damaged(error: Exception) -> EveraskError:
        return EveraskError(
            f"{path} is damaged, needs a password or is not what its suffix says ({error}). "
            "Open it, and save it again as .xlsx or .csv without a password."
        )

    def rows(name: str) -> Rows:
        try:
            with CalamineWorkbook.from_path(path) as book:
                sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
        except CalamineError as error:
            raise damaged(error) from error
        cells: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        # A cell merged downwards holds for each of its rows.
        for (top, left), (bottom, _) in (knows_merges and sheet.merged_cell_ranges) or ():
            for row in cells[top + 1 : bottom + 1]:
                row[left : left + 1] = cells[top][left : left + 1]
        return ([_text(cell) for cell in row] for row in cells)

    try:
        if zipfile.is_zipfile(path):
            _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as book:
            found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise damaged(error) from error
    names = [sheet.name for sheet in found]
    for index, name in enumerate(names):
        if _DEFAULT_SHEET.fullmatch(name):
            names[index] = f"{path.stem} {name}" if path.stem in names else path.stem
    return [
        Sheet(
            name,
            path,
            f'{path}, sheet "{sheet.name}"',
            partial(rows, sheet.name),
            is_aside=sheet.visible != SheetVisibleEnum.Visible or bool(found[1:] and _NOTES.fullmatch(name)),
        )
        for name, sheet in zip(names, found, strict=True)
    ]


def _database(path: Path) -> list[Sheet]:
    def query(sql: str, *arguments: str) -> Iterator[Any]:
        try:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
                database.text_factory = partial(bytes.decode, errors="replace")
                yield from database.execute(sql, arguments)
        except sqlite3.Error as error:
            raise EveraskError(
                f"{path} cannot be read as a SQLite database ({error}). Check the file, or export it as CSV."
            ) from error

    def rows(name: str) -> Rows:
        yield [header for (header,) in query("SELECT name FROM pragma_table_xinfo(?)", name)]
        quoted = name.replace('"', '""')
        yield from ([_text(cell) for cell in row] for row in query(f'SELECT * FROM "{quoted}"'))

    def sheet(name: str) -> Sheet:
        key = tuple(
            row[0] for row in query("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", name)
        )
        single = (
            'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?) GROUP BY id HAVING count(*) = 1'
        )
        references = tuple(Reference(*row) for row in query(single, name))
        origin = f'{path}, table "{name}"'
        return Sheet(
            name, path, origin, partial(rows, name), is_database=True, key=key, references=references
        )

    # Views repeat the tables' facts, and a search index keeps its parts in tables named after it.
    listed = list(query("SELECT name, rootpage FROM sqlite_master WHERE type = 'table' ORDER BY name"))
    internal = ("sqlite_", *(f"{name}_" for name, page in listed if not page))
    return [sheet(name) for name, page in listed if page and not name.startswith(internal)]


_READERS = {
    **dict.fromkeys((".csv", ".tsv"), _delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".sqlite", ".sqlite3", ".db"), _database),
}
SUFFIXES = tuple(_READERS)
