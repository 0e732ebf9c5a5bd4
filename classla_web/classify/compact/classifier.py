"""The compact classifier: linear scores over hashed n-grams, then a calibrating layer per attribute."""

from collections.abc import Mapping, Sequence

import numpy as np

from classla_web.classify import GENERATED, Predictions
from classla_web.classify.compact.linear import LinearScorer, LogisticLayer, Scores, SoftmaxLayer
from classla_web.models.lock import bundled_file

MODEL_FILE = "classifier.npz"
ATTRIBUTES = ("genre", "topic")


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
