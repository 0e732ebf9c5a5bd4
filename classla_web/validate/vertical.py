"""Follows one vertical file from its first line to its last, in blocks. Ordinary lines never reach Python code."""

import unicodedata
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from classla_web.formats.lines import Lines
from classla_web.formats.schema import GLUE
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.validate.declaration import Declaration
from classla_web.validate.faults import Finding, Kind, Validation
from classla_web.validate.one_line import (
    Role,
    check_bytes,
    check_sets,
    check_token,
    ignores_glue,
    looks_like_token,
    read_markup,
    shapes,
)

_MAX_LINE_BYTES = 1 << 22
_SAMPLE_LINES = 500
_MAX_INFERRED_COLUMNS = 1000
_MAX_CACHED_SHAPES = 1000
_MAX_CACHED_SHAPE_BYTES = 300
_UNKNOWN = -1

_TAB, _LINE_FEED, _SPACE, _AMPERSAND, _HYPHEN, _LESS_THAN = b"\t\n &-<"
_UNUSUAL_FIRST_BYTES = b"\xc0\xc1\xcc\xcd\xce\xcf"  # never valid; combining marks and Greek
_GLUE_TAG = np.frombuffer(f"<{GLUE}/>".encode(), np.uint8)

_OPENS, _CLOSES, _EMPTY = map(int, (Role.OPENS, Role.CLOSES, Role.EMPTY))

_BLOCK_BYTES = 1 << 19
# Once it has freed a buffer this large, malloc stops handing each block's arrays back to the system.
_READ_BYTES = 1 << 22


class VerticalCheck:
    """Checks a file on creation. `tokens` and `count` then give its sizes."""

    def __init__(self, path: Path, declaration: Declaration, validation: Validation) -> None:
        self.tokens = 0
        self._declaration = declaration
        self._report = partial(validation.add, path)
        self._effects: dict[bytes, int] = {}  # by the shape of a faultless line
        self._regions: dict[str, Regions] = {}

        for first_line, block in read_blocks(path, _MAX_LINE_BYTES, validation):
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n")
            if first_line == 1:
                block = self._without_byte_order_mark(block)
            if not self.tokens:
                self._check_sample(first_line, block)
            self._check_block(first_line, block)
        for regions in self._regions.values():
            regions.finish()

    def count(self, structure: str) -> int:
        return self._regions[structure].count if structure in self._regions else 0

    def _report_all(self, line: int, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._report(line, finding)

    def _without_byte_order_mark(self, block: bytes) -> bytes:
        if block.startswith(BOM_UTF8) and not self._declaration.is_cwb:
            problem = "after a byte-order mark, Manatee stores a tag as a token"
            self._report(1, Finding(Kind.BYTE_ORDER_MARK, problem))
        return block.removeprefix(BOM_UTF8)

    def _check_sample(self, first_line: int, block: bytes) -> None:
        declaration = self._declaration
        lines = block.split(b"\n", _SAMPLE_LINES)[:-1]
        indices = [index for index, line in enumerate(lines) if looks_like_token(line)]
        sample = [lines[index] for index in indices]
        declaration.columns = declaration.columns or _infer_columns(sample)
        for index, finding in check_sets(sample, declaration):
            self._report(first_line + indices[index], finding)
        if not declaration.is_utf8 and not block.isascii():
            with suppress(UnicodeDecodeError):
                block.decode()
                self._report(0, Finding(Kind.ENCODING, "the file is UTF-8, but another encoding is declared"))

    def _check_block(self, first_line: int, block: bytes) -> None:
        lines = Lines(block)
        starts, ends = lines.starts, lines.ends
        odd_bytes, odd_shape, is_glue = screen(block, lines, self._declaration)
        for index in np.flatnonzero(odd_bytes).tolist():
            line = block[starts[index] : ends[index]]
            self._report_all(first_line + index, check_bytes(line, self._declaration))

        ignored = is_glue & ignores_glue(self._declaration)
        indices = np.flatnonzero(odd_shape & ~ignored)
        line_shapes = shapes(lines.joined(indices))
        effects = np.fromiter(map(self._effects.get, line_shapes, repeat(_UNKNOWN)), np.intp, len(indices))
        for at in np.flatnonzero(effects == _UNKNOWN).tolist():
            index, shape = int(indices[at]), line_shapes[at]
            known = self._effects.get(shape)
            line = block[starts[index] : ends[index]]
            effects[at] = self._read(first_line + index, line, shape) if known is None else known

        structures, roles = np.divmod(effects, len(Role))
        no_tokens = ignored.copy()
        no_tokens[indices] = roles != Role.TOKEN
        not_counted = np.flatnonzero(no_tokens)
        positions = self.tokens + indices - not_counted.searchsorted(indices)
        for number, regions in enumerate(self._regions.values(), 1):
            own = np.flatnonzero(structures == number)
            regions.follow(roles[own], first_line + indices[own], positions[own])
        self.tokens += len(ends) - len(not_counted)

    def _read(self, number: int, line: bytes, shape: bytes) -> int:
        """The line's effect: its role, and the index of its structure among the regions, from 1."""
        markup = read_markup(line, self._declaration)
        if markup is None:
            self._report_all(number, check_token(line, self._declaration))
            return Role.TOKEN
        self._report_all(number, markup.findings)
        effect = int(markup.role)
        if markup.name:
            if markup.name not in self._regions:
                self._regions[markup.name] = Regions(markup.name, self._declaration, self._report)
            effect += len(Role) * (list(self._regions).index(markup.name) + 1)
        if not markup.findings and len(shape) <= _MAX_CACHED_SHAPE_BYTES:
            if len(self._effects) == _MAX_CACHED_SHAPES:
                self._effects.clear()
            self._effects[shape] = effect
        return effect


def _infer_columns(sample: list[bytes]) -> list[str]:
    """As many as most lines have, less those at the end that are always empty."""
    usual = mode([line.count(b"\t") for line in sample] or [0])
    filled = max([line.rstrip().count(b"\t") for line in sample], default=0)
    return [f"column {index + 1}" for index in range(min(usual, filled, _MAX_INFERRED_COLUMNS) + 1)]


def check_size(path: Path, tokens: int, declaration: Declaration, validation: Validation) -> None:
    if declaration.max_tokens and tokens > declaration.max_tokens:
        problem = f"{declaration.engine} stops at {declaration.max_tokens:,} of these {tokens:,} tokens"
        validation.add(path, 0, Finding(Kind.CORPUS_SIZE, problem))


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


class Regions:
    """Each tag comes with its line, and with its position: the number of tokens before it."""

    def __init__(self, name: str, declaration: Declaration, report: Callable[[int, Finding], None]) -> None:
        self.count = 0
        self._name = name
        self._declaration = declaration
        self._structure = declaration.structures[name]
        self._report = report
        self._open: list[tuple[int, int]] = []
        self._empty_line, self._empty_position = 0, -1  # of the last region without tokens

    def follow(self, roles: NDArray[np.intp], lines: NDArray[np.intp], positions: NDArray[np.intp]) -> None:
        """A block's tags of this structure, in order."""
        opens = np.flatnonzero(roles == _OPENS)
        # Mostly, regions with tokens follow each other. Then all but the first and the last need only be counted.
        indices: Iterable[int] = range(len(roles))
        if len(opens) > 2:
            first, last = int(opens[0]), int(opens[-1])
            starts, ends = slice(first, last, 2), slice(first + 1, last + 1, 2)
            is_plain = (roles[starts] == _OPENS) & (roles[ends] == _CLOSES) & (positions[starts] < positions[ends])
            if is_plain.all():
                self.count += len(opens) - 2
                indices = chain(range(first + 2), range(last, len(roles)))
        methods = {_OPENS: self._open_one, _CLOSES: self._close, _EMPTY: self._open_and_close}
        for index in indices:
            methods[int(roles[index])](int(lines[index]), int(positions[index]))

    def _open_one(self, line: int, position: int) -> None:
        self.count += 1
        if len(self._open) == self._structure.max_depth:
            problem = f"this <{self._name}> is open when another opens on line {line}, so one is cut or lost"
            self._report(self._open.pop()[0], Finding(Kind.UNCLOSED_STRUCTURE, problem))
        if position == self._empty_position:
            self._report_dropped(self._empty_line)
        self._open.append((line, position))

    def _close(self, line: int, position: int) -> None:
        if not self._open:
            self._report(line, Finding(Kind.UNOPENED_STRUCTURE, f"</{self._name}> closes nothing"))
            return
        opening_line, start = self._open.pop()
        if start == position:
            if self._declaration.is_cwb:
                self._report_dropped(opening_line)
            else:
                self._remember_empty(opening_line, position)

    def _open_and_close(self, line: int, position: int) -> None:
        self._open_one(line, position)
        if not self._structure.counts_depth:
            self._open.pop()
            self._remember_empty(line, position)

    def finish(self) -> None:
        for line, _ in self._open:
            self._report(line, Finding(Kind.UNCLOSED_STRUCTURE, f"this <{self._name}> is never closed"))

    def _remember_empty(self, line: int, position: int) -> None:
        """The engine keeps such a region, unless another opens at the same position."""
        if self._structure.max_depth == 1:
            self._empty_line, self._empty_position = line, position

    def _report_dropped(self, line: int) -> None:
        problem = f"{self._declaration.engine} drops this <{self._name}>, which has no tokens"
        self._report(line, Finding(Kind.EMPTY_STRUCTURE, problem))


def read_blocks(path: Path, max_line_bytes: int, validation: Validation) -> Iterator[tuple[int, bytes]]:
    """Blocks of whole lines, each with the number of its first line. Overlong lines are cut and reported."""
    number = 1
    rest = b""
    for data in _read(path, validation):
        if len(rest) > max_line_bytes:
            rest = rest[: max_line_bytes + 1]
            if (end := data.find(b"\n")) < 0:
                continue
            data = data[end:]
            validation.add(path, number, Finding(Kind.LONG_LINE, f"the line exceeds {max_line_bytes:,} bytes"))
        end = data.rfind(b"\n") + 1
        if end:
            block, rest = rest + memoryview(data)[:end], data[end:]
            yield number, block
            number += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # faster than bytes.count
        else:
            rest += data


def _read(path: Path, validation: Validation) -> Iterator[bytes]:
    """The file's content, with a final line feed."""
    last = b"\n"
    try:
        with xopen(str(path), "rb", threads=0) as stream:
            while data := stream.read(_READ_BYTES):
                for start in range(0, len(data), _BLOCK_BYTES):
                    yield (last := data[start : start + _BLOCK_BYTES])
    except Exception as error:  # each decompressor raises classes of its own
        validation.add(path, 0, Finding(Kind.UNREADABLE, f"the file is damaged or cut short ({error})"))
        return
    if not last.endswith(b"\n"):
        yield b"\n"
