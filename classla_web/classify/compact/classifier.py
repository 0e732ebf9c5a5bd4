"""The compact classifier: linear scores over hashed n-grams, then a calibrating layer per attribute.

A text's result does not depend on the texts beside it.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.classify import GENERATED, Predictions
from classla_web.classify.compact.features import BUCKETS, MAX_TEXTS, count_features, excerpt, weigh_features
from classla_web.store.lock import bundled_file

MODEL_FILE = "classifier.npz"
ATTRIBUTES = ("genre", "topic")


class Scores(NamedTuple):
    values: NDArray[np.float64]  # per text: a score for each label
    known_features: NDArray[np.intp]  # per text: how many distinct features the scores rest on


class LinearScorer:
    """Sums the weights of a text's features, for the labels of all attributes at once."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        # By bucket: the number of its feature, from 1.
        self._numbers = np.zeros(BUCKETS, dtype=np.int32)
        buckets = np.cumsum(arrays["bucket_steps"], dtype=np.intp)
        self._numbers[buckets] = np.arange(1, len(buckets) + 1, dtype=np.int32)
        # Side by side, so that both are fetched at once.
        self._idf_and_scales = np.column_stack([arrays["idf"], arrays["scales"]])
        self._weights = arrays["weights"]
        self._intercepts = arrays["intercepts"]

    def score(self, texts: Sequence[str]) -> Scores:
        sums = np.empty((len(texts), self._weights.shape[1]))
        known_features = np.empty(len(texts), dtype=np.intp)
        for first in range(0, len(texts), MAX_TEXTS):
            batch = [excerpt(text) for text in texts[first : first + MAX_TEXTS]]
            counts = count_features(batch)
            numbers = self._numbers.take(counts.buckets)
            known = np.flatnonzero(numbers > 0)
            counts, rows = counts.select(known), numbers.take(known).astype(np.intp) - 1
            idf, scales = self._idf_and_scales.take(rows, axis=0).astype(np.float32).T
            values = weigh_features(counts, idf) * scales
            bounds = counts.texts.searchsorted(np.arange(len(batch) + 1, dtype=np.uint32))
            known_features[first : first + MAX_TEXTS] = np.diff(bounds)
            for number, (start, end) in enumerate(pairwise(bounds.tolist()), first):
                weights = self._weights.take(rows[start:end], axis=0).astype(np.float32)
                # Unlike a BLAS product, einsum keeps to one thread and one order of summing.
                sums[number] = np.einsum("f,fl->l", values[start:end], weights)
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


class CompactClassifier:
    """Genre, topic and the `generated` score for all seven languages, from the bundled weights."""

    model_files: tuple[str, ...] = (MODEL_FILE,)

    def __init__(self) -> None:
        with np.load(bundled_file(MODEL_FILE)) as file:
            self._scorer = LinearScorer(file)
            self._labels = {name: file[f"{name}_labels"] for name in ATTRIBUTES}
            self._columns = {name: file[f"{name}_columns"] for name in (*ATTRIBUTES, GENERATED)}
            self._layers = {
                name: SoftmaxLayer(*(file[f"{name}_{field}"] for field in SoftmaxLayer._fields)) for name in ATTRIBUTES
            }
            self._generated = LogisticLayer(*(float(file[f"{GENERATED}_{field}"]) for field in LogisticLayer._fields))
            self.mix_below: Mapping[str, float] = {name: float(file[f"{name}_mix_below"]) for name in ATTRIBUTES}

    def predict(self, texts: Sequence[str]) -> dict[str, Predictions]:
        values, known_features = self._scorer.score(texts)
        scores = {name: Scores(values.take(used, 1), known_features) for name, used in self._columns.items()}
        predictions = {}
        for name, layer in self._layers.items():
            probabilities = layer.probabilities(scores[name])
            labels = self._labels[name][probabilities.argmax(axis=1)]
            predictions[name] = Predictions(labels.tolist(), probabilities.max(axis=1).tolist())
        chances = self._generated.probabilities(scores[GENERATED])
        predictions[GENERATED] = Predictions([GENERATED] * len(texts), chances.tolist())
        return predictions
