"""HTML pages. trafilatura finds the title, date and main text; the page is parsed once."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from classla_web.document import Document, Paragraph
from classla_web.io.files import Member
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

NAME = "HTML"

# Importing trafilatura sets this off, though nothing is ever downloaded.
warnings.filterwarnings("ignore", "SOCKS support")

_MARKUP = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I)
_PAGE_NAME = re.compile(r"\.[sx]?html?(\.\w+)?$", re.I)
_INLINE = {"ref", "hi", "del", "code", "graphic"}  # in trafilatura's output; any other element ends a paragraph
_CANONICAL = "//head/link[@rel='canonical']/@href | //head/meta[@property='og:url']/@content | //head/base/@href"


def recognises(member: Member) -> bool:
    starts_with_markup = member.head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    return bool(_PAGE_NAME.search(member.name) or (starts_with_markup and _MARKUP.search(member.head)))


def records(member: Member) -> Iterator[Record]:
    yield Record(member.name, 1, member.stream.read(MAX_DOCUMENT_CHARS + 1), parse, source_id=member.name)


def decoded(record: Record) -> str:
    """By the byte-order mark, the HTTP header, the page's own declaration or else its bytes, as a browser does it."""
    from w3lib.encoding import html_to_unicode

    if isinstance(record.content, str):
        return record.content
    return html_to_unicode(record.content_type, record.content, url=record.url or None)[1]


def parse(record: Record, fields: Fields) -> Parsed:
    return extract(decoded(record), record.blank_document()), None


def extract(page: str, document: Document) -> Document:
    """Fills in the text, and those attributes that `document` lacks."""
    from htmldate import find_date
    from trafilatura import bare_extraction, load_html
    from trafilatura.metadata import extract_title

    # The wrapper makes trafilatura take a bare fragment for a page too.
    tree = load_html(page if "<html" in page[:5000].lower() else f"<html>{page}</html>")
    if tree is None:
        return document
    attributes = document.attributes
    attributes["url"] = attributes.get("url") or next((str(url) for url in tree.xpath(_CANONICAL) if "//" in url), "")
    attributes["title"] = attributes.get("title") or extract_title(tree) or ""
    attributes["date"] = attributes.get("date") or find_date(tree, extensive_search=False, original_date=True) or ""
    # Any format but the default spares trafilatura from turning its tree into a string.
    main = bare_extraction(tree, fast=True, include_links=True, output_format="xml")
    for body in () if main is None or isinstance(main, dict) else (main.body, main.commentsbody):
        document.paragraphs += _paragraphs(body)
    return document


def _paragraphs(body: Any) -> list[Paragraph]:
    from lxml.etree import iterwalk

    paragraphs, links_open = [Paragraph("")], 0
    for event, element in iterwalk(body, events=("start", "end")):
        if element.tag == "ref":
            links_open += 1 if event == "start" else -1
        elif element.tag not in _INLINE and paragraphs[-1].text:
            paragraphs.append(Paragraph(""))
        if text := element.text if event == "start" else element.tail:
            paragraphs[-1].text += text
            paragraphs[-1].link_chars += len(text.strip()) if links_open else 0
    return paragraphs
