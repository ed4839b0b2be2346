"""Running a `Select` on a SPARQL server's present facts.

The columns that it names are fetched into DuckDB, so that it means what it does on local RDF. Where they are too
large, the server runs its SPARQL.
"""

import re
from datetime import date
from weakref import proxy

import numpy as np

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.endpoint.client import FLEETING, Row
from everask.engines.graph.endpoint.fetching import Part, counted, fetch
from everask.engines.graph.endpoint.remote import RemoteGraph
from everask.engines.graph_tables.cells import Cells, iso_moment
from everask.engines.graph_tables.database import GraphDatabase
from everask.engines.graph_tables.layout import GraphTable
from everask.engines.graph_tables.patterns import GraphPatterns
from everask.engines.sql.database import Database
from everask.engines.sql.relations import Relations
from everask.engines.sql.selecting import MOST_ROWS, Cell, Selected, run
from everask.errors import EveraskError, Incomplete, TooLarge
from everask.query.checks import NUMBERS, type_of
from everask.query.relational import Select
from everask.query.to_sparql.patterns import Unsayable
from everask.query.to_sql import shown_columns

MOST_FETCHED = 50_000
"""The things of one class, or the facts of one of its columns."""


class _TooMany(Exception):
    """Names the table."""


class _Relabelled(Exception):
    """The server gives a blank node another label in each response, so its columns cannot be joined."""


class _FetchedCells(Cells):
    def __init__(self, graph: RemoteGraph, patterns: GraphPatterns) -> None:
        super().__init__(graph.store, graph.labels)
        self._select, self._terms, self._patterns = graph.client.select, graph.terms, patterns
        self._fetched: dict[str, Nodes] = {}

    def _rows(self, source: GraphTable, pattern: str, columns: str) -> list[Row]:
        members = self._patterns.membership(source.table.name, "?s")
        if source.table.rows > MOST_FETCHED:
            raise _TooMany(source.table.name)
        (rows,) = fetch(self._select, [Part(f"{members} {pattern}", MOST_FETCHED, columns)])
        if len(rows) > MOST_FETCHED:
            raise _TooMany(source.table.name)
        if any(term.startswith(FLEETING) for row in rows for term in row.values()):
            raise _Relabelled
        return rows

    def _nodes(self, rows: list[Row], variable: str) -> Nodes:
        return np.array([self._terms.node(row[variable]) for row in rows], np.int32)

    def _members(self, source: GraphTable) -> Nodes:
        if source.table.name not in self._fetched:
            if not (rows := self._rows(source, "", "?s")):
                raise Incomplete("the server no longer has the data that was indexed; run everask init")
            self._fetched[source.table.name] = arrays.distinct(self._nodes(rows, "s"))
        return self._fetched[source.table.name]

    def _pairs(self, source: GraphTable, step: int) -> tuple[Nodes, Nodes]:
        rows = self._rows(source, f"?s {self._patterns.link(step)} ?o", "?s ?o")
        return self._nodes(rows, "s"), self._nodes(rows, "o")


class ServerRelations(Relations):
    """Its `database` holds only the index, which is a sample of a large server. `run` asks the server."""

    def __init__(self, graph: RemoteGraph) -> None:
        super().__init__(graph)
        self._graph: RemoteGraph = proxy(graph)  # or `relations_of` would keep it alive
        self._live: tuple[object, Database] | None = None

    def _live_database(self) -> Database:
        """It lasts as long as the facts that the graph has fetched for one reply."""
        store = self._graph.live_store()
        if not self._live or self._live[0] is not store:
            cells = _FetchedCells(self._graph, self.patterns)
            self._live = store, GraphDatabase(self._folder, cells, self._classes, self._accepted)
        return self._live[1]

    def run(self, select: Select, today: date | None = None) -> Selected:
        with self._graph.lock, self._graph.client.one_deadline():
            try:
                return run(select, self.model, self._live_database(), today)
            except (_Relabelled, Unsayable):
                if self._graph.description.is_whole:
                    return super().run(select, today)
                refusal: EveraskError = Incomplete(
                    "it holds blank nodes, which this server cannot be asked about"
                )
            except _TooMany as error:
                refusal = TooLarge(
                    f'SPARQL cannot say this query, and "{error}" has more than the {MOST_FETCHED:,} things or facts '
                    "that are fetched from a server. Ask for a count, a sum or a ranking, or load the data from a file."
                )
            if (sparql := self.sparql(select, today)) is None:
                raise refusal
            return self._by_server(select, sparql)

    def _by_server(self, select: Select, sparql: str) -> Selected:
        client, columns = self._graph.client, shown_columns(select, self.model)
        start = sparql.index("SELECT")
        prefixes, query = sparql[:start], sparql[start:]
        if (total := counted(lambda text: client.select(prefixes + text), query)) > MOST_ROWS:
            raise TooLarge(
                f"The answer has more than {MOST_ROWS:,} rows, which is the limit. Add a condition, or ask for a total."
            )
        names = re.findall(r"\?(\w+)", query.partition(" WHERE")[0])
        texts = "".join(
            f" (STR(?{name}) AS ?{name}_text)" for name in names
        )  # Virtuoso rounds the number itself
        if len(found := client.select(prefixes + query.replace(" WHERE", f"{texts} WHERE", 1))) != total:
            raise Incomplete(f"the server gave {len(found):,} of the table's {total:,} rows")
        things = {row[name] for row in found for name in names if not row.get(name, '"').startswith('"')}
        self._graph.labels.prepare(np.array(sorted(map(self._graph.terms.node, things)), np.int32))
        kinds = [type_of(column, self.model) for column in columns]
        rows = tuple(tuple(map(self._cell, map(row.get, names), kinds)) for row in found)
        return Selected(rows, columns, "")

    def _cell(self, term: str | None, kind: str) -> Cell:
        if term is None:
            return None
        if term[0] != '"':
            return self._graph.labels.term(self._graph.terms.node(term)).label
        text = rdf.decode_literal(term).text
        if kind in NUMBERS:
            return int(text) if text.lstrip("-").isdigit() else float(f"{float(text):.14g}")
        if kind == "date":
            return (iso_moment(text) or text).removesuffix(" 00:00:00")
        return text in ("true", "1") if kind == "boolean" else text
