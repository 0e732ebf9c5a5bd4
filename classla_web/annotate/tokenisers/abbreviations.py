"""Full stops that end no sentence: those of common abbreviations, and of an ordinal before a name."""

import re
from dataclasses import astuple

from classla_web.packs import Ordinals, Pack
from classla_web.text.alphabets import to_cyrillic, to_latin

_ORDINAL = re.compile(r"(?:[1-9]\d{0,2}|[IVXL]{1,6})\.")


def abbreviations_of(pack: Pack) -> tuple[frozenset[str], frozenset[str]]:
    """With their full stops: those that end no sentence, and all of them."""
    titles, leading, trailing = (
        f"{words} {to_cyrillic(words)}" if pack.spelling.in_latin else words for words in astuple(pack.abbreviations)
    )
    lists = f"{titles} {titles.title()} {leading}", f"{trailing} {trailing.title()}"
    never_final, others = (frozenset(word + "." for word in words.split()) for words in lists)
    return never_final, never_final | others


class OrdinalRules:
    def __init__(self, patterns: Ordinals) -> None:
        self._prepositions, self._sections, self._acts, self._numbered = map(re.compile, astuple(patterns))

    def is_before_name(self, before: list[str], number: str, following: str) -> bool:
        """`before` has up to two tokens, and none at the start of a sentence. A number can end one too: od 1 do 5."""
        if not _ORDINAL.fullmatch(number) or not following[0].isupper():
            return False
        if not before:
            return True
        previous, name = to_latin(before[-1]), to_latin(following)
        is_acronym, is_numbered = len(name) > 1 and name[:2].isupper(), self._numbered.match(name) is not None
        if self._sections.fullmatch(previous.lower()):
            return is_acronym or self._acts.match(name) is not None
        if self._prepositions.fullmatch(previous.lower()) and not before[0][0].isdigit():
            return is_acronym or len(name) > 4 or is_numbered
        return (previous.islower() and is_acronym) or (not previous[-1].isdigit() and is_numbered)
