"""The student in torch. Every dense layer reads bounded or normalised input, so fixed 8-bit scales fit them all."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.lexicon import tag_parts
from classla_web.annotate.compact.spelling import Tag

from .lstm import BothWays
from .optimising import SummedRows
from .text import ENTITY_TAGS

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
EMBEDDING, HINTS, WORD_HIDDEN, WIDTH = 96, 64, 384, 128
TAG_EMBEDDING, DEEP_MEMORY, DEEP_LAYERS, ARC_WIDTH, REACH = 64, 112, 3, 96, 16
ARC_SCALE = 0.5
DROPOUT = 0.1


def is_punctuation(tag: Tag) -> bool:
    return tag[0] in ("Z", "punct") or tag[1] == "PUNCT"


def parts_matrix(tags: Sequence[Tag]) -> Tensor:
    """[tag, part]: rare tags borrow from the frequent tags that they share parts with."""
    parts = [{upos, xpos[:2], *tag_parts(xpos), *feats.split("|")} for xpos, upos, feats in tags]
    names = sorted(set().union(*parts))
    return torch.tensor([[name in held for name in names] for held in parts], dtype=torch.float32) / 3


def normalised(rows: Tensor) -> Tensor:
    return rows * ((rows * rows).mean(-1, keepdim=True) + 1e-5).rsqrt()


class Gated(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, 2 * outputs)

    def forward(self, rows: Tensor) -> Tensor:
        values, gates = super().forward(rows).chunk(2, dim=-1)
        return values * functional.relu(gates)


class TagScores(nn.Module):
    def __init__(self, inputs: int, tags: Sequence[Tag]) -> None:
        super().__init__()
        self.register_buffer("parts", parts_matrix(tags))
        self.of_parts, self.own = nn.Linear(inputs, self.parts.shape[1]), nn.Linear(inputs, len(tags))
        for layer in (self.of_parts, self.own):
            nn.init.normal_(layer.weight, std=0.01)

    def folded(self) -> tuple[Tensor, Tensor]:
        return self.own.weight + self.parts @ self.of_parts.weight, self.own.bias + self.parts @ self.of_parts.bias

    def forward(self, rows: Tensor) -> Tensor:
        return functional.linear(rows, *self.folded())


class TreeScores(nn.Module):
    def __init__(self, inputs: int, relations: int) -> None:
        super().__init__()
        self.ends = nn.Linear(inputs, 2 * ARC_WIDTH)
        self.distances = nn.Linear(inputs, 2 * REACH + 1)  # no distance at all stands for the root
        self.relation_in, self.relation_scores = Gated(2 * inputs, 96), nn.Linear(96, relations)

    def forward(self, state: Tensor, heads: Tensor | None) -> dict[str, Tensor]:
        children, parents = self.ends(state).tanh().chunk(2, 2)
        places = torch.arange(state.shape[1], device=state.device)
        offsets, distances = places - places[:, None], self.distances(state)
        by_distance = distances.gather(2, (offsets.clamp(-REACH, REACH) + REACH).expand(len(state), -1, -1))
        arcs = (ARC_SCALE * children @ parents.mT + by_distance).masked_fill(offsets == 0, -1e4)
        arcs = torch.cat([distances[..., REACH, None], arcs], 2)
        heads = arcs.argmax(2) if heads is None else heads.clamp(min=0)
        governors = functional.pad(state, (0, 0, 1, 0)).gather(1, heads[..., None].expand(-1, -1, state.shape[2]))
        relations = self.relation_scores(normalised(self.relation_in(torch.cat([state, governors], 2))))
        return {"head": arcs, "relation": relations}


class Dropout(nn.Module):
    """Cuts its masks from one long random row: drawing new ones would take a third of a step on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.register_buffer("masks", (torch.rand(1 << 25 if DEVICE == "cuda" else 1 << 23) > rate) / (1 - rate), False)

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        start = int(torch.randint(len(self.masks) - rows.numel(), ()))
        return rows * self.masks[start : start + rows.numel()].view(rows.shape)


class Stacked(nn.ModuleList):
    """LSTMs, of which each adds to the states of the one before."""

    def __init__(self, inputs: int, memory: int, depth: int) -> None:
        super().__init__(BothWays(2 * memory if number else inputs, memory) for number in range(depth))

    def forward(self, rows: Tensor, drop: Dropout) -> Tensor:
        first, *others = self
        states = first(drop(rows))
        for layer in others:
            states = states + layer(drop(states))
        return states


class Network(nn.Module):
    """Takes sentences of one length. The parser and the entity recogniser sit on top of the tagger."""

    def __init__(self, features: int, hints: int, memory: int, depth: int, tags: Sequence[Tag], relations: int) -> None:
        super().__init__()
        self.dropout = Dropout(DROPOUT)
        self.embedding = SummedRows(features + 1, EMBEDDING)
        self.hints = nn.Linear(hints, HINTS)
        self.word_in = Gated(EMBEDDING + HINTS, WORD_HIDDEN)
        self.word_out = nn.Linear(WORD_HIDDEN, WIDTH)

        self.context = Stacked(WIDTH, memory, depth)
        self.window = Gated(3 * (WIDTH + 2 * memory), WIDTH)
        self.own = nn.Linear(WIDTH, WIDTH)
        self.refine = Gated(WIDTH, WIDTH)
        self.tag_scores = TagScores(WIDTH, tags)

        self.deep_word = nn.Linear(WORD_HIDDEN, WIDTH)
        self.part_vectors = nn.Linear(self.tag_scores.parts.shape[1], TAG_EMBEDDING, bias=False)
        self.deep = Stacked(2 * WIDTH + 2 * memory + TAG_EMBEDDING, DEEP_MEMORY, DEEP_LAYERS)
        self.entity_in, self.entity_scores = Gated(2 * DEEP_MEMORY + WIDTH, 64), nn.Linear(64, len(ENTITY_TAGS))
        self.tree = TreeScores(2 * DEEP_MEMORY, relations)

    def tag_vectors(self) -> Tensor:
        return normalised(self.part_vectors(self.tag_scores.parts))

    def forward(
        self, rows: Tensor, hints: Tensor, heads: Tensor | None = None, only_tags: bool = False
    ) -> dict[str, Tensor]:
        drop = self.dropout
        known = torch.cat([normalised(self.embedding(rows)), normalised(self.hints(hints))], 2)
        hidden = drop(normalised(self.word_in(drop(known))))
        words = normalised(self.word_out(hidden))
        tokens = torch.cat([words, self.context(words, drop)], 2)
        padded = functional.pad(drop(tokens), (0, 0, 1, 1))
        state = self.own(words) + self.window(torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], 2))
        tags = self.tag_scores(normalised(state + self.refine(normalised(state))))
        if only_tags:
            return {"tag": tags}

        deep_words = normalised(self.deep_word(hidden))
        tag_vectors = functional.embedding(tags.max(2).indices, self.tag_vectors())
        state = drop(self.deep(torch.cat([tokens, deep_words, tag_vectors], 2), drop))
        entities = self.entity_scores(normalised(self.entity_in(torch.cat([state, deep_words], 2))))
        return {"tag": tags, "entity": entities, **self.tree(state, heads)}
