"""What every page needs to know of a corpus: its name, its text types, and example queries."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from classla_web.corpus.corpus import Corpus
from classla_web.document import NO_VALUE, SYNTAX
from classla_web.formats.schema import TEXT
from classla_web.index.whole import Index, open_index
from classla_web.search.concordance import search
from classla_web.search.frequencies import TextType, text_types, word_list
from classla_web.search.values import escaped, quoted
from classla_web.web.request import TEXT_FILTERS

_MOST_CHOICES = 60  # of one filter
_PHRASES_COMPARED = 200

_known: dict[Path, "Overview"] = {}


class Example(NamedTuple):
    query: str
    meaning: str


class Overview:
    def __init__(self, index: Index) -> None:
        assert index.corpus
        self.index = index
        self.corpus: Corpus = index.corpus
        self.attributes = index.schema.structures[TEXT]
        self.has_syntax = SYNTAX in index.schema.layers

    @cached_property
    def text_types(self) -> dict[str, list[TextType]]:
        """The values of each filter that tells texts apart. Years and batches are in order."""
        found = {}
        for name in TEXT_FILTERS:
            if name != "domain" and name in self.attributes:
                types = text_types(self.index, name)[:_MOST_CHOICES]
                if name in ("year", "batch"):
                    types.sort(key=lambda each: (not each.value, len(each.value), each.value))
                if types[1:]:
                    found[name] = types
        return found

    def _commonest(self, condition: str) -> list[str]:
        found = word_list(self.index, matching=f"[{condition}]", limit=20)
        return [each.value for each in found if each.value.isalpha() and len(each.value) > 2]

    def _has_hits(self, query: str) -> bool:
        return any(search(self.index, query, limit=1, context=0))

    def _after_adjective(self, word: str) -> str:
        return f'[upos="ADJ"] [{self.index.lemma}={quoted(word)}]'

    @cached_property
    def word(self) -> str:
        """A common noun that has an adjective somewhere, as far as the corpus allows."""
        words = self._commonest('upos="NOUN"') or self._commonest("") or [NO_VALUE]
        return next((word for word in words if self._has_hits(self._after_adjective(word))), words[0])

    @cached_property
    def examples(self) -> list[Example]:
        """Only those that have hits."""
        lemma = f"{self.index.lemma}={quoted(self.word)}"
        modified = self._after_adjective(self.word)
        phrases = Counter(hit.match.lower() for hit in search(self.index, modified, limit=_PHRASES_COMPARED, context=0))
        examples = [
            Example(self.word, "a word in all its forms"),
            *(Example(phrase, "a phrase") for phrase, _ in phrases.most_common(1)),
            Example(f'"{escaped(self.word[:4])}.*"', "words that begin like this"),
            Example(modified, "an adjective, then this lemma"),
            Example(f'[upos="VERB"] []{{0,2}} [{lemma}] within <s/>', "a verb shortly before it, in one sentence"),
            *[Example(f'[upos="VERB" & child(deprel="obj" & {lemma})]', "verbs with it as object")] * self.has_syntax,
        ]
        return [each for each in examples if self._has_hits(each.query)]


def overview_of(folder: Path) -> Overview:
    """Of the corpus as it is now."""
    index = open_index(folder, jobs=1)
    if folder not in _known or _known[folder].index is not index:
        _known[folder] = Overview(index)
    return _known[folder]
