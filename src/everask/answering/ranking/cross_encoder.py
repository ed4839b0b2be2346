"""The cross-encoder: a cross-encoder that reads the question beside each of the likeliest readings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.models import hub
from everask.models.runtime import LAST_LAYER, Runtime, thread_count
from everask.progress import Progress, silent

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ADAPTER = Path(__file__).with_name("cross_encoder.npz")
"""Low-rank additions to the model, and the head that scores."""
MOST_TOKENS, _MOST_THREADS = 128, 4


def cross_encoder_files(progress: Progress = silent) -> hub.ModelFiles:
    """Downloaded and converted, unless the cache has them."""
    return hub.model_files(MODEL, progress, ADAPTER)


class CrossEncoder:
    def __init__(self) -> None:
        files = cross_encoder_files()
        self._runtime = Runtime(files.tokenizer, files.network, MOST_TOKENS, threads=1)
        with np.load(ADAPTER) as stored:
            self._head = stored["head"].astype(np.float32)
        self._score = lru_cache(5_000)(self._run)

    def _run(self, question: str, statement: str) -> float:
        """Pairs go one at a time, as the int8 model's output depends on its batch."""
        states = self._runtime.run([self._runtime.tokens((question, statement))], [LAST_LAYER])[0]
        return float(states[0, 0] @ self._head)

    def scores(self, question: str, statements: Sequence[str]) -> NDArray[np.float32]:
        """The log odds of each against "none is right"."""
        # A pair is too short to share among threads, but several can run side by side.
        with ThreadPoolExecutor(min(thread_count(), _MOST_THREADS)) as pool:
            return np.fromiter(pool.map(partial(self._score, question), statements), np.float32)


shared_cross_encoder = cache(CrossEncoder)
