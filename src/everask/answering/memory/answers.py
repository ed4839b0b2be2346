"""Comparing answers, whether they came from a `Select` or from the graph."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from everask.answering.replies.graph_candidate import result_terms
from everask.engines.graph.executor import Result, answer_identity
from everask.engines.graph.graph import Graph
from everask.engines.sql.selecting import Selected
from everask.language.language import english
from everask.query.comparison import answer_key, f1
from everask.query.terms import number_text

AnyResult = Result | Selected
SEPARATOR = re.compile(r"[,;，；、]|\band\b")


def cell_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else number_text(cell) if isinstance(cell, float) else str(cell)


def cell_texts(result: Selected) -> list[str]:
    """Each distinct cell that is not blank."""
    return list(dict.fromkeys(cell_text(cell) for row in result.rows for cell in row if cell is not None))


def fit_of(result: Selected, typed: Sequence[str]) -> float:
    """The F1 of its cells against typed answers, which people may part with commas."""
    cells = set(map(answer_key, cell_texts(result)))
    parted = [part for text in typed for part in SEPARATOR.split(text) if part.strip()]
    return max(f1(cells, set(map(answer_key, texts))) for texts in (typed, parted))


class Answers:
    """A set of results. A `Select`'s is the same as the graph's if both show the same cells."""

    def __init__(self, graph: Graph, results: Iterable[AnyResult] = ()) -> None:
        self._graph, self._results, self._identities = graph, list[AnyResult](), set[Hashable]()
        self._sizes, self._cells = list[int](), dict[int, frozenset[str]]()
        for result in results:
            self.add(result)

    def add(self, result: AnyResult) -> None:
        self._results.append(result)
        self._sizes.append(_size(result))
        self._identities.add(_identity(result))

    def __iter__(self) -> Iterator[AnyResult]:
        return iter(self._results)

    def __contains__(self, result: AnyResult) -> bool:
        if not self._results or _identity(result) in self._identities:
            return bool(self._results)
        # Naming every member of every reading would be slow.
        size = _size(result)
        others = [
            at
            for at, other in enumerate(self._results)
            if isinstance(other, Selected) != isinstance(result, Selected) and self._sizes[at] == size
        ]
        self._cells |= {at: self._shown(self._results[at]) for at in others if at not in self._cells}
        return bool(others) and self._shown(result) in [self._cells[at] for at in others]

    def _shown(self, result: AnyResult) -> frozenset[str]:
        if isinstance(result, Selected):
            return frozenset(map(answer_key, cell_texts(result)))
        return frozenset(answer_key(term.label) for term in result_terms(result, self._graph, english()))


def _identity(result: AnyResult) -> Hashable:
    if isinstance(result, Selected):
        return frozenset(tuple(sorted(map(cell_text, row))) for row in result.rows if set(row) != {None})
    return answer_identity(result)


def _size(result: AnyResult) -> int:
    if isinstance(result, Selected):
        return len(set(result.rows) - {(None,)})
    return len(result) if isinstance(result, np.ndarray) else result is not None
