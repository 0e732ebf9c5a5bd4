"""A linear model over hashed features. Its weights are whole numbers, so a score does not depend on its batch."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Hashes, salted

Weights = NDArray[np.int8]
Feature = NDArray[Any]  # a hash or a small number for each item

WEIGHT_BITS = 20
_MULTIPLIERS = salted(np.arange(1, 129, dtype=np.uint64), 0) | np.uint64(1)
_JOINER = np.uint64(0xD1342543DE82EF95)


def both(first: Feature, *others: Feature) -> Hashes:
    """The conjunction of features."""
    joined = first.astype(np.uint64, copy=False)
    for other in others:
        joined = joined * _JOINER + other.astype(np.uint64, copy=False)
    return joined


def weight_indices(features: Iterable[Feature]) -> Iterator[NDArray[np.int64]]:
    for feature, multiplier in zip(features, _MULTIPLIERS, strict=False):
        hashes = feature.astype(np.uint64, copy=False) + multiplier
        hashes *= multiplier
        hashes >>= np.uint64(64 - WEIGHT_BITS)
        yield hashes.view(np.int64)


def scores(weights: Weights, features: Iterable[Feature]) -> NDArray[np.int32]:
    total: NDArray[np.int32] = np.sum([weights.take(each) for each in weight_indices(features)], 0, np.int32)
    return total
