"""Scores the bundled compact classifier, as the Markdown tables of its card."""

import argparse
import json
import lzma
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score
from train_classifier import MACHINE_MADE, read_examples

from classla_web.classify import GENERATED, Predictions
from classla_web.classify.compact.classifier import ATTRIBUTES, CompactClassifier

CONFIDENCE_BINS = 10
COLUMNS = ("Set", "Label", "Texts", "Micro-F1", "Macro-F1", "ECE", "Mix", "Right in Mix", "Right outside")
GENERATED_THRESHOLDS = (0.5, 0.2)
GENERATED_COLUMNS = (
    *("Set", "Texts", "Machine-made", "ROC AUC", "ECE"),
    *(f"{name} at {threshold}" for threshold in GENERATED_THRESHOLDS for name in ("Precision", "Recall")),
)

Row = list[str | float]


def calibration_error(confidences: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = (confidences * CONFIDENCE_BINS).astype(int)
    return float(np.abs(np.bincount(bins, weights=confidences - right)).sum() / len(right))


def print_table(columns: tuple[str, ...], rows: list[Row]) -> None:
    print("|", " | ".join(columns), "|")
    print("|---" * len(columns) + "|")
    for row in rows:
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


def label_figures(predictions: Predictions, truth: list[str], mix_below: float) -> Row:
    labels, confidences = map(np.array, predictions)
    right = labels == np.array(truth)
    mix = confidences.round(3) < mix_below
    macro_f1 = float(f1_score(truth, labels, average="macro"))
    figures = [len(truth), right.mean(), macro_f1, calibration_error(confidences, right), mix.mean()]
    return [*figures, right[mix].mean(), right[~mix].mean()]


def generated_figures(chances: list[float], machine_made: list[bool]) -> Row:
    truth, scores = np.array(machine_made), np.array(chances)
    figures: Row = [len(truth), int(truth.sum()), float(roc_auc_score(truth, scores))]
    figures.append(calibration_error(scores, truth))
    for threshold in GENERATED_THRESHOLDS:
        marked = scores.round(2) >= threshold
        figures += [truth[marked].mean(), marked[truth].mean()]
    return figures


def read_ginco_translations(path: Path) -> list[str]:
    """The texts of GINCO's `nonsuitable.json.xz` that its annotators marked as machine translation."""
    with lzma.open(path, "rt", encoding="utf-8") as file:
        rows = [row for row in json.load(file) if row["primary_level_1"] == "Machine Translation"]
    return ["\n".join(paragraph["text"] for paragraph in row["paragraphs"]) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of genre-labelled .jsonl.xz files")
    parser.add_argument("sets", nargs="+", help="file names without .jsonl.xz, such as 'hplt-*.dev'")
    parser.add_argument(
        "--nonsuitable",
        type=Path,
        help="GINCO's nonsuitable.json.xz, to score its machine translations against a ginco-sl set",
    )
    arguments = parser.parse_args()
    classifier = CompactClassifier()
    label_rows: list[Row] = []
    generated_rows: list[Row] = []
    for name in arguments.sets:
        examples = read_examples(arguments.data, name)
        predictions = classifier.predict([example.text for example in examples])
        for attribute in ATTRIBUTES:
            if attribute in examples[0].labels:
                truth = [example.labels[attribute] for example in examples]
                figures = label_figures(predictions[attribute], truth, classifier.mix_below[attribute])
                label_rows.append([f"`{name}`", attribute, *figures])

        chances = predictions[GENERATED].confidences
        if GENERATED in examples[0].labels:
            flags = [example.labels[GENERATED] == MACHINE_MADE for example in examples]
            generated_rows.append([f"`{name}`", *generated_figures(chances, flags)])
        elif arguments.nonsuitable and name.startswith("ginco-sl"):
            translations = read_ginco_translations(arguments.nonsuitable)
            flags = [False] * len(chances) + [True] * len(translations)
            figures = generated_figures(chances + classifier.predict(translations)[GENERATED].confidences, flags)
            generated_rows.append([f"`{name}` and GINCO's machine translations", *figures])
    print_table(COLUMNS, label_rows)
    print_table(GENERATED_COLUMNS, generated_rows)


if __name__ == "__main__":
    main()
