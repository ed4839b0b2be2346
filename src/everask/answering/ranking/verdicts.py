"""From scored readings to distinct answers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.memory.model import Model, support
from everask.answering.proposers.retrieval import Retrieval
from everask.answering.ranking.ranker import chances, expit, shipped_ranker
from everask.answering.ranking.scoring import shipped_odds
from everask.engines.graph.arrays import intersect
from everask.engines.graph.executor import answer_identity

_CONTENDERS, _WORTH_CHECKING = 6, 0.03


@dataclass
class Verdict:
    """The best of the readings that give one answer."""

    reading: GraphParse
    share: float
    """The probability of all those readings together."""
    confidence: float = 0
    excused: frozenset[str] = frozenset()
    """Words that similar questions had when users confirmed this reading of them."""

    taught: bool = False
    """Whether there are lessons with the same words."""

    hunch: bool = False
    """Whether it rests on a single count or yes/no that a lesson may have matched by chance."""

    @property
    def is_learned(self) -> bool:
        return self.taught or self.source != "search"

    @property
    def source(self) -> str:
        """The source with the strongest claim: a template for the whole question, else a close neighbour."""
        guides = self.reading.guides
        if any(guide.source == "similar" and guide.weight > 0.3 for guide in guides):
            return "similar"
        if any(guide.source == "template" for guide in guides):
            return "template"
        return "search" if self.reading.searched else "similar"


def pooled(identities: Sequence[Hashable], probabilities: Sequence[float]) -> list[tuple[int, float]]:
    """For each distinct answer, likeliest first: its best reading's index and its summed probability."""
    pools: dict[Hashable, tuple[int, float]] = {}
    for index in sorted(range(len(identities)), key=lambda index: -probabilities[index]):
        first, share = pools.get(identities[index], (index, 0))
        pools[identities[index]] = first, share + probabilities[index]
    return sorted(pools.values(), key=lambda pool: -pool[1])


def _identities(analysis: Analysis, readings: list[GraphParse], probabilities: list[float]) -> list[Hashable]:
    """Equal for equal answers. A rival that agrees with the best only on a sample must not add to its share."""
    identities = [answer_identity(reading.proposal.result) for reading in readings]
    best = pooled(identities, probabilities)[0][0]
    for at, reading in enumerate(readings):
        is_rival = at != best and identities[at] == identities[best] and probabilities[at] > _WORTH_CHECKING
        if is_rival and analysis.graph.differ(readings[best].proposal.query, reading.proposal.query):
            identities[at] = reading.proposal.query
    return identities


def _safest_first(pools: list[tuple[int, float]], readings: list[GraphParse]) -> list[tuple[int, float]]:
    """Among answers that overlap, the one with the greatest expected F1 need not be the likeliest."""
    results = [readings[index].proposal.result for index, _ in pools[:_CONTENDERS]]
    sets = {
        at: nodes
        for at, nodes in enumerate(results)
        if isinstance(nodes, np.ndarray) and 0 < len(nodes) < 2_000
    }

    def expected(at: int) -> float:
        others = (other for other in sets if other != at and at in sets)
        overlaps = (
            (2 * len(intersect(sets[at], sets[o])) / (len(sets[at]) + len(sets[o])), o) for o in others
        )
        return pools[at][1] + sum(f1 * pools[other][1] for f1, other in overlaps)

    first = max(range(len(results)), key=expected) if pools[0][1] < 0.5 else 0
    return [pools[first], *pools[:first], *pools[first + 1 :]]


def judge(
    analysis: Analysis, readings: list[GraphParse], learned: tuple[Retrieval, Model] | None = None
) -> list[Verdict]:
    if not readings:
        return []
    ranker = shipped_ranker()
    if learned:
        retrieval, model = learned
        sketches = [retrieval.sketch(reading) for reading in readings]
        features = retrieval.with_recalled(retrieval.own_features(readings), sketches)
        probabilities = model.probabilities(features, sketches)
    else:
        probabilities = chances(shipped_odds(analysis, readings))
    pools = pooled(_identities(analysis, readings, probabilities.tolist()), probabilities.tolist())
    pools = _safest_first(pools, readings)
    verdicts = [Verdict(readings[index], share) for index, share in pools]
    best, first = verdicts[0], pools[0][0]
    doubt = ranker.doubt(best.reading.features)
    odds = ranker.confidence_odds(best.share, pools[1][1] if len(pools) > 1 else 0, doubt)
    if learned:
        odds = float(model.calibration @ support(odds, best.share, doubt, features[first]))
        best.taught = any(retrieval.around(form).same_form for form in {sketch.form for sketch in sketches})
        best.hunch = retrieval.is_hunch(sketches[first].pattern)
        best.excused = frozenset(
            retrieval.around(sketches[first].form).words.get(sketches[first].pattern, ())
        )
    best.confidence = expit(odds)
    for other in verdicts[1:]:
        other.confidence = min(
            best.confidence, (1 - best.confidence) * other.share / max(1 - best.share, 1e-6, other.share)
        )
    return verdicts
