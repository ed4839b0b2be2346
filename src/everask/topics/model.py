"""A trained model: from texts to the probability of every leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from everask.topics.description import Describer, Matrix
from everask.topics.experts import Linear
from everask.topics.hierarchy import Tree
from everask.topics.space import Rows, Space
from everask.topics.taxonomy import TopicPath

_SHARPNESS, _EXAMPLE_HANDICAP = 13.0, 0.15


@dataclass(frozen=True)
class Model:
    describer: Describer
    space: Space
    tree: Tree
    classes: list[TopicPath]
    """The topics that have examples. They need not be leaves."""
    linear: Linear
    prototypes: Rows
    """The name of each leaf, then the mean example of each class. Empty if every leaf is a class."""

    @cached_property
    def _below(self) -> sparse.csr_matrix:
        return self.tree.below(self.classes)

    def probabilities(self, texts: Sequence[str]) -> Matrix:
        """A leaf with no examples gets what its name earns against the other names and the classes' examples.

        The classes divide the rest, and a class that is no leaf hands its part down by the names.
        """
        rows = self.space.rows(self.describer.describe(texts))
        trained: Matrix = (
            special.softmax(self.linear.scores(rows), axis=1) if self.classes else rows.vectors[:, :0]
        )
        if self.classes == self.tree.leaves:
            return trained
        meaning, leaves = self.space.columns.meaning, len(self.tree.leaves)
        likeness = rows.vectors[:, meaning] @ self.prototypes.vectors.T
        likeness += (rows.terms @ self.prototypes.terms.T).toarray()
        likeness[:, leaves:] -= _EXAMPLE_HANDICAP
        earned = special.softmax(_SHARPNESS * likeness.astype(np.float64), axis=1)
        by_name = earned[:, :leaves]
        untaught = by_name * (self._below.getnnz(axis=0) == 0)
        handed_down = by_name * ((trained / (by_name @ self._below.T)) @ self._below)
        return np.asarray(
            untaught + (1 - untaught.sum(axis=1, keepdims=True)).clip(0) * handed_down, np.float32
        )
