"""The words of many paragraphs at once, as arrays. Letter case, diacritics and script are folded away."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from classla_web.text.alphabets import to_latin

LETTERS_HELD = 8
DIGIT = ord("0")

_GAP = "   "  # between paragraphs, so that nothing read around a word comes from another page
_FOLDED_UP_TO = 0x2100
_BEYOND_SERBIAN = dict(zip("đйщъьюяѓќѕѐѝыэ", "djsajuagkzeiie", strict=True))
_SIGNS = dict.fromkeys("„“”‘’‚«»‹›'", '"') | dict.fromkeys("–—", "-") | {"…": "~", "©": "^", "·": "|", "•": "|"}
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(LETTERS_HELD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Words:
    """A word is a run of letters or digits. All digits are alike."""

    def __init__(self, paragraphs: Sequence[str]) -> None:
        padding = " " * LETTERS_HELD
        self.codes = np.frombuffer(_GAP.join([padding, *paragraphs, padding]).encode("utf-32-le", "replace"), np.uint32)
        self.folded = _folding().take(self.codes, mode="clip")
        self.sizes = np.array(list(map(len, paragraphs)), np.intp)  # of the paragraphs, in characters
        self.paragraph_ends = np.cumsum(self.sizes + len(_GAP)) + LETTERS_HELD
        inside = (self.folded >= ord("a")) & (self.folded != ord("~")) & (self.folded != ord("|"))
        inside |= self.folded == DIGIT
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        self.starts, self.ends = edges[::2], edges[1::2]
        self.lengths = self.ends - self.starts
        self.counts = np.diff(self.starts.searchsorted(self.paragraph_ends), prepend=0)  # per paragraph
        self.owners = np.repeat(np.arange(len(paragraphs)), self.counts)
        self._windows = np.ndarray(len(self.folded) - LETTERS_HELD + 1, "<u8", self.folded.data, strides=(1,))
        self._openings = self._windows[self.starts]

    def prefixes(self, size: int) -> NDArray[np.uint64]:
        """Each word's first letters, as one number."""
        prefixes: NDArray[np.uint64] = self._openings & _MASKS.take(np.minimum(self.lengths, size))
        return prefixes

    def before(self, ends: NDArray[np.intp], size: int) -> NDArray[np.uint64]:
        """The characters before each of these indices, as one number."""
        characters: NDArray[np.uint64] = self._windows[ends - size] & _MASKS[size]
        return characters

    def are_capitalised(self, letter: int = 0) -> NDArray[np.bool_]:
        return _capitals().take(self.codes[self.starts + letter], mode="clip")

    def per_paragraph(self, values: NDArray[np.bool_] | NDArray[np.intp]) -> NDArray[np.intp]:
        """Adds up a value of each word."""
        return sums_of_runs(values, self.counts)

    def signs(self, sign: str) -> NDArray[np.intp]:
        """How often each paragraph has this folded character."""
        return np.diff(np.flatnonzero(self.folded == ord(sign)).searchsorted(self.paragraph_ends), prepend=0)


def sums_of_runs(values: NDArray[np.bool_] | NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    totals = np.zeros(len(values) + 1, np.intp)
    np.cumsum(values, out=totals[1:])
    sums: NDArray[np.intp] = np.diff(totals[lengths.cumsum()], prepend=0)
    return sums


def hashed(values: NDArray[np.uint64], salt: int | NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Its top bits are the best mixed."""
    mixed: NDArray[np.uint64] = (values + np.asarray(salt, np.uint64)) * _MIXER
    return (mixed ^ (mixed >> np.uint64(32))) * _MIXER


@cache
def _folding() -> NDArray[np.uint8]:
    """A Latin or South Slavic letter becomes one of a to z, any other letter a byte from 128, and a rare sign `*`."""

    def folded(character: str) -> int:
        if character.isalpha():
            latin = to_latin(character.lower())[0]
            base = unicodedata.normalize("NFD", _BEYOND_SERBIAN.get(latin, latin))[0]
            return ord(base) if base.isascii() else 128 + ord(base) % 128
        if character.isdigit():
            return DIGIT
        sign = _SIGNS.get(character, "(" if character in "{}" else character)
        return ord(sign) if sign.isascii() and sign.isprintable() else ord(" " if sign.isspace() else "*")

    return np.array([*map(folded, map(chr, range(_FOLDED_UP_TO))), ord("*")], np.uint8)


@cache
def _capitals() -> NDArray[np.bool_]:
    return np.array([chr(code).isupper() for code in range(0x530)] + [False])
