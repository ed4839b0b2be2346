"""Reading CSV and TSV files."""

import codecs
import csv
import mmap
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import duckdb

from everask.errors import EveraskError
from everask.query.sql_text import text
from everask.sources.tables.grids import Grid, Source
from everask.sources.tables.sheets import too_large
from everask.sources.tables.staging import Staging, cell_names, read_csv
from everask.text_files import likely_encodings

MAX_BYTES = 4 * 2**30
_HEAD, _CHUNK = 100, 2**22
_DECIMAL = re.compile(r"(-?[\d.]+(,\d+)?)?\s*")


def delimited_sources(path: Path, db: Staging) -> list[Source]:
    if path.stat().st_size > MAX_BYTES:
        raise too_large(path, f"{MAX_BYTES // 2**30} GB")
    return [Source(path.stem, path, partial(_grid, path, db))]


def _telling_bytes(path: Path) -> bytes:
    """Whole lines, from the first that say something of the encoding."""
    with path.open("rb") as file:
        start = file.read(_CHUNK) + file.readline()
        later = iter(lambda: file.read(_CHUNK) + file.readline(), b"")
        return next((chunk for chunk in later if not chunk.isascii()), start) if start.isascii() else start


def _grid(path: Path, db: Staging, chosen: str | None) -> Grid:
    telling = _telling_bytes(path)
    encodings = [chosen] if chosen else likely_encodings(telling, path)
    file = _TextFile(path, encodings[0])
    try:
        table, width, ends_open = file.read_into(db)
    except UnicodeError as error:
        raise EveraskError(
            f"{path} is cut off, or is not all in {encodings[0]} ({error}). Export it again, as CSV UTF-8."
        ) from error
    letters = (
        [set(telling.decode(encoding, "ignore")) for encoding in encodings] if encodings[1:] else [set()]
    )
    unsure = "".join(sorted(filter(str.isalnum, letters[0] - set.intersection(*letters))))
    return Grid(db, table, width, str(path), path, file.delimiter, encodings, unsure, ends_open)


class _TextFile:
    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding, self.delimiter, self._quoted = path, encoding, "", True
        self._text = path
        """The file in UTF-8."""

    def _lines(self) -> Iterator[str]:
        with self._text.open(encoding="utf-8", newline="") as file:
            yield file.readline().lstrip("\ufeff")
            yield from file

    def read_into(self, db: Staging) -> tuple[str, int, bool]:
        if not codecs.lookup(self._encoding).name.startswith(("utf-8", "ascii")):
            self._text = db.fresh_file()
            with (
                self._path.open(encoding=self._encoding, newline="") as original,
                self._text.open("w", encoding="utf-8", newline="") as copy,
            ):
                shutil.copyfileobj(original, copy)
        start = list(islice(self._lines(), 60))
        best = max("\t;,|", key=partial(_regularity, start))
        is_one_column = best not in start[0] and all(map(_DECIMAL.fullmatch, start[1:]))
        self.delimiter = best if _regularity(start, best)[0] and not is_one_column else ""
        is_regular, ends_open = self._scan()
        if self.delimiter == "\t":
            self._quoted = self._quotes_whole_cells()
        found = self._read_by_duckdb(db) if is_regular and self._quoted else None
        return *(found or db.grid(row for _, row in self._rows())), ends_open

    def _scan(self) -> tuple[bool, bool]:
        """Whether DuckDB would read the rows after the first few as Python does; and if the last is unended."""
        if not self._text.stat().st_size:
            return False, False
        with self._text.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = sum(map(len, islice(file, _HEAD))) - 1
            end = len(content) - len(tail := content[-100:]) + len(tail.rstrip())
            # DuckDB passes over empty lines, which part tables, and keeps a quote that follows a space.
            has_returns, has_quotes = (content.find(sign, start) >= 0 for sign in (b"\r", b'"'))
            signs = [b"\n\r" if has_returns else b"\n\n", *[f'{self.delimiter} "'.encode()] * has_quotes]
            is_regular = bool(self.delimiter) and all(content.find(sign, start, end) < 0 for sign in signs)
            return is_regular and start < end, not tail.endswith((b"\n", b"\r"))

    def _quotes_whole_cells(self) -> bool:
        """Most TSV has no quoting, so that "Big" Al, or a lone quote for inches or ditto, is just text."""
        try:
            for _, row in self._rows():
                if any("\t" in cell and "\n" in cell for cell in row):
                    return False
        except EveraskError:
            return False
        return True

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each with the line that it ends on."""
        reader = csv.reader(
            self._lines(),
            delimiter=self.delimiter or "\0",
            skipinitialspace=True,
            strict=True,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
        )
        line = 0
        try:
            for row in reader:
                yield (line := reader.line_num), row
        except csv.Error as error:
            raise EveraskError(
                f"{self._path}, line {line + 1}: a quote is misplaced or never closed, or a cell is too long "
                f"({error}). Correct that row, or export the file again."
            ) from error

    def _read_by_duckdb(self, db: Staging) -> tuple[str, int] | None:
        """Several times faster, where every row after the first few has the same number of cells."""
        head = list(islice(self._rows(), _HEAD))
        line, size = head[-1][0], len(head[-1][1])
        if size < 2 or line != _HEAD:
            return None
        table, width = db.grid(row for _, row in head)
        for name in cell_names(size)[width:]:
            db.rows(f"ALTER TABLE {table} ADD COLUMN {name} VARCHAR")
        options = f"delim={text(self.delimiter)}, skip={line}, strict_mode=true"
        rest = read_csv(self._text, cell_names(size), options)
        try:
            db.rows(f"INSERT INTO {table} BY NAME SELECT '{size}' AS cells, * FROM {rest}")
        except (duckdb.InvalidInputException, duckdb.IOException):
            return None
        return table, max(width, size)


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many lines split into the same number of cells. csv.Sniffer is misled by titles and decimal commas."""
    unquoted = re.sub(r'"[^"\t]*"', "", "".join(lines)).splitlines()
    widths = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
    return max(((lines, width) for width, lines in widths.items()), default=(0, 0))
