"""Which files hold tables. This imports nothing slow, since every question checks its sources."""

from pathlib import Path

DELIMITED, WORKBOOKS = (".csv", ".tsv"), (".xlsx", ".xlsm", ".xls", ".ods")
DATABASES, PARQUET = (".sqlite", ".sqlite3", ".db", ".duckdb"), (".parquet",)
SUFFIXES = DELIMITED + WORKBOOKS + DATABASES + PARQUET


def database_kind(path: Path) -> str | None:
    """Many programs call their files .db."""
    with path.open("rb") as file:
        start = file.read(12)
    return "sqlite" if start.startswith(b"SQLite") else "duckdb" if start.endswith(b"DUCK") else None
