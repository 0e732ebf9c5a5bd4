"""A bidirectional LSTM that trains several times as fast as torch's on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn


class BiLSTM(nn.LSTM):
    def __init__(self, inputs: int, memory: int) -> None:
        super().__init__(inputs, memory, batch_first=True, bidirectional=True)

    def forward(self, rows: Tensor, real: Tensor) -> Tensor:
        """`rows` is [sentence, token, input], and `real` is false for the padding at a sentence's end."""
        return self.by_torch(rows, real) if rows.is_cuda else self._by_steps(rows, real)

    def by_torch(self, rows: Tensor, real: Tensor) -> Tensor:
        packed = rnn.pack_padded_sequence(rows, real.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        return rnn.pad_packed_sequence(super().forward(packed)[0], batch_first=True)[0]

    def _by_steps(self, rows: Tensor, real: Tensor) -> Tensor:
        """Multiplies the inputs of all steps at once, and advances both directions together."""
        # tanh(x) is 2 sigmoid(2x) - 1, so one sigmoid serves all four gates.
        doubled = torch.tensor([1.0, 1, 2, 1]).repeat_interleave(self.hidden_size)
        inputs, recurrent, bias, more_bias = map(torch.stack, zip(*self.all_weights, strict=True))
        weight, bias = (inputs * doubled[:, None]).flatten(0, 1), ((bias + more_bias) * doubled).flatten()
        count, length = real.shape
        steps = torch.arange(length)[:, None]
        # [step, direction, sentence]: the row that is read then, among those of [sentence, token, direction].
        tokens = torch.stack([steps.expand(-1, count), (real.sum(1) - 1 - steps) % length], 1)
        order = (torch.arange(count) * length + tokens) * 2 + torch.arange(2)[:, None]
        gates = functional.linear(rows, weight, bias).view(order.numel(), -1)
        return _Recurrence.apply(gates, recurrent * doubled[:, None], order).view(count, length, -1)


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
    def forward(context: Any, rows: Tensor, weights: Tensor, order: Tensor) -> Tensor:
        gates, inverse = rows.index_select(0, order.flatten()).unflatten(0, order.shape), order.flatten().argsort()
        admitted, kept, new, shown = gates.chunk(4, 3)
        cells, (squashed, states) = gates.new_zeros(len(gates) + 1, *new.shape[1:]), gates.new_empty(2, *new.shape)
        forwards, backwards = weights.mT.contiguous()
        with _exact_products():
            for step, values in enumerate(gates):
                if step:
                    values[0].addmm_(states[step - 1, 0], forwards)
                    values[1].addmm_(states[step - 1, 1], backwards)
                values.sigmoid_()
                cell = torch.mul(kept[step], cells[step], out=cells[step + 1])
                cell.addcmul_(admitted[step], new[step], value=2).sub_(admitted[step])
                tanh = torch.add(cell, cell, out=squashed[step]).sigmoid_()
                torch.mul(shown[step], tanh.add_(tanh).sub_(1), out=states[step])
        context.held = gates, cells, squashed, states, weights, order, inverse
        return states.flatten(0, 2).index_select(0, inverse)

    @staticmethod
    def backward(context: Any, by_rows: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, cells, squashed, states, weights, order, inverse = context.held
        by_states = by_rows.index_select(0, order.flatten()).view(states.shape)
        admitted, kept, new, shown = gates.chunk(4, 3)
        through_state = torch.addcmul(shown, states, squashed, value=-1)
        by_gates = torch.addcmul(gates, gates, gates, value=-1)
        by_gate = by_gates.unflatten(3, (4, -1))
        for gate, factor in enumerate((2 * new - 1, cells[:-1], 2 * admitted, squashed)):
            by_gate[..., gate, :].mul_(factor)
        by_cell, (forwards, backwards) = torch.zeros_like(cells[0]), weights
        into_cell, into_state = by_gate[..., :3, :], by_gate[..., 3, :]
        with _exact_products():
            for step in reversed(range(len(gates))):
                by_cell.addcmul_(by_states[step], through_state[step])
                into_cell[step].mul_(by_cell[:, :, None])
                into_state[step].mul_(by_states[step])
                by_cell.mul_(kept[step])
                if step:
                    by_states[step - 1, 0].addmm_(by_gates[step, 0], forwards)
                    by_states[step - 1, 1].addmm_(by_gates[step, 1], backwards)
        by_weights = [states[:-1, side].flatten(0, 1).T @ by_gates[1:, side].flatten(0, 1) for side in range(2)]
        return by_gates.flatten(0, 2).index_select(0, inverse), torch.stack(by_weights).mT, None
