"""Sorts the lines of a block in bulk, so that ordinary token lines never reach Python code."""

import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.corpus.validate.declaration import Declaration
from classla_web.formats.schema import GLUE
from classla_web.formats.tagsets import SUFFIX_BYTES

_TAB, _LINE_FEED, _SPACE, _AMPERSAND, _HYPHEN, _LESS_THAN = b"\t\n &-<"
_GLUE_TAG = np.frombuffer(f"<{GLUE}/>".encode(), np.uint8)


class Screening(NamedTuple):
    """All fields have one entry per line. A line that is odd in neither way is a faultless token."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    odd_bytes: NDArray[np.bool_]
    odd_shape: NDArray[np.bool_]  # tags among them
    is_glue: NDArray[np.bool_]


def screen(block: bytes, declaration: Declaration) -> Screening:
    data = np.frombuffer(block, np.uint8)
    blanks = np.flatnonzero(data <= _SPACE)
    codes = data.take(blanks)
    is_separator = (codes == _TAB) | (codes == _LINE_FEED)
    separators = blanks.compress(is_separator)
    last_separators = np.flatnonzero(codes.compress(is_separator) == _LINE_FEED)
    ends = separators[last_separators]
    starts = np.concatenate(([0], ends[:-1] + 1))
    is_long = ends - starts > declaration.dialect.max_value_bytes

    odd_bytes = is_long.copy()
    odd_bytes[ends.searchsorted(blanks[~is_separator & (codes != _SPACE)])] = True
    if declaration.is_utf8:
        odd_bytes[_odd_text(block, starts, ends)] = True

    odd_shape = is_long | (data[starts] == _LESS_THAN)
    odd_shape |= _odd_columns(data, separators, last_separators, declaration)
    # Two blanks in a row may be an empty column, an outer space or an empty line.
    odd_shape[ends.searchsorted(blanks[1:][np.diff(blanks) == 1])] = True
    odd_shape[0] |= blanks[0] == 0
    odd_shape[ends.searchsorted(np.flatnonzero(data == _AMPERSAND))] = True
    is_glue = ends - starts == len(_GLUE_TAG)
    is_glue[is_glue] = (data[starts[is_glue, None] + np.arange(len(_GLUE_TAG))] == _GLUE_TAG).all(axis=1)
    return Screening(starts, ends, odd_bytes, odd_shape, is_glue)


def _odd_columns(
    data: NDArray[np.uint8],
    separators: NDArray[np.intp],
    last_separators: NDArray[np.intp],
    declaration: Declaration,
) -> NDArray[np.bool_]:
    count = len(declaration.columns)
    odd: NDArray[np.bool_] = np.diff(last_separators, prepend=-1) != count
    if declaration.suffixed_column:
        columns_after = count - 1 - declaration.columns.index(declaration.suffixed_column)
        column_ends = separators.take(last_separators - columns_after, mode="clip")
        odd |= data.take(column_ends - SUFFIX_BYTES, mode="clip") != _HYPHEN
    return odd


def _odd_text(block: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.intp]:
    """The lines that may be invalid UTF-8 or not NFC; none in a block that is neither."""
    data = np.frombuffer(block, np.uint8)
    try:
        block.decode()
    except UnicodeDecodeError:
        return ends.searchsorted(np.flatnonzero(data >= 0x80))
    # NFC changes only characters whose first byte is 0xCC or more, and no Cyrillic letter (0xD0, 0xD1).
    unusual = data >= 0xCC
    unusual &= (data & 0xFE) != 0xD0
    lines = np.unique(ends.searchsorted(np.flatnonzero(unusual)))
    text = b"\n".join(slices(block, starts[lines], ends[lines])).decode()
    return lines[:0] if unicodedata.is_normalized("NFC", text) else lines


def slices(block: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> list[bytes]:
    return [block[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
