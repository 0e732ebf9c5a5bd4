"""Fits the compact classifier's feature weights: ridge regression, solved over texts, not features."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from classifier_vectors import word_vectors
from numpy.typing import NDArray
from scipy.linalg import inv
from scipy.sparse import csr_matrix, vstack

from classla_web.classify import GENERATED
from classla_web.classify.compact.features import (
    BUCKETS,
    GROUPS,
    HASH_BITS,
    MAX_TEXTS,
    Counts,
    count_features,
    weigh_features,
)

# The number of training texts that a feature must occur in.
MIN_TEXTS = {"letters": 4, "words": 2, "pairs": 5, "shapes": 4, "lead": 2}
# How much each group of features counts towards the likeness of two texts.
SHARES = {
    "genre": {"letters": 0.4, "words": 0.4, "pairs": 0.6, "shapes": 0.15, "lead": 0.25},
    "topic": {"letters": 0.5, "words": 0.5, "pairs": 0.1, "shapes": 0.03, "lead": 0.12},
    GENERATED: {"letters": 0.4, "words": 0.4, "pairs": 0.6, "shapes": 0.15},
}
# The same for the word vectors of a group's features.
VECTOR_SHARES = {"genre": {"words": 0.4}, "topic": {"words": 1.0, "lead": 0.15}, GENERATED: {"words": 0.4}}
PENALTY = 1.5
# Features in more texts than this are multiplied faster as a dense matrix.
DENSE_ABOVE = 150

Floats = NDArray[np.float32]


class Fit(NamedTuple):
    weights: Floats  # features by labels
    intercepts: Floats
    held_out_scores: Floats  # per text: its scores from the fit to all other texts


def _count(texts: list[str]) -> list[Counts]:
    return [count_features(texts[first : first + MAX_TEXTS]) for first in range(0, len(texts), MAX_TEXTS)]


def _inner_products(matrix: csr_matrix) -> Floats:
    frequent = matrix.getnnz(axis=0) > DENSE_ABOVE
    dense, sparse = matrix[:, frequent].toarray(), matrix[:, ~frequent]
    products: Floats = dense @ dense.T + (sparse @ sparse.T).toarray()
    return products


class _Embedding:
    """The training texts as sums of one group's feature vectors, centred and scaled to unit variance."""

    def __init__(self, matrix: csr_matrix, feature_vectors: Floats) -> None:
        sums = matrix @ feature_vectors
        self._feature_vectors = feature_vectors
        self._centre = sums.mean(axis=0)
        self._spread = np.sqrt(sums.var(axis=0).sum())
        self.text_vectors: Floats = (sums - self._centre) / self._spread

    def folded(self, vector_weights: Floats) -> tuple[Floats, Floats]:
        """The feature weights and intercepts that score a text as `vector_weights` score its vector."""
        scaled = vector_weights / self._spread
        return self._feature_vectors @ scaled, -self._centre @ scaled


class FeatureSpace:
    """The features of the training texts."""

    def __init__(self, texts: list[str]) -> None:
        batches = _count(texts)
        buckets = np.concatenate([batch.buckets for batch in batches])
        frequencies = np.bincount(buckets, minlength=BUCKETS)
        needed = np.repeat([MIN_TEXTS[group] for group in GROUPS], 1 << HASH_BITS)
        self.buckets = np.flatnonzero(frequencies >= needed)
        self.idf = (1 + np.log(len(texts) / frequencies[self.buckets])).astype(np.float16)
        self.matrix = self._tf_idf(batches)
        self._columns = {group: self.buckets >> HASH_BITS == number for number, group in enumerate(GROUPS)}
        self._embeddings = self._embed(texts)
        self._kernels = {name: _inner_products(self.matrix[:, used]) for name, used in self._columns.items()}

    def _tf_idf(self, batches: list[Counts]) -> csr_matrix:
        columns = np.full(BUCKETS, -1)
        columns[self.buckets] = np.arange(len(self.buckets))
        parts = []
        for batch in batches:
            column = columns[batch.buckets]
            known = column >= 0
            values = weigh_features(batch, self.idf[column].astype(np.float32) * known)
            shape = (batch.texts[-1] + 1, len(self.buckets))
            parts.append(csr_matrix((values[known], (batch.texts[known], column[known])), shape))
        return vstack(parts, format="csr")

    def _embed(self, texts: list[str]) -> dict[str, _Embedding]:
        counts = Counter(word for text in texts for word in set(re.findall(r"\w+|[^\w\s]", text.lower())))
        words = sorted(counts)
        frequencies = np.array([counts[word] for word in words], dtype=np.float32)
        vectors = word_vectors(words, frequencies, len(texts))
        has_feature = self._tf_idf(_count(words)).sign()
        embeddings = {}
        for group in {group for shares in VECTOR_SHARES.values() for group in shares}:
            used = self._columns[group]
            members = has_feature[:, used].T.multiply(np.sqrt(frequencies)).tocsr()
            # The mean of the words with a feature: short, and so of little weight, if they differ in meaning.
            means = members @ vectors / np.maximum(np.asarray(members.sum(axis=1)), 1)
            embeddings[group] = _Embedding(self.matrix[:, used], means)
        return embeddings

    def fit(self, attribute: str, rows: list[int], targets: Floats, text_weights: NDArray[np.int_]) -> Fit:
        """Fits the `targets`, each 0 or 1, of the texts numbered `rows`."""
        shares = SHARES[attribute]
        # The constant 1 is the intercept's feature.
        kernel = sum(share * self._kernels[name][np.ix_(rows, rows)] for name, share in shares.items()) + 1
        vectors = {group: self._embeddings[group].text_vectors[rows] for group in VECTOR_SHARES[attribute]}
        for group, share in VECTOR_SHARES[attribute].items():
            kernel += share * (vectors[group] @ vectors[group].T)
        kernel[np.diag_indices(len(rows))] += PENALTY / text_weights
        inverse = inv(kernel)
        duals = inverse @ targets
        held_out_scores = targets - duals / inverse.diagonal()[:, None]

        weights = self.matrix[rows].T @ duals
        for group, used in self._columns.items():
            weights[used] *= shares.get(group, 0)
        intercepts = duals.sum(axis=0)
        # A text's vector is linear in its features, so the vectors fold into the weights and need not ship.
        for group, share in VECTOR_SHARES[attribute].items():
            folded, offsets = self._embeddings[group].folded(share * vectors[group].T @ duals)
            weights[self._columns[group]] += folded
            intercepts += offsets
        return Fit(weights, intercepts, held_out_scores)
