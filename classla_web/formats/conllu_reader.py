"""Reads CoNLL-U whose texts begin with `# newdoc`."""

import re

from classla_web.document import Analysis, Document, Paragraph
from classla_web.formats.builder import Builder
from classla_web.formats.schema import ID
from classla_web.formats.stored import Attributes, Malformed, cut_before

_NEW_TEXT, _NEW_PARAGRAPH = b"# newdoc", "# newpar"
_BEFORE_TEXT = re.compile(b"\n" + _NEW_TEXT)
_END_OF_HEAD = re.compile(rb"\n(?:# newpar|# sent_id|# text |[^#])|\Z")
_COMMENT = re.compile(r"^# (?:newdoc )?(\w+) = (.*?)[ \t\r]*$", re.MULTILINE)


class ConlluReader:
    def split(self, data: bytes) -> list[bytes]:
        return cut_before(_BEFORE_TEXT, data)

    def is_text(self, piece: bytes) -> bool:
        if not piece.startswith(_NEW_TEXT) and b"\t" in piece:
            raise Malformed(f"these sentences are in no text. Begin each text with # newdoc {ID} = NAME")
        return piece.startswith(_NEW_TEXT)

    def attributes(self, text: bytes) -> Attributes:
        end = next(_END_OF_HEAD.finditer(text)).start()
        return dict(_COMMENT.findall(text[:end].decode()))

    def plain(self, text: bytes) -> str:
        return self.add_tokens(text, Builder()).text

    def add_tokens(self, text: bytes, builder: Builder) -> Document:
        return Document(add_conllu(text.decode(), builder), self.attributes(text))


def add_conllu(conllu: str, builder: Builder) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    attributes: dict[str, str] = {}
    for number, line in enumerate(conllu.split("\n")):
        if line.startswith(_NEW_PARAGRAPH):
            paragraphs += builder.end_paragraph(attributes)
            attributes = {}
        elif line.startswith("#"):
            attributes.update(_COMMENT.findall(line))
        elif not line.strip():
            builder.end_sentence()
        elif line.count("\t") != 9:
            raise Malformed("a CoNLL-U line needs 10 columns. Write _ in the empty ones", number)
        else:
            columns, _, _, _, misc = line.rsplit("\t", 4)
            place, _, columns = columns.partition("\t")
            if place.isdigit():  # neither a multiword range nor an empty node
                builder.add(columns, _analyse)
                if "SpaceAfter=No" in misc:
                    builder.glue()
    return paragraphs + builder.end_paragraph(attributes)


def _analyse(columns: str) -> Analysis:
    form, lemma, upos, xpos, feats = columns.split("\t")
    return Analysis(form, lemma, xpos, upos, feats)
