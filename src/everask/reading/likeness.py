"""How alike pairs are, to each other and to a relation's label."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from everask.language.tokens import has_han
from everask.models.sentences import SentenceEncoder
from everask.reading.head import Floats, bags
from everask.reading.hypotheses import gloss, plain_label
from everask.reading.meanings import Matrix, label_words, unit, word_likeness
from everask.reading.pairs import Pair, Relation
from everask.reading.patterns import Context, context_of, is_content, patterns

_WEIGHTS = {
    "subject": 0.2, "object": 0.5, "words": 1.0, "patterns": 2.0, "outline": 2.0, "letters": 1.5,
    "subject state": 0.7, "object state": 1.4,
}  # fmt: skip
_BESIDE = 12


def _words(context: Context) -> list[str]:
    return [word for word in (*context.before, *context.between, *context.after) if word[0].isalnum()]


def _letters(pair: Pair) -> list[str]:
    """Chinese has no sure word breaks, so characters and their pairs count too."""
    _, _, between, _, after = pair.parts
    text = f"{between[-3 * _BESIDE :]}|{after[:_BESIDE]}" if has_han(pair.text) else ""
    return [*text, *map("".join, pairwise(text))]


def _outline(pair: Pair, context: Context) -> list[str]:
    """Whichever way round the pair is: its patterns, and whether its names have letters in common."""
    grams = [set(pairwise(name.lower())) for name in (pair.subject, pair.object)]
    shared = len(grams[0] & grams[1]) / max(1, min(map(len, grams)))
    return patterns(context, True) + [f"alike {n}" for n in range(6) if shared > 0.3 + n / 20]


def _centred(vectors: Matrix) -> Matrix:
    """Without what they all share, so far as there are enough to tell."""
    return unit(vectors - vectors.sum(axis=0) / (len(vectors) + 5))


class Likeness:
    def __init__(self, pairs: Sequence[Pair], encoder: SentenceEncoder) -> None:
        self._encoder, self.contexts = encoder, list(map(context_of, pairs))
        self._subjects, self._objects, self._words = (
            encoder.encode(texts)
            for texts in (
                [pair.subject for pair in pairs],
                [pair.object for pair in pairs],
                [" ".join(_words(context)[-2 * _BESIDE :]) for context in self.contexts],
            )
        )
        dense = {"subject": self._subjects, "object": self._objects, "words": self._words}
        dense = {name: _centred(view) for name, view in dense.items()}
        self._views: dict[str, Any] = dense | {
            "patterns": bags(patterns(c, pair.forward) for c, pair in zip(self.contexts, pairs, strict=True)),
            "letters": bags(map(_letters, pairs)),
            "outline": bags(map(_outline, pairs, self.contexts)),
        }

    def add_states(self, states: Matrix) -> None:
        """The entailment model's view of each pair's subject and object."""
        self._views |= {"subject state": _centred(states[:, 0]), "object state": _centred(states[:, 1])}

    def between(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        total = np.zeros((len(rows), len(columns)))
        for name, view in self._views.items():
            product = view[list(rows)] @ view[list(columns)].T
            total += _WEIGHTS[name] * (product if isinstance(product, np.ndarray) else product.toarray())
        return total

    def to_labels(self, relations: Sequence[Relation]) -> tuple[Floats, Floats]:
        """For each pair and relation: how much of the label is said, and a hint in log odds from all the words."""
        labels = self._encoder.encode([f"{plain_label(r)} {gloss(r)}".strip() for r in relations])
        wanted = list(map(label_words, relations))
        said = [[word for word in _words(context) if is_content(word)] for context in self.contexts]
        rows, columns = (
            {word: at for at, word in enumerate(dict.fromkeys(w for own in side for w in own))}
            for side in (said, wanted)
        )
        likeness = word_likeness(list(rows), list(columns), self._encoder)
        best = np.stack([likeness[[rows[word] for word in own]].max(axis=0, initial=0) for own in said])
        matches = np.column_stack([best[:, [columns[word] for word in own]].mean(axis=1) for own in wanted])
        hints = 0.7 * matches + (3 * self._subjects + 6 * self._objects + 4 * self._words) @ labels.T
        return matches, hints - hints.mean(axis=1, keepdims=True)
