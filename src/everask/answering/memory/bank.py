"""The question-query bank: for each form of question, the patterns that users confirmed or rejected."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from everask.answering.memory.similarity import Form, FormIndex, Mixture
from everask.language.question import Question

NAME, NUMBER = "<name>", "<number>"
NEIGHBOURS = 20
_SHARPNESS, _UNRELATED = 0.07, 0.6
Votes = defaultdict[str, float]


def form_of(question: Question, covered: int) -> Form:
    """`covered` has a bit for each word in a name or number."""
    numbers = {quantity.span.start for quantity in question.quantities}
    return tuple(
        lemma if not covered >> at & 1 else NUMBER if at in numbers else NAME
        for at, lemma in enumerate(question.lemmas)
        if at >= question.start and not (at and covered >> at - 1 & 3 == 3)
    )


@dataclass
class Neighbourhood:
    """What the questions like one form say about each pattern."""

    votes: Votes = field(default_factory=lambda: defaultdict(float))
    """Shares, weighted by similarity. What they leave of 1 stands for questions unlike any in the bank."""
    closest: Votes = field(default_factory=lambda: defaultdict(float))
    same_form: Votes = field(default_factory=lambda: defaultdict(float))
    same_keywords: Votes = field(default_factory=lambda: defaultdict(float))
    rejected: Votes = field(default_factory=lambda: defaultdict(float))
    words: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The words of the questions that confirmed the pattern."""


class Bank:
    def __init__(self, index: FormIndex) -> None:
        self._index = index
        self._forms: list[Form] = []
        self._support: list[Votes] = []
        self._rejections: list[Votes] = []
        self.counts: Votes = defaultdict(float)

    def add(self, form: Form, pattern: str, weight: float) -> None:
        """A negative weight is a rejection."""
        at = self._index.add(form)
        if at == len(self._forms):
            self._forms.append(form)
            self._support.append(defaultdict(float))
            self._rejections.append(defaultdict(float))
        (self._support if weight > 0 else self._rejections)[at][pattern] += abs(weight)
        self.counts[pattern] += max(weight, 0)

    def around(
        self,
        form: Form,
        mixture: Mixture,
        own: Iterable[tuple[Form, str, float]] = (),
        size: int = NEIGHBOURS,
    ) -> Neighbourhood:
        """`own` is what one lesson added, to be left out when that lesson is scored."""
        discounts = {(self._index.ids.get(f), pattern, weight > 0): abs(weight) for f, pattern, weight in own}
        found, keywords = Neighbourhood(), self._index.keywords(form)
        total, alike = math.exp((_UNRELATED - 1) / _SHARPNESS), 0.0

        def remaining(at: int, votes: Votes, confirmed: bool) -> Mapping[str, float]:
            left = ((pattern, w - discounts.get((at, pattern, confirmed), 0)) for pattern, w in votes.items())
            return {pattern: weight for pattern, weight in left if weight > 1e-3}

        for at, similarity in self._index.nearest(form, mixture):
            support, pull = remaining(at, self._support[at], True), math.exp((similarity - 1) / _SHARPNESS)
            for pattern, weight in remaining(at, self._rejections[at], False).items():
                found.rejected[pattern] = max(
                    found.rejected[pattern], similarity**6 * weight / (weight + support.get(pattern, 0) + 0.5)
                )
            if not support:
                continue
            lessons, same = sum(support.values()), self._index.keywords(self._forms[at]) == keywords
            total, alike = total + pull * lessons, alike + same * lessons
            for pattern, weight in support.items():
                found.votes[pattern] += pull * weight
                found.closest[pattern] = max(found.closest[pattern], similarity * weight / max(lessons, 1))
                found.same_keywords[pattern] += same * weight
                if self._forms[at] == form:
                    found.same_form[pattern] = weight / (lessons + 0.3)
                if weight > 0.4 * lessons:
                    found.words[pattern].update(self._forms[at])
            if not (size := size - 1):
                break
        for pattern in found.votes:
            found.votes[pattern] /= total
            found.same_keywords[pattern] /= alike + 0.3
        return found
