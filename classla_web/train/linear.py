"""Fits the linear models of the tokeniser and the lemmatiser, by Adagrad."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.linear import WEIGHT_BITS, Feature, Weights, weight_indices
from classla_web.document import Indices, indices_of_runs

EPOCHS, RATE, ITEMS_PER_STEP, DROPOUT = 10, 0.18, 64, 0.2
_FEWEST_STEPS = 200


def fit_choices(features: Iterable[Feature], items: Indices, is_right: NDArray[np.bool_]) -> Weights:
    """Makes the right candidates of each item likely, under a softmax. `items` has each candidate's."""
    order, sizes = items.argsort(kind="stable"), np.bincount(items)
    indices = np.column_stack([each.astype(np.int32)[order] for each in weight_indices(features)])
    return _fit(indices, sizes, is_right[order], np.flatnonzero((np.bincount(items, is_right) > 0) & (sizes > 1)), 0)


def fit_decisions(features: Iterable[Feature], answers: NDArray[np.bool_]) -> Weights:
    """Logistic regression: a score above 0 says yes."""
    indices = np.column_stack(list(weight_indices(features)))
    return _fit(indices, np.ones(len(answers), np.intp), answers, np.arange(len(answers)), 1)


def _fit(
    indices: NDArray[Any], sizes: Indices, is_right: NDArray[np.bool_], items: Indices, odds_of_none: int
) -> Weights:
    weights, squares = np.zeros(1 << WEIGHT_BITS, np.float32), np.full(1 << WEIGHT_BITS, 0.02, np.float32)
    chance, starts, steps = np.random.default_rng(0), sizes.cumsum() - sizes, -(-len(items) // ITEMS_PER_STEP)
    for _ in range(max(EPOCHS, _FEWEST_STEPS // steps) if steps else 0):
        for chosen in np.array_split(chance.permutation(items), steps):
            rows, counts = indices_of_runs(starts[chosen], sizes[chosen]), sizes[chosen]
            used, firsts = indices[rows], counts.cumsum() - counts
            # An item's candidates lose the same features.
            kept = (chance.random((len(chosen), used.shape[1]), np.float32) > DROPOUT).repeat(counts, axis=0)
            odds = np.exp((weights.take(used) * kept).sum(axis=1).clip(-40, 40))
            right = odds * is_right[rows]
            errors = odds / (np.add.reduceat(odds, firsts) + odds_of_none).repeat(counts)
            errors -= right / np.add.reduceat(right, firsts).clip(1e-30).repeat(counts)
            kept &= np.abs(errors[:, None]) > 1e-3
            touched, inverse = np.unique(used[kept], return_inverse=True)
            gradient = np.bincount(inverse, errors.repeat(kept.sum(axis=1)))
            squares[touched] += gradient**2
            weights[touched] -= RATE * gradient / np.sqrt(squares[touched])
    levels: Weights = np.rint(weights * (127 / np.abs(weights).max(initial=1e-9))).astype(np.int8)
    return levels
