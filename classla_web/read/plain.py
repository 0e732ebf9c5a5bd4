"""Plain text: a file is a document, and a line a paragraph."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from classla_web.document import Paragraph
from classla_web.io.files import Member
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

NAME = "plain text in a .txt file"

_WRAP_COLUMNS = 100
_NOT_A_TEXT = re.compile("readme|licen[cs]e|copying|(md5|sha[0-9]*)sums?", re.I)
_COMPRESSED = re.compile(r"\.(gz|xz|bz2|zst)$", re.I)


def recognises(member: Member) -> bool:
    """Anything would pass by its content, so the name must agree."""
    name = PurePosixPath(_COMPRESSED.sub("", member.name))
    start = member.head.lstrip(b"\xef\xbb\xbf \t\r\n")
    is_markup = re.match(rb'<[?!a-zA-Z]|[{\[]\s*[{"]', start) is not None
    is_text = bool(start) and not is_markup and (bool(name.suffix) or b"\0" not in start)
    return is_text and name.suffix.lower() in ("", ".txt", ".text") and not _NOT_A_TEXT.fullmatch(name.stem)


def records(member: Member) -> Iterator[Record]:
    yield Record(member.name, 1, member.text().read(MAX_DOCUMENT_CHARS + 1), parse, source_id=member.name)


def parse(record: Record, fields: Fields) -> Parsed:
    assert isinstance(record.content, str)
    document = record.blank_document()
    if fault := record.not_utf8():
        return document, fault
    lines = record.content.splitlines()
    # In a file wrapped at a fixed width, a line that goes on in lower case is the same paragraph.
    if max(map(len, lines), default=0) <= _WRAP_COLUMNS:
        blocks = re.split(r"\n\s*\n", record.content)
        if 3 * sum(line.lstrip()[:1].islower() for line in lines) > len(lines) - len(blocks):
            lines = blocks
    document.paragraphs = list(map(Paragraph, lines))
    return document, None
