"""Nodes for all rows and values. A row has one without being read, so a set of a million rows is cheap."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.graph import Graph
from everask.engines.graph.numbering import ROOM, Terms
from everask.engines.large_tables.sample import Sample, first_positions
from everask.engines.sql.database import Database
from everask.engines.sql.rows import Identity, identities, row_with_iri
from everask.engines.sql.sorts import Sort, rows_of, sorted_term
from everask.query.data_model import Table


class TableTerms(Terms):
    """A row that the index lacks has the node `index.size` plus its position."""

    def __init__(self, graph: Graph, database: Database) -> None:
        self._database, self._model, self._firsts = database, graph.model, first_positions(graph.model)
        super().__init__(graph.store, sum(table.rows for table in graph.model.tables))
        self._indexed_positions, self._indexed_nodes = Sample.indexed_rows(graph.folder)
        self._positions = np.full(self.index.size, -1, np.int32)
        self._positions[self._indexed_nodes] = self._indexed_positions
        self._is_whole = self._positions < 0
        for table in (table for table in graph.model.tables if table.rows):
            self._is_whole[graph.schema.members(graph.schema.class_traits[table.iri])] = True
        self._identities: dict[int, Identity] = {}
        self.steps_from = defaultdict[int, set[int]](set)
        """For a value, steps that were seen to leave it in the database."""
        self.row_node = lru_cache(10_000)(self._row_node)

    @property
    def is_worn(self) -> bool:
        return len(self.added) + len(self._identities) > ROOM // 2

    def of_rows(self, table: str, rows: NDArray[np.integer]) -> NDArray[np.int32]:
        positions = (rows + self._firsts[table]).astype(np.int32)
        at = self._indexed_positions.searchsorted(positions).clip(max=len(self._indexed_positions) - 1)
        nodes = np.where(
            self._indexed_positions[at] == positions, self._indexed_nodes[at], positions + self.index.size
        )
        self.magnitudes[nodes] = np.nan
        return nodes.astype(np.int32)

    def of_cells(self, sort: Sort, lexicals: Iterable[str | int]) -> NDArray[np.int32]:
        if sort.table:
            return self.of_rows(sort.table, np.asarray(lexicals, np.int32))
        return np.array([self.node(sort.term(str(lexical))) for lexical in lexicals], np.int32)

    def positions(self, nodes: NDArray[np.int32]) -> NDArray[np.int32]:
        """-1 for what is no row."""
        beyond = np.where(nodes < self.first_added, nodes - self.index.size, -1)
        return np.where(nodes < self.index.size, self._positions.take(nodes, mode="clip"), beyond)

    def by_table(self, nodes: NDArray[np.int32]) -> Iterator[tuple[Table, NDArray[np.int32]]]:
        """The rows among the nodes."""
        positions = self.positions(nodes)
        for table in self._model.tables:
            rows = positions - self._firsts[table.name]
            if len(rows := rows[(rows >= 0) & (rows < table.rows)]):
                yield table, rows

    def are_rows_of(self, nodes: NDArray[np.int32], table: str) -> NDArray[np.bool_]:
        rows = self.positions(nodes) - self._firsts[table]
        return (rows >= 0) & (rows < self._model.table(table).rows)

    def are_unread(self, nodes: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Which are rows whose facts are not in the index."""
        return np.where(
            nodes < self.index.size, ~self._is_whole.take(nodes, mode="clip"), nodes < self.first_added
        )

    def is_unread(self, node: int) -> bool:
        return not self._is_whole[node] if node < self.index.size else node < self.first_added

    def sorted_node(self, node: int) -> tuple[Sort, str]:
        """Its sort and lexical form."""
        position = int(self._positions[node]) if node < self.index.size else node - self.index.size
        if position < 0 or node >= self.first_added:
            return sorted_term(self.term(node))
        table = self._model.tables[bisect_right(list(self._firsts.values()), position) - 1]
        return rows_of(table), str(position - self._firsts[table.name])

    def listed(self, nodes: NDArray[np.int32]) -> dict[Sort, list[str]]:
        nodes = arrays.distinct(nodes)
        listed = {rows_of(table): list(map(str, rows.tolist())) for table, rows in self.by_table(nodes)}
        for sort, lexical in map(self.sorted_node, nodes[self.positions(nodes) < 0].tolist()):
            listed.setdefault(sort, []).append(lexical)
        return listed

    def _row_node(self, iri: str) -> int | None:
        for table in self._model.tables:
            if (row := row_with_iri(self._database, table, iri)) is not None:
                return int(self.of_rows(table.name, np.array([row]))[0])
        return None

    def identify(self, nodes: NDArray[np.int32]) -> None:
        """Reads the IRIs and names of rows together."""
        wanted = [node for node in nodes[self.are_unread(nodes)].tolist() if node not in self._identities]
        for table, rows in self.by_table(np.array(wanted, np.int32)) if wanted else ():
            found = identities(self._database, table, rows.tolist())
            own = self.of_rows(table.name, np.array(list(found))).tolist()
            self._identities.update(zip(own, found.values(), strict=True))

    def identity(self, node: int) -> Identity:
        if node not in self._identities:
            self.identify(np.array([node], np.int32))
        return self._identities[node]

    def term(self, node: int) -> str:
        return (
            f"<{self.identity(node).iri}>"
            if self.index.size <= node < self.first_added
            else super().term(node)
        )
