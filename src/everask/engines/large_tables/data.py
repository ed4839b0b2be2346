"""All the facts as SQL: those of the tables, and the loose ones from RDF files and documents."""

from collections import defaultdict
from functools import cache

import numpy as np

from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.large_tables.nodes import TableTerms
from everask.engines.large_tables.sample import Sample
from everask.engines.sql.database import Database, relation_of
from everask.engines.sql.edges import Edge, Side, edges_of
from everask.engines.sql.sets import Listed
from everask.engines.sql.sorts import Sort, rows_of, sorted_term
from everask.errors import Incomplete
from everask.query import algebra as q

_MOST_LOOSE = 200_000


class TableData:
    def __init__(self, index: Graph, database: Database, terms: TableTerms, sample: Sample) -> None:
        self.index, self.database, self.terms, self._model = index, database, terms, index.model
        self._own_edges, self.uncovered = defaultdict[str, list[Edge]](list), list[Edge]()
        """`uncovered` are those with values that the index lacks."""
        self.sampled = {index.model.table(name).iri for name in sample.covered}
        """The IRIs of the classes and properties of which the index lacks some facts."""
        for table in index.model.tables:
            for at, edge in enumerate(edges_of(table)):
                if q.Step(edge.property) in index.store.step_ids:
                    self._own_edges[edge.property].append(edge)
                    self.sampled.update([edge.property] * (table.name in sample.covered))
                    self.uncovered += [edge] * (at not in sample.covered.get(table.name, [at]))
        self._edges = cache(self._all_edges)

    def is_indexed(self, query: q.Query) -> bool:
        """Whether the index holds all that the query reads."""
        if isinstance(query, q.Follow) and isinstance(query.source, q.Entity) and not query.step.inverse:
            node = self.index.store.number(rdf.encode(query.source))
            return node is not None and not self.terms.is_unread(node)
        for part in q.subqueries(query):
            if isinstance(part, q.Entity | q.Value):
                if self.index.store.number(rdf.encode(part)) is None:
                    return False
            elif not self.sampled.isdisjoint(
                [part.iri] if isinstance(part, q.Class) else [step.property for step in q.steps_of(part)]
            ):
                return False
        return True

    def relation(self, rows: Sort) -> str:
        return relation_of(self._model.table(rows.table))

    def rows_in(self, kind: q.Class) -> Sort | None:
        return next((rows_of(table) for table in self._model.tables if table.iri == kind.iri), None)

    def listed(self, selection: q.Entity | q.Value | q.Class) -> Listed:
        if isinstance(selection, q.Class):
            members = self.index.schema.members(self.index.schema.class_traits[selection.iri])
            members = members[self.terms.positions(members) < 0] if self.rows_in(selection) else members
            return self.terms.listed(members)
        if isinstance(selection, q.Value):
            sort, lexical = sorted_term(rdf.encode(selection))
            return {sort: [lexical]}
        node = self.terms.known(rdf.encode(selection))
        node = self.terms.row_node(selection.iri) if node is None else node
        return {} if node is None else self.terms.listed(np.array([node], np.int32))

    def edges(self, step: q.Step) -> list[Edge]:
        return [edge.reversed() if step.inverse else edge for edge in self._edges(step.property)]

    def _all_edges(self, iri: str) -> list[Edge]:
        loose = defaultdict[tuple[Sort, Sort], list[tuple[str, str]]](list)
        for pair in self._loose(iri):
            (start, subject), (end, value) = map(self.terms.sorted_node, pair)
            loose[start, end].append((subject, value))
        edges = list(self._own_edges.get(iri, ()))
        for (start, end), pairs in loose.items():
            starts, ends = start.constants(a for a, _ in pairs), end.constants(b for _, b in pairs)
            relation = f'(SELECT unnest({starts}) AS "·from", unnest({ends}) AS "·to")'
            edges.append(Edge(iri, relation, "true", Side(start, '"·from"'), Side(end, '"·to"')))
        return edges

    def _loose(self, iri: str) -> set[tuple[int, int]]:
        store = self.index.store
        subjects, values = store.pairs(iri)
        if iri in self._own_edges:
            is_loose = self.terms.positions(subjects) < 0
            subjects, values = subjects[is_loose], values[is_loose]
        if len(subjects) > _MOST_LOOSE:
            raise Incomplete(f"it joins a large table to more than {_MOST_LOOSE:,} facts from RDF files")
        accepted = (statement for statement in self.index.additions.statements if statement[1] == f"<{iri}>")
        return {
            *zip(subjects.tolist(), values.tolist(), strict=True),
            *((self.terms.node(subject), self.terms.node(value)) for subject, _, value in accepted),
        }
