"""DeBERTa v3 in PyTorch, frozen but for low-rank additions to its upper layers (Hu et al. 2022)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADS, _LAYERS, _SPAN, _EPSILON = 6, 12, 256, 1e-7
_MATRICES = (
    "attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj",
    "attention.output.dense", "intermediate.dense", "output.dense",
)  # fmt: skip
MOST_TOKENS = 128
"""Within this length, every distance between two tokens has a row of its own."""


class Adapted:
    def __init__(self, weights: dict[str, Tensor], rank: int, first_layer: int) -> None:
        self._weights = {name.removeprefix("deberta."): value for name, value in weights.items()}
        self._halved = {name: value.bfloat16() for name, value in self._weights.items() if "layer." in name}
        self.factors: dict[str, tuple[Tensor, Tensor]] = {}
        for name in (f"encoder.layer.{n}.{part}" for n in range(first_layer, _LAYERS) for part in _MATRICES):
            rows, columns = self._weights[f"{name}.weight"].shape
            down = torch.randn(rank, columns) / columns**0.5
            self.factors[name] = nn.Parameter(torch.zeros(rows, rank)), nn.Parameter(down)
        self._distances = self._normalised(
            "encoder.LayerNorm", self._weights["encoder.rel_embeddings.weight"]
        )

    def _normalised(self, name: str, value: Tensor) -> Tensor:
        scale, shift = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(value, value.shape[-1:], scale, shift, _EPSILON)

    def _linear(self, name: str, value: Tensor) -> Tensor:
        value = value.bfloat16()
        result = functional.linear(value, self._halved[f"{name}.weight"], self._halved[f"{name}.bias"])
        if name not in self.factors:
            return result
        up, down = self.factors[name]
        flat = value.flatten(0, -2) @ down.bfloat16().T
        return torch.addmm(result.flatten(0, -2), flat, up.bfloat16().T).view(result.shape)

    def _attended(self, layer: str, value: Tensor, asking: Tensor, padding: Tensor) -> Tensor:
        length = value.shape[1]
        nearby = self._distances[None, _SPAN + 1 - length : _SPAN + length]

        def split(part: str, source: Tensor) -> Tensor:
            projected = self._linear(f"{layer}.attention.self.{part}_proj", source)
            return projected.unflatten(2, (_HEADS, -1)).transpose(1, 2).float()

        queries, keys = split("query", asking), split("key", value).mT
        scores = queries @ keys
        columns = (torch.arange(asking.shape[1])[:, None] - torch.arange(length) + length - 1).expand_as(
            scores
        )
        scores = scores + (queries @ split("key", nearby).mT).gather(3, columns)
        scores = scores + (split("query", nearby) @ keys).gather(2, columns)
        shares = (scores / (3 * queries.shape[-1]) ** 0.5 + padding).softmax(-1)
        return (shares @ split("value", value)).transpose(1, 2).flatten(2)

    def __call__(self, ids: Tensor) -> Tensor:
        """The logits. Id 0 is padding."""
        weights, padding = self._weights, (ids == 0)[:, None, None] * -1e4
        value = self._normalised("embeddings.LayerNorm", weights["embeddings.word_embeddings.weight"][ids])
        for number in range(_LAYERS):
            layer = f"encoder.layer.{number}"
            asking = value[:, :1] if number == _LAYERS - 1 else value  # only the first token is classified
            attended = self._linear(
                f"{layer}.attention.output.dense", self._attended(layer, value, asking, padding)
            )
            value = self._normalised(f"{layer}.attention.output.LayerNorm", asking + attended)
            widened = functional.gelu(self._linear(f"{layer}.intermediate.dense", value))
            value = self._normalised(
                f"{layer}.output.LayerNorm", value + self._linear(f"{layer}.output.dense", widened)
            )
        pooled = functional.linear(value[:, 0], weights["pooler.dense.weight"], weights["pooler.dense.bias"])
        return functional.linear(
            functional.gelu(pooled), weights["classifier.weight"], weights["classifier.bias"]
        )
