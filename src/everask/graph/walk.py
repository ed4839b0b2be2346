"""Running algebra queries on the store. This is all that the search sees of the facts."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from everask.graph import arrays, rdf
from everask.graph.arrays import NO_NODES, Nodes
from everask.graph.schema import Schema
from everask.graph.store import Kind, Store
from everask.query import algebra as q

_HOLDS: dict[str, Callable[[Any, float], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
SMALL = 2_000
"""Work on fewer nodes or facts than this is never refused."""

Result = Nodes | float | bool | None
"""Members, a number, yes or no; None for the sum or average of nothing."""


class _OverBudgetError(Exception):
    pass


@dataclass(frozen=True)
class Triple:
    subject: int
    step: int
    object: int


class Walk:
    """One question's queries. Results are remembered, and large steps are paid for from one budget."""

    def __init__(self, store: Store, schema: Schema, budget: float = np.inf) -> None:
        self._store, self._schema, self._budget = store, schema, budget
        self._known: dict[q.Selection, Nodes] = {}

    def select(self, selections: Sequence[q.Selection]) -> list[Nodes | None]:
        """Each selection's members, in order; None where the budget does not reach."""
        results: list[Nodes | None] = []
        for selection in selections:
            try:
                results.append(self._members(selection))
            except _OverBudgetError:
                results.append(None)
        return results

    def traits(self, frontier: Sequence[Nodes]) -> list[NDArray[np.int32]]:
        """For each set of nodes, the steps that leave it and the classes in it (of a sample, if huge)."""
        return [self._schema.traits(arrays.sample(nodes, 10 * SMALL)) for nodes in frontier]

    def affords(self, nodes: Nodes) -> bool:
        """Pay for summing over these members, if the budget reaches."""
        try:
            self._pay(len(nodes))
        except _OverBudgetError:
            return False
        return True

    def run(self, query: q.Query) -> Result:
        """A query whose selections are already paid for, or any query if there is no budget."""
        match query:
            case q.Count(source):
                return float(len(self._members(source)))
            case q.Ask(source):
                return len(self._members(source)) > 0
            case q.Aggregate(function, source, step):
                ends = self._store.edges(self._members(source), self._store.step_ids[step])[1]
                values = self._magnitudes(ends, dates=False)
                values = values[~np.isnan(values)]
                return float(values.sum() if function == "sum" else values.mean()) if len(values) else None
        return self._members(query)

    def _members(self, selection: q.Selection) -> Nodes:
        members = self._known.get(selection)
        if members is None:
            members = self._known[selection] = self._compute(selection)
        return members

    def _pay(self, cost: int) -> None:
        if cost > SMALL:
            if cost > self._budget:
                raise _OverBudgetError
            self._budget -= cost

    def _compute(self, selection: q.Selection) -> Nodes:
        match selection:
            case q.Follow(step, source):
                return self._follow(self._store.step_ids[step], source)
            case q.And(parts):
                first, *others = sorted(map(self._members, parts), key=len)
                self._pay(len(first) // 4)
                for other in others:
                    first = arrays.intersect(first, other)
                return first
            case q.Entity() | q.Value():
                return self._store.find(selection)
            case q.Class(iri):
                return self._schema.members(self._schema.class_traits[iri])
            case q.Or(parts):
                return arrays.distinct(np.concatenate([self._members(part) for part in parts]))
            case q.Without(source, removed):
                members = self._members(source)
                self._pay(len(members) // 4)
                return members[~arrays.among(members, self._members(removed))]
            case q.Top():
                return self._top(selection)
        assert_never(selection)

    def _follow(self, step: int, source: q.Selection | q.Anything | q.Compare) -> Nodes:
        if isinstance(source, q.Anything):
            return self._store.sources(step ^ 1)
        nodes = self._starts(step, source)
        if len(nodes) > 1 and self._store.fact_count(step) > SMALL:
            self._pay(len(nodes) // 4)
            self._pay(self._store.edge_count(nodes, step))
        return self._store.follow(nodes, step)

    def _starts(self, step: int, source: q.Selection | q.Anything | q.Compare) -> Nodes:
        if not isinstance(source, q.Anything | q.Compare):
            return self._members(source)
        nodes = self._store.sources(step)
        if isinstance(source, q.Compare):
            values = self._magnitudes(nodes, source.dates)
            return nodes[
                np.logical_and.reduce([_HOLDS[sign](values, bound) for sign, bound in source.bounds])
            ]
        return nodes

    def _magnitudes(self, nodes: NDArray[np.int32], dates: bool) -> NDArray[np.float64]:
        values = self._store.magnitudes[nodes]
        return values if dates else np.where(self._store.kinds[nodes] == Kind.DATE, np.nan, values)

    def _top(self, top: q.Top) -> Nodes:
        members = self._members(top.source)
        owners, ends = np.arange(len(members)), members
        for step in top.path:
            self._pay(len(ends))
            positions, ends = self._store.edges(ends, self._store.step_ids[step])
            owners = owners[positions]
        if top.by == "count":
            distinct_owners = np.unique(owners * self._store.size + ends) // self._store.size
            values = np.bincount(distinct_owners, minlength=len(members)).astype(np.float64)
            owners = np.arange(len(members))
        else:
            values = self._magnitudes(ends, top.by == "date")
        if np.isnan(values).all():
            return NO_NODES
        extreme = np.nanmax(values) if top.largest else np.nanmin(values)
        return arrays.distinct(members[owners[values == extreme]])

    def support(self, query: q.Query, size: int) -> Iterator[Triple]:
        """The facts behind at most `size` members of each part of the query, outermost first."""
        source = query.source if isinstance(query, q.Count | q.Ask | q.Aggregate) else query
        members = self._members(source)[:size]
        if isinstance(query, q.Aggregate):
            yield from self._along(members, (query.step,), size)
        yield from self._support(source, members, size)
        if isinstance(query, q.Ask) and isinstance(source, q.And) and not len(members):
            # A no rests on what the data says instead.
            subject, *conditions = sorted(source.parts, key=lambda part: isinstance(part, q.Follow | q.Class))
            for condition in conditions:
                if isinstance(condition, q.Follow | q.Class):
                    back = condition.step.reversed() if isinstance(condition, q.Follow) else q.Step(rdf.TYPE)
                    yield from self._along(self._members(subject)[:size], (back,), size)

    def _along(self, nodes: NDArray[np.int32], path: q.Path, size: int) -> Iterator[Triple]:
        for step in (self._store.step_ids[step] for step in path):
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
                used = arrays.among(starts, self._starts(forward, source)).nonzero()[0][:size]
                for start, end in zip(starts[used].tolist(), members[positions[used]].tolist(), strict=True):
                    yield Triple(start, forward, end)
                if not isinstance(source, q.Anything | q.Compare):
                    yield from self._support(source, arrays.distinct(starts[used]), size)
            case q.And(parts) | q.Or(parts):
                for part in parts:
                    yield from self._support(part, arrays.intersect(members, self._members(part)), size)
            case q.Without(source):
                yield from self._support(source, members, size)
            case q.Top(source, path):
                yield from self._along(members, path, size)
                yield from self._support(source, members, size)
            case q.Class():
                yield from self._along(members, (q.Step(rdf.TYPE),), size)
