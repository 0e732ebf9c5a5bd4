"""The catalogue lists each text's attributes and sizes, so that texts are found and counted without being read."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from classla_web.document import Annotation, Document, Paragraph
from classla_web.formats.jsonl import row_of
from classla_web.formats.schema import ID, TEXT, Schema

UNKNOWN = "unknown"  # whether a paragraph is sensitive


def is_sensitive(paragraph: Paragraph) -> bool:
    return paragraph.sensitive.lower() in ("yes", "true", "1")


class Listing(msgspec.Struct, gc=False, omit_defaults=True):
    attributes: dict[str, Any]  # the JSONL row without its text
    words: int  # between spaces
    sentences: int
    tokens: int
    qualities: dict[str, int]  # its paragraphs
    # JSONL says nothing of paragraphs.
    paragraphs: tuple[int, ...] = ()  # the index of each one's quality in `qualities`
    sensitive: tuple[int, ...] = ()  # their indices
    flags_lost: bool = False  # the crawl may have marked paragraphs as sensitive, but which is not known
    position: int = msgspec.field(default=0, name="place")  # in the input, if its id does not end in that

    def describe(self, paragraphs: Sequence[Paragraph]) -> None:
        """Gives the text's paragraphs what their format does not hold."""
        qualities, sensitive = list(self.qualities), set(self.sensitive)
        for paragraph, quality in zip(paragraphs, self.paragraphs, strict=False):
            paragraph.quality = paragraph.quality or qualities[quality]
        for index, paragraph in enumerate(paragraphs):
            paragraph.sensitive = paragraph.sensitive or ("yes" if index in sensitive else UNKNOWN * self.flags_lost)

    @property
    def number(self) -> int:
        """Its position in the input."""
        return self.position or int(self.attributes[ID].rpartition(".")[2])


_DECODER = msgspec.json.Decoder(Listing)


def listings_of(
    documents: Sequence[Document], annotation: Annotation, schema: Schema, positions: Sequence[int] = ()
) -> list[Listing]:
    sentences = tokens = [0] * len(documents)
    if annotation.tokens.forms:
        last_paragraphs = np.cumsum([len(document.paragraphs) for document in documents]) - 1
        sentence_ends = annotation.tokens.paragraph_ends[last_paragraphs]
        sentences = np.diff(sentence_ends, prepend=0).tolist()
        tokens = np.diff(annotation.tokens.sentence_ends[sentence_ends - 1], prepend=0).tolist()
    fields = [name for name in schema.json_fields if name != TEXT]
    listings = [
        Listing(
            row_of(document.attributes, fields),
            sum([paragraph.text.count(" ") + 1 for paragraph in document.paragraphs]),
            sentence_count,
            token_count,
            *_paragraphs_of(document),
        )
        for document, sentence_count, token_count in zip(documents, sentences, tokens, strict=True)
    ]
    for listing, position in zip(listings, positions, strict=False):
        listing.position = 0 if listing.attributes[ID].endswith(f".{position}") else position
    return listings


def _paragraphs_of(document: Document) -> tuple[dict[str, int], tuple[int, ...], tuple[int, ...], bool]:
    qualities = [paragraph.quality for paragraph in document.paragraphs]
    counts = dict(Counter(qualities))
    indices = {quality: index for index, quality in enumerate(counts)}
    flagged = [(index, paragraph) for index, paragraph in enumerate(document.paragraphs) if paragraph.sensitive]
    sensitive = tuple(index for index, paragraph in flagged if is_sensitive(paragraph))
    are_flags_lost = any(paragraph.sensitive == UNKNOWN for _, paragraph in flagged)
    return counts, tuple(map(indices.__getitem__, qualities)), sensitive, are_flags_lost


def render(listings: Sequence[Listing]) -> bytes:
    return msgspec.json.Encoder().encode_lines(listings)


def parse(data: bytes) -> list[Listing]:
    return _DECODER.decode_lines(data)
