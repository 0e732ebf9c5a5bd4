"""The inputs of `ngrams`: verticals, CoNLL-U and tokenised text, cut into records and read for one column."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from classla_web.corpus.corpus import Corpus
from classla_web.document import Indices, Labels, Rejection
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats.columns import ColumnValues
from classla_web.formats.conllu import ConlluReader, is_conllu
from classla_web.formats.dialects import is_bare_vertical, is_vertical, text_structure_shown_by
from classla_web.formats.lines import Malformed, with_line_feeds
from classla_web.formats.schema import DEFAULT_SCHEMA, ID, KNOWN_COLUMNS, Column, Schema
from classla_web.formats.stored import stored_runs
from classla_web.formats.table import LOWER_CASE, VerticalTable, column_names
from classla_web.formats.vertical import VerticalReader
from classla_web.io.files import Member
from classla_web.ngrams.blocks import MAX_TOKEN_CHARS, Passage, Stretches
from classla_web.read import plain
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record
from classla_web.run.job import Entry, Tally
from classla_web.validate.declaration import Declaration

WITH_ATTRIBUTE = "documents_with_attribute"

_RUN_BYTES, _PLAIN_BYTES, _OPENING_BYTES = 1 << 20, 1 << 18, 1 << 17
_SLICE = "slice"
_CONLLU_INDICES = (ID, "word", "lemma", "upos", "tag", "feats", "head", "deprel")
_COLUMN_NUMBER = re.compile("[1-9][0-9]{0,2}")


class _Counted(NamedTuple):
    """A column of files that one reader reads."""

    reader: VerticalReader | ConlluReader
    column: str | int  # a position counts from 0


@dataclass(frozen=True)
class _Origin:
    """What a record's own bytes may not tell, as a long text comes in several records."""

    counted: _Counted | None  # None for tokenised text
    text_number: int
    opening: bytes = b""  # the start of its text, if that is in an earlier record

    def __call__(self, record: Record, fields: Fields) -> Parsed:
        """The document has no paragraphs. `fields` may name the attribute that gives its slice."""
        assert isinstance(record.content, bytes)
        document = record.blank_document()
        fault = record._replace(content=record.content.decode(errors="surrogateescape")).not_utf8()
        if self.counted:
            before_tokens = (self.opening or record.content).partition(b"\t")[0]
            attributes = self.counted.reader.attributes(before_tokens.decode(errors="replace").encode())
            names = {"source_id": ID, "url": "url", **fields}
            document.attributes |= {ours: attributes[theirs] for ours, theirs in names.items() if theirs in attributes}
        return document, fault


@dataclass
class TokenFiles:
    attr: str
    declaration: Declaration | None
    corpus: Corpus | None  # whose shards they are
    text_numbers: Iterator[int]
    NAME: str = "a vertical or CoNLL-U file"

    def recognises(self, member: Member) -> bool:
        head = member.head.replace(b"\r", b"\n")
        is_declared = bool(self.declaration or self.corpus)
        return b"\0" not in head and (
            is_declared or is_conllu(head, member.name) or is_vertical(head, member.name) or is_bare_vertical(head)
        )

    def records(self, member: Member) -> Iterator[Record]:
        counted = self._counted(member)
        reader, number, opening = counted.reader, next(self.text_numbers), b""
        textless = replace(reader, text_structure=None) if isinstance(reader, VerticalReader) else reader
        if self.corpus:
            runs = self.corpus.runs_in(Path(member.name), member.utf8(), _RUN_BYTES, whole_texts=False)
        else:
            runs = stored_runs(reader, member.name, member.utf8(), whole_texts=False, run_bytes=_RUN_BYTES)
        for run in runs:
            line = run.first_line
            for piece in reader.split(with_line_feeds(run.data)):
                if len(piece) > MAX_DOCUMENT_CHARS:
                    raise ClasslaWebError(
                        f"{member.name}:{line}: no sentence ends within {MAX_DOCUMENT_CHARS:,} bytes. "
                        "Put sentences or paragraphs between <s> or <p> tags."
                    )
                if reader.opens_text(piece):
                    number, opening = next(self.text_numbers), piece[:_OPENING_BYTES]
                    yield Record(member.name, line, piece, _Origin(counted, number))
                elif textless.is_text(piece):  # more than a root tag or comments
                    yield Record(member.name, line, piece, _Origin(counted, number, opening))
                line += piece.count(b"\n")

    def _counted(self, member: Member) -> _Counted:
        reader, attr = self._reader(member), self.attr
        index = int(attr) - 1 if _COLUMN_NUMBER.fullmatch(attr) else None
        if isinstance(reader, VerticalReader):
            # CWB's sets are counted as they are stored, with their outer bars.
            reader = replace(reader, columns=tuple(Column(column.name) for column in reader.columns))
            if index is not None:
                return _Counted(reader, index)
            names = column_names(reader.columns)
        else:
            names = column_names(self.corpus.schema.columns if self.corpus else list(KNOWN_COLUMNS.values()))
            attr = _CONLLU_INDICES[index] if index is not None and index < len(_CONLLU_INDICES) else attr
        if attr not in names:
            raise SettingsError(
                f"{member.name}: no column is known as {attr!r}. Give {', '.join(names)} or a column's number in "
                "--attr, or name the columns with --registry."
            )
        return _Counted(reader, attr)

    def _reader(self, member: Member) -> VerticalReader | ConlluReader:
        if declared := self.declaration:
            columns = tuple(map(Column, declared.columns))
            is_declared = declared.text_structure in declared.structures
            structure = declared.text_structure if is_declared else text_structure_shown_by(member.head)
            return VerticalReader(declared.dialect, columns, structure)
        if is_conllu(member.head, member.name):
            return ConlluReader()
        return self.corpus.vertical_reader if self.corpus else VerticalReader.shown_by(member.head, member.name)


@dataclass
class Tokenised:
    """A sentence per line, with spaces or tabs between its tokens. A file is one text."""

    attr: str
    text_numbers: Iterator[int]
    NAME: str = "tokenised text in a .txt file"

    def recognises(self, member: Member) -> bool:
        return plain.recognises(member)

    def records(self, member: Member) -> Iterator[Record]:
        if self.attr not in ("word", "1"):
            raise SettingsError(f"{member.name}: tokenised text has only words. Drop --attr.")
        stream, origin, line = member.utf8(), _Origin(None, next(self.text_numbers)), 1
        while block := stream.read(_PLAIN_BYTES) + stream.readline(MAX_DOCUMENT_CHARS):
            yield Record(member.name, line, block, origin, source_id=member.name)
            line += block.count(b"\n")


@dataclass(frozen=True)
class ColumnSource:
    by: str | None
    lowercase: bool
    schema: Schema | None

    def load(self) -> None:
        pass

    def stretches(self, entries: list[Entry], tally: Tally) -> list[Stretches]:
        with tally.timing("parse"):
            groups: dict[_Counted | None, list[Entry]] = defaultdict(list)
            for entry in entries:
                entry.document, entry.fault = entry.record.parse({_SLICE: self.by} if self.by else {})
                if not entry.fault:
                    groups[_origin(entry).counted].append(entry)
            found = [self._read(counted, group) if counted else self._split(group) for counted, group in groups.items()]
        if labelled := sum(self._slice(entry) is not None for entry in entries if not entry.fault):
            tally.totals[WITH_ATTRIBUTE] += labelled
        if self.lowercase:
            return [each._replace(values=[value.lower() for value in each.values]) for each in found]
        return found

    def _slice(self, entry: Entry) -> str | None:
        assert entry.document
        value = entry.document.attributes.get(_SLICE)
        return None if value is None else str(value)

    def _split(self, entries: list[Entry]) -> Stretches:
        texts = (_content(entry).decode().replace("\t", " ").replace("\r", "\n") for entry in entries)
        sentences = ([list(filter(None, line.split(" "))) for line in text.split("\n")] for text in texts)
        numbers = (_origin(entry).text_number for entry in entries)
        return Stretches.of([Passage("", *each) for each in zip(numbers, sentences, strict=True)])

    def _read(self, counted: _Counted, entries: list[Entry]) -> Stretches:
        read = partial(_column, counted, self.schema or DEFAULT_SCHEMA)
        try:
            found = read(entries)
        except Malformed:
            for entry in entries:  # one by one, to find the texts at fault
                try:
                    read([entry])
                except Malformed as error:
                    entry.fault = Rejection("broken", f"line {entry.record.line + error.line}: {error}")
            entries = [entry for entry in entries if not entry.fault]
            found = read(entries)
        slices = [self._slice(entry) or "" for entry in entries]
        numbers = [_origin(entry).text_number for entry in entries]
        return Stretches.cut(*found, slices, numbers)


def _origin(entry: Entry) -> _Origin:
    assert isinstance(entry.record.parser, _Origin)
    return entry.record.parser


def _content(entry: Entry) -> bytes:
    assert isinstance(entry.record.content, bytes)
    return entry.record.content


def _column(counted: _Counted, schema: Schema, entries: list[Entry]) -> tuple[Labels, Indices, Indices]:
    """With the ends of its sentences and of the entries."""
    (reader, name), pieces = counted, list(map(_content, entries))
    if isinstance(reader, VerticalReader):
        table = VerticalTable(b"".join(pieces), reader)
        return table.column(name), table.sentence_ends, table.tokens_before(np.cumsum(list(map(len, pieces))))
    documents, annotation = reader.annotated(pieces)
    tokens, source = annotation.tokens, LOWER_CASE.get(str(name), str(name))
    ends = np.r_[0, tokens.sentence_ends][np.r_[0, tokens.paragraph_ends]]
    text_ends = ends[np.cumsum([len(document.paragraphs) for document in documents], dtype=np.intp)]
    if not tokens.forms:
        return Labels.of([]), tokens.sentence_ends, text_ends
    values, ids = ColumnValues(annotation, schema, MAX_TOKEN_CHARS)[KNOWN_COLUMNS.get(source, Column(source))]
    return (
        Labels(values if source == name else [value.lower() for value in values], ids),
        tokens.sentence_ends,
        text_ends,
    )
