"""Phrases that lessons have tied to a property or a class. The schema's own names are in `vocabulary`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from everask.answering.linking.matching import Meaning
from everask.engines.graph.graph import Graph
from everask.language.question import Question

LONGEST_PHRASE = 3
_DOUBT, _WEAKEST = 0.3, 0.2


class Entry(NamedTuple):
    phrase: str
    """Base forms, joined by spaces."""
    iri: str
    converse: bool


def phrases(words: Sequence[str]) -> Iterator[tuple[range, str]]:
    for size in range(1, LONGEST_PHRASE + 1):
        for start in range(len(words) - size + 1):
            yield range(start, start + size), " ".join(words[start : start + size])


class Lexicon:
    def __init__(self) -> None:
        self._aligned: defaultdict[str, defaultdict[Entry, float]] = defaultdict(lambda: defaultdict(float))
        self._seen: Counter[str] = Counter()

    def add(self, form: Sequence[str], entries: Sequence[tuple[Entry, float]]) -> None:
        """One lesson: its words, and what they were aligned to, weighted by the chance of each query."""
        self._seen.update({phrase for _, phrase in phrases(form)})
        for entry, weight in entries:
            self._aligned[entry.phrase][entry] += weight

    def weight(self, entry: Entry) -> float:
        """The share of the lessons with the phrase in which it meant this."""
        return min(0.95, self._aligned[entry.phrase][entry] / (self._seen[entry.phrase] + _DOUBT))

    def entries(self, phrase: str | None = None) -> Iterator[tuple[Entry, float]]:
        for known in self._aligned if phrase is None else [phrase]:
            found = ((entry, self.weight(entry)) for entry in self._aligned.get(known, ()))
            yield from ((entry, weight) for entry, weight in found if weight >= _WEAKEST)

    def meanings(self, question: Question, graph: Graph) -> Iterator[Meaning]:
        for span, phrase in phrases(question.lemmas):
            for entry, weight in self.entries(phrase):
                yield Meaning(span, graph.traits_of(entry.iri), weight, entry.converse)
