"""A bidirectional LSTM that trains twice as fast as torch's on a CPU, by taking its products over all steps at once."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class BothWays(nn.LSTM):
    def __init__(self, inputs: int, memory: int) -> None:
        super().__init__(inputs, memory, batch_first=True, bidirectional=True)

    def forward(self, rows: Tensor) -> Tensor:
        if rows.is_cuda:
            return super().forward(rows)[0]
        # tanh(x) is 2 sigmoid(2x) - 1, so one sigmoid serves all four gates.
        doubled = torch.tensor([1.0, 1, 2, 1]).repeat_interleave(self.hidden_size)
        steps, states = rows.transpose(0, 1).contiguous(), []
        for side, (inputs, recurrent, bias, more_bias) in enumerate(self.all_weights):
            gates = functional.linear(steps.flip(0) if side else steps, inputs * doubled[:, None])
            states.append(_Recurrence.apply(gates + (bias + more_bias) * doubled, recurrent * doubled[:, None]))
        return torch.cat([states[0], states[1].flip(0)], 2).transpose(0, 1)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, gates: Tensor, weights: Tensor) -> Tensor:
        """`gates` is [step, sentence, gate], and is overwritten."""
        gates = gates.data
        admitted, kept, new, shown = gates.chunk(4, 2)
        cells, squashed, states = gates.new_zeros(len(gates) + 1, *new.shape[1:]), *gates.new_empty(2, *new.shape)
        for step, values in enumerate(gates):
            if step:
                values += functional.linear(states[step - 1], weights)
            values.sigmoid_()
            torch.addcmul(kept[step] * cells[step], admitted[step], 2 * new[step] - 1, out=cells[step + 1])
            torch.sigmoid(2 * cells[step + 1], out=squashed[step]).mul_(2).sub_(1)
            torch.mul(shown[step], squashed[step], out=states[step])
        context.held = gates, cells, squashed, states, weights
        return states.clone()

    @staticmethod
    def backward(context: Any, by_states: Tensor) -> tuple[Tensor, Tensor]:
        gates, cells, squashed, states, weights = context.held
        admitted, kept, new, shown = gates.chunk(4, 2)
        through_state = shown * (1 - squashed * squashed)
        by_gates = torch.addcmul(gates, gates, gates, value=-1).unflatten(2, (4, -1))
        for gate, factor in enumerate((2 * new - 1, cells[:-1], 2 * admitted, squashed)):
            by_gates[:, :, gate] *= factor
        by_cell, by_state, transposed = torch.zeros_like(cells[0]), 0, weights.T.contiguous()
        for step in reversed(range(len(gates))):
            by_state = by_state + by_states[step]
            by_cell.addcmul_(by_state, through_state[step])
            by_gates[step, :, :3] *= by_cell[:, None]
            by_gates[step, :, 3] *= by_state
            by_cell *= kept[step]
            by_state = functional.linear(by_gates[step].flatten(1), transposed) if step else 0
        by_gates = by_gates.flatten(2)
        return by_gates, by_gates[1:].flatten(0, 1).T @ states[:-1].flatten(0, 1)
