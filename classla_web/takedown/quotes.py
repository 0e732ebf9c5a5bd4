"""Tells whether a piece of text, such as a teaser or an example in the report, quotes a text that is taken down."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from classla_web.text.alphabets import to_latin

Phrases = NDArray[np.int64]  # their hashes, which hold within one process

# A quote shares this many words in a row with the text, or a whole paragraph or title of a few words.
_PHRASE_WORDS, _FEWEST_WORDS = 5, 3


def phrases_of(paragraphs: Iterable[str]) -> Phrases:
    return np.fromiter(map(hash, _phrases(paragraphs)), np.int64)


def _phrases(paragraphs: Iterable[str]) -> Iterator[tuple[str, ...]]:
    for paragraph in paragraphs:
        words = re.findall(r"\w+", to_latin(paragraph.lower()))
        if _FEWEST_WORDS <= len(words) < _PHRASE_WORDS:
            yield tuple(words)
        yield from zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False)


class Quotes:
    def __init__(self, phrases: Iterable[Phrases]) -> None:
        self._phrases = np.unique(np.concatenate([np.empty(0, np.int64), *phrases]))

    def are_in(self, paragraphs: Iterable[str]) -> bool:
        if not len(self._phrases):
            return False
        own = phrases_of(paragraphs)
        return bool((self._phrases.take(self._phrases.searchsorted(own), mode="clip") == own).any())
