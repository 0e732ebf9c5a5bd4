"""Character-level normalisation, for text in any language."""

import re
import unicodedata

# Controls that are not white space, the soft hyphen, zero-width spaces, direction marks, the byte-order mark
# and what is no character. The joiners U+200C and U+200D stay: emoji and some scripts are spelt with them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)


def normalize(text: str) -> str:
    """One line of NFC text without invisible characters, its words parted by single plain spaces."""
    if not text.isprintable() or "  " in text:
        text = " ".join(_INVISIBLE.sub("", text).split())
    return unicodedata.normalize("NFC", text.strip())
