"""Which graphs are left out together, and how much each question counts."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from everask.answering.ranking.ranker import Floats
from training.collection import Sample
from training.questions import WRITTEN

FOLDS = 4
_EVEN_BYTE = 22
"""The byte of a name's hash that spreads the kinds of graph most evenly."""
_FULL_WEIGHT = 500
"""A set with more questions than this counts as much as one with this many."""


def _lot(graph: str) -> int:
    """It depends on the name alone, so the shipped cross_encoder stays valid. A translation has _zh after its name."""
    return sha256(graph.removesuffix("_zh").encode()).digest()[_EVEN_BYTE]


def fold_of(graph: str) -> int:
    return _lot(graph) % FOLDS


def teaches_cross_encoder(graph: str) -> bool:
    """Only model-written graphs do, and one in eight of those is kept back to calibrate it on."""
    return (WRITTEN / graph).exists() and _lot(graph) // FOLDS % 8 > 0


def weights_of(samples: Sequence[Sample]) -> Floats:
    _, graphs, sizes = np.unique(
        [sample.graph for sample in samples], return_inverse=True, return_counts=True
    )
    return np.minimum(1, _FULL_WEIGHT / sizes[graphs]).astype(np.float32)
