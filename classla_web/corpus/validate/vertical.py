"""Follows one vertical file from its first line to its last."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import mode

import numpy as np

from classla_web.corpus.validate.declaration import Declaration
from classla_web.corpus.validate.faults import Finding, Kind, Validation
from classla_web.corpus.validate.lines import read_blocks
from classla_web.corpus.validate.markup import Markup, Role, looks_like_token, read_markup, shapes
from classla_web.corpus.validate.screening import screen, slices
from classla_web.corpus.validate.values import check_bytes, check_sets, check_token

_MAX_LINE_BYTES = 1 << 22
_SAMPLE_LINES = 500
_MAX_INFERRED_COLUMNS = 1000
_MAX_CACHED_SHAPES = 1000
_MAX_CACHED_SHAPE_BYTES = 300


class VerticalCheck:
    """Checks a file on creation. `tokens` and `structures` then hold its counts."""

    def __init__(self, path: Path, declaration: Declaration, validation: Validation) -> None:
        self.tokens = 0
        self.structures: Counter[str] = Counter()
        self._path = path
        self._declaration = declaration
        self._validation = validation
        self._markup_by_shape: dict[bytes, Markup] = {}
        # Per structure: the line and token position of each open region, and those of the last empty one.
        self._open: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._last_empty: dict[str, tuple[int, int]] = {}

        for first_line, block in read_blocks(path, _MAX_LINE_BYTES, validation):
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n")
            if first_line == 1:
                block = self._without_byte_order_mark(block)
            if not self.tokens:
                self._check_sample(first_line, block)
            self._check_block(first_line, block)
        for name, regions in self._open.items():
            for line, _ in regions:
                self._add(line, [Finding(Kind.UNCLOSED_STRUCTURE, f"this <{name}> is never closed")])

    def _add(self, line: int, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._validation.add(self._path, line, finding)

    def _without_byte_order_mark(self, block: bytes) -> bytes:
        if block.startswith(BOM_UTF8) and not self._declaration.is_cwb:
            problem = "after a byte-order mark, Manatee stores a tag as a token"
            self._add(1, [Finding(Kind.BYTE_ORDER_MARK, problem)])
        return block.removeprefix(BOM_UTF8)

    def _check_sample(self, first_line: int, block: bytes) -> None:
        declaration = self._declaration
        lines = block.split(b"\n", _SAMPLE_LINES)[:-1]
        indices = [index for index, line in enumerate(lines) if looks_like_token(line)]
        sample = [lines[index] for index in indices]
        declaration.columns = declaration.columns or _infer_columns(sample)
        for index, finding in check_sets(sample, declaration):
            self._add(first_line + indices[index], [finding])
        if not declaration.is_utf8 and not block.isascii():
            with suppress(UnicodeDecodeError):
                block.decode()
                self._add(
                    0, [Finding(Kind.ENCODING, "the file is in UTF-8, but another encoding is declared")]
                )

    def _check_block(self, first_line: int, block: bytes) -> None:
        starts, ends, odd_bytes, odd_shape = screen(block, self._declaration)
        for index in np.flatnonzero(odd_bytes).tolist():
            self._add(first_line + index, check_bytes(block[starts[index] : ends[index]], self._declaration))

        indices = np.flatnonzero(odd_shape)
        lines = slices(block, starts[indices], ends[indices])
        # A line's token position is its number plus this offset, which each line of markup lowers.
        offset = self.tokens - first_line
        known = self._markup_by_shape
        for number, line, shape in zip((indices + first_line).tolist(), lines, shapes(lines), strict=True):
            markup = known.get(shape) or self._read(line, shape)
            if markup is None:
                self._add(number, check_token(line, self._declaration))
                continue
            role, name, findings = markup
            if findings:
                self._add(number, findings)
            if name:
                self._follow(role, name, number, number + offset)
            if role is not Role.TOKEN:
                offset -= 1
        self.tokens = first_line + len(ends) + offset

    def _read(self, line: bytes, shape: bytes) -> Markup | None:
        markup = read_markup(line, self._declaration)
        if markup and not markup.findings and len(shape) <= _MAX_CACHED_SHAPE_BYTES:
            if len(self._markup_by_shape) == _MAX_CACHED_SHAPES:
                self._markup_by_shape.clear()
            self._markup_by_shape[shape] = markup
        return markup

    def _follow(self, role: Role, name: str, line: int, position: int) -> None:
        regions = self._open[name]
        if role is Role.CLOSES:
            if not regions:
                self._add(line, [Finding(Kind.UNOPENED_STRUCTURE, f"</{name}> closes nothing")])
            elif (region := regions.pop())[1] == position:
                self._close_empty(name, region)
            return
        self.structures[name] += 1
        structure = self._declaration.structures[name]
        if len(regions) == structure.max_depth:
            problem = f"this <{name}> is still open when another opens on line {line}, so one is cut or lost"
            self._add(regions.pop()[0], [Finding(Kind.UNCLOSED_STRUCTURE, problem)])
        if name in self._last_empty and (empty := self._last_empty[name])[1] == position:
            self._add(empty[0], [self._dropped(name)])
        if role is Role.OPENS or structure.counts_depth:  # to CWB, <x/> only opens
            regions.append((line, position))
        elif structure.attributes and structure.max_depth == 1:
            self._last_empty[name] = (line, position)

    def _close_empty(self, name: str, region: tuple[int, int]) -> None:
        if self._declaration.is_cwb:
            self._add(region[0], [self._dropped(name)])
        elif self._declaration.structures[name].max_depth == 1:
            # Manatee keeps it, unless another opens at the same position.
            self._last_empty[name] = region

    def _dropped(self, name: str) -> Finding:
        return Finding(
            Kind.EMPTY_STRUCTURE, f"{self._declaration.engine} drops this <{name}>: it has no tokens"
        )


def _infer_columns(sample: list[bytes]) -> list[str]:
    """As many as most lines have, less those at the end that are always empty."""
    usual = mode([line.count(b"\t") for line in sample] or [0])
    filled = max([line.rstrip().count(b"\t") for line in sample], default=0)
    return [f"column {index + 1}" for index in range(min(usual, filled, _MAX_INFERRED_COLUMNS) + 1)]


def check_size(path: Path, tokens: int, declaration: Declaration, validation: Validation) -> None:
    if declaration.max_tokens and tokens > declaration.max_tokens:
        problem = f"{declaration.engine} stops at {declaration.max_tokens:,} of these {tokens:,} tokens"
        validation.add(path, 0, Finding(Kind.CORPUS_SIZE, problem))
