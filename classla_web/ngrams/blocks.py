"""Sentences as integers. Each block has a vocabulary of its own, so that workers pack them independently."""

import pickle
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from classla_web.document import Indices, Labels, numbered
from classla_web.ngrams import END, START, UNKNOWN

MAX_TOKEN_CHARS = 32_766

# With no byte up to the space inside a token, the order of token ids is the byte order of the lines.
_CONTROLS = {code: 0x2400 + code for code in range(0x20)}
_IN_TOKENS = _CONTROLS | {ord(" "): ord("\N{NO-BREAK SPACE}")}
_UNSAFE = re.compile("[\x00-\x20]")


class Passage(NamedTuple):
    """Sentences from one text, in one slice. No token is empty."""

    slice: str
    text: int
    sentences: Sequence[Sequence[str]]


class Block(NamedTuple):
    types: bytes  # a line for each
    frequencies: NDArray[np.uint32]  # per type
    tokens: NDArray[np.uint32]
    sentence_lengths: NDArray[np.int64]
    # Per passage:
    slices: list[str]
    texts: list[int]
    sizes: list[int]


class Stretches(NamedTuple):
    """Passages whose tokens are numbered, end to end. No sentence is empty."""

    values: Sequence[str]  # may repeat
    ids: NDArray[np.integer]  # per token, in `values`
    sentence_lengths: NDArray[np.int64]
    # Per passage:
    slices: Sequence[str]
    texts: Sequence[int]
    sentence_counts: Sequence[int]

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> Self:
        sentences = [[sentence for sentence in passage.sentences if sentence] for passage in passages]
        lengths = np.fromiter(map(len, chain.from_iterable(sentences)), np.int64)
        values, ids = numbered(list(chain.from_iterable(chain.from_iterable(sentences))))
        slices, texts = [passage.slice for passage in passages], [passage.text for passage in passages]
        return cls(values, ids, lengths, slices, texts, list(map(len, sentences)))

    @classmethod
    def cut(
        cls, column: Labels, sentence_ends: Indices, passage_ends: Indices, slices: Sequence[str], texts: Sequence[int]
    ) -> Self:
        cuts = np.unique(np.r_[0, sentence_ends, passage_ends])
        return cls(*column, np.diff(cuts), slices, texts, np.diff(cuts.searchsorted(passage_ends), prepend=0).tolist())


def pack(stretches: Stretches, marks: bool) -> bytes:
    """Blocks can be joined end to end."""
    return pickle.dumps(_as_block(stretches, marks)) if len(stretches.ids) else b""


def _as_block(stretches: Stretches, marks: bool) -> Block:
    values, ids, lengths, slices, texts, sentence_counts = stretches
    if len(set(values)) < len(values):
        values, merged = numbered(values)
        ids = merged.take(ids)
    types, ids = _spellings(values), ids.astype(np.uint32, copy=False)
    if marks:
        ends = lengths.cumsum()
        # At the same position, the end of a sentence goes in before the start of the next.
        ids = np.insert(ids, np.r_[ends, ends - lengths], np.repeat([len(values), len(values) + 1], len(ends)))
        types += f"{END}\n{START}\n"
        lengths = lengths + 2
    sizes = np.diff(np.r_[0, lengths.cumsum()][np.cumsum([0, *sentence_counts])]).tolist()
    frequencies = np.bincount(ids, minlength=len(values)).astype(np.uint32)
    slices = [name.translate(_CONTROLS) for name in slices]
    return Block(types.encode(), frequencies, ids, lengths, slices, list(texts), sizes)


def _spellings(types: Sequence[str]) -> str:
    is_plain = not _UNSAFE.search("".join(types)) and max(map(len, types)) <= MAX_TOKEN_CHARS
    spellings = types if is_plain else (_respelt(token) for token in types)
    lines = "\n" + "\n".join(spellings) + "\n"
    for special in (START, END, UNKNOWN):  # a text that mentions <S> opens no sentence
        lines = lines.replace(f"\n{special}\n", f"\n\\{special}\n")
    return lines[1:]


def _respelt(token: str) -> str:
    return (token.translate(_IN_TOKENS) if _UNSAFE.search(token) else token)[:MAX_TOKEN_CHARS]


def read_blocks(files: Iterable[Path]) -> Iterator[Block]:
    """From gzip files that this run wrote."""
    for path in files:
        with igzip.open(path) as file:
            while file.peek(1):
                yield pickle.load(file)
