"""Runs the compact models' ONNX graphs.

Their matrix products are in 8-bit integers with fixed scales. That is fast, and it makes a sentence's result
independent of the batch it is in.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from zipfile import ZipFile

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from classla_web.document import Indices

Rows = NDArray[np.uint8]  # a vector for each word or token

ZERO = 128  # among the 8-bit values
ROWS_PER_RUN = 256  # keeps a run's tensors in the processor's cache
LONGEST_PIECE = 128  # a longer sentence is read in pieces, so that time is linear in its length


class Graph:
    def __init__(self, serialised: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # cores are shared out by process
        options.enable_mem_pattern = False  # it would be planned again for each number of rows
        self._session = onnxruntime.InferenceSession(serialised, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    @cached_property
    def width(self) -> int:
        """Of the rows of its first output."""
        return int(self._session.get_outputs()[0].shape[-1])

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        return outputs


def steps_in(archive: ZipFile) -> list[Graph]:
    """For each of its stacked LSTMs, one step in both directions."""
    return [Graph(archive.read(name)) for name in sorted(archive.namelist()) if name.startswith("step-")]


def in_runs(count: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_PER_RUN) for start in range(0, count, ROWS_PER_RUN))


class Pieces:
    """The sentences of a batch, the long ones cut into equal pieces, and the order in which an LSTM reads them."""

    def __init__(self, sentence_ends: NDArray[np.int64]) -> None:
        lengths = np.diff(sentence_ends, prepend=0)
        counts = -(-lengths // LONGEST_PIECE)
        self.sentences: Indices = np.arange(len(lengths)).repeat(counts)
        numbers = np.arange(len(self.sentences)) - (counts.cumsum() - counts)[self.sentences]
        self.starts: Indices = (sentence_ends - lengths)[self.sentences] + (
            numbers * lengths[self.sentences] // counts[self.sentences]
        )
        self.lengths: Indices = np.diff(self.starts, append=sentence_ends[-1])

        # Pieces of like length advance together, the longest first, so that those still running are a prefix.
        self._steps: list[list[int]] = []
        forwards, backwards = [], []
        self._longest_first = np.argsort(-self.lengths)
        for run in in_runs(len(self.starts)):
            starts, sizes = self.starts[self._longest_first[run]], self.lengths[self._longest_first[run]]
            positions = np.arange(sizes[0])[:, None]
            running = positions < sizes
            self._steps.append(running.sum(axis=1).tolist())
            forwards.append((starts + positions)[running])
            backwards.append((starts + sizes - 1 - positions)[running])
        self._orders = np.concatenate(forwards), np.concatenate(backwards)

    def read(self, steps: Sequence[Graph], rows: Rows) -> Rows:
        """Each token's states of bidirectional LSTMs, of which each adds to the states of the one before."""
        states = self._states(steps[0], rows)
        for step in steps[1:]:
            states += self._states(step, states) - np.uint8(ZERO)
        return states

    def _states(self, step: Graph, rows: Rows) -> Rows:
        forwards, backwards = (rows.take(order, axis=0) for order in self._orders)
        found, done = [], 0
        for counts in self._steps:
            shape = counts[0], step.width
            carried = [np.full(shape, ZERO, np.uint8)] * 2 + [np.zeros(shape, np.float32)] * 2
            for count in counts:
                span, done = slice(done, done + count), done + count
                carried = step(forwards[span], backwards[span], *[each[:count] for each in carried])
                found.append(carried[:2])
        states = np.empty((len(rows), 2, step.width), np.uint8)
        for side, parts in enumerate(zip(*found, strict=True)):
            states[self._orders[side], side] = np.concatenate(parts)
        return states.reshape(len(rows), -1)

    def by_length(self) -> Iterator[Indices]:
        """[piece, position]: the tokens of pieces that have one length."""
        lengths = self.lengths[self._longest_first]
        for same in np.split(self._longest_first, np.flatnonzero(np.diff(lengths)) + 1):
            for run in in_runs(len(same)):
                yield self.starts[same[run], None] + np.arange(self.lengths[same[0]])
