"""BERT in PyTorch, frozen but for low-rank additions (Hu et al. 2022) and a head that gives one score."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADS, _EPSILON = 12, 1e-12
_PROJECTIONS = ("attention.self.query", "attention.self.key", "attention.self.value")
_MATRICES = (*_PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense")


class Network:
    def __init__(self, weights: dict[str, Tensor], rank: int, device: str) -> None:
        # Most processors only emulate bfloat16, which is then far slower than full precision.
        is_native = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
        self._type = torch.bfloat16 if is_native else torch.float32
        self._weights = {
            name.removeprefix("bert."): value.to(device, self._type) for name, value in weights.items()
        }
        depth = sum(name.endswith("intermediate.dense.weight") for name in weights)
        self._layers = [f"encoder.layer.{number}" for number in range(depth)]
        start = {"head": torch.zeros(len(self._weights["embeddings.LayerNorm.bias"]))}
        for name in (f"{layer}.{part}" for layer in self._layers for part in _MATRICES):
            rows, columns = self._weights[f"{name}.weight"].shape
            start[f"{name}.up"], start[f"{name}.down"] = (
                torch.zeros(rows, rank),
                torch.randn(rank, columns) / columns**0.5,
            )
        self.parameters = {name: nn.Parameter(value.to(device)) for name, value in start.items()}

    def _linear(self, name: str, value: Tensor) -> Tensor:
        up, down = (self.parameters[f"{name}.{side}"].to(self._type) for side in ("up", "down"))
        result = functional.linear(value, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])
        return torch.addmm(result, value @ down.T, up.T)

    def _normalised(self, name: str, value: Tensor) -> Tensor:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(value, value.shape[-1:], scale, shift, _EPSILON)

    def _added(self, name: str, value: Tensor, residual: Tensor) -> Tensor:
        return self._normalised(name, residual + self._linear(f"{name}.dense", value))

    def __call__(self, ids: Tensor, types: Tensor) -> Tensor:
        """Id 0 is padding. Values have a row for each token."""
        words, kinds, places = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "token_type", "position")
        )
        value = self._normalised("embeddings", words[ids] + kinds[types] + places[: ids.shape[1]]).flatten(
            0, 1
        )
        padding = (ids == 0)[:, None, None] * -1e4
        for layer in self._layers:
            asking = (
                value[:: ids.shape[1]] if layer == self._layers[-1] else value
            )  # the first token is scored
            queries, keys, values = (
                self._linear(f"{layer}.{part}", source)
                .view(len(ids), -1, _HEADS, value.shape[1] // _HEADS)
                .transpose(1, 2)
                .float()
                for part, source in zip(_PROJECTIONS, (asking, value, value), strict=True)
            )
            attended = functional.scaled_dot_product_attention(queries, keys, values, padding).to(self._type)
            value = self._added(
                f"{layer}.attention.output", attended.transpose(1, 2).reshape(asking.shape), asking
            )
            value = self._added(
                f"{layer}.output", functional.gelu(self._linear(f"{layer}.intermediate.dense", value)), value
            )
        return value.float() @ self.parameters["head"]
