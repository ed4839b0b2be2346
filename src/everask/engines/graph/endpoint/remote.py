"""A graph whose facts are on a server."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np

from everask.engines.graph.endpoint.client import Client
from everask.engines.graph.endpoint.indexing import Description
from everask.engines.graph.endpoint.name_search import SearchedNames
from everask.engines.graph.endpoint.stores import Batches, FetchingStore, RoughStore
from everask.engines.graph.endpoint.strangers import FetchingLabels, FetchingSchema
from everask.engines.graph.endpoint.walking import FetchingExecutor, LiveExecutor
from everask.engines.graph.executor import Executor, Result
from everask.engines.graph.graph import Graph
from everask.engines.graph.labels import may_name
from everask.engines.graph.numbering import Terms
from everask.engines.graph.support import Support, Triple
from everask.query.algebra import Query

Outcome = TypeVar("Outcome")
SECONDS = 20
"""For all the requests of one question."""
_SEARCH_ROUNDS, _FACT_ROUNDS, _LIVE_SECONDS, _ROUGH_SECONDS = 4, 4, 5, 300


class RemoteGraph(Graph):
    is_remote = True

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.index, self.description = Graph(folder), (description := Description.read(folder))
        self.client = Client(description.url, SECONDS)
        self.client.parameters = description.parameters
        self.lock, self.terms, select = threading.RLock(), Terms(self.index.store), self.client.select
        self._batches = Batches(select, self.lock)
        self.store = self._rough = RoughStore(
            self.terms, self._batches, description.sizes, description.copied
        )
        self.schema = FetchingSchema(folder, self.terms, self._batches, description.is_whole)
        has_names = not any(map(may_name, description.sizes.keys() - description.copied))
        self.labels = self._labels = FetchingLabels(folder, self._rough, self.terms, select, has_names)
        if not has_names and self._labels.naming_steps:
            self.names = SearchedNames(folder, self.terms, self._labels, select, description.has_text_index)
        self._live: tuple[float, FetchingStore] | None = None
        self._rough_since = time.monotonic()

    @property
    def is_worn(self) -> bool:
        return self.terms.is_worn

    @property
    def is_searched_roughly(self) -> bool:
        return True

    @contextmanager
    def asking(self) -> Iterator[None]:
        with self.lock, self.client.one_deadline():
            self._live = None
            if time.monotonic() - self._rough_since > _ROUGH_SECONDS:
                self._rough.forget()
                self._rough_since = time.monotonic()
            yield

    def look_up(self, question: str) -> None:
        if isinstance(self.names, SearchedNames):
            with self.lock:
                self.names.look_up(question)

    def gathered(self, work: Callable[[], Outcome]) -> Outcome:
        return self._batches.gathered(work, _SEARCH_ROUNDS)

    def live_store(self) -> FetchingStore:
        """Shared for a few seconds, by the parts of one reply."""
        if not self._live or time.monotonic() - self._live[0] > _LIVE_SECONDS:
            batches = Batches(self.client.select, self.lock)
            self._live = time.monotonic(), FetchingStore(self.terms, batches, self.description.sizes)
        return self._live[1]

    def _live_walk(self) -> LiveExecutor:
        return LiveExecutor(
            self.live_store(), self.schema, self.terms, self.client.select, self._labels.prepare, self.lock
        )

    def walk(self, budget: float = np.inf, rough: bool = False) -> Executor:
        return self._live_walk() if budget == np.inf else FetchingExecutor(self._rough, self.schema, budget)

    def confirmed(self, queries: Sequence[Query], wanted: int) -> list[tuple[Result] | None]:
        return self._live_walk().run_all(queries, wanted)

    def support(self, query: Query, size: int, most: int) -> list[Triple]:
        store = self.live_store()
        with self.lock:
            triples = store.batches.gathered(
                lambda: Support(FetchingExecutor(store, self.schema)).first(query, size, most), _FACT_ROUNDS
            )
            self._labels.prepare(
                np.array([node for t in triples for node in (t.subject, t.object)], np.int32)
            )
        return triples
