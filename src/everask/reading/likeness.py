"""How alike pairs are, to each other and to a relation's label."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from everask.language.tokens import has_han
from everask.models.sentences import SentenceEncoder
from everask.reading.head import Floats, bags
from everask.reading.hypotheses import gloss, plain_label
from everask.reading.meanings import Matrix, label_words, unit, word_likeness
from everask.reading.pairs import Pair, Relation
from everask.reading.patterns import Context, context_of, is_content, patterns

WEIGHTS = {
    "subject": 0.4, "object": 1.0, "words": 0.5, "patterns": 1.5, "letters": 1.0, "subject state": 0.7, "object state": 1.2,
    "directed words": 0.5, "bag": 0.5,
}  # fmt: skip
_BESIDE = 12


def _words(context: Context) -> list[str]:
    return [word for word in (*context.before, *context.between, *context.after) if word[0].isalnum()]


def _letters(pair: Pair) -> list[str]:
    """Chinese has no sure word breaks, so characters and their pairs count too."""
    _, _, between, _, after = pair.parts
    text = f"{between[-3 * _BESIDE :]}|{after[:_BESIDE]}" if has_han(pair.text) else ""
    return [f"{pair.forward}{gram}" for gram in (*text, *map("".join, pairwise(text)))]


class Likeness:
    def __init__(self, pairs: Sequence[Pair], encoder: SentenceEncoder, states: Matrix | None = None) -> None:
        """`states` has the entailment model's view of each pair's subject and object."""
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
        dense |= {} if states is None else {"subject state": states[:, 0], "object state": states[:, 1]}
        dense = {
            name: unit(view - view.mean(axis=0) * len(view) / (len(view) + 5)) for name, view in dense.items()
        }
        dense["directed words"] = dense["words"] * np.array(
            [[1 if pair.forward else -1] for pair in pairs], np.float32
        )
        self.views = dense | {
            "patterns": bags(patterns(c, pair.forward) for c, pair in zip(self.contexts, pairs, strict=True)),
            "letters": bags(map(_letters, pairs)),
            "bag": bags(filter(is_content, _words(context)) for context in self.contexts),
        }

    def between(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        total = np.zeros((len(rows), len(columns)))
        for name, view in self.views.items():
            product = view[list(rows)] @ view[list(columns)].T
            total += WEIGHTS[name] * (product.toarray() if sparse.issparse(product) else product)
        return total

    def to_labels(self, relations: Sequence[Relation]) -> dict[str, Floats]:
        """For each pair and relation."""
        labels = self._encoder.encode([f"{plain_label(r)} {gloss(r)}".strip() for r in relations])
        wanted = list(map(label_words, relations))
        said = [[word for word in _words(context) if is_content(word)] for context in self.contexts]
        rows, columns = (
            {word: at for at, word in enumerate(dict.fromkeys(w for own in side for w in own))}
            for side in (said, wanted)
        )
        likeness = word_likeness(list(rows), list(columns), self._encoder)
        best = np.stack([likeness[[rows[word] for word in own]].max(axis=0, initial=0) for own in said])
        return {
            "said": np.column_stack(
                [best[:, [columns[word] for word in own]].mean(axis=1) for own in wanted]
            ),
            "subject": self._subjects @ labels.T,
            "object": self._objects @ labels.T,
            "words": self._words @ labels.T,
        }
