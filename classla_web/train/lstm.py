"""A bidirectional LSTM that is made to be fast on a CPU, with a backward pass of its own.

Its gates are piecewise linear, and the input gate is also the forget gate (Greff et al. 2017). The cell is then a
weighted mean of values within ±1, so it needs no tanh. A step takes half the time of a standard LSTM's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from classla_web.train.batch import Batch

# Of the input gate, the new value and the output gate. Each is clipped to lie between its floor and 1.
SLOPES, CENTRES, FLOORS = (0.25, 0.8, 0.25), (0.5, 0.0, 0.5), (0.0, -1.0, 0.0)


class BiLSTM(nn.Module):
    def __init__(self, inputs: int, memory: int) -> None:
        super().__init__()
        self.memory, rows = memory, 2 * len(SLOPES) * memory
        self.input_weight, self.state_weight = (
            nn.Parameter(torch.empty(rows, width).uniform_(-(memory**-0.5), memory**-0.5)) for width in (inputs, memory)
        )
        self.bias = nn.Parameter(torch.zeros(rows))

    def folded(self) -> tuple[Tensor, Tensor, Tensor]:
        """[direction, gate, ...]: the weights of input and state, and the bias, that leave only the clipping to do."""
        slopes, centres = (self.bias.new_tensor(each)[:, None] for each in (SLOPES, CENTRES))
        inputs, states, bias = (
            each.unflatten(0, (2, -1, self.memory)) for each in (self.input_weight, self.state_weight, self.bias)
        )
        return inputs * slopes[..., None], states * slopes[..., None], bias * slopes + centres

    def forward(self, rows: Tensor, batch: Batch) -> Tensor:
        """Multiplies the inputs of all steps at once, and advances both directions together."""
        inputs, states, bias = self.folded()
        (count, length), lengths = batch.grid.shape, batch.real.sum(1)
        steps, sides = (torch.arange(size, device=rows.device) for size in (length, 2))
        # [step, direction, sentence]: what is read then, among the gates of [row, direction]. And the reverse.
        backwards = batch.grid.gather(1, (lengths[:, None] - 1 - steps) % length)
        order = torch.stack([batch.grid.T, backwards.T], 1) * 2 + sides[:, None]
        read_at = torch.stack([batch.positions, lengths[batch.sentences] - 1 - batch.positions], 1)
        inverse = (read_at * 2 + sides) * count + batch.sentences[:, None]
        gates = functional.linear(rows, inputs.flatten(0, 2), bias.flatten()).view(inverse.numel(), -1)
        found = _Recurrence.apply(gates, states.flatten(1, 2), order, inverse.flatten(), 2 * batch.size)
        return found.view(len(rows), -1)


@contextmanager
def _exact_products() -> Iterator[None]:
    """A product in bfloat16 has an overhead that a single step does not repay."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Tensor, order: Tensor, inverse: Tensor, real: int) -> Tensor:
        """Only the first `real` rows are of tokens."""
        gates = rows.index_select(0, order.flatten()).unflatten(0, order.shape)
        admitted, new, shown = gates.chunk(3, 3)
        floors = gates.new_tensor(FLOORS).repeat_interleave(new.shape[3])
        ceilings = torch.ones_like(floors)
        cells, states = gates.new_zeros(2, len(gates) + 1, *new.shape[1:])  # before each step, and after the last
        forwards, backwards = weights.mT.contiguous()
        with _exact_products():
            for step, values in enumerate(gates):
                if step:
                    values[0].addmm_(states[step, 0], forwards)
                    values[1].addmm_(states[step, 1], backwards)
                values.clamp_(floors, ceilings)
                cell = torch.lerp(cells[step], new[step], admitted[step], out=cells[step + 1])
                torch.mul(shown[step], cell, out=states[step + 1])
        context.held = gates, floors, cells, states, weights, order, inverse, real
        return states[1:].flatten(0, 2).index_select(0, inverse)

    @staticmethod
    def backward(context: Any, by_rows: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        gates, floors, cells, states, weights, order, inverse, real = context.held
        admitted, new, shown = gates.chunk(3, 3)
        by_states = by_rows.index_select(0, order.flatten()).view(new.shape)
        by_states[order >= real] = 0
        by_gates = (gates - floors).mul_(1 - gates).mul_(1e9).clamp_(0, 1)  # nothing where a gate is clipped
        by_gate = by_gates.unflatten(3, (3, -1))
        for gate, factor in enumerate((new - cells[:-1], admitted, cells[1:])):
            by_gate[..., gate, :].mul_(factor)
        by_cell, (forwards, backwards) = torch.zeros_like(cells[0]), weights
        into_cell, into_state = by_gate[..., :2, :], by_gate[..., 2, :]
        with _exact_products():
            for step in reversed(range(len(gates))):
                by_cell.addcmul_(by_states[step], shown[step])
                into_cell[step].mul_(by_cell[:, :, None])
                into_state[step].mul_(by_states[step])
                by_cell.addcmul_(by_cell, admitted[step], value=-1)
                if step:
                    by_states[step - 1, 0].addmm_(by_gates[step, 0], forwards)
                    by_states[step - 1, 1].addmm_(by_gates[step, 1], backwards)
        by_rows, before = (each.flatten(0, 2).index_select(0, inverse) for each in (by_gates, states))
        by_rows[real:] = 0
        return by_rows, torch.stack([by_rows[side::2].T @ before[side::2] for side in range(2)]), None, None, None
