"""Which relation a text states between two mentions, from descriptions alone or with a few examples."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from everask.reading import head
from everask.reading.judge import Judge, answers
from everask.reading.likeness import Likeness
from everask.reading.meanings import encoder_for
from everask.reading.pairs import Pair, Relation


class RelationClassifier:
    def __init__(self, relations: Sequence[Relation], entailment: str | None = None) -> None:
        self.relations, self._judge = list(relations), Judge(entailment)
        self._examples: list[Pair] = []
        self._labels: list[int] = []

    def fit(self, pairs: Sequence[Pair], names: Sequence[str | None]) -> "RelationClassifier":
        known = [*(relation.name for relation in self.relations), None]
        self._examples, self._labels = list(pairs), [known.index(name) for name in names]
        return self

    def probabilities(self, pairs: Sequence[Pair], allow_none: bool = True) -> head.Floats:
        everything, count = [*self._examples, *pairs], len(self._examples)
        likeness = Likeness(everything, encoder_for(pair.text for pair in everything))
        scores = np.column_stack(
            [4 * likeness.to_labels(self.relations)["said"] - 2, np.ones(len(everything))]
        )
        for row, pair in enumerate(everything):
            if self._judge.reads(pair.text):
                scores[row, :-1] = answers(
                    self._judge.name, [self._judge.question(pair, r) for r in self.relations]
                )
        if count:
            kernel = 3 * likeness.between(range(len(everything)), range(count))
            scores += kernel @ head.corrections(kernel[:count], scores[:count], self._labels)
        scores[:, -1] -= 0 if allow_none else np.inf
        return np.asarray(softmax(scores[count:], axis=1))

    def predict(self, pairs: Sequence[Pair], allow_none: bool = True) -> list[str | None]:
        names = [*(relation.name for relation in self.relations), None]
        return [names[at] for at in self.probabilities(pairs, allow_none).argmax(axis=1)]
