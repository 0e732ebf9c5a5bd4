"""Each word in its sentence, as a frozen XLM-RoBERTa base reads it: in 8 bits, for a CPU."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto
from torch import Tensor, nn

from classla_web.annotate.compact.network import Graph
from classla_web.document import indices_of_runs
from classla_web.train.export import GraphBuilder
from classla_web.train.text import Text
from classla_web.train.tuned_teacher import BEGIN, END, MOST_SUBWORDS, load_encoder, subwords_of

LAYERS = 10  # of twelve; a teacher over the tenth tags better than one over the sixth or the eighth
LEVELS = 30  # of a stored vector, to a standard deviation
_SUBWORDS_PER_RUN = 400


class FrozenEncoder:
    def __init__(self, folder: Path, sample: Text, threads: int) -> None:
        """`sample` sets the scales of the 8-bit values."""
        self._tokeniser, model = load_encoder(folder, LAYERS)
        self._threads = threads
        self.size = model.config.hidden_size
        self._embeddings = model.requires_grad_(False).eval().embeddings
        peaks: dict[nn.Module, Tensor] = {}

        def note_peaks(layer: nn.Module, inputs: tuple[Tensor]) -> None:
            peaks[layer] = inputs[0].abs().amax((0, 1)).maximum(peaks.get(layer, torch.tensor(1e-3)))

        for layer in model.modules():
            if isinstance(layer, nn.Linear):
                layer.register_forward_pre_hook(note_peaks)
        exact = self._pooled(sample, lambda ids: model(ids).last_hidden_state.numpy(), lambda rows: rows, np.float32)
        self._centre, self._spread = exact.mean(axis=0), exact.std(axis=0)
        self._graph = Graph(_graph(model, peaks))

    def __call__(self, text: Text) -> NDArray[np.int8]:
        """Per token: the mean state of its subwords."""
        return self._pooled(
            text,
            lambda ids: self._graph(self._embeddings(ids).numpy())[0],
            lambda rows: np.rint((rows - self._centre) * (LEVELS / self._spread)).clip(-127, 127),
            np.int8,
            self._threads,
        )

    def _pooled(
        self, text: Text, encode: Callable[[Any], Any], stored: Callable[[Any], Any], dtype: type, threads: int = 1
    ) -> NDArray[Any]:
        ids, sizes = subwords_of(self._tokeniser, text)
        firsts, starts = sizes.cumsum() - sizes, text.starts
        subwords = np.add.reduceat(sizes, starts)
        vectors: NDArray[Any] = np.zeros((len(sizes), self.size), dtype)

        def encode_sentences_of(size: int) -> None:
            same = np.flatnonzero(subwords == size)
            for chosen in np.array_split(same, min(len(same), -(-len(same) * size // _SUBWORDS_PER_RUN))):
                rows = ids[firsts[starts[chosen], None] + np.arange(size)]
                rows = np.pad(rows, ((0, 0), (1, 1)), constant_values=((0, 0), (BEGIN, END)))
                states = encode(torch.from_numpy(rows))[:, 1:-1].reshape(-1, self.size)
                tokens = indices_of_runs(starts[chosen], text.lengths[chosen])
                sums = np.add.reduceat(states, sizes[tokens].cumsum() - sizes[tokens])
                vectors[tokens] = stored(sums / sizes[tokens, None].astype(np.float32))

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(encode_sentences_of, np.unique(subwords[subwords <= MOST_SUBWORDS]).tolist()))
        return vectors


def _graph(model: nn.Module, peaks: dict[nn.Module, Tensor]) -> bytes:
    graph = GraphBuilder(states=TensorProto.FLOAT)
    graph.weight_levels = 127

    def dense(rows: str, *layers: nn.Linear) -> list[str]:
        # A few channels are far larger than the rest. Inputs and weights share that difficulty (SmoothQuant).
        peak = peaks[layers[0]].numpy()
        steps = (peak * peak.max()) ** 0.5 / 127
        rows = graph.quantised(graph.op("Mul", rows, graph.constant(1 / steps)), 1)
        return [graph.linear(rows, layer, steps) for layer in layers]

    def dense_after_gelu(rows: str, layer: nn.Linear) -> str:
        # Here a few tokens are far larger, so each token gets a scale of its own.
        peak = graph.op("Max", graph.op("ReduceMax", rows, graph.constant([-1], np.int64)), graph.constant(1.2))
        levels = graph.op("Mul", rows, graph.op("Reciprocal", peak))
        levels = graph.op("QuantizeLinear", levels, graph.constant(1 / 223), graph.constant(32, np.uint8))
        scaled = graph.dense(levels, layer.weight, torch.zeros_like(layer.bias), 1 / 223, zero=32)
        return graph.op("Add", graph.op("Mul", scaled, peak), graph.constant(layer.bias.numpy()))

    def added(rows: str, before: str, norm: nn.LayerNorm) -> str:
        weights = (graph.constant(each.numpy()) for each in (norm.weight, norm.bias))
        return graph.op("LayerNormalization", graph.op("Add", rows, before), *weights)

    states = "states"
    for layer in model.encoder.layer:
        own, output = layer.attention.self, layer.attention.output
        projected = dense(states, own.query, own.key, own.value)
        attended = graph.op("MultiHeadAttention", *projected, num_heads=own.num_attention_heads, domain="com.microsoft")
        states = added(dense(attended, output.dense)[0], states, output.LayerNorm)
        wide = graph.op("FastGelu", *dense(states, layer.intermediate.dense), domain="com.microsoft")
        states = added(dense_after_gelu(wide, layer.output.dense), states, layer.output.LayerNorm)
    return graph.serialised((states, TensorProto.FLOAT, None))
