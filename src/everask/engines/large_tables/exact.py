"""Exact results, from DuckDB."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.executor import Executor, Result
from everask.engines.graph.store import Store
from everask.engines.large_tables.data import TableData
from everask.engines.sql.edges import Edge
from everask.engines.sql.figures import FIGURE, Figures, pairs
from everask.engines.sql.sets import MEMBER, Parts
from everask.engines.sql.sorts import Sort
from everask.errors import TooLarge
from everask.query import algebra as q

MOST_ROWS = 100_000
"""Of a list of values."""
_ROWS_A_VALUE = 10
"""A bare list of rows may be this many times longer, since they are not read until they are shown."""


def _cell(sort: Sort, cell: str) -> str:
    return cell if sort.table else sort.lexical(cell)


class ExactExecutor(Executor):
    """Leaves to the index the queries that it can answer."""

    def __init__(self, data: TableData, store: Store, most_rows: int | None = None) -> None:
        super().__init__(store, data.index.schema)
        self._data, self._terms, self._most_rows = data, data.terms, min(most_rows or MOST_ROWS, MOST_ROWS)
        self._indexed = data.index.walk()

    def run(self, query: q.Query) -> Result:
        if self._data.is_indexed(query):
            return self._indexed.run(query)
        match query:
            case q.Count() | q.Aggregate():
                return self._total(query)
            case q.Ask(source):
                return len(self.some(source, 1)) > 0
        return super().run(query)

    def _total(self, query: q.Count | q.Aggregate) -> float | None:
        sql = Figures(self._data)
        total: float | None = self._data.database.rows(sql.statement(f"SELECT {sql.total(query)}"))[0][0]
        return total

    def attempt(self, query: q.Query) -> tuple[Result] | None:
        try:
            return (self.run(query),)
        except TooLarge:
            return None

    def _compute(self, selection: q.Selection) -> Nodes:
        if self._data.is_indexed(selection):
            return self._indexed.members(selection)
        if isinstance(selection, q.Entity | q.Value):
            return self.store.find(selection)
        sql, found = Figures(self._data), [NO_NODES]
        for sort, part in sql.parts(selection).items():
            most = self._most_rows * (_ROWS_A_VALUE if sort.table else 1)
            cells = self._cells_of(sql, sort, part.select(distinct=True), most + 1)
            if len(cells) > most:
                raise TooLarge(
                    f"The answer needs {self._total(q.Count(selection)):,.0f} rows, and the limit is {most:,}. "
                    "Add a condition, or ask for a total."
                )
            found.append(self._terms.of_cells(sort, cells))
        return self._noted(arrays.distinct(np.concatenate(found)), selection)

    def _cells_of(self, sql: Figures, sort: Sort, select: str, most: int) -> NDArray[np.generic]:
        limited = f"SELECT {_cell(sort, MEMBER)} FROM ({select} LIMIT {most})"
        return self._data.database.arrays(sql.statement(limited))[0]

    def some(self, selection: q.Selection, size: int) -> Nodes:
        """All the members, or `size` of them."""
        return self._noted(self.some_of(lambda sql: sql.parts(selection), size), selection)

    def some_of(self, compile_parts: Callable[[Figures], Parts], size: int) -> Nodes:
        sql = Figures(self._data)
        found = (
            self._terms.of_cells(sort, self._cells_of(sql, sort, part.select(distinct=True), size))
            for sort, part in compile_parts(sql).items()
        )
        return arrays.distinct(np.concatenate([NO_NODES, *found]))[:size]

    def _noted(self, members: Nodes, selection: q.Selection) -> Nodes:
        if isinstance(selection, q.Follow):
            for value in members[members >= self._terms.first_added].tolist():
                self._terms.steps_from[value].add(self.store.step_ids[selection.step] ^ 1)
        return members

    def along(self, sql: Figures, ways: list[Edge], most: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The starts and ends of at most so many routes along each way."""
        starts, ends = [NO_NODES], [NO_NODES]
        for way in ways:
            cells = f"{_cell(way.start.sort, 'a')}, {_cell(way.end.sort, 'b')}"
            select = f"SELECT {cells} FROM ({pairs(way, distinct=True)} LIMIT {most}) AS found(a, b)"
            first, second = self._data.database.arrays(sql.statement(select))
            starts.append(self._terms.of_cells(way.start.sort, first))
            ends.append(self._terms.of_cells(way.end.sort, second))
        return np.concatenate(starts), np.concatenate(ends)

    def figures(self, members: Nodes, measure: q.Measure) -> NDArray[np.float64]:
        sql, figures = Figures(self._data), np.full(len(members), np.nan)
        for sort, part in sql.of_listed(self._terms.listed(members)).items():
            select = f"SELECT {_cell(sort, MEMBER)}, {FIGURE} FROM ({sql.figures(part, measure)})"
            cells, found = self._data.database.arrays(sql.statement(select))
            figures[members.searchsorted(self._terms.of_cells(sort, cells))] = found
        return figures
