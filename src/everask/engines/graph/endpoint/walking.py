"""Running queries on facts that come from a server."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.endpoint.client import FLEETING
from everask.engines.graph.endpoint.fetching import Part, Select, counted, fetch, paged, spelling
from everask.engines.graph.endpoint.stores import FetchingStore
from everask.engines.graph.executor import Executor, Result, nodes_in
from everask.engines.graph.numbering import Terms
from everask.engines.graph.rough import RoughExecutor
from everask.engines.graph.schema import Schema
from everask.engines.graph.sparql import to_subquery
from everask.engines.graph.store import Kind
from everask.errors import Incomplete
from everask.query import algebra as q
from everask.query.patterns import swapped

MOST_ANSWERS, _ROUNDS = 100_000, 12


def instances(iri: str, schema: Schema) -> q.Selection:
    return q.Follow(q.Step(rdf.TYPE, inverse=True), q.either([q.Entity(name) for name in schema.family(iri)]))


class FetchingExecutor(RoughExecutor):
    def _spelled_out(self, selection: q.Selection) -> q.Selection:
        return instances(selection.iri, self._schema) if isinstance(selection, q.Class) else selection


class LiveExecutor(Executor):
    """Exact results from the server's present facts. A query that needs too many is left to the server."""

    def __init__(
        self,
        store: FetchingStore,
        schema: Schema,
        terms: Terms,
        select: Select,
        name: Callable[[Nodes], None],
        lock: threading.RLock,
    ) -> None:
        super().__init__(store, schema)
        self._fetching, self._lock = store, lock
        self._terms, self._select, self._name = terms, select, name

    def run(self, query: q.Query) -> Result:
        (found,) = self.run_all([query], 1)
        assert found
        return found[0]

    def members(self, selection: q.Selection) -> Nodes:
        return self.run(selection)  # type: ignore[return-value]

    def run_all(self, queries: Sequence[q.Query], wanted: int) -> list[tuple[Result] | None]:
        """Only the first `wanted` are worth a request of their own, and only the first must succeed."""
        with self._lock:
            return self._run_all(queries, wanted)

    def _run_all(self, queries: Sequence[q.Query], wanted: int) -> list[tuple[Result] | None]:
        found = self._fetching.batches.gathered(
            lambda: [self._from_facts(query) for query in queries], _ROUNDS
        )
        for at in (at for at in range(wanted) if found[at] is None):
            try:
                found[at] = (self._by_server(queries[at]),)
            except Incomplete:
                if not at:
                    raise
        found = [None if result is None or self._is_opaque(result[0]) else result for result in found]
        if found[0] is None:
            raise Incomplete("it holds blank nodes, which this server cannot be asked about")
        self._check_presence(queries[0], found[0][0])
        cells = (nodes_in(result[0]) for result in found if result)
        self._name(arrays.distinct(np.concatenate([arrays.NO_NODES, *cells])))
        return found

    def _check_presence(self, query: q.Query, result: Result) -> None:
        """None, zero and no are answers only while the server still has the data."""
        if len(nodes_in(result)) or (isinstance(result, float | bool) and result):
            return
        links = {step.property for part in q.subqueries(query) for step in q.steps_of(part)} or {rdf.TYPE}
        parts = [Part(f"?s {link} ?o", 0) for iri in sorted(links) if (link := spelling(f"<{iri}>"))]
        if parts and not all(fetch(self._select, parts)):
            raise Incomplete("the server no longer has the data that was indexed; run everask init")

    def _is_opaque(self, result: Result) -> bool:
        nodes = nodes_in(result)
        blanks = nodes[self._terms.kinds[nodes] == Kind.BLANK].tolist()
        return any(self._terms.term(node).startswith(FLEETING) for node in blanks)

    def _from_facts(self, query: q.Query) -> tuple[Result] | None:
        before = self._fetching.gaps
        result = FetchingExecutor(self._fetching, self._schema).run(query)
        return (result,) if self._fetching.gaps == before else None

    def _by_server(self, query: q.Query) -> Result:
        for kind in {part for part in q.subqueries(query) if isinstance(part, q.Class)}:
            query = swapped(query, kind, instances(kind.iri, self._schema))
        if isinstance(query, q.Ask):
            return counted(self._select, f"{to_subquery(query.source)} LIMIT 1") > 0
        text = to_subquery(query)
        if isinstance(query, q.Count | q.Aggregate):
            rows = self._select(f"SELECT (STR(?o) AS ?figure) WHERE {{ {{ {text} }} }}")
            return next(
                (float(rdf.decode_literal(row["figure"]).text) for row in rows if "figure" in row), None
            )
        if (total := counted(self._select, f"{text} LIMIT {MOST_ANSWERS + 1}")) > MOST_ANSWERS:
            raise Incomplete(f"the answer has more than {MOST_ANSWERS:,} rows")
        rows = list(paged(self._select, text, total))
        return arrays.distinct(np.array([self._terms.node(row["o"]) for row in rows], np.int32))

    def figures(self, members: Nodes, measure: q.Measure) -> NDArray[np.float64]:
        """All are NaN if they need more facts than are fetched."""

        def from_facts() -> NDArray[np.float64]:
            before = self._fetching.gaps
            found = FetchingExecutor(self._fetching, self._schema).figures(members, measure)
            return found if self._fetching.gaps == before else np.full(len(members), np.nan)

        return self._fetching.batches.gathered(from_facts, _ROUNDS)
