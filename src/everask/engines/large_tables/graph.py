"""A graph with tables that are too large for its index."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.executor import Executor, Result, answer_identity
from everask.engines.graph.graph import Graph
from everask.engines.graph.support import Triple
from everask.engines.large_tables.data import TableData
from everask.engines.large_tables.evidence import TableSupport
from everask.engines.large_tables.exact import ExactExecutor
from everask.engines.large_tables.name_search import TableNames
from everask.engines.large_tables.nodes import TableTerms
from everask.engines.large_tables.sample import Sample
from everask.engines.large_tables.searching import SampleExecutor
from everask.engines.large_tables.store import RowReader, TableStore
from everask.engines.large_tables.strangers import TableLabels, TableSchema
from everask.engines.sql.database import Database
from everask.errors import Incomplete, TooLarge
from everask.query.algebra import Query, Step

_RIVAL_ROWS = 5_000
"""A reading that is not the likeliest is given up if it has more."""


class LargeTableGraph(Graph):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        index, database, self._sample = Graph(folder), Database(folder), Sample.read(folder)
        self._data = TableData(index, database, TableTerms(index, database), self._sample)
        self._reader = RowReader(self._data)
        self.store = self._new_store()
        self.schema = TableSchema(self._data, self._reader, self._sample.rows_left_out)
        self.labels = TableLabels(self._data, self.store)
        self.names = self._names = TableNames(self._data)
        self._some = lru_cache(5_000)(self._exact().some)
        self._attempted = lru_cache(100)(self._attempt)

    def _new_store(self) -> TableStore:
        """Each search counts its own gaps."""
        return TableStore(self._data, self._reader, self._sample.facts_left_out)

    def _exact(self, most_rows: int | None = None) -> ExactExecutor:
        return ExactExecutor(self._data, self.store, most_rows)

    def _attempt(self, query: Query) -> tuple[Result] | None:
        return self._exact(_RIVAL_ROWS).attempt(query)

    @property
    def is_searched_roughly(self) -> bool:
        return True

    @property
    def is_worn(self) -> bool:
        return self._data.terms.is_worn

    def look_up(self, question: str) -> None:
        self._names.look_up(question)

    def look_up_whole(self, names: Sequence[str]) -> None:
        self._names.look_up_whole(names)

    def differ(self, first: Query, second: Query) -> bool:
        found = [self._attempted(query) for query in (first, second)]
        return len({result and answer_identity(result[0]) for result in found}) > 1

    def confirmed(self, queries: Sequence[Query], wanted: int) -> list[tuple[Result] | None]:
        try:
            best = self._attempted(queries[0]) or (self._exact().run(queries[0]),)
        except TooLarge as error:
            raise Incomplete(str(error).replace("The answer", "it").removesuffix(".")) from error
        found: list[tuple[Result] | None] = [best, *[None] * (len(queries) - 1)]
        with suppress(Incomplete):  # a rival's slowness is no reason to refuse the question
            for at, query in enumerate(queries[1:], 1):
                found[at] = self._attempted(query)
        return found

    def leaving(self, nodes: Nodes, step: Step) -> Nodes:
        listed = self._data.terms.listed(nodes)
        return self._exact().some_of(
            lambda sql: sql.starts(sql.leaving(sql.of_listed(listed), step)), len(nodes)
        )

    def support(self, query: Query, size: int, most: int) -> list[Triple]:
        if self._data.is_indexed(query):
            return self._data.index.support(query, size, most)
        triples = TableSupport(self._data, self._exact()).first(query, size, most)
        self.labels.prepare(
            arrays.distinct(np.array([n for t in triples for n in (t.subject, t.object)], np.int32))
        )
        return triples

    def walk(self, budget: float = np.inf, rough: bool = False) -> Executor:
        if budget == np.inf:
            return self._exact()
        exact = None if rough else self._exact(_RIVAL_ROWS)
        return SampleExecutor(self._data, self._new_store(), self.schema, budget, self._some, exact)
