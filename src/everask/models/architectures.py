"""The BERT family as ONNX graphs, written straight from a checkpoint's weights, so that no PyTorch is needed."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from everask.models.network import Network
from everask.models.runtime import INPUTS, LAST_LAYER, LOGITS, MOST_TOKENS, layer_output


class Architecture(NamedTuple):
    prefix: str
    """What the names of the encoder's weights begin with, in a checkpoint that has a classifier too."""
    projection: str
    first_position: int
    pooler: str
    pooler_activation: str
    classifier: str


_ROBERTA = Architecture("roberta.", "", 2, "classifier.dense", "Tanh", "classifier.out_proj")
ARCHITECTURES = {
    "bert": Architecture("bert.", "", 0, "pooler.dense", "Tanh", "classifier"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "deberta-v2": Architecture("deberta.", "_proj", 0, "pooler.dense", "Gelu", "classifier"),
}


def unsupported(config: Mapping[str, Any]) -> list[str]:
    """The settings of a model that these graphs do not follow."""
    wanted: dict[str, Any] = {
        "hidden_act": "gelu",
        "position_embedding_type": "absolute",
        "conv_kernel_size": 0,
    }
    found = [key for key, value in wanted.items() if config.get(key, value) != value]
    if config["model_type"] == "deberta-v2":  # only as version 3 uses it
        wanted = {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
        found += [key for key, value in wanted.items() if config.get(key) != value]
    return found


def _distance_buckets(buckets: int, farthest: int) -> NDArray[np.int64]:
    """DeBERTa's row for each distance between two tokens: exact when near, logarithmic when far."""
    distances, middle = np.arange(1 - MOST_TOKENS, MOST_TOKENS), buckets // 2
    ratio = np.log(np.maximum(np.abs(distances), 1) / middle) / math.log((farthest - 1) / middle)
    far = np.sign(distances) * (np.ceil(ratio * (middle - 1)) + middle)
    rows = np.where(np.abs(distances) <= middle, distances, far) + buckets
    return np.asarray(rows.clip(0, 2 * buckets - 1), np.int64)


class Transformer:
    def __init__(
        self, weights: Mapping[str, NDArray[np.float32]], config: Mapping[str, Any], quantized: bool
    ) -> None:
        self._config, self._kind = config, ARCHITECTURES[config["model_type"]]
        named = {name.removeprefix(self._kind.prefix): array for name, array in weights.items()}
        net = self._net = Network(named, quantized)
        self._heads, self._epsilon = config["num_attention_heads"], float(config["layer_norm_eps"])
        self._relative = "encoder.rel_embeddings.weight" in named
        length = net("Gather", net("Shape", "input_ids"), 1)
        self._positions = net("Range", 0, length, 1)
        visible = net("Unsqueeze", net("Cast", "attention_mask", to=TensorProto.FLOAT), [1, 2])
        self._padding = net("Mul", net("Sub", visible, 1.0), 1e4)
        if self._relative:
            buckets = _distance_buckets(config["position_buckets"], config["max_position_embeddings"])
            reach = net("Range", net("Sub", MOST_TOKENS, length), net("Add", MOST_TOKENS - 1, length), 1)
            self._rows = net("Gather", buckets, reach)
            distances = net("Sub", net("Unsqueeze", self._positions, [1]), self._positions)
            self._columns = net("Add", distances, net("Sub", length, 1))

    def serialised(self) -> bytes:
        net, value = self._net, self._embedded()
        for layer in range(self._config["num_hidden_layers"]):
            name = f"encoder.layer.{layer}"
            value = self._added(f"{name}.attention.output", self._attended(name, value), value)
            widened = net("Gelu", net.linear(f"{name}.intermediate.dense", value))
            value = self._added(f"{name}.output", widened, value)
            net.output(layer_output(layer + 1), value)
        net.output(LAST_LAYER, value)
        if f"{self._kind.classifier}.weight" in net.weights:
            pooled = net.linear(self._kind.pooler, net("Gather", value, 0, axis=1), exact=True)
            pooled = net(self._kind.pooler_activation, pooled)
            net.output(LOGITS, net.linear(self._kind.classifier, pooled, exact=True))
        return net.serialised(INPUTS)

    def _embedded(self) -> str:
        net = self._net
        value = net.embedding("embeddings.word_embeddings", "input_ids")
        places = net("Add", self._positions, self._kind.first_position)
        for table, ids in (("position", places), ("token_type", "token_type_ids")):
            if (rows := net.weights.get(f"embeddings.{table}_embeddings.weight")) is not None:
                value = net("Add", value, net("Gather", rows, net("Min", ids, len(rows) - 1)))
        return net.normalised("embeddings.LayerNorm", value, self._epsilon)

    def _added(self, name: str, value: str, residual: str) -> str:
        total = self._net("Add", self._net.linear(f"{name}.dense", value), residual)
        return self._net.normalised(f"{name}.LayerNorm", total, self._epsilon)

    def _attended(self, layer: str, value: str) -> str:
        net = self._net
        names = [
            f"{layer}.attention.self.{part}{self._kind.projection}" for part in ("query", "key", "value")
        ]
        queries, keys, values = (
            net("Transpose", net("Reshape", net.linear(name, value), [0, 0, self._heads, -1]), perm=order)
            for name, order in zip(names, ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True)
        )
        scores = net("MatMul", queries, keys)
        if self._relative:  # content to position and position to content (He et al. 2021)
            columns = net("Expand", self._columns, net("Shape", scores))
            by_key = net("MatMul", queries, net("Transpose", self._by_distance(names[1]), perm=[0, 2, 1]))
            by_query = net("MatMul", self._by_distance(names[0]), keys)
            scores = net("Add", scores, net("GatherElements", by_key, columns, axis=3))
            scores = net("Add", scores, net("GatherElements", by_query, columns, axis=2))
        size = self._config["hidden_size"] // self._heads * (3 if self._relative else 1)
        shares = net("Softmax", net("Add", net("Mul", scores, size**-0.5), self._padding))
        return net("Reshape", net("Transpose", net("MatMul", shares, values), perm=[0, 2, 1, 3]), [0, 0, -1])

    def _by_distance(self, projection: str) -> str:
        """The projected position vectors do not depend on the text, so they are computed here, once."""
        weights = self._net.weights
        table = weights["encoder.rel_embeddings.weight"]
        table = table - table.mean(axis=1, keepdims=True)
        table = table / np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        table = table * weights["encoder.LayerNorm.weight"] + weights["encoder.LayerNorm.bias"]
        table = table @ weights[f"{projection}.weight"].T + weights[f"{projection}.bias"]
        return self._net(
            "Gather", table.reshape(len(table), self._heads, -1).swapaxes(0, 1), self._rows, axis=1
        )
