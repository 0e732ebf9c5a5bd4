"""Tokenised text: a sentence per line, with spaces between tokens. A file is one text, cut into records."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from classla_web.document import Document, Paragraph
from classla_web.errors import SettingsError
from classla_web.io.files import Member
from classla_web.read import plain
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

# Attributes of a document whose paragraphs are sentences, with tabs between their tokens.
TEXT_NUMBER, SLICE = "text_number", "slice"

_BLOCK_BYTES = 1 << 18


@dataclass
class Tokenised:
    attr: str
    text_numbers: Iterator[int]
    NAME: str = "tokenised text in a .txt file"

    def recognises(self, member: Member) -> bool:
        return plain.recognises(member)

    def records(self, member: Member) -> Iterator[Record]:
        if self.attr not in ("word", "1"):
            raise SettingsError(f"{member.name}: tokenised text has only words. Drop --attr.")
        parser, line = partial(_parse, next(self.text_numbers)), 1
        while block := member.stream.read(_BLOCK_BYTES) + member.stream.readline(MAX_DOCUMENT_CHARS):
            yield Record(member.name, line, block, parser, source_id=member.name)
            line += block.count(b"\n")


def _parse(text_number: int, record: Record, fields: Fields) -> Parsed:
    assert isinstance(record.content, bytes)
    text = record.content.decode("utf-8", errors="surrogateescape")
    lines = text.replace(" ", "\t").replace("\r", "\n").split("\n")
    document = Document(list(map(Paragraph, lines)), {"source_id": record.source_id, TEXT_NUMBER: text_number})
    return document, record._replace(content=text).not_utf8()
