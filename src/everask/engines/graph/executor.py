"""Running algebra queries on the store. This is all that the search sees of the facts."""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Kind, Store
from everask.errors import TooLarge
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
MOST_ROWS = 1_000_000
_ROW_COST = 50
"""Building a row takes as long as reading this many facts."""


Cell = int | float | str | None
"""A node, a figure, a month or year, or nothing."""


@dataclass(frozen=True)
class Rows:
    rows: tuple[tuple[Cell, ...], ...]


Result = Nodes | float | bool | Rows | None
"""Members, a number, yes or no, or a table; None for the sum or average of nothing."""
_REDUCTIONS = {"sum": np.sum, "average": np.mean, "maximum": np.max, "minimum": np.min}


def answer_identity(result: Result) -> Hashable:
    """Equal for equal results."""
    if isinstance(result, np.ndarray):
        return result.tobytes()
    return b"" if result is None else result if isinstance(result, Rows) else repr(result)


def nodes_in(result: Result) -> Nodes:
    if isinstance(result, Rows):
        return np.array([cell for row in result.rows for cell in row if isinstance(cell, int)], np.int32)
    return result if isinstance(result, np.ndarray) else NO_NODES


def _passes(values: NDArray[np.float64], test: q.Compare) -> NDArray[np.bool_]:
    passed: NDArray[np.bool_] = np.logical_and.reduce(
        [_HOLDS[sign](values, bound) for sign, bound in test.bounds]
    )
    return passed


def calculated(operation: str, first: Result, second: Result) -> float | None:
    if not isinstance(first, float) or not isinstance(second, float):
        return None
    return round(first - second, 9) if operation == "difference" else 100 * first / second if second else None


def extreme_periods(query: q.Periods, figures: dict[str, float]) -> Rows:
    if not query.extreme:
        return Rows(tuple(sorted(figures.items())))
    best = (max if query.extreme == "maximum" else min)(figures.values(), default=0)
    return Rows(tuple((period,) for period in sorted(figures) if figures[period] == best))


def check_rows(count: int, most: int) -> None:
    if count > most:
        raise TooLarge(
            f"The answer needs {count:,} rows, and the limit is {most:,}. "
            "Add a condition, or ask for fewer columns or for a total."
        )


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
            if isinstance(query, q.Aggregate | q.Tabulate | q.Periods):
                self._pay(
                    len(self._bounded(self.members(query.source)))
                    * (_ROW_COST if isinstance(query, q.Tabulate) else 1)
                )
            return (self.run(query),)
        except (_OverBudgetError, TooLarge):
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
            case q.Figures(parts):
                return Rows((tuple(self.run(part) for part in parts),))  # type: ignore[misc]
            case q.Arithmetic(operation, parts):
                return calculated(operation, *map(self.run, parts))
            case q.Periods():
                return self._periods(query)
            case q.Tabulate():
                return Rows(tuple(self._rows(query)))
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
            case q.Top(source, measure, largest, size, alone, per):
                members = self._bounded(self.members(source))
                figures = self.figures(members, measure) * (1 if largest else -1)
                if per:
                    return self._best_of_groups(members, figures, per)
                best = (np.unique if alone else np.sort)(figures[~np.isnan(figures)])[-size:]
                if len(best) < (size if alone else 1):
                    return NO_NODES
                return members[_passes(figures, q.Compare((("=" if alone else ">=", float(best[0])),)))]
            case q.Having(source, measure, test):
                members = self._bounded(self.members(source))
                figures = self.figures(members, measure)
                if isinstance(test, q.Compare):
                    return members[_passes(figures, test)]
                holds: NDArray[np.bool_] = _HOLDS[test.sign](figures, self.figures(members, test.measure))
                return members[holds]
        assert_never(selection)

    def _best_of_groups(self, members: Nodes, figures: NDArray[np.float64], per: q.Step) -> Nodes:
        owners, ends = self.store.edges(members, self.store.step_ids[per])
        keys, groups = np.unique(ends, return_inverse=True)
        best = np.full(len(keys), np.nan)
        np.fmax.at(best, groups, figures[owners])
        return arrays.distinct(members[owners[figures[owners] == best[groups]]])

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
            ways = self.store.edge_count(ends, self.store.step_ids[step])
            self._pay(max(len(ends), ways))
            if measure.function == "value":
                check_rows(ways, MOST_ROWS)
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

    def _periods(self, query: q.Periods) -> Rows:
        members, store, figure = self._bounded(self.members(query.source)), self.store, query.figure
        owners, dates = store.edges(members, store.step_ids[query.date])
        is_date = store.kinds[dates] == Kind.DATE
        owners, dates = owners[is_date], dates[is_date]
        scale = 100 if query.unit == "month" else 1
        periods, figures = np.floor(store.magnitudes[dates] * scale + 1e-6), dict[str, float]()
        for first in np.unique(periods, return_index=True)[1].tolist():
            group = arrays.distinct(members[owners[periods == periods[first]]])
            found = float(len(group)) if isinstance(figure, q.Count) else self._reduced(group, figure)
            if found is not None:
                figures[store.text(int(dates[first]))[: query.width]] = round(found, 9)
        return extreme_periods(query, figures)

    def _reduced(self, members: Nodes, figure: q.Aggregate) -> float | None:
        values = self._magnitudes(self.store.edges(members, self.store.step_ids[figure.step])[1], dates=False)
        values = values[~np.isnan(values)]
        return float(_REDUCTIONS[figure.function](values)) if len(values) else None  # type: ignore[operator]

    def _rows(self, table: q.Tabulate) -> Iterator[tuple[Cell, ...]]:
        members = self._bounded(self.members(table.source))
        columns = [self._cells(members, measure) for measure in table.columns]
        # A member has a row for each combination of its values. `attempt` has paid for its first.
        count = sum(prod(len(values) or 1 for values in cells) for cells in zip(*columns, strict=True))
        check_rows(count, MOST_ROWS)
        self._pay((count - len(members)) * _ROW_COST)
        order = (
            range(len(members))
            if table.order is None
            else self._order(members, table.order, table.descending)
        )
        return (row for at in order for row in product(*(column[at] or [None] for column in columns)))

    def _cells(self, members: Nodes, measure: q.Measure | None) -> list[list[Cell]]:
        if measure is None:
            return [[member] for member in members.tolist()]
        if measure.function != "value":
            return [
                [] if np.isnan(figure) else [figure] for figure in self.figures(members, measure).tolist()
            ]
        cells: list[list[Cell]] = [[] for _ in members]
        for owner, end in dict.fromkeys(
            zip(*(side.tolist() for side in self._ends(members, measure)), strict=True)
        ):
            cells[owner].append(end)
        return cells

    def _order(self, members: Nodes, measure: q.Measure, descending: bool) -> list[int]:
        """By text if the measure is a plain value, else by figure. Members without one come last."""
        keys: list[Any]
        if measure.function == "value":
            keys = [
                min((self.store.text(int(cell or 0)) for cell in cells), default=None)
                for cells in self._cells(members, measure)
            ]
        else:
            keys = [
                None if np.isnan(figure) else figure for figure in self.figures(members, measure).tolist()
            ]
        present = sorted(
            (at for at, key in enumerate(keys) if key is not None), key=keys.__getitem__, reverse=descending
        )
        return present + [at for at, key in enumerate(keys) if key is None]
