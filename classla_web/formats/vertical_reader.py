"""Reads vertical text with the columns of CLASSLA-web: ours in both dialects, and the published releases."""

import re
from dataclasses import dataclass

from classla_web.document import Analysis, Document, Paragraph
from classla_web.formats.builder import Builder
from classla_web.formats.dialects import CWB, Dialect, unescape
from classla_web.formats.schema import DEFAULT_SCHEMA, GLUE, PARAGRAPH, SENTENCE, TEXT
from classla_web.formats.stored import Attributes, Malformed, cut_before
from classla_web.formats.tagsets import SUFFIX_BYTES, upos_suffix

_TEXT_TAG = rb"<%b(?: [^\n]*)?>[ \r]*(?=\n)" % TEXT.encode()
_OPENS_TEXT, _BEFORE_TEXT = re.compile(_TEXT_TAG), re.compile(b"\n" + _TEXT_TAG)
_CLOSES_TEXT = re.compile(rb"</%b>[ \r]*$" % TEXT.encode(), re.MULTILINE)
_TOKEN = re.compile(rb"\S\t")
_TAG = re.compile(r"\s*<(/?\w*)")
_XML_ATTRIBUTE = re.compile(r'\s+([\w.-]+)="([^"]*+)"')
_SKETCH_ATTRIBUTE = re.compile(r'\s+([\w.-]+)="((?:[^"\\]++|\\.)*+)"')
# The published files leave quotes inside values as they are.
_LOOSE_ATTRIBUTE = re.compile(r'\s([\w.-]+)="(.*?)"(?=\s+[\w.-]+="|\s*>\s*$)')
_SUFFIX = re.compile(r".+-[^\W\d_]")


@dataclass(frozen=True)
class VerticalReader:
    dialect: Dialect

    def split(self, data: bytes) -> list[bytes]:
        return cut_before(_BEFORE_TEXT, data)

    def is_text(self, piece: bytes) -> bool:
        if not _OPENS_TEXT.match(piece):
            _refuse_tokens(piece, 0)
            return False
        if closing := _CLOSES_TEXT.search(piece):
            _refuse_tokens(piece, closing.end())
        elif b"\t" in piece:
            raise Malformed(f"this <{TEXT}> is not closed after its tokens. If the file is cut short, copy it again")
        return True

    def attributes(self, text: bytes) -> Attributes:
        return self._attributes(text[: text.index(b"\n")].decode())

    def plain(self, text: bytes) -> str:
        return self.add_tokens(text, Builder()).text

    def add_tokens(self, text: bytes, builder: Builder) -> Document:
        opening, *lines = text.decode().split("\n")
        paragraphs: list[Paragraph] = []
        paragraph_attributes: dict[str, str] = {}
        after_analysis = len(self.dialect.columns(DEFAULT_SCHEMA)) - len(Analysis._fields)
        add, analyse = builder.add, self._analyse
        for number, line in enumerate(lines, 1):
            if "\t" in line:
                try:
                    add(line.rsplit("\t", after_analysis)[0], analyse)
                except ValueError:
                    raise self._wrong_columns(number) from None
            elif tag := _TAG.match(line):
                if tag[1] == GLUE:
                    builder.glue()
                elif tag[1].lstrip("/") == SENTENCE:
                    builder.end_sentence()
                elif tag[1].lstrip("/") == PARAGRAPH:
                    paragraphs += builder.end_paragraph(paragraph_attributes)
                    paragraph_attributes = self._attributes(line)
            elif line.strip():
                raise self._wrong_columns(number)
        paragraphs += builder.end_paragraph(paragraph_attributes)
        return Document(paragraphs, dict(self._attributes(opening)))

    def _wrong_columns(self, line: int) -> Malformed:
        names = ", ".join(column.name for column in self.dialect.columns(DEFAULT_SCHEMA))
        return Malformed(f"the token has other columns than CLASSLA-web. Give it these: {names}", line)

    def _analyse(self, columns: str) -> Analysis:
        form, lemma, xpos, upos, feats = unescape(columns, self.dialect.token_escapes).split("\t")
        # Release 1.0 may have bare lemmas, which could end in a hyphen and a letter of their own.
        if _SUFFIX.fullmatch(lemma) and lemma[-1] in f"{xpos[:1].lower()}{upos_suffix(upos)}xz":
            lemma = lemma[:-SUFFIX_BYTES]
        return Analysis(form, lemma, xpos, upos, _features(feats) if self.dialect.encloses_sets else feats)

    def _attributes(self, tag: str) -> dict[str, str]:
        pattern = _XML_ATTRIBUTE if self.dialect == CWB else _SKETCH_ATTRIBUTE
        if '"' in pattern.sub("", tag):
            return dict(_LOOSE_ATTRIBUTE.findall(tag))
        return {name: unescape(value, self.dialect.value_escapes) for name, value in pattern.findall(tag)}


def _features(enclosed: str) -> str:
    """In the order of Universal Dependencies, which unlike CWB's ignores letter case."""
    return "|".join(sorted(enclosed.strip("|").split("|"), key=str.lower))


def _refuse_tokens(piece: bytes, start: int) -> None:
    if token := _TOKEN.search(piece, start):
        problem = f"the token is in no text. Put each text between a line <{TEXT} ...> and a line </{TEXT}>"
        raise Malformed(problem, piece.count(b"\n", 0, token.start()))
