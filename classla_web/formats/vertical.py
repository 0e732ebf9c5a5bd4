"""Vertical text: a token or a tag per line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice, repeat
from pathlib import Path
from typing import Self

import numpy as np

from classla_web.document import NO_VALUE, Annotation, Document, Labels, numbered
from classla_web.formats.columns import (
    ColumnValues,
    Pieces,
    assemble,
    cut,
    cut_all,
    glue_within_paragraphs,
    paragraph_values,
    pieces,
    sentence_ids,
)
from classla_web.formats.dialects import (
    DIALECTS,
    MARKUP,
    SKETCH,
    Dialect,
    columns_shown_by,
    dialect_shown_by,
    escape,
    text_structure_shown_by,
    unescape,
)
from classla_web.formats.lines import (
    Malformed,
    with_line_feeds,
)
from classla_web.formats.registry import columns_declared_beside
from classla_web.formats.schema import GLUE, ID, PARAGRAPH, SENTENCE, TEXT, Column, Schema
from classla_web.formats.stored import Attributes, cut_before
from classla_web.formats.table import VerticalTable

# The stricter engine's limit holds for both, so that both get the same values.
MAX_VALUE_BYTES = min(dialect.max_value_bytes for dialect in DIALECTS.values())

_TAG_END = rb"(?: [^\t\n]*)?>[ \t\r]*(?=\n)"
_LAST_BREAK = re.compile(rb"(?s).+\n *</(?:s|p|text|doc)>[ \t\r]*\n()")
_LAST_BLANK_LINE = re.compile(rb"(?s).+\n\r?\n()")
_TAG_CONTENT = re.compile(rb"\s*<[^\s/>]*\s*(.*?)/?>\s*")
# The published files leave quotes inside values as they are.
_LOOSE_ATTRIBUTE = re.compile(r'([\w.-]+)="(.*?)"(?=\s+[\w.-]+="|\s*$)')


def render(dialect: Dialect, documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    if not documents:
        return b""
    tokens = annotation.tokens
    cells = _token_pieces(dialect, annotation, schema)
    line_ends = pieces(["", f"<{GLUE}/>\n"], glue_within_paragraphs(tokens))
    for name, keys in reversed(schema.spans):
        if spans := annotation.spans.get(name):
            rows = zip(spans.starts, *[spans.attributes.get(key) or repeat("") for key in keys], strict=False)
            values, ids = numbered([row[1:] for row in rows])
            tags = [f"<{name}{_attributes(dialect, keys, row)}>\n" for row in values]
            cells[0][spans.starts] = pieces(tags, ids) + cells[0][spans.starts]
            cells[-1][spans.ends - 1] += f"</{name}>\n".encode()
    return assemble(tokens, [*cells, line_ends], list(_boundaries(dialect, documents, annotation, schema)))


def _token_pieces(
    dialect: Dialect, annotation: Annotation, schema: Schema, limit: int = MAX_VALUE_BYTES
) -> list[Pieces]:
    """Neighbouring columns that share their ids, as those of an analysis do, are formatted together and once."""
    values = ColumnValues(annotation, schema, limit)
    columns = []
    for column in dialect.columns(schema):
        labels = values[column]
        encloses = column.is_set and dialect.encloses_sets
        columns.append(Labels(list(map(_enclosed_set, labels.values)), labels.ids) if encloses else labels)
    runs = [list(run) for _, run in groupby(columns, lambda labels: id(labels.ids))]
    cells, longest_line = [], 0
    for run in runs:
        end = "\n" if run is runs[-1] else "\t"
        rows = map("\t".join, zip(*[labels.values for labels in run], strict=True))
        distinct = escape(f"{end}\0".join(rows) + end, dialect.token_escapes).encode().split(b"\0")
        longest_line += max(map(len, distinct))
        cells.append(np.array(distinct, dtype=object)[run[0].ids])
    most = dialect.max_line_bytes
    if most and longest_line > most and max(sum(map(len, line)) for line in zip(*cells, strict=True)) > most:
        return _token_pieces(dialect, annotation, schema, limit // 2)
    return cells


@cache
def _enclosed_set(members: str) -> str:
    # Sorted as CWB would sort them, so that its index equals the file.
    return "|" if members == NO_VALUE else f"|{'|'.join(sorted(members.split('|')))}|"


def _boundaries(
    dialect: Dialect, documents: Sequence[Document], annotation: Annotation, schema: Schema
) -> Iterator[str]:
    paragraph_ids = [each for document in documents for each in document.paragraph_ids()]
    rows, row_ids = paragraph_values(documents, schema.paragraph_attributes)
    attributes = Labels([_attributes(dialect, schema.paragraph_attributes, row) for row in rows], row_ids).per_token()
    sizes = np.diff(annotation.tokens.paragraph_ends, prepend=0).tolist()
    paragraphs = zip(_escaped(dialect, paragraph_ids), attributes, sizes, strict=True)
    names = schema.sentence_attributes
    values = zip(*[annotation.sentences.get(name) or repeat("") for name in names], strict=False)
    sentences = zip(
        _escaped(dialect, sentence_ids(annotation, paragraph_ids)),
        (_attributes(dialect, names, row) for row in values) if names else repeat(""),
        strict=False,
    )
    tags = ""
    for document in documents:
        tags += _text_tag(dialect, document, schema)
        for own, further, size in islice(paragraphs, len(document.paragraphs)):
            tags += f'<{PARAGRAPH} {ID}="{own}"{further}>\n'
            for own, further in islice(sentences, size):
                yield f'{tags}<{SENTENCE} {ID}="{own}"{further}>\n'
                tags = f"</{SENTENCE}>\n"
            tags += f"</{PARAGRAPH}>\n"
        tags += f"</{TEXT}>\n"
    yield tags


def _escaped(dialect: Dialect, ids: Sequence[str]) -> list[str]:
    return escape("\n".join(cut_all(ids, MAX_VALUE_BYTES)), dialect.value_escapes).split("\n")


def _text_tag(dialect: Dialect, document: Document, schema: Schema) -> str:
    names = (ID, *schema.text_attributes)
    values = [str(document.attributes.get(name, "")) for name in names]
    limit = MAX_VALUE_BYTES
    while True:
        tag = f"<{TEXT}{_attributes(dialect, names, values, limit)}>\n"
        # Escaping can grow several values of a legal size into a line that is too long.
        if dialect.max_line_bytes is None or len(tag.encode()) <= dialect.max_line_bytes:
            return tag
        limit //= 2


def _attributes(dialect: Dialect, names: Iterable[str], values: Sequence[str], limit: int = MAX_VALUE_BYTES) -> str:
    joined = "\n".join(["", *values, ""])  # few values need a change, so all are looked at together
    if 4 * len(joined) > limit or " \n" in joined or "\n " in joined or escape(joined, dialect.value_escapes) != joined:
        values = [value and escape(cut(value, limit), dialect.value_escapes) for value in values]
    return "".join([f' {name}="{value}"' for name, value in zip(names, values, strict=True)])


@dataclass(frozen=True)
class VerticalReader:
    dialect: Dialect
    columns: tuple[Column, ...]  # those in the file
    text_structure: str | None = TEXT  # None if the file has no texts
    is_ours: bool = False  # we wrote it, so its values need no cleaning

    @classmethod
    def shown_by(cls, head: bytes, file: str, dialect: Dialect | None = None, names: Sequence[str] = ()) -> Self:
        """For a file that begins with `head`. A registry may give its dialect and the names of its columns."""
        head = head.replace(b"\r", b"\n")
        dialect = dialect or dialect_shown_by(head, file) or SKETCH
        columns = columns_shown_by(head, dialect, names or columns_declared_beside(Path(file), dialect))
        return cls(dialect, columns, text_structure_shown_by(head))

    def split(self, data: bytes) -> list[bytes]:
        return cut_before(_text_tag_pattern(b"\n<", self.text_structure), data)

    def opens_text(self, piece: bytes) -> bool:
        return bool(_text_tag_pattern(b"<", self.text_structure).match(piece))

    def last_cut(self, data: bytes, whole_texts: bool) -> int:
        found = _text_tag_pattern(b"(?s:.*)\n()<", self.text_structure).match(data)
        if not found and not (whole_texts and self.opens_text(data)):
            found = _LAST_BREAK.match(data) or _LAST_BLANK_LINE.match(data)
        return found.start(1) if found else 0

    def is_text(self, piece: bytes) -> bool:
        name = self.text_structure
        if name is None:
            return not all(map(MARKUP.fullmatch, piece.splitlines()))
        piece = with_line_feeds(piece)
        opens = self.opens_text(piece)
        if opens and piece.endswith(f"\n</{name}>\n".encode()):
            return True
        closing = _text_tag_pattern(b"\n</", name).search(piece) if opens else None
        if (line := _first_token(piece, closing.end() if closing else 0)) is None:
            return opens
        if opens and not closing:
            raise Malformed(f"this <{name}> is not closed after its tokens. If the file is cut short, copy it again")
        raise Malformed(
            f"the token is in no text. Put each text between a line <{name} ...> and a line </{name}>", line
        )

    def attributes(self, text: bytes) -> Attributes:
        return self.tag_attributes(text[: text.index(b"\n")]) if self.opens_text(text) else {}

    def tag_attributes(self, line: bytes | str) -> dict[str, str]:
        tag = _TAG_CONTENT.fullmatch(line.encode() if isinstance(line, str) else line)
        pairs, unread = self.dialect.parse_attributes(tag[1] if tag else b"")
        if unread and tag:
            return dict(_LOOSE_ATTRIBUTE.findall(tag[1].decode()))
        return {name: unescape(value.decode(), self.dialect.value_escapes) for name, value in pairs}

    def plain(self, text: bytes) -> str:
        return self.annotated([text])[0][0].text

    def annotated(self, texts: Sequence[bytes]) -> tuple[list[Document], Annotation]:
        texts = list(map(with_line_feeds, texts))
        return VerticalTable(b"".join(texts), self).annotated(np.cumsum(list(map(len, texts)), dtype=np.intp))


@cache
def _text_tag_pattern(start: bytes, name: str | None) -> re.Pattern[bytes]:
    return re.compile(start + re.escape(name.encode()) + _TAG_END if name else b"(?!)")


def _first_token(piece: bytes, start: int) -> int | None:
    """The number of its line."""
    for number, line in enumerate(piece[start:].splitlines()):
        if not MARKUP.fullmatch(line):
            return number + piece.count(b"\n", 0, start)
    return None
