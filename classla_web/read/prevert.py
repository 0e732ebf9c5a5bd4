"""MaCoCu XML and prevert: `<doc>` or `<text>` elements that hold `<p>` elements.

Real files are seldom well-formed, and an XML parser would stop at the first fault or drop text to get past it.
Here one document's fault costs that document alone. No DTD is read, so no entity is expanded or fetched.
"""

import html
import io
import logging
import re
from collections.abc import Iterator
from html.entities import html5
from itertools import pairwise

from classla_web.document import Document, Paragraph, Rejection
from classla_web.io.files import Member
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

log = logging.getLogger(__name__)

NAME = "MaCoCu XML or prevert"

_USUAL_NAMES = {"source_id": "id", "title": "title", "url": "url", "domain": "domain", "date": "date"}
_BLOCK_CHARS = 1 << 18
# A quoted value may hold ">".
_INSIDE_TAG = r"""(?:[^<>"=]++|"[^"\n]*"|='[^'\n]*'|["=])*+"""
_DOCUMENT_TAG = re.compile(r"<(?:(doc|text)[\s>]|/(doc|text)\s*>)", re.I)
_OPENING_TAG = re.compile(rf"<(doc|text)\b({_INSIDE_TAG})>", re.I)
_PARAGRAPH_TAG = re.compile(rf"<(?:p(\s{_INSIDE_TAG}|/?)|/p\s*)>", re.I)
_TAG_LINE = re.compile(rf"^[ \t]*+<[/!?a-z]{_INSIDE_TAG}>[ \t]*$", re.I | re.M)
_ANY_TAG = re.compile(r"<[^<>]*>")
_AFTER_CLOSING = re.compile(r"[ \t\ufeff]*(?:[\n<]|\Z)")
# A quote ends a value only before another attribute or the tag's end: crawlers leave quotes in titles.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:-])([\w:-]++)\s*=\s*(?:(["'])(.*?)(?:\2(?=(?:\s*+[\w:-]++)*+\s*(?:=|/?\Z))|\Z)|(\S*))""", re.S
)
# Nearly all documents are laid out as MaCoCu writes them, and these read those several times faster.
_USUAL_OPENING = re.compile(r'<(doc|text)((?: [a-z_]++="[^"]*+")*+)>')
_USUAL_PARAGRAPH = re.compile(
    r'\n<p(?: lang="([^"]*+)"| quality="([^"]*+)"| (?!cfclass)[a-z_]++="[^"]*+")*>\n([^<]*+)(?<=\n)</p>'
)
_REFERENCE = re.compile(r"&(#?\w{1,32};)")


def recognises(member: Member) -> bool:
    """A page's inline drawing can hold `<text>` too, so a page's own tags must not come first."""
    first = re.search(
        rb"(?:^|>|\r|\xef\xbb\xbf)[ \t]*<(doc|text|html|head|body|svg|!doctype html)[\s>]", member.head, re.I | re.M
    )
    return first is not None and first[1].lower() in (b"doc", b"text")


def records(member: Member) -> Iterator[Record]:
    file = member.name
    for line, stretch in _stretches(member.text()):
        if not (content := stretch.lstrip()):
            continue
        line += stretch.count("\n", 0, len(stretch) - len(content))
        # Paragraphs between documents are the remains of one whose opening tag is damaged.
        if _DOCUMENT_TAG.search(content) or _PARAGRAPH_TAG.search(content):
            yield Record(file, line, content, parse)
        elif stray := _ANY_TAG.sub("", content).strip("]> \t\n\ufeff"):
            log.warning("%s:%d: skipped text outside any document: %r", file, line, stray[:60])


def _stretches(text: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    """The file cut before each document and after it, with the line on which each stretch starts."""
    stretch, element, line, next_line = "", None, 1, 1
    for block in _blocks(text):
        cuts: list[int | None] = []
        for tag in _DOCUMENT_TAG.finditer(block):
            if element in (None, name := (tag[1] or tag[2]).lower()) and _is_markup(tag):
                cuts.append(tag.start() if tag[1] else tag.end())
                element = name if tag[1] else None
        for start, end in pairwise([0, *cuts, None]):
            piece = block[start:end]
            next_line += piece.count("\n")
            if len(stretch) <= MAX_DOCUMENT_CHARS:
                stretch += piece
            if end is not None:
                yield line, stretch
                stretch, line = "", next_line
    yield line, stretch


def _blocks(text: io.TextIOWrapper) -> Iterator[str]:
    """Large pieces of the file that cut no tag's name in two."""
    rest = ""
    while block := text.read(_BLOCK_CHARS):
        cut = block.rfind("\n") + 1 or max(block.rfind("<"), 0) or len(block)
        yield rest + block[:cut]
        rest = block[cut:]
    yield rest


def _is_markup(tag: re.Match[str]) -> bool:
    """In the middle of a line's words, what looks like a tag is the page's own text, left unescaped."""
    if tag[0][1] == "/":
        return _AFTER_CLOSING.match(tag.string, tag.end()) is not None
    return tag.string[max(0, tag.start() - 200) : tag.start()].rstrip(" \t\ufeff")[-1:] in "\n>"


def parse(record: Record, fields: Fields) -> Parsed:
    content = record.content
    assert isinstance(content, str)
    if opening := _USUAL_OPENING.match(content):
        parts = opening[2].split('"')
        given = {name[1:-1]: value for name, value in zip(parts[::2], parts[1::2], strict=False)}
    elif opening := _OPENING_TAG.match(content):
        given = _attributes(opening[2])
    else:
        return record.blank_document(), Rejection("broken", "no readable <doc> or <text> tag opens it; repair that tag")
    names = _USUAL_NAMES
    for name, source in fields.items():
        # Inputs mix, so a field that this one lacks under its mapped name may be here under ours.
        names = names | {name: source.lower() if source.lower() in given else _USUAL_NAMES.get(name, name)}
    document = Document([], {name: given.get(source, "") for name, source in names.items()})
    if "&" in opening[2]:
        attributes = {name: _unescape(str(value)) for name, value in document.attributes.items()}
        document.attributes.update(attributes, url=re.sub("&(?:amp;)+", "&", attributes["url"]))  # some escape twice
    body_end = content.rfind("</", opening.end())
    if body_end < 0 or content[body_end + 2 : -1].rstrip().lower() != opening[1].lower() or content[-1] != ">":
        return document, Rejection("broken", f"</{opening[1]}> is missing; check that the text is whole")
    if fault := record.not_utf8():
        return document, fault
    body = content[opening.end() : body_end]
    found = _USUAL_PARAGRAPH.split(body)
    if "".join(found[::4]) == "\n":
        document.paragraphs = [
            Paragraph(text.strip(), lang or "", quality or "")
            for lang, quality, text in zip(found[1::4], found[2::4], found[3::4], strict=True)
        ]
    else:
        document.paragraphs = list(_paragraphs(body))
    for paragraph in document.paragraphs if "&" in body else ():
        paragraph.text, paragraph.lang, paragraph.quality = map(
            _unescape, (paragraph.text, paragraph.lang, paragraph.quality)
        )
    return document, None


def _paragraphs(body: str) -> Iterator[Paragraph]:
    start, inside = 0, None
    for tag in [*filter(_is_markup, _PARAGRAPH_TAG.finditer(body)), None]:
        text = body[start : tag.start() if tag else None].strip()
        if "<" in text:
            text = _TAG_LINE.sub("", text)  # structures that the corpus does not keep
        if inside is not None:
            quality = inside.get("quality") or inside.get("cfclass", "")
            yield Paragraph(text, inside.get("lang", ""), quality)
        elif text:
            yield from map(Paragraph, text.split("\n"))
        if tag:
            start, inside = tag.end(), None if tag[1] is None else _attributes(tag[1])


def _attributes(tag: str) -> dict[str, str]:
    return {name.lower(): quoted or bare for name, _, quoted, bare in _ATTRIBUTE.findall(tag)}


def _unescape(text: str) -> str:
    """Unlike `html.unescape`, leaves a bare `&copy=1` in a URL alone."""
    return _REFERENCE.sub(_referenced, text) if "&" in text else text


def _referenced(reference: re.Match[str]) -> str:
    return html.unescape(reference[0]) if reference[1][0] == "#" else html5.get(reference[1], reference[0])
