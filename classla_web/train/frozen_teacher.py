"""Teachers for a machine without a GPU: LSTMs over a frozen encoder's vectors.

Each learns some layers of one or more languages together.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.word_features import word_features
from classla_web.errors import ClasslaWebError
from classla_web.train.batch import Batch
from classla_web.train.dataset import Dataset
from classla_web.train.frozen_encoder import LEVELS
from classla_web.train.lstm import BiLSTM
from classla_web.train.network import Dropout, Gated, TagScores, TreeScores, normalised, two_best
from classla_web.train.optimising import Optimiser, SummedRows, batches, padded_batches
from classla_web.train.recipes import MOST_GUIDELINES, MOST_STYLES, TeacherPlan
from classla_web.train.schedule import Schedule
from classla_web.train.student import regime_for
from classla_web.train.text import UNLABELLED, Text

WIDTH, BUCKETS, TOKENS_PER_LABELLING = 256, 1 << 19, 4000
SHARE_OF_EPOCHS = 0.25  # by default, of the student's


class _Material:
    def __init__(self, dataset: Dataset, text: Text) -> None:
        self.code, self.text = dataset.code, text
        features = word_features(text.forms, dataset.lexicon, 0)
        self.buckets, self.hints = torch.from_numpy(features.buckets % BUCKETS).long(), torch.from_numpy(features.hints)


class FrozenTeacher(nn.Module):
    def __init__(self, datasets: Sequence[Dataset], plan: TeacherPlan, vector_size: int) -> None:
        super().__init__()
        torch.manual_seed(plan.depth)
        labels = datasets[0].labels
        self.layers: list[str] = [layer for layer in plan.layers if layer in datasets[0].train.tokens]
        self.dropout, self.embedding = Dropout(0.2, "cpu"), SummedRows(BUCKETS, 64)
        # The prefix keeps a language code from being taken for a method, as `to` would be.
        hinted = {f"of_{each.code}": nn.Linear(each.lexicon.hint_count, 64) for each in datasets if each.lexicon.tags}
        self.hints, self.spelling, self.meaning = (
            nn.ModuleDict(hinted),
            Gated(128, WIDTH),
            nn.Linear(vector_size, WIDTH),
        )
        self.guideline_vectors = nn.Embedding(MOST_GUIDELINES, WIDTH)
        self.style_vectors = nn.Embedding(MOST_STYLES, WIDTH, 0)
        for table in (self.guideline_vectors, self.style_vectors):
            table.weight.data *= 0.2
        self.context = nn.ModuleList(BiLSTM(WIDTH, WIDTH // 2) for _ in range(plan.depth))
        if "tag" in self.layers:
            ends = np.cumsum([len(each.labels.tags) for each in datasets]).tolist()
            self.tags_of = {
                each.code: slice(end - len(each.labels.tags), end) for each, end in zip(datasets, ends, strict=True)
            }
            self.window, self.own = Gated(3 * WIDTH, 160), nn.Linear(WIDTH, 160)
            self.tag_scores = TagScores(160, [parts for each in datasets for parts in each.labels.tag_parts()])
        if "head" in self.layers:
            self.tree = TreeScores(WIDTH, len(labels.relations))
        if "entity" in self.layers:
            self.entity_in, self.entity_scores = Gated(WIDTH, 96), nn.Linear(96, len(labels.entities))

    def forward(self, material: _Material, batch: Batch, heads: Tensor | None) -> dict[str, Tensor]:
        drop, text, tokens = self.dropout, material.text, batch.tokens.numpy()
        words, sentences = torch.from_numpy(text.words[tokens]), text.starts.searchsorted(tokens, "right") - 1
        buckets, hints = material.buckets[words], material.hints[words].float()
        if self.training:
            buckets = buckets * (torch.rand(buckets.shape) > 0.35) * (torch.rand(*words.shape, 1) > 0.1)
            hints *= torch.rand(*words.shape, 1) > 0.1
        spelt = normalised(self.embedding(buckets))
        listed = normalised(self.hints[f"of_{material.code}"](hints)) if hints.numel() else torch.zeros_like(spelt)
        guidelines, style = (
            torch.from_numpy(text.sentences[name][sentences]).long() for name in ("guidelines", "style")
        )
        state = 0.4 * normalised(
            normalised(self.spelling(drop(torch.cat([spelt, listed], 1))))
            + self.meaning(drop(torch.from_numpy(text.tokens["vector"][tokens]).float())) / LEVELS
            + self.guideline_vectors(guidelines)
            + self.style_vectors(style)
        )
        for layer in self.context:
            state = state + layer(drop(state), batch)
        state = drop(state)
        found = self.tree(state, batch, heads) if "head" in self.layers else {}
        if "entity" in self.layers:
            found["entity"] = self.entity_scores(normalised(self.entity_in(state)))
        if "tag" in self.layers:
            state = self.own(state) + self.window(batch.with_neighbours(state))
            weight, bias = (each[self.tags_of[material.code]] for each in self.tag_scores.folded())
            found["tag"] = functional.linear(drop(normalised(state)), weight, bias)
        return found


def train_teacher(
    datasets: Sequence[Dataset], texts: Sequence[Text], plan: TeacherPlan, schedule: Schedule
) -> FrozenTeacher:
    """`texts` are the datasets' treebanks with their vectors."""
    network = FrozenTeacher(datasets, plan, texts[0].tokens["vector"].shape[1])
    materials, layers, optimiser = list(map(_Material, datasets, texts)), network.layers, Optimiser(network)
    counts = [len(text.lengths) for text in texts]
    owners, firsts = np.arange(len(counts)).repeat(counts), np.cumsum(counts) - counts
    lengths = np.concatenate([text.lengths for text in texts])
    weights = np.concatenate([_weights(text, layers) for text in texts])
    if not weights.any():
        raise ClasslaWebError(f"{schedule.name}: none of its packs has data for its layers. Correct the recipe.")
    regime = regime_for(int(lengths.sum()))

    def step(chosen: NDArray[np.intp], done: float) -> int:
        material, sentences = materials[owners[chosen[0]]], chosen - firsts[owners[chosen[0]]]
        batch = Batch(material.text, sentences)
        wanted = {layer: batch.labels(torch.from_numpy(material.text.tokens[layer])) for layer in layers}
        found = network(material, batch, wanted.get("head"))
        loss = sum(functional.cross_entropy(found[layer], labels, reduction="sum") for layer, labels in wanted.items())
        torch.autograd.backward(loss / regime.tokens_per_step)
        optimiser.step(done)
        return batch.size

    source = partial(batches, lengths, weights, regime.tokens_per_step, owners)
    schedule.run(network, optimiser, plan.epochs or SHARE_OF_EPOCHS * regime.epochs, source, step)
    return network


def _weights(text: Text, layers: Sequence[str]) -> NDArray[np.float64]:
    highest: dict[str, NDArray[Any]] = defaultdict(lambda: np.full(len(text.lengths), UNLABELLED))
    highest.update({layer: np.maximum.reduceat(text.tokens[layer], text.starts) for layer in layers})
    if "tag" in layers:
        share = np.max(list(highest.values()), axis=0) >= 0
    elif "head" in layers:  # there are few trees, and many sentences with entities
        share = np.where(highest["head"] >= 0, 1.3, 0.7 * (highest["entity"] >= 0))
    else:
        share = (highest["entity"] >= 0) * np.where(highest["entity"] > 0, 1.5, 0.5)
    weights: NDArray[np.float64] = text.sentences["weight"].astype(float).clip(max=2.5) * share
    return weights


def label(teachers: Sequence[FrozenTeacher], dataset: Dataset, text: Text) -> dict[str, NDArray[np.int16]]:
    """By the mean of the teachers' scores."""
    material = _Material(dataset, text)
    found = {layer: np.zeros((len(text.words), 3), np.int16) for teacher in teachers for layer in teacher.layers}
    for sentences in padded_batches(text.lengths.argsort(), text.lengths, TOKENS_PER_LABELLING):
        batch, votes = Batch(text, sentences), defaultdict(list)
        with torch.no_grad():
            for teacher in teachers:
                for layer, values in teacher(material, batch, None).items():
                    votes[layer].append(values)
        for layer, labels in found.items():
            labels[batch.tokens[: batch.size]] = two_best(sum(votes[layer]) / len(votes[layer]))[: batch.size].numpy()
    return found
