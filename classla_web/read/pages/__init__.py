"""HTML pages: markup -> blocks of text -> the running text among them, with its title, address and date."""

import re
from collections.abc import Iterator

from classla_web.document import Document, Rejection
from classla_web.io.files import Member
from classla_web.read.markup import without_bbcode
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

NAME = "HTML"

_MARKUP = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I)
_PAGE_NAME = re.compile(r"\.[sx]?html?(\.\w+)?$", re.I)
_OTHER_FILE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:(?P<PDF>%PDF-)|(?P<PostScript>%!PS)|(?P<RTF>\{\\rtf)|(?P<ZIP>PK\x03\x04)"
    rb"|(?P<DOC>\xd0\xcf\x11\xe0)|(?P<PNG>\x89PNG)|(?P<JPEG>\xff\xd8\xff)|(?P<GIF>GIF8[79]a))"
)


def recognises(member: Member) -> bool:
    starts_with_markup = member.head.lstrip().startswith(b"<")
    return bool(_PAGE_NAME.search(member.name) or (starts_with_markup and _MARKUP.search(member.head)))


def records(member: Member) -> Iterator[Record]:
    yield Record(member.name, 1, member.page(MAX_DOCUMENT_CHARS + 1), parse, source_id=member.name)


def decoded(record: Record) -> str:
    """As a browser does it, so a rightly labelled page is never misread. docs/benchmarks.md compares libraries."""
    from w3lib.encoding import html_to_unicode

    if isinstance(record.content, str):
        return record.content
    return html_to_unicode(record.content_type, record.content, url=record.url or None)[1]


def other_file_type(record: Record) -> Rejection | None:
    """Servers send downloads as text/html, and crawlers save them as .html."""
    found = _OTHER_FILE.match(record.content) if isinstance(record.content, bytes) else None
    return Rejection("no_page", f"it is {found.lastgroup}, not HTML or plain text") if found else None


def parse(record: Record, fields: Fields) -> Parsed:
    if fault := other_file_type(record):
        return record.blank_document(), fault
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
    for paragraph in document.paragraphs:
        paragraph.text = without_bbcode(paragraph.text)
    return document, None
