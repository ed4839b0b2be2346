"""The facts that the search reads: the index's, and those of the other rows that it comes upon."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.rough import SampledStore
from everask.engines.large_tables.data import TableData
from everask.engines.sql.edges import Edge
from everask.engines.sql.rows import facts
from everask.engines.sql.sorts import sorted_term
from everask.query.algebra import Step

READ_TOGETHER, _MOST_KEPT = 300, 50_000
Facts = dict[int, list[int]]
"""A row's ends, by step."""


class RowReader:
    """Shared by all questions."""

    def __init__(self, data: TableData) -> None:
        self._data, self._terms, self._kept = data, data.terms, dict[int, Facts]()
        self.value_node = lru_cache(10_000)(self._value_node)

    def read(self, nodes: list[int]) -> list[Facts]:
        kept = self._kept = self._kept if len(self._kept) < _MOST_KEPT else {}
        wanted, steps = [node for node in nodes if node not in kept], self._terms.index.step_ids
        for table, rows in self._terms.by_table(np.array(wanted, np.int32)) if wanted else ():
            found = {row: Facts() for row in rows.tolist()}
            for edge, (starts, lexicals) in _by_edge(facts(self._data.database, table, list(found))).items():
                step = steps[Step(edge.property)]
                for row, end in zip(
                    starts, self._terms.of_cells(edge.end.sort, lexicals).tolist(), strict=True
                ):
                    found[row].setdefault(step, []).append(end)
                    if end >= self._terms.first_added:
                        self._terms.steps_from[end].add(step ^ 1)
            own = self._terms.of_rows(table.name, np.array(list(found))).tolist()
            kept.update(zip(own, found.values(), strict=True))
        return [kept[node] for node in nodes]

    def _value_node(self, term: str) -> int | None:
        """Of a literal that the index lacks, if a table has it."""
        sort, lexical = sorted_term(term)
        for edge in (edge for edge in self._data.uncovered if edge.end.sort == sort):
            where = f"{edge.where} AND {sort.among(edge.end.cell, [lexical])}"
            if self._data.database.rows(f"SELECT 1 FROM {edge.relation} WHERE {where} LIMIT 1"):
                step = self._terms.index.step_ids[Step(edge.property, inverse=True)]
                self._terms.steps_from[self._terms.node(term)].add(step)
        return self._terms.known(term)


def _by_edge(found: Iterable[tuple[int, Edge, str]]) -> dict[Edge, tuple[list[int], list[str]]]:
    grouped = defaultdict[Edge, tuple[list[int], list[str]]](lambda: ([], []))
    for row, edge, lexical in found:
        rows, lexicals = grouped[edge]
        rows.append(row)
        lexicals.append(lexical)
    return grouped


class TableStore(SampledStore):
    """It knows every term. Steps from a row are exact; steps to the rows of a large table leave gaps."""

    def __init__(self, data: TableData, reader: RowReader, facts_left_out: int) -> None:
        super().__init__(data.index.store)
        self._nodes, self._reader, self._facts_left_out = data.terms, reader, facts_left_out
        self.kinds, self.magnitudes = data.terms.kinds, data.terms.magnitudes  # type: ignore[assignment]
        self._is_sampled = [iri in data.sampled for iri in self.properties]

    @property
    def triples(self) -> int:
        return super().triples + self._facts_left_out

    def term(self, node: int) -> str:
        return self._nodes.term(node)

    def number(self, term: str) -> int | None:
        if (node := self._nodes.known(term)) is not None or term[0] not in '<"':
            return node
        return self._nodes.row_node(term[1:-1]) if term[0] == "<" else self._reader.value_node(term)

    def sources(self, step: int) -> Nodes:
        self.gaps += self._is_sampled[step // 2]
        return self._nodes.index.sources(step)

    def follow(self, nodes: Nodes, step: int) -> Nodes:
        return arrays.distinct(self.edges(nodes, step)[1])

    def edges(self, nodes: NDArray[np.int32], step: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        before = self.gaps
        positions, ends = super().edges(nodes, step)
        if not self._is_sampled[step // 2]:
            return positions, ends
        if step % 2:
            self.gaps = before + bool(len(nodes))
            return positions, ends
        unread = np.flatnonzero(self._nodes.are_unread(nodes))
        self.gaps += len(unread) > READ_TOGETHER
        unread = unread[:READ_TOGETHER]
        more = [row.get(step, []) for row in self._reader.read(nodes[unread].tolist())]
        positions = np.concatenate([positions, np.repeat(unread, list(map(len, more)))])
        return positions, np.concatenate([ends, np.array([end for some in more for end in some], np.int32)])

    def _spans(self, nodes: NDArray[np.int32], step: int) -> tuple[NDArray[np.int64], ...]:
        return self._nodes.index._spans(nodes, step)
