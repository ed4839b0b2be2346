"""How alike words and names are in meaning."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from everask.language.language import english
from everask.language.tokens import has_han, spaced
from everask.models.sentences import ENGLISH, MULTILINGUAL, SentenceEncoder, shared_sentence_encoder
from everask.reading.hypotheses import plain_label
from everask.reading.pairs import Relation
from everask.reading.patterns import is_content, stem, words_of

Matrix = NDArray[np.float32]
_UNRELATED = {ENGLISH: 0.3, MULTILINGUAL: 0.55}
"""The cosine of two words that have nothing in common."""


def encoder_for(texts: Iterable[str]) -> SentenceEncoder:
    """The multilingual one if a twentieth of the texts have Chinese."""
    chinese = list(map(has_han, texts))
    return shared_sentence_encoder(MULTILINGUAL if 20 * sum(chinese) > len(chinese) else ENGLISH)


def unit(vectors: NDArray[np.floating]) -> Matrix:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9), np.float32)


def label_words(relation: Relation) -> list[str]:
    found = [word for word in words_of(spaced(plain_label(relation))) if word[0].isalnum()]
    return [word for word in found if is_content(word)] or found or [relation.name]


def word_likeness(words: Sequence[str], wanted: Sequence[str], encoder: SentenceEncoder) -> Matrix:
    """From 0 to 1 for each word and wanted word: by stem, by the thesaurus, or by the encoder."""
    floor, lexicon = _UNRELATED[encoder.name], english().lexicon
    likeness = ((encoder.encode(words) @ encoder.encode(wanted).T - floor) / (1 - floor)).clip(0, 0.9)
    rows: dict[str, list[int]] = {}
    for row, word in enumerate(words):
        rows.setdefault(stem(word), []).append(row)
    for column, word in enumerate(wanted):
        base = (*lexicon.bases(word), word)[0]
        for other, relative in lexicon.relatives(base).items():
            alike = rows.get(stem(other), [])
            likeness[alike, column] = np.maximum(likeness[alike, column], relative.strength)
        for other in lexicon.contrasts(base):
            likeness[rows.get(stem(other), []), column] *= 0.3
        likeness[rows.get(stem(word), []), column] = 1
    return np.asarray(likeness, np.float32)
