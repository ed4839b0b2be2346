"""A snapshot's tables, beside those that are made from its facts when a query first names them."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb

from everask.engines.graph_tables.accepted import Accepted
from everask.engines.graph_tables.cells import Cells
from everask.engines.graph_tables.layout import GraphTable
from everask.engines.graph_tables.overlay import Overlay
from everask.engines.sql.database import Database
from everask.query.data_model import ROW, Table
from everask.query.sql_text import name as quoted

_Make = Callable[[duckdb.DuckDBPyConnection], object]


class GraphDatabase(Database):
    def __init__(self, folder: Path, cells: Cells, tables: list[GraphTable], accepted: Accepted) -> None:
        super().__init__(folder if accepted.model.tables else None)
        self._cells, self._tables, self._accepted = cells, tables, accepted
        self._made, self._lock = defaultdict[int, set[tuple[str, str]]](set), threading.Lock()
        """By process, the tables and columns that its connection has."""

    def _prepare(self, cursor: duckdb.DuckDBPyConnection, sql: str) -> None:
        with self._lock:
            made = self._made[os.getpid()]
            for part, make in self._parts_in(sql):
                if part not in made:
                    make(cursor)
                    made.add(part)

    def _parts_in(self, sql: str) -> Iterator[tuple[tuple[str, str], _Make]]:
        """Every name is quoted in the SQL, so none is missed. One too many costs only time."""
        for source in (source for source in self._tables if quoted(source.table.name) in sql):
            table = source.table
            yield (table.name, ROW), partial(self._cells.create, source=source)
            for name in (*(column.name for column in table.columns), *(join.link for join in table.joins)):
                if quoted(name) in sql:
                    yield (table.name, name), partial(self._cells.add, source=source, name=name)
        for name in (name for name in self._accepted.changed if quoted(name) in sql):
            yield (name, ROW), partial(self._overlay, table=self._accepted.model.table(name))

    def _overlay(self, cursor: duckdb.DuckDBPyConnection, table: Table) -> None:
        view = Overlay(self._accepted, self, self._cells.name).view(table)
        cursor.execute(f"CREATE OR REPLACE VIEW memory.main.{quoted(table.name)} AS {view}")
