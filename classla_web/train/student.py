"""Trains the network that a pack holds, on a treebank's labels and on a teacher's."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.word_features import (
    FORM,
    SHAPE,
    STEM,
    SUFFIXES,
    VARIETY,
    feature_rows,
    word_features,
)
from classla_web.packs import Tag
from classla_web.train.batch import Batch, in_blocks
from classla_web.train.labels import Inventory
from classla_web.train.network import DEVICE, Network
from classla_web.train.optimising import Optimiser, batches
from classla_web.train.recipes import PackRecipe
from classla_web.train.schedule import Schedule
from classla_web.train.silver import settled_tags
from classla_web.train.text import CERTAINTY_LEVELS, UNLABELLED, Text, joined
from classla_web.train.web_copies import web_copies

LEXICON_DROPOUT, SCORED_SETTLED = 0.05, 0.1
LOSS_WEIGHTS = {"tag": 1, "head": 0.4, "relation": 0.3, "entity": 0.8}


@dataclass
class Regime:
    epochs: float
    tokens_per_step: int
    deep_share: float  # of the steps, those that train the dear layers above the tagger
    dropout: float
    feature_dropout: float
    # So often a word shows only its shape and its ending, as a new word or a new name would.
    disguised_words: float
    disguised_names: float
    fewest_uses_of_a_tag: int


# For a teacher's labels on millions of tokens. A GPU's teacher labels ten times the text.
LARGE = Regime(12, 3000, 0.45, 0.1, 0.1, 0.02, 0.12, 2)
LARGE_ON_GPU = replace(LARGE, epochs=60, tokens_per_step=20_000, deep_share=1)
SMALL = Regime(150, 1000, 1, 0.3, 0.15, 0.08, 0.15, 1)
_SMALL_TOKENS, _LARGE_TOKENS = 50_000, 1_200_000
USUAL_TOKENS = 6_000_000  # read in all epochs together, if no time is given: half an hour of one core
MOST_EPOCHS = 200  # if a time is given
_FEWEST_STEPS_PER_EPOCH, _SMALLEST_STEP = 15, 200


def regime_for(tokens: int) -> Regime:
    """Less text needs more epochs and more noise. Between the two regimes, the settings blend."""
    large = LARGE_ON_GPU if DEVICE == "cuda" else LARGE
    share = np.interp(np.log(tokens), np.log([_SMALL_TOKENS, _LARGE_TOKENS]), [0, 1])
    blend = {name: value + share * (getattr(large, name) - value) for name, value in vars(SMALL).items()}
    blend["epochs"] = float(np.clip(USUAL_TOKENS / tokens, large.epochs, SMALL.epochs))
    blend["tokens_per_step"] = np.clip(tokens / _FEWEST_STEPS_PER_EPOCH, _SMALLEST_STEP, blend["tokens_per_step"])
    return Regime(**blend | {name: round(blend[name]) for name in ("tokens_per_step", "fewest_uses_of_a_tag")})


@dataclass
class Student:
    network: Network
    labels: Inventory
    known_buckets: NDArray[np.uint32]
    settled: dict[str, Tag]
    epochs: float


class _Words:
    """A text's features on the device, with the noise that teaches the network to tag words that it will not know."""

    def __init__(self, text: Text, lexicon: Lexicon, most_features: int, regime: Regime) -> None:
        features, self._text = word_features(text.forms, lexicon, 0), text
        buckets, second_variety = features.buckets, word_features(["a"], lexicon, 1).buckets[0, VARIETY]
        uses = np.bincount(text.words, text.sentences["weight"].repeat(text.lengths), len(text.forms))
        bucket_uses = np.bincount(buckets.ravel(), uses.repeat(buckets.shape[1]))
        self.known_buckets = np.union1d(_useful_buckets(buckets, bucket_uses, most_features), [second_variety])
        rows = feature_rows(self.known_buckets)
        self._rows, self._hints = on_device(rows[buckets]), on_device(features.hints)
        self._words, self._second_variety = on_device(text.words).long(), int(rows[second_variety])
        self._varieties = on_device(text.sentences["variety"].repeat(text.lengths) > 0)

        is_hidable = np.ones(buckets.shape[1], np.float32)
        is_hidable[[SHAPE, VARIETY]] = 0
        self._rarities = on_device((is_hidable * 1.5 / (3 + bucket_uses[buckets])).astype(np.float32))
        self._dropout_rates = on_device(is_hidable * regime.feature_dropout)
        is_name = np.array([form[0].isupper() for form in text.forms])
        self._disguise_rates = on_device(np.where(is_name, regime.disguised_names, regime.disguised_words))
        self._is_telling = torch.ones(buckets.shape[1], dtype=torch.bool, device=DEVICE)
        self._is_telling[SHAPE : VARIETY + SUFFIXES - 2] = False

    def noisy(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens' embedding rows and their hints."""
        words, chances = self._words[tokens], torch.rand(3, *tokens.shape, 1, device=DEVICE)
        rows = self._rows[words]
        rows[..., VARIETY].masked_fill_(self._varieties[tokens], self._second_variety)
        disguised = chances[0] < self._disguise_rates[words, None]
        unlisted = disguised | (chances[1] < LEXICON_DROPOUT)
        # A word's rare features are hidden together, as a new word would lack them all.
        hidden = (chances[2] < self._rarities[words]) | (torch.rand(rows.shape, device=DEVICE) < self._dropout_rates)
        rows.masked_fill_(hidden | disguised & self._is_telling, 0)
        rows[..., STEM].masked_fill_(unlisted[..., 0], 0)
        return rows, self._hints[words].float() * ~unlisted


def train_student(text: Text, labels: Inventory, lexicon: Lexicon, recipe: PackRecipe, schedule: Schedule) -> Student:
    """`text` has three columns for each layer: the likeliest label, the second, and the second's chance."""
    torch.manual_seed(0)
    regime, settled = regime_for(len(text.words)), settled_tags(text, labels.tags)
    best = text.tokens["tag"][:, 0]
    used = np.flatnonzero(np.bincount(best[best >= 0]) >= regime.fewest_uses_of_a_tag)
    text = joined([text, *web_copies(text, labels.tags, recipe.colloquial)])
    tags, sizes = text.tokens["tag"][:, :2], recipe.sizes
    numbers = np.full(len(labels.tags), UNLABELLED)
    numbers[used] = range(len(used))
    tags[:] = np.where(tags < 0, UNLABELLED, numbers[tags.clip(0)])
    labels = replace(labels, tags=[labels.tags[number] for number in used])
    truth = {layer: on_device(values) for layer, values in text.tokens.items()}

    # The tagger looks a settled form up, so scoring it would be wasted. But a few keep it from being mistaken.
    is_open = np.array([form not in settled for form in text.forms])[text.words] | (tags[:, 0] < 0)
    scored_shares = on_device(np.where(is_open, 1, SCORED_SETTLED).astype(np.float32))

    words = _Words(text, lexicon, sizes.features, regime)
    network = Network(len(words.known_buckets), lexicon.hint_count, sizes, labels, regime.dropout).to(DEVICE)
    optimiser = Optimiser(network)

    def step(sentences: NDArray[np.intp], done: float) -> int:
        batch = Batch(text, sentences, DEVICE)
        wanted = {layer: batch.labels(each) for layer, each in truth.items()}
        is_scored = torch.rand(len(batch.tokens), device=DEVICE) < scored_shares[batch.tokens]
        unsettled = in_blocks(is_scored[: batch.size].nonzero()[:, 0], batch.spare)
        best = {layer: each[:, 0].clamp(min=0) for layer, each in wanted.items()}
        found = network(*words.noisy(batch.tokens), batch, unsettled, best, float(torch.rand(())) > regime.deep_share)
        wanted["tag"] = wanted["tag"][unsettled]
        loss = sum(LOSS_WEIGHTS[layer] * _soft_loss(values, wanted[layer]) for layer, values in found.items())
        torch.autograd.backward(loss / regime.tokens_per_step)
        optimiser.step(done)
        return batch.size

    source = partial(batches, text.lengths, text.sentences["weight"], regime.tokens_per_step, None)
    epochs = schedule.epochs or recipe.epochs or (MOST_EPOCHS if math.isfinite(schedule.seconds) else regime.epochs)
    epochs = schedule.run(network, optimiser, epochs, source, step)
    return Student(network.cpu().requires_grad_(False), labels, words.known_buckets, settled, epochs)


def on_device(values: NDArray[Any]) -> Tensor:
    return torch.from_numpy(values).to(DEVICE, non_blocking=True)


def _useful_buckets(buckets: NDArray[np.uint32], uses: NDArray[Any], most: int) -> NDArray[np.uint32]:
    """The commonest features, less the n-grams that occur in one word only and so add nothing to its form."""
    useful = np.setdiff1d(np.union1d(np.flatnonzero(np.bincount(buckets.ravel()) > 1), buckets[:, [FORM, SHAPE]]), [0])
    return useful[np.argsort(-uses[useful], kind="stable")[:most]].astype(np.uint32)


def _soft_loss(found: Tensor, wanted: Tensor) -> Tensor:
    labels, second = wanted[..., :2], wanted[..., 2:] / (2 * CERTAINTY_LEVELS)
    shares = torch.cat([1 - second, second], 1) * (labels >= 0)
    return -(found.log_softmax(1).gather(1, labels.clamp(min=0)) * shares).sum()
