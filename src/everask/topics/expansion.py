"""Expanding a question with the concepts that it names, their hypernyms and their associations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from everask.topics.concepts.store import ConceptStore, Relation, joined
from everask.topics.wording import Word

_LONGEST_NAME = 8
_SYNONYM, _HYPERNYM, _ASSOCIATION = 1.0, 1.0, 0.5
_CONTEXT_BOOST, _LEAST_SHARE = 4.0, 0.15


class Sense(NamedTuple):
    concept: str
    uses: float
    expansion: dict[str, float]
    """The concept itself, which its synonyms share, and those linked to it."""


class Mention(NamedTuple):
    span: range
    senses: list[tuple[Sense, float]]
    """Each with its share of the mention."""


class Expander:
    def __init__(self, store: ConceptStore) -> None:
        self._store = store
        self._senses = lru_cache(100_000)(self._read_senses)
        self._begins_a_name = lru_cache(200_000)(store.begins_a_name)

    def _read_senses(self, key: str) -> list[Sense]:
        return [Sense(concept, uses, self._expansion(concept)) for concept, uses in self._store.senses(key)]

    def _expansion(self, concept: str) -> dict[str, float]:
        """A relation's weight is spread so that a concept with many links counts no more than one with few."""
        expansion: dict[str, float] = {}
        for relation, weight in ((Relation.ASSOCIATION, _ASSOCIATION), (Relation.HYPERNYM, _HYPERNYM)):
            targets = self._store.linked(concept, relation)
            expansion |= {target: weight / len(targets) ** 0.5 for target in targets}
        return expansion | {concept: _SYNONYM}

    def mentions(self, words: Sequence[Word]) -> list[Mention]:
        """A sense gains as far as its expansion meets those of the question's other words."""
        found = list(self._longest_names(words))
        reach = [set[str]().union(*(sense.expansion for sense in senses)) for _, senses in found]
        reached = Counter(concept for concepts in reach for concept in concepts)
        mentions = []
        for span, senses in found:
            if len(senses) == 1:
                mentions.append(Mention(span, [(senses[0], 1.0)]))
                continue
            support = [sum(w for concept, w in s.expansion.items() if reached[concept] > 1) for s in senses]
            scores = [
                s.uses * (1 + _CONTEXT_BOOST * met) ** 2 for s, met in zip(senses, support, strict=True)
            ]
            total = sum(scores)
            shares = zip(senses, (score / total for score in scores), strict=True)
            mentions.append(
                Mention(span, [(sense, share) for sense, share in shares if share >= _LEAST_SHARE])
            )
        return mentions

    def _longest_names(self, words: Sequence[Word]) -> Iterator[tuple[range, list[Sense]]]:
        start = 0
        while start < len(words):
            span, best = range(start, start + 1), list[Sense]()
            for stop in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
                before, last = [word.text for word in words[start : stop - 1]], words[stop - 1]
                key = joined([*before, last.text])
                if any(word.is_content for word in words[start:stop]):
                    senses = self._senses(key) or self._senses(joined([*before, last.base]))
                    span, best = (range(start, stop), senses) if senses else (span, best)
                if not self._begins_a_name(key):
                    break
            if best:
                yield span, best
            start = span.stop


def expander_of(path: str | Path | None) -> Expander | None:
    return None if path is None else Expander(ConceptStore(path))
