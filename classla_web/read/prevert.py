"""MaCoCu XML, prevert and TEI: `<doc>` or `<text>` elements that hold `<p>` elements.

Real files are seldom well-formed, and an XML parser would stop at the first fault or drop text to get past it.
Here one document's fault costs that document alone. No DTD is read, so no entity is expanded or fetched.
"""

import io
import logging
import re
from collections.abc import Iterator
from functools import lru_cache

from classla_web.document import Document, Paragraph, Rejection
from classla_web.io.files import MARGIN, Member
from classla_web.read.elements import (
    INSIDE_TAG,
    asked_for,
    attributes_in,
    field_elements,
    is_markup,
    paragraphs_in,
    yes_or_no,
)
from classla_web.read.markup import unescape, without_bbcode
from classla_web.read.record import (
    CONTENT_FIELDS,
    MAX_DOCUMENT_CHARS,
    Asked,
    Fields,
    Parsed,
    Record,
    chosen_fields,
    set_dates,
)

log = logging.getLogger(__name__)

NAME = "MaCoCu XML, prevert or TEI"
HEADING = "heading"  # an attribute of MaCoCu's that few paragraphs have

_BLOCK_CHARS = 1 << 16
_CHARS_TO_JUDGE_BY = 1 << 20
_DOCUMENT_TAG = re.compile(r"<(?:(doc|text)[\s>]|/(doc|text)\s*>)", re.I)
_OPENING_TAG = re.compile(rf"<(doc|text)\b({INSIDE_TAG})>", re.I)
_PARAGRAPH_TAG = re.compile(rf"<(?:p(\s{INSIDE_TAG}|/?)|/p\s*)>", re.I)
_ANY_TAG = re.compile(r"<[^<>]*>")
# Nearly all documents are laid out as MaCoCu writes them, and these read those several times faster.
_USUAL_OPENING = re.compile(r'<(doc|text)((?: [a-z_]++="[^"]*+")*+)>')
_USUAL_PARAGRAPH = re.compile(
    r'\n<p(?: lang="([^"]*+)"| quality="([^"]*+)"| sensitive="([^"]*+)"| (?!cfclass)[a-z_]++="[^"]*+"'
    r"| [a-z_]++)*>"
    r"\n([^<]*+)(?<=\n)</p>"
    r"|(?s:(.+))"  # all that follows the last one
)
_USUAL_TAG = re.compile(r'\n<p((?: [a-z_]++(?:="[^"]*+")?)*+)>\n[^<]*+</p>')
_HEADER_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)")


def recognises(member: Member) -> bool:
    """A page's inline drawing can hold `<text>` too, so a page's own tags must not come first."""
    names = rb"doc|text|tei|teicorpus|html|head|body|svg|!doctype html"
    first = re.search(rb"(?:^|>|\r)[ \t]*<(%s)[\s>]" % names, member.head, re.I | re.M)
    return first is not None and first[1].lower().startswith((b"doc", b"te"))


def records(member: Member) -> Iterator[Record]:
    file, title = member.name, ""
    for line, stretch in _stretches(member.text()):
        if not (content := stretch.lstrip()):
            continue
        line += stretch.count("\n", 0, len(stretch) - len(content))
        opens = _DOCUMENT_TAG.match(content)
        if not opens and (header := content.rfind("<teiHeader")) >= 0:
            found = _HEADER_TITLE.search(content, header)
            title = found[1].replace('"', "&quot;").replace("\n", " ") if found else ""
        # Paragraphs between documents are the remains of one whose opening tag is damaged.
        elif opens or _DOCUMENT_TAG.search(content) or _PARAGRAPH_TAG.search(content):
            yield Record(file, line, content.replace("<text", f'<text title="{title}"', 1) if title else content, parse)
            title = ""
        elif stray := _ANY_TAG.sub("", content).strip(f"]>\n{MARGIN}"):
            log.warning("%s:%d: skipped text outside any document: %r", file, line, stray[:60])


def _stretches(text: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    """The file cut before each document and after it, with the line on which each stretch starts."""
    stretch, element, line, next_line = "", None, 1, 1
    for block in _blocks(text):
        start = 0
        for tag in _DOCUMENT_TAG.finditer(block):
            opened, closed = tag.groups()
            name, (before, after) = (opened or closed).lower(), tag.span()
            stands_alone = block[before - 1 : before] == "\n" if opened else block[after : after + 1] == "\n"
            if element in (None, name) and (stands_alone or is_markup(tag)):
                element, end = (name, before) if opened else (None, after)
                piece = block[start:end]
                next_line += piece.count("\n")
                if piece != "\n" or stretch:
                    yield line, stretch + piece
                stretch, line, start = "", next_line, end
        next_line += block.count("\n", start)
        if len(stretch) <= MAX_DOCUMENT_CHARS:
            stretch += block[start:]
    yield line, stretch


def _blocks(text: io.TextIOWrapper) -> Iterator[str]:
    """Large pieces of the file that cut no tag's name in two."""
    rest = ""
    while block := text.read(_BLOCK_CHARS):
        cut = block.rfind("\n") + 1 or max(block.rfind("<"), 0) or len(block)
        yield rest + block[:cut]
        rest = block[cut:]
    yield rest


def parse(record: Record, fields: Fields) -> Parsed:
    content = record.content
    assert isinstance(content, str)
    if opening := _USUAL_OPENING.match(content):
        parts = opening[2].split('"')
        names, values = tuple(parts[:-1:2]), parts[1::2]
    elif opening := _OPENING_TAG.match(content):
        given = attributes_in(opening[2])
        names, values = tuple(given), list(given.values())
    else:
        return record.blank_document(), Rejection("broken", "no readable <doc> or <text> tag opens it; repair that tag")
    asked = tuple(fields.items()) if fields else ()
    body_end = content.rfind("</", opening.end())
    body = content[opening.end() : body_end]
    found = _USUAL_PARAGRAPH.findall(body)
    is_usual = bool(found) and found.pop()[-1] == "\n"
    if not is_usual:
        elements, body = field_elements(body, asked)
        names, values = (*elements, *names), [*elements.values(), *values]
    values.append("")
    document = Document([], {name: values[index] for name, index in _indices(names, asked)})
    if "&" in opening[2] or not is_usual:
        attributes = {name: unescape(str(value)) for name, value in document.attributes.items()}
        document.attributes.update(attributes, url=re.sub("&(?:amp;)+", "&", attributes["url"]))  # some escape twice
    set_dates(document, record)
    if body_end < 0 or content[body_end + 2 : -1].rstrip().lower() != opening[1].lower() or content[-1] != ">":
        return document, Rejection("broken", f"</{opening[1]}> is missing; check that the text is whole")
    if fault := record.not_utf8():
        return document, fault
    if is_usual:
        document.paragraphs = [
            Paragraph(text.strip(), lang, quality, 0, sensitive and yes_or_no(sensitive))
            for lang, quality, sensitive, text, _ in found
        ]
        if asked:
            for paragraph, tag in zip(document.paragraphs, _USUAL_TAG.findall(body), strict=True):
                paragraph.given = asked_for(attributes_in(tag), asked)
    else:
        document.paragraphs = list(paragraphs_in(body, asked))
    for paragraph in document.paragraphs if "&" in body or "[" in body or not is_usual else ():
        paragraph.text = without_bbcode(unescape(paragraph.text))
        paragraph.lang, paragraph.quality = unescape(paragraph.lang), unescape(paragraph.quality)
    return document, None


@lru_cache(maxsize=256)
def _indices(names: tuple[str, ...], asked: Asked) -> list[tuple[str, int]]:
    """For each of our attributes, which of a document's holds it, or -1. A name may come as it stands in its tag."""
    indices = {name.strip(" ="): index for index, name in enumerate(names)}
    return [
        (name, indices.get(sources[0], -1) if sources else -1)
        for name, sources in chosen_fields(tuple(indices), asked).items()
        if name not in CONTENT_FIELDS
    ]


def attribute_names(member: Member) -> tuple[set[str], set[str]]:
    """Those of the documents at the start of a file, and those of their paragraphs."""
    start = member.text().read(_CHARS_TO_JUDGE_BY)
    of_texts = {name for _, tag in _OPENING_TAG.findall(start) for name in attributes_in(tag)}
    return of_texts, {HEADING, *(name for tag in _PARAGRAPH_TAG.findall(start) for name in attributes_in(tag))}
