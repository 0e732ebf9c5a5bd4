"""Any vertical file as an input format, read for one column only. A record is a text, or a part of a long one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from classla_web.document import Document, Paragraph, Rejection
from classla_web.errors import ClasslaWebError
from classla_web.formats.dialects import CWB, SKETCH, Dialect, unescape
from classla_web.formats.schema import ID
from classla_web.formats.stored import cut_before
from classla_web.formats.vertical import VerticalReader
from classla_web.io.files import Member
from classla_web.ngrams.columns import Column, columns_shown_by, find_column
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record
from classla_web.read.tokenised import SLICE, TEXT_NUMBER
from classla_web.validate.declaration import Declaration

_BLOCK_BYTES = 1 << 20
_EMPTY_VALUE = "_"
_TAG_END = r"(?: [^\t\n]*)?/?>[ \t]*+(?=\n)"
_BOUNDARY = rf"\n *</?(?:s|p|text|doc){_TAG_END}"
_BETWEEN_SENTENCES, _LAST_BOUNDARY = re.compile(_BOUNDARY), re.compile(f"(?s).+(?={_BOUNDARY})".encode())
_TOKEN_START = r"\n(?! *<[/!?A-Za-z_][^\t\n]*>[ \t]*+\n|[ \t]*+(?:\n|\Z))"
_LOOKS_VERTICAL = re.compile(rb"\t|^<s[ >]", re.M)
_OUTERMOST = re.compile(r"^<(text|doc)[ >]", re.M)


@dataclass
class Verticals:
    attr: str
    by: str | None
    declaration: Declaration | None
    text_numbers: Iterator[int]
    NAME: str = "a vertical file"

    def recognises(self, member: Member) -> bool:
        is_named = self.declaration is not None or bool({".vert", ".vrt"} & _suffixes(member))
        return b"\0" not in member.head and (is_named or bool(_LOOKS_VERTICAL.search(member.head)))

    def records(self, member: Member) -> Iterator[Record]:
        head = member.head.decode("utf-8-sig", errors="replace").replace("\r", "\n")
        if declared := self.declaration:
            names, dialect = declared.columns, declared.dialect
        else:
            names = columns_shown_by(head)
            dialect = CWB if ".vrt" in _suffixes(member) or names[-2:] == [ID, "lemma"] else SKETCH
        if declared and declared.text_structure in declared.structures:
            structure = declared.text_structure
        else:
            structure = next(iter(_OUTERMOST.findall(head)), "text")
        opening = f"<{re.escape(structure)}{_TAG_END}".encode()
        opens_text = re.compile(opening)
        parser = _Parser(find_column(self.attr, names, member.name), dialect, self.by)
        for line, piece in _pieces(member, re.compile(b"\n" + opening)):
            if tag := opens_text.match(piece):
                parser = replace(parser, tag=tag[0], text_number=next(self.text_numbers))
            elif not re.search(_TOKEN_START.encode(), b"\n" + piece):
                continue  # such as a root tag
            elif line == 1:
                parser = replace(parser, text_number=next(self.text_numbers))
            yield Record(member.name, line, piece, parser)


def _suffixes(member: Member) -> set[str]:
    return set(PurePosixPath(member.name.lower()).suffixes)


def _pieces(member: Member, before_text: re.Pattern[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each with the number of its first line. None ends inside a sentence."""
    line, rest = 1, b""
    while block := member.stream.read(_BLOCK_BYTES) + member.stream.readline(MAX_DOCUMENT_CHARS):
        data = (rest + block).removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *whole, rest = cut_before(before_text, data) or [b""]
        if len(rest) > _BLOCK_BYTES and (start := _LAST_BOUNDARY.match(rest)):
            whole, rest = [*whole, rest[: start.end() + 1]], rest[start.end() + 1 :]
        for piece in whole:
            yield line, piece
            line += piece.count(b"\n")
        if len(rest) > MAX_DOCUMENT_CHARS:
            raise ClasslaWebError(
                f"{member.name}:{line}: no sentence ends within {MAX_DOCUMENT_CHARS:,} bytes. "
                "Put sentences or paragraphs between <s> or <p> tags."
            )
    yield line, rest + b"\n"


@dataclass(frozen=True)
class _Parser:
    """Gives a paragraph for each sentence, with tabs between its values."""

    column: Column
    dialect: Dialect
    by: str | None
    tag: bytes = b""  # that opened the text
    text_number: int = 0

    def __call__(self, record: Record, fields: Fields) -> Parsed:
        assert isinstance(record.content, bytes)
        body = record.content.decode(errors="surrogateescape")
        attributes = VerticalReader(self.dialect, ()).tag_attributes(self.tag.decode(errors="replace"))
        document = Document([], {"source_id": attributes.get(ID, ""), "url": attributes.get("url", "")})
        if fault := record._replace(content=body).not_utf8() or self._short_line(body, record.line):
            return document, fault
        document.attributes[TEXT_NUMBER] = self.text_number
        if self.by in attributes:
            document.attributes[SLICE] = attributes[self.by]
        value = re.compile(rf"{_TOKEN_START}(?:[^\t\n]*+\t){{{self.column.place}}} *+([^\t\n]*+)")
        kept = slice(-self.column.suffix_chars or None)
        for sentence in _BETWEEN_SENTENCES.split(f"\n{body}"):
            if values := value.findall(f"{sentence}\n"):
                line = "\t".join([each.rstrip(" ")[kept] or _EMPTY_VALUE for each in values])
                document.paragraphs.append(Paragraph(unescape(line, self.dialect.token_escapes)))
        return document, None

    def _short_line(self, body: str, first_line: int) -> Rejection | None:
        place = self.column.place
        if not place or not (short := re.search(rf"{_TOKEN_START}(?!(?:[^\t\n]*+\t){{{place}}})", f"\n{body}")):
            return None
        line = first_line + body.count("\n", 0, short.start())
        return Rejection(
            "broken", f"line {line} has no column {place + 1}; part the columns with tabs, or check --attr"
        )
