"""The compact classifier: linear scores over hashed n-grams, then a softmax layer per attribute."""

from collections.abc import Mapping, Sequence

import numpy as np

from classla_web.classify import Predictions
from classla_web.classify.linear import LinearScorer, Scores, SoftmaxLayer
from classla_web.models.lock import bundled_file

MODEL_FILE = "classifier.npz"
ATTRIBUTES = ("genre", "topic")


class CompactClassifier:
    """Genre and topic for all seven languages, from the bundled weights."""

    model_files: tuple[str, ...] = (MODEL_FILE,)

    def __init__(self) -> None:
        with np.load(bundled_file(MODEL_FILE)) as file:
            self._scorer = LinearScorer(file)
            self._labels = {name: file[f"{name}_labels"] for name in ATTRIBUTES}
            self._columns = {name: file[f"{name}_columns"] for name in ATTRIBUTES}
            self._layers = {
                name: SoftmaxLayer(*(file[f"{name}_{field}"] for field in SoftmaxLayer._fields))
                for name in ATTRIBUTES
            }
            self.mix_below: Mapping[str, float] = {
                name: float(file[f"{name}_mix_below"]) for name in ATTRIBUTES
            }

    def predict(self, texts: Sequence[str]) -> dict[str, Predictions]:
        values, known_features = self._scorer.score(texts)
        predictions = {}
        for name, layer in self._layers.items():
            probabilities = layer.probabilities(Scores(values.take(self._columns[name], 1), known_features))
            labels = self._labels[name][probabilities.argmax(axis=1)]
            predictions[name] = Predictions(labels.tolist(), probabilities.max(axis=1).tolist())
        return predictions
