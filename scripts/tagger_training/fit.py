"""The training loop."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.tagger import feature_rows, neighbours
from classla_web.annotate.compact.word_features import FORM, LEMMA, SHAPE, WordFeatures, word_features
from classla_web.document import Analysis

from .lexicon import tag_parts
from .muon import Muon
from .network import Network
from .treebanks import Sentence, Treebank, web_copies

LARGEST_STEP, FEWEST_STEPS_PER_EPOCH = 2048, 100  # a step is counted in tokens
MOST_FEATURES = 40_000
LEARNING_RATE = 6e-3
DROPOUT, FEATURE_DROPOUT, LEXICON_DROPOUT = 0.2, 0.2, 0.1
WEIGHT_DECAY = 0.1


_SENTENCES_PER_PREDICTION = 2000

Outside = Callable[[Sequence[Sentence]], torch.Tensor]  # a row per word, for a teacher to see


@dataclass
class Trained:
    network: Network
    tags: list[tuple[str, str, str]]  # XPOS, UPOS, features
    known_buckets: NDArray[np.uint32]
    lexicon: Lexicon
    outside: Outside

    @torch.no_grad()
    def tagged(self, sentences: list[Sentence]) -> list[Sentence]:
        self.network.eval()
        tagged = []
        for start in range(0, len(sentences), _SENTENCES_PER_PREDICTION):
            batch = sentences[start : start + _SENTENCES_PER_PREDICTION]
            features = features_of([word.form for sentence in batch for word in sentence], self.lexicon)
            rows = torch.from_numpy(feature_rows(self.known_buckets)[features.buckets])
            vectors = self.network.encode(rows, torch.from_numpy(features.hints).float())
            around = torch.from_numpy(neighbours(np.array([len(sentence) for sentence in batch])))
            best = iter(self.network(vectors, around, self.outside(batch).float()).argmax(1).tolist())
            tagged += [[Analysis(*word[:2], *self.tags[next(best)]) for word in sentence] for sentence in batch]
        return tagged

    def accuracy(self, sentences: list[Sentence]) -> float:
        pairs = zip(chain(*self.tagged(sentences)), chain(*sentences), strict=True)
        return np.mean([predicted.xpos == gold.xpos for predicted, gold in pairs])


def features_of(forms: Sequence[str], lexicon: Lexicon) -> WordFeatures:
    return word_features(forms, [lexicon.entries(form.lower()) for form in forms], len(lexicon.hint_names))


def _nothing_outside(sentences: Sequence[Sentence]) -> torch.Tensor:
    return torch.empty(sum(map(len, sentences)), 0)


def fit(treebanks: list[Treebank], lexicon: Lexicon, epochs: int, outside: Outside = _nothing_outside) -> Trained:
    random.seed(0)
    torch.manual_seed(0)
    sentences = [(each, bank.convention) for bank in treebanks for each in bank.sentences + web_copies(bank.sentences)]
    sentences, conventions = zip(*sentences, strict=True)
    counts = Counter(word.form for sentence in sentences for word in sentence)
    form_ids = {form: number for number, form in enumerate(counts)}
    features = features_of(list(counts), lexicon)
    frequencies = np.repeat(list(counts.values()), features.buckets.shape[1])
    bucket_counts = np.bincount(features.buckets.ravel(), frequencies)
    known_buckets = _useful_buckets(features.buckets, bucket_counts)
    rows = torch.from_numpy(feature_rows(known_buckets)[features.buckets])
    hints = torch.from_numpy(features.hints)
    # A rare feature is hidden often, so that the network learns to tag the words that it will not know.
    seen = torch.from_numpy(bucket_counts[features.buckets]).float()
    hide_rate = FEATURE_DROPOUT + (1 - FEATURE_DROPOUT) / (1 + seen)
    hide_rate[:, SHAPE] = 0.02

    tags = sorted({word[2:] for sentence in sentences for word in sentence})
    tag_ids = {tag: number for number, tag in enumerate(tags)}
    places = count()
    encoded = [
        np.array([(form_ids[word.form], tag_ids[word[2:]], convention, next(places)) for word in words])
        for words, convention in zip(sentences, conventions, strict=True)
    ]
    seen_outside = outside(sentences)
    network = Network(
        len(known_buckets), hints.shape[1], max(conventions) + 1, _parts_matrix(tags), DROPOUT, seen_outside.shape[1]
    )

    per_step = min(LARGEST_STEP * len(sentences) // counts.total(), len(sentences) // FEWEST_STEPS_PER_EPOCH)
    optimisers = _optimisers(network)
    steps = epochs * -(-len(encoded) // per_step)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 100, 1 - step / steps))
        for optimiser in optimisers
    ]
    for _ in range(epochs):
        random.shuffle(encoded)
        for start in range(0, len(encoded), per_step):
            batch = encoded[start : start + per_step]
            words, gold, convention, place = torch.from_numpy(np.concatenate(batch)).T
            around = torch.from_numpy(neighbours(np.array([len(sentence) for sentence in batch])))
            shown_rows = rows[words] * (torch.rand(len(words), rows.shape[1]) > hide_rate[words])
            unlisted = torch.rand(len(words)) < LEXICON_DROPOUT
            shown_rows[unlisted, LEMMA] = 0
            with torch.autocast("cpu", torch.bfloat16):
                vectors = network.encode(shown_rows, (hints[words] * ~unlisted[:, None]).bfloat16())
                scores = network(vectors + network.convention(convention).bfloat16(), around, seen_outside[place])
            functional.cross_entropy(scores.float(), gold, label_smoothing=0.05).backward()
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
    return Trained(network, tags, known_buckets, lexicon, outside)


def _useful_buckets(buckets: NDArray[np.uint32], bucket_counts: NDArray[np.float64]) -> NDArray[np.uint32]:
    """The commonest features, less the n-grams that occur in one word only and so add nothing to its form."""
    word_counts = np.bincount(buckets.ravel())
    useful = np.union1d(np.flatnonzero(word_counts > 1), buckets[:, [FORM, LEMMA, SHAPE]])[1:]
    return np.sort(useful[np.argsort(-bucket_counts[useful], kind="stable")[:MOST_FEATURES]]).astype(np.uint32)


def _parts_matrix(tags: list[tuple[str, str, str]]) -> torch.Tensor:
    parts = [{upos, xpos[:2], *tag_parts(xpos), *feats.split("|")} for xpos, upos, feats in tags]
    names = sorted(set().union(*parts))
    return torch.tensor([[name in held for name in names] for held in parts], dtype=torch.float32) / 3


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    hidden = [layer.weight for layer in (network.word_in, network.word_out, *network.layers)]
    others = [weights for weights in network.parameters() if all(weights is not matrix for matrix in hidden)]
    return [
        Muon(hidden, LEARNING_RATE, WEIGHT_DECAY),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True),
    ]
