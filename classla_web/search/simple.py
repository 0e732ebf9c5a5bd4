"""A query of bare words, which works like Sketch Engine's simple query."""

import re

from classla_web.document import FORM, MULTIWORD
from classla_web.index.segment import LEMMA, WORD
from classla_web.index.whole import Index
from classla_web.search.conditions import Test, any_of
from classla_web.search.patterns import Choice, Pattern, Region, Series, Structure, Token
from classla_web.search.values import Values, escaped, matching
from classla_web.text.normalize import normalize

_COLUMNS = (WORD, LEMMA, "latin")


def simple_query(text: str, index: Index) -> Pattern:
    """Each of its tokens is a form or a lemma, in any letter case.

    A tokeniser looks at a word's neighbours, which the query lacks. So it is also tried as its spaces divide it.
    """
    words = normalize(text).split() or [text]
    divisions = [words]
    if not all(map(str.isalpha, words)) or not (index.corpus is None or index.corpus.language.classla):
        divisions.append(_tokenised(text, index) or words)
    options = [_series([_word(word, index) for word in each]) for each in dict.fromkeys(map(tuple, divisions))]
    return options[0] if len(options) == 1 else Choice(options)


def _series(parts: list[Pattern]) -> Pattern:
    return parts[0] if len(parts) == 1 else Series(parts)


def _tokenised(text: str, index: Index) -> list[str]:
    if index.corpus is None:
        return re.findall(r"\w+|\S", text)
    from classla_web.nlp.queries import tokenise_query  # slow to import

    return tokenise_query(text, index.corpus)


def _word(word: str, index: Index) -> Pattern:
    token = Token(any_of([Test(name, _any_case(word, index)) for name in _COLUMNS if name in index.columns]))
    if FORM not in index.schema.structures.get(MULTIWORD, ()):
        return token
    return Choice([token, Region(Structure(MULTIWORD, Test(FORM, _any_case(word, index), MULTIWORD)))])


def _any_case(word: str, index: Index) -> Values:
    return matching("|".join(map(escaped, index.spellings(word))), ignores_case=True)
