"""Splits normalised text into sentences, and keeps those that read as Japanese."""

import re
from dataclasses import dataclass
from typing import TypedDict

from classla_web.errors import SettingsError
from classla_web.japanese import published
from classla_web.japanese.markup import BREAK
from classla_web.japanese.placeholders import PLACEHOLDERS

_SENTENCE = re.compile(f"[^.!?。{BREAK}]*+[.!?。]*+")
_HIRAGANA = f"\u3040-\u309f{PLACEHOLDERS}"  # an emoji counts as one
_NOT_HIRAGANA = re.compile(f"[^{_HIRAGANA}]+")
# By `extension_a`. The published range ends at U+34BF, probably a slip for the end of that block.
_NOT_JAPANESE = {
    whole: re.compile(f"[^{_HIRAGANA}\u30a0-\u30ff\u31f0-\u31ff\u3400-{last}\u4e00-\u9fff\uf900-\ufaff]+")
    for whole, last in ((False, "\u34bf"), (True, "\u4dbf"))
}


def split_sentences(text: str) -> list[str]:
    return [sentence for found in _SENTENCE.findall(text) if (sentence := found.strip(" "))]


class FilterOptions(TypedDict, total=False):
    """The fields of `SentenceFilter`, as keyword arguments."""

    min_chars: int
    max_chars: int
    min_hiragana: float
    min_japanese: float
    extension_a: bool


@dataclass(frozen=True)
class SentenceFilter:
    min_chars: int = published.MIN_CHARS
    max_chars: int = published.MAX_CHARS
    min_hiragana: float = published.MIN_HIRAGANA
    min_japanese: float = published.MIN_JAPANESE
    extension_a: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.min_hiragana <= 1 and 0 <= self.min_japanese <= 1):
            raise SettingsError("min_hiragana and min_japanese are shares. Give numbers from 0 to 1.")
        if not 1 <= self.min_chars <= self.max_chars:
            raise SettingsError(f"min_chars cannot be {self.min_chars}. Give a number from 1 to max_chars.")

    def fault(self, sentence: str) -> str | None:
        length = len(sentence)
        if not self.min_chars <= length <= self.max_chars:
            return "sentences_too_short" if length < self.min_chars else "sentences_too_long"
        if len(_NOT_HIRAGANA.sub("", sentence)) / length < self.min_hiragana:
            return "sentences_with_few_hiragana"
        if len(_NOT_JAPANESE[self.extension_a].sub("", sentence)) / length < self.min_japanese:
            return "sentences_with_few_Japanese_characters"
        return None
