"""Sentences as integers. Each block has a vocabulary of its own, so that workers pack them independently."""

import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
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


def pack(passages: Sequence[Passage], marks: bool) -> bytes:
    """Blocks can be joined end to end."""
    sentences = [[sentence for sentence in passage.sentences if sentence] for passage in passages]
    lengths = np.fromiter(map(len, chain.from_iterable(sentences)), np.int64)
    if not len(lengths):
        return b""
    numbers: dict[str, int] = defaultdict(count().__next__)
    tokens = chain.from_iterable(chain.from_iterable(sentences))
    ids = np.fromiter(map(numbers.__getitem__, tokens), np.uint32, lengths.sum())
    types = _spellings(numbers)
    if marks:
        ends = lengths.cumsum()
        # At one place, the end of a sentence goes in before the start of the next.
        ids = np.insert(ids, np.r_[ends, ends - lengths], np.repeat([len(numbers), len(numbers) + 1], len(ends)))
        types += f"{END}\n{START}\n"
        lengths += 2
    sizes = [sum(map(len, each)) + 2 * marks * len(each) for each in sentences]
    slices = [passage.slice.translate(_CONTROLS) for passage in passages]
    texts = [passage.text for passage in passages]
    return pickle.dumps(Block(types.encode(), np.bincount(ids).astype(np.uint32), ids, lengths, slices, texts, sizes))


def _spellings(types: Mapping[str, int]) -> str:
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
