"""Fits the compact classifier's feature weights: ridge regression, solved over texts, not features."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from classifier_vectors import word_vectors
from numpy.typing import NDArray
from scipy.linalg import inv
from scipy.sparse import csr_matrix, vstack
from sklearn.preprocessing import normalize

from classla_web.classify.features import (
    BUCKET_BITS,
    GROUPS,
    HASH_BITS,
    MAX_TEXTS,
    Counts,
    count_features,
    weigh_features,
)

# The number of training texts that a feature must occur in.
MIN_TEXTS = {"letters": 4, "words": 2, "pairs": 5, "shapes": 4}
# How much each group of features, and the word vectors, count towards the likeness of two texts.
SHARES = {
    "genre": {"letters": 0.4, "words": 0.4, "pairs": 0.6, "shapes": 0.15, "vectors": 0.4},
    "topic": {"letters": 0.5, "words": 0.5, "pairs": 0.1, "shapes": 0.03, "vectors": 1.0},
}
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


class FeatureSpace:
    """The features of the training texts."""

    def __init__(self, texts: list[str]) -> None:
        batches = _count(texts)
        buckets = np.concatenate([batch.buckets for batch in batches])
        frequencies = np.bincount(buckets, minlength=1 << BUCKET_BITS)
        needed = np.repeat([MIN_TEXTS[group] for group in GROUPS], 1 << HASH_BITS)
        self.buckets = np.flatnonzero(frequencies >= needed)
        self.idf = (1 + np.log(len(texts) / frequencies[self.buckets])).astype(np.float16)
        self.matrix = self._tf_idf(batches)
        self._columns = {group: self.buckets >> HASH_BITS == number for number, group in enumerate(GROUPS)}

        self._vectors = self._feature_vectors(texts)
        text_vectors = self.matrix[:, self._columns["words"]] @ self._vectors
        self._centre = text_vectors.mean(axis=0)
        self._spread = np.sqrt(text_vectors.var(axis=0).sum())
        self._text_vectors = (text_vectors - self._centre) / self._spread

        self._kernels = {name: _inner_products(self.matrix[:, used]) for name, used in self._columns.items()}
        self._kernels["vectors"] = self._text_vectors @ self._text_vectors.T

    def _tf_idf(self, batches: list[Counts]) -> csr_matrix:
        columns = np.full(1 << BUCKET_BITS, -1)
        columns[self.buckets] = np.arange(len(self.buckets))
        parts = []
        for batch in batches:
            column = columns[batch.buckets]
            known = column >= 0
            values = weigh_features(batch, self.idf[column].astype(np.float32) * known)
            shape = (batch.texts[-1] + 1, len(self.buckets))
            parts.append(csr_matrix((values[known], (batch.texts[known], column[known])), shape))
        return vstack(parts, format="csr")

    def _feature_vectors(self, texts: list[str]) -> Floats:
        """Per feature of the `words` group: the mean direction of the words that have it."""
        counts = Counter(word for text in texts for word in set(re.findall(r"\w+|[^\w\s]", text.lower())))
        words = sorted(counts)
        frequencies = np.array([counts[word] for word in words], dtype=np.float32)
        has_feature = self._tf_idf(_count(words))[:, self._columns["words"]].sign()
        weighted = word_vectors(words, frequencies, len(texts)) * np.sqrt(frequencies)[:, None]
        vectors: Floats = normalize(has_feature.T.tocsr() @ weighted)
        return vectors

    def fit(self, attribute: str, rows: list[int], targets: Floats) -> Fit:
        """Fits one-hot `targets` of the texts numbered `rows`."""
        shares = SHARES[attribute]
        # The constant 1 is the intercept's feature.
        kernel = sum(share * self._kernels[name][np.ix_(rows, rows)] for name, share in shares.items()) + 1
        inverse = inv(kernel + PENALTY * np.eye(len(rows), dtype=np.float32))
        duals = inverse @ targets

        weights = self.matrix[rows].T @ duals
        for group, used in self._columns.items():
            weights[used] *= shares[group]
        # A text's vector is linear in its features, so the vectors fold into the weights and need not ship.
        vector_weights = shares["vectors"] * self._text_vectors[rows].T @ duals / self._spread
        weights[self._columns["words"]] += self._vectors @ vector_weights
        intercepts = duals.sum(axis=0) - self._centre @ vector_weights
        return Fit(weights, intercepts, targets - duals / inverse.diagonal()[:, None])
