"""The facts behind an answer, of which DuckDB is asked for only a few."""

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph.arrays import Nodes
from everask.engines.graph.support import Support
from everask.engines.large_tables.data import TableData
from everask.engines.large_tables.exact import ExactExecutor
from everask.engines.sql.figures import Figures
from everask.engines.sql.sets import Parts
from everask.query import algebra as q


class TableSupport(Support):
    def __init__(self, data: TableData, walk: ExactExecutor) -> None:
        super().__init__(walk)
        self._data, self._exact = data, walk

    def _some(self, selection: q.Selection, size: int) -> Nodes:
        return self._exact.some(selection, size)

    def _reached(self, nodes: Nodes, path: q.Path, within: q.Selection, size: int) -> Nodes:
        def compile_parts(sql: Figures) -> Parts:
            parts = sql.of_listed(self._data.terms.listed(nodes))
            for step in path:
                parts = sql.follow(parts, step)
            return sql.within(parts, sql.parts(within))

        return self._exact.some_of(compile_parts, size)

    def _facts(
        self, nodes: NDArray[np.int32], step: int, size: int, within: q.Selection | q.Test | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        sql = Figures(self._data)
        edges = sql.leaving(sql.of_listed(self._data.terms.listed(nodes)), self._store.steps[step])
        starts, ends = self._exact.along(sql, sql.ending(edges, within) if within else edges, size)
        return starts[:size], ends[:size]
