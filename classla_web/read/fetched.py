"""A record as it was fetched, for the methods that decode pages and find their text by rules of their own."""

import re
from typing import NamedTuple

from classla_web.document import Document, Rejection
from classla_web.read import feeds, jsonl, pages, parquet, plain, prevert, warc
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Record

FORMATS = (warc, parquet, jsonl, feeds, prevert, pages, plain)

_TEXTUAL = re.compile(r"(?i)\s*(?:$|text/(?!css|javascript)|application/(?:xml|[\w.-]+\+xml|octet-stream))")
_MARKUP = re.compile(r"[\s\ufeff]*<[?!a-zA-Z]")


class Fetched(NamedTuple):
    content: str | bytes
    content_type: str = ""  # as in HTTP
    is_markup: bool = True


def fetched(record: Record, fields: Fields) -> tuple[Document, Fetched | Rejection]:
    """The document has attributes, but no paragraphs."""
    is_sound = record.fault is None and len(record.content) <= MAX_DOCUMENT_CHARS
    if is_sound and record.parser is jsonl.parse:
        (document, fault), text, page = jsonl.unextracted(record, fields)
        return document, fault or Fetched(page or text, is_markup=bool(page or _MARKUP.match(text)))
    if is_sound and record.parser in (pages.parse, warc.parse) and _TEXTUAL.match(record.content_type):
        is_markup = not record.content_type.lower().startswith("text/plain")
        return record.blank_document(), Fetched(record.content, record.content_type, is_markup)
    document, fault = record.parse(fields)
    return Document([], document.attributes), fault or Fetched(document.text, is_markup=False)
