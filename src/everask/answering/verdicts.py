"""From scored readings to distinct answers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from everask.answering.analysis import Reading
from everask.answering.ranker import Ranker, matrix
from everask.graph.walk import Result


@dataclass
class Verdict:
    """The best of the readings that give one answer."""

    reading: Reading
    share: float
    """The probability of all those readings together."""
    confidence: float = 0


def answer_identity(result: Result) -> Hashable:
    return result.tobytes() if isinstance(result, np.ndarray) else b"" if result is None else repr(result)


def pooled(identities: Sequence[Hashable], probabilities: Sequence[float]) -> list[tuple[int, float]]:
    """For each distinct answer, likeliest first: its best reading's index and its summed probability."""
    pools: dict[Hashable, tuple[int, float]] = {}
    for index in sorted(range(len(identities)), key=lambda index: -probabilities[index]):
        first, share = pools.get(identities[index], (index, 0))
        pools[identities[index]] = first, share + probabilities[index]
    return sorted(pools.values(), key=lambda pool: -pool[1])


def judge(readings: list[Reading], ranker: Ranker) -> list[Verdict]:
    if not readings:
        return []
    probabilities = ranker.probabilities(matrix([reading.features for reading in readings], ranker.names))
    pools = pooled([answer_identity(reading.proposal.result) for reading in readings], probabilities.tolist())
    verdicts = [Verdict(readings[index], share) for index, share in pools]
    best = verdicts[0]
    best.confidence = ranker.confidence(
        best.share, pools[1][1] if len(pools) > 1 else 0, best.reading.features
    )
    for other in verdicts[1:]:
        other.confidence = min(
            best.confidence, (1 - best.confidence) * other.share / max(1 - best.share, 1e-6)
        )
    return verdicts
