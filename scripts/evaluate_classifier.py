"""Scores the bundled compact classifier, as the Markdown table of its card."""

import argparse
from pathlib import Path

import numpy as np
from classifier_data import read_examples
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from classla_web.classify.compact import ATTRIBUTES, CompactClassifier

CONFIDENCE_BINS = 10
COLUMNS = ("Set", "Label", "Texts", "Micro-F1", "Macro-F1", "ECE", "Mix", "Right in Mix", "Right outside")


def calibration_error(confidences: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = (confidences * CONFIDENCE_BINS).astype(int)
    return float(np.abs(np.bincount(bins, weights=confidences - right)).sum() / len(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of genre-labelled .jsonl.xz files")
    parser.add_argument("sets", nargs="+", help="file names without .jsonl.xz, such as 'hplt-*.dev'")
    arguments = parser.parse_args()
    classifier = CompactClassifier()
    print("|", " | ".join(COLUMNS), "|")
    print("|---" * len(COLUMNS) + "|")
    for name in arguments.sets:
        examples = read_examples(arguments.data, name)
        predictions = classifier.predict([example.text for example in examples])
        for attribute in ATTRIBUTES:
            if attribute not in examples[0].labels:
                continue
            truth = np.array([example.labels[attribute] for example in examples])
            labels, confidences = map(np.array, predictions[attribute])
            right = labels == truth
            mix = confidences.round(3) < classifier.mix_below[attribute]
            macro_f1 = f1_score(truth, labels, average="macro")
            figures = [right.mean(), macro_f1, calibration_error(confidences, right), mix.mean()]
            figures += [right[mix].mean(), right[~mix].mean()]
            cells = [f"`{name}`", attribute, str(len(examples)), *(f"{figure:.3f}" for figure in figures)]
            print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
