"""A small head that copies the tagger's common, easy choices, so that the full head gets only the hard ones."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from classla_web.annotate.compact.network import ZERO, Rows
from classla_web.train.network import Gated, normalised

HIDDEN, TAGS = 64, 191
EPOCHS, TOKENS_PER_STEP, RATE = 5, 1024, 0.01
CHANGED_SHARE = 0.0008  # of the tokens that it is asked about, it may tag so many otherwise than the full head


class Shortcut(nn.Module):
    """Scores each of its tags by the odds that the full head gives it. One without tags never decides."""

    def __init__(self, steps: NDArray[np.float64], tags: list[int]) -> None:
        super().__init__()
        self.steps, self.tags, self.threshold = steps, tags, 0.0
        self.hidden, self.scores = Gated(len(steps), HIDDEN), nn.Linear(HIDDEN, max(len(tags), 1))
        nn.init.constant_(self.scores.bias, -6)

    def forward(self, rows: Tensor) -> Tensor:
        return self.scores(normalised(self.hidden((rows.float() - ZERO) * torch.from_numpy(self.steps).float())))


def fit_shortcut(
    rows: Rows, tags: NDArray[np.intp], held_rows: Rows, held_tags: NDArray[np.intp], steps: NDArray[np.float64]
) -> Shortcut:
    """From tokens' vectors, in 8 bits that are worth `steps`, and the tags that the full head gave them.

    Held-out tokens decide how sure it must be.
    """
    torch.manual_seed(0)
    if len(held_tags) * CHANGED_SHARE < 1:
        return Shortcut(steps, [])
    common = np.argsort(-np.bincount(tags), kind="stable")[:TAGS]
    shortcut, inputs, wanted = Shortcut(steps, common.tolist()), torch.from_numpy(rows), torch.from_numpy(tags)
    columns = torch.from_numpy(common)
    runs = [run for _ in range(EPOCHS) for run in torch.randperm(len(rows)).split(TOKENS_PER_STEP)]
    optimiser = torch.optim.AdamW(shortcut.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    for number, run in enumerate(runs):
        optimiser.param_groups[0]["lr"] = RATE * min(number / 100, 1 - number / len(runs))
        targets = (wanted[run, None] == columns).float()
        functional.binary_cross_entropy_with_logits(shortcut(inputs[run]), targets, reduction="sum").backward()
        optimiser.step()
        optimiser.zero_grad()

    odds, choices = shortcut.requires_grad_(False)(torch.from_numpy(held_rows)).max(1)
    surest, is_changed = odds.argsort(descending=True), columns[choices] != torch.from_numpy(held_tags)
    decided = int((is_changed[surest].cumsum(0) <= CHANGED_SHARE * len(odds)).sum())
    shortcut.threshold = float(odds[surest[decided - 1]])
    return shortcut
