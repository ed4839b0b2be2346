"""Connecting to the journal, in SQLite or PostgreSQL, and bringing its tables up to date."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from everask.errors import EveraskError, Unavailable
from everask.journal.tables import REVISION, metadata
from everask.journal.withheld import Withheld

_PATIENCE_SECONDS, _COPIED_TOGETHER = 30, 2_000


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _sqlite(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path.absolute()))
    # Transactions are begun by hand, so that a writer waits for the lock instead of failing midway.
    options = {"timeout": _PATIENCE_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=options, max_overflow=-1)
    sa.event.listen(engine, "connect", _make_durable)
    return engine


def _make_durable(connection: Any, record: object) -> None:
    """A commit returns only once it is on disk, and readers do not block the writer."""
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


def _postgresql(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise EveraskError(
            "The journal's URL is not one of PostgreSQL. Write it as postgresql://USER@HOST/DATABASE."
        )
    if url.password or "password" in url.query:
        raise EveraskError(
            "The journal's URL holds a password, which would be stored. Set PGPASSWORD instead."
        )
    try:
        url = url.set(drivername="postgresql+psycopg")
        return sa.create_engine(url, pool_pre_ping=True, pool_size=2, connect_args={"connect_timeout": 10})
    except ImportError as error:
        raise EveraskError(
            "PostgreSQL needs a driver. In everask's clone, run: pip install '.[postgresql]'"
        ) from error


def _lock_number(job: str) -> int:
    return zlib.crc32(f"everask {job}".encode())


class Database:
    def __init__(self, place: Path | str) -> None:
        """A SQLite file, or a PostgreSQL URL."""
        self._place, self._is_file = place, isinstance(place, Path)
        self.withheld = Withheld()
        self._engine = _sqlite(place) if isinstance(place, Path) else _postgresql(place)
        if self._revision() != REVISION:
            self._migrate()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DataError as error:
            raise EveraskError(f"The journal cannot take this text ({error.orig}). Correct it.") from error
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            advice = (
                "its folder can be written to and has free space; if the file is damaged, restore it from a backup"
                if self._is_file
                else "the server is running, and that PGPASSWORD is set if it needs one"
            )
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(
                f"Cannot use the journal {self._place}: {cause}. Check that {advice}."
            ) from error

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[sa.Connection]:
        """Writers take turns, so that lessons become visible in the order of their ids."""
        with self._explained(), self._engine.begin() as connection:
            if self._is_file:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            elif writes:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_lock_number("writing"))))
            yield connection

    @contextmanager
    def exclusive(self, job: str) -> Iterator[None]:
        """A lock across processes and computers, which a kill releases."""
        if self._is_file:
            from filelock import FileLock

            with FileLock(f"{self._place}-{job}.lock"):
                yield
        else:
            with self.transaction() as connection:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_lock_number(job))))
                yield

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
                    f"The journal {self._place} was written by a newer everask. Upgrade everask."
                ) from error

    def filled_tables(self) -> set[str]:
        with self.transaction() as connection:
            return {
                name
                for name, table in metadata.tables.items()
                if connection.scalar(table.select().exists().select())
            }

    def copy_to(self, other: "Database") -> None:
        """All or nothing, into an empty journal."""
        with self.transaction() as source, other.transaction(writes=True) as target:
            for table in metadata.sorted_tables:
                for rows in source.execute(table.select()).mappings().partitions(_COPIED_TOGETHER):
                    target.execute(table.insert(), list(map(dict, rows)))
                if not other._is_file and (serial := table.autoincrement_column) is not None:
                    sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                    target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))

    def close(self) -> None:
        self._engine.dispose()
