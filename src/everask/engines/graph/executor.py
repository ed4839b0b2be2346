"""Running algebra queries on the store. This is all that the search sees of the facts."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Kind, Store
from everask.query import algebra as q

_HOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_HAS_TEXT: dict[str, Callable[[str, str], bool]] = {
    "anywhere": operator.contains,
    "start": str.startswith,
    "end": str.endswith,
}
SMALL = 2_000
"""Work on fewer nodes or facts than this is never refused."""

Result = Nodes | float | bool | None
"""Members, a number, or yes or no; None for the sum or average of nothing."""
_REDUCTIONS = {"sum": np.sum, "average": np.mean, "maximum": np.max, "minimum": np.min}


def answer_identity(result: Result) -> Hashable:
    """Equal for equal results."""
    if isinstance(result, np.ndarray):
        return result.tobytes()
    return b"" if result is None else repr(result)


def nodes_in(result: Result) -> Nodes:
    return result if isinstance(result, np.ndarray) else NO_NODES


def _passes(values: NDArray[np.float64], test: q.Compare) -> NDArray[np.bool_]:
    passed: NDArray[np.bool_] = np.logical_and.reduce(
        [_HOLDS[sign](values, bound) for sign, bound in test.bounds]
    )
    return passed


class _OverBudgetError(Exception):
    pass


class Executor:
    """One question's queries. Results are remembered, and large steps are paid for from one budget."""

    def __init__(self, store: Store, schema: Schema, budget: float = np.inf) -> None:
        self.store, self._schema, self._budget = store, schema, budget
        self._known: dict[q.Selection, Nodes] = {}

    def select(self, selections: Sequence[q.Selection]) -> list[Nodes | None]:
        """Each selection's members, in order; None where the budget does not reach."""
        results: list[Nodes | None] = []
        for selection in selections:
            try:
                results.append(self.members(selection))
            except _OverBudgetError:
                results.append(None)
        return results

    def traits(self, frontier: Sequence[Nodes]) -> list[NDArray[np.int32]]:
        """For each set of nodes, the steps that leave it and the classes in it (of a sample, if huge)."""
        return [self._schema.traits(arrays.sample(nodes, 10 * SMALL)) for nodes in frontier]

    def attempt(self, query: q.Query) -> tuple[Result] | None:
        """The result, if the budget reaches."""
        try:
            if isinstance(query, q.Aggregate):
                self._pay(len(self._bounded(self.members(query.source))))
            return (self.run(query),)
        except _OverBudgetError:
            return None

    def run(self, query: q.Query) -> Result:
        """A query whose selections are already paid for, or any query if there is no budget."""
        match query:
            case q.Count(source):
                return float(len(self.members(source)))
            case q.Ask(source):
                return len(self.members(source)) > 0
            case q.Aggregate(_, source):
                return self._reduced(self.members(source), query)
        return self.members(query)

    def members(self, selection: q.Selection) -> Nodes:
        members = self._known.get(selection)
        if members is None:
            members = self._known[selection] = self._compute(selection)
        return members

    def _bounded(self, nodes: Nodes) -> Nodes:
        """The members to work on one by one: all of them, in an exact walk."""
        return nodes

    def _pay(self, cost: int) -> None:
        if cost > SMALL:
            if cost > self._budget:
                raise _OverBudgetError
            self._budget -= cost

    def _compute(self, selection: q.Selection) -> Nodes:
        match selection:
            case q.Follow(step, source):
                return self._follow(self.store.step_ids[step], source)
            case q.And(parts):
                first, *others = sorted(map(self.members, parts), key=len)
                self._pay(len(first) // 4)
                for other in others:
                    first = arrays.intersect(first, other)
                return first
            case q.Entity() | q.Value():
                return self.store.find(selection)
            case q.Class(iri):
                return self._schema.members(self._schema.class_traits[iri])
            case q.Or(parts):
                return arrays.distinct(np.concatenate([self.members(part) for part in parts]))
            case q.Without(source, removed):
                members = self.members(source)
                self._pay(len(members) // 4)
                return members[~arrays.among(members, self.members(removed))]
            case q.Top(source, measure, largest, size, alone):
                members = self._bounded(self.members(source))
                figures = self.figures(members, measure) * (1 if largest else -1)
                best = (np.unique if alone else np.sort)(figures[~np.isnan(figures)])[-size:]
                if len(best) < (size if alone else 1):
                    return NO_NODES
                return members[_passes(figures, q.Compare((("=" if alone else ">=", float(best[0])),)))]
            case q.Having(source, measure, test):
                members = self._bounded(self.members(source))
                return members[_passes(self.figures(members, measure), test)]
        assert_never(selection)

    def _takes_all(self, step: int, source: q.Selection | q.Test) -> bool:
        """Whether the source holds every node that the step leaves. Most large steps of a search are such."""
        match source:
            case q.Class(iri):
                return self._schema.implies(step, self._schema.class_traits[iri])
            case q.Follow(before, further) if self._takes_all(self.store.step_ids[before], further):
                return self._schema.implies(step, self.store.step_ids[before] ^ 1)
        return isinstance(source, q.Anything)

    def _follow(self, step: int, source: q.Selection | q.Test) -> Nodes:
        if self._takes_all(step, source):
            return self.store.sources(step ^ 1)
        nodes = self.starts(step, source)
        if len(nodes) > 1 and self.store.fact_count(step) > SMALL:
            self._pay(len(self._bounded(nodes)) // 4)
            self._pay(self.store.edge_count(nodes, step))
        return self.store.follow(nodes, step)

    def starts(self, step: int, source: q.Selection | q.Test) -> Nodes:
        if not isinstance(source, q.Test):
            return self.members(source)
        return self.passing(self.store.sources(step), source)

    def passing(self, nodes: Nodes, source: q.Test) -> Nodes:
        match source:
            case q.Compare(_, dates):
                values = self._magnitudes(nodes, dates)
                if source.in_any_year:
                    values = np.where(self.store.kinds[nodes] == Kind.DATE, (values % 1).round(8), values)
                return nodes[_passes(values, source)]
            case q.Than(sign, reference, dates):
                found = self.run(reference)
                limits = (
                    self._magnitudes(found, dates)
                    if isinstance(found, np.ndarray)
                    else np.array([found], float)
                )
                if np.isnan(limits).all():
                    return NO_NODES
                limit = np.nanmax(limits) if ">" in sign else np.nanmin(limits)
                return nodes[_passes(self._magnitudes(nodes, dates), q.Compare(((sign, float(limit)),)))]
            case q.Containing(text, place):
                self._pay(len(nodes) * 10)  # reading a text costs as much as several facts
                nodes = nodes[self.store.kinds[nodes] > Kind.BLANK]
                holds = _HAS_TEXT[place]
                holding = [node for node in nodes.tolist() if holds(self.store.text(node).lower(), text)]
                return np.array(holding, np.int32)
        return nodes

    def _magnitudes(self, nodes: NDArray[np.int32], dates: bool) -> NDArray[np.float64]:
        values = self.store.magnitudes[nodes]
        return values if dates else np.where(self.store.kinds[nodes] == Kind.DATE, np.nan, values)

    def _ends(self, members: Nodes, measure: q.Measure) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """For each way along the path: the position in `members` of its start, and its end."""
        owners, ends = np.arange(len(members)), members
        for index, step in enumerate(measure.path):
            self._pay(max(len(ends), self.store.edge_count(ends, self.store.step_ids[step])))
            positions, ends = self.store.edges(ends, self.store.step_ids[step])
            owners = owners[positions]
            if measure.within and index == measure.depth:
                allowed = arrays.among(ends, self.members(measure.within))
                owners, ends = owners[allowed], ends[allowed]
        return owners, ends

    def figures(self, members: Nodes, measure: q.Measure) -> NDArray[np.float64]:
        """For each member; NaN where it has no value."""
        owners, ends = self._ends(members, measure)
        if measure.function == "count":
            distinct_owners = np.unique(owners * self.store.size + ends) // self.store.size
            return np.bincount(distinct_owners, minlength=len(members)).astype(np.float64)
        values = self._magnitudes(ends, measure.dates)
        owners, values = owners[~np.isnan(values)], values[~np.isnan(values)]
        figures, counts = np.full(len(members), np.nan), np.bincount(owners, minlength=len(members))
        if measure.function in ("sum", "average"):
            totals = np.bincount(owners, values, len(members))
            np.divide(totals, counts if measure.function == "average" else 1, out=figures, where=counts > 0)
            return figures.round(9)  # so that equal totals tie
        (np.fmin if measure.function == "minimum" else np.fmax).at(figures, owners, values)
        return figures

    def _reduced(self, members: Nodes, figure: q.Aggregate) -> float | None:
        values = self._magnitudes(self.store.edges(members, self.store.step_ids[figure.step])[1], dates=False)
        values = values[~np.isnan(values)]
        return float(_REDUCTIONS[figure.function](values)) if len(values) else None  # type: ignore[operator]
