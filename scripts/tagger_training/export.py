"""Writes a trained network as two ONNX graphs with 8-bit weights."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .network import WIDTH, Network

INPUT_STEP = 1 / 20  # normalised values seldom pass ±6
ZERO = 128
# Seven bits: on x86 without VNNI, the sum of two full 8-bit products overflows.
WEIGHT_LEVELS = 63


class _Graph:
    def __init__(self) -> None:
        self._nodes: list = []
        self._constants: list[TensorProto] = []

    def constant(self, value: ArrayLike, dtype: type) -> str:
        self._constants.append(numpy_helper.from_array(np.array(value, dtype), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [f"v{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def normalised(self, rows: str) -> str:
        """Layer normalisation, quantised. ONNX Runtime's own operator is several times slower than these steps."""
        last = self.constant([-1], np.int64)
        centred = self.op("Sub", rows, self.op("ReduceMean", rows, last))
        variance = self.op("ReduceMean", self.op("Mul", centred, centred), last)
        deviation = self.op("Sqrt", self.op("Add", variance, self.constant(1e-5, np.float32)))
        rows = self.op("Mul", centred, self.op("Reciprocal", deviation))
        return self.op("QuantizeLinear", rows, self.constant(INPUT_STEP, np.float32), self.constant(ZERO, np.uint8))

    def dense(self, rows: str, weight: Tensor, bias: Tensor, step: float = INPUT_STEP, zero: int = ZERO) -> str:
        weights = weight.detach().numpy().T
        scales = np.abs(weights).max(axis=0) / WEIGHT_LEVELS
        return self.op(
            "MatMulIntegerToFloat",
            rows,
            self.constant(np.round(weights / scales), np.int8),
            self.constant(step, np.float32),
            self.constant(scales, np.float32),
            self.constant(zero, np.uint8),
            "",
            self.constant(bias.detach().numpy(), np.float32),
            domain="com.microsoft",
        )

    def gated(self, rows: str, layer: nn.Linear) -> str:
        halves = zip(layer.weight.chunk(2), layer.bias.chunk(2), strict=True)
        values, gates = (self.dense(rows, weight, bias) for weight, bias in halves)
        return self.op("Mul", values, self.op("Relu", gates))

    def serialised(self, inputs: list[tuple[str, int, list]], output: tuple[str, int, list]) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "tagger",
            [helper.make_tensor_value_info(*value) for value in inputs],
            [helper.make_tensor_value_info(*output)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def encoder_graph(network: Network) -> bytes:
    graph = _Graph()
    table = network.embedding.weight.detach().numpy()
    # The sum is normalised next, so the table's scale need not be stored.
    levels = np.clip(np.round(table * WEIGHT_LEVELS / np.quantile(np.abs(table), 0.999)), -127, 127)
    embedded = graph.op("Cast", graph.op("Gather", graph.constant(levels, np.int8), "rows"), to=TensorProto.FLOAT)
    summed = graph.op("ReduceSum", embedded, graph.constant([1], np.int64), keepdims=0)
    hints = graph.dense("hints", network.hints.weight, network.hints.bias, step=1, zero=0)
    known = graph.op("Concat", graph.normalised(summed), graph.normalised(hints), axis=1)
    hidden = graph.normalised(graph.gated(known, network.word_in))
    vectors = graph.dense(hidden, network.word_out.weight, network.word_out.bias)
    return graph.serialised(
        [("rows", TensorProto.INT32, ["words", "features"]), ("hints", TensorProto.UINT8, ["words", "hints"])],
        (graph.op("Cast", vectors, to=TensorProto.FLOAT16), TensorProto.FLOAT16, ["words", WIDTH]),
    )


def context_graph(network: Network) -> bytes:
    graph = _Graph()
    state = graph.op("Cast", "words", to=TensorProto.FLOAT)
    for number, layer in enumerate(network.layers):
        # Neighbour -1 is this last row, which stands for the world outside the sentence.
        outside = graph.constant(np.full((1, WIDTH), ZERO), np.uint8)
        padded = graph.op("Concat", graph.normalised(state), outside, axis=0)
        around = graph.op("Gather", "neighbours", graph.constant(number, np.int64))
        state = graph.op("Add", state, graph.gated(graph.op("Flatten", graph.op("Gather", padded, around)), layer))
    weight, bias = network.head()
    return graph.serialised(
        [
            ("words", TensorProto.FLOAT16, ["tokens", WIDTH]),
            ("neighbours", TensorProto.INT64, [len(network.layers), "tokens", 3]),
        ],
        (graph.dense(graph.normalised(state), weight, bias), TensorProto.FLOAT, ["tokens", len(bias)]),
    )
