"""Turns counted ids into lines. A line is a row of numbered pieces, and all their bytes are copied at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.ngrams.plan import Plan
from classla_web.ngrams.windows import COUNT, SLICE, TEXTS, Counted, token_columns
from classla_web.spreadsheets import FORMULA_STARTS, as_cell

_LINES_AT_ONCE = 4096  # their byte offsets stay in the processor's cache
_GROUP = 1000  # numbers are spelt three digits at a time

Ids = NDArray[Any]


class LineWriter:
    def __init__(
        self, tokens: Iterable[list[str]], slices: Sequence[str], slice_sizes: Sequence[int], plan: Plan
    ) -> None:
        self._plan = plan
        self._slice_sizes = np.array(slice_sizes)
        self._text = bytearray()
        self._sizes: list[Ids] = []
        self._nothing = self._add([""])  # so that a token's id is the number of its piece
        for part in tokens:
            self._add([f" {token}" for token in part])
        self._labels = self._add([f"{as_cell(name) if plan.guard_formulas else name}\t" for name in slices])
        self._leading_groups = self._add([f"\t{number}" for number in range(_GROUP)])
        self._inner_groups = self._add([f"{number:03}" for number in range(_GROUP)])
        self._decimals = self._add([f".{number:03}" for number in range(_GROUP)])
        self._guard, self._line_end = self._add(["'"]), self._add(["\n"])
        self._bytes = np.frombuffer(self._text, np.uint8)
        sizes = np.concatenate(self._sizes)
        self._spans = np.stack([sizes.cumsum() - sizes, sizes], axis=1)
        self._sizes.clear()

    def _add(self, pieces: list[str]) -> int:
        """The number of the first."""
        encoded = [piece.encode() for piece in pieces]
        self._text += b"".join(encoded)
        self._sizes.append(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        return sum(map(len, self._sizes[:-1]))

    def lines(self, counted: Counted) -> list[tuple[int, int, bytes]]:
        """For each slice in turn: its id, how many lines it has, and those lines."""
        pieces, first_token = self._pieces(counted)
        slices = counted.columns[SLICE]
        cuts = [0, *(np.flatnonzero(slices[1:] != slices[:-1]) + 1).tolist(), len(slices)]
        return [
            (int(slices[start]), stop - start, b"".join(self._spelt(pieces[start:stop], first_token)))
            for start, stop in pairwise(cuts)
        ]

    def _pieces(self, counted: Counted) -> tuple[Ids, int]:
        """A row for each line, and the column of the first token."""
        rows, plan = counted.columns, self._plan
        tokens = [rows[name] for name in token_columns(counted.order)]
        before = [rows[SLICE].astype(np.intp) + self._labels] if plan.slice_column else []
        if plan.guard_formulas:
            initials = self._bytes[self._spans[tokens[0], 0] + 1]
            before.append(np.where(np.isin(initials, list(FORMULA_STARTS.encode())), self._guard, self._nothing))
        after = list(self._number(rows[COUNT]))
        if plan.text_frequency:
            after += self._number(rows[TEXTS])
        if plan.per_million:
            rates = np.rint(rows[COUNT] * (1e6 * _GROUP) / self._slice_sizes[rows[SLICE]]).astype(np.int64)
            after += [*self._number(rates // _GROUP), self._decimals + rates % _GROUP]
        after.append(np.full(len(tokens[0]), self._line_end))
        return np.stack([*before, *tokens, *after], axis=1), len(before)

    def _number(self, numbers: Ids) -> Iterator[Ids]:
        for power in reversed(range((len(str(numbers.max())) + 2) // 3)):
            upper = numbers // _GROUP**power
            pieces = np.where(upper < _GROUP, self._leading_groups + upper, self._inner_groups + upper % _GROUP)
            yield np.where(upper > 0, pieces, self._nothing) if power else pieces

    def _spelt(self, pieces: Ids, first_token: int) -> Iterator[bytes]:
        for start in range(0, len(pieces), _LINES_AT_ONCE):
            spans = self._spans.take(pieces[start : start + _LINES_AT_ONCE], axis=0)
            spans[:, first_token] += (1, -1)  # without its space
            starts, sizes = spans.reshape(-1, 2).T
            offsets = np.repeat(starts + sizes - sizes.cumsum(), sizes)
            offsets += np.arange(len(offsets))
            yield self._bytes.take(offsets).tobytes()
