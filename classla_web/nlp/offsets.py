"""Where tokens stand in the text that was given, which normalisation may have changed."""

import unicodedata
from functools import lru_cache

import numpy as np

from classla_web.document import FORM, MULTIWORD, Annotation, Indices
from classla_web.text.normalize import normalize


def offsets_in_normalised(annotation: Annotation) -> tuple[Indices, Indices]:
    """Each token's start and end in the paragraphs, with one character between a paragraph and the next."""
    tokens = annotation.tokens
    lengths, gaps = np.fromiter(map(len, tokens.forms), np.intp, len(tokens.forms)), ~tokens.glued
    gaps[tokens.sentence_ends[tokens.paragraph_ends - 1] - 1] = True
    last_words = np.arange(len(lengths))  # of the token that each word belongs to
    if multiword := annotation.spans.get(MULTIWORD):
        for first, end, form in zip(multiword.starts, multiword.ends, multiword.attributes[FORM], strict=True):
            lengths[first:end], gaps[first : end - 1], last_words[first:end] = 0, False, end - 1
            lengths[end - 1] = len(form)
    ends = (lengths + gaps).cumsum() - gaps
    return (ends - lengths)[last_words], ends[last_words]


def offsets_in_original(original: str, normalised: str, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Both texts have the same number of visible characters once they are decomposed, so they are aligned by that."""
    theirs, ours = (
        np.fromiter([0, *map(_decomposed_length, text)], np.intp).cumsum() for text in (original, normalised)
    )
    return theirs.searchsorted(ours[starts], "right") - 1, theirs.searchsorted(ours[ends])


@lru_cache(1 << 14)
def _decomposed_length(character: str) -> int:
    return len(unicodedata.normalize("NFD", normalize(character)))
