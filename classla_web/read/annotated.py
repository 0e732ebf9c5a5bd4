"""Texts that come with their tokens: a vertical, CoNLL-U or a corpus folder. They are never read as prose."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import cast

import numpy as np

from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import MANIFEST
from classla_web.document import Document, Paragraph, Rejection
from classla_web.errors import ClasslaWebError
from classla_web.formats import reader_shown_by
from classla_web.formats.catalogue import UNKNOWN, Listing
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.lines import Malformed
from classla_web.formats.redaction import redact_tokens
from classla_web.formats.schema import ID, NUMERIC_FIELDS, SENSITIVE, Schema
from classla_web.formats.stored import (
    Reader,
    StoredTexts,
    as_number,
    as_text_attributes,
    fault_in,
    stored_runs,
)
from classla_web.formats.vertical import VerticalReader
from classla_web.io.files import Member, members, name_of, open_raw
from classla_web.read.record import Fields, Parsed, Record, set_dates
from classla_web.text.address import secrets_in
from classla_web.text.normalize import normalize

NAME = "a vertical file, CoNLL-U or a corpus folder"


def recognises(member: Member) -> bool:
    return _reader_of(member) is not None


def records(member: Member) -> Iterator[Record]:
    return (record for run in _runs(member) for record in _records(run))


@dataclass
class Shards:
    """The input format of one corpus folder."""

    corpus: Corpus
    NAME: str = NAME

    @classmethod
    def of(cls, path: Path) -> "Shards | None":
        """Another tool's manifest.json makes no corpus."""
        manifest = path / MANIFEST
        return cls(Corpus(path)) if manifest.is_file() and b'"classla-web"' in manifest.read_bytes() else None

    def files(self) -> list[Path]:
        return [self.corpus.shard_file(self.corpus.fullest_format, number) for number in self.corpus.shards]

    def recognises(self, member: Member) -> bool:
        return True

    def records(self, member: Member) -> Iterator[Record]:
        number = int(Path(member.name).name.partition(".")[0])
        listings = {listing.attributes[ID]: listing for listing in self.corpus.listings(number)}
        runs = self.corpus.stored_runs(self.corpus.fullest_format, number)
        return (record for run in runs for record in _records(run, listings))


def schema_shown_by(file: Path, encoding: str) -> Schema | None:
    """What the first texts of a vertical or CoNLL-U file hold; of an archive, those of its first such member."""
    with suppress(ClasslaWebError), open_raw(file) as raw:  # a fault is told when the file is read
        for _, member in zip(range(5), members(raw, name_of(file), encoding), strict=False):
            if recognises(member):
                run = next(_runs(member))
                with suppress(ClasslaWebError):
                    return run.schema()
                sound = [record.content for record in _records(run) if record.parse()[1] is None]
                return replace(run, data=b"".join(each for each in sound if isinstance(each, bytes))).schema()
    return None


def _reader_of(member: Member) -> Reader | None:
    reader = reader_shown_by(member.head, member.name)
    return None if isinstance(reader, JsonlReader) else reader


def _runs(member: Member) -> Iterator[StoredTexts]:
    reader = _reader_of(member)
    assert reader is not None
    return stored_runs(reader, member.name, member.utf8())


def _records(run: StoredTexts, listings: Mapping[str, Listing] | None = None) -> Iterator[Record]:
    """A faulty text is rejected, and costs no other."""
    line = run.first_line
    for piece in run.reader.split(run.data):
        record = Record(run.file, line, piece, _Parser(run.reader), is_annotated=True)
        try:
            if run.reader.is_text(piece):
                own_id = normalize(str(run.reader.attributes(piece).get(ID, "")))
                parser = _Parser(run.reader, listings.get(own_id) if listings else None)
                yield record._replace(parser=parser, source_id=own_id, text_id=own_id)
        except (Malformed, UnicodeDecodeError) as error:
            yield record._replace(fault=_broken(record, error))
        line += piece.count(b"\n")


def read_together(records: Sequence[Record], with_tags: bool = False) -> list[Record]:
    """The same records, with the tokens of annotated ones read in one go. One by one, that takes thrice as long."""
    read: list[Record] = []
    for reader, run in groupby(records, _reader_for):
        group = list(run)
        if reader is not None:
            with suppress(Malformed, UnicodeDecodeError):  # parsing them one by one finds the faulty one
                pairs = zip(group, _documents(reader, group, with_tags), strict=True)
                group = [
                    each._replace(parser=replace(cast(_Parser, each.parser), document=text)) for each, text in pairs
                ]
        read += group
    return read


def _reader_for(record: Record) -> Reader | None:
    return record.parser.reader if isinstance(record.parser, _Parser) and not record.fault else None


def _documents(reader: Reader, records: Sequence[Record], with_tags: bool = True) -> list[Document]:
    texts = [cast(bytes, record.content) for record in records]
    if isinstance(reader, JsonlReader):
        return StoredTexts(reader, records[0].file, b"".join(texts), records[0].line).untokenised()
    documents, annotation = reader.annotated(texts)
    redact_tokens([paragraph for document in documents for paragraph in document.paragraphs], annotation, secrets_in)
    for document, part in zip(documents, annotation.split([len(each.paragraphs) for each in documents]), strict=True):
        part.analyses = []
        if with_tags:
            own, part.analysis_ids = np.unique(part.analysis_ids, return_inverse=True)
            part.analyses = list(map(annotation.analyses.__getitem__, own.tolist()))
        document.annotation = part
    return documents


@dataclass(frozen=True)
class _Parser:
    reader: Reader
    listing: Listing | None = None  # if it comes from a corpus folder
    document: Document | None = None  # if its tokens are read already

    def __call__(self, record: Record, fields: Fields) -> Parsed:
        try:
            document = self.document or _documents(self.reader, [record])[0]
        except (Malformed, UnicodeDecodeError) as error:
            return record.blank_document(), _broken(record, error)
        if self.listing:
            self.listing.describe(document.paragraphs)
        elif isinstance(self.reader, VerticalReader):
            _mark_lost_flags(document.paragraphs)
        given = self.listing.attributes if self.listing else self.reader.attributes(cast(bytes, record.content))
        attributes = document.attributes = {"source_id": record.source_id} | as_text_attributes(given)
        attributes.update({name: attributes[source] for name, source in fields.items() if source in attributes})
        for name in attributes.keys() & NUMERIC_FIELDS:
            if (number := as_number(attributes.pop(name))) is not None:
                attributes[name] = number
        set_dates(document, record)
        return document, None if document.paragraphs else Rejection("empty", "it holds no tokens")


def _mark_lost_flags(paragraphs: Sequence[Paragraph]) -> None:
    """A vertical that has kept MaCoCu's `quality` but not its `sensitive` may well hold such paragraphs."""
    for paragraph in paragraphs:
        if paragraph.quality and SENSITIVE not in (paragraph.given or ()):
            paragraph.sensitive = UNKNOWN


def _broken(record: Record, error: Malformed | UnicodeDecodeError) -> Rejection:
    line, problem = fault_in(cast(bytes, record.content), error)
    return Rejection("broken", f"line {record.line + line}: {problem}")
