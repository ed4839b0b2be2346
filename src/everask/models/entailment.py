"""Whether a premise entails a hypothesis, by a cross-encoder trained on natural language inference."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.errors import EveraskError
from everask.models.hub import model_files
from everask.models.runtime import LOGITS, Runtime, layer_output, thread_count
from everask.progress import Progress, silent

ENGLISH = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_MOST_TOKENS = 256


class EntailmentModel:
    """Pairs go one at a time, since a quantized network's output depends on its batch."""

    def __init__(self, name: str = ENGLISH, adapter: Path | None = None, progress: Progress = silent) -> None:
        """`name` is a hub name or a folder."""
        files = model_files(name, progress, adapter)
        labels = {str(label).lower(): int(at) for at, label in files.config.get("id2label", {}).items()}
        if "entailment" not in labels or len(labels) < 2:
            raise EveraskError(
                f"The model {name} is not an entailment model: its labels are {', '.join(labels) or 'missing'}. "
                f"Name one that has the label entailment, such as {ENGLISH}."
            )
        self.name, self._entailment = name, labels["entailment"]
        self._runtime = Runtime(files.tokenizer, files.network, _MOST_TOKENS, thread_count())
        self._layer = layer_output(2 * files.config.get("num_hidden_layers", 0) // 3)

    def log_odds(self, premise: str, hypothesis: str) -> float:
        """That the hypothesis follows."""
        logits = self._runtime.run([self._runtime.tokens((premise, hypothesis))], [LOGITS])[0][0]
        return float(logits[self._entailment] - np.logaddexp.reduce(np.delete(logits, self._entailment)))

    def states(self, premise: str, hypothesis: str, spans: Sequence[tuple[int, int]]) -> NDArray[np.float32]:
        """What an upper layer makes of each span of the premise; no columns if the network does not show it."""
        if self._layer not in self._runtime.outputs:
            return np.zeros((len(spans), 0), np.float32)
        layer = self._runtime.run([self._runtime.tokens((premise, hypothesis))], [self._layer])[0][0]

        def position(character: int) -> int:
            return min(
                1 + len(self._runtime.tokens(premise[:character].rstrip(), special=False)[0]), len(layer) - 1
            )

        bounds = [(position(start), position(end)) for start, end in spans]
        return np.stack([layer[start : max(end, start + 1)].mean(axis=0) for start, end in bounds])
