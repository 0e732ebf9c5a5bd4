"""Batches and optimisers for the small networks."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

MATRIX_RATE, OTHER_RATE, EMBEDDING_RATE, WEIGHT_DECAY = 5e-3, 5e-3, 0.02, 0.05


def alike(kinds: NDArray[np.int64], chosen: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """The chosen sentences, grouped by a number such as their length."""
    ordered = chosen[kinds[chosen].argsort(kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(kinds[ordered])) + 1)


def batches(
    lengths: NDArray[np.int64],
    kinds: NDArray[np.int64],
    weights: NDArray[Any],
    size: int,
    epochs: float,
    seconds: float,
) -> Iterator[tuple[float, NDArray[np.intp]]]:
    """Sentences of one kind and length, with the share of training that is done: of the epochs, or of the time."""
    chance, start = np.random.default_rng(0), time.monotonic()
    for epoch in range(int(np.ceil(epochs))):
        uses = (weights.astype(float) + chance.random(len(weights))).astype(int)
        found = []
        for same in alike(kinds * 1000 + lengths, chance.permutation(np.arange(len(weights)).repeat(uses))):
            tokens = int(lengths[same[0]]) * len(same)
            if chance.random() < 6 * tokens / size:  # a few long sentences would take a whole step, and teach little
                found += np.array_split(same, -(-tokens // size))
        for place, number in enumerate(chance.permutation(len(found))):
            done = max((epoch + place / len(found)) / epochs, (time.monotonic() - start) / seconds)
            if done >= 1:
                print(f"{epoch + place / len(found):.1f} epochs in {time.monotonic() - start:.0f} s", flush=True)
                return
            yield done, found[number]
    print(f"{epochs} epochs in {time.monotonic() - start:.0f} s", flush=True)


class Optimiser:
    """Muon (Jordan et al. 2024) for hidden matrices, Adagrad by rows for the embedding, and AdamW for the rest."""

    def __init__(self, network: nn.Module) -> None:
        named = dict(network.named_parameters())
        self._embedding = named.pop("embedding.weight")
        self._squares = self._embedding.new_zeros(len(self._embedding))
        self._momenta = {
            named.pop(name): torch.zeros_like(weights)
            for name, weights in list(named.items())
            if weights.dim() == 2 and not any(part in name for part in ("scores", "hints", "vectors"))
        }
        self._others = torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
        self._steps = 0

    @torch.no_grad()
    def step(self, done: float) -> None:
        self._steps += 1
        pace = min(self._steps / 60, 1, 1.3 * (1 - done))
        for matrix, momentum in self._momenta.items():
            if matrix.grad is not None:
                update = _orthogonalised(matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.07), 0.93))
                matrix.mul_(1 - pace * MATRIX_RATE * WEIGHT_DECAY)
                matrix.sub_(update, alpha=pace * MATRIX_RATE * 0.2 * max(matrix.shape) ** 0.5)
                matrix.grad = None
        gradient, self._embedding.grad = self._embedding.grad, None
        rows, values = gradient._indices()[0], gradient._values()
        # Old squares fade, or the commonest features would stop learning.
        self._squares[rows] = squares = 0.99 * self._squares[rows] + values.square().mean(1)
        self._embedding.index_add_(0, rows, values * (squares[:, None] + 1e-16).rsqrt(), alpha=-pace * EMBEDDING_RATE)
        self._others.param_groups[0]["lr"] = pace * OTHER_RATE
        self._others.step()
        self._others.zero_grad()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """torch's own Muon does this with a bfloat16 `addmm` that is 100 times slower on Arm."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T.contiguous()).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


class SummedRows(nn.Module):
    """The sum of each token's rows of a table. Row 0 is empty, and the gradient has each row once."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.01 * torch.randn(rows, width))
        self.weight.data[0] = 0

    def forward(self, rows: Tensor) -> Tensor:
        used, places = rows.flatten(0, -2).unique(return_inverse=True)
        table = nn.functional.embedding(used, self.weight, sparse=True, padding_idx=0)
        return nn.functional.embedding_bag(places, table, mode="sum").unflatten(0, rows.shape[:-1])
