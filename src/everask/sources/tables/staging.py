"""The DuckDB session in which files become tables. Python decides; DuckDB does the work on each cell."""

import csv
import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from everask.errors import EveraskError
from everask.query.sql_text import text
from everask.sources.tables.sheets import DITTO, EXACT

_SAMPLED_ROWS, _MOST_SHAPES = 10_000, 100
_MEMORY = "1500MB"
"""Past this, DuckDB works on disk."""
_INVISIBLE = rf"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\x{{ad}}\x{{200b}}\x{{feff}}{EXACT}{DITTO}]"
_SPACES = r"[\t \x{a0}\x{2000}-\x{200a}\x{202f}\x{3000}]+"
UNTIDY = r'^="|^ | $|  |[^ -~\x{4e00}-\x{9fff}]'
_UNQUOTED = r"""regexp_replace(cell, '^="(.*)"$', '\1')"""  # as exports keep a code's zeros from Excel
_MACROS = {
    "is_untidy(cell)": f"regexp_matches(cell, '{UNTIDY}')",
    # Single spaces and line breaks, composed accents, and nothing invisible; NULL if nothing is left.
    "tidy(cell)": rf"""CASE WHEN is_untidy(cell) THEN nullif(trim(regexp_replace(regexp_replace(
        nfc_normalize(regexp_replace({_UNQUOTED}, '{_INVISIBLE}', '', 'g')), '{_SPACES}', ' ', 'g'),
        ' ?[\n-\r][\n-\r ]*', chr(10), 'g'), ' ' || chr(10)), '') ELSE nullif(cell, '') END""",
    "is_blank(cell)": """CASE WHEN cell < '!' OR cell = '\xa0' OR cell = '\u3000'
        THEN trim(cell, ' \t\r\n\xa0\u3000') = '' ELSE cell IS NULL END""",
    "unless_among(cell, listed)": "list_filter([cell], lambda c: NOT list_contains(listed, c))[1]",
    # Cells that differ only in their digits are read alike, so each shape is studied once.
    "shape(cell)": "translate(cell, '012345678０１２３４５６７８', '999999999９９９９９９９９９')",
    "narrow(cell)": "translate(cell, '０１２３４５６７８９．，：／－＋（）', '0123456789.,:/-+()')",
    # The same but for letter case, width, the style of quotes and dashes, and a closing full stop.
    "folded(cell)": """lower(CASE WHEN strlen(cell) = length(cell) THEN rtrim(cell, '.')
        ELSE rtrim(translate(narrow(cell), '‘’“”–—−', '''''""---'), '.') END)""",
}


class Staging:
    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self._connection, self._scratch, self._numbers = connection, scratch, count()

    def fresh_name(self) -> str:
        return f"t{next(self._numbers)}"

    def fresh_file(self) -> Path:
        return self._scratch / f"{self.fresh_name()}.csv"

    def rows(self, sql: str, *arguments: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, arguments).fetchall()

    def row(self, sql: str, *arguments: object) -> tuple[Any, ...]:
        return self.rows(sql, *arguments)[0]

    def value(self, sql: str, *arguments: object) -> Any:
        return self.row(sql, *arguments)[0]

    def values(self, sql: str, *arguments: object) -> list[Any]:
        return [value for (value,) in self.rows(sql, *arguments)]

    def arrays(self, sql: str) -> list[NDArray[Any]]:
        """One for each column, none of which may hold NULL."""
        return [np.asarray(array) for array in self._connection.execute(sql).fetchnumpy().values()]

    def table(self, select: str, *arguments: object) -> str:
        self.rows(f"CREATE TABLE {(name := self.fresh_name())} AS {select}", *arguments)
        return name

    def view(self, select: str) -> str:
        self.rows(f"CREATE VIEW {(name := self.fresh_name())} AS {select}")
        return name

    def table_of(self, **arrays: NDArray[Any]) -> str:
        self._connection.register("arrays", arrays)
        name = self.table("FROM arrays")
        self._connection.unregister("arrays")
        return name

    def tidied(self, cells: Sequence[str]) -> list[str]:
        return self.values("SELECT coalesce(tidy(unnest(?::VARCHAR[])), '')", list(cells))

    def grid(self, rows: Iterable[Sequence[str]]) -> tuple[str, int]:
        """A table with each row's number of `cells`, then `c0`, `c1` and so on; and the number of those."""
        path, width = self.fresh_file(), 1

        def measured() -> Iterator[list[object]]:
            nonlocal width
            for row in rows:
                filled = len(row)
                while filled > width and not row[filled - 1].strip():
                    filled -= 1
                width = max(width, filled)
                yield [len(row), *row[:filled]]

        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file, lineterminator="\r\n").writerows(measured())
        options = "delim=',', new_line='\\r\\n', null_padding=true, parallel=false, max_line_size=16000000"
        name = self.table(f"FROM {read_csv(path, ['cells', *cell_names(width)], options)}")
        path.unlink()
        return name, width


def telling_cells(db: Staging, relation: str, items: str, size: int) -> str:
    """As `tallied`; but of a long table only a sample, and the cells whose shapes the sample lacks."""
    if size <= _SAMPLED_ROWS:
        return tallied(relation, items)
    some = db.table(
        f"FROM {tallied(f'(FROM {relation} WHERE line % {size // _SAMPLED_ROWS * 2 + 1} = 0)', items)}"
    )
    shapes = db.values(f"SELECT DISTINCT shape(cell) FROM {some} WHERE cell IS NOT NULL LIMIT {_MOST_SHAPES}")
    known = "|".join(_pattern(shape) for shape in shapes if shape.isprintable())
    rest = f"(FROM (SELECT {items} AS cell FROM {relation}) WHERE NOT regexp_full_match(cell, {text(known)}))"
    return f"(FROM {some} UNION ALL FROM {tallied(rest, 'cell')})"


def _pattern(shape: str) -> str:
    """It leaves out a leading zero where that tells a code from a number, or 0.123 from a thousand."""
    first = "[1-9]" if re.fullmatch(r"9[9 ]+|9[.,]999", shape) else ""
    return first + "".join(r"\d" if sign == "9" else f"\\x{{{ord(sign):x}}}" for sign in shape[bool(first) :])


def path_text(path: Path) -> str:
    """DuckDB takes paths in UTF-8, whatever the locale."""
    return os.fsencode(path.absolute()).decode(errors="replace")


def tallied(relation: str, items: str) -> str:
    """Each distinct `cell` with its number `n`, so that work is done once for each."""
    return f"(SELECT cell, count(*) AS n FROM (SELECT {items} AS cell FROM {relation}) GROUP BY cell)"


def cell_names(width: int) -> list[str]:
    return [f"c{position}" for position in range(width)]


def read_csv(path: Path, columns: Sequence[str], options: str) -> str:
    """As text, with nothing left to DuckDB's own guesses."""
    types = ", ".join(f"{name}: 'VARCHAR'" for name in columns)
    fixed = "auto_detect=false, header=false, hive_partitioning=false, quote='\"', escape='\"'"
    return f"read_csv({text(glob.escape(path_text(path)))}, columns={{{types}}}, {fixed}, {options})"


@contextmanager
def staging(folder: Path, files: Sequence[Path]) -> Iterator[Staging]:
    """It can reach `folder` and these files, and nothing else: a DuckDB file's views are a user's own SQL."""
    if "?" in path_text(folder):
        raise EveraskError(
            f'Tables cannot be stored under a path with "?", as {folder} is. Choose another workspace.'
        )
    settings: dict[str, Any] = {"autoload_known_extensions": False, "autoinstall_known_extensions": False}
    with (
        TemporaryDirectory(dir=folder) as scratch,
        closing(duckdb.connect(config=settings | {"memory_limit": _MEMORY})) as connection,
    ):
        allowed = [path_text(path) + ending for path in files for ending in ("", ".wal")]
        # DuckDB looks for a database's log before any question mark in its path, as in a URL.
        allowed += [path_text(path).replace("?", ".wal?", 1) for path in files]
        allowed += [glob.escape(path) for path in allowed]
        connection.execute(f"SET temp_directory = {text(path_text(Path(scratch, 'spilled')))}")
        connection.execute("SET allowed_paths = ?", [allowed])
        connection.execute(
            "SET allowed_directories = ?", [[path_text(folder), glob.escape(path_text(folder))]]
        )
        connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        connection.execute("SET enable_external_access = false")
        for signature, body in _MACROS.items():
            connection.execute(f"CREATE MACRO {signature} AS {body}")
        try:
            yield Staging(connection, Path(scratch).absolute())
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except duckdb.IOException as error:
            raise OSError(str(error)) from error
