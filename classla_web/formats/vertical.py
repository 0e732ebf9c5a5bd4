"""Vertical text: a token or a tag per line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, groupby, islice, repeat
from pathlib import Path
from typing import Self

import numpy as np

from classla_web.document import NO_VALUE, Analysis, Annotation, Document, Indices, Labels, numbered
from classla_web.formats.columns import (
    ColumnValues,
    cut,
    cut_all,
    glue_within_paragraphs,
    paragraph_values,
    sentence_ids,
)
from classla_web.formats.dialects import (
    DIALECTS,
    MARKUP,
    SKETCH,
    Dialect,
    Escapes,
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
from classla_web.formats.packed import (
    Packed,
    concatenated,
    edges_of,
    interleaved,
    mapped,
    packed,
    packed_columns,
    side_by_side,
)
from classla_web.formats.registry import columns_declared_beside
from classla_web.formats.schema import GLUE, ID, PARAGRAPH, SENTENCE, TEXT, Column, Schema
from classla_web.formats.stored import Attributes, cut_before
from classla_web.formats.table import VerticalTable
from classla_web.formats.tagsets import SUFFIX_BY

# The stricter engine's limit holds for both, so that both get the same values.
MAX_VALUE_BYTES = min(dialect.max_value_bytes for dialect in DIALECTS.values())

_TAG_END = rb"(?: [^\t\n]*)?>[ \t\r]*(?=\n)"
_LAST_BREAK = re.compile(rb"(?s).+\n *</(?:s|p|text|doc)>[ \t\r]*\n()")
_LAST_BLANK_LINE = re.compile(rb"(?s).+\n\r?\n()")
_TAG_CONTENT = re.compile(rb"\s*<[^\s/>]*\s*(.*?)/?>\s*")
# The published files leave quotes inside values as they are.
_LOOSE_ATTRIBUTE = re.compile(r'([\w.-]+)="(.*?)"(?=\s+[\w.-]+="|\s*$)')


def render(dialect: Dialect, documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    return Writer(documents, annotation, schema).render(dialect)


@dataclass
class Writer:
    """Writes a batch of texts. What the dialects have in common is made once."""

    documents: Sequence[Document]
    annotation: Annotation
    schema: Schema

    def render(self, dialect: Dialect) -> bytes:
        if not self.documents:
            return b""
        tokens = self.annotation.tokens
        after_glued = np.flatnonzero(glue_within_paragraphs(tokens)) + 1
        cuts = np.append(0, tokens.sentence_ends)
        markup = [
            (packed([f"<{GLUE}/>\n"]), np.zeros_like(after_glued), after_glued),
            (packed(self._boundaries(dialect)), np.arange(len(cuts)), cuts),
        ]
        for name, keys in self.schema.spans:
            if (spans := self.annotation.spans.get(name)) and len(spans.starts):
                rows = zip(spans.starts, *[spans.attributes.get(key) or repeat("") for key in keys], strict=False)
                values, ids = numbered([row[1:] for row in rows])
                tags = packed(f"<{name}{_attributes(dialect, keys, row)}>\n" for row in values)
                markup = [
                    (packed([f"</{name}>\n"]), np.zeros_like(ids), spans.ends),
                    *markup,
                    (tags, ids, spans.starts),
                ]
        return concatenated(interleaved(self._token_cells(dialect), markup))

    def _token_cells(self, dialect: Dialect, limit: int = MAX_VALUE_BYTES) -> list[tuple[Packed, Indices]]:
        """Neighbouring columns that share their ids, as those of an analysis do, are formatted together and once."""
        values = ColumnValues(self.annotation, self.schema, limit)
        fit = max(np.diff(edges_of(self._of_analyses[name])).max() for name in ("form", "lempos")) <= limit
        columns = []
        for column in dialect.columns(self.schema):
            if fit and column.source in self._of_analyses:
                cells, ids = self._of_analyses[column.source], self.annotation.analysis_ids
            else:
                labels = values[column]
                cells, ids = packed(labels.values), labels.ids
            cells = mapped(_enclosed_set, cells) if column.is_set and dialect.encloses_sets else cells
            columns.append((_escaped_cells(cells, dialect.token_escapes), ids))
        runs = [list(run) for _, run in groupby(columns, lambda column: id(column[1]))]
        pieces = []
        for run in runs:
            row = [cells for cells, _ in run]
            cells = side_by_side([side_by_side(row, "\t"), "\n"]) if run is runs[-1] else side_by_side([*row, ""], "\t")
            pieces.append((cells, run[0][1]))
        most = dialect.max_line_bytes
        if most and np.max(sum(np.diff(edges_of(cells))[ids] for cells, ids in pieces)) > most:
            return self._token_cells(dialect, limit // 2)
        return pieces

    @cached_property
    def _of_analyses(self) -> dict[str, Packed]:
        """Uncut, by source. Analyses lie scattered in memory, so they are gone through only once."""
        columns = packed_columns(chain.from_iterable(self.annotation.analyses), len(Analysis._fields))
        fields, source = dict(zip(Analysis._fields, columns, strict=True)), self.schema.suffix_source
        return fields | {"lempos": side_by_side([fields["lemma"], mapped(SUFFIX_BY[source], fields[source])])}

    @cached_property
    def _ids(self) -> list[str]:
        """Those of the paragraphs and those of the sentences, each on a line."""
        of_paragraphs = [each for document in self.documents for each in document.paragraph_ids()]
        of_sentences = sentence_ids(self.annotation, of_paragraphs)
        return ["\n".join(cut_all(ids, MAX_VALUE_BYTES)) for ids in (of_paragraphs, of_sentences)]

    @cached_property
    def _paragraph_values(self) -> tuple[list[tuple[str, ...]], Indices]:
        return paragraph_values(self.documents, self.schema.paragraph_attributes)

    def _boundaries(self, dialect: Dialect) -> Iterator[str]:
        """The tags before each sentence, and those after the last."""
        annotation, schema = self.annotation, self.schema
        of_paragraphs, of_sentences = (escape(ids, dialect.value_escapes).split("\n") for ids in self._ids)
        rows, row_ids = self._paragraph_values
        attributes = Labels([_attributes(dialect, schema.paragraph_attributes, row) for row in rows], row_ids)
        sizes = np.diff(annotation.tokens.paragraph_ends, prepend=0).tolist()
        paragraphs = zip(of_paragraphs, attributes.per_token(), sizes, strict=True)
        names = schema.sentence_attributes
        values = zip(*[annotation.sentences.get(name) or repeat("") for name in names], strict=False)
        further_attributes = (_attributes(dialect, names, row) for row in values) if names else repeat("")
        sentences = zip(of_sentences, further_attributes, strict=False)
        tags = ""
        for document in self.documents:
            tags += _text_tag(dialect, document, schema)
            for own, further, size in islice(paragraphs, len(document.paragraphs)):
                tags += f'<{PARAGRAPH} {ID}="{own}"{further}>\n'
                for own, further in islice(sentences, size):
                    yield f'{tags}<{SENTENCE} {ID}="{own}"{further}>\n'
                    tags = f"</{SENTENCE}>\n"
                tags += f"</{PARAGRAPH}>\n"
            tags += f"</{TEXT}>\n"
        yield tags


def _escaped_cells(cells: Packed, escapes: Escapes) -> Packed:
    import pyarrow.compute as pc  # slow to import

    data = concatenated(cells) if escapes else b""
    for raw, escaped in escapes:
        if raw.encode() in data:
            cells = pc.replace_substring(cells, raw, escaped)
    return cells


@cache
def _enclosed_set(members: str) -> str:
    # Sorted as CWB would sort them, so that its index equals the file.
    return "|" if members == NO_VALUE else f"|{'|'.join(sorted(members.split('|')))}|"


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
