"""Trains the compact genre and topic classifier, writes it into the package and pins it."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from classifier_data import Example, read_examples
from classifier_ridge import FeatureSpace, Fit
from numpy.typing import NDArray
from pinning import pin
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from classla_web.classify.compact import ATTRIBUTES, MODEL_FILE
from classla_web.classify.excerpt import excerpt
from classla_web.classify.linear import LinearScorer, Scores, SoftmaxLayer
from classla_web.labels import GENRES
from classla_web.models.lock import BUNDLED

TRAINING_FILES = ("hplt-*.train", "ginco-sl.train", "ginco-sl.dev", "macocu-parallel-sl.sample")
CALIBRATION_FILES = "hplt-*.dev"
# Each feature's weights are rounded to whole numbers up to this size, which compress well.
WEIGHT_LEVELS = 7
SOFTMAX_INVERSE_PENALTY = 10.0
# Calibration also sees texts cut to these numbers of characters, to learn what short ones are worth.
CUT_LENGTHS = (20, 80, 300)
# Leaves room for sampling error under the promise of 20%.
MAX_MIX_SHARE = 0.18


def quantised(space: FeatureSpace, fits: list[Fit]) -> dict[str, NDArray[Any]]:
    weights = np.hstack([fit.weights for fit in fits])
    scales = np.maximum(np.abs(weights).max(axis=1) / WEIGHT_LEVELS, 1e-6).astype(np.float16)
    return {
        "bucket_steps": np.diff(space.buckets, prepend=0).astype(np.uint32),
        "idf": space.idf,
        "scales": scales,
        "weights": np.round(weights / scales[:, None]).astype(np.int8),
        "intercepts": np.concatenate([fit.intercepts for fit in fits]),
    }


def calibrated(layer: SoftmaxLayer, scores: Scores, truth: list[int]) -> SoftmaxLayer:
    """The layer with the sharpness and half-evidence that make `truth` likeliest."""

    def adjusted(logarithms: NDArray[np.float64]) -> SoftmaxLayer:
        return SoftmaxLayer(layer.weights, layer.biases, *np.exp(logarithms))

    def loss(logarithms: NDArray[np.float64]) -> float:
        return float(-np.log(adjusted(logarithms).probabilities(scores)[range(len(truth)), truth]).mean())

    start = np.log([layer.sharpness, layer.half_evidence])
    return adjusted(minimize(loss, start, method="Nelder-Mead").x)


def mix_threshold(confidences: NDArray[np.float64], sources: list[str]) -> float:
    """The highest threshold, in hundredths, that keeps Mix within its share for every source."""
    quantiles = [np.quantile(confidences[np.array(sources) == name], MAX_MIX_SHARE) for name in set(sources)]
    return float(np.floor(100 * min(quantiles)) / 100)


def train(training: list[Example], calibration: list[Example]) -> dict[str, Any]:
    space = FeatureSpace([excerpt(example.text) for example in training])
    topics = sorted({example.labels["topic"] for example in training if "topic" in example.labels})
    labels = {"genre": list(GENRES), "topic": topics}
    rows = {name: [n for n, example in enumerate(training) if name in example.labels] for name in ATTRIBUTES}
    truth = {name: [labels[name].index(training[n].labels[name]) for n in rows[name]] for name in ATTRIBUTES}
    fits = {
        name: space.fit(name, rows[name], np.eye(len(labels[name]), dtype=np.float32)[truth[name]])
        for name in ATTRIBUTES
    }
    arrays: dict[str, Any] = quantised(space, list(fits.values()))

    cut = [example._replace(text=example.text[:length]) for length in CUT_LENGTHS for example in calibration]
    values, known_features = LinearScorer(arrays).score([example.text for example in calibration + cut])
    first_column = 0
    for name, fit in fits.items():
        columns = first_column + np.arange(len(labels[name]))
        first_column += len(columns)
        regression = LogisticRegression(C=SOFTMAX_INVERSE_PENALTY, max_iter=1000, tol=1e-6)
        regression.fit(fit.held_out_scores.astype(np.float64), truth[name])

        # The held-out training scores stand in for long pages, which the calibration files lack.
        examples = [training[n] for n in rows[name]] + calibration + cut
        scores = Scores(
            np.vstack([fit.held_out_scores, values[:, columns]]),
            np.concatenate([space.matrix.getnnz(axis=1)[rows[name]], known_features]),
        )
        layer = SoftmaxLayer(regression.coef_, regression.intercept_, sharpness=1.0, half_evidence=50.0)
        layer = calibrated(layer, scores, [labels[name].index(example.labels[name]) for example in examples])
        whole = len(examples) - len(cut)
        confidences = layer.probabilities(scores).max(axis=1)[:whole]
        mix_below = mix_threshold(confidences, [example.source for example in examples[:whole]])

        head = {"labels": labels[name], "columns": columns, "mix_below": mix_below, **layer._asdict()}
        arrays |= {f"{name}_{field}": value for field, value in head.items()}
        accuracy = regression.score(fit.held_out_scores, truth[name])
        print(f"{name}: leave-one-out accuracy {accuracy:.3f} on {len(rows[name])} texts, Mix < {mix_below}")
    return arrays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of genre-labelled .jsonl.xz files")
    folder = parser.parse_args().data
    arrays = train(read_examples(folder, *TRAINING_FILES), read_examples(folder, CALIBRATION_FILES))
    np.savez_compressed(BUNDLED / MODEL_FILE, **arrays)
    pin(MODEL_FILE, source="scripts/train_classifier.py", licence="CC-BY-SA-4.0")


if __name__ == "__main__":
    main()
