"""Follows one vertical file from its first line to its last."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from classla_web.corpus.validate.declaration import Declaration
from classla_web.corpus.validate.faults import Finding, Kind, Validation
from classla_web.corpus.validate.lines import read_blocks
from classla_web.corpus.validate.markup import Role, ignores_glue, looks_like_token, read_markup, shapes
from classla_web.corpus.validate.regions import Regions
from classla_web.corpus.validate.screening import screen, slices
from classla_web.corpus.validate.values import check_bytes, check_sets, check_token

_MAX_LINE_BYTES = 1 << 22
_SAMPLE_LINES = 500
_MAX_INFERRED_COLUMNS = 1000
_MAX_CACHED_SHAPES = 1000
_MAX_CACHED_SHAPE_BYTES = 300


class _Effect(NamedTuple):
    """What a line of markup does."""

    on_regions: Callable[[int, int], None] | None
    is_token: bool


class VerticalCheck:
    """Checks a file on creation. `tokens` and `count` then give its sizes."""

    def __init__(self, path: Path, declaration: Declaration, validation: Validation) -> None:
        self.tokens = 0
        self._declaration = declaration
        self._report = partial(validation.add, path)
        self._effects: dict[bytes, _Effect] = {}  # by the shape of a faultless line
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
        starts, ends, odd_bytes, odd_shape, is_glue = screen(block, self._declaration)
        for index in np.flatnonzero(odd_bytes).tolist():
            line = block[starts[index] : ends[index]]
            self._report_all(first_line + index, check_bytes(line, self._declaration))

        ignored = is_glue & ignores_glue(self._declaration)
        indices = np.flatnonzero(odd_shape & ~ignored)
        lines = slices(block, starts[indices], ends[indices])
        numbers = (first_line + indices).tolist()
        positions = (self.tokens + indices - np.flatnonzero(ignored).searchsorted(indices)).tolist()
        markup_lines = 0
        for number, position, line, shape in zip(numbers, positions, lines, shapes(lines), strict=True):
            on_regions, is_token = self._effects.get(shape) or self._read(number, line, shape)
            if on_regions:
                on_regions(number, position - markup_lines)
            if not is_token:
                markup_lines += 1
        self.tokens += len(ends) - int(ignored.sum()) - markup_lines

    def _read(self, number: int, line: bytes, shape: bytes) -> _Effect:
        markup = read_markup(line, self._declaration)
        if markup is None:
            self._report_all(number, check_token(line, self._declaration))
            return _Effect(None, is_token=True)
        self._report_all(number, markup.findings)
        on_regions = self._method(markup.role, markup.name) if markup.name else None
        effect = _Effect(on_regions, is_token=markup.role is Role.TOKEN)
        if not markup.findings and len(shape) <= _MAX_CACHED_SHAPE_BYTES:
            if len(self._effects) == _MAX_CACHED_SHAPES:
                self._effects.clear()
            self._effects[shape] = effect
        return effect

    def _method(self, role: Role, name: str) -> Callable[[int, int], None]:
        if name not in self._regions:
            self._regions[name] = Regions(name, self._declaration, self._report)
        regions = self._regions[name]
        return {Role.OPENS: regions.open, Role.CLOSES: regions.close, Role.EMPTY: regions.open_and_close}[role]


def _infer_columns(sample: list[bytes]) -> list[str]:
    """As many as most lines have, less those at the end that are always empty."""
    usual = mode([line.count(b"\t") for line in sample] or [0])
    filled = max([line.rstrip().count(b"\t") for line in sample], default=0)
    return [f"column {index + 1}" for index in range(min(usual, filled, _MAX_INFERRED_COLUMNS) + 1)]


def check_size(path: Path, tokens: int, declaration: Declaration, validation: Validation) -> None:
    if declaration.max_tokens and tokens > declaration.max_tokens:
        problem = f"{declaration.engine} stops at {declaration.max_tokens:,} of these {tokens:,} tokens"
        validation.add(path, 0, Finding(Kind.CORPUS_SIZE, problem))
