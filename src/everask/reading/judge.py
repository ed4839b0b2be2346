"""The entailment model, asked about pairs and relations."""

from collections.abc import Sequence
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.language.detection import language_of
from everask.models.entailment import ENGLISH, EntailmentModel
from everask.reading.hypotheses import cropped, gloss, hypothesis, premise, wordings
from everask.reading.pairs import Pair, Relation

ADAPTER = Path(__file__).with_name("adapter.npz")
Question = tuple[str, str]
"""A premise and a hypothesis."""
_UNTUNED_SCALE, _UNTUNED_SHIFT = 0.6, -1.0
"""A model that was not tuned on relations is too sure, and too ready to agree."""


@lru_cache(2)
def _model(name: str) -> EntailmentModel:
    return EntailmentModel(name, ADAPTER if name == ENGLISH else None)


@cache
def _adapter_digest() -> str:
    return sha256(ADAPTER.read_bytes()).hexdigest()


def answers(name: str, questions: Sequence[Question]) -> list[float]:
    """The log odds of each. One task, here or on a cluster's worker."""
    scale, shift = (1.0, 0.0) if name == ENGLISH else (_UNTUNED_SCALE, _UNTUNED_SHIFT)
    return [scale * _model(name).log_odds(*question) + shift for question in questions]


class Judge:
    def __init__(self, name: str | None = None) -> None:
        """The default model is tuned on relations, and judges English only. A named one judges every text."""
        self.name = name or ENGLISH
        self.tuned = self.name == ENGLISH

    def load(self) -> None:
        _model(self.name)

    def reads(self, text: str) -> bool:
        return not self.tuned or language_of(text).code == "en"

    def question(self, pair: Pair, relation: Relation, wording: int = 0) -> Question:
        """A relation with fewer wordings gives its last. Only the tuned model is helped by a gloss."""
        template = wordings(relation)[: wording + 1][-1]
        explanation = gloss(relation) if self.tuned else ""
        return premise(pair, self.tuned), hypothesis(pair, template, explanation)

    def key(self, question: Question) -> bytes:
        """Identifies the answer, so that it can be kept."""
        model = _adapter_digest() if self.tuned else self.name
        return sha256("\0".join((model, *question)).encode(errors="replace")).digest()[:16]

    def states(self, pair: Pair) -> NDArray[np.float32]:
        """What the model makes of the subject and the object in their sentence, a row each."""
        near = cropped(pair, self.tuned)
        return _model(self.name).states(
            near.text, hypothesis(pair, "{0} is related to {1}"), [near.head, near.tail]
        )
