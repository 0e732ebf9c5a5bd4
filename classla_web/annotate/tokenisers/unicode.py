"""For a language without a pack: Unicode's word and sentence boundaries (UAX #29), as ICU tailors them to it."""

import re
from collections.abc import Iterable

import numpy as np
from icu4py.breakers import BaseBreaker, SentenceBreaker, WordBreaker

from classla_web.annotate.tokenisers.runs import MAX_RUN_CHARS, with_sentences
from classla_web.document import Indices, Tokens

_MAY_HAVE_ADDRESS = re.compile(r"://|www\.|@")
# Stays one token, without the punctuation after it.
_ADDRESS = re.compile(r"(?:https?://|\bwww\.)\S*[\w/]|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)+")


class UnicodeTokeniser:
    def __init__(self, code: str) -> None:
        # With the abbreviations that end no sentence, for the languages that ICU has a list for.
        self._locale = f"{code.partition('_')[0]}@ss=standard"

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        text = "".join([f"{paragraph}\n" for paragraph in paragraphs])
        codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
        is_newline = codes == ord("\n")
        is_space = is_newline | (codes == ord(" "))
        is_cut = np.zeros(len(text) + 1, np.bool_)  # before each character
        is_cut[_boundaries(WordBreaker(text, self._locale))] = True
        for address in _ADDRESS.finditer(text) if _MAY_HAVE_ADDRESS.search(text) else ():
            is_cut[address.start() + 1 : address.end()] = False
        is_cut[:-1] |= is_space  # ICU would join a stray accent to the space before it
        is_cut[1:] |= is_space
        cuts = np.flatnonzero(is_cut)
        for long in np.flatnonzero(np.diff(cuts) > MAX_RUN_CHARS).tolist():
            is_cut[cuts[long] : cuts[long + 1] : MAX_RUN_CHARS] = True
        starts, ends = np.flatnonzero(is_cut[:-1] & ~is_space), np.flatnonzero(is_cut[1:] & ~is_space) + 1
        forms = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        paragraph_ends = np.flatnonzero(is_newline[ends]) + 1
        tokens = Tokens(forms, ~is_space[ends], paragraph_ends, np.arange(1, len(paragraph_ends) + 1))
        sentence_starts = _boundaries(SentenceBreaker(text, self._locale))
        return with_sentences(tokens, starts.searchsorted(sentence_starts[is_cut[sentence_starts]]))


def _boundaries(segments: BaseBreaker) -> Indices:
    return np.fromiter([0, *map(len, segments)], np.intp).cumsum()
