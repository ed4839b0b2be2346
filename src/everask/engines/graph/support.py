"""The facts behind an answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.executor import Executor
from everask.query import algebra as q


@dataclass(frozen=True)
class Triple:
    subject: int
    step: int
    object: int


class Support:
    def __init__(self, walk: Executor) -> None:
        self._store, self._walk = walk.store, walk

    def first(self, query: q.Query, size: int, most: int) -> list[Triple]:
        return list(islice(self.of(query, size), most))

    def of(self, query: q.Query, size: int) -> Iterator[Triple]:
        """The facts behind at most `size` members of each part of the query, outermost first."""
        source = query.source if isinstance(query, q.Count | q.Ask | q.Aggregate) else query
        members = self._some(source, size)
        if isinstance(query, q.Aggregate):
            yield from self._along(members, (query.step,), size)
        yield from self._support(source, members, size)
        if isinstance(query, q.Ask) and isinstance(source, q.And) and not len(members):
            # A no rests on what the data says instead.
            subject, *conditions = sorted(source.parts, key=lambda part: isinstance(part, q.Follow | q.Class))
            for condition in conditions:
                if isinstance(condition, q.Follow | q.Class):
                    back = condition.step.reversed() if isinstance(condition, q.Follow) else q.Step(rdf.TYPE)
                    yield from self._along(self._some(subject, size), (back,), size)

    # The three ways in which facts are read.

    def _some(self, selection: q.Selection, size: int) -> Nodes:
        return self._walk.members(selection)[:size]

    def _reached(self, nodes: Nodes, path: q.Path, within: q.Selection, size: int) -> Nodes:
        for step in path:
            nodes = self._store.follow(nodes, self._store.step_ids[step])
        return arrays.intersect(nodes, self._walk.members(within))[:size]

    def _facts(
        self, nodes: NDArray[np.int32], step: int, size: int, within: q.Selection | q.Test | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The starts and ends of some facts along the step, which end `within` a set."""
        positions, ends = self._store.edges(nodes, step)
        if within:
            used = arrays.among(ends, self._walk.starts(step ^ 1, within))
            positions, ends = positions[used], ends[used]
        return nodes[positions[:size]], ends[:size]

    def _measured(self, members: Nodes, measure: q.Measure, size: int) -> Iterator[Triple]:
        if measure.within is None:
            return self._along(members, measure.path, size)
        before, after = measure.path[: measure.depth + 1], measure.path[measure.depth + 1 :]
        counted = self._reached(members, before, measure.within, size)
        back = tuple(step.reversed() for step in reversed(before))
        return chain(self._along(counted, back, size), self._along(counted, after, size))

    def _along(self, nodes: NDArray[np.int32], path: q.Path, size: int) -> Iterator[Triple]:
        for step in (self._store.step_ids[step] for step in path if step in self._store.step_ids):
            starts, nodes = self._facts(nodes, step, size)
            yield from (Triple(a, step, b) for a, b in zip(starts.tolist(), nodes.tolist(), strict=True))

    def _support(self, selection: q.Selection, members: Nodes, size: int) -> Iterator[Triple]:
        match selection:
            case q.Follow(step, source):
                forward = self._store.step_ids[step]
                ends, starts = self._facts(members, forward ^ 1, size, source)
                for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                    yield Triple(start, forward, end)
                if not isinstance(source, q.Test):
                    yield from self._support(source, arrays.distinct(starts), size)
            case q.And(parts) | q.Or(parts):
                for part in parts:
                    yield from self._support(part, self._reached(members, (), part, size), size)
            case q.Without(source):
                yield from self._support(source, members, size)
            case q.Top(source, measure) | q.Having(source, measure):
                yield from self._measured(members, measure, size)
                yield from self._support(source, members, size)
            case q.Class():
                yield from self._along(members, (q.Step(rdf.TYPE),), size)
