"""The student in torch. Every dense layer reads bounded or normalised input, so fixed 8-bit scales fit them all."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from classla_web.train.batch import Batch
from classla_web.train.labels import Inventory
from classla_web.train.lstm import BiLSTM
from classla_web.train.optimising import SummedRows
from classla_web.train.recipes import Sizes
from classla_web.train.text import CERTAINTY_LEVELS

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
EMBEDDING, HINTS, WIDTH = 96, 64, 128
TAG_EMBEDDING, ARC_WIDTH, REACH = 64, 96, 16
ARC_SCALE = 0.5


def parts_matrix(parts: Sequence[set[str]]) -> Tensor:
    """[tag, part]: rare tags borrow from the frequent tags that they share parts with."""
    names = sorted(set().union(*parts))
    return torch.tensor([[name in held for name in names] for held in parts], dtype=torch.float32) / 3


def normalised(rows: Tensor) -> Tensor:
    return rows * ((rows * rows).mean(-1, keepdim=True) + 1e-5).rsqrt()


def two_best(values: Tensor) -> Tensor:
    """Each token's likeliest label, its second, and the second's chance against the first."""
    best, first = values.max(-1, keepdim=True)
    next_best, second = values.scatter(-1, first, -1e9).max(-1, keepdim=True)
    return torch.cat([first, second, (2 * CERTAINTY_LEVELS * (next_best - best).sigmoid()).round().long()], -1).short()


class Gated(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, 2 * outputs)

    def forward(self, rows: Tensor) -> Tensor:
        values, gates = super().forward(rows).chunk(2, dim=-1)
        return values * functional.relu(gates)


class TagScores(nn.Module):
    def __init__(self, inputs: int, parts: Sequence[set[str]]) -> None:
        super().__init__()
        self.register_buffer("parts", parts_matrix(parts))
        self.of_parts, self.own = nn.Linear(inputs, self.parts.shape[1]), nn.Linear(inputs, len(parts))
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

    def forward(self, state: Tensor, batch: Batch, heads: Tensor | None) -> dict[str, Tensor]:
        children, parents = batch.by_sentence(self.ends(state).tanh()).chunk(2, 2)
        indices = torch.arange(batch.grid.shape[1], device=state.device)
        offsets, distances = indices - batch.positions[:, None], self.distances(state)
        by_distance = distances.gather(1, offsets.clamp(-REACH, REACH) + REACH)
        arcs = ARC_SCALE * batch.by_row(children @ parents.mT) + by_distance
        arcs = arcs.masked_fill((offsets == 0) | ~batch.real[batch.sentences], -1e4)
        arcs = torch.cat([distances[:, REACH, None], arcs], 1)
        heads = arcs.argmax(1) if heads is None else heads.clamp(min=0)
        governors = state.index_select(0, batch.grid[batch.sentences, heads - 1]) * (heads > 0)[:, None]
        relations = self.relation_scores(normalised(self.relation_in(torch.cat([state, governors], 1))))
        return {"head": arcs, "relation": relations}


class Dropout(nn.Module):
    """Cuts its masks from one long random row: drawing new ones would take a third of a step on a CPU."""

    def __init__(self, rate: float, device: str = DEVICE) -> None:
        super().__init__()
        self.register_buffer("masks", (torch.rand(1 << 25 if device == "cuda" else 1 << 23) > rate) / (1 - rate), False)

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        start = int(torch.randint(len(self.masks) - rows.numel(), ()))
        return rows * self.masks[start : start + rows.numel()].view(rows.shape)


class Stacked(nn.ModuleList):
    """LSTMs, of which each adds to the states of the one before."""

    def __init__(self, inputs: int, memory: int, depth: int) -> None:
        super().__init__(BiLSTM(2 * memory if number else inputs, memory) for number in range(depth))

    def forward(self, rows: Tensor, batch: Batch, drop: Dropout) -> Tensor:
        first, *others = self
        states = first(drop(rows), batch)
        for layer in others:
            states = states + layer(drop(states), batch)
        return states


class Network(nn.Module):
    """The parser and the entity recogniser sit on top of the tagger."""

    def __init__(self, features: int, hints: int, sizes: Sizes, labels: Inventory, dropout: float = 0) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.embedding = SummedRows(features + 1, EMBEDDING)
        self.hints = nn.Linear(hints, HINTS) if hints else None
        self.word_in = Gated(EMBEDDING + HINTS * bool(hints), sizes.word)
        self.word_out = nn.Linear(sizes.word, WIDTH)

        self.context = Stacked(WIDTH, sizes.memory, sizes.depth)
        self.window = Gated(3 * (WIDTH + 2 * sizes.memory), WIDTH)
        self.own = nn.Linear(WIDTH, WIDTH)
        self.refine = Gated(WIDTH, WIDTH)
        self.tag_scores = TagScores(WIDTH, labels.tag_parts())

        self.has_trees, self.has_entities = bool(labels.relations), bool(labels.entities)
        states = 2 * sizes.parser_memory
        if self.has_trees or self.has_entities:
            self.deep_word = nn.Linear(sizes.word, WIDTH)
            self.part_vectors = nn.Linear(self.tag_scores.parts.shape[1], TAG_EMBEDDING, bias=False)
            self.deep = Stacked(2 * WIDTH + 2 * sizes.memory + TAG_EMBEDDING, sizes.parser_memory, sizes.parser_depth)
        if self.has_entities:
            self.entity_in, self.entity_scores = Gated(states + WIDTH, 64), nn.Linear(64, len(labels.entities))
        if self.has_trees:
            self.tree = TreeScores(states, len(labels.relations))

    def tag_vectors(self) -> Tensor:
        return normalised(self.part_vectors(self.tag_scores.parts))

    def forward(
        self, rows: Tensor, hints: Tensor, batch: Batch, unsettled: Tensor, labels: dict[str, Tensor], only_tags: bool
    ) -> dict[str, Tensor]:
        """Scores by layer. Tags are scored in the rows `unsettled` alone, and the others have those of `labels`."""
        drop = self.dropout
        known = normalised(self.embedding(rows))
        if self.hints:
            known = torch.cat([known, normalised(self.hints(hints))], 1)
        hidden = drop(normalised(self.word_in(drop(known))))
        words = normalised(self.word_out(hidden))
        tokens = torch.cat([words, self.context(words, batch, drop)], 1)
        state = self.own(words.index_select(0, unsettled)) + self.window(batch.with_neighbours(drop(tokens), unsettled))
        found = {"tag": self.tag_scores(normalised(state + self.refine(normalised(state))))}
        if only_tags or not (self.has_trees or self.has_entities):
            return found

        deep_words = normalised(self.deep_word(hidden))
        tags = labels["tag"].index_put((unsettled,), found["tag"].max(1).indices)
        tag_vectors = functional.embedding(tags, self.tag_vectors())
        state = drop(self.deep(torch.cat([tokens, deep_words, tag_vectors], 1), batch, drop))
        if self.has_entities:
            found["entity"] = self.entity_scores(normalised(self.entity_in(torch.cat([state, deep_words], 1))))
        if self.has_trees:
            found |= self.tree(state, batch, labels["head"])
        return found
