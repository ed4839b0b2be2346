"""The RDF of the tables in a snapshot: of all their rows, or of a sample where they are large."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from everask.engines.graph import rdf
from everask.engines.graph.derive import Census
from everask.engines.graph.graph import Graph
from everask.engines.graph.rdf import Statement
from everask.engines.graph.store import Store
from everask.engines.large_tables.sample import first_positions
from everask.engines.sql.database import Database
from everask.engines.sql.edges import ALIAS, edges_of
from everask.engines.sql.rows import facts, identities, rows_with_iris
from everask.engines.sql.sorts import TEXT
from everask.query.data_model import DataModel, Table
from everask.query.terms import Term
from everask.sources.tables.sampling import Sampler


def _declaration(iri: str, kind: str, label: str, aliases: tuple[str, ...] = ()) -> Iterator[Statement]:
    yield f"<{iri}>", f"<{rdf.TYPE}>", f"<{kind}>"
    yield f"<{iri}>", f"<{rdf.LABEL}>", TEXT.term(label)
    yield from ((f"<{iri}>", f"<{ALIAS}>", TEXT.term(alias)) for alias in aliases)


def _declarations(table: Table) -> Iterator[Statement]:
    yield from _declaration(table.iri, rdf.RDFS + "Class", table.noun, table.aliases)
    named = {join.iri: (join.label, tuple[str, ...]()) for join in table.joins}
    named |= {column.iri: (column.label, column.aliases) for column in table.columns if column.iri}
    for iri, (label, aliases) in named.items():
        yield from _declaration(iri, rdf.RDF + "Property", label, aliases)


def apart_from_rows(statements: Iterable[Statement], graph: Graph) -> Iterator[Statement]:
    """Without what the tables say of the rows in a sampled graph."""
    said = {f"<{t.iri}": {f"<{edge.property}>" for edge in edges_of(t)} for t in graph.model.tables}
    for subject, predicate, value in statements:
        table, way, _ = ("", "", *subject.rsplit("/", 2))[-3:]
        is_own = predicate in said.get(table, ()) and (predicate != f"<{rdf.TYPE}>" or value == f"{table}>")
        if not (is_own and way in ("row", "number")):
            yield subject, predicate, value


class TableTriples:
    """Iterate over it, write the store, and then call `record_sample`."""

    def __init__(self, folder: Path, wanted: Sequence[Term] = ()) -> None:
        """A sample includes the `wanted` things."""
        self._folder, self._model = folder, DataModel.read(folder)
        with closing(Database(folder, is_timed=False)) as database:
            self._sampler = Sampler(database, self._model, wanted)
        self._iris: dict[str, dict[int, str]] = {}
        self._sampled_facts = 0

    @property
    def census(self) -> Census | None:
        return self._sampler.census if self._sampler.rows else None

    def __iter__(self) -> Iterator[Statement]:
        with closing(Database(self._folder, is_timed=False)) as database:
            for table in self._model.tables:
                self._iris[table.name] = {}
                self._name(database, table, self._sampler.rows.get(table.name))
            for table in (table for table in self._model.tables if table.rows):
                yield from _declarations(table)
                yield from self._triples(database, table)

    def _name(self, database: Database, table: Table, rows: set[int] | None) -> None:
        found = identities(database, table, rows)
        self._iris[table.name].update({row: f"<{identity.iri}>" for row, identity in found.items()})

    def _triples(self, database: Database, table: Table) -> Iterator[Statement]:
        rows, subjects = self._sampler.rows.get(table.name), self._iris[table.name]
        found = list(facts(database, table, rows))
        self._sampled_facts += 0 if rows is None else len(found)
        for target in {join.table for join in table.joins} & self._sampler.rows.keys():
            # A long chain of references ends in rows of which the index has only the IRI.
            ends = {int(end) for _, edge, end in found if edge.end.sort.table == target}
            self._name(database, self._model.table(target), ends - self._iris[target].keys())
        for row, edge, end in found:
            sort = edge.end.sort
            yield (
                subjects[row],
                f"<{edge.property}>",
                self._iris[sort.table][int(end)] if sort.table else sort.term(end),
            )

    def _name_mentioned(self, store: Store) -> None:
        """An RDF file may speak of rows that are not in the sample."""
        with closing(Database(self._folder, is_timed=False)) as database:
            for table in map(self._model.table, self._sampler.rows):
                known = set(self._iris[table.name].values())
                said = (iri for way in ("row", "number") for iri in store.iris_under(f"{table.iri}/{way}/"))
                found = rows_with_iris(database, table, {iri for iri in said if f"<{iri}>" not in known})
                self._iris[table.name].update({row: f"<{iri}>" for row, iri in found.items()})

    def record_sample(self) -> None:
        if not self._sampler.rows:
            return
        store, firsts = Store(self._folder), first_positions(self._model)
        self._name_mentioned(store)
        nodes = {
            firsts[table] + row: node
            for table, iris in self._iris.items()
            for row, iri in iris.items()
            if (node := store.number(iri)) is not None
        }
        rows = sum(len(self._iris[table]) for table in self._sampler.rows)
        self._sampler.sample(rows, self._sampled_facts).write(self._folder, list(nodes), list(nodes.values()))
