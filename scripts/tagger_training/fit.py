"""Trains a student on the teacher's soft labels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.spelling import Tag
from classla_web.annotate.compact.word_features import (
    FORM,
    SHAPE,
    STEM,
    SUFFIXES,
    VARIETY,
    feature_rows,
    word_features,
)

from .network import DEVICE, Network
from .optimising import Optimiser, alike, batches
from .recipes import Recipe
from .text import CERTAINTY_LEVELS, Text, joined, scores
from .treebanks import WEB_SPELLINGS

# A GPU's teacher labels ten times the text. On a CPU, most steps leave out the dear layers above the tagger.
EPOCHS, TOKENS_PER_STEP, DEEP_SHARE = (60, 20_000, 1) if DEVICE == "cuda" else (12, 3000, 0.45)
FEATURE_DROPOUT, LEXICON_DROPOUT = 0.1, 0.05
# So often a word shows only its shape and its ending, as a new word or a new name would.
DISGUISED_WORDS, DISGUISED_NAMES = 0.02, 0.12
LOSS_WEIGHTS = {"tag": 1, "head": 0.4, "relation": 0.3, "entity": 0.8}
FEWEST_USES_OF_A_TAG = 2


class _Words:
    """A text's features, on the device."""

    def __init__(self, text: Text, lexicon: Lexicon) -> None:
        self.text, self.starts, self.features = text, text.starts, word_features(text.forms, lexicon, False)
        self.serbian_bucket = word_features(["a"], lexicon, True).buckets[0, VARIETY]

    def move(self, known_buckets: NDArray[np.uint32]) -> None:
        rows, text = feature_rows(known_buckets), self.text
        self.rows, self.hints = _on_device(rows[self.features.buckets]), _on_device(self.features.hints)
        self.words, self.serbian_row = _on_device(text.words).long(), int(rows[self.serbian_bucket])
        self.is_serbian = _on_device(text.sentences["is_serbian"].repeat(text.lengths))

    def batch(self, sentences: NDArray[np.intp]) -> tuple[Tensor, Tensor, Tensor]:
        """The tokens of sentences that have one length, their embedding rows and their hints."""
        length = int(self.text.lengths[sentences[0]])
        tokens = _on_device(self.starts[sentences])[:, None] + torch.arange(length, device=DEVICE)
        rows = self.rows[self.words[tokens]]
        rows[..., VARIETY].masked_fill_(self.is_serbian[tokens], self.serbian_row)
        return tokens, rows, self.hints[self.words[tokens]].float()


def fit(
    silver: Text, tags: list[Tag], prepared: dict[str, Any], lexicon: Lexicon, recipe: Recipe, seconds: float
) -> dict[str, Any]:
    """`silver` has three columns for each layer: the likeliest label, the second, and the second's chance."""
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high" if DEVICE == "cuda" else "medium")
    text = joined([silver, *_web_copies(silver)])
    used = np.flatnonzero(np.bincount(text.tokens["tag"][:, 0]) >= FEWEST_USES_OF_A_TAG)
    numbers = np.full(len(tags), -1)
    numbers[used] = range(len(used))
    labels = {layer: _on_device(values) for layer, values in text.tokens.items()}
    labels["tag"][:, :2] = _on_device(numbers[text.tokens["tag"][:, :2]])

    words = _Words(text, lexicon)
    buckets = words.features.buckets
    uses = np.bincount(text.words, text.sentences["weight"].repeat(text.lengths), len(text.forms))
    bucket_uses = np.bincount(buckets.ravel(), uses.repeat(buckets.shape[1]))
    known_buckets = np.union1d(_useful_buckets(buckets, bucket_uses, recipe.features), [words.serbian_bucket])
    words.move(known_buckets)
    # A rare feature is hidden often, so that the network learns to tag the words that it will not know.
    hide_rates = FEATURE_DROPOUT + 1.5 / (3 + bucket_uses[buckets])
    hide_rates[:, [SHAPE, VARIETY]] = 0
    hide_rates = _on_device(hide_rates.astype(np.float32))
    is_name = np.array([form[0].isupper() for form in text.forms])
    disguise_rates = _on_device(np.where(is_name, DISGUISED_NAMES, DISGUISED_WORDS))
    is_telling = torch.ones(buckets.shape[1], dtype=torch.bool, device=DEVICE)
    is_telling[SHAPE : VARIETY + SUFFIXES - 2] = False

    sizes = (len(known_buckets), lexicon.hint_count, recipe.memory, recipe.depth)
    network = Network(*sizes, [tags[number] for number in used], len(prepared["relations"])).to(DEVICE)
    optimiser, chance = Optimiser(network), np.random.default_rng(0)
    one_kind = np.zeros_like(text.lengths)
    for done, sentences in batches(text.lengths, one_kind, text.sentences["weight"], TOKENS_PER_STEP, EPOCHS, seconds):
        tokens, rows, hints = words.batch(sentences)
        types, chances = words.words[tokens], torch.rand(2, *tokens.shape, 1, device=DEVICE)
        disguised = chances[0] < disguise_rates[types, None]
        unlisted = disguised | (chances[1] < LEXICON_DROPOUT)
        rows = rows.masked_fill((torch.rand(rows.shape, device=DEVICE) < hide_rates[types]) | disguised & is_telling, 0)
        rows[..., STEM].masked_fill_(unlisted[..., 0], 0)
        wanted = {layer: values[tokens].long() for layer, values in labels.items()}
        found = network(rows, hints * ~unlisted, wanted["head"][..., 0], only_tags=chance.random() > DEEP_SHARE)
        loss = sum(LOSS_WEIGHTS[layer] * _soft_loss(values, wanted[layer]) for layer, values in found.items())
        (loss / TOKENS_PER_STEP).backward()
        optimiser.step(done)

    network.eval()
    for path, gold in prepared["dev"].items():
        predicted = _predicted(network, _Words(gold, lexicon), known_buckets)
        print("student", path, scores(gold, predicted | {"tag": used[predicted["tag"]]}, tags), flush=True)
    return {
        "sizes": sizes,
        "tags": [tags[number] for number in used],
        "known_buckets": known_buckets,
        "weights": {name: weights.cpu().numpy() for name, weights in network.state_dict().items()},
    }


def _on_device(values: NDArray[Any]) -> Tensor:
    return torch.from_numpy(values).to(DEVICE, non_blocking=True)


def _web_copies(text: Text) -> Iterator[Text]:
    chance = np.random.default_rng(0)
    for spelling, share in WEB_SPELLINGS:
        copy = text.only(chance.random(len(text.lengths)) < share)
        yield replace(copy, forms=list(map(spelling, copy.forms)))


def _useful_buckets(buckets: NDArray[np.uint32], uses: NDArray[np.float64], most: int) -> NDArray[np.uint32]:
    """The commonest features, less the n-grams that occur in one word only and so add nothing to its form."""
    useful = np.union1d(np.flatnonzero(np.bincount(buckets.ravel()) > 1), buckets[:, [FORM, SHAPE]])[1:]
    return useful[np.argsort(-uses[useful], kind="stable")[:most]].astype(np.uint32)


def _soft_loss(found: Tensor, wanted: Tensor) -> Tensor:
    labels, second = wanted[..., :2], wanted[..., 2:] / (2 * CERTAINTY_LEVELS)
    shares = torch.cat([1 - second, second], 2) * (labels >= 0)
    return -(found.log_softmax(2).gather(2, labels.clamp(min=0)) * shares).sum()


@torch.no_grad()
def _predicted(network: Network, words: _Words, known_buckets: NDArray[np.uint32]) -> dict[str, NDArray[np.intp]]:
    words.move(known_buckets)
    found = {layer: torch.zeros_like(words.words) for layer in LOSS_WEIGHTS}
    for sentences in alike(words.text.lengths, np.arange(len(words.starts))):
        tokens, rows, hints = words.batch(sentences)
        for layer, values in network(rows, hints).items():
            found[layer][tokens] = values.argmax(2)
    return {layer: values.cpu().numpy() for layer, values in found.items()}
