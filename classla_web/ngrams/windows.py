"""One row per token, holding it and the tokens after it.

Once the rows are sorted, equal n-grams of every order lie together, so one sort serves all orders.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.ngrams import Plan
from classla_web.ngrams.blocks import Block
from classla_web.ngrams.database import NO_TOKEN, Columns, Database

SLICE, COUNT, TEXTS = "slice", "occurrences", "texts"
_WORD_BITS = 64
_TEXT = "text"
_SEEN = "seen"  # how many of its first tokens the row shares with the next one of its text


class Counted(NamedTuple):
    order: int
    columns: Columns  # the slice, the tokens and the counts


def token_columns(order: int) -> list[str]:
    return [f"token{position}" for position in range(order)]


def windows_of(block: Block, ids: NDArray[np.uint32], slice_ids: Mapping[str, int], plan: Plan) -> Columns:
    tokens = ids[block.tokens]
    left_in_sentence = np.repeat(block.sentence_lengths.cumsum(), block.sentence_lengths) - np.arange(len(tokens))
    columns: dict[str, NDArray[Any]] = {
        SLICE: np.repeat(np.array([slice_ids[name] for name in block.slices], np.uint32), block.sizes)
    }
    for position, name in enumerate(token_columns(plan.order)):
        columns[name] = np.where(left_in_sentence > position, np.roll(tokens, -position), np.uint32(NO_TOKEN))
    if plan.text_frequency:
        columns[_TEXT] = np.repeat(block.texts, block.sizes)
    return columns


def in_order(
    database: Database, windows: Iterable[Columns], slice_count: int, largest_id: int, plan: Plan
) -> Iterator[Columns]:
    names = [SLICE, *token_columns(plan.order)]
    keys = _Keys(dict.fromkeys(names, largest_id) | {SLICE: slice_count - 1})

    def sort(batches: Iterable[Columns], *first: str) -> Iterator[Columns]:
        for rows in batches:
            database.append("windows", keys.packed(rows))
        database.derive("sorted", f"FROM windows ORDER BY {', '.join([*first, *keys.words])}", dropping="windows")
        yield from map(keys.unpacked, database.batches("sorted"))
        database.run("DROP TABLE sorted")

    if plan.text_frequency:
        # Sorted within each text first, to mark the one row per text that counts for each n-gram.
        by_text = _with_neighbours(sort(windows, _TEXT), [_TEXT, *names])
        windows = ({name: rows[name] for name in names} | {_SEEN: shared - 2} for rows, shared in by_text)
    return sort(windows)


def count_runs(batches: Iterable[Columns], min_counts: NDArray[np.int64], plan: Plan) -> Iterator[Counted]:
    """Each n-gram is counted at the last row of its run, which may have begun many batches earlier."""
    tokens = token_columns(plan.order)
    carried = {(order, name): 0 for order in range(1, plan.order + 1) for name in (COUNT, TEXTS)}
    for rows, shared in _with_neighbours(batches, [SLICE, *tokens]):
        for order in range(1, plan.order + 1):
            ends = np.flatnonzero(shared <= order)
            weights: dict[str, NDArray[Any]] = {COUNT: np.ones(len(shared), np.int64)}
            if plan.text_frequency:
                weights[TEXTS] = rows[_SEEN] < order
            sums = {}
            for name, weight in weights.items():
                running = weight.cumsum() + carried[order, name]
                sums[name] = np.diff(running[ends], prepend=0)
                carried[order, name] = running[-1] - sums[name].sum()
            is_whole = rows[tokens[order - 1]][ends] != NO_TOKEN
            kept = np.flatnonzero(is_whole & (sums[COUNT] >= min_counts[rows[SLICE][ends]]))
            if len(kept):
                last_rows = ends[kept]
                ngrams = {name: rows[name][last_rows] for name in (SLICE, *tokens[:order])}
                yield Counted(order, ngrams | {name: values[kept] for name, values in sums.items()})


def _with_neighbours(batches: Iterable[Columns], keys: list[str]) -> Iterator[tuple[Columns, NDArray[np.int8]]]:
    """Each batch, and for each row how many leading `keys` the next row shares with it."""
    for rows, following in pairwise(chain(batches, [None])):
        assert rows is not None
        same = np.ones(len(rows[SLICE]), np.bool_)
        shared = np.zeros(len(same), np.int8)
        for key in keys:
            same[:-1] &= rows[key][:-1] == rows[key][1:]
            same[-1] &= following is not None and rows[key][-1] == following[key][0]
            shared += same
        yield rows, shared


class _Field(NamedTuple):
    word: str
    shift: int
    mask: int


class _Keys:
    """Several columns of ids in one 64-bit word, so that the database has less to sort and to spill.

    Sorting by `words` sorts by the columns, in the order of `largest_ids`.
    """

    def __init__(self, largest_ids: Mapping[str, int]) -> None:
        self.words: list[str] = []
        self._fields = {}
        free = 0
        for name, largest in largest_ids.items():
            bits = max(1, largest.bit_length())
            if bits > free:
                self.words.append(f"word{len(self.words)}")
                free = _WORD_BITS
            free -= bits
            self._fields[name] = _Field(self.words[-1], free, (1 << bits) - 1)

    def packed(self, columns: Columns) -> Columns:
        """Other columns pass through."""
        rows = dict(columns)
        for name, (word, shift, _) in self._fields.items():
            shifted = rows.pop(name).astype(np.uint64) << np.uint64(shift)
            rows[word] = rows[word] | shifted if word in rows else shifted
        return rows

    def unpacked(self, columns: Columns) -> Columns:
        return {name: values for name, values in columns.items() if name not in self.words} | {
            name: (columns[word] >> np.uint64(shift)).astype(np.uint32) & np.uint32(mask)
            for name, (word, shift, mask) in self._fields.items()
        }
