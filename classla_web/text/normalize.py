"""Character-level normalisation, for text in any language."""

import re
import unicodedata
from itertools import groupby

# Controls that are not white space, the soft hyphen, zero-width spaces, direction marks, the byte-order mark
# and what is no character. The joiners U+200C and U+200D stay: emoji and some scripts are spelt with them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)
_MANY_MARKS = re.compile(r"[^\w ]{100,}")


def normalize(text: str) -> str:
    """One line of NFC text without invisible characters, its words separated by single plain spaces."""
    if not text.isprintable() or "  " in text:
        text = " ".join(_INVISIBLE.sub("", text).split())
    text = text.strip()
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_canonical_order, text))


def _in_canonical_order(marks: re.Match[str]) -> str:
    """`unicodedata` would sort them too, but in quadratic time."""
    decomposed = "".join(unicodedata.normalize("NFD", mark) for mark in marks[0])
    stacks = groupby(decomposed, lambda mark: unicodedata.combining(mark) > 0)
    return "".join(mark for _, stack in stacks for mark in sorted(stack, key=unicodedata.combining))


_WIDTH_FORMS = re.compile("[\uff01-\uff5e\uff61-\uff9f]+")
_SPACING_VOICE_MARKS = {0x3099: 0x309B, 0x309A: 0x309C}
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_ASCII_SPACES = re.compile("[ \t-\r]+")


def normalize_widths(text: str) -> str:
    """Full-width ASCII becomes plain, and half-width katakana full-width. Nothing else changes."""
    return _WIDTH_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]).translate(_SPACING_VOICE_MARKS), text)


def single_spaced(text: str) -> str:
    """Without controls, and with one space for each run of ASCII white space. Other spaces stay."""
    return _ASCII_SPACES.sub(" ", _CONTROLS.sub("", text))
