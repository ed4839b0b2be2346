"""The sentence encoder."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.errors import EveraskError

Vectors = NDArray[np.float32]
MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")


def _model_folder() -> Path:
    """The cache is tried first, so that a cached model needs neither the network nor the hub's client."""
    from platformdirs import user_cache_path

    folder = user_cache_path("everask") / "models" / MODEL
    if not all((folder / name).exists() for name in _FILES):
        from huggingface_hub import hf_hub_download

        try:
            for name in _FILES:
                hf_hub_download(MODEL, name, local_dir=folder)
        except Exception as error:  # the hub's client raises several unrelated types
            raise EveraskError(
                f"Could not download the model {MODEL} ({str(error).splitlines()[0]}). Connect to the "
                f"internet once, or copy its files {' and '.join(_FILES)} into {folder}."
            ) from error
    return folder


class Encoder:
    def __init__(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer, model = (str(_model_folder() / name) for name in _FILES)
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
