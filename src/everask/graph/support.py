"""The facts behind an answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from everask.graph import arrays, rdf
from everask.graph.arrays import Nodes
from everask.graph.walk import Walk
from everask.query import algebra as q


@dataclass(frozen=True)
class Triple:
    subject: int
    step: int
    object: int


class Support:
    def __init__(self, walk: Walk) -> None:
        self._store, self._walk = walk.store, walk

    def first(self, query: q.Query, size: int, most: int) -> list[Triple]:
        return list(islice(self.of(query, size), most))

    def of(self, query: q.Query, size: int) -> Iterator[Triple]:
        """The facts behind at most `size` members of each part of the query, outermost first."""
        if isinstance(query, q.Periods):
            yield from self._along(self._walk.members(query.source)[:size], (query.date,), size)
            query = query.figure
        if isinstance(query, q.Figures | q.Arithmetic):
            yield from (triple for part in query.parts for triple in self.of(part, size))
            return
        source = query.source if isinstance(query, q.Count | q.Ask | q.Aggregate | q.Tabulate) else query
        members = self._walk.members(source)[:size]
        if isinstance(query, q.Aggregate):
            yield from self._along(members, (query.step,), size)
        for measure in q.measures_of(query) if isinstance(query, q.Tabulate) else ():
            yield from self._measured(members, measure, size)
        yield from self._support(source, members, size)
        if isinstance(query, q.Ask) and isinstance(source, q.And) and not len(members):
            # A no rests on what the data says instead.
            subject, *conditions = sorted(source.parts, key=lambda part: isinstance(part, q.Follow | q.Class))
            for condition in conditions:
                if isinstance(condition, q.Follow | q.Class):
                    back = condition.step.reversed() if isinstance(condition, q.Follow) else q.Step(rdf.TYPE)
                    yield from self._along(self._walk.members(subject)[:size], (back,), size)

    def _measured(self, members: Nodes, measure: q.Measure, size: int) -> Iterator[Triple]:
        if measure.within is None:
            return self._along(members, measure.path, size)
        before, after = measure.path[: measure.depth + 1], measure.path[measure.depth + 1 :]
        for step in before:
            members = self._store.follow(members, self._store.step_ids[step])
        counted = arrays.intersect(members, self._walk.members(measure.within))[:size]
        back = tuple(step.reversed() for step in reversed(before))
        return chain(self._along(counted, back, size), self._along(counted, after, size))

    def _along(self, nodes: NDArray[np.int32], path: q.Path, size: int) -> Iterator[Triple]:
        for step in (self._store.step_ids[step] for step in path if step in self._store.step_ids):
            positions, ends = (column[:size] for column in self._store.edges(nodes, step))
            yield from (
                Triple(a, step, b) for a, b in zip(nodes[positions].tolist(), ends.tolist(), strict=True)
            )
            nodes = ends.astype(np.int32)

    def _support(self, selection: q.Selection, members: Nodes, size: int) -> Iterator[Triple]:
        match selection:
            case q.Follow(step, source):
                forward = self._store.step_ids[step]
                positions, starts = self._store.edges(members, forward ^ 1)
                used = arrays.among(starts, self._walk.starts(forward, source)).nonzero()[0][:size]
                for start, end in zip(starts[used].tolist(), members[positions[used]].tolist(), strict=True):
                    yield Triple(start, forward, end)
                if not isinstance(source, q.Test):
                    yield from self._support(source, arrays.distinct(starts[used]), size)
            case q.And(parts) | q.Or(parts):
                for part in parts:
                    yield from self._support(part, arrays.intersect(members, self._walk.members(part)), size)
            case q.Without(source):
                yield from self._support(source, members, size)
            case q.Top(source) | q.Having(source):
                for measure in q.measures_of(selection):
                    yield from self._measured(members, measure, size)
                yield from self._support(source, members, size)
            case q.Class():
                yield from self._along(members, (q.Step(rdf.TYPE),), size)
