"""The tree of topics, and the step from probabilities of leaves to a path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from everask.errors import EveraskError
from everask.topics.description import Matrix
from everask.topics.taxonomy import TopicPath

SURE = 0.5
MOST_LEAVES = 5_000


@dataclass(frozen=True)
class Topic:
    path: TopicPath
    """The leaf's path as far as it is likelier than not; empty if even its top level is unsure."""
    leaf: TopicPath
    probabilities: tuple[float, ...]
    """That the leaf's path is right down to each level."""
    words: tuple[str, ...] = ()
    """The question's words that speak most for the leaf."""

    def as_json(self) -> dict[str, Any]:
        return {name: list(value) for name, value in vars(self).items()}


def prefixes(path: TopicPath) -> list[TopicPath]:
    return [path[:depth] for depth in range(1, len(path) + 1)]


class Tree:
    def __init__(self, paths: Iterable[TopicPath]) -> None:
        self.nodes = {
            node: at for at, node in enumerate(sorted({n for path in paths for n in prefixes(path)}))
        }
        parents = {node[:-1] for node in self.nodes}
        self.leaves = [node for node in self.nodes if node not in parents]
        if not self.leaves:
            raise EveraskError("There are no topics to choose from. Give labelled questions, or a taxonomy.")
        if len(self.leaves) > MOST_LEAVES:
            raise EveraskError(
                f"There are {len(self.leaves):,} topics, and the limit is {MOST_LEAVES:,}. Check that the topics "
                "and questions are not swapped, or leave out the last level."
            )
        pairs = [(self.nodes[node], at) for at, leaf in enumerate(self.leaves) for node in prefixes(leaf)]
        self._below = sparse.csr_matrix((np.ones(len(pairs), np.float32), tuple(zip(*pairs, strict=True))))

    def below(self, nodes: Sequence[TopicPath]) -> sparse.csr_matrix:
        """A row for each node, with 1 for each leaf that it is or leads to."""
        return self._below[[self.nodes[node] for node in nodes]]

    def topics(self, probabilities: Matrix) -> list[Topic]:
        topics = []
        for best, masses in zip(probabilities.argmax(axis=1), probabilities @ self._below.T, strict=True):
            leaf = self.leaves[best]
            levels = tuple(round(min(float(masses[self.nodes[node]]), 1.0), 4) for node in prefixes(leaf))
            topics.append(Topic(leaf[: sum(level > SURE for level in levels)], leaf, levels))
        return topics
