"""Punctuation, addresses and emoticons are tagged by rule, as in CLASSLA-Stanza, and are their own lemma."""

import re
import unicodedata

from reldi_tokeniser import tokeniser as stock

Tag = tuple[str, str, str]  # XPOS, UPOS, features

_NAME, _INTERJECTION = ("Np", "PROPN", "_"), ("I", "INTJ", "_")
SIGN_TAGS: dict[str, dict[str, Tag]] = {
    "BulTreeBank": {
        "url": _NAME,
        "mail": _NAME,
        "mention": _NAME,
        "hashtag": _NAME,
        "emoticon": _INTERJECTION,
        "punctuation": ("punct", "PUNCT", "_"),
    },
    "MULTEXT-East": {
        "url": ("Xw", "SYM", "_"),
        "mail": ("Xw", "SYM", "_"),
        "mention": ("Xa", "SYM", "_"),
        "hashtag": ("Xh", "SYM", "_"),
        "emoticon": ("Xe", "SYM", "_"),
        "punctuation": ("Z", "PUNCT", "_"),
    },
}

_KINDS = ("url", "mail", "mention", "hashtag", "emoticon")
_SIGN = re.compile("|".join(f"(?P<{kind}>{stock.langs['bg'][kind]})" for kind in _KINDS))
_LONGEST_SIGN = 1000  # the patterns take quadratic time
_READ_AS_WORDS = "#%&@§‰"


def sign_kind(form: str) -> str | None:
    """A key of a tagset's table in `SIGN_TAGS`, or None for a token that the tagger decides on."""
    if form.isalnum() or len(form) > _LONGEST_SIGN:
        return None
    if sign := _SIGN.fullmatch(form):
        return sign.lastgroup
    if all(unicodedata.category(sign)[0] == "P" and sign not in _READ_AS_WORDS for sign in form):
        return "punctuation"
    return "emoticon" if all("\u2600" <= sign <= "\u27bf" or sign >= "\U0001f000" for sign in form) else None
