"""Trains the boilerplate model, writes it into the package and pins it. It prints cross-validated scores.

python scripts/train_boilerplate.py DATA
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from boilerplate_pages import DOUBTFUL, FOLDS, LETTERS, OWN, WRITTEN, Page, made_pages, slovene_pages
from numpy.typing import NDArray
from pinning import pin
from scipy.sparse import csr_matrix, hstack
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from classla_web.clean.boilerplate.features import BUCKET_BITS, SCORE_STEPS, buckets_of, context_of, weights_of
from classla_web.clean.boilerplate.model import BOILERPLATE_FILE, KINDS, LEAF_STEPS, LEARNT_LANGUAGES, Forest
from classla_web.clean.words import Words
from classla_web.store.lock import BUNDLED

OWN_WORDS_LOST = 0.0025  # of the Slovene pages in cross-validation; it sets the threshold
DEPTH, TREES, TREES_PER_KIND = 5, 120, 25
WEIGHT_OF_MADE_PAGES = 0.4
# A teaser's wording is that of any text, so only the trees learn it.
WORDED = (LETTERS[:-1], *LETTERS[:-1])


class Examples:
    def __init__(self, real: Sequence[Page], made: Sequence[Page]) -> None:
        pages = [*real, *made]
        labels, texts, folds, weights = zip(*(line for page in pages for line in page), strict=True)
        self.labels, self.folds, self.sizes = np.array(labels), np.array(folds), np.array(list(map(len, pages)))
        self.is_real = np.arange(len(texts)) < sum(map(len, real))
        self.weights = np.array(weights)
        self.words, self.word_counts = Words(texts), np.array([text.count(" ") + 1 for text in texts])
        of_words, of_paragraphs = buckets_of(self.words)
        rows = np.append(np.tile(self.words.owners, len(of_words)), np.tile(range(len(texts)), len(of_paragraphs)))
        cells = weights_of(self.words)[rows], (rows, np.append(of_words, of_paragraphs))
        self.wording = csr_matrix(cells, (len(texts), 1 << BUCKET_BITS))

    def fit_wording(self, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """[bucket, kind] and the biases, in the steps of a score."""
        chosen = chosen & ~np.isin(self.labels, [DOUBTFUL, LETTERS[-1]])
        cognates, wording = cognate_buckets(), self.wording[chosen]
        wording = hstack([wording, wording @ cognates], "csr")
        fitted = [
            LogisticRegression(C=3, solver="liblinear", dual=True, tol=0.1, random_state=0).fit(
                wording, np.isin(self.labels[chosen], list(letters)), self.weights[chosen]
            )
            for letters in WORDED
        ]
        table, bias = np.vstack([each.coef_ for each in fitted]).T, np.hstack([each.intercept_ for each in fitted])
        table = table[: 1 << BUCKET_BITS] + cognates @ table[1 << BUCKET_BITS :]
        return SCORE_STEPS * table, SCORE_STEPS * bias

    def fit_trees(
        self, context: NDArray[np.float32], chosen: NDArray[np.bool_], targets: NDArray, trees: int
    ) -> HistGradientBoostingClassifier:
        chosen = chosen & (self.labels != DOUBTFUL)
        weights = self.weights * np.sqrt(self.word_counts) / 4 * np.where(self.is_real, 1, WEIGHT_OF_MADE_PAGES)
        return HistGradientBoostingClassifier(
            learning_rate=min(10 / trees, 0.2),
            max_iter=trees,
            max_depth=DEPTH,
            max_features=0.3,
            max_bins=127,
            l2_regularization=5,
            early_stopping=False,
            random_state=0,
        ).fit(context[chosen], targets[chosen], weights[chosen])

    def share(self, dropped: NDArray[np.bool_], letters: str, among: NDArray[np.bool_]) -> float:
        words = self.word_counts * np.isin(self.labels, list(letters)) * among
        return words[dropped].sum() / max(words.sum(), 1)


def cognate_buckets() -> csr_matrix:
    """[bucket, line of `cognates.txt`]. A line's stems share a weight, so what Slovene teaches holds for the others."""
    words = Words((WRITTEN / "cognates.txt").read_text("utf-8").splitlines())
    buckets, lines = np.unique([buckets_of(words)[0][1], words.owners], axis=1)  # of the first six letters
    return csr_matrix((np.ones(len(lines)), (buckets, lines)), (1 << BUCKET_BITS, len(words.sizes)))


def forest_of(fitted: HistGradientBoostingClassifier, threshold: float = 0) -> Forest:
    """The trees of one class after those of another. A leaf above the lowest level is repeated below it."""
    by_class = list(zip(*fitted._predictors, strict=True))
    inner, count = 2**DEPTH - 1, sum(map(len, by_class))
    features, thresholds = np.zeros((count, inner), np.uint8), np.zeros((count, inner), np.float32)
    leaves = np.zeros((count, inner + 1))
    for number, tree in enumerate(tree for trees in by_class for tree in trees):
        nodes = [tree.nodes[0]]
        for place in range(inner):
            node = nodes[place]
            features[number, place], thresholds[number, place] = node["feature_idx"], node["num_threshold"]
            nodes += [node, node] if node["is_leaf"] else [tree.nodes[node["left"]], tree.nodes[node["right"]]]
        leaves[number] = [node["value"] for node in nodes[inner:]]
    leaves[:: len(by_class[0])] += fitted._baseline_prediction.reshape(-1, 1) - threshold
    return Forest(features, thresholds, np.rint(leaves * LEAF_STEPS).astype(np.int16))


def cross_validated_threshold(examples: Examples, context: NDArray[np.float32]) -> float:
    odds, page_folds = np.zeros(len(context)), np.repeat(examples.folds[examples.sizes.cumsum() - 1], examples.sizes)
    for fold in range(FOLDS):
        trees = examples.fit_trees(context, page_folds != fold, examples.labels != OWN, TREES)
        odds[page_folds == fold] = trees.decision_function(context[page_folds == fold])
    steps = np.arange(0, 5, 0.05)
    threshold = next(step for step in steps if examples.share(odds > step, OWN, examples.is_real) <= OWN_WORDS_LOST)
    print(f"Words dropped at log-odds of {threshold:.2f}:\n| Pages | own text | all | {' | '.join(KINDS)} |")
    for name, among in (("Slovene", examples.is_real), ("made", ~examples.is_real)):
        shares = (examples.share(odds > threshold, letters, among) for letters in (OWN, LETTERS, *LETTERS))
        print(f"| {name} | {' | '.join(f'{share:.2%}' for share in shares)} |")
    return threshold


def train(examples: Examples) -> dict[str, NDArray]:
    scores = np.zeros((len(examples.labels), len(WORDED)))
    for fold in range(FOLDS):  # the trees must learn from scores such as unseen paragraphs get
        table, bias = examples.fit_wording(examples.folds != fold)
        scores[examples.folds == fold] = examples.wording[examples.folds == fold] @ table + bias
    context = context_of(examples.words, examples.sizes, np.rint(scores).astype(np.intp)).T
    threshold, is_boilerplate = cross_validated_threshold(examples, context), examples.labels != OWN
    everything, kinds = np.ones_like(is_boilerplate), np.array(list(map(LETTERS.find, examples.labels)))
    forests = {
        "any": forest_of(examples.fit_trees(context, everything, is_boilerplate, TREES), threshold),
        "kinds": forest_of(examples.fit_trees(context, is_boilerplate, kinds, TREES_PER_KIND)),
    }
    table, bias = examples.fit_wording(everything)
    scale = np.abs(table).max(axis=0) / 127
    parts = {f"{name}_{part}": array for name, forest in forests.items() for part, array in forest._asdict().items()}
    return {"table": np.rint(table / scale).astype(np.int8), "scale": scale, "bias": bias, **parts}


if __name__ == "__main__":
    random.seed(0)
    data = Path(sys.argv[1])
    made = [page for language in LEARNT_LANGUAGES for page in made_pages(data, language)]
    np.savez_compressed(BUNDLED / BOILERPLATE_FILE, **train(Examples([page for _, page in slovene_pages(data)], made)))
    pin(BOILERPLATE_FILE, "scripts/train_boilerplate.py", "CC-BY-SA-4.0")
