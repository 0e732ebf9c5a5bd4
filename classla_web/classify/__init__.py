"""What every classifier offers, and how its predictions become attributes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from classla_web.labels import MIX

GENERATED = "generated"


class Predictions(NamedTuple):
    """Per text: the likeliest label, and the probability that it is right. A bare score has one label."""

    labels: list[str]
    confidences: list[float]


class Classifier(Protocol):
    # By attribute ("genre", "topic"): the confidence under which the label gives way to Mix.
    # An attribute without an entry, such as "generated", is a bare score.
    mix_below: Mapping[str, float]

    def predict(self, texts: Sequence[str]) -> dict[str, Predictions]:
        """Predictions by attribute, for normalised texts with one paragraph per line."""


def label_texts(
    classifier: Classifier, texts: Sequence[str], mix_below: Mapping[str, float]
) -> list[dict[str, str | float]]:
    """Each text's labels and scores. `mix_below` overrides the classifier's own; 0 turns Mix off."""
    thresholds = {**classifier.mix_below, **mix_below}
    rows: list[dict[str, str | float]] = [{} for _ in texts]
    for attribute, (labels, confidences) in classifier.predict(texts).items():
        for row, label, confidence in zip(rows, labels, confidences, strict=True):
            if attribute not in classifier.mix_below:
                row[attribute] = round(confidence, 2)
                continue
            row[attribute] = MIX if confidence < thresholds[attribute] else label
            # Rounded down, so that the output never contradicts the threshold.
            row[f"{attribute}_confidence"] = math.floor(confidence * 1000) / 1000
    return rows
