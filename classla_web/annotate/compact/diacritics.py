"""The spellings that a word may stand for, if it was typed without its diacritics."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product

from classla_web.annotate.compact.letters import replaced

_MOST_VARIANTS = 100


class Diacritics:
    def __init__(self, plain_letters: Mapping[str, Sequence[str]]) -> None:
        """`plain_letters` has the letters that each spelling may stand for."""
        self._choices = {plain: [plain, *letters] for plain, letters in plain_letters.items()}
        pattern = f"({'|'.join(map(re.escape, sorted(self._choices, key=len, reverse=True)))})"
        self._split, initials = re.compile(pattern).split, "".join(plain[0] for plain in plain_letters)
        self._has_none = frozenset(initials + initials.upper()).isdisjoint
        self._bare = {
            letter: plain
            for plain, letters in plain_letters.items()
            for letter in letters
            if len(plain) == 1 and plain.isascii()
        }
        self._digraphs = {plain: self._bare[each[0]] for plain, each in plain_letters.items() if len(plain) > 1}

    def may_lack(self, form: str) -> bool:
        return form.isascii() and form.isalpha() and not self._has_none(form)

    def removed(self, words: Sequence[str]) -> list[str]:
        """Of words in lower case. Each keeps its length."""
        return replaced(words, self._bare.items())

    def without_digraphs(self, words: Sequence[str]) -> list[str]:
        """With one bare letter for each pair that may stand for a letter with a diacritic, as dj does."""
        return replaced(words, self._digraphs.items())

    def variants(self, word: str) -> list[str]:
        """Of a word in lower case, which is itself the first."""
        parts = [self._choices[part] if index % 2 else [part] for index, part in enumerate(self._split(word))]
        return list(map("".join, islice(product(*parts), _MOST_VARIANTS)))
