"""Tell languages apart: a linear classifier over hashed character n-grams, and a vote of frequent words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classla_web.languages import LANGUAGES, OTHER_LANGUAGES

BUCKET_BITS = 17
ORDERS = (1, 3, 4, 5)
JUDGED_PREFIX_CHARS = 2000

_SPACE = ord(" ")
_GAP = " " * (max(ORDERS) - 1)  # keeps each text's n-grams out of the next text
# Letters count; digits and signs are spaces. Past these code points nearly everything is a sign or ideograph.
_LETTERS = np.array([code if chr(code).isalpha() else _SPACE for code in range(0x2000)] + [_SPACE], np.uint32)
_EAST_ASIAN = range(0x3040, 0xD800)
_ODDS_PER_WORD = 2.5  # how much likelier each frequent word makes its language
_SIGNS = re.compile(r"[\d.,:;!?()\"“”„«»]+")


def ngram_buckets(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """[n-gram, order]: the hashes of all texts, without those of spaces alone; and where each text's end."""
    padded = [_GAP + text[:JUDGED_PREFIX_CHARS].lower() + _GAP for text in texts]
    codes = np.frombuffer("".join([_GAP, *padded]).encode("utf-32-le"), np.uint32)
    letters = _LETTERS.take(codes, mode="clip")
    letters[(codes >= _EAST_ASIAN.start) & (codes < _EAST_ASIAN.stop)] = _EAST_ASIAN.start
    # An n-gram ends in a letter, or in the space after one.
    is_letter = letters != _SPACE
    places = np.flatnonzero(is_letter[1:] | is_letter[:-1]) + 1
    running = np.zeros(len(places), np.uint32)
    columns = []
    for order in range(1, max(ORDERS) + 1):
        running = (running ^ (running >> 15) ^ letters[places - (order - 1)]) * np.uint32(0x9E3779B1)
        if order in ORDERS:
            columns.append(running >> (32 - BUCKET_BITS))
    return np.stack(columns, axis=1), np.searchsorted(places, np.cumsum([len(text) for text in padded]) + len(_GAP))


class Identifier:
    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.labels: list[str] = stored["labels"].tolist()
            self._table, self._head = stored["table"], stored["head"]

    def probabilities(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """[text, label], and the amount of evidence for each text, roughly in letters."""
        buckets, ends = ngram_buckets(texts)
        width = len(ORDERS) * self._table.shape[1]
        by_order = np.zeros((len(texts), width))
        ones = np.ones(4 * JUDGED_PREFIX_CHARS, np.float32)
        for number, (start, end) in enumerate(pairwise([0, *ends.tolist()])):
            rows = self._table.take(buckets[start:end].ravel(), axis=0).astype(np.float32)
            by_order[number] = ones[: end - start] @ rows.reshape(-1, width)
        sums = by_order.reshape(len(texts), len(ORDERS), self._table.shape[1]).sum(axis=1)
        # Weights are whole numbers, so the scores are exact and the same in every batch.
        evidence = np.diff(ends, prepend=0)
        scores = sums @ self._head[:-1] / np.sqrt(np.maximum(evidence, 1))[:, None] * self._head[-1]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), evidence


class StoplistVote:
    """For languages with no text to train an `Identifier` on. Each of jusText's frequent words votes for its own."""

    def __init__(self) -> None:
        from justext import get_stoplist

        languages = [*(LANGUAGES[code] for code in ("bg", "mk", "sl", "hr")), *OTHER_LANGUAGES.values()]
        self.labels = ["hbs" if language.is_serbo_croatian else language.code for language in languages]
        self._voters: dict[str, list[int]] = defaultdict(list)
        for number, language in enumerate(languages):
            for word in {word for name in language.stoplists for word in get_stoplist(name)}:
                self._voters[word].append(number)

    def probabilities(self, texts: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        votes, letters = np.zeros((len(texts), len(self.labels))), np.zeros(len(texts), np.intp)
        for number, text in enumerate(texts):
            words = _SIGNS.sub(" ", text[:JUDGED_PREFIX_CHARS].lower()).split()
            voted = [language for word in set(words) for language in self._voters.get(word, ())]
            votes[number], letters[number] = (np.bincount(voted, minlength=len(self.labels)), sum(map(len, words)))
        weights = _ODDS_PER_WORD ** (votes - votes.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), letters
