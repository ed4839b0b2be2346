"""A graph's data as tables that a `Select` can read."""

from __future__ import annotations

from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from everask.engines.graph.graph import Graph
from everask.engines.graph_tables.accepted import Accepted
from everask.engines.graph_tables.layout import GraphTable, Layout
from everask.engines.graph_tables.patterns import GraphPatterns
from everask.engines.sql.selecting import Selected, run
from everask.query.data_model import DATABASE, ROW, DataModel
from everask.query.relational import Select
from everask.query.sql_text import name as quoted
from everask.query.sql_text import texts
from everask.query.to_sparql import to_sparql

if TYPE_CHECKING:
    from everask.engines.sql.database import Database


class Relations:
    """The loaded tables with their accepted facts, and the classes of RDF.

    Nothing is worked out or opened until it is needed. Any thread may use it.
    """

    def __init__(self, graph: Graph) -> None:
        self._folder, self._loaded, self._additions = graph.folder, graph.model, graph.additions
        self._store, self._schema, self._labels = graph.indexed
        self._file = graph.tables_file

    @cached_property
    def _accepted(self) -> Accepted:
        return Accepted(self._loaded, self._additions.statements)

    @cached_property
    def _classes(self) -> list[GraphTable]:
        return Layout(self._store, self._schema, self._labels, self._loaded).tables()

    @cached_property
    def patterns(self) -> GraphPatterns:
        return GraphPatterns(self._store, self._labels, self._classes)

    @cached_property
    def model(self) -> DataModel:
        """The data model of every `Select` on this graph."""
        model, classes = self._accepted.model, [source.table for source in self._classes]
        return DataModel((*model.tables, *classes), model.left_out) if classes else model

    @cached_property
    def database(self) -> Database:
        from everask.engines.graph_tables.cells import Cells  # DuckDB is slow to import
        from everask.engines.graph_tables.database import GraphDatabase

        facts = Cells(self._store, self._labels), self._classes, self._accepted
        if self._file is None or (self._folder / DATABASE).exists():
            return GraphDatabase(self._folder, *facts)
        with TemporaryDirectory(
            ignore_cleanup_errors=True
        ) as folder:  # a later load has removed the snapshot
            Path(folder, DATABASE).write_bytes(self._file.data)
            return GraphDatabase(Path(folder), *facts)

    def run(self, select: Select, today: date | None = None) -> Selected:
        return run(select, self.model, self.database, today)

    def sparql(self, select: Select, today: date | None = None) -> str | None:
        """None where it is not written in SPARQL."""
        return to_sparql(select, self.model, today, self.patterns)

    def name_in(self, language: str, iri: str) -> str | None:
        """Of a thing in RDF, whose table has only the English one."""
        node = self._store.number(f"<{iri}>") if language != "en" else None
        return None if node is None else self._labels.term(node, language).label

    def iris(self, table: str, labels: set[str]) -> dict[str, str]:
        """The IRI of the one row of the table that each label stands for. Namesakes are left out."""
        from everask.engines.sql.rows import iris_shown_as  # DuckDB is slow to import

        source = next((source for source in self._classes if source.table.name == table), None)
        if source is None:
            return iris_shown_as(self.database, self._loaded.table(table), labels)
        name = quoted(source.table.columns[0].name)
        chosen = f"{quoted(table)} WHERE {name} IN (SELECT unnest({texts(sorted(labels))}))"
        sql = f"SELECT {name}, min({quoted(ROW)}) FROM {chosen} GROUP BY 1 HAVING count(*) = 1"
        return {label: self._store.text(node) for label, node in self.database.first_rows(sql, len(labels))}


_OF_GRAPH: WeakKeyDictionary[Graph, Relations] = WeakKeyDictionary()


def relations_of(graph: Graph) -> Relations:
    """The same for as long as the graph lives."""
    return _OF_GRAPH.get(graph) or _OF_GRAPH.setdefault(graph, _opened(graph))


def _opened(graph: Graph) -> Relations:
    if not graph.is_remote:
        return Relations(graph)
    from everask.engines.graph_tables.server import ServerRelations  # its HTTP client is slow to import

    return ServerRelations(graph)  # type: ignore[arg-type]
