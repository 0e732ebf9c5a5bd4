"""Steps on NumPy and Arrow arrays that the index and its queries share."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from classla_web.document import Indices

Strings: TypeAlias = Any  # an Arrow array of strings, without nulls
Numbers = NDArray[Any]  # of any integer type
Mask = NDArray[np.bool_]

NO_INDICES: Indices = np.empty(0, np.intp)


class Coded(NamedTuple):
    """A value for each of some things, such as tokens. No value repeats."""

    values: Strings
    ids: Indices

    @classmethod
    def of(cls, each: Strings) -> "Coded":
        encoded = each.dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.to_numpy().astype(np.intp))

    def spelt(self) -> Strings:
        return self.values.take(self.ids)

    def only(self, indices: Indices) -> "Coded":
        """Without the values that these do not have."""
        present, ids = renumbered(self.ids.take(indices), len(self.values))
        return Coded(self.values.take(present), ids)


def merged(parts: Sequence[tuple[Strings, Indices]]) -> Coded:
    """One after another. Their values may repeat."""
    values, ids = Coded.of(pa.concat_arrays([values for values, _ in parts]))
    shifts = accumulate((len(values) for values, _ in parts), initial=0)
    return Coded(values, joined([ids[shift:].take(own) for (_, own), shift in zip(parts, shifts, strict=False)]))


def indices_among(values: Strings, known: Strings) -> Indices:
    """Or -1."""
    indices: Indices = pc.index_in(values, known).fill_null(-1).to_numpy().astype(np.intp)
    return indices


def strings(values: Sequence[str]) -> Strings:
    return pa.array(values, pa.string())


def as_mask(booleans: Any) -> Mask:
    mask: Mask = booleans.to_numpy(zero_copy_only=False)
    return mask


def narrowed(numbers: Numbers) -> Numbers:
    """In the smallest unsigned type that holds them."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))


def gathered(table: Numbers, ids: Numbers) -> Numbers:
    """`table[ids]`. NumPy would first widen the ids, which doubles the time."""
    is_mask = table.dtype == np.bool_
    taken = pc.take(pa.array(table.view(np.uint8) if is_mask else table), pa.array(ids), boundscheck=False).to_numpy()
    return taken.view(table.dtype)  # type: ignore[no-any-return]


def firsts_of(ordered: Numbers) -> Indices:
    """Where each run of equal numbers begins."""
    is_new = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def ranks_in_runs(ordered: Numbers) -> Indices:
    """How many equal numbers stand before each."""
    firsts = firsts_of(ordered)
    return np.arange(len(ordered)) - firsts.repeat(np.diff(firsts, append=len(ordered)))


def distinct(numbers: Numbers) -> Numbers:
    """In order. `np.unique` hashes, which is several times slower for positions that are nearly in order."""
    ordered = np.sort(numbers, kind="stable")
    return ordered[firsts_of(ordered)]


def renumbered(numbers: Numbers, limit: int) -> tuple[Indices, Indices]:
    """The distinct ones of some numbers below `limit`, in order, and the index of each number among them."""
    if limit > 50 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    numbers, is_present, indices = (
        numbers.astype(np.intp, copy=False),
        np.zeros(limit, np.bool_),
        np.empty(limit, np.intp),
    )
    is_present[numbers] = True
    present = np.flatnonzero(is_present)
    indices[present] = np.arange(len(present))
    return present, indices.take(numbers)


def combined(columns: Sequence[Coded], separator: str = "\t") -> Coded:
    """The values of several columns as one string."""
    values, ids = columns[0]
    for other in columns[1:]:
        width = max(len(other.values), 1)
        pairs, ids = renumbered(ids * width + other.ids, len(values) * width)
        values = pc.binary_join_element_wise(values.take(pairs // width), other.values.take(pairs % width), separator)
    return Coded(values, ids)


def joined_runs(pieces: Strings, lengths: Numbers, separator: str) -> Strings:
    """One string for each run of so many pieces."""
    return pc.binary_join(pa.LargeListArray.from_arrays(np.r_[0, lengths.cumsum()], pieces), separator)


def portions(weights: Numbers, most: int) -> Iterator[slice]:
    """Runs that weigh about `most` together."""
    cuts = firsts_of(weights.cumsum() // most).tolist()
    return (slice(start, end) for start, end in pairwise([*cuts, len(weights)]))


def covers(starts: Numbers, ends: Numbers, firsts: Indices, limits: Indices) -> Mask:
    """Per span from `firsts` to `limits`: whether one from `starts` to `ends` holds it. These two never decrease."""
    if not len(starts):
        return np.zeros(len(firsts), np.bool_)
    last = indices_in(starts, firsts, "right") - 1
    return (last >= 0) & (ends.take(last) >= limits)


def indices_in(ordered: Numbers, numbers: Indices, side: Any = "left") -> Indices:
    """`searchsorted`, which would convert all of a mapped array to the type of the numbers."""
    if ordered.dtype != numbers.dtype:
        bounds = np.iinfo(ordered.dtype)
        below = numbers < bounds.min
        indices: Indices = ordered.searchsorted(numbers.clip(bounds.min, bounds.max).astype(ordered.dtype), side)
        indices[below] = 0
        return indices
    return ordered.searchsorted(numbers, side)


def keys_of(values: Strings) -> NDArray[np.uint32]:
    """Hashes that are equal for strings that differ only in case. They only narrow a search, so they may collide."""
    folded = pc.utf8_lower(pc.utf8_upper(values)).view(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(zlib.crc32, folded), np.uint32, len(folded))


def joined(parts: list[Indices]) -> Indices:
    return parts[0] if len(parts) == 1 else np.concatenate([NO_INDICES, *parts])


def order_of(numbers: Numbers) -> Numbers:
    """A stable `argsort` of 32-bit numbers, in a third of its time."""
    pairs = numbers.astype(np.uint64)
    pairs <<= np.uint64(32)
    pairs |= np.arange(len(numbers), dtype=np.uint32)
    pairs.sort()
    return pairs.astype(np.uint32)
