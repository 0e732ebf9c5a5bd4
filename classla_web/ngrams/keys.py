"""Several columns of ids in one 64-bit word, so that the database has less to sort and to spill."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from classla_web.ngrams.database import Columns

_WORD_BITS = 64


class _Field(NamedTuple):
    word: str
    shift: int
    mask: int


class Keys:
    """Sorting by `words` sorts by the columns, in the order of `largest_ids`."""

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
