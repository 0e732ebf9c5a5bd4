"""What the training text has often, as a set of short hashes. Each answer is falsely yes once in some 200 times."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Hashes, HashIndex, Letters, salted
from classla_web.document import Indices

# The kinds of word. A form is held with its part of speech.
FORM_AS_IT_IS, FORM_MADE_BARE = 0, 1  # one that has no diacritics, and one less those that it has
LEMMA = 2  # one that has diacritics, with them
LEMMA_MADE_BARE, USUAL_LEMMA_MADE_BARE = 3, 4  # where that is seldom a lemma of its own; and where it hardly ever is
_KINDS = 5
_DROPPED_BITS = np.uint64(39)


def parts_of_speech(tags: Sequence[str]) -> Indices:
    return np.array([ord(tag[0]) if tag else 0 for tag in tags], np.intp)


def _short(words: Hashes, kinds: Indices | int, parts: Indices | int) -> Hashes:
    return salted(words, parts * _KINDS + kinds) >> _DROPPED_BITS


def packed(entries: Iterable[tuple[str, int, str]]) -> NDArray[np.uint8]:
    """Of words with their kinds and tags: the steps between hashes, as [byte, step], which compresses well."""
    words, kinds, tags = zip(("", LEMMA, ""), *entries, strict=True)
    hashes = np.unique(_short(Letters(words).whole(), np.array(kinds), parts_of_speech(tags)))
    return np.diff(hashes.astype(np.int64), prepend=0).astype("<u4").view(np.uint8).reshape(-1, 4).T.copy()


class CommonWords:
    def __init__(self, steps: NDArray[np.uint8]) -> None:
        hashes = np.ascontiguousarray(steps.T).view("<u4").ravel().cumsum(dtype=np.uint64)
        self._index = HashIndex(hashes << _DROPPED_BITS)

    def has(self, words: Hashes, kind: int, parts: Indices | int = 0) -> NDArray[np.bool_]:
        return self._index.find(_short(words, kind, parts) << _DROPPED_BITS) >= 0

    def has_form(self, bare: Hashes, parts: Indices) -> NDArray[np.bool_]:
        return self.has(bare, FORM_AS_IT_IS, parts) | self.has(bare, FORM_MADE_BARE, parts)
