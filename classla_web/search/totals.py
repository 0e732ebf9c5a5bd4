"""Adding up counts by their strings, across segments, and ranking them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from classla_web.document import Indices
from classla_web.errors import SettingsError
from classla_web.index.arrays import NO_INDICES, Strings, joined, strings

MAX_BYTES = 200 << 20  # of distinct values
_LEAST_TO_MERGE = 1 << 25


class Totals:
    def __init__(self) -> None:
        self._values, self._counts = [strings([])], [NO_INDICES]
        self._bytes = 0

    def add(self, values: Strings, counts: Indices) -> None:
        """The values may repeat."""
        self._values.append(values)
        self._counts.append(counts)
        self._bytes += values.nbytes
        if self._bytes > max(min(2 * self._values[0].nbytes, 1.1 * MAX_BYTES), _LEAST_TO_MERGE):
            self.result()

    def result(self) -> tuple[Strings, Indices]:
        """Without the values that were never counted."""
        parts = pa.chunked_array(self._values, pa.string()).dictionary_encode().chunks
        values = parts[-1].dictionary if parts else strings([])
        if values.nbytes > MAX_BYTES:
            raise SettingsError(
                f"The distinct values take over {MAX_BYTES >> 20} MB. Count shorter hits, or fewer texts; "
                "or use `classla-web ngrams`, which counts on disk."
            )
        ids = joined([part.indices.to_numpy() for part in parts])
        counts = np.bincount(ids, np.concatenate(self._counts), len(values)).astype(np.intp)
        values, counts = values.filter(counts > 0), counts[counts > 0]
        self._values, self._counts, self._bytes = [values], [counts], values.nbytes
        return values, counts


def best_first(scores: NDArray[Any], values: Strings, limit: int | None) -> Indices:
    """The indices of the highest scores. Those that tie are in the order of their values."""
    indices = np.arange(len(scores))
    if limit is not None and 0 < limit < len(scores):
        indices = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    by_value: Indices = indices[pc.sort_indices(values.take(indices)).to_numpy()]
    return by_value[np.argsort(-scores[by_value], kind="stable")][:limit]
