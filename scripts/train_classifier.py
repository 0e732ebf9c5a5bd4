"""Trains the compact classifier, writes it into the package and pins it."""

import argparse
import json
import lzma
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from classifier_ridge import FeatureSpace, Fit
from numpy.typing import NDArray
from pinning import pin
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from classla_web.classify import GENERATED
from classla_web.classify.compact.classifier import MODEL_FILE, LinearScorer, LogisticLayer, Scores, SoftmaxLayer
from classla_web.classify.compact.features import excerpt
from classla_web.labels import GENRES
from classla_web.store.lock import BUNDLED

TRAINING_FILES = ("hplt-*.train", "ginco-sl.train", "ginco-sl.dev", "macocu-parallel-sl.sample")
CALIBRATION_FILES = "hplt-*.dev"
HUMAN_SOURCE = "ginco-sl"
# How many times a text counts if people gave its label.
HUMAN_WEIGHT_IN_RIDGE, HUMAN_WEIGHT_IN_SOFTMAX = 3, 2
# The standard error that rounding the weights adds to a text's score, whose targets are 0 and 1.
ROUNDING_ERROR = 0.003
# Calibration also sees texts cut to these numbers of characters, to learn what short ones are worth.
CUT_LENGTHS = (20, 80, 300)
# Leaves room for sampling error under the promise of 20%.
MAX_MIX_SHARE = 0.18
# The `flag` of a machine-made text.
MACHINE_MADE = "mt"


class SoftmaxSettings(NamedTuple):
    inverse_penalty: float
    # A rare label's scores are small. Unless they are standardised, the penalty holds its weights back most.
    standardised: bool
    # A label's odds are divided by this power of its frequency, which favours the rare ones.
    prior_correction: float


SOFTMAX = {"genre": SoftmaxSettings(0.2, True, 0.25), "topic": SoftmaxSettings(10.0, False, 0.0)}


class Example(NamedTuple):
    text: str
    labels: dict[str, str]  # by attribute; only the HPLT texts have a topic and a flag
    source: str  # the file's name without its split: "hplt-bg", "ginco-sl"


def read_examples(folder: Path, *patterns: str) -> list[Example]:
    """The rows of the files `PATTERN.jsonl.xz`."""
    examples = []
    for pattern in patterns:
        paths = sorted(folder.glob(f"{pattern}.jsonl.xz"))
        if not paths:
            raise SystemExit(f"{folder} has no {pattern}.jsonl.xz.")
        for path in paths:
            with lzma.open(path, "rt", encoding="utf-8") as file:
                for row in map(json.loads, file):
                    # The MaCoCu sample carries its author's check of each predicted label.
                    genre = row.get("human_label", row["label"])
                    given = {"genre": genre, "topic": row.get("topic"), GENERATED: row.get("flag")}
                    labels = {attribute: label for attribute, label in given.items() if label}
                    if genre in GENRES:
                        examples.append(Example(row["text"], labels, path.name.split(".")[0]))
    return examples


def text_weights(examples: list[Example], human_weight: int) -> NDArray[np.int_]:
    return np.array([human_weight if example.source == HUMAN_SOURCE else 1 for example in examples])


def quantised(space: FeatureSpace, fits: list[Fit]) -> dict[str, NDArray[Any]]:
    """Every feature adds the same share of the error, so rare ones are rounded coarsely, and compress well."""
    weights = np.hstack([fit.weights for fit in fits])
    mean_squares = np.asarray(space.matrix.power(2).mean(axis=0)).ravel()
    # Rounding errs with a variance of a twelfth of the squared step.
    steps = ROUNDING_ERROR * np.sqrt(12 / (len(weights) * mean_squares))
    finest = np.abs(weights).max(axis=1) / 100  # fits 8 bits, even once it is rounded down
    # The steps compress too, as powers of the root of two.
    scales = np.exp2(np.round(2 * np.log2(np.maximum(steps, finest))) / 2).astype(np.float16)
    return {
        "bucket_steps": np.diff(space.buckets, prepend=0).astype(np.uint32),
        "idf": space.idf,
        "scales": scales,
        "weights": np.round(weights / scales[:, None]).astype(np.int8),
        "intercepts": np.concatenate([fit.intercepts for fit in fits]),
    }


def softmax_layer(
    values: NDArray[np.float64], truth: list[int], weights: NDArray[np.int_], settings: SoftmaxSettings
) -> SoftmaxLayer:
    spreads = values.std(axis=0) if settings.standardised else 1.0
    regression = LogisticRegression(C=settings.inverse_penalty, max_iter=1000, tol=1e-6)
    regression.fit(values / spreads, truth, sample_weight=weights)
    biases = regression.intercept_ - settings.prior_correction * np.log(np.bincount(truth) / len(truth))
    return SoftmaxLayer(regression.coef_ / spreads, biases, sharpness=1.0, half_evidence=50.0)


def calibrated(layer: SoftmaxLayer, scores: Scores, truth: list[int]) -> SoftmaxLayer:
    """The layer with the sharpness and half-evidence that make `truth` likeliest."""

    def adjusted(logarithms: NDArray[np.float64]) -> SoftmaxLayer:
        return SoftmaxLayer(layer.weights, layer.biases, *np.exp(logarithms))

    def loss(logarithms: NDArray[np.float64]) -> float:
        return float(-np.log(adjusted(logarithms).probabilities(scores)[range(len(truth)), truth]).mean())

    start = np.log([layer.sharpness, layer.half_evidence])
    return adjusted(minimize(loss, start, method="Nelder-Mead").x)


def logistic_layer(scores: Scores, truth: list[bool]) -> LogisticLayer:
    """The layer that makes `truth` likeliest."""
    base_logit = float(np.log(np.mean(truth) / (1 - np.mean(truth))))

    def layer(parameters: NDArray[np.float64]) -> LogisticLayer:
        return LogisticLayer(base_logit, parameters[0], parameters[1], np.exp(parameters[2]))

    def loss(parameters: NDArray[np.float64]) -> float:
        return float(log_loss(truth, layer(parameters).probabilities(scores)))

    return layer(minimize(loss, [10.0, -1.0, np.log(50)], method="Nelder-Mead").x)


def mix_threshold(confidences: NDArray[np.float64], sources: list[str]) -> float:
    """The highest threshold, in hundredths, that keeps Mix within its share for every source."""
    quantiles = [np.quantile(confidences[np.array(sources) == name], MAX_MIX_SHARE) for name in set(sources)]
    return float(np.floor(100 * min(quantiles)) / 100)


class Evidence(NamedTuple):
    """Scores of texts that their weights were not fitted to: left out, then dev, then dev cut short."""

    examples: list[Example]
    scores: Scores
    left_out: slice
    whole: slice


def label_head(name: str, labels: list[str], evidence: Evidence) -> dict[str, Any]:
    examples, scores, left_out, whole = evidence
    truth = [labels.index(example.labels[name]) for example in examples]
    weights = text_weights(examples[left_out], HUMAN_WEIGHT_IN_SOFTMAX)
    layer = calibrated(softmax_layer(scores.values[left_out], truth[left_out], weights, SOFTMAX[name]), scores, truth)
    probabilities = layer.probabilities(scores)
    mix_below = mix_threshold(probabilities.max(axis=1)[whole], [example.source for example in examples[whole]])
    accuracy = (probabilities.argmax(axis=1) == truth)[left_out].mean()
    print(f"{name}: leave-one-out accuracy {accuracy:.3f} on {left_out.stop} texts, Mix < {mix_below}")
    return {"labels": labels, "mix_below": mix_below, **layer._asdict()}


def generated_head(evidence: Evidence) -> dict[str, Any]:
    examples, scores, left_out, _ = evidence
    truth = [example.labels[GENERATED] == MACHINE_MADE for example in examples]
    area = roc_auc_score(truth[left_out], scores.values[left_out, 0])
    print(f"{GENERATED}: leave-one-out ROC AUC {area:.3f} on {left_out.stop} texts")
    return logistic_layer(scores, truth)._asdict()


def train(space: FeatureSpace, training: list[Example], calibration: list[Example]) -> dict[str, Any]:
    topics = sorted({example.labels["topic"] for example in training if "topic" in example.labels})
    labels = {"genre": list(GENRES), "topic": topics, GENERATED: [MACHINE_MADE]}
    rows = {name: [n for n, example in enumerate(training) if name in example.labels] for name in labels}
    fits = {}
    for name, numbers in rows.items():
        targets = [[training[n].labels[name] == label for label in labels[name]] for n in numbers]
        weights = text_weights([training[n] for n in numbers], HUMAN_WEIGHT_IN_RIDGE)
        fits[name] = space.fit(name, numbers, np.array(targets, dtype=np.float32), weights)
    arrays: dict[str, Any] = quantised(space, list(fits.values()))

    cut = [example._replace(text=example.text[:length]) for length in CUT_LENGTHS for example in calibration]
    values, known_features = LinearScorer(arrays).score([example.text for example in calibration + cut])
    first_column = 0
    for name, fit in fits.items():
        columns = first_column + np.arange(len(labels[name]))
        first_column += len(columns)
        # The held-out training scores stand in for long pages, which the calibration files lack.
        examples = [training[n] for n in rows[name]] + calibration + cut
        scores = Scores(
            np.vstack([fit.held_out_scores, values[:, columns]]),
            np.concatenate([space.matrix.getnnz(axis=1)[rows[name]], known_features]),
        )
        evidence = Evidence(examples, scores, slice(len(rows[name])), slice(len(examples) - len(cut)))
        head = generated_head(evidence) if name == GENERATED else label_head(name, labels[name], evidence)
        arrays |= {f"{name}_{field}": value for field, value in {"columns": columns, **head}.items()}
    return arrays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of genre-labelled .jsonl.xz files")
    arguments = parser.parse_args()
    training = read_examples(arguments.data, *TRAINING_FILES)
    space = FeatureSpace([excerpt(example.text) for example in training])
    arrays = train(space, training, read_examples(arguments.data, CALIBRATION_FILES))
    np.savez_compressed(BUNDLED / MODEL_FILE, **arrays)
    pin(MODEL_FILE, source="scripts/train_classifier.py", licence="CC-BY-SA-4.0")


if __name__ == "__main__":
    main()
