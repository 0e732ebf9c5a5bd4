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
# The tags of Hugo, Jekyll and kramdown, with the code between some. Those in backticks are text.
_TEMPLATE = re.compile(
    r"(`[^`\n]++`)|\{(?:\{[<%]|%-?) *(highlight|comment)\b(?:(?!\2).)*+(?<=/|d)\2[^{}]*+\}\}?"
    r"|\{\{(?:(?!\{\{|\}\}).)*+\}\}|\{%(?:(?!\{%|%\}).)*+%\}|\{(?::|#[\w-])[^{}\n]*+\}",
    re.S,
)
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
    tokens = _markdown().parse(_TEMPLATE.sub(lambda found: found[1] or "", text) if "{" in text else text)
    markers, ordinals = _list_markers(tokens), ""
    for index, (before, token) in enumerate(pairwise([None, *tokens])):
        assert token
        if token.type == "list_item_open" and token.markup == "." and index not in markers:
            ordinals += f"{token.info}. "
        elif token.type == "list_item_close" and ordinals:
            document.paragraphs.append(Paragraph(ordinals.rstrip()))
            ordinals = ""
        elif token.type == "inline":
            document.paragraphs.append(_inline(token, ordinals))
            ordinals = ""
            if before and before.tag == "h1" and not document.attributes.get("title"):
                document.attributes["title"] = document.paragraphs[-1].text
        elif token.type == "html_block":
            blocks = _HTML.sub(lambda tag: "\0" if tag[2] else "", token.content).split("\0")
            document.paragraphs += [Paragraph(html.unescape(block)) for block in blocks]
    return document, None


def _list_markers(tokens: list[Any]) -> set[int]:
    """The indices of the items of true numbered lists. CommonMark also takes `5. svibnja` for one."""
    lists: list[list[int]] = []
    markers: set[int] = set()
    for index, token in enumerate(tokens):
        if token.type == "ordered_list_open":
            lists.append([])
        elif token.type == "list_item_open" and token.info:
            lists[-1].append(index)
        elif token.type == "ordered_list_close":
            items = lists.pop()
            numbers = [int(tokens[item].info) for item in items]
            counts = len(items) > 1 and numbers in (list(range(1, len(items) + 1)), [1] * len(items))
            # A sentence that opens in lower case has begun with its number.
            texts = (tokens[item + 2].content for item in items)
            ordinals = sum(text[:1].islower() and text.endswith((".", "!", "?")) for text in texts)
            if counts and 2 * ordinals <= len(items):
                markers.update(items)
    return markers


def _inline(token: Any, opening: str) -> Paragraph:
    parts, link_chars, in_link = [opening], 0, False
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
