"""Writes a trained student as ONNX graphs with 8-bit weights: one file for the tagger, and one for the layers."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from classla_web.annotate.compact.network import ZERO
from classla_web.packs import Tag
from classla_web.train.lstm import FLOORS, BiLSTM
from classla_web.train.network import ARC_SCALE, REACH, TAG_EMBEDDING, WIDTH, Gated, Network, Stacked
from classla_web.train.shortcut import Shortcut
from classla_web.train.student import Student

NORMAL_STEP = 1 / 25  # normalised values seldom pass ±5
WIDE_STEP = 1 / 14  # but those straight after a gate do
STATE_STEP = 1 / 42  # the states of three LSTMs are summed, and stay within ±3
# Seven bits: on x86 without VNNI, the sum of two full 8-bit products overflows.
WEIGHT_LEVELS = 63
EMBEDDING_LEVELS = 12  # few levels compress well, and their errors cancel in the sum
ARC_LEVELS = 127  # products of whole numbers this small are summed without rounding, so in any order alike
FLOAT, BYTE = TensorProto.FLOAT, TensorProto.UINT8


class GraphBuilder:
    weight_levels = WEIGHT_LEVELS

    def __init__(self, **inputs: int) -> None:
        self._inputs = [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()]
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        self._constants.append(numpy_helper.from_array(np.array(value, dtype), f"c{len(self._constants)}"))
        return str(self._constants[-1].name)

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [f"v{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def quantised(self, rows: str, step: float) -> str:
        return self.op("QuantizeLinear", rows, self.constant(step), self.constant(ZERO, np.uint8))

    def normalised(self, rows: str, step: float = NORMAL_STEP) -> str:
        """ONNX Runtime's own operator is slower than these steps."""
        squares = self.op("ReduceMean", self.op("Mul", rows, rows), self.constant([-1], np.int64))
        size = self.op("Sqrt", self.op("Add", squares, self.constant(1e-5)))
        return self.quantised(self.op("Mul", rows, self.op("Reciprocal", size)), step)

    def dense(self, rows: str, weight: Tensor, bias: Tensor, steps: ArrayLike = NORMAL_STEP, zero: int = ZERO) -> str:
        """`steps` is what one level of each input is worth."""
        weights = (weight.detach().numpy() * steps).T
        scales = np.abs(weights).max(axis=0).clip(1e-12) / self.weight_levels
        levels, no_zero = self.constant(np.round(weights / scales), np.int8), ""
        inputs = rows, levels, self.constant(1), self.constant(scales), self.constant(zero, np.uint8), no_zero
        return self.op("MatMulIntegerToFloat", *inputs, self.constant(bias.detach().numpy()), domain="com.microsoft")

    def linear(self, rows: str, layer: nn.Linear, steps: ArrayLike = NORMAL_STEP) -> str:
        return self.dense(rows, layer.weight, layer.bias, steps)

    def gated(self, rows: str, layer: Gated, steps: ArrayLike = NORMAL_STEP) -> str:
        halves = zip(layer.weight.chunk(2), layer.bias.chunk(2), strict=True)
        values, gates = (self.dense(rows, weight, bias, steps) for weight, bias in halves)
        return self.op("Mul", values, self.op("Relu", gates))

    def serialised(self, *outputs: tuple[str, int, int | None]) -> bytes:
        """Each output has its name, its type and the width of its rows."""
        described = [
            helper.make_tensor_value_info(name, kind, width and [None, width]) for name, kind, width in outputs
        ]
        graph = helper.make_graph(self._nodes, "classla-web", self._inputs, described, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


def token_steps(student: Student) -> NDArray[np.float64]:
    """What one level is worth in each element of a token's vector."""
    return np.concatenate([np.full(WIDTH, NORMAL_STEP), _state_steps(student.network.context)])


def _tag_order(student: Student, rule_tags: Mapping[str, Tag]) -> tuple[list[Tag], list[int]]:
    """The pack's tags, and their numbers in the network. One that only a rule gives gets an added last row."""
    learnt = {tag: number for number, tag in enumerate(student.labels.tags)}
    tags = sorted({*learnt, *rule_tags.values()}, key=lambda tag: (not student.labels.is_punctuation(tag), tag))
    return tags, [learnt.get(tag, -1) for tag in tags]


def export_tagger(student: Student, shortcut: Shortcut, rule_tags: Mapping[str, Tag], path: Path) -> None:
    network, (tags, order) = student.network, _tag_order(student, rule_tags)
    stored = {
        # A treebank may repeat a feature, which UD forbids.
        "tags": [
            tag if tag in rule_tags.values() else (*tag[:2], "|".join(sorted({*tag[2].split("|")}, key=str.lower)))
            for tag in tags
        ],
        "punctuation": sum(map(student.labels.is_punctuation, tags)),
        "settled": {form: tags.index(tag) for form, tag in student.settled.items() if tag in student.labels.tags},
        "shortcut": shortcut.tags,
    }
    members = {
        "words.onnx": _words(network),
        **_steps(network.context, np.full(WIDTH, NORMAL_STEP)),
        "shortcut.onnx": _shortcut(shortcut),
        "tags.onnx": _tags(network, np.tile(token_steps(student), 3), order),
        "bucket-steps.u32": np.diff(student.known_buckets, prepend=0).astype("<u4").tobytes(),
        "tags.json": json.dumps(stored, ensure_ascii=False).encode(),
    }
    _write(path, members)


def export_layers(student: Student, rule_tags: Mapping[str, Tag], path: Path) -> None:
    network, labels = student.network, student.labels
    first_steps = np.concatenate([token_steps(student), np.full(WIDTH + TAG_EMBEDDING, NORMAL_STEP)])
    members = {
        **_steps(network.deep, first_steps),
        **_layer_inputs(network, _tag_order(student, rule_tags)[1]),
        "labels.json": json.dumps({"relations": labels.relations, "entities": labels.entities}).encode(),
    }
    if labels.relations:
        relations = _labeller(network.tree.relation_in, network.tree.relation_scores, STATE_STEP)
        members |= {"ends.onnx": _ends(network), "arcs.onnx": _arcs(), "relations.onnx": relations}
    if labels.entities:
        steps = np.concatenate([_state_steps(network.deep), np.full(WIDTH, NORMAL_STEP)])
        members["entities.onnx"] = _labeller(network.entity_in, network.entity_scores, steps)
    _write(path, members)


def _write(path: Path, members: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _words(network: Network) -> bytes:
    graph = GraphBuilder(rows=TensorProto.INT32, **{"hints": BYTE} if network.hints else {})
    table = network.embedding.weight.numpy()
    # The sum is normalised next, so the table's scale need not be stored.
    levels = np.clip(np.round(table * EMBEDDING_LEVELS / np.quantile(np.abs(table), 0.999)), -127, 127)
    embedded = graph.op("Cast", graph.op("Gather", graph.constant(levels, np.int8), "rows"), to=FLOAT)
    summed = graph.op("ReduceSum", embedded, graph.constant([1], np.int64), keepdims=0)
    known = graph.normalised(summed)
    if network.hints:
        hints = graph.dense("hints", network.hints.weight, network.hints.bias, steps=1, zero=0)
        known = graph.op("Concat", known, graph.normalised(hints), axis=1)
    wide = graph.normalised(graph.gated(known, network.word_in), WIDE_STEP)
    vectors = graph.normalised(graph.linear(wide, network.word_out, WIDE_STEP))
    return graph.serialised((vectors, BYTE, WIDTH), (wide, BYTE, network.word_out.in_features))


def _state_steps(stack: Stacked) -> NDArray[np.float64]:
    return np.full(2 * stack[0].memory, STATE_STEP)


def _steps(stack: Stacked, input_steps: ArrayLike) -> dict[str, bytes]:
    return {f"step-{n}.onnx": _step(lstm, _state_steps(stack) if n else input_steps) for n, lstm in enumerate(stack)}


def _step(lstm: BiLSTM, input_steps: ArrayLike) -> bytes:
    graph = GraphBuilder(row=BYTE, row_reverse=BYTE, state=BYTE, state_reverse=BYTE, cell=FLOAT, cell_reverse=FLOAT)
    steps = np.concatenate([input_steps, np.full(lstm.memory, STATE_STEP)])
    inputs, recurrent, biases = lstm.folded()
    states, cells = [], []
    for side, weights, bias in zip(("", "_reverse"), torch.cat([inputs, recurrent], 3), biases, strict=True):
        rows, before = graph.op("Concat", f"row{side}", f"state{side}", axis=1), f"cell{side}"
        admitted, new, shown = (
            graph.op("Clip", graph.dense(rows, weight, offset, steps), graph.constant(floor), graph.constant(1))
            for weight, offset, floor in zip(weights, bias, FLOORS, strict=True)
        )
        cell = graph.op("Add", before, graph.op("Mul", admitted, graph.op("Sub", new, before)))
        states.append((graph.quantised(graph.op("Mul", shown, cell), STATE_STEP), BYTE, lstm.memory))
        cells.append((cell, FLOAT, lstm.memory))
    return graph.serialised(*states, *cells)


def _shortcut(shortcut: Shortcut) -> bytes:
    """The first score is always the threshold."""
    graph, scores, count = GraphBuilder(rows=BYTE), shortcut.scores, len(shortcut.tags)
    weight = nn.functional.pad(scores.weight[:count], (0, 0, 1, 0))
    bias = nn.functional.pad(scores.bias[:count], (1, 0), value=shortcut.threshold)
    rows = graph.normalised(graph.gated("rows", shortcut.hidden, shortcut.steps), WIDE_STEP)
    return graph.serialised((graph.dense(rows, weight, bias, WIDE_STEP), FLOAT, count + 1))


def _tags(network: Network, steps: ArrayLike, order: list[int]) -> bytes:
    graph, middle = GraphBuilder(window=BYTE), network.window.in_features // 3
    word = graph.op("Slice", "window", *(graph.constant([index], np.int64) for index in (middle, middle + WIDTH, 1)))
    state = graph.op("Add", graph.linear(word, network.own), graph.gated("window", network.window, steps))
    state = graph.op("Add", state, graph.gated(graph.normalised(state, WIDE_STEP), network.refine, WIDE_STEP))
    weight, bias = network.tag_scores.folded()
    weight, bias = nn.functional.pad(weight, (0, 0, 0, 1))[order], nn.functional.pad(bias, (0, 1), value=-1e9)[order]
    scores = graph.dense(graph.normalised(state, WIDE_STEP), weight, bias, WIDE_STEP)
    return graph.serialised((scores, FLOAT, len(order)))


def _layer_inputs(network: Network, order: list[int]) -> dict[str, bytes]:
    words = GraphBuilder(wide=BYTE)
    vectors = words.normalised(words.linear("wide", network.deep_word, WIDE_STEP))

    tags, table = GraphBuilder(tags=TensorProto.INT64), nn.functional.pad(network.tag_vectors(), (0, 0, 0, 1))[order]
    levels = tags.constant(np.round(table.numpy() / NORMAL_STEP + ZERO).clip(0, 255), np.uint8)
    return {
        "words.onnx": words.serialised((vectors, BYTE, WIDTH)),
        "tags.onnx": tags.serialised((tags.op("Gather", levels, "tags"), BYTE, TAG_EMBEDDING)),
    }


def _ends(network: Network) -> bytes:
    ends = GraphBuilder(states=BYTE)
    children, parents = (
        ends.op(
            "Round", ends.op("Mul", ends.op("Tanh", ends.dense("states", *half, STATE_STEP)), ends.constant(ARC_LEVELS))
        )
        for half in zip(network.tree.ends.weight.chunk(2), network.tree.ends.bias.chunk(2), strict=True)
    )
    distances = ends.linear("states", network.tree.distances, STATE_STEP)

    width = network.tree.ends.out_features // 2
    return ends.serialised((children, FLOAT, width), (parents, FLOAT, width), (distances, FLOAT, 2 * REACH + 1))


def _labeller(hidden: Gated, scores: nn.Linear, steps: ArrayLike) -> bytes:
    graph = GraphBuilder(rows=BYTE)
    rows = graph.normalised(graph.gated("rows", hidden, steps), WIDE_STEP)
    return graph.serialised((graph.linear(rows, scores, WIDE_STEP), FLOAT, scores.out_features))


def _arcs() -> bytes:
    """Scores by [sentence, token, head]. A token as its own head stands for the root."""
    graph = GraphBuilder(children=FLOAT, parents=FLOAT, distances=FLOAT)

    def number(value: ArrayLike) -> str:
        return graph.constant(value, np.int64)

    products = graph.op("MatMul", "children", graph.op("Transpose", "parents", perm=[0, 2, 1]))
    shape = graph.op("Shape", products)
    indices = graph.op("Range", number(0), graph.op("Gather", shape, number(1)), number(1))
    offsets = graph.op("Sub", indices, graph.op("Unsqueeze", indices, number([1])))
    columns = graph.op("Add", graph.op("Clip", offsets, number(-REACH), number(REACH)), number(REACH))
    by_distance = graph.op("GatherElements", "distances", graph.op("Expand", columns, shape), axis=2)
    is_root = graph.op("Equal", offsets, number(0))
    scale = graph.op("Where", is_root, graph.constant(0), graph.constant(ARC_SCALE / ARC_LEVELS**2))
    return graph.serialised((graph.op("Add", graph.op("Mul", products, scale), by_distance), FLOAT, None))
