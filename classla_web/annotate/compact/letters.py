"""Many words as one array, in which any substring is hashed in constant time by a polynomial rolling hash."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Indices

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 1 << 64)


def _first_powers(count: int) -> Hashes:
    """Of the base and of its inverse, from the first."""
    return np.array([[_BASE], [_INVERSE]], np.uint64).repeat(count, axis=1).cumprod(axis=1)


_KEPT_POWERS = _first_powers(1 << 17)


def _powers_for(count: int) -> Hashes:
    return _KEPT_POWERS[:, :count] if count <= _KEPT_POWERS.shape[1] else _first_powers(count)


class Letters:
    """Each word stands between two spaces, so a substring may include the word boundary."""

    def __init__(self, words: Sequence[str]) -> None:
        self.lengths: Indices = np.fromiter(map(len, words), np.intp, len(words))
        self.ends: Indices = np.cumsum(self.lengths + 1)
        self.starts: Indices = self.ends - self.lengths
        codes = np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le", "surrogatepass"), "<u4")
        factors, self._shifts = _powers_for(len(codes))
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(codes * factors, out=self._sums[1:])

    def hashes(self, starts: Indices, ends: Indices) -> Hashes:
        """Equal substrings get equal hashes, wherever they occur. Offsets outside the array are clipped."""
        sums = self._sums.take(ends, mode="clip") - self._sums.take(starts, mode="clip")
        hashes: Hashes = sums * self._shifts.take(starts, mode="clip")
        return hashes

    def whole(self) -> Hashes:
        return self.hashes(self.starts, self.ends)

    def endings(self, count: int) -> Hashes:
        """[word, n]: the hash of its last n letters. An n past the word's length includes the word boundary."""
        ends = self.ends[:, None]
        return self.hashes(np.maximum(ends - np.arange(count), self.starts[:, None] - 1), ends)

    def begin_with(self, prefix: str) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.hashes(self.starts, self.starts + len(prefix)) == Letters([prefix]).whole()
        return found


def replaced(words: Sequence[str], swaps: Iterable[tuple[str, str]]) -> list[str]:
    joined = "\n".join(words)
    for old, new in swaps:
        joined = joined.replace(old, new)
    return joined.split("\n") if words else []


def powers(lengths: Indices) -> Hashes:
    """The factor of a substring's hash after a prefix of each length."""
    table = np.full(lengths.max(initial=0) + 1, _BASE, np.uint64)
    table[0] = 1
    return table.cumprod().take(lengths)


def salted(hashes: Hashes, salts: Indices | int) -> Hashes:
    """Mixes a small integer into each hash, and spreads the result over the high bits."""
    mixed = (hashes + np.asarray(salts).astype(np.uint64) * np.array([0xD6E8FEB86659FD93], np.uint64)) * np.uint64(
        _BASE
    )
    spread: Hashes = (mixed ^ mixed >> np.uint64(32)) * np.uint64(_BASE)
    return spread


class HashIndex:
    """A lookup in sorted hashes. They are uniform, so a hash's high bits nearly give its index."""

    def __init__(self, ordered: Hashes) -> None:
        bits = len(ordered).bit_length() + 1
        self._ordered, self._shift = np.append(ordered, ~np.uint64(0)), np.uint64(64 - bits)
        sizes = np.bincount((ordered >> self._shift).astype(np.intp), minlength=1 << bits)
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)

    def find(self, wanted: Hashes) -> Indices:
        """The first index of each, or -1."""
        hashes = wanted.ravel()
        indices = self._firsts.take((hashes >> self._shift).view(np.int64)).astype(np.intp)
        early = np.flatnonzero(self._ordered.take(indices) < hashes)
        while len(early):
            indices[early] += 1
            early = early[self._ordered.take(indices[early]) < hashes[early]]
        is_found = (self._ordered.take(indices) == hashes) & (indices < len(self._ordered) - 1)
        return np.where(is_found, indices, -1).reshape(wanted.shape)
