"""The bundled model: a linear score of each paragraph's wording, then boosted trees over its context."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.boilerplate.features import SCORE_STEPS, Numbers, buckets_of, context_of, weights_of
from classla_web.clean.words import Words
from classla_web.languages import Language

BOILERPLATE_FILE = "boilerplate.npz"
LEARNT_LANGUAGES = ("bg", "hbs", "mk", "sl")
KINDS = ("cookies", "navigation", "legal", "appeal", "technical", "teaser")
SURE_OF_COOKIES = 3  # wording with these log-odds is a notice in any context, even below an article on cookies
LEAF_STEPS = 1024  # a leaf is a log-odds in these steps


def has_learnt(language: Language) -> bool:
    """It judges no other."""
    return (language.macrolanguage or language.code) in LEARNT_LANGUAGES


class Forest(NamedTuple):
    """Full binary trees, each as a row of nodes level by level."""

    features: NDArray[np.uint8]
    thresholds: NDArray[np.float32]
    leaves: NDArray[np.int16]

    def votes(self, context: NDArray[np.float32]) -> NDArray[np.int16]:
        """[tree, paragraph]"""
        trees, nodes = self.features.shape
        goes_right = (context[self.features] > self.thresholds[:, :, None]).view(np.uint8)
        # From the lowest level up, each node takes over the leaf of the child that it chooses.
        leaf = goes_right[:, nodes // 2 :] + np.arange(0, nodes, 2, dtype=np.uint8)[:, None]
        while (width := leaf.shape[1] // 2) > 0:
            left, right = leaf[:, ::2], leaf[:, 1::2]
            leaf = left + (right - left) * goes_right[:, width - 1 : 2 * width - 1]
        votes: NDArray[np.int16] = self.leaves.take(leaf[:, 0] + np.arange(trees)[:, None] * (nodes + 1))
        return votes


class BoilerplateModel:
    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self._table, self._scale, self._bias = stored["table"].astype(np.int16), stored["scale"], stored["bias"]
        self._any, self._kinds = (
            Forest(*(stored[f"{forest}_{part}"] for part in Forest._fields)) for forest in ("any", "kinds")
        )

    def judge(self, words: Words, page_sizes: Numbers) -> tuple[NDArray[np.float64], Numbers]:
        """Each paragraph's log-odds of being boilerplate, and where they are positive its index in `KINDS`."""
        context = context_of(words, page_sizes, scores := self.scores(words))
        odds = self._any.votes(context).sum(axis=0, dtype=np.intp) / LEAF_STEPS
        odds = np.maximum(odds, scores[:, 1] / SCORE_STEPS - SURE_OF_COOKIES, out=odds, where=scores[:, 1] > 0)
        kinds = np.zeros(len(odds), np.intp)
        votes = self._kinds.votes(context[:, odds > 0])
        kinds[odds > 0] = np.argmax([each.sum(axis=0) for each in np.split(votes, len(KINDS))], axis=0)
        return odds, kinds

    def scores(self, words: Words) -> Numbers:
        """[paragraph, kind], by its wording alone."""
        of_words, of_paragraphs = buckets_of(words)
        rows = sum(self._table.take(buckets, axis=0) for buckets in of_words)
        sums = self._table.take(of_paragraphs, axis=0).sum(axis=0, dtype=np.intp)
        worded = np.flatnonzero(words.counts)
        sums[worded] += np.add.reduceat(rows, (words.counts.cumsum() - words.counts)[worded], dtype=np.int32)
        scores: Numbers = np.rint(sums * weights_of(words)[:, None] * self._scale + self._bias).astype(np.intp)
        return scores
