"""Writing an ONNX graph, operator by operator."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Operand = str | int | float | Sequence[int] | NDArray[Any]
"""The name of a value in the graph, or a constant."""

_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "Gelu")


class Network:
    def __init__(self, weights: Mapping[str, NDArray[np.float32]], quantized: bool) -> None:
        self.weights, self._quantized = weights, quantized
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._outputs: list[str] = []

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return f"constant{len(self._constants) - 1}"

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        result, inputs = f"value{len(self._nodes)}", [self._named(operand) for operand in operands]
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, inputs, [result], domain=domain, **attributes))
        return result

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(name)

    def embedding(self, name: str, ids: str) -> str:
        table = self.weights[f"{name}.weight"]
        if not self._quantized:
            return self("Gather", table, ids)
        scales = np.abs(table).max(axis=1, keepdims=True).clip(1e-9) / 127
        rows = self("Gather", np.rint(table / scales).astype(np.int8), ids)
        return self("Mul", self("Cast", rows, to=TensorProto.FLOAT), self("Gather", scales, ids))

    def linear(self, name: str, value: str, exact: bool = False) -> str:
        matrix, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if exact or not self._quantized:
            return self("Add", self("MatMul", value, matrix.T), bias)
        # Seven bits a weight, since eight overflow on processors without VNNI.
        scales = np.abs(matrix).max(axis=1).clip(1e-9) / 63
        return self(
            "DynamicQuantizeMatMul", value, np.rint(matrix.T / scales).astype(np.int8), scales, "", bias
        )

    def normalised(self, name: str, value: str, epsilon: float) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self("LayerNormalization", value, scale, shift, epsilon=epsilon)

    def serialised(self, inputs: Sequence[str]) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "model",
            [helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"]) for name in inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in self._outputs],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        data: bytes = helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        return data
