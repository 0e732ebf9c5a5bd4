"""Hashed n-grams of letters, words and shapes. Training and prediction both count them here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.classify.compact.folding import fold_letters, fold_shapes

# A feature's bucket is its group followed by its hash. Each group of a text is scaled to unit length.
GROUPS = ("letters", "words", "pairs", "shapes", "lead")
HASH_BITS = 20
BUCKET_BITS = HASH_BITS + 3
BUCKETS = len(GROUPS) << HASH_BITS
# A text's number shares 32 bits with a bucket. Far fewer than would fit keeps the arrays in cache.
MAX_TEXTS = 32
# A heading and a first sentence say more than the rest, so their words are also features of their own.
LEAD_TOKENS = 30

_PADDING = b" " * 8
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype=np.uint64)
_SPREAD = 0x9E3779B97F4A7C15
_IS_ALPHANUMERIC = np.array([bytes([byte]).isalnum() for byte in range(256)])

# An n-gram is at most eight bytes, so one integer holds it.
Grams = NDArray[np.uint64]
# N-grams of one kind, and the number of the text that each comes from.
Family = tuple[Grams, NDArray[np.uint32]]


class Counts(NamedTuple):
    """How often each feature occurs in each text, sorted by text and then by bucket."""

    texts: NDArray[np.uint32]
    buckets: NDArray[np.uint32]
    counts: NDArray[np.intp]


class _Stream:
    """Folded texts end to end, padded so that no n-gram reaches from one into the next."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        joined = b"".join([_PADDING + text for text in texts]) + _PADDING
        lengths = np.array([len(_PADDING) + len(text) for text in texts])
        self.symbols = np.frombuffer(joined, dtype=np.uint8)
        self.owners = np.repeat(np.arange(len(texts), dtype=np.uint32), lengths)
        # The eight bytes from each position on, without a copy.
        self.windows: Grams = np.ndarray(len(self.owners), dtype="<u8", buffer=joined, strides=(1,))
        self._padding_starts = np.cumsum(lengths) - lengths

    def ngrams(self, sizes: Sequence[int]) -> list[Family]:
        # A text's n-grams start from the one space before it.
        inside = np.ones(len(self.owners), dtype=np.bool_)
        inside[self._padding_starts[:, None] + np.arange(len(_PADDING) - 1)] = False
        windows, owners = self.windows[inside], self.owners[inside]
        return [(windows & _FIRST_BYTES[size], owners) for size in sizes]


class _Tokens:
    """The words and punctuation marks of a stream."""

    def __init__(self, stream: _Stream) -> None:
        alphanumeric = _IS_ALPHANUMERIC.take(stream.symbols)
        apart = ~(alphanumeric[:-1] & alphanumeric[1:])
        visible = stream.symbols != ord(" ")
        self._stream = stream
        self._starts = np.flatnonzero(apart & visible[1:]) + 1
        self._ends = np.flatnonzero(apart & visible[:-1]) + 1
        self._lengths = self._ends - self._starts
        self._heads = stream.windows[self._starts]
        self.owners = stream.owners[self._starts]

    def prefixes(self, size: int) -> Grams:
        grams: Grams = self._heads & _FIRST_BYTES.take(np.minimum(self._lengths, size))
        return grams

    def suffixes(self, size: int) -> Grams:
        lengths = np.minimum(self._lengths, size)
        grams: Grams = self._stream.windows[self._ends - lengths] & _FIRST_BYTES.take(lengths)
        return grams

    def leading(self, grams: Grams) -> Family:
        # A token is in the lead if the one LEAD_TOKENS before it belongs to another text.
        in_lead = np.ones(len(grams), dtype=np.bool_)
        in_lead[LEAD_TOKENS:] = self.owners[LEAD_TOKENS:] != self.owners[:-LEAD_TOKENS]
        return grams[in_lead], self.owners[in_lead]

    def pairs(self, grams: Grams) -> Family:
        same_text = self.owners[:-1] == self.owners[1:]
        return (grams[:-1] * np.uint64(_SPREAD) + grams[1:])[same_text], self.owners[1:][same_text]


def _families(texts: Sequence[str]) -> dict[str, list[Family]]:
    letters = _Stream([fold_letters(text) for text in texts])
    shapes = _Stream([fold_shapes(text) for text in texts])
    tokens = _Tokens(letters)
    words = {size: tokens.prefixes(size) for size in (4, 5, 6, 8)}
    paired = [tokens.prefixes(3), words[5], tokens.suffixes(2), tokens.suffixes(3)]
    return {
        "letters": letters.ngrams([4]),
        "words": [(grams, tokens.owners) for grams in words.values()],
        "pairs": [tokens.pairs(grams) for grams in paired],
        "shapes": shapes.ngrams([2, 6]),
        "lead": [tokens.leading(words[size]) for size in (4, 6)],
    }


def count_features(texts: Sequence[str]) -> Counts:
    """The features of one to `MAX_TEXTS` texts."""
    families = _families(texts)
    keys = []
    for group, name in enumerate(GROUPS):
        for kind, (grams, owners) in enumerate(families[name]):
            multiplier = np.uint64(pow(_SPREAD, kind + 1, 1 << 64))
            hashes = (grams * multiplier >> np.uint64(64 - HASH_BITS)).astype(np.uint32)
            keys.append(owners << BUCKET_BITS | group << HASH_BITS | hashes)
    ordered = np.concatenate(keys, dtype=np.uint32)
    ordered.sort()
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    distinct = ordered.take(edges[:-1])
    buckets = distinct & np.uint32((1 << BUCKET_BITS) - 1)
    return Counts(distinct >> np.uint32(BUCKET_BITS), buckets, np.diff(edges))


def weigh_features(features: Counts, idf: NDArray[np.float32]) -> NDArray[np.float32]:
    """Sublinear tf-idf values, given the idf of each entry of `features`."""
    values = (1 + np.log(features.counts, dtype=np.float32)) * idf
    text_groups = features.texts * len(GROUPS) + (features.buckets >> HASH_BITS)
    # Adding 1 spares a group without known features a division by zero.
    squared_lengths = np.bincount(text_groups, weights=values * values) + 1
    weighed: NDArray[np.float32] = values * (squared_lengths**-0.5).astype(np.float32).take(text_groups)
    return weighed
