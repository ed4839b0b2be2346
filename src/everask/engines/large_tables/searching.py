"""Searching on the sample. A set that has few members there may have many, so DuckDB is asked for some."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph.arrays import Nodes
from everask.engines.graph.executor import Result
from everask.engines.graph.rough import RoughExecutor
from everask.engines.graph.schema import Schema
from everask.engines.large_tables.data import TableData
from everask.engines.large_tables.exact import ExactExecutor
from everask.engines.large_tables.store import READ_TOGETHER, TableStore
from everask.query import algebra as q

_THIN, _FURTHER_MEMBERS = 8, 40
_QUERY_COST = 40_000
"""In facts read, so that a question's budget buys a hundred."""


class SampleExecutor(RoughExecutor):
    def __init__(
        self,
        data: TableData,
        store: TableStore,
        schema: Schema,
        budget: float,
        some: Callable[[q.Selection, int], Nodes],
        exact: ExactExecutor | None,
    ) -> None:
        """With `exact`, which lessons need, the results of whole queries are not the sample's."""
        super().__init__(store, schema, budget)
        self._data, self._some, self._exact = data, some, exact

    def attempt(self, query: q.Query) -> tuple[Result] | None:
        before = self._partial_store.gaps
        found = super().attempt(query)
        if self._exact is None or (found and self._partial_store.gaps == before):
            return found
        return self._exact.attempt(query)

    def _compute(self, selection: q.Selection) -> Nodes:
        store, before = self._partial_store, self._partial_store.gaps
        members = super()._compute(selection)
        if isinstance(selection, q.Class):
            store.gaps += selection.iri in self._data.sampled
        elif store.gaps > before and len(members) < self._enough(selection):
            self._pay(_QUERY_COST)
            # All the rows that have a name, if they are few, settle any further condition on them.
            size = READ_TOGETHER if isinstance(selection, q.Follow) else _FURTHER_MEMBERS
            members = self._some(selection, size)
            store.gaps = before + (len(members) == size)
        return members

    @staticmethod
    def _enough(selection: q.Selection) -> int:
        """A ranking or a step to values is expected to give few."""
        is_forward = isinstance(selection, q.Follow) and not selection.step.inverse
        return 1 if is_forward or any(isinstance(part, q.Top) for part in q.subqueries(selection)) else _THIN

    def _holds(self, nodes: Nodes, selection: q.Selection) -> NDArray[np.bool_]:
        if isinstance(selection, q.Class) and (rows := self._data.rows_in(selection)):
            known = self._known[selection] if selection in self._known else self.members(selection)
            return np.isin(nodes, known) | self._data.terms.are_rows_of(nodes, rows.table)
        if isinstance(selection, q.Or) and selection in self._partial:
            held: NDArray[np.bool_] = np.logical_or.reduce([self._holds(nodes, p) for p in selection.parts])
            return held
        return super()._holds(nodes, selection)
