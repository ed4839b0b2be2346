"""From texts to hashed terms and sentence vectors. Nothing here depends on the training data."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from everask.language.glossary import glossary
from everask.language.tokens import has_han
from everask.models.sentences import shared_sentence_encoder
from everask.progress import Progress, silent
from everask.topics.expansion import Expander
from everask.topics.method import Method
from everask.topics.terms import GROUPS, terms_of
from everask.topics.wording import Wording, wording_of

Matrix = NDArray[np.float32]
BATCH = 2_000
_HASHER = FeatureHasher(2**31 - 1, alternate_sign=False, dtype=np.float32)


class Description(NamedTuple):
    terms: list[sparse.csr_matrix]
    """One for each group of terms."""
    views: list[Matrix]
    """The whole text by each encoder, and last what it asks for."""


def _encoded(name: str, texts: list[str]) -> Matrix:
    prefix = "query: " if "e5-" in name else ""  # the E5 models were trained with it
    return shared_sentence_encoder(name).encode([prefix + text for text in texts])


@lru_cache(100_000)
def _glossed(word: str) -> str:
    if not has_han(word):
        return word
    return " ".join(found[0][0] for part in glossary().words(word) if (found := glossary().meanings(part)))


def _in_english(wording: Wording) -> str:
    if not has_han(wording.text):
        return wording.text
    return " ".join(filter(None, (_glossed(word.text) for word in wording.words)))


class Describer(NamedTuple):
    method: Method
    expander: Expander | None

    def describe(self, texts: Sequence[str], progress: Progress = silent) -> Description:
        batches = []
        for start in range(0, len(texts), BATCH):
            progress("Reading questions", start / len(texts))
            batches.append(self._describe([wording_of(text) for text in texts[start : start + BATCH]]))
        terms, views = (zip(*side, strict=True) for side in zip(*batches, strict=True))
        return Description([sparse.vstack(parts, "csr") for parts in terms], list(map(np.vstack, views)))

    def _describe(self, wordings: list[Wording]) -> Description:
        found = [terms_of(wording, self.expander, self.method.refinement) for wording in wordings]
        terms = [_HASHER.transform(groups[at] for groups in found) for at in range(len(GROUPS))]
        return Description(terms, self._views(wordings))

    def _views(self, wordings: list[Wording]) -> list[Matrix]:
        method, glossed = self.method, [_in_english(wording) for wording in wordings]
        second = method.chinese_encoder or method.english_encoder
        asked = [f"{wording.asking} {wording.head}".strip() or "?" for wording in wordings]
        if method.chinese_encoder:
            texts = [wording.text for wording in wordings]
        else:
            texts, asked = glossed, [" ".join(map(_glossed, text.split())) for text in asked]
        first = _encoded(method.encoder, glossed)
        return [
            first,
            *([_encoded(second, texts)] if second else []),
            _encoded(second or method.encoder, asked),
        ]
