"""Runs the compact tagger's two networks: one per word type, one per token in its sentence.

Their matrix products are in 8-bit integers with fixed scales. That is fast, and it makes a sentence's tags
independent of the batch it is in.
"""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from classla_web.annotate.compact.word_features import BUCKET_BITS, WordFeatures

# A token looks this far to each side in the successive layers.
REACHES = (1, 2, 1, 4)
ROWS_PER_RUN = 1024  # keeps a run's tensors in the processor's cache


def neighbours(sentence_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """[layer, token, side]: the token on its left, itself and the one on its right; -1 past the sentence."""
    ends = np.cumsum(sentence_lengths)
    first = np.repeat(ends - sentence_lengths, sentence_lengths)[:, None]
    beyond = np.repeat(ends, sentence_lengths)[:, None]
    positions = np.arange(ends[-1])[:, None] + np.multiply.outer(REACHES, (-1, 0, 1))[:, None, :]
    return np.where((positions >= first) & (positions < beyond), positions, -1)


def feature_rows(known_buckets: NDArray[np.uint32]) -> NDArray[np.int32]:
    """The embedding row of each hash bucket. Row 0 is empty, for features that training never saw."""
    rows = np.zeros(1 << BUCKET_BITS, np.int32)
    rows[known_buckets] = np.arange(1, len(known_buckets) + 1)
    return rows


class Tagger:
    def __init__(self, encoder: bytes, context: bytes, known_buckets: NDArray[np.uint32]) -> None:
        self._encoder, self._context = _session(encoder), _session(context)
        self._rows = feature_rows(known_buckets)
        self.width: int = self._encoder.get_outputs()[0].shape[1]

    def encode(self, features: WordFeatures) -> NDArray[np.float16]:
        inputs = {"rows": self._rows[features.buckets], "hints": features.hints}
        vectors: NDArray[np.float16] = self._encoder.run(None, inputs)[0]
        return vectors

    def tag(
        self, vectors: NDArray[np.float16], word_ids: NDArray[np.intp], sentence_ends: NDArray[np.int64]
    ) -> NDArray[np.intp]:
        """The best tag of each token. Runs overlap, so a sentence of any length is tagged as if whole."""
        around = neighbours(np.diff(sentence_ends, prepend=0))
        tags = np.empty(len(word_ids), np.intp)
        margin = sum(REACHES)
        for start in range(0, len(tags), ROWS_PER_RUN):
            low, high = max(0, start - margin), start + ROWS_PER_RUN + margin
            local = around[:, low:high] - low
            local[(local < 0) | (local >= high - low)] = -1
            scores = self._context.run(None, {"words": vectors[word_ids[low:high]], "neighbours": local})[0]
            tags[start : start + ROWS_PER_RUN] = scores[start - low :][:ROWS_PER_RUN].argmax(axis=1)
        return tags


def _session(network: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # cores are shared out by process
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
