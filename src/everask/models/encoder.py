"""The sentence encoder."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from everask.models import hub

Vectors = NDArray[np.float32]
MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = (hub.TOKENIZER, hub.QUANTIZED)


class Encoder:
    def __init__(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        folder = hub.cache_folder(MODEL)
        hub.download(MODEL, _FILES, folder)
        tokenizer, model = (str(folder / name) for name in _FILES)
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are too short to gain from more
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.encode = lru_cache(20_000)(self._encode)

    def _encode(self, text: str) -> Vectors:
        """A unit vector. Texts go one at a time, as the int8 model's output depends on its batch."""
        ids = np.array([self._tokenizer.encode(text, padding=None).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


@lru_cache(1)
def shared_encoder() -> Encoder:
    return Encoder()
