"""Texts as a file holds them. They stay bytes until someone asks for their attributes or tokens."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO, Protocol, TypeVar

import numpy as np

from classla_web.document import Annotation, Document
from classla_web.errors import ClasslaWebError
from classla_web.formats.builder import Builder

Attributes = dict[str, Any]
Result = TypeVar("Result")

_BLOCK_BYTES = 1 << 22
_MAX_TEXT_BYTES = 1 << 28


class Malformed(ValueError):
    def __init__(self, problem_and_remedy: str, line: int = 0) -> None:
        super().__init__(problem_and_remedy)
        self.line = line  # within its text, from 0


class Reader(Protocol):
    def split(self, data: bytes) -> list[bytes]:
        """Cuts before each text. The pieces add up to `data`, so the first and the last may be no whole text."""

    def is_text(self, piece: bytes) -> bool:
        """False for what may stand outside texts, such as a root tag or a blank line."""

    def attributes(self, text: bytes) -> Attributes: ...

    def plain(self, text: bytes) -> str:
        """Its paragraphs, one per line."""

    def add_tokens(self, text: bytes, builder: Builder) -> Document:
        """The document has the paragraphs that hold tokens."""


def cut_before(opening: re.Pattern[bytes], data: bytes) -> list[bytes]:
    """`opening` matches from the line feed before a text."""
    cuts = [0, *(match.start() + 1 for match in opening.finditer(data)), len(data)]
    return [data[start:end] for start, end in pairwise(cuts) if start < end]


@dataclass
class StoredTexts:
    """A run of whole texts. Its methods take their places in `texts`."""

    reader: Reader
    file: str
    data: bytes
    first_line: int = 1

    def __post_init__(self) -> None:
        self._pieces: list[bytes] = []
        self._texts: list[bytes] | None = None

    @property
    def texts(self) -> list[bytes]:
        if self._texts is None:  # not before it has reached its worker
            self._pieces = self.reader.split(self.data)
            self._texts = [piece for piece in self._pieces if self._located(self.reader.is_text, piece)]
        return self._texts

    def attributes(self) -> list[Attributes]:
        return [self._located(self.reader.attributes, text) for text in self.texts]

    def plain(self, place: int) -> str:
        return self._located(self.reader.plain, self.texts[place])

    def annotated(self, places: Iterable[int]) -> tuple[list[Document], Annotation]:
        builder = Builder()
        add = partial(self.reader.add_tokens, builder=builder)
        return [self._located(add, self.texts[place]) for place in places], builder.annotation()

    def _located(self, read: Callable[[bytes], Result], text: bytes) -> Result:
        try:
            return read(text)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start)
            problem = "this is not UTF-8. Convert the file, for example with iconv"
        except Malformed as error:
            line, problem = error.line, str(error)
        line += sum(piece.count(b"\n") for piece in self._pieces[: self._pieces.index(text)])
        raise ClasslaWebError(f"{self.file}:{self.first_line + line}: {problem}.")


def stored_runs(reader: Reader, file: str, stream: BinaryIO) -> Iterator[StoredTexts]:
    """A file of any size, in runs of a few megabytes."""
    line, data = 1, stream.read(_BLOCK_BYTES).removeprefix(b"\xef\xbb\xbf")
    if b"\r" in data and b"\n" not in data:
        raise ClasslaWebError(f"{file}: its lines end in CR alone. Convert them to LF, for example with mac2unix.")
    while more := stream.read(max(_BLOCK_BYTES, len(data) // 2)):
        if end := len(data) - len(reader.split(data)[-1]):
            yield StoredTexts(reader, file, data[:end], line)
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord("\n")))  # faster than bytes.count
        elif len(data) > _MAX_TEXT_BYTES:
            raise ClasslaWebError(f"{file}:{line}: the text has over {_MAX_TEXT_BYTES:,} bytes. Split it.")
        data = data[end:] + more
    yield StoredTexts(reader, file, data, line)
