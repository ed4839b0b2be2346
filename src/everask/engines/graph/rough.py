"""Searching on part of the facts, where all would take too long. The readings that win are then run exactly."""

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.executor import Executor
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Store
from everask.query import algebra as q

LARGE_GRAPH, LARGE_SET, _SAMPLE = 1_000_000, 3_000, 500


class PartialStore(Store):
    gaps = 0
    """Counts the reads that may have given less than there is."""

    def edge_count(self, nodes: Nodes, step: int) -> int:
        """Its reads are bounded, so they need no budget."""
        return 0


class SampledStore(PartialStore):
    def __init__(self, store: Store) -> None:
        vars(self).update(vars(store))

    def edges(self, nodes: NDArray[np.int32], step: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        stride = len(nodes) // _SAMPLE if len(nodes) > LARGE_SET else 1
        present, starts, lengths = self._spans(nodes[::stride], step)
        is_long = lengths.sum() > 2 * LARGE_SET
        lengths = np.minimum(lengths, 1 + LARGE_SET // len(lengths)) if is_long else lengths
        self.gaps += int(is_long or stride > 1)
        return np.repeat(present * stride, lengths), self._targets[arrays.ranges(starts, lengths)]


class RoughExecutor(Executor):
    """Two samples hardly overlap, so the members of one side are tested for the other's condition instead."""

    def __init__(self, store: PartialStore, schema: Schema, budget: float = np.inf) -> None:
        super().__init__(store, schema, budget)
        self._partial_store, self._partial = store, set[q.Selection]()

    def members(self, selection: q.Selection) -> Nodes:
        before = self._partial_store.gaps
        members = super().members(selection)
        if self._partial_store.gaps > before or selection in self._partial:
            self._partial.add(selection)
            self._partial_store.gaps += 1
        return members

    def _bounded(self, nodes: Nodes) -> Nodes:
        if len(nodes) <= LARGE_SET or not isinstance(self.store, SampledStore):
            return nodes
        self.store.gaps += 1
        return arrays.sample(nodes, _SAMPLE)

    def _spelled_out(self, selection: q.Selection) -> q.Selection:
        return selection

    def _compute(self, selection: q.Selection) -> Nodes:
        if (spelled := self._spelled_out(selection)) is not selection:
            return self.members(spelled)
        if not isinstance(selection, q.And | q.Without):
            return super()._compute(selection)
        store, before = self._partial_store, self._partial_store.gaps
        parts = selection.parts if isinstance(selection, q.And) else (selection.source,)
        found = {part: self.members(part) for part in parts}
        removed = [selection.removed] if isinstance(selection, q.Without) else []
        for part in removed:
            self.members(part)
        # A small set that is whole is best, and a partial one that is empty is no start at all.
        first = min(
            parts,
            key=lambda p: (
                p in self._partial or len(found[p]) > LARGE_SET,
                p in self._partial and not len(found[p]),
                len(found[p]),
            ),
        )
        store.gaps = before + (first in self._partial)
        members = self._bounded(found[first])
        for part in (part for part in parts if part != first):
            members = members[self._holds(members, part)]
        for part in removed:
            members = members[~self._holds(members, part)]
        return members

    def _holds(self, nodes: Nodes, selection: q.Selection) -> NDArray[np.bool_]:
        selection = self._spelled_out(selection)
        if selection not in self._partial or not isinstance(selection, q.Follow | q.And):
            return arrays.among(nodes, self.members(selection))
        if isinstance(selection, q.And):
            held: NDArray[np.bool_] = np.logical_and.reduce([self._holds(nodes, p) for p in selection.parts])
            return held
        positions, starts = self.store.edges(nodes, self.store.step_ids[selection.step] ^ 1)
        some, source = arrays.distinct(starts), selection.source
        passed = self.passing(some, source) if isinstance(source, q.Test) else some[self._holds(some, source)]
        return np.bincount(positions[arrays.among(starts, passed)], minlength=len(nodes)) > 0
