"""The catalogue lists each text's attributes and sizes, so that texts are found and counted without being read."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from classla_web.document import Annotation, Document
from classla_web.formats.jsonl import row_of
from classla_web.formats.schema import ID, TEXT, Schema


class Listing(msgspec.Struct, gc=False):
    attributes: dict[str, Any]  # the JSONL row without its text
    words: int  # between spaces
    sentences: int
    tokens: int
    qualities: dict[str, int]  # its paragraphs

    @property
    def number(self) -> int:
        """Its place in the crawl."""
        return int(self.attributes[ID].rpartition(".")[2])


_DECODER = msgspec.json.Decoder(Listing)


def listings_of(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> list[Listing]:
    sentences = tokens = [0] * len(documents)
    if annotation.tokens.forms:
        last_paragraphs = np.cumsum([len(document.paragraphs) for document in documents]) - 1
        sentence_ends = annotation.tokens.paragraph_ends[last_paragraphs]
        sentences = np.diff(sentence_ends, prepend=0).tolist()
        tokens = np.diff(annotation.tokens.sentence_ends[sentence_ends - 1], prepend=0).tolist()
    fields = [name for name in schema.json_fields if name != TEXT]
    return [
        Listing(
            row_of(document.attributes, fields, schema),
            sum([paragraph.text.count(" ") + 1 for paragraph in document.paragraphs]),
            sentence_count,
            token_count,
            dict(Counter([paragraph.quality for paragraph in document.paragraphs])),
        )
        for document, sentence_count, token_count in zip(documents, sentences, tokens, strict=True)
    ]


def render(listings: Sequence[Listing]) -> bytes:
    return msgspec.json.Encoder().encode_lines(listings)


def parse(data: bytes) -> list[Listing]:
    return _DECODER.decode_lines(data)
