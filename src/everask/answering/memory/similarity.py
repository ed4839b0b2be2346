"""How alike two questions are, after NEQA (Abujabal et al., 2018, section 4.3).

A *form* is a question's base words with its names and numbers masked.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everask.answering.memory.lexicon import phrases
from everask.models.encoder import Vectors

Form = tuple[str, ...]
Floats = NDArray[np.floating]
_MOST_WORDS, _SHORTLIST = 10, 60


class Mixture(NamedTuple):
    alpha: float = 0.4
    """The share of query likelihood; word embeddings have the rest."""
    gamma: float = 0.6
    """The share of a question's own n-grams in its language model; the whole bank's have the rest."""


def log_likelihood_gain(own: Floats | float, background: float, gamma: float) -> Floats:
    """Of an n-gram under a question's smoothed model, over one that lacks it (Jelinek-Mercer smoothing)."""
    gain: Floats = np.log1p(gamma * np.asarray(own) / ((1 - gamma) * background))
    return gain


class _Growing:
    """An array with cheap appends."""

    def __init__(self, width: int, dtype: type) -> None:
        self._rows: NDArray[Any] = np.zeros((64, width), dtype)
        self._size = 0

    def append(self, row: object) -> int:
        if self._size == len(self._rows):
            self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)])
        self._rows[self._size] = row
        self._size += 1
        return self._size - 1

    @property
    def rows(self) -> NDArray[Any]:
        return self._rows[: self._size]


class FormIndex:
    def __init__(self, keywords: Callable[[Form], list[str]], vector: Callable[[str], Vectors]) -> None:
        self.keywords, self._vector = keywords, vector
        self.ids: dict[Form, int] = {}
        self._postings: defaultdict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("i"), array("f"))
        )
        self._grams: Counter[str] = Counter()
        self._total = 0
        self._word_ids: dict[str, int] = {}
        self._vectors = _Growing(len(vector("")), np.float32)
        self._vectors.append(0)  # pads short forms
        self._words = _Growing(_MOST_WORDS, np.int32)

    def add(self, form: Form) -> int:
        if form not in self.ids:
            grams = Counter(phrase for _, phrase in phrases(form))
            for gram, count in grams.items():
                self._postings[gram][0].append(len(self.ids))
                self._postings[gram][1].append(count / grams.total())
            self._grams.update(grams)
            self._total += grams.total()
            words = self.keywords(form)[:_MOST_WORDS]
            for word in words:
                if word not in self._word_ids:
                    self._word_ids[word] = self._vectors.append(self._vector(word))
            self.ids[form] = self._words.append(
                [*map(self._word_ids.get, words), *[0] * (_MOST_WORDS - len(words))]
            )
        return self.ids[form]

    def _likelihoods(self, form: Form, gamma: float) -> Floats:
        """Of the form under each bank question's model, as a share of what it gains under its own."""
        grams = Counter(phrase for _, phrase in phrases(form))
        gains, ideal = np.zeros(len(self.ids)), 1e-9
        for gram, count in grams.items():
            background = (self._grams[gram] + 1) / (self._total + 100)
            ideal += count * float(log_likelihood_gain(count / grams.total(), background, gamma))
            if gram in self._postings:
                forms, shares = map(np.array, self._postings[gram])
                gains[forms] += count * log_likelihood_gain(
                    np.minimum(shares, count / grams.total()), background, gamma
                )
        return gains / ideal

    def nearest(self, form: Form, mixture: Mixture) -> list[tuple[int, float]]:
        """A shortlist of forms, the most similar first, with similarities up to 1."""
        words = self.keywords(form)[:_MOST_WORDS]
        if not self.ids or not words:
            return []
        likelihoods = self._likelihoods(form, mixture.gamma)
        cosines = self._vectors.rows @ np.array([self._vector(word) for word in words]).T
        closeness = np.clip((cosines - 0.25) / 0.75, 0, 1)
        ids = self._words.rows
        sizes = np.maximum(np.count_nonzero(ids, axis=1), 1)
        recalled = closeness.max(axis=1)[ids].sum(axis=1) / sizes
        rough = mixture.alpha * likelihoods + (1 - mixture.alpha) * recalled * np.minimum(
            1, (sizes + 1) / len(words)
        )
        short = (
            np.argpartition(-rough, _SHORTLIST)[:_SHORTLIST]
            if len(rough) > _SHORTLIST
            else np.arange(len(rough))
        )
        # Each word is paired with its closest in the other question, from both sides.
        embedded = (recalled[short] + closeness[ids[short]].max(axis=1).mean(axis=1)) / 2
        similarities = mixture.alpha * likelihoods[short] + (1 - mixture.alpha) * embedded
        return sorted(zip(short.tolist(), similarities.tolist(), strict=True), key=lambda pair: -pair[1])
