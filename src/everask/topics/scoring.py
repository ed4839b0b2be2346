"""How good a model's topics are, against known ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from everask.topics.hierarchy import Topic
from everask.topics.taxonomy import TopicPath

_BINS = 10


@dataclass(frozen=True)
class Level:
    questions: int
    """Those whose known topic is this deep."""
    accuracy: float
    answered: float
    """The share for which the model did not back off."""
    accuracy_when_answered: float | None
    calibration_error: float
    """The mean gap between probability and accuracy, over ten bands of probability."""


def levels(topics: Sequence[Topic], known: Sequence[TopicPath]) -> list[Level]:
    """A level is right when the path is right down to it."""
    found = []
    for depth in range(1, max(map(len, known)) + 1):
        pairs = [(topic, path) for topic, path in zip(topics, known, strict=True) if len(path) >= depth]
        right = np.array([topic.leaf[:depth] == path[:depth] for topic, path in pairs])
        answered = np.array([len(topic.path) >= depth for topic, _ in pairs])
        chances = np.array([sum(topic.probabilities[depth - 1 : depth]) for topic, _ in pairs])
        gaps = np.bincount(np.minimum(chances * _BINS, _BINS - 1).astype(int), chances - right)
        found.append(
            Level(
                len(pairs),
                round(float(right.mean()), 4),
                round(float(answered.mean()), 4),
                round(float(right[answered].mean()), 4) if answered.any() else None,
                round(float(np.abs(gaps).sum() / len(pairs)), 4),
            )
        )
    return found


def confusions(
    topics: Sequence[Topic], known: Sequence[TopicPath], depth: int
) -> Counter[tuple[TopicPath, TopicPath]]:
    """How often each known topic was given each topic, both cut to this depth."""
    return Counter(
        (path[:depth], t.leaf[: min(depth, len(path))]) for t, path in zip(topics, known, strict=True)
    )
