"""Follows one vertical file from its first line to its last."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import repeat
from pathlib import Path
from statistics import mode

import numpy as np

from classla_web.formats.lines import Lines
from classla_web.validate.declaration import Declaration
from classla_web.validate.faults import Finding, Kind, Validation
from classla_web.validate.lines import read_blocks
from classla_web.validate.markup import Role, ignores_glue, looks_like_token, read_markup, shapes
from classla_web.validate.regions import Regions
from classla_web.validate.screening import screen
from classla_web.validate.values import check_bytes, check_sets, check_token

_MAX_LINE_BYTES = 1 << 22
_SAMPLE_LINES = 500
_MAX_INFERRED_COLUMNS = 1000
_MAX_CACHED_SHAPES = 1000
_MAX_CACHED_SHAPE_BYTES = 300
_UNKNOWN = -1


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
        for place in np.flatnonzero(effects == _UNKNOWN).tolist():
            index, shape = int(indices[place]), line_shapes[place]
            known = self._effects.get(shape)
            line = block[starts[index] : ends[index]]
            effects[place] = self._read(first_line + index, line, shape) if known is None else known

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
        """The line's effect: its role, and the place of its structure among the regions, from 1."""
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
