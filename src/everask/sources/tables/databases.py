"""Reading SQLite, DuckDB and Parquet files, whose every row is data."""

import glob
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb

from everask.errors import EveraskError
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text
from everask.sources.tables.grids import Grid, Source
from everask.sources.tables.sheets import EXACT, MAX_CELLS, ForeignKey, cell_text
from everask.sources.tables.staging import Staging, path_text

_VIEW_SECONDS = 600
_SHADOW_TABLES = "config content data docsize idx segdir segments stat node parent rowid".split()
"""The endings of the tables in which SQLite keeps a full-text or spatial index."""


def sqlite_sources(path: Path, db: Staging) -> list[Source]:
    def query(sql: str, *arguments: object) -> Iterator[Any]:
        deadline = time.monotonic() + _VIEW_SECONDS
        try:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
                database.text_factory = partial(bytes.decode, errors="replace")
                database.set_progress_handler(lambda: time.monotonic() > deadline, 1_000_000)
                yield from database.execute(sql, arguments)
        except sqlite3.Error as error:
            raise EveraskError(
                f"{path} cannot be read as a SQLite database ({error}). Check the file, or export it as CSV."
            ) from error

    def grid(name: str, encoding: str | None) -> Grid:
        headers = [row[0] for row in query("SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1", name)]
        key = [row[0] for row in query("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", name)]
        parts = query(
            'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq', name
        )
        references = []
        for (_, target), group in groupby(parts, lambda part: part[:2]):
            columns, targets = zip(*(part[2:] for part in group), strict=True)
            references.append(ForeignKey(columns, target, tuple(filter(None, targets))))
        rows = query(f"SELECT * FROM {quoted(name)} LIMIT ?", MAX_CELLS // len(headers) + 1)
        table, width = db.grid(list(map(cell_text, row)) for row in rows)
        origin = f'{path}, table "{name}"'
        return Grid(
            db, table, width, origin, path, headers=headers, key=tuple(key), references=tuple(references)
        )

    def is_readable(name: str) -> bool:
        """A view may need a function, and an index a module, that only its own program has."""
        try:
            return list(query(f"SELECT * FROM {quoted(name)} LIMIT 0")) == []
        except EveraskError:
            return False

    listed = list(
        query("SELECT name, type, rootpage FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1")
    )
    indexes = [name for name, kind, page in listed if kind == "table" and not page]
    shadows = {f"{index}_{ending}" for index in indexes for ending in _SHADOW_TABLES}
    # A full-text table without a table of contents only repeats another table's text.
    copies = {index for index in indexes if all(name != f"{index}_content" for name, _, _ in listed)}
    return [
        Source(
            name,
            path,
            partial(grid, name),
            not page and (name in copies or not is_readable(name)),
            kind == "view",
        )
        for name, kind, page in listed
        if name not in shadows and not name.startswith("sqlite_")
    ]


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        raise EveraskError(
            f"{path} cannot be read as {kind} ({str(error).splitlines()[0]}). Check the file, close any "
            "program that is writing to it, or export it as CSV."
        ) from error


def _as_text(column: str, kind: str) -> str:
    if kind.endswith("]"):
        return f"array_to_string({column}, '; ')"
    if kind in ("FLOAT", "DOUBLE"):
        digits = 7 if kind == "FLOAT" else 15
        return f"'{EXACT}' || CASE WHEN isfinite({column}) THEN printf('%.{digits}g', {column}) END"
    if kind == "INTERVAL":
        return f"'PT0H0M' || epoch({column}) || 'S'"
    return (
        "NULL::VARCHAR"
        if kind == "BLOB"
        else f"{f'{text(EXACT)} || ' * kind.startswith('DEC')}{column}::VARCHAR"
    )


def _typed_grid(db: Staging, relation: str, origin: str, path: Path) -> Grid:
    """Its cells go the way of a sheet's, so that a date kept as text, or an id kept as a number, is understood."""
    columns = [row[:2] for row in db.rows(f"DESCRIBE FROM {relation}")]
    cells = ", ".join(f"{_as_text(quoted(name), kind)} AS c{at}" for at, (name, kind) in enumerate(columns))
    table = db.table(f"SELECT {cells} FROM {relation} LIMIT {MAX_CELLS // len(columns) + 1}")
    return Grid(db, table, len(columns), origin, path, headers=[name for name, _ in columns])


def parquet_sources(path: Path, db: Staging) -> list[Source]:
    def grid(encoding: str | None) -> Grid:
        relation = f"read_parquet({text(glob.escape(path_text(path)))}, hive_partitioning=false)"
        with _reading(path, "Parquet"):
            return _typed_grid(db, relation, str(path), path)

    return [Source(path.stem, path, grid)]


def duckdb_sources(path: Path, db: Staging) -> list[Source]:
    alias = db.fresh_name()

    def grid(schema: str, name: str, encoding: str | None) -> Grid:
        with _reading(path, "a DuckDB database"):
            found = _typed_grid(
                db, f"{alias}.{quoted(schema)}.{quoted(name)}", f'{path}, table "{name}"', path
            )
        constraints = db.rows(
            "SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names "
            "FROM duckdb_constraints() WHERE (database_name, schema_name, table_name) = (?, ?, ?)",
            *(alias, schema, name),
        )
        for kind, columns, table, targets in constraints:
            if kind == "PRIMARY KEY":
                found.key = tuple(columns)
            elif kind == "FOREIGN KEY":
                found.references += (ForeignKey(tuple(columns), table, tuple(targets)),)
        return found

    def is_readable(schema: str, name: str) -> bool:
        """A view may read other files, which the load may not."""
        try:
            return bool(db.rows(f"DESCRIBE FROM {alias}.{quoted(schema)}.{quoted(name)}"))
        except duckdb.Error:
            return False

    with _reading(path, "a DuckDB database"):
        db.rows(f"ATTACH {text(path_text(path))} AS {alias} (TYPE duckdb, READ_ONLY)")
        listed = db.rows(
            "SELECT table_schema, table_name, table_type FROM information_schema.tables "
            "WHERE table_catalog = ? ORDER BY ALL",
            alias,
        )
    return [
        Source(
            name if schema == "main" else f"{schema}/{name}",
            path,
            partial(grid, schema, name),
            is_aside=not is_readable(schema, name),
            is_view=kind == "VIEW",
        )
        for schema, name, kind in listed
    ]
