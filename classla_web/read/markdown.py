"""Markdown: a file is a document. Code blocks and images are no prose, and front matter gives attributes."""

import html
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from classla_web.document import Paragraph
from classla_web.io.files import Member
from classla_web.read import plain
from classla_web.read.record import Fields, Parsed, Record, chosen_fields, set_dates, suffix_of

NAME = "Markdown in a .md file"

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w-]+ *[:=])(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FRONT_FIELD = re.compile(r"^([\w-]+) *[:=] *(.*)", re.M)
_FOOTNOTE_MARK = re.compile(r"(?m)^(\[\^[\w-]{1,40}\]:)[ \t]*|\[\^[\w-]{1,40}\]")
_HTML = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|<(/?(?:p|div|li|t[dh]|h\d|br)\b)?[^<>]*>")


def recognises(member: Member) -> bool:
    return suffix_of(member) in (".md", ".markdown", ".mdown", ".mkd") and not plain.NOT_A_TEXT.search(member.name)


def records(member: Member) -> Iterator[Record]:
    return (record._replace(parser=parse) for record in plain.records(member))


def parse(record: Record, fields: Fields) -> Parsed:
    assert isinstance(record.content, str)
    document, text = record.blank_document(), record.content
    if fault := record.not_utf8():
        return document, fault
    if front := _FRONT_MATTER.match(text):
        given = {name: value.strip().strip("\"'") for name, value in _FRONT_FIELD.findall(front[2])}
        chosen = chosen_fields(tuple(given), tuple(fields.items()))
        document.attributes |= {
            name: given.get(keys[0], "") for name, keys in chosen.items() if keys and name != "text"
        }
        set_dates(document, record)
        text = text[front.end() :]
    # A footnote stays as a paragraph, without its marks. CommonMark would take a short one for a link's address.
    text = _FOOTNOTE_MARK.sub(lambda mark: "\n" if mark[1] else "", text)
    for before, token in pairwise([None, *_markdown().parse(text)]):
        assert token
        if token.type == "inline":
            document.paragraphs.append(_inline(token))
            if before and before.tag == "h1" and not document.attributes.get("title"):
                document.attributes["title"] = document.paragraphs[-1].text
        elif token.type == "html_block":
            blocks = _HTML.sub(lambda tag: "\0" if tag[2] else "", token.content).split("\0")
            document.paragraphs += [Paragraph(html.unescape(block)) for block in blocks]
    return document, None


def _inline(token: Any) -> Paragraph:
    parts, link_chars, in_link = [], 0, False
    for child in token.children:
        if child.type in ("text", "code_inline"):
            parts.append(child.content)
            link_chars += len(child.content) * in_link
        elif child.type in ("softbreak", "hardbreak") or child.content.lower().startswith("<br"):
            parts.append("\n")
        elif child.tag == "a":
            in_link = child.nesting > 0
    return Paragraph("".join(parts), link_chars=link_chars)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"html": True})  # CommonMark with tables and strikethrough
