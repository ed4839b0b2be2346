"""Which reader takes which file."""

from functools import partial
from pathlib import Path

from everask.errors import EveraskError
from everask.sources.tables import formats
from everask.sources.tables.databases import duckdb_sources, parquet_sources, sqlite_sources
from everask.sources.tables.delimited import delimited_sources
from everask.sources.tables.grids import Grid, Source
from everask.sources.tables.sheets import Sheet, too_large
from everask.sources.tables.staging import Staging
from everask.sources.tables.workbooks import workbook_sheets

_LARGEST_WORKBOOK = 500 * 2**20


def _workbook_sources(path: Path, db: Staging) -> list[Source]:
    def grid(sheet: Sheet, encoding: str | None) -> Grid:
        return Grid(db, *db.grid(sheet.rows()), sheet.origin, path, hidden_columns=sheet.hidden_columns())

    if path.stat().st_size > _LARGEST_WORKBOOK:
        raise too_large(path, f"{_LARGEST_WORKBOOK // 2**20} MB")
    return [Source(sheet.name, path, partial(grid, sheet), sheet.is_aside) for sheet in workbook_sheets(path)]


def _database_sources(path: Path, db: Staging) -> list[Source]:
    is_duckdb = formats.database_kind(path) == "duckdb" or path.suffix.lower() == ".duckdb"
    return (duckdb_sources if is_duckdb else sqlite_sources)(path, db)


_READERS = {
    **dict.fromkeys(formats.DELIMITED, delimited_sources),
    **dict.fromkeys(formats.WORKBOOKS, _workbook_sources),
    **dict.fromkeys(formats.DATABASES, _database_sources),
    **dict.fromkeys(formats.PARQUET, parquet_sources),
}


def sources_in(path: Path, db: Staging) -> list[Source]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise EveraskError(f"{path} is not a table. Give one of these: {', '.join(_READERS)}.")
    try:
        path.open("rb").close()
        return reader(path, db)
    except OSError as error:
        raise EveraskError(
            f"{path} cannot be read: {error.strerror or error}. Check the path and its permissions."
        ) from error
