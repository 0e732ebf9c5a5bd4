"""MaCoCu XML, prevert and TEI: `<doc>` or `<text>` elements that hold `<p>` elements.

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
from classla_web.io.files import MARGIN, Member
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record, chosen_fields, set_dates

log = logging.getLogger(__name__)

NAME = "MaCoCu XML, prevert or TEI"

_BLOCK_CHARS = 1 << 18
# A quoted value may hold ">".
_INSIDE_TAG = r"""(?:[^<>"=]++|"[^"\n]*"|='[^'\n]*'|["=])*+"""
_DOCUMENT_TAG = re.compile(r"<(?:(doc|text)[\s>]|/(doc|text)\s*>)", re.I)
_OPENING_TAG = re.compile(rf"<(doc|text)\b({_INSIDE_TAG})>", re.I)
_PARAGRAPH_TAG = re.compile(rf"<(?:p(\s{_INSIDE_TAG}|/?)|/p\s*)>", re.I)
_ANY_TAG = re.compile(r"<[^<>]*>")
_AFTER_CLOSING = re.compile(rf"[{MARGIN}]*(?:[\n<]|\Z)")
# A quote ends a value only before another attribute or the tag's end: crawlers leave quotes in titles.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:-])([\w:-]++)\s*=\s*(?:(["'])(.*?)(?:\2(?=(?:\s*+[\w:-]++)*+\s*(?:=|/?\Z))|\Z)|(\S*))""", re.S
)
# Nearly all documents are laid out as MaCoCu writes them, and these read those several times faster.
_USUAL_OPENING = re.compile(r'<(doc|text)((?: [a-z_]++="[^"]*+")*+)>')
_USUAL_PARAGRAPH = re.compile(
    r'\n<p(?: lang="([^"]*+)"| quality="([^"]*+)"| sensitive="([^"]*+)"| (?!cfclass)[a-z_]++="[^"]*+"'
    r"| [a-z_]++)*>"
    r"\n([^<]*+)(?<=\n)</p>"
)
_REFERENCE = re.compile(r"&(#?\w{1,32};)")
_YES_OR_NO = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}

# Other markup. What is not well-formed, such as <To be continued>, is text.
_MARKUP = re.compile(
    rf"<(?:\?[a-z][^<>]*+>|(?P<end>/?)(?P<name>[a-z][\w:.-]*+)"
    rf"""(?P<rest>(?<=[</]p)\s{_INSIDE_TAG}|(?:\s++[\w:.-]++\s*=\s*(?:"[^"<]*"|'[^'<]*'|[\w#%.-]++))*+\s*/?)>)""",
    re.I,
)
_CDATA_OR_COMMENT = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:(-->)|\Z)", re.S)
_HEADER_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)")
_JOINED_RIGHT = re.compile(r"""(\bjoin=["']right["'][^<>]*>[^<]*</\w+>)((?:\s*+</?(?:name|seg)\b[^<>]*>)*)\s*""")
_BLOCKS = {
    "ab",
    "cell",
    "dd",
    "dt",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "head",
    "item",
    "l",
    "li",
    "p",
    "speaker",
    "td",
}
_BLOCKS |= {"argument", "byline", "dateline", "label", "salute", "signed", "th", "trailer"}
_CONTAINERS = {"blockquote", "div", "lg", "list", "ol", "row", "sp", "table", "tr", "u", "ul"}
_BLOCKS_IF_ALONE = {"note", "quote", "seg", "stage", "title"}  # and else a part of their paragraph
_SPACES = {"br", "cb", "gap", "hr", "img", "lb", "pb", "s"}
# Running heads, deletions and descriptions; and the editor's side of a <choice>.
_NOT_THE_TEXT, _EDITED = {"del", "desc", "figdesc", "fw", "script", "style"}, {"corr", "expan", "reg"}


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
        if not _DOCUMENT_TAG.match(content) and (header := content.rfind("<teiHeader")) >= 0:
            found = _HEADER_TITLE.search(content, header)
            title = found[1].replace('"', "&quot;").replace("\n", " ") if found else ""
        # Paragraphs between documents are the remains of one whose opening tag is damaged.
        elif _DOCUMENT_TAG.search(content) or _PARAGRAPH_TAG.search(content):
            yield Record(file, line, content.replace("<text", f'<text title="{title}"', 1) if title else content, parse)
            title = ""
        elif stray := _ANY_TAG.sub("", content).strip(f"]>\n{MARGIN}"):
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
    return tag.string[max(0, tag.start() - 200) : tag.start()].rstrip(MARGIN)[-1:] in "\n>"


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
    chosen = chosen_fields(tuple(given), tuple(fields.items()))
    document = Document([], {name: given.get(sources[0], "") if sources else "" for name, sources in chosen.items()})
    del document.attributes["text"], document.attributes["html"]
    set_dates(document, record)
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
    if "".join(found[::5]) == "\n":
        document.paragraphs = [
            Paragraph(
                text.strip(), lang or "", quality or "", 0, _YES_OR_NO.get(sensitive.lower(), "") if sensitive else ""
            )
            for lang, quality, sensitive, text in zip(found[1::5], found[2::5], found[3::5], found[4::5], strict=True)
        ]
    else:
        body = _CDATA_OR_COMMENT.sub(_unwrapped, body)
        document.paragraphs = list(_paragraphs(_JOINED_RIGHT.sub(r"\1", body) if " join=" in body else body))
    for paragraph in document.paragraphs if "&" in body else ():
        paragraph.text, paragraph.lang, paragraph.quality = map(
            _unescape, (paragraph.text, paragraph.lang, paragraph.quality)
        )
    return document, None


def _unwrapped(section: re.Match[str]) -> str:
    """Databases export HTML as CDATA, which is markup all the same."""
    if section[1] is None:
        return "" if section[2] else section[0]
    return section[1] if "</" in section[1] else html.escape(section[1], quote=False)


def _paragraphs(body: str) -> Iterator[Paragraph]:
    """Outside any block, each line is a paragraph. A note comes after its paragraph, whose sentence it would cut."""
    text: list[str] = []
    notes: list[str] = []
    block: dict[str, str] | None = None  # the attributes of the open one
    block_name = ""
    start, aside, in_choice = 0, "", False
    for tag in [*_tags(body), None]:
        if aside in ("", "note"):
            (notes if aside else text).append(body[start : tag.start() if tag else None])
        start = tag.end() if tag else 0
        name, closes = ((tag["name"] or "").lower(), bool(tag["end"])) if tag else ("p", True)
        opens = tag is not None and not closes and not tag[0].endswith("/>")
        if aside and tag:
            notes.append(" " * (name in _BLOCKS or name == aside))
            aside = "" if closes and name == aside else aside
        elif opens and (
            name in _NOT_THE_TEXT or (in_choice and name in _EDITED) or (name == "note" and block is not None)
        ):
            aside = name
        elif (
            name in _BLOCKS or name in _CONTAINERS or name == block_name or (block is None and name in _BLOCKS_IF_ALONE)
        ):
            joined = "".join(text).strip()
            if block is not None:
                lang, quality = block.get("lang") or block.get("xml:lang"), block.get("quality") or block.get("cfclass")
                sensitive = _YES_OR_NO.get(block.get("sensitive", "").lower(), "")
                yield Paragraph(joined, lang or "", quality or "", 0, sensitive)
            elif joined:
                yield from map(Paragraph, filter(str.strip, joined.split("\n")))
            if noted := "".join(notes).strip():
                yield Paragraph(noted)
            text, notes = [], []
            is_block = opens and name not in _CONTAINERS
            block, block_name = (_attributes(tag["rest"]), name) if tag and is_block else (None, "")
        elif name == "choice":
            in_choice = opens
        elif tag and name in _SPACES:
            if 'break="no"' in tag["rest"]:
                text[-1] = text[-1].rstrip()
            else:
                text.append(" " if block is not None else "\n")


def _tags(body: str) -> Iterator[re.Match[str]]:
    """Crawlers leave < unescaped, so a tag counts only if it is empty, has a partner, or stands as markup does."""
    tags = list(_MARKUP.finditer(body))
    seen = {(tag["end"], tag["name"].lower()) for tag in tags if tag["name"]}
    for tag in tags:
        name = (tag["name"] or "").lower()
        is_paired = ("", name) in seen and ("/", name) in seen
        is_empty = not name or tag[0].endswith("/>") or name in ("br", "g", "hr", "img")
        may_be_lone = name == "p" or (name not in _NOT_THE_TEXT and ("=" in tag[0] or tag["end"]))
        if (name != "p" and (is_paired or is_empty)) or (may_be_lone and _is_markup(tag)):
            yield tag


def _attributes(tag: str) -> dict[str, str]:
    return {name.lower(): quoted or bare for name, _, quoted, bare in _ATTRIBUTE.findall(tag)}


def _unescape(text: str) -> str:
    """Unlike `html.unescape`, leaves a bare `&copy=1` in a URL alone."""
    return _REFERENCE.sub(_referenced, text) if "&" in text else text


def _referenced(reference: re.Match[str]) -> str:
    return html.unescape(reference[0]) if reference[1][0] == "#" else html5.get(reference[1], reference[0])
