"""Sorts the lines of a block in bulk, so that ordinary token lines never reach Python code."""

import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.corpus.validate.declaration import Declaration
from classla_web.formats.tagsets import SUFFIX_BYTES

_TAB, _LINE_FEED, _SPACE, _AMPERSAND, _HYPHEN, _LESS_THAN = b"\t\n &-<"
# In UTF-8, the characters that NFC can change start here; of them, Cyrillic letters need no look.
_FIRST_COMBINING_LEAD, _CYRILLIC_LEAD = 0xCC, 0xD0


class Screening(NamedTuple):
    """All fields have one entry per line. A line in neither mask is a faultless token."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    odd_bytes: NDArray[np.bool_]
    odd_shape: NDArray[np.bool_]  # tags among them


def screen(block: bytes, declaration: Declaration) -> Screening:
    data = np.frombuffer(block, np.uint8)
    blanks = np.flatnonzero(data <= _SPACE)
    codes = data[blanks]
    ends = blanks[codes == _LINE_FEED]
    starts = np.concatenate(([0], ends[:-1] + 1))
    is_separator = (codes == _TAB) | (codes == _LINE_FEED)
    is_long = ends - starts > declaration.dialect.max_value_bytes

    odd_bytes = is_long.copy()
    odd_bytes[ends.searchsorted(blanks[~is_separator & (codes != _SPACE)])] = True
    if declaration.is_utf8:
        odd_bytes[_lines_to_decode(block, starts, ends)] = True

    odd_shape = is_long | (data[starts] == _LESS_THAN) | _odd_columns(data, blanks[is_separator], declaration)
    # Two blanks in a row may be an empty column, an outer space or an empty line.
    odd_shape[ends.searchsorted(blanks[np.diff(blanks, prepend=-1) == 1])] = True
    odd_shape[ends.searchsorted(np.flatnonzero(data == _AMPERSAND))] = True
    return Screening(starts, ends, odd_bytes, odd_shape)


def _odd_columns(
    data: NDArray[np.uint8], separators: NDArray[np.intp], declaration: Declaration
) -> NDArray[np.bool_]:
    line_ends = np.flatnonzero(data[separators] == _LINE_FEED)
    count = len(declaration.columns)
    odd: NDArray[np.bool_] = np.diff(line_ends, prepend=-1) != count
    if declaration.suffixed_column:
        columns_after = count - 1 - declaration.columns.index(declaration.suffixed_column)
        column_ends = separators.take(line_ends - columns_after, mode="clip")
        odd |= data.take(column_ends - SUFFIX_BYTES, mode="clip") != _HYPHEN
    return odd


def _lines_to_decode(block: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.intp]:
    """Lines that may be invalid UTF-8 or not NFC; none at all in a block that is neither."""
    data = np.frombuffer(block, np.uint8)
    try:
        block.decode()
    except UnicodeDecodeError:
        return np.unique(ends.searchsorted(np.flatnonzero(data >= 0x80)))
    unusual = np.flatnonzero((data >= _FIRST_COMBINING_LEAD) & ((data & 0xFE) != _CYRILLIC_LEAD))
    lines = np.unique(ends.searchsorted(unusual))
    text = b"\n".join(slices(block, starts[lines], ends[lines])).decode()
    return lines[:0] if unicodedata.is_normalized("NFC", text) else lines


def slices(block: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> list[bytes]:
    return [block[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
