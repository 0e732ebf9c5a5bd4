"""Turns counted ids into lines. A line is a row of numbered pieces: tokens, groups of digits and labels.

A piece is copied as a cell of fixed width, whose padding the next piece overwrites.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.ngrams import Plan
from classla_web.ngrams.windows import COUNT, SLICE, TEXTS, Counted, token_columns
from classla_web.text.spreadsheets import FORMULA_STARTS, as_cell

_LINES_AT_ONCE = 8192  # their cells stay in the processor's cache
_GROUP = 1000  # numbers are spelt three digits at a time
_CELL = np.dtype("V16")
_ROOM = _CELL.itemsize - 1  # the last byte holds the piece's size, or more than this for a longer one
_PADDING = ord("\n")  # so a line's last piece brings its line end along

Ids = NDArray[Any]
SliceLines = tuple[int, int, list[bytes]]  # the slice's id, the number of its lines, and those lines in runs


def _cells_at(text: NDArray[np.uint8]) -> Ids:
    """A view with the cell that starts at each byte."""
    return np.ndarray(len(text) - _ROOM, _CELL, text.data, strides=(1,))


class LineWriter:
    def __init__(
        self, tokens: Iterable[list[str]], slices: Sequence[str], slice_sizes: Sequence[int], plan: Plan
    ) -> None:
        self._plan = plan
        self._slice_sizes = np.array(slice_sizes)
        text, sizes = bytearray(), list[Ids]()

        def add(pieces: list[str]) -> int:
            """The number of the first."""
            encoded = list(map(str.encode, pieces))
            text.extend(b"".join(encoded))
            sizes.append(np.fromiter(map(len, encoded), np.int64, len(encoded)))
            return sum(map(len, sizes[:-1]))

        self._nothing = add([""])  # so that a token's id is the number of its piece
        for part in tokens:
            add([f"{token} " for token in part])
        self._labels = add([f"{as_cell(name) if plan.guard_formulas else name}\t" for name in slices])
        self._leading_groups = add([f"\t{number}" for number in range(_GROUP)])
        self._inner_groups = add([f"{number:03}" for number in range(_GROUP)])
        self._decimals = add([f".{number:03}" for number in range(_GROUP)])
        self._guard = add(["'"])
        text.extend(bytes(_CELL.itemsize))
        self._text, self._sizes = np.frombuffer(text, np.uint8), np.concatenate(sizes)
        self._starts = self._sizes.cumsum() - self._sizes
        self._cells = _cells_at(self._text)[self._starts]
        cell_bytes = self._cells.view(np.uint8).reshape(-1, _CELL.itemsize)
        cell_bytes[np.arange(_CELL.itemsize) >= self._sizes[:, None]] = _PADDING
        cell_bytes[:, _ROOM] = np.minimum(self._sizes, _ROOM + 1)

    def lines(self, counted: Counted) -> list[SliceLines]:
        columns, last_token = self._pieces(counted)
        slices = counted.columns[SLICE]
        cuts = [0, *(np.flatnonzero(slices[1:] != slices[:-1]) + 1).tolist(), len(slices)]
        found = []
        for start, stop in pairwise(cuts):
            runs = pairwise([*range(start, stop, _LINES_AT_ONCE), stop])
            rows = (np.stack([column[first:end] for column in columns], axis=1) for first, end in runs)
            found.append((int(slices[start]), stop - start, [self._spelt(each, last_token) for each in rows]))
        return found

    def _pieces(self, counted: Counted) -> tuple[list[Ids], int]:
        """The columns of pieces, and which of them is the last token."""
        rows, plan = counted.columns, self._plan
        tokens = [rows[name] for name in token_columns(counted.order)]
        before = [rows[SLICE].astype(np.intp) + self._labels] if plan.slice_column else []
        if plan.guard_formulas:
            initials = self._text[self._starts[tokens[0]]]
            before.append(np.where(np.isin(initials, list(FORMULA_STARTS.encode())), self._guard, self._nothing))
        after = list(self._number(rows[COUNT]))
        if plan.text_frequency:
            after += self._number(rows[TEXTS])
        if plan.per_million:
            rates = np.rint(rows[COUNT] * (1e6 * _GROUP) / self._slice_sizes[rows[SLICE]]).astype(np.int64)
            after += [*self._number(rates // _GROUP), self._decimals + rates % _GROUP]
        return [*before, *tokens, *after], len(before) + len(tokens) - 1

    def _number(self, numbers: Ids) -> Iterator[Ids]:
        if numbers.max() < _GROUP:
            yield self._leading_groups + numbers
            return
        upper, lowest = np.divmod(numbers, _GROUP)
        yield from (np.where(upper > 0, pieces, self._nothing) for pieces in self._number(upper))
        yield lowest + np.where(upper > 0, self._inner_groups, self._leading_groups)

    def _spelt(self, rows: Ids, last_token: int) -> bytes:
        pieces, width = rows.ravel(), rows.shape[1]
        cells = self._cells.take(pieces)
        sizes = cells.view(np.uint8)[_ROOM :: _CELL.itemsize].astype(np.intp)
        long = np.flatnonzero(sizes > _ROOM)
        sizes[long] = self._sizes[pieces[long]]
        sizes[last_token::width] -= 1  # without its space
        sizes[width - 1 :: width] += 1  # with the line end
        offsets = sizes.cumsum()
        text = np.empty(offsets[-1] + _CELL.itemsize, np.uint8)
        offsets -= sizes
        _cells_at(text)[offsets] = cells
        rest = sizes[long] - _ROOM
        within = np.arange(rest.sum()) - np.repeat(rest.cumsum() - rest - _ROOM, rest)
        text[np.repeat(offsets[long], rest) + within] = self._text[np.repeat(self._starts[pieces[long]], rest) + within]
        lines = text[: -_CELL.itemsize]
        # NumPy assigns in order without promising to. Any other order would leave padding behind.
        assert np.count_nonzero(lines == _PADDING) == len(rows)
        return lines.tobytes()
