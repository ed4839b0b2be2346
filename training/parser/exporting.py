"""The trained network as the files that are shipped: two int8 ONNX graphs, and the encoder's additions."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from everask.answering.proposers.parser import tensors
from training.parser.fitting import Parser
from training.parser.network import ENCODED, WIDTH, Decoder, Memory, Reader


class _Read(nn.Module):
    """The productions are the same for every question, so they go into the decoder's file."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.reader(*inputs)[1:])


class _Step(nn.Module):
    def __init__(self, decoder: Decoder, productions: Tensor) -> None:
        super().__init__()
        self.decoder, self.productions = decoder, productions

    def forward(
        self, last: Tensor, slots: Tensor, covered: Tensor, states: Tensor, *memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.decoder(last, slots, covered, Memory(self.productions, *memory), states)


def _write(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    free = {name: {axis: f"{name}_{axis}" for axis in range(value.dim())} for name, value in inputs.items()}
    with TemporaryDirectory() as folder:
        exact = Path(folder, path.name)
        arguments = tuple(inputs.values())
        torch.onnx.export(
            module,
            arguments,
            exact,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=free,
            dynamo=False,
            opset_version=17,
        )
        # Seven bits a weight, since eight overflow on processors without VNNI.
        quantize_dynamic(
            exact, path, ["MatMul", "LSTM"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )


def export(parser: Parser, folder: Path) -> None:
    parser = parser.cpu().eval()
    length, items, values, numbers, steps, beam = 9, 7, 11, 3, 4, 5
    inputs = {
        "token_vectors": torch.randn(1, length, ENCODED),
        "lower_vectors": torch.randn(1, length, len(tensors.LOWER_LAYERS) * ENCODED),
        "item_vectors": torch.randn(1, items, ENCODED),
        "value_vectors": torch.randn(1, values, ENCODED),
        "token_features": torch.rand(1, length, tensors.TOKEN_FEATURES),
        "item_features": torch.rand(1, items, tensors.ITEM_FEATURES),
        "value_features": torch.rand(1, values, tensors.VALUE_FEATURES),
        "value_items": torch.randint(items, (1, values)),
        "number_features": torch.rand(1, numbers, tensors.NUMBER_FEATURES),
        "value_spans": torch.rand(1, values, length),
        "number_spans": torch.rand(1, numbers, length),
        "previous": torch.zeros(1, steps, 2, dtype=torch.long),
        "relations": torch.rand(1, *[length + items + steps] * 2, len(tensors.Relation)),
    }
    _write(_Read(parser.reader).eval(), inputs, list(Memory._fields[1:]), folder / "reader.onnx")
    with torch.no_grad():
        memory = parser.reader(**inputs)._asdict()
    step = {
        "last": torch.zeros(1, beam, dtype=torch.long),
        "slots": torch.zeros(1, beam, dtype=torch.long),
        "covered": torch.rand(1, beam, length),
        "states": torch.zeros(4, beam, WIDTH),
    }
    _write(
        _Step(parser.decoder, memory.pop("productions")).eval(),
        step | memory,
        ["scores", "next_states"],
        folder / "decoder.onnx",
    )
    additions = {
        name: factor.numpy().astype(np.float16) for name, factor in parser.encoder.additions().items()
    }
    (folder / "encoder.npz").unlink(missing_ok=True)
    if any(up.any() for up in parser.encoder.ups):
        np.savez_compressed(folder / "encoder.npz", **additions)
