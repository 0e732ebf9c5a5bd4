"""HTML pages: markup -> blocks of text -> the running text among them, with its title, address and date."""

import re
from collections.abc import Iterator

from classla_web.document import Document, Rejection
from classla_web.io.files import Member
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

NAME = "HTML"

_MARKUP = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I)
_PAGE_NAME = re.compile(r"\.[sx]?html?(\.\w+)?$", re.I)


def recognises(member: Member) -> bool:
    starts_with_markup = member.head.lstrip().startswith(b"<")
    return bool(_PAGE_NAME.search(member.name) or (starts_with_markup and _MARKUP.search(member.head)))


def records(member: Member) -> Iterator[Record]:
    yield Record(member.name, 1, member.page(MAX_DOCUMENT_CHARS + 1), parse, source_id=member.name)


def decoded(record: Record) -> str:
    """By its bytes alone, as labels are wrong more often than the guess is. docs/benchmarks.md compares libraries."""
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding

    if isinstance(content := record.content, str):
        return content
    return bytes_to_str(content, errors="replace", fallback_encodings=[detect_encoding(content, max_len=0) or "utf-8"])


def parse(record: Record, fields: Fields) -> Parsed:
    return extract(decoded(record), record.blank_document())


def extract(markup: str, document: Document) -> Parsed:
    """Fills in the text, and those attributes that `document` lacks."""
    from classla_web.read.pages import blocks, metadata
    from classla_web.read.pages.running_text import Layout

    try:
        page = blocks.parse_page(markup)
    except blocks.TooDeep:
        return document, Rejection("too_large", f"its elements nest over {blocks.MAX_DEPTH:,} deep; close its tags")
    attributes = document.attributes
    found = {} if attributes.get("url") else metadata.address_of(page)
    url = str(attributes.get("url") or found.get("url") or found.get("domain", ""))
    found["title"], headline = metadata.title_of(page, url)
    layout = Layout(page, headline)
    text = layout.running_text()
    date = metadata.date_of(page, url, headline, layout.main, text)
    found["date"] = date if date <= str(attributes.get("crawl_date") or date) else ""
    attributes |= {name: value for name, value in found.items() if not attributes.get(name)}
    document.paragraphs += [line for number in text for line in page.blocks[number].lines]
    return document, None
