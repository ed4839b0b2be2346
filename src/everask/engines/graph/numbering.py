"""Nodes for the terms that an index lacks, where it holds only part of the data."""

import threading

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph.store import Store, classify
from everask.errors import Unavailable

ROOM = 4_000_000
"""Pages of memory that are never written cost nothing."""


class Terms:
    """The index's numbering of terms, carried on for those that are fetched, after some `reserved` numbers."""

    def __init__(self, index: Store, reserved: int = 0) -> None:
        self.index, self.added, self.first_added = index, list[str](), index.size + reserved
        self.kinds, self.magnitudes = self.with_room(index.kinds), self.with_room(index.magnitudes)
        self._numbers: dict[str, int] = {}
        self._lock = threading.Lock()
        self.reached_by: dict[int, int] = {}

    def with_room(self, known: NDArray[np.generic]) -> NDArray[np.generic]:
        grown = np.zeros(self.first_added + ROOM, known.dtype)
        grown[: len(known)] = known
        return grown

    @property
    def is_worn(self) -> bool:
        return len(self.added) > ROOM // 2

    def known(self, term: str) -> int | None:
        node = self._numbers.get(term)
        return self.index.number(term) if node is None else node

    def node(self, term: str) -> int:
        with self._lock:
            if (node := self.known(term)) is None:
                if len(self.added) == ROOM:
                    raise Unavailable("Too much of the data has been read to keep. Open the workspace again.")
                node = self.first_added + len(self.added)
                self.kinds[node], self.magnitudes[node] = classify(term)
                self.added.append(term)
                self._numbers[term] = node
            return node

    def term(self, node: int) -> str:
        return self.index.term(node) if node < self.index.size else self.added[node - self.first_added]
