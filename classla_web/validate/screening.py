"""Sorts the lines of a block in bulk, so that ordinary token lines never reach Python code."""

import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.formats.lines import Lines
from classla_web.formats.schema import GLUE
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.validate.declaration import Declaration

_TAB, _LINE_FEED, _SPACE, _AMPERSAND, _HYPHEN, _LESS_THAN = b"\t\n &-<"
_UNUSUAL_FIRST_BYTES = b"\xc0\xc1\xcc\xcd\xce\xcf"  # never valid; combining marks and Greek
_GLUE_TAG = np.frombuffer(f"<{GLUE}/>".encode(), np.uint8)


class Screening(NamedTuple):
    """All fields have one entry per line. A line that is odd in neither way is a faultless token."""

    odd_bytes: NDArray[np.bool_]
    odd_shape: NDArray[np.bool_]  # tags among them
    is_glue: NDArray[np.bool_]


def screen(block: bytes, lines: Lines, declaration: Declaration) -> Screening:
    data, starts, ends = lines.bytes, lines.starts, lines.ends
    blanks = np.flatnonzero(data <= _SPACE)
    codes = data.take(blanks)
    is_separator = (codes == _TAB) | (codes == _LINE_FEED)
    is_long = ends - starts > declaration.dialect.max_value_bytes

    odd_bytes = is_long.copy()
    odd_bytes[ends.searchsorted(blanks[~is_separator & (codes != _SPACE)])] = True
    if declaration.is_utf8:
        odd_bytes[_odd_text(block, lines)] = True

    odd_shape = is_long | (data[starts] == _LESS_THAN)
    odd_shape |= _odd_columns(lines, declaration)
    # Two blanks in a row may be an empty column, an outer space or an empty line.
    odd_shape[ends.searchsorted(blanks[1:][np.diff(blanks) == 1])] = True
    odd_shape[0] |= blanks[0] == 0
    if _AMPERSAND in block:
        odd_shape[ends.searchsorted(np.flatnonzero(data == _AMPERSAND))] = True
    is_glue = ends - starts == len(_GLUE_TAG)
    is_glue[is_glue] = (data[starts[is_glue, None] + np.arange(len(_GLUE_TAG))] == _GLUE_TAG).all(axis=1)
    return Screening(odd_bytes, odd_shape, is_glue)


def _odd_columns(lines: Lines, declaration: Declaration) -> NDArray[np.bool_]:
    count = len(declaration.columns)
    odd: NDArray[np.bool_] = lines.tabs != count - 1
    if declaration.suffixed_column:
        columns_after = count - 1 - declaration.columns.index(declaration.suffixed_column)
        column_ends = lines.separators.take(lines.last_separators - columns_after, mode="clip")
        odd |= lines.bytes.take(column_ends - SUFFIX_BYTES, mode="clip") != _HYPHEN
    return odd


def _odd_text(block: bytes, lines: Lines) -> NDArray[np.intp]:
    """The lines that may be invalid UTF-8 or not NFC; none in a block that is neither."""
    data = lines.bytes
    # Most Latin and Cyrillic letters beyond ASCII are a first byte up to 0xD1 and one more. NFC changes none of them.
    unusual = data.view(np.int8) < -64  # a later byte of a character...
    unusual[1:] ^= data[:-1] >= 0xC0  # ...that follows no first byte, or is missing after one
    unusual |= data > 0xD1
    for first_byte in _UNUSUAL_FIRST_BYTES:
        if first_byte in block:
            unusual |= data == first_byte
    rows = np.unique(lines.ends.searchsorted(np.flatnonzero(unusual)))
    with suppress(UnicodeDecodeError):
        if unicodedata.is_normalized("NFC", lines.joined(rows).decode()):
            return rows[:0]
    return rows
