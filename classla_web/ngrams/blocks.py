"""Sentences as integers. Each block has a vocabulary of its own, so that workers pack them independently."""

import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from classla_web.ngrams.plan import END, START, UNKNOWN

MAX_TOKEN_CHARS = 32_766

# With no byte up to the space inside a token, the order of token ids is the byte order of the lines.
_CONTROLS = {code: 0x2400 + code for code in range(0x20)}
_IN_TOKENS = _CONTROLS | {ord(" "): ord("\N{NO-BREAK SPACE}")}
_UNSAFE = re.compile("[\x00-\x20<]")
_OPENS, _CLOSES = object(), object()  # no strings, so that a text that mentions <S> opens no sentence


class Passage(NamedTuple):
    """Sentences from one text, in one slice. No token is empty."""

    slice: str
    text: int
    sentences: Sequence[Sequence[str]]


class Block(NamedTuple):
    types: bytes  # a line for each, with its count after a tab
    type_count: int
    tokens: NDArray[np.uint32]
    sentence_lengths: NDArray[np.int64]
    # Per passage:
    slices: list[str]
    texts: list[int]
    sizes: list[int]


def pack(passages: Sequence[Passage], marks: bool) -> bytes:
    """Blocks can be joined end to end."""
    opening, closing = ([_OPENS], [_CLOSES]) if marks else ([], [])
    tokens: list[object] = []
    lengths, sizes = [], []
    for passage in passages:
        before = len(tokens)
        for sentence in filter(None, passage.sentences):
            tokens += opening
            tokens += sentence
            tokens += closing
            lengths.append(len(sentence) + 2 * marks)
        sizes.append(len(tokens) - before)
    if not tokens:
        return b""
    numbers: dict[object, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, tokens), np.uint32, len(tokens))
    rows = zip(_spellings(list(numbers)), np.bincount(ids).tolist(), strict=True)
    types = "".join([f"{spelling}\t{frequency}\n" for spelling, frequency in rows]).encode()
    slices = [passage.slice.translate(_CONTROLS) for passage in passages]
    texts = [passage.text for passage in passages]
    return pickle.dumps(Block(types, len(numbers), ids, np.array(lengths), slices, texts, sizes))


def _spellings(types: list[object]) -> list[str]:
    return [
        token
        if isinstance(token, str) and len(token) <= MAX_TOKEN_CHARS and not _UNSAFE.search(token)
        else _respelt(token)
        for token in types
    ]


def _respelt(token: object) -> str:
    if not isinstance(token, str):
        return START if token is _OPENS else END
    return "\\" + token if token in (START, END, UNKNOWN) else token[:MAX_TOKEN_CHARS].translate(_IN_TOKENS)


def read_blocks(files: Iterable[Path]) -> Iterator[Block]:
    """From gzip files that this run wrote."""
    for path in files:
        with igzip.open(path) as file:
            while file.peek(1):
                yield pickle.load(file)
