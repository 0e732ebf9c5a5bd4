"""Teachers for a machine without a GPU: LSTMs over a frozen encoder's vectors.

Each learns either the tags, or the trees and entities, of one or more languages together.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.word_features import word_features

from .frozen_encoder import LEVELS, SIZE
from .lexicon import compiled_lexicon
from .lstm import BothWays
from .network import Dropout, Gated, TagScores, TreeScores, normalised
from .optimising import Optimiser, SummedRows, alike, batches
from .recipes import RECIPES, STYLES
from .teacher import GUIDELINES, two_best
from .text import ENTITY_TAGS, UNLABELLED, Text, joined, load, save, scores

WIDTH, BUCKETS, TOKENS_PER_STEP = 256, 1 << 19, 2500


class Plan(NamedTuple):
    models: tuple[str, ...]
    layers: tuple[str, ...]
    depth: int
    epochs: float


# Bulgarian teaches Macedonian, and all teach each other trees and entities. Teachers of one layer share the vote.
TEACHERS = {
    "bg-mk": Plan(("bg", "mk"), ("tag",), 1, 5),
    "bg-mk-deep": Plan(("bg", "mk"), ("tag",), 2, 6),
    "sl": Plan(("sl",), ("tag",), 1, 3.5),
    "hbs": Plan(("hbs",), ("tag",), 1, 3),
    "hbs-deep": Plan(("hbs",), ("tag",), 2, 5),
    "layers": Plan(tuple(RECIPES), ("head", "relation", "entity"), 2, 3),
    "names": Plan(("bg", "sl", "hbs"), ("entity",), 1, 5),
}


class _Material:
    def __init__(self, name: str, text: Text, lexicon: Lexicon) -> None:
        self.name, self.text, self.starts = name, text, text.starts
        features = word_features(text.forms, lexicon, False)
        self.buckets, self.hints = torch.from_numpy(features.buckets % BUCKETS).long(), torch.from_numpy(features.hints)

    def tokens(self, sentences: NDArray[np.intp]) -> NDArray[np.intp]:
        return self.starts[sentences, None] + np.arange(self.text.lengths[sentences[0]])


class FrozenTeacher(nn.Module):
    def __init__(self, prepared: dict[str, Any], lexicons: dict[str, Lexicon], plan: Plan) -> None:
        super().__init__()
        self.layers = plan.layers
        self.dropout, self.embedding = Dropout(0.2), SummedRows(BUCKETS, 64)
        self.hints = nn.ModuleDict({name: nn.Linear(lexicons[name].hint_count, 64) for name in prepared})
        self.spelling, self.meaning = Gated(128, WIDTH), nn.Linear(SIZE, WIDTH)
        self.guideline_vectors, self.style_vectors = nn.Embedding(4, WIDTH), nn.Embedding(len(STYLES), WIDTH, 0)
        for table in (self.guideline_vectors, self.style_vectors):
            table.weight.data *= 0.2
        self.context = nn.ModuleList(BothWays(WIDTH, WIDTH // 2) for _ in range(plan.depth))
        if "tag" in self.layers:
            tags = [each["tags"][: each["tag_count"]] for each in prepared.values()]
            ends = np.cumsum(list(map(len, tags))).tolist()
            self.tags_of = {
                name: slice(end - len(own), end) for name, own, end in zip(prepared, tags, ends, strict=True)
            }
            self.window, self.own = Gated(3 * WIDTH, 160), nn.Linear(WIDTH, 160)
            self.tag_scores = TagScores(160, [tag for own in tags for tag in own])
        if "head" in self.layers:
            self.tree = TreeScores(WIDTH, len(prepared["bg"]["relations"]))
        if "entity" in self.layers:
            self.entity_in, self.entity_scores = Gated(WIDTH, 96), nn.Linear(96, len(ENTITY_TAGS))

    def forward(
        self, material: _Material, sentences: NDArray[np.intp], heads: Tensor | None = None
    ) -> dict[str, Tensor]:
        drop, text, tokens = self.dropout, material.text, material.tokens(sentences)
        words = torch.from_numpy(text.words[tokens])
        buckets, hints = material.buckets[words], material.hints[words].float()
        if self.training:
            buckets = buckets * (torch.rand(buckets.shape) > 0.35) * (torch.rand(*words.shape, 1) > 0.1)
            hints *= torch.rand(*words.shape, 1) > 0.1
        known = torch.cat([normalised(self.embedding(buckets)), normalised(self.hints[material.name](hints))], 2)
        guidelines = torch.from_numpy(GUIDELINES[material.name] + text.sentences["is_serbian"][sentences])
        style = torch.from_numpy(text.sentences["style"][sentences]).long()
        state = normalised(
            normalised(self.spelling(drop(known)))
            + self.meaning(drop(torch.from_numpy(text.tokens["vector"][tokens]).float())) / LEVELS
            + (self.guideline_vectors(guidelines) + self.style_vectors(style))[:, None]
        )
        state = 0.4 * state
        for layer in self.context:
            state = state + layer(drop(state))
        state = drop(state)
        if "entity" in self.layers:
            tree = self.tree(state, heads) if "head" in self.layers else {}
            return tree | {"entity": self.entity_scores(normalised(self.entity_in(state)))}
        padded = functional.pad(state, (0, 0, 1, 1))
        state = self.own(state) + self.window(torch.cat([padded[:, :-2], state, padded[:, 2:]], 2))
        weight, bias = (each[self.tags_of[material.name]] for each in self.tag_scores.folded())
        return {"tag": functional.linear(drop(normalised(state)), weight, bias)}


def _parts(work: Path, teacher: str) -> tuple[dict[str, Any], dict[str, Lexicon], FrozenTeacher]:
    plan = TEACHERS[teacher]
    torch.manual_seed(plan.depth)
    torch.set_float32_matmul_precision("medium")
    prepared = {name: load(work / f"{name}.prepared") for name in plan.models}
    lexicons = {name: compiled_lexicon(RECIPES[name], work) for name in plan.models}
    return prepared, lexicons, FrozenTeacher(prepared, lexicons, plan)


def train_teacher(work: Path, teacher: str, seconds: float) -> None:
    (_, layers, _, epochs), (prepared, lexicons, network) = TEACHERS[teacher], _parts(work, teacher)
    materials = [_Material(name, load(work / f"{name}.gold"), lexicons[name]) for name in prepared]
    weights = []
    for text in (material.text for material in materials):
        has = {layer: np.maximum.reduceat(text.tokens[layer], text.starts) >= 0 for layer in layers}
        if "head" in layers:  # there are few trees, and many sentences with entities
            share = np.where(has["head"], 1.3, 0.7 * has["entity"])
        elif "entity" in layers:
            share = has["entity"] * np.where(np.maximum.reduceat(text.tokens["entity"], text.starts) > 0, 1.5, 0.5)
        else:
            share = has["tag"]
        weights.append(text.sentences["weight"].astype(float).clip(max=2.5) * share)
    counts = list(map(len, weights))
    owners, firsts = np.arange(len(counts)).repeat(counts), np.cumsum(counts) - counts
    lengths, optimiser = np.concatenate([material.text.lengths for material in materials]), Optimiser(network)
    for done, chosen in batches(lengths, owners, np.concatenate(weights), TOKENS_PER_STEP, epochs, seconds):
        material, sentences = materials[owners[chosen[0]]], chosen - firsts[owners[chosen[0]]]
        tokens = material.tokens(sentences)
        wanted = {layer: torch.from_numpy(material.text.tokens[layer][tokens]).long() for layer in layers}
        found = network(material, sentences, wanted.get("head"))
        loss = sum(
            functional.cross_entropy(found[layer].flatten(0, 1), labels.flatten(), reduction="sum")
            for layer, labels in wanted.items()
        )
        (loss / TOKENS_PER_STEP).backward()
        optimiser.step(done)
    save(work / f"{teacher}.teacher", network.state_dict())
    for name, each in prepared.items():
        for path, text in load(work / f"{name}.dev").items():
            found = _label([network], _Material(name, text, lexicons[name]))
            if figures := scores(text, {layer: labels[:, 0] for layer, labels in found.items()}, each["tags"]):
                print("teacher", path, figures, flush=True)


def label_text(work: Path, name: str) -> None:
    """Writes NAME.silver. A treebank's own labels stand, if its guidelines are the ones to follow."""
    gold, raw = (load(work / f"{name}.{part}") for part in ("gold", "raw"))
    truth, is_followed = gold.tokens, (gold.sentences["style"] == 0).repeat(gold.lengths)
    gold.sentences["weight"] = np.where(gold.sentences["style"] == 0, gold.sentences["weight"].clip(1.2, 2.5), 0.7)
    gold.sentences["style"][:], raw.sentences["weight"][:] = 0, 1
    gold.tokens = {"vector": truth["vector"]}
    text = joined([gold, raw])
    found = _label(_teachers_of(work, name), _Material(name, text, compiled_lexicon(RECIPES[name], work)))
    for layer, labels in found.items():
        known = np.flatnonzero(is_followed & (truth[layer] != UNLABELLED))
        labels[known] = truth[layer][known, None] * (1, 0, 0)
    save(work / f"{name}.silver", replace(text, tokens=found))


def _teachers_of(work: Path, name: str) -> list[FrozenTeacher]:
    networks = {teacher: _parts(work, teacher)[2] for teacher, plan in TEACHERS.items() if name in plan.models}
    for teacher, network in networks.items():
        network.load_state_dict(load(work / f"{teacher}.teacher"))
    return list(networks.values())


@torch.no_grad()
def _label(networks: Sequence[FrozenTeacher], material: _Material) -> dict[str, NDArray[np.int16]]:
    text = material.text
    found = {layer: np.zeros((len(text.words), 3), np.int16) for network in networks for layer in network.eval().layers}
    for same in alike(text.lengths, np.arange(len(text.lengths))):
        for sentences in np.array_split(same, -(-len(same) * int(text.lengths[same[0]]) // 4000)):
            votes = defaultdict(list)
            for network in networks:
                for layer, values in network(material, sentences).items():
                    votes[layer].append(values)
            for layer, values in votes.items():
                found[layer][material.tokens(sentences)] = two_best(sum(values) / len(values)).numpy()
    return found
