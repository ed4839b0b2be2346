"""Connecting to the journal, and bringing its tables up to date."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from everask.errors import EveraskError, Unavailable
from everask.journal.tables import REVISION

_PATIENCE_SECONDS = 30


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        url = sa.URL.create("sqlite", database=str(path.absolute()))
        # Transactions are begun by hand, so that a writer waits for the lock instead of failing midway.
        self._engine = sa.create_engine(
            url, connect_args={"timeout": _PATIENCE_SECONDS, "isolation_level": None}, max_overflow=-1
        )
        sa.event.listen(self._engine, "connect", _make_durable)
        if self._revision() != REVISION:
            self._migrate()

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
        except sa.exc.DBAPIError as error:
            raise Unavailable(
                f"Cannot use the journal {self._path}: {error.orig}. Check that its folder can be written to "
                "and has free space; if the file is damaged, restore it from a backup."
            ) from error

    def exclusive(self, job: str) -> AbstractContextManager[object]:
        """A lock across processes, which a kill releases."""
        from filelock import FileLock

        return FileLock(f"{self._path}-{job}.lock")

    def _revision(self) -> str | None:
        with self.transaction() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option(
            "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
        )
        with self.transaction(writes=True) as connection:
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, REVISION)
            except util.CommandError as error:
                raise EveraskError(
                    f"The journal {self._path} was written by a newer everask. Upgrade everask."
                ) from error

    def copy_to(self, path: Path) -> None:
        with self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        self._engine.dispose()


def _make_durable(connection: Any, record: object) -> None:
    """A commit returns only once it is on disk, and readers do not block the writer."""
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
