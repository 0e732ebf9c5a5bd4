"""Two one-byte-per-symbol views of a text that are the same in either script: its letters and its shapes."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

_LATIN = dict(zip("абвгдежзѕийјклмнопрстћќуфхцчшъь", "abvgdezzzijjklmnoprstccufhccsaj", strict=True))
_LATIN |= dict.fromkeys("ђѓđ", "dj") | {"љ": "lj", "њ": "nj", "џ": "dz", "щ": "st", "ю": "ju", "я": "ja"}
_PUNCTUATION = dict.fromkeys("„“”«»", '"') | dict.fromkeys("‚‘’", "'") | dict.fromkeys("–—", "-")
_PUNCTUATION |= {"…": ".", "€": "$", "£": "$", "•": "*", "·": "*"}
_OTHER_LETTER, _OTHER_SYMBOL = "x", "~"
# Latin, Greek, Cyrillic; then general punctuation and currency signs.
_KNOWN_CODE_POINTS = (*range(0x500), *range(0x2000, 0x20D0))
_UNKNOWN_CODE_POINT = 0x20D0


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


def fold_letters(text: str) -> bytes:
    """Lower-case ASCII, with every digit as 0 and ijekavian spelt as ekavian: `Млијеко 25` as `mleko 00`."""
    letters = _tables()[0].take(_code_points(text), mode="clip").tobytes().translate(None, b"\0")
    return letters.replace(b"ije", b"e").replace(b"je", b"e")


def fold_shapes(text: str) -> bytes:
    """Runs of capitals, small letters and digits, with the punctuation: `Цена: 25 EUR` as `Aa: 0 A`."""
    shapes = _tables()[1].take(_code_points(text), mode="clip")
    keep = np.ones(len(shapes), dtype=np.bool_)
    keep[1:] = shapes[1:] != shapes[:-1]
    return shapes[keep].tobytes()
