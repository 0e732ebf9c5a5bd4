"""Batches and optimisers for the small networks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

MATRIX_RATE, OTHER_RATE, EMBEDDING_RATE, WEIGHT_DECAY = 5e-3, 5e-3, 0.02, 0.05
WARM_UP_STEPS = 60
_BLOCK_ROWS = 64


def padded_batches(chosen: NDArray[np.intp], lengths: NDArray[Any], size: int) -> list[NDArray[np.intp]]:
    """Cuts sentences, in their order, into runs that have at most `size` tokens with their padding."""
    cuts, first, longest = [], 0, 0
    for index, length in enumerate(lengths[chosen].tolist()):
        longest = max(longest, length)
        if (index + 1 - first) * longest > size and index > first:
            cuts.append(index)
            first, longest = index, length
    return np.split(chosen, cuts) if len(chosen) else []


def batches(
    lengths: NDArray[np.int64], weights: NDArray[Any], size: int, kinds: NDArray[np.intp] | None = None, seed: int = 0
) -> Iterator[tuple[float, NDArray[np.intp]]]:
    """Without end: the share of an epoch that a batch is, and its sentences, of one kind and a like length."""
    chance = np.random.default_rng(seed)
    for _ in count():
        chosen = np.arange(len(weights)).repeat((weights.astype(float) + chance.random(len(weights))).astype(int))
        chosen = chosen[(lengths[chosen] * chance.uniform(0.93, 1.07, len(chosen))).argsort()]
        groups = [chosen] if kinds is None else [chosen[kinds[chosen] == kind] for kind in np.unique(kinds)]
        found = [batch for group in groups for batch in padded_batches(group, lengths, size)]
        yield from ((1 / len(found), found[number]) for number in chance.permutation(len(found)))


class Optimiser:
    """Muon (Jordan et al. 2024) for hidden matrices, Adagrad by rows for the embedding, and AdamW for the rest."""

    def __init__(self, network: nn.Module) -> None:
        named = dict(network.named_parameters())
        self._embedding = named.pop("embedding.weight")
        self._squares = self._embedding.new_zeros(len(self._embedding))
        self._matrices = [
            named.pop(name)
            for name, weights in list(named.items())
            if weights.dim() == 2 and not any(part in name for part in ("scores", "hints", "vectors"))
        ]
        self._momenta = list(map(torch.zeros_like, self._matrices))
        self._others = torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
        self._steps = 0

    def state_dict(self) -> dict[str, Any]:
        return {"own": (self._squares, self._momenta, self._steps), "others": self._others.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._squares, self._momenta, self._steps = state["own"]
        self._others.load_state_dict(state["others"])

    def step(self, done: float) -> None:
        """`done` is the share of training that is over."""
        self._steps += 1
        pace = min(self._steps / WARM_UP_STEPS, 1, 1.3 * (1 - done))
        with torch.no_grad():
            self._step_matrices(pace * MATRIX_RATE)
            gradient, self._embedding.grad = self._embedding.grad, None
            rows, values = gradient._indices()[0], gradient._values()
            # Old squares fade, or the commonest features would stop learning.
            self._squares[rows] = squares = 0.99 * self._squares[rows] + values.square().mean(1)
            self._embedding.index_add_(0, rows, values * (-pace * EMBEDDING_RATE * (squares[:, None] + 1e-16).rsqrt()))
        self._others.param_groups[0]["lr"] = pace * OTHER_RATE
        self._others.step()
        self._others.zero_grad()

    def _step_matrices(self, rate: float) -> None:
        """Each block of rows is orthogonalised alone: that learns as well, at a fraction of the cost."""
        by_shape = defaultdict(list)
        for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
            if matrix.grad is not None:
                blocks = next(n for n in count(-(-len(matrix) // _BLOCK_ROWS)) if len(matrix) % n == 0)
                update = matrix.grad.lerp_(momentum.lerp_(matrix.grad, 0.07), 0.93).unflatten(0, (blocks, -1))
                by_shape[update.shape[1:]].append((matrix, update))
                matrix.grad = None
        for shape, pairs in by_shape.items():
            matrices, updates = zip(*pairs, strict=True)
            updates = _orthogonalised(torch.cat(updates)).split(list(map(len, updates)))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * WEIGHT_DECAY).sub_(update.flatten(0, 1), alpha=rate * 0.2 * max(shape) ** 0.5)


def _orthogonalised(blocks: Tensor) -> Tensor:
    """torch's own Muon does this with a bfloat16 `addmm` that is 100 times slower on Arm."""
    if blocks.shape[1] > blocks.shape[2]:
        return _orthogonalised(blocks.mT.contiguous()).mT
    blocks = blocks / (blocks.square().sum((1, 2), keepdim=True).sqrt() + 1e-9)
    for _ in range(4):
        gram = blocks @ blocks.mT
        factor = (gram @ gram).mul_(2.0315).sub_(gram, alpha=4.775)
        factor.diagonal(dim1=1, dim2=2).add_(3.4445)
        blocks = factor @ blocks
    return blocks


class SummedRows(nn.Module):
    """The sum of each token's rows of a table. Row 0 is empty, and the gradient has each row once."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.01 * torch.randn(rows, width))
        self.weight.data[0] = 0

    def forward(self, rows: Tensor) -> Tensor:
        bags = rows.flatten(0, -2)
        used, indices = bags[bags > 0].unique(return_inverse=True)
        table, sizes = nn.functional.embedding(used, self.weight, sparse=True), (bags > 0).sum(1)
        sums = nn.functional.embedding_bag(indices, table, sizes.cumsum(0) - sizes, mode="sum")
        return sums.unflatten(0, rows.shape[:-1])
