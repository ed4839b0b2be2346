"""A tokenizer and its network, run by ONNX Runtime."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

INPUTS = ("input_ids", "attention_mask", "token_type_ids")
LAST_LAYER, LOGITS = "last_hidden_state", "logits"
MOST_TOKENS = 512
Tokens = tuple[Sequence[int], Sequence[int]]
"""Ids, and for each whether it belongs to the first text or the second."""


def layer_output(layer: int) -> str:
    return f"layer_{layer}"


def thread_count() -> int:
    """OMP_NUM_THREADS where it is set; else the cores that this process may use."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    if wanted.isdigit() and int(wanted):
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_session(network: Path | bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores to others
    source = network if isinstance(network, bytes) else str(network)
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


class Runtime:
    def __init__(self, tokenizer: Path, network: Path | bytes, most_tokens: int, threads: int) -> None:
        from tokenizers import Tokenizer, Truncation

        self._tokenizer, self._limit = Tokenizer.from_file(str(tokenizer)).compile(), Truncation(most_tokens)
        self._session = open_session(network, threads)
        self._inputs = {item.name for item in self._session.get_inputs()}
        self.outputs: list[str] = [item.name for item in self._session.get_outputs()]

    def tokens(self, text: str | tuple[str, str], special: bool = True) -> Tokens:
        found = self._tokenizer.encode(text, add_special_tokens=special, padding=None, truncation=self._limit)
        return found.ids, found.type_ids

    def piece(self, token: int) -> str:
        return str(self._tokenizer.id_to_token(token))

    def run(self, batch: Sequence[Tokens], outputs: Sequence[str]) -> list[NDArray[np.float32]]:
        """Shorter texts are padded; the padding is masked, so its id does not matter."""
        arrays = np.zeros((len(INPUTS), len(batch), max(len(ids) for ids, _ in batch)), np.int64)
        for row, (ids, types) in enumerate(batch):
            arrays[:, row, : len(ids)] = ids, [1] * len(ids), types
        inputs = {name: array for name, array in zip(INPUTS, arrays, strict=True) if name in self._inputs}
        results: list[NDArray[np.float32]] = self._session.run(list(outputs), inputs)
        return results
