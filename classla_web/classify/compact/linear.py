"""The compact classifier's arithmetic. A text's result does not depend on the texts beside it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.classify.compact.excerpt import excerpt
from classla_web.classify.compact.features import BUCKETS, MAX_TEXTS, count_features, weigh_features


class Scores(NamedTuple):
    values: NDArray[np.float64]  # per text: a score for each label
    known_features: NDArray[np.intp]  # per text: how many distinct features the scores rest on


class LinearScorer:
    """Sums the weights of a text's features, for the labels of all attributes at once."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        buckets = np.cumsum(arrays["bucket_steps"], dtype=np.intp)
        # Row 0 has no weight: it stands for every feature that the model does not know.
        self._rows = np.zeros(BUCKETS, dtype=np.int32)
        self._rows[buckets] = np.arange(1, len(buckets) + 1)
        self._idf = np.pad(arrays["idf"].astype(np.float32), (1, 0))
        self._scales = np.pad(arrays["scales"].astype(np.float32), (1, 0))
        self._weights = np.pad(arrays["weights"], ((1, 0), (0, 0)))
        self._intercepts = arrays["intercepts"]

    def score(self, texts: Sequence[str]) -> Scores:
        sums = np.empty((len(texts), self._weights.shape[1]))
        known_features = np.empty(len(texts), dtype=np.intp)
        for first in range(0, len(texts), MAX_TEXTS):
            batch = [excerpt(text) for text in texts[first : first + MAX_TEXTS]]
            features = count_features(batch)
            rows = self._rows.take(features.buckets).astype(np.intp)
            values = weigh_features(features, self._idf.take(rows)) * self._scales.take(rows)
            bounds = features.texts.searchsorted(np.arange(len(batch) + 1, dtype=np.uint32))
            for number, (start, end) in enumerate(pairwise(bounds.tolist()), first):
                weights = self._weights.take(rows[start:end], axis=0).astype(np.float32)
                # Unlike a BLAS product, einsum keeps to one thread and one order of summing.
                sums[number] = np.einsum("f,fl->l", values[start:end], weights)
                known_features[number] = np.count_nonzero(rows[start:end])
        return Scores(sums + self._intercepts, known_features)


class SoftmaxLayer(NamedTuple):
    """Turns one attribute's scores into probabilities, which flatten as a text offers less evidence."""

    weights: NDArray[np.float64]
    biases: NDArray[np.float64]
    sharpness: float
    half_evidence: float  # the number of known features at which the logits count half

    def probabilities(self, scores: Scores) -> NDArray[np.float64]:
        logits = (scores.values[:, None, :] * self.weights).sum(axis=2) + self.biases
        evidence = scores.known_features / (scores.known_features + self.half_evidence)
        logits *= self.sharpness * evidence[:, None]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities: NDArray[np.float64] = odds / odds.sum(axis=1, keepdims=True)
        return probabilities


class LogisticLayer(NamedTuple):
    """Turns one score into a probability, which nears the base rate as a text offers less evidence."""

    base_logit: float
    weight: float
    bias: float
    half_evidence: float

    def probabilities(self, scores: Scores) -> NDArray[np.float64]:
        evidence = scores.known_features / (scores.known_features + self.half_evidence)
        logits = self.base_logit + evidence * (self.weight * scores.values[:, 0] + self.bias)
        probabilities: NDArray[np.float64] = 1 / (1 + np.exp(-logits))
        return probabilities
