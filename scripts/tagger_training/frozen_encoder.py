"""Each word in its sentence, as the lower half of a frozen XLM-RoBERTa base reads it: in 8 bits, for a CPU."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from onnx import TensorProto
from tokenizers import Tokenizer
from torch import Tensor, nn

from classla_web.annotate.compact.letters import Letters
from classla_web.annotate.compact.network import Graph
from classla_web.document import places_of_runs
from classla_web.text.alphabets import without_diacritics

from .export import GraphBuilder
from .recipes import RECIPES
from .teacher import BEGIN, END, subwords_of
from .text import Text, joined, load, save

LAYERS = 6  # the middle of the model knows most of grammar
SIZE = 768
RAW_TOKENS = {"bg": 650_000, "mk": 550_000, "sl": 1_200_000, "hbs": 1_350_000}  # at 1,350 tokens a second
LEVELS = 30  # of a stored vector, to a standard deviation
_SUBWORDS_PER_RUN, _MOST_SUBWORDS = 400, 510


class FrozenEncoder:
    def __init__(self, folder: Path, sample: Text) -> None:
        """`sample` sets the scales of the 8-bit values."""
        self._tokeniser = Tokenizer.from_file(str(folder / "tokenizer.json"))
        model = transformers.AutoModel.from_pretrained(folder, num_hidden_layers=LAYERS, add_pooling_layer=False)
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
        error = self(sample) / LEVELS - (exact - self._centre) / self._spread
        print(f"8 bits change the vectors by {error.std():.2f} of their deviation", flush=True)

    def __call__(self, text: Text) -> NDArray[np.int8]:
        """Per token: the mean state of its subwords."""
        return self._pooled(
            text,
            lambda ids: self._graph(self._embeddings(ids).numpy())[0],
            lambda rows: np.rint((rows - self._centre) * (LEVELS / self._spread)).clip(-127, 127),
            np.int8,
        )

    def _pooled(self, text: Text, encode: Callable, stored: Callable, dtype: type) -> NDArray:
        pieces = subwords_of(self._tokeniser, text.forms)
        counts = np.array([len(ids) for ids in pieces])
        sizes = counts[text.words]
        ids = np.array([piece for each in pieces for piece in each])[
            places_of_runs((counts.cumsum() - counts)[text.words], sizes)
        ]
        firsts, starts = sizes.cumsum() - sizes, text.starts
        subwords = np.add.reduceat(sizes, starts)
        vectors = np.zeros((len(sizes), SIZE), dtype)
        for size in np.unique(subwords[subwords <= _MOST_SUBWORDS]).tolist():
            same = np.flatnonzero(subwords == size)
            for chosen in np.array_split(same, min(len(same), -(-len(same) * size // _SUBWORDS_PER_RUN))):
                rows = ids[firsts[starts[chosen], None] + np.arange(size)]
                rows = np.pad(rows, ((0, 0), (1, 1)), constant_values=((0, 0), (BEGIN, END)))
                states = encode(torch.from_numpy(rows))[:, 1:-1].reshape(-1, SIZE)
                tokens = places_of_runs(starts[chosen], text.lengths[chosen])
                sums = np.add.reduceat(states, sizes[tokens].cumsum() - sizes[tokens])
                vectors[tokens] = stored(sums / sizes[tokens, None].astype(np.float32))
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
        states = added(*dense(attended, output.dense), states, output.LayerNorm)
        wide = graph.op("FastGelu", *dense(states, layer.intermediate.dense), domain="com.microsoft")
        states = added(dense_after_gelu(wide, layer.output.dense), states, layer.output.LayerNorm)
    return graph.serialised((states, TensorProto.FLOAT, None))


def encode_all(work: Path, folder: Path) -> None:
    """Writes NAME.PART: texts with their vectors. The labelled ones come first, so that teachers can start."""
    prepared = {name: load(work / f"{name}.prepared") for name in RECIPES}
    chance = np.random.default_rng(0)
    samples = [each["raw"].only(chance.choice(len(each["raw"].lengths), 20)) for each in prepared.values()]
    encoder = FrozenEncoder(folder, joined(samples))

    def encoded(text: Text) -> Text:
        """Sentences that differ only in capitals and diacritics share their vectors."""
        _, firsts, copies = np.unique(_sentence_hashes(text), return_index=True, return_inverse=True)
        distinct = text.only(firsts)
        text.tokens["vector"] = encoder(distinct)[places_of_runs(distinct.starts[copies], text.lengths)]
        return text

    for name, each in prepared.items():
        weights = each["train"].sentences["weight"]
        save(work / f"{name}.dev", {path: encoded(text) for path, text in each["dev"].items()})
        save(
            work / f"{name}.gold",
            encoded(each["train"].only((weights >= 0.5) | (chance.random(len(weights)) < weights))),
        )
        print("encoded the treebanks of", name, flush=True)
    for name, each in prepared.items():
        raw = each["raw"].only(~np.isin(_sentence_hashes(each["raw"]), _sentence_hashes(each["train"])))
        order = np.argsort(chance.exponential(size=len(raw.lengths)) / _worth(raw))
        save(work / f"{name}.raw", encoded(raw.only(order[raw.lengths[order].cumsum() <= RAW_TOKENS[name]])))
        print("encoded the text of", name, flush=True)


def _worth(text: Text) -> NDArray[np.float64]:
    """Only some of the text can be encoded. Sentences from the web teach most, and those with names."""
    is_name = np.array([form[0].isupper() for form in text.forms])[text.words]
    is_name[text.starts] = False
    names = np.add.reduceat(is_name, text.starts, dtype=np.intp) / text.lengths
    return text.sentences["weight"].astype(float) ** 2.5 * (1 + 25 * names.clip(max=0.2))


def _sentence_hashes(text: Text) -> NDArray[np.uint64]:
    return text.sentence_hashes(Letters([without_diacritics(form.lower()) for form in text.forms]).whole())
