"""A graph's data as tables that a `Select` can read."""

from __future__ import annotations

from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from everask.engines.sql.selecting import Selected, run
from everask.graph.graph import Graph
from everask.query.relational import Select

if TYPE_CHECKING:
    from everask.engines.sql.database import Database


class Relations:
    """Nothing is opened until a query runs."""

    def __init__(self, graph: Graph) -> None:
        self._folder, self.model = graph.folder, graph.model

    @cached_property
    def database(self) -> Database:
        from everask.engines.sql.database import Database  # DuckDB is slow to import

        return Database(self._folder)

    def run(self, select: Select, today: date | None = None) -> Selected:
        return run(select, self.model, self.database, today)


_OF_GRAPH: WeakKeyDictionary[Graph, Relations] = WeakKeyDictionary()


def relations_of(graph: Graph) -> Relations:
    """The same for as long as the graph lives."""
    return _OF_GRAPH.get(graph) or _OF_GRAPH.setdefault(graph, Relations(graph))
