"""The sentences of one training step, as a row for each token."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from classla_web.train.text import UNLABELLED, Text

BLOCK = 64  # spare rows fill the last block, as a CPU has to prepare each new shape of a product


def in_blocks(indices: Tensor, spare: int) -> Tensor:
    return functional.pad(indices, (0, BLOCK - len(indices) % BLOCK), value=spare)


class Batch:
    """There is always a spare last row. It stands for padding, and for what lies outside a sentence."""

    def __init__(self, text: Text, sentences: NDArray[np.intp], device: str = "cpu") -> None:
        tokens, real = (torch.from_numpy(each).to(device) for each in text.padded(sentences))
        self.size = int(real.sum())
        self.real, self.tokens = real, in_blocks(tokens[real], int(tokens[0, 0]))  # by row: its index in the text
        rows = torch.arange(len(self.tokens), device=device)
        self.is_real, self.spare = rows < self.size, len(rows) - 1
        self.grid = torch.full_like(tokens, self.spare).masked_scatter_(real, rows)  # [sentence, position]: its row
        self.sentences, self.positions = (in_blocks(each, 0) for each in real.nonzero().T)  # by row

    def labels(self, column: Tensor) -> Tensor:
        """By row, from a column of the text."""
        labels = column[self.tokens].long()
        labels[self.size :] = UNLABELLED
        return labels

    def by_sentence(self, rows: Tensor) -> Tensor:
        return rows.index_select(0, self.grid.flatten()).unflatten(0, self.grid.shape)

    def by_row(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.sentences * grid.shape[1] + self.positions)

    def with_neighbours(self, rows: Tensor, chosen: Tensor | slice = slice(None)) -> Tensor:
        """Each chosen row between those of the tokens before and after it."""
        windows = self.by_row(functional.pad(self.grid, (1, 1), value=self.spare).unfold(1, 3, 1))[chosen]
        return (rows * self.is_real[:, None]).index_select(0, windows.flatten()).view(len(windows), -1)
