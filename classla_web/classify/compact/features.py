"""What the compact classifier reads of a text: hashed n-grams of its letters, words and shapes, in either script."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_CHARACTERS = 2000
MAX_MENU_CHARACTERS = 10_000
# With less than this after them, short lines are the text itself: a poem or a list, and then a footer.
MIN_BODY_CHARACTERS = 300
# A heading and a first sentence say more than the rest, so their words are also features of their own.
LEAD_TOKENS = 30

# A feature's bucket is its group followed by its hash. Each group of a text is scaled to unit length.
GROUPS = ("letters", "words", "pairs", "shapes", "lead")
HASH_BITS = 20
BUCKET_BITS = HASH_BITS + 3
BUCKETS = len(GROUPS) << HASH_BITS
# A text's number shares 32 bits with a bucket. Far fewer than would fit keeps the arrays in cache.
MAX_TEXTS = 96

_LONG_PARAGRAPH = re.compile(r"^.{70}", re.MULTILINE)
_LATIN = dict(zip("абвгдежзѕийјклмнопрстћќуфхцчшъь", "abvgdezzzijjklmnoprstccufhccsaj", strict=True))
_LATIN |= dict.fromkeys("ђѓđ", "dj") | {"љ": "lj", "њ": "nj", "џ": "dz", "щ": "st", "ю": "ju", "я": "ja"}
_PUNCTUATION = dict.fromkeys("„“”«»", '"') | dict.fromkeys("‚‘’", "'") | dict.fromkeys("–—", "-")
_PUNCTUATION |= {"…": ".", "€": "$", "£": "$", "•": "*", "·": "*"}
_OTHER_LETTER, _OTHER_SYMBOL = "x", "~"
# Latin, Greek, Cyrillic; then general punctuation and currency signs.
_KNOWN_CODE_POINTS = (*range(0x500), *range(0x2000, 0x20D0))
_UNKNOWN_CODE_POINT = 0x20D0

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

    def select(self, entries: NDArray[np.intp]) -> "Counts":
        return Counts(self.texts.take(entries), self.buckets.take(entries), self.counts.take(entries))


def excerpt(text: str) -> str:
    """The start of a text, without the short lines that lead it, save the last: the likely heading."""
    start = 0
    body = _LONG_PARAGRAPH.search(text, 0, MAX_MENU_CHARACTERS)
    if body and body.start() > 0 and len(text) - body.start() >= MIN_BODY_CHARACTERS:
        start = text.rfind("\n", 0, body.start() - 1) + 1
    return text[start : start + MAX_CHARACTERS]


def _letters_of(character: str) -> str:
    lower = character.lower()
    base = unicodedata.normalize("NFD", lower)[0]
    if folded := _LATIN.get(lower) or _LATIN.get(base) or _PUNCTUATION.get(lower):
        return folded
    if base.isspace():
        return "\n" if base == "\n" else " "
    if base.isdigit():
        return "0"
    if base.isascii() and base.isprintable():
        return base
    return _OTHER_LETTER if base.isalpha() else _OTHER_SYMBOL


def _shape_of(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return _letters_of(character)[0]


@cache
def _tables() -> tuple[NDArray[np.bytes_], NDArray[np.uint8]]:
    """By code point: its one or two letters, and its shape."""
    letters = np.full(_UNKNOWN_CODE_POINT + 1, _OTHER_SYMBOL, dtype="S2")
    shapes = np.full(_UNKNOWN_CODE_POINT + 1, ord(_OTHER_SYMBOL), dtype=np.uint8)
    for code_point in _KNOWN_CODE_POINTS:
        letters[code_point] = _letters_of(chr(code_point))
        shapes[code_point] = ord(_shape_of(chr(code_point)))
    return letters, shapes


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def _fold_letters(text: str) -> bytes:
    """Lower-case ASCII, with every digit as 0 and ijekavian spelt as ekavian: `Млијеко 25` as `mleko 00`."""
    letters = _tables()[0].take(_code_points(text), mode="clip").tobytes().translate(None, b"\0")
    return letters.replace(b"ije", b"e").replace(b"je", b"e")


def _fold_shapes(text: str) -> bytes:
    """Runs of capitals, small letters and digits, with the punctuation: `Цена: 25 EUR` as `Aa: 0 A`."""
    shapes = _tables()[1].take(_code_points(text), mode="clip")
    keep = np.ones(len(shapes), dtype=np.bool_)
    keep[1:] = shapes[1:] != shapes[:-1]
    return shapes[keep].tobytes()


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
    letters = _Stream([_fold_letters(text) for text in texts])
    shapes = _Stream([_fold_shapes(text) for text in texts])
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
