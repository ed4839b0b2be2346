"""Whether a premise entails a hypothesis, by a cross-encoder trained on natural language inference."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everask.errors import EveraskError
from everask.models.hub import model_files
from everask.models.runtime import LOGITS, Runtime, layer_output, thread_count
from everask.progress import Progress, silent

ENGLISH = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_MOST_TOKENS = 256


class Judgement(NamedTuple):
    entailment: float
    """The log odds that the hypothesis follows."""
    contradiction: float
    """The log odds that it is contradicted; with a model of two labels, that it does not follow."""
    state: NDArray[np.float32]
    """What the last layer made of the pair; the logits, for a network that shows nothing else."""


def _log_odds(logits: NDArray[np.float32], label: int) -> float:
    return float(logits[label] - np.logaddexp.reduce(np.delete(logits, label)))


class EntailmentModel:
    def __init__(self, name: str = ENGLISH, progress: Progress = silent) -> None:
        """`name` is a hub name or a folder."""
        files = model_files(name, progress)
        labels = {str(label).lower(): int(at) for at, label in files.config.get("id2label", {}).items()}
        if "entailment" not in labels or len(labels) < 2:
            raise EveraskError(
                f"The model {name} is not an entailment model: its labels are {', '.join(labels) or 'missing'}. "
                f"Name one that has the label entailment, such as {ENGLISH}."
            )
        self.name, self._entailment = name, labels["entailment"]
        self._contradiction = labels.get("contradiction", int(not self._entailment))
        self.runtime = Runtime(files.tokenizer, files.network, _MOST_TOKENS, thread_count())
        last = layer_output(files.config.get("num_hidden_layers", 0))
        self._outputs = [LOGITS, last] if last in self.runtime.outputs else [LOGITS]

    def judge(self, premise: str, hypothesis: str) -> Judgement:
        """One pair at a time, since a quantized network's output depends on its batch."""
        logits, *states = self.runtime.run([self.runtime.tokens((premise, hypothesis))], self._outputs)
        return Judgement(
            _log_odds(logits[0], self._entailment),
            _log_odds(logits[0], self._contradiction),
            states[0][0, 0].copy() if states else logits[0],
        )


@lru_cache(2)
def shared_entailment(name: str = ENGLISH) -> EntailmentModel:
    return EntailmentModel(name)
