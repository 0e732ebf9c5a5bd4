"""What the tokenisers share. A run is the text between two spaces; one of letters alone is always one token."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Tokens

# Longer runs are cut into glued pieces. At four bytes a character, a piece fits CWB's limit on a value; and both
# stock tokenisers take time quadratic in the length of a run.
MAX_RUN_CHARS = 1000


class Runs:
    """Those of a batch of paragraphs."""

    def __init__(self, paragraphs: Iterable[str]) -> None:
        self.texts: list[str] = []
        self._unfinished: list[int] = []  # pieces of a long run that have more to follow
        edges = [0]
        pieces: list[int] = []  # of the full length, which count as mixed
        for paragraph in paragraphs:
            runs = paragraph.split(" ")
            if len(paragraph) >= MAX_RUN_CHARS and max(map(len, runs)) >= MAX_RUN_CHARS:
                for run in runs:
                    first = len(self.texts)
                    self.texts += [run[start : start + MAX_RUN_CHARS] for start in range(0, len(run), MAX_RUN_CHARS)]
                    self._unfinished += range(first, len(self.texts) - 1)
                    pieces += range(first, first + len(run) // MAX_RUN_CHARS)
            else:
                self.texts += runs
            edges.append(len(self.texts))
        self.edges = np.array(edges)  # of the paragraphs
        self.is_mixed = ~np.frombuffer(bytes(map(str.isalpha, self.texts)), np.bool_)  # with more than letters
        self.is_mixed[pieces] = True

    def split(self, parts: Sequence[Sequence[str]]) -> tuple[Tokens, NDArray[np.int64]]:
        """Given the tokens of each mixed run: all tokens, a sentence to a paragraph; and where each run's begin."""
        texts, done = self.texts, 0
        forms: list[str] = []
        for index, tokens in zip(np.flatnonzero(self.is_mixed).tolist(), parts, strict=True):
            forms += texts[done:index]
            forms += tokens
            done = index + 1
        forms += texts[done:]
        sizes = np.ones(len(texts) + 1, np.int64)
        sizes[0], sizes[1:][self.is_mixed] = 0, list(map(len, parts))
        starts = sizes.cumsum()
        glued = np.ones(len(forms), np.bool_)
        glued[np.delete(starts[1:], self._unfinished) - 1] = False
        return Tokens(forms, glued, starts[self.edges[1:]], np.arange(1, len(self.edges))), starts


def with_sentences(tokens: Tokens, ends: Sequence[int] | NDArray[np.int64]) -> Tokens:
    """`tokens` has a sentence to a paragraph, which these further ends divide."""
    is_end = np.zeros(len(tokens.forms) + 1, np.bool_)
    is_end[ends] = is_end[tokens.sentence_ends] = True
    all_ends = np.flatnonzero(is_end[1:]) + 1
    return Tokens(tokens.forms, tokens.glued, all_ends, all_ends.searchsorted(tokens.sentence_ends) + 1)
