"""Texts as a file holds them. They stay bytes until someone asks for their attributes or tokens."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, BinaryIO, Protocol, TypeVar

import msgspec
import numpy as np

from classla_web.document import DEPREL, FORM, MULTIWORD, NO_VALUE, SYNTAX, Annotation, Document, Paragraph
from classla_web.errors import ClasslaWebError
from classla_web.formats.lines import Malformed, collector_paused
from classla_web.formats.schema import (
    CONLLU_FIELD,
    GLUE,
    ID,
    LATIN,
    MACOCU_GENRE_FIELDS,
    SIX_COLUMNS,
    SYNTAX_COLUMNS,
    TEXT,
    Column,
    Schema,
    Span,
)
from classla_web.settings import NAME_PATTERN
from classla_web.text.normalize import normalize

Attributes = dict[str, Any]
Result = TypeVar("Result")

_BLOCK_BYTES = 1 << 22
_MAX_TEXT_BYTES = 1 << 28


class Reader(Protocol):
    @property
    def columns(self) -> tuple[Column, ...]:
        """Those that the file declares."""

    def split(self, data: bytes) -> list[bytes]:
        """Cuts before each text. The pieces add up to `data`, so the first and the last may be no whole text."""

    def last_cut(self, data: bytes, whole_texts: bool) -> int:
        """Where its last text begins, or else where its last sentence ends if that may be cut from its text; or 0."""

    def is_text(self, piece: bytes) -> bool:
        """False for what may stand outside texts, such as a root tag or a blank line."""

    def attributes(self, text: bytes) -> Attributes: ...

    def plain(self, text: bytes) -> str:
        """Its paragraphs, one per line."""

    def annotated(self, texts: Sequence[bytes]) -> tuple[list[Document], Annotation]:
        """The documents have the paragraphs that hold tokens, and no attributes yet."""


def cut_before(opening: re.Pattern[bytes], data: bytes) -> list[bytes]:
    """`opening` matches from the line feed before a text."""
    cuts = [0, *(match.start() + 1 for match in opening.finditer(data)), len(data)]
    return [data[start:end] for start, end in pairwise(cuts) if start < end]


@dataclass
class StoredTexts:
    """A run of whole texts. Its methods take their indices in `texts`."""

    reader: Reader
    file: str
    data: bytes
    first_line: int = 1
    rows: Mapping[str, Attributes] | None = None  # by id, where a catalogue knows more attributes than the file

    def __post_init__(self) -> None:
        self._pieces: list[bytes] = []
        self._texts: list[bytes] | None = None

    @property
    def texts(self) -> list[bytes]:
        if self._texts is None:  # not before it has reached its worker
            self._pieces = self.reader.split(self.data)
            self._texts = [piece for piece in self._pieces if self.located(self.reader.is_text, piece)]
        return self._texts

    def attributes(self) -> list[Attributes]:
        return list(map(self._attributes, self.texts))

    def _attributes(self, text: bytes) -> Attributes:
        attributes = self.located(self.reader.attributes, text)
        return dict(self.rows.get(attributes.get(ID, ""), attributes)) if self.rows else attributes

    def plain(self, index: int) -> str:
        return self.located(self.reader.plain, self.texts[index])

    def plains(self, indices: Sequence[int]) -> list[str]:
        """Tokens are read much faster for many texts at once."""
        if indices and not self.texts[indices[0]].lstrip().startswith(b"{"):
            return [document.text for document in self.annotated(indices)[0]]
        return list(map(self.plain, indices))

    @collector_paused()
    def annotated(self, indices: Iterable[int] | None = None) -> tuple[list[Document], Annotation]:
        texts = self.texts if indices is None else [self.texts[index] for index in indices]
        try:
            documents, annotation = self.reader.annotated(texts)
        except (Malformed, UnicodeDecodeError):
            for text in texts:  # one by one, to find the line
                self.located(lambda text: self.reader.annotated([text]), text)
            raise
        for document, text in zip(documents, texts, strict=True):
            document.attributes = self._attributes(text)
        return documents, annotation

    def untokenised(self) -> list[Document]:
        lines = (filter(None, map(normalize, self.plain(index).splitlines())) for index in range(len(self.texts)))
        return [Document(list(map(Paragraph, each)), row) for each, row in zip(lines, self.attributes(), strict=True)]

    def first_lines(self) -> list[int]:
        """Where each text begins in the file."""
        texts = set(map(id, self.texts))
        lines = accumulate((piece.count(b"\n") for piece in self._pieces), initial=self.first_line)
        return [line for line, piece in zip(lines, self._pieces, strict=False) if id(piece) in texts]

    def schema(self) -> Schema:
        """Declares all that these texts hold, as far as it has a name that the engines take."""
        schema = schema_of(*self.annotated(), self.reader.columns)
        is_large_treebank = SYNTAX in schema.layers and not self.reader.columns and len(self.data) > _BLOCK_BYTES // 2
        # Its first multiword token may come later.
        return schema.including(replace(schema, spans=(Span(MULTIWORD, (FORM,)),))) if is_large_treebank else schema

    def located(self, read: Callable[[bytes], Result], piece: bytes) -> Result:
        """Reads one of its texts, or all its data, and names the file and line of a fault."""
        try:
            return read(piece)
        except (Malformed, UnicodeDecodeError) as error:
            line, problem = fault_in(piece, error)
        if piece is not self.data:
            line += sum(before.count(b"\n") for before in self._pieces[: self._pieces.index(piece)])
        raise ClasslaWebError(f"{self.file}:{self.first_line + line}: {problem}.")


def fault_in(piece: bytes, error: Malformed | UnicodeDecodeError) -> tuple[int, str]:
    """Its line in the piece, from 0, and the problem with its remedy."""
    if isinstance(error, Malformed):
        return error.line, str(error)
    start = 0
    try:
        piece.decode()
    except UnicodeDecodeError as first:
        start = first.start
    return piece.count(b"\n", 0, start), "this is not UTF-8. Convert the file, for example with iconv"


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else msgspec.json.encode(value).decode()


def as_number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_text_attributes(row: Mapping[str, Any]) -> dict[str, str | float]:
    """Each value as one clean line, which the writers count on."""
    return {name: normalize(as_string(value)) for name, value in row.items()}


def schema_of(documents: Sequence[Document], annotation: Annotation, declared: Sequence[Column] = ()) -> Schema:
    def usable(names: Iterable[str], *taken: str) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(names) if name not in taken and NAME_PATTERN.fullmatch(name))

    paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
    fields = tuple(dict.fromkeys(name for document in documents for name in document.attributes))
    syntax = SYNTAX_COLUMNS if annotation.heads is not None else ()
    further = {column.name: column for column in declared if column == LATIN or column.name in annotation.columns}
    further |= {name: Column(name) for name in annotation.columns if name not in further}
    spans = {name: tuple(each.attributes) for name, each in annotation.spans.items()}
    return Schema(
        (*SIX_COLUMNS, *syntax, *(further[name] for name in usable(further, *[DEPREL] * bool(syntax)))),
        usable(fields, ID, TEXT, CONLLU_FIELD),
        usable(["lang", "quality", *(name for each in paragraphs for name in each.given or ())], ID),
        (*MACOCU_GENRE_FIELDS, *fields),
        "xpos" if any(analysis.xpos != NO_VALUE for analysis in annotation.analyses) else "upos",
        usable(annotation.sentences, ID),
        tuple(Span(name, usable(spans[name])) for name in usable(spans, GLUE)),
    )


def stored_runs(
    reader: Reader, file: str, stream: BinaryIO, whole_texts: bool = True, run_bytes: int | None = None
) -> Iterator[StoredTexts]:
    """A file of any size, in runs of a few megabytes. Sentences that are in no text make one text per run."""
    size = run_bytes or _BLOCK_BYTES
    line, data = 1, stream.read(size)
    line_end = b"\r" if b"\r" in data and b"\n" not in data else b"\n"
    data = data if line_end == b"\n" else data.replace(line_end, b"\n")
    while more := stream.read(max(size, len(data) // 2)):
        if end := reader.last_cut(data, whole_texts):
            yield StoredTexts(reader, file, data[:end], line)
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord("\n")))  # faster than bytes.count
        elif len(data) > _MAX_TEXT_BYTES:
            raise ClasslaWebError(f"{file}:{line}: the text has over {_MAX_TEXT_BYTES:,} bytes. Split it.")
        data = data[end:] + (more if line_end == b"\n" else more.replace(line_end, b"\n"))
    yield StoredTexts(reader, file, data, line)
