"""Runs a sequence classifier: in 16 bits where the device has them, and close calls again in 32."""

import platform
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from classla_web.models.running import Rows, in_batches, loading

# A decision is a close call if it would change with an error in log-odds of this many rounding steps.
# The largest error seen in bfloat16 was 17 steps.
CLOSE_CALL_STEPS = 32
_ROBERTAS = ("roberta", "xlm-roberta")


def load_transformer(folder: Path, device: torch.device) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(folder, "a transformers classifier"):
        model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, local_files_only=True, trust_remote_code=False, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"it lacks weights such as {min(report['missing_keys'])}, so it would label at random")
        return model.to(device).eval()


def _fast_dtype(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        return torch.float16
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return None
    # oneDNN also offers bfloat16 on Intel processors that only emulate it, slowly.
    is_arm = platform.machine() in ("aarch64", "arm64")
    native = torch.ops.mkldnn._is_mkldnn_bf16_supported() if is_arm else torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else None


class TransformerNetwork:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._model, self._device = load_transformer(folder, device), device
        config = self._model.config
        self._is_roberta = config.model_type in _ROBERTAS
        # Only for this family has the error of 16 bits been measured.
        self._fast_dtype = _fast_dtype(device) if self._is_roberta else None
        self._subwords_per_batch = 1024 if device.type == "cpu" else 16_384
        self._padding_id = getattr(config, "pad_token_id", None)

    def probabilities(self, texts: list[list[int]], mix_below: float) -> NDArray[np.float32]:
        probabilities = self.at_precision(texts, self._fast_dtype)
        if self._fast_dtype:
            margin = CLOSE_CALL_STEPS * torch.finfo(self._fast_dtype).eps
            close = np.flatnonzero(~_is_clear(probabilities, mix_below, margin))
            probabilities[close] = self.at_precision([texts[number] for number in close], None)
        return probabilities

    def at_precision(self, texts: list[list[int]], dtype: torch.dtype | None) -> NDArray[np.float32]:
        """Probabilities with the matrix products in `dtype`, or with None in 32 bits."""
        probabilities = np.empty((len(texts), self._model.config.num_labels), np.float32)
        lengths = np.array([max(len(text), 1) for text in texts], np.intp)

        def run(rows: Rows) -> None:
            subwords = np.full((len(rows), lengths[rows[0]]), self._padding_id or 0)
            for padded, row in zip(subwords, rows, strict=True):
                padded[: len(texts[row])] = texts[row]
            present = np.arange(subwords.shape[1]) < lengths[rows, None]
            inputs = (torch.as_tensor(array, device=self._device) for array in (subwords, present))
            with torch.autocast(self._device.type, dtype, enabled=dtype is not None):
                logits = self._logits(*inputs)
            probabilities[rows] = logits.float().softmax(1).cpu().numpy()

        # A model that has no padding takes its texts one at a time.
        in_batches(lengths, 1 if self._padding_id is None else self._subwords_per_batch, run)
        return probabilities

    def _logits(self, subwords: Tensor, present: Tensor) -> Any:
        if not self._is_roberta:
            return self._model(input_ids=subwords, attention_mask=present.long()).logits
        hidden = self._model.roberta.embeddings(input_ids=subwords)
        layers = self._model.roberta.encoder.layer
        for layer in layers:
            # The head reads the first subword alone, so the last layer computes no other.
            queries = hidden[:, :1] if layer is layers[-1] else hidden
            attended = layer.attention.output(_attend(layer.attention.self, queries, hidden, present), queries)
            expanded = _widened(layer.intermediate.dense(attended))
            hidden = layer.output(layer.intermediate.intermediate_act_fn(expanded), attended)
        with torch.autocast(self._device.type, enabled=False):
            return self._model.classifier(hidden.float())


def _attend(attention: Any, queries: Tensor, hidden: Tensor, present: Tensor) -> Tensor:
    query, key, value = (
        _widened(projected).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projected in (attention.query(queries), attention.key(hidden), attention.value(hidden))
    )
    with torch.autocast("cpu", enabled=False):
        attended = scaled_dot_product_attention(query, key, value, present[:, None, None])
    return attended.transpose(1, 2).flatten(2)


def _widened(tensor: Tensor) -> Tensor:
    """On a CPU only the linear layers gain from 16 bits. Attention and GELU are many times slower in them."""
    return tensor.float() if tensor.is_cpu else tensor


def _is_clear(probabilities: NDArray[np.float32], mix_below: float, margin: float) -> NDArray[np.bool_]:
    """Per text: whether its label, or Mix, would stand with odds wrong by a factor of e ** margin."""
    ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
    best, second, factor = ranked[:, -1], ranked[:, -2], np.exp(margin)
    for_label, for_mix = best * (1 - mix_below), (1 - best) * mix_below
    is_label = (for_label > factor * for_mix) & (best > factor * second)
    clear: NDArray[np.bool_] = is_label | (for_mix > factor * for_label)
    return clear
