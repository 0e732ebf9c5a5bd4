"""The tagger in torch. Every dense layer reads normalised input, so one fixed 8-bit scale fits them all."""

import random

import torch
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.tagger import REACHES

EMBEDDING, WORD_HIDDEN, WIDTH = 64, 256, 128


def normalised(rows: Tensor) -> Tensor:
    return functional.layer_norm(rows, rows.shape[-1:])


def gated(rows: Tensor) -> Tensor:
    values, gates = rows.chunk(2, dim=-1)
    return values * functional.relu(gates)


class Dropout(nn.Module):
    """Cuts its masks from one long random row: drawing new ones would take a third of a step on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.register_buffer("masks", ((torch.rand(1 << 23) > rate) / (1 - rate)).bfloat16(), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        start = random.randrange(len(self.masks) - rows.numel())
        return rows * self.masks[start : start + rows.numel()].view(rows.shape)


class Network(nn.Module):
    def __init__(
        self, features: int, hints: int, conventions: int, tag_parts: Tensor, dropout: float, outside_width: int
    ) -> None:
        """`tag_parts` is [tag, part]: rare tags borrow from the frequent tags that they share parts with."""
        super().__init__()
        self.embedding = nn.EmbeddingBag(features + 1, EMBEDDING, mode="sum", padding_idx=0)
        nn.init.normal_(self.embedding.weight[1:], std=0.02)
        self.hints = nn.Linear(hints, EMBEDDING)
        self.word_in = nn.Linear(2 * EMBEDDING, 2 * WORD_HIDDEN)
        self.word_out = nn.Linear(WORD_HIDDEN, WIDTH)
        # Tells the network whose guidelines a sentence follows. Number 0 adds nothing, so it is not exported.
        self.convention = nn.Embedding(conventions, WIDTH, padding_idx=0)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, 2 * WIDTH) for _ in REACHES)
        self.register_buffer("tag_parts", tag_parts)
        self.part_scores = nn.Linear(WIDTH, tag_parts.shape[1])
        self.tag_scores = nn.Linear(WIDTH, tag_parts.shape[0])
        for head in (self.part_scores, self.tag_scores):
            nn.init.normal_(head.weight, std=0.01)
        self.dropout = Dropout(dropout)
        self.outside = nn.Linear(outside_width, WIDTH) if outside_width else None  # only a teacher has it

    def encode(self, rows: Tensor, hints: Tensor) -> Tensor:
        known = torch.cat([normalised(self.embedding(rows)), normalised(self.hints(hints))], dim=-1)
        return self.word_out(self.dropout(normalised(gated(self.word_in(self.dropout(known))))))

    def head(self) -> tuple[Tensor, Tensor]:
        return (
            self.tag_scores.weight + self.tag_parts @ self.part_scores.weight,
            self.tag_scores.bias + self.tag_parts @ self.part_scores.bias,
        )

    def forward(self, state: Tensor, neighbours: Tensor, outside: Tensor) -> Tensor:
        if self.outside is not None:
            state = state + self.outside(self.dropout(outside))
        for layer, around in zip(self.layers, neighbours % (len(state) + 1), strict=True):
            padded = functional.pad(self.dropout(normalised(state)), (0, 0, 0, 1))
            state = state + gated(layer(padded.index_select(0, around.flatten()).view(len(state), -1)))
        return functional.linear(self.dropout(normalised(state)), *self.head())
