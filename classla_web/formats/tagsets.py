"""The parts of speech of each XPOS tagset, and the lempos suffixes that stand for them."""

from functools import cache
from string import ascii_lowercase

SUFFIX_BYTES = 2

# Each label with the start of its tags.
PARTS_OF_SPEECH = {
    "BulTreeBank": {
        "noun": "N",
        "adjective": "A",
        "family name or name adjective": "H",
        "pronoun": "P",
        "numeral": "M",
        "verb": "V",
        "adverb": "D",
        "preposition": "R",
        "conjunction": "C",
        "particle": "T",
        "interjection": "I",
        "punctuation": "punct",
    },
    "MULTEXT-East": {
        "noun": "N",
        "adjective": "A",
        "pronoun": "P",
        "numeral": "M",
        "verb": "V",
        "adverb": "R",
        "preposition": "S",
        "conjunction": "C",
        "particle": "Q",
        "interjection": "I",
        "abbreviation": "Y",
        "residual": "X",
        "punctuation": "Z",
    },
}

# A treebank's XPOS is not interpreted. These are the classes that its UPOS falls into, with their letters.
PARTS_OF_SPEECH_BY_UPOS = tuple(PARTS_OF_SPEECH["MULTEXT-East"].items())

# Stanza's treebanks each have their own XPOS, or none. Their UPOS gets the suffix that MULTEXT-East would give.
_CLASS_OF_UPOS = {
    "NOUN": "N",
    "PROPN": "N",
    "ADJ": "A",
    "PRON": "P",
    "DET": "P",
    "NUM": "M",
    "VERB": "V",
    "AUX": "V",
    "ADV": "R",
    "ADP": "S",
    "CCONJ": "C",
    "SCONJ": "C",
    "PART": "Q",
    "INTJ": "I",
    "PUNCT": "Z",
}


@cache
def upos_suffix(upos: str) -> str:
    """A token of several words, such as ADP+DET, has its first word's."""
    return lempos_suffix(_CLASS_OF_UPOS.get(upos.partition("+")[0], "X"))


@cache
def lempos_suffix(xpos: str) -> str:
    # By its first letter, BulTreeBank's punctuation would pass for a pronoun.
    letter = "z" if xpos == "punct" else xpos[0].lower()
    return f"-{letter}" if letter in ascii_lowercase else "-x"


SUFFIX_BY = {"xpos": lempos_suffix, "upos": upos_suffix}
