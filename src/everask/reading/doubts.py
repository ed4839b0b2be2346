"""What keeps a fact from being confident, whatever its score."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from everask.reading.corpus import Corpus, Sighting
from everask.reading.entailment_scoring import Case
from everask.reading.patterns import OTHER, Stance, is_content

_SURE_LINK, _REFUSED, _LONGEST_PHRASE, _PRECEDENTS, _AGREEMENT = 0.7, -1, 6, 2, 0.8


def _phrases(sightings: Iterable[Sighting]) -> set[tuple[object, ...]]:
    """The short phrases that plainly join the pair, each with its direction."""
    stated = (s for s in sightings if s.context.stance == Stance.STATED and OTHER not in s.context.between)
    short = (s for s in stated if len(s.context.between) <= _LONGEST_PHRASE)
    return {(s.forward, *s.context.between) for s in short if any(map(is_content, s.context.between))}


class Doubts:
    def __init__(self, corpus: Corpus, cases: Sequence[Case], chances: Sequence[float], tuned: bool) -> None:
        """`tuned` is whether the entailment model was tuned on relations; others hardly heed direction."""
        self._corpus = corpus
        likely = (
            case.candidate for case, chance in zip(cases, chances, strict=True) if chance > 0.5 and not tuned
        )
        self._reversed = {(*corpus.ends[c.pair].tolist()[::-1], c.relation) for c in likely}
        self._relations = defaultdict[tuple[object, ...], Counter[int]](Counter)
        for pair, relation in corpus.known:
            for phrase in _phrases(corpus.sightings[pair]):
                self._relations[phrase][relation] += 1

    def _has_precedents(self, case: Case) -> bool:
        """Whether several known facts of the relation are worded so, and hardly any of another."""
        counts = (self._relations[phrase] for phrase in _phrases(case.sightings))
        return any(
            own[case.candidate.relation] >= max(_PRECEDENTS, _AGREEMENT * own.total()) for own in counts
        )

    def about(self, case: Case, verdicts: Sequence[float]) -> bool:
        candidate = case.candidate
        is_stated = any(
            s.context.stance == Stance.STATED and min(s.subject.fit, s.object.fit) > _SURE_LINK
            for s in case.sightings
        )
        is_backed = max(verdicts) >= _REFUSED if verdicts else self._has_precedents(case)
        goes_both_ways = (*self._corpus.ends[candidate.pair].tolist(), candidate.relation) in self._reversed
        return not (is_stated and is_backed) or case.disputed or candidate.wrong_class or goes_both_ways
