"""Runs a sequence classifier: a RoBERTa in 16 bits where the device has them, and its close calls again in 32."""

from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from classla_web.classify.transformer import IN_BFLOAT16, Subwords, load_transformer
from classla_web.store.prepared import Ids, Prepared
from classla_web.store.running import in_batches, sent

# A decision is a close call if it would change with this error in log-odds. In bfloat16, 99% of errors are
# smaller. Float16 rounds eight times as finely, but there the sums between the layers are rounded too.
CLOSE_CALL = {torch.bfloat16: 0.25, torch.float16: 0.0625}


class Batching(NamedTuple):
    subwords: int  # in a batch
    spread: int  # texts are attended to together, with padding, if their lengths fall in one range of this size
    alignment: int  # the padded length is a multiple of this


ON_CPU, ON_GPU = Batching(1024, 1, 1), Batching(1 << 16, 96, 16)


def fast_dtype(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        return torch.float16
    # Without these instructions bfloat16 is emulated, slowly.
    has_bfloat16 = any(map(torch.cpu.get_capabilities().get, ("bf16", "avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if has_bfloat16 and torch.backends.mkldnn.is_available() else None


class TransformerNetwork:
    def __init__(self, source: Path, model: Prepared, device: torch.device) -> None:
        self._device, self._padding = device, model.description["padding"]
        self._label_count = len(model.description["labels"])
        self._batching = ON_CPU if device.type == "cpu" else ON_GPU
        # Only for the RoBERTas has the error of 16 bits been measured.
        self.fast_dtype = fast_dtype(device) if "roberta" in model.description else None
        self._roberta = _Roberta(model, device, self.fast_dtype) if "roberta" in model.description else None
        self._other = None if self._roberta else load_transformer(source, device)

    def probabilities(self, texts: Subwords, mix_below: float) -> NDArray[np.float32]:
        probabilities = self.at_precision(texts, self.fast_dtype or torch.float32)
        if self.fast_dtype:
            close = np.flatnonzero(~is_clear(probabilities, mix_below, CLOSE_CALL[self.fast_dtype]))
            probabilities[close] = self.at_precision([texts[number] for number in close.tolist()], torch.float32)
        return probabilities

    def at_precision(self, texts: Subwords, dtype: torch.dtype) -> NDArray[np.float32]:
        probabilities = np.empty((len(texts), self._label_count), np.float32)

        def run(rows: Ids) -> None:
            batch = [texts[row] for row in rows.tolist()]
            logits = self._roberta.logits(batch, dtype, self._batching) if self._roberta else self._logits(batch)
            probabilities[rows] = logits.softmax(1).cpu().numpy()

        # A model that has no padding takes its texts one at a time.
        lengths = np.array([max(len(text), 1) for text in texts], np.intp)
        in_batches(lengths, 1 if self._padding is None else self._batching.subwords, run)
        return probabilities

    def _logits(self, texts: Subwords) -> Any:
        subwords, present = (sent(rows, self._device) for rows in _padded(texts, self._padding or 0, 1))
        assert self._other is not None
        return self._other(input_ids=subwords, attention_mask=present.long()).logits


def _padded(texts: Subwords, padding: int, alignment: int) -> tuple[Ids, NDArray[np.bool_]]:
    """The texts as rows, and which of their cells are not padding."""
    lengths = np.array([len(text) for text in texts])
    present = np.arange(-(-max(lengths.max(), 1) // alignment) * alignment) < lengths[:, None]
    subwords = np.full(present.shape, padding, np.intp)
    subwords[present] = np.concatenate(texts)
    return subwords, present


class _Group(NamedTuple):
    """Texts of one padded length."""

    texts: int
    length: int
    mask: Tensor | None  # without one, a faster kernel serves


class _Roberta:
    """All of a batch's subwords pass the linear layers as one matrix. Only attention needs the texts apart."""

    def __init__(self, model: Prepared, device: torch.device, fast: torch.dtype | None) -> None:
        self._device, self._padding, self._shape = device, model.description["padding"], model.description["roberta"]
        self._longest = model.description["max_subwords"]
        arrays = {name: torch.from_numpy(array) for name, array in model.arrays().items()}
        exact = {name: array.to(device) for name, array in arrays.items() if not name.endswith(IN_BFLOAT16)}
        self._weights = {torch.float32: exact}
        if fast == torch.bfloat16:
            halves = (name for name in exact if name + IN_BFLOAT16 in arrays)
            self._weights[fast] = exact | {name: arrays[name + IN_BFLOAT16].view(fast) for name in halves}
        elif fast:
            self._weights[fast] = exact | {name: exact[name].to(fast) for name in exact if name.startswith("layer.")}

    def logits(self, texts: Subwords, dtype: torch.dtype, batching: Batching) -> Tensor:
        """`texts` come longest first."""
        weights = self._weights[dtype]

        def dense(name: str, inputs: Tensor) -> Tensor:
            weight = weights[f"{name}.weight"]
            return linear(inputs.to(weight.dtype), weight, weights[f"{name}.bias"])

        def normalised(name: str, inputs: Tensor) -> Tensor:
            scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
            return layer_norm(inputs, scale.shape, scale, shift, self._shape["epsilon"])

        groups, subwords, positions, firsts = self._laid_out(texts, dtype, batching)
        hidden = weights["embeddings.word_embeddings.weight"][subwords]
        hidden = normalised("embeddings", hidden.add_(weights["embeddings.position_embeddings.weight"][positions]))
        hidden = hidden.to(weights["layer.0.output.LayerNorm.weight"].dtype)
        for number in range(self._shape["layers"]):
            # The head reads the first subword alone, so the last layer computes no other.
            layer, is_last = f"layer.{number}", number + 1 == self._shape["layers"]
            attended = self._attended(dense(f"{layer}.attention", hidden), groups, is_last)
            hidden = (hidden[firsts] if is_last else hidden).add_(dense(f"{layer}.attention.output.dense", attended))
            hidden = normalised(f"{layer}.attention.output", hidden)
            expanded = gelu(_widened(dense(f"{layer}.intermediate.dense", hidden)))
            hidden = normalised(f"{layer}.output", hidden.add_(dense(f"{layer}.output.dense", expanded)))
        return dense("classifier.out_proj", dense("classifier.dense", hidden).tanh_())

    def _laid_out(
        self, texts: Subwords, dtype: torch.dtype, batching: Batching
    ) -> tuple[list[_Group], Tensor, Tensor, Tensor]:
        """The groups; the subwords of them all with their positions; and where each text begins."""
        groups, rows, positions = [], [], []
        for _, members in groupby(texts, lambda text: (len(text) - self._longest) // batching.spread):
            subwords, present = _padded(list(members), self._padding, batching.alignment)
            mask = None
            if not present.all():
                mask = _widened(sent(np.where(present, 0, -np.inf).astype(np.float32), self._device).to(dtype))
            groups.append(_Group(len(subwords), subwords.shape[1], None if mask is None else mask[:, None, None]))
            counted = subwords != self._padding
            rows.append(subwords.ravel())
            positions.append((counted.cumsum(1) * counted + self._padding).ravel())
        lengths = np.repeat([group.length for group in groups], [group.texts for group in groups])
        columns = np.concatenate(rows), np.concatenate(positions), lengths.cumsum() - lengths
        return groups, sent(columns[0], self._device), sent(columns[1], self._device), sent(columns[2], self._device)

    def _attended(self, projected: Tensor, groups: list[_Group], only_first: bool) -> Tensor:
        parts = []
        blocks = _widened(projected).split([group.texts * group.length for group in groups])
        for block, (texts, length, mask) in zip(blocks, groups, strict=True):
            query, key, value = block.view(texts, length, 3, self._shape["heads"], -1).permute(2, 0, 3, 1, 4).unbind()
            attended = scaled_dot_product_attention(query[:, :, :1] if only_first else query, key, value, mask)
            parts.append(attended.transpose(1, 2).reshape(-1, projected.shape[1] // 3))
        return torch.cat(parts) if len(parts) > 1 else parts[0]


def _widened(tensor: Tensor) -> Tensor:
    """On a CPU only the linear layers gain from 16 bits. Attention and GELU are many times slower in them."""
    return tensor.float() if tensor.is_cpu else tensor


def is_clear(probabilities: NDArray[np.float32], mix_below: float, margin: float) -> NDArray[np.bool_]:
    """Per text: whether its label, or Mix, would stand with odds wrong by a factor of e ** margin."""
    ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
    best, second, factor = ranked[:, -1], ranked[:, -2], np.exp(margin)
    for_label, for_mix = best * (1 - mix_below), (1 - best) * mix_below
    is_label = (for_label > factor * for_mix) & (best > factor * second)
    clear: NDArray[np.bool_] = is_label | (for_mix > factor * for_label)
    return clear
