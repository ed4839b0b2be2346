"""Vectors for many sentences at once, by any sentence-transformers model with mean pooling."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from everask.models.hub import model_files
from everask.models.runtime import LAST_LAYER, Runtime, Tokens, thread_count
from everask.progress import Progress, silent

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MOST_TOKENS, _TOKENS_A_BATCH = 128, 512


def _batches(tokens: Sequence[Tokens]) -> Iterator[list[int]]:
    """Texts of one length go together, so nothing is padded."""
    by_length: dict[int, list[int]] = {}
    for row, (ids, _) in enumerate(tokens):
        by_length.setdefault(len(ids), []).append(row)
    for length, rows in by_length.items():
        size = max(1, _TOKENS_A_BATCH // length)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def mean_states(
    runtime: Runtime, tokens: Sequence[Tokens], output: str, progress: Progress = silent
) -> NDArray[np.float32]:
    """For each text, the mean over its tokens."""
    found: dict[int, NDArray[np.float32]] = {}
    for batch in _batches(tokens):
        means = runtime.run([tokens[row] for row in batch], [output])[0].mean(axis=1)
        found.update(zip(batch, means, strict=True))
        progress("Encoding texts", len(found) / len(tokens))
    return np.array([found[row] for row in range(len(tokens))], np.float32)


class SentenceEncoder:
    def __init__(self, name: str = ENGLISH, progress: Progress = silent) -> None:
        """`name` is a hub name or a folder."""
        files = model_files(name, progress)
        self.name, self.size = name, int(files.config["hidden_size"])
        self._runtime = Runtime(files.tokenizer, files.network, _MOST_TOKENS, thread_count())
        self._states = LAST_LAYER if LAST_LAYER in self._runtime.outputs else self._runtime.outputs[0]

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> NDArray[np.float32]:
        """A unit row for each text, from its first 128 tokens."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        tokens = [self._runtime.tokens(text) for text in rows]
        vectors = (
            mean_states(self._runtime, tokens, self._states, progress)
            if rows
            else np.zeros((0, self.size), np.float32)
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors[[rows[text] for text in texts]]


shared_sentence_encoder = lru_cache(4)(SentenceEncoder)
