"""A snapshot's tables, open for reading and for nothing else."""

import gc
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import numpy as np
from numpy.typing import NDArray

from everask.errors import EveraskError, Incomplete
from everask.query.data_model import DATABASE, Table
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text

SECONDS, _MEMORY = 30.0, "2GB"
Fetched = TypeVar("Fetched")

if hasattr(os, "register_at_fork"):
    # Collecting a connection that its parent had dropped would crash a forked process, which lacks its threads.
    os.register_at_fork(after_in_child=gc.freeze)


def relation_of(table: Table) -> str:
    return f"snapshot.main.{quoted(table.name)}"


class Database:
    """It keeps its file open, so it outlives the snapshot's folder. Any thread may use it."""

    def __init__(self, folder: Path | None, is_timed: bool = True) -> None:
        """Without a folder it has no file, and only what `_prepare` makes."""
        self._path, self._is_timed = (folder / DATABASE).absolute() if folder else None, is_timed
        self._connections = {os.getpid(): self._connect()}
        """By process. A forked one must not close its parent's, which would wait for threads that it lacks."""

    def _connect(self) -> duckdb.DuckDBPyConnection:
        settings: dict[str, Any] = {"autoload_known_extensions": False, "autoinstall_known_extensions": False}
        connection = duckdb.connect(config=settings | {"memory_limit": _MEMORY, "temp_directory": ""})
        attached = (
            f"{text(str(self._path))} AS snapshot (READ_ONLY)" if self._path else "':memory:' AS snapshot"
        )
        try:
            connection.execute(f"ATTACH {attached}")
        except duckdb.Error as error:
            raise OSError(str(error)) from error
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        return connection

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        if (process := os.getpid()) not in self._connections:
            inherited = next(iter(self._connections.values()))
            self._connections[process] = (
                inherited if self._path and not self._path.exists() else self._connect()
            )
        return self._connections[process].cursor().execute("SET search_path = 'memory.main,snapshot.main'")

    def _prepare(self, cursor: duckdb.DuckDBPyConnection, sql: str) -> None:
        """Make whatever a user's query names that is not in the file."""

    def _run(
        self, sql: str, fetch: Callable[[duckdb.DuckDBPyConnection], Fetched], is_users: bool = False
    ) -> Fetched:
        with self._cursor() as cursor:
            alarm = threading.Timer(SECONDS, cursor.interrupt)
            if self._is_timed:
                alarm.start()
            try:
                if is_users:
                    self._prepare(cursor, sql)
                return fetch(cursor.execute(sql))
            except duckdb.InterruptException as error:
                raise Incomplete(f"the query did not finish within {SECONDS:g} seconds") from error
            except duckdb.OutOfMemoryException as error:
                raise Incomplete(f"the query needs more than {_MEMORY} of memory") from error
            finally:
                alarm.cancel()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._run(sql, lambda cursor: cursor.fetchall())

    def first_rows(self, sql: str, most: int) -> list[tuple[Any, ...]]:
        """Of a user's query, whose figures may overflow or whose types may clash."""
        try:
            return self._run(sql, lambda cursor: cursor.fetchmany(most), is_users=True)
        except (duckdb.DataError, duckdb.ProgrammingError) as error:
            cause = str(error).splitlines()[0]
            raise EveraskError(
                f"The query cannot be worked out ({cause}). Check its numbers and dates."
            ) from error

    def arrays(self, sql: str) -> list[NDArray[Any]]:
        """One for each column, none of which may hold NULL."""
        return list(map(np.asarray, self._run(sql, lambda cursor: cursor.fetchnumpy()).values()))

    def close(self) -> None:
        self._connections[os.getpid()].close()
