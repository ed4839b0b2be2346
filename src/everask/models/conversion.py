"""From a checkpoint to a quantized ONNX network, checked against the same network at full precision."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from everask.errors import EveraskError
from everask.models.architectures import Transformer, unsupported
from everask.models.runtime import LAST_LAYER, MOST_TOKENS, Runtime, thread_count

_LEAST_LIKENESS = 0.97
_PROBES = (
    ("Ana joined the firm in 2019, and now leads its research.", "Ana works for the firm."),
    ("The bridge was never finished.", "The bridge opened in May."),
    ("Who supplies the parts for the northern plant?", "Prices rose."),
    ("王芳于2019年加入这家公司。", "王芳在这家公司工作。"),
)


def _probed(tokenizer: Path, network: bytes) -> NDArray[np.float32]:
    runtime = Runtime(tokenizer, network, MOST_TOKENS, thread_count())
    states = np.stack(
        [runtime.run([runtime.tokens(pair)], [LAST_LAYER])[0][0].mean(axis=0) for pair in _PROBES]
    )
    return np.asarray(states / np.linalg.norm(states, axis=1, keepdims=True), np.float32)


def _merge(weights: dict[str, NDArray[np.float32]], adapter: Path) -> None:
    with np.load(adapter) as factors:
        for name in (key.removesuffix(".up") for key in factors if key.endswith(".up")):
            target = next(key for key in weights if key.endswith(f"{name}.weight"))
            weights[target] = (
                weights[target] + factors[f"{name}.up"].astype(np.float32) @ factors[f"{name}.down"]
            )


def convert(
    name: str, checkpoint: Path, tokenizer: Path, config: dict[str, Any], adapter: Path | None
) -> bytes:
    """A model that quantization would change too much is left at full precision."""
    advice = f"Export it with `optimum-cli export onnx --model {name} FOLDER`, and give that folder."
    if settings := unsupported(config):
        raise EveraskError(
            f"The model {name} cannot be converted, for its {' and '.join(settings)}. {advice}"
        )
    try:
        weights = {key: array.astype(np.float32, copy=False) for key, array in load_file(checkpoint).items()}
        if adapter:
            _merge(weights, adapter)
        exact, quantized = (Transformer(weights, config, small).serialised() for small in (False, True))
    except Exception as error:  # safetensors, NumPy and protobuf each raise their own
        raise EveraskError(
            f"The weights of the model {name} cannot be converted ({error!r}). {advice}"
        ) from error
    likeness = (_probed(tokenizer, exact) * _probed(tokenizer, quantized)).sum(axis=1).mean()
    return quantized if likeness >= _LEAST_LIKENESS else exact
