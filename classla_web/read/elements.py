"""The elements inside one `<doc>` or `<text>`: its fields and its paragraphs. They need not be well-formed."""

import html
import re
from collections.abc import Iterator

from classla_web.document import Paragraph
from classla_web.io.files import MARGIN
from classla_web.read.markup import unescape
from classla_web.read.record import CONTENT_FIELDS, USUAL_NAMES, Asked, chosen_fields
from classla_web.text.address import without_secrets
from classla_web.text.normalize import normalize

# A quoted value may hold ">".
INSIDE_TAG = r"""(?:[^<>"=]++|"[^"\n]*"|='[^'\n]*'|["=])*+"""
_AFTER_CLOSING = re.compile(rf"[{MARGIN}]*(?:[\n<]|\Z)")
# A quote ends a value only before another attribute or the tag's end: crawlers leave quotes in titles.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:-])([\w:-]++)\s*=\s*(?:(["'])(.*?)(?:\2(?=(?:\s*+[\w:-]++)*+\s*(?:=|/?\Z))|\Z)|(\S*))""", re.S
)
_YES_OR_NO = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}

# What is not well-formed, such as <To be continued>, is text.
_MARKUP = re.compile(
    rf"<(?:\?[a-z][^<>]*+>|(?P<end>/?)(?P<name>[a-z][\w:.-]*+)"
    rf"""(?P<rest>(?<=[</]p)\s{INSIDE_TAG}|(?:\s++[\w:.-]++\s*=\s*(?:"[^"<]*"|'[^'<]*'|[\w#%.-]++))*+\s*/?)>)""",
    re.I,
)
_CDATA_OR_COMMENT = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:(-->)|\Z)", re.S)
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

_OPENING = re.compile(r"\s*+<([a-zA-Z][\w:.-]*+)(?:[\s/][^<>]*)?>")
_GROUPS = ("header", "meta", "metadata")  # of fields
_MOST_CHILDREN, _PROSE_WORDS = 200, 10
_INSIDE_WORD = re.compile(r"""break=["']no["']|type=["']inWord["']|rend=["']hyphen["']""")
_OWN_HYPHEN = re.compile(r"""(force=["']strong["'][^<>]*>)-""")
_LINE_END_HYPHENS = ("¬", "⸗", "\xad")
_JOIN = "\ufdd0"  # a noncharacter, so no text has a use for it
# A hyphen before a capital is the word's own, as in Zupan-Kralj.
_AT_JOIN = re.compile(rf"(?:(?<=[^\W\d])([-‐¬⸗\xad]))?(?:(?<!\s)\s++)?{_JOIN}[\s{_JOIN}]*+(?=(.?))")


def field_elements(body: str, asked: Asked) -> tuple[dict[str, str], str]:
    """The fields that a database exports as elements, such as `<url>`, and the body without them."""
    outer, start = _children(body)
    children = [child for each in outer for child in (each[0] in _GROUPS and _children(each[1])[0]) or [each]]
    names = tuple(dict.fromkeys(name for name, _, _ in children))
    chosen = chosen_fields(names, asked)
    texts = {source for name in CONTENT_FIELDS for source in chosen[name]}
    fields = {source for sources in chosen.values() for source in sources} - texts - _BLOCKS
    is_mixed = not _BLOCKS.isdisjoint(names) and not (_BLOCKS | _CONTAINERS).issuperset(names)
    if not (texts or fields or is_mixed):
        return {}, body
    texts |= {"body"}.intersection(names)
    found: dict[str, str] = {}
    rest = []
    for name, content, whole in children:
        value = _MARKUP.sub("", _CDATA_OR_COMMENT.sub(_unwrapped, content)).strip()
        if name in fields:
            found.setdefault(name, value)
        # Beside an element for the text, only a lead or the like is text too. Without one, so is the title.
        if name in texts or name in _BLOCKS or name in _CONTAINERS:
            rest.append(f"<div>{content}</div>" if name in texts else whole)
        elif texts:
            rest.append(f"<div>{content}</div>" if name not in fields and value.count(" ") >= _PROSE_WORDS else "")
        elif name not in fields or name in chosen["title"]:
            rest.append(f"{whole}\n")
    if not texts and body[start:].partition("\n")[0].strip()[:1] not in ("", "<"):
        return {}, body  # they open a sentence, as a <date> may
    return found, "".join(rest) + body[start:]


def _children(body: str) -> tuple[list[tuple[str, str, str]], int]:
    """The name, content and whole of each element that opens it, with nothing between them; and where they end."""
    children: list[tuple[str, str, str]] = []
    start = 0
    while len(children) < _MOST_CHILDREN and (tag := _OPENING.match(body, start)):
        closing = "" if tag[0].endswith("/>") else f"</{tag[1]}>"
        if (end := body.find(closing, tag.end())) < 0:
            break
        children.append((tag[1].lower(), body[tag.end() : end], body[start : end + len(closing)]))
        start = end + len(closing)
    return children, start


def asked_for(attributes: dict[str, str], asked: Asked) -> dict[str, str] | None:
    """Those of a paragraph's attributes that `--attribute` names."""
    given = {
        name: without_secrets(normalize(unescape(attributes[source.lower()])))
        for name, source in asked
        if source.lower() in attributes and name not in USUAL_NAMES
    }
    return given or None


def yes_or_no(value: str) -> str:
    return _YES_OR_NO.get(value.lower(), "")


def is_markup(tag: re.Match[str]) -> bool:
    """In the middle of a line's words, what looks like a tag is the page's own text, left unescaped."""
    text, start = tag.string, tag.start()
    if text[start + 1] == "/":
        return _AFTER_CLOSING.match(text, tag.end()) is not None
    return not start or text[start - 1] == "\n" or text[max(0, start - 200) : start].rstrip(MARGIN)[-1:] in "\n>"


def _unwrapped(section: re.Match[str]) -> str:
    """Databases export HTML as CDATA, which is markup all the same."""
    if section[1] is None:
        return "" if section[2] else section[0]
    return section[1] if "</" in section[1] else html.escape(section[1], quote=False)


def paragraphs_in(body: str, asked: Asked) -> Iterator[Paragraph]:
    """Outside any block, each line is a paragraph. A note comes after its paragraph, whose sentence it would cut."""
    body = _CDATA_OR_COMMENT.sub(_unwrapped, body)
    body = _JOINED_RIGHT.sub(r"\1", body) if " join=" in body else body
    body = _OWN_HYPHEN.sub(r"\1&#45;", body) if " force=" in body else body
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
            joined = _AT_JOIN.sub(_at_join, joined) if _JOIN in joined else joined
            if block is not None:
                lang, quality = block.get("lang") or block.get("xml:lang"), block.get("quality") or block.get("cfclass")
                sensitive = yes_or_no(block.get("sensitive", ""))
                yield Paragraph(joined, lang or "", quality or "", 0, sensitive, asked_for(block, asked))
            elif joined:
                yield from map(Paragraph, filter(str.strip, joined.split("\n")))
            if noted := "".join(notes).strip():
                yield Paragraph(noted)
            text, notes = [], []
            is_block = opens and name not in _CONTAINERS
            block, block_name = (attributes_in(tag["rest"]), name) if tag and is_block else (None, "")
        elif name == "choice":
            in_choice = opens
        elif tag and name in _SPACES:
            above = text[-1].rstrip() if name == "lb" and 'break="yes"' not in tag["rest"] else ""
            if _INSIDE_WORD.search(tag["rest"]) or above.endswith(_LINE_END_HYPHENS):
                text.append(_JOIN)
            elif above.endswith("-") and above[-2:-1].isalpha():  # it stays, as it may be the word's own
                text[-1] = f"{above[:-1]}&#45;{_JOIN}"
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
        if (name != "p" and (is_paired or is_empty)) or (may_be_lone and is_markup(tag)):
            yield tag


def attributes_in(tag: str) -> dict[str, str]:
    return {name.lower(): quoted or bare for name, _, quoted, bare in _ATTRIBUTE.findall(tag)}


def _at_join(found: re.Match[str]) -> str:
    return "-" if found[1] and found[2].isupper() and found.string[found.start() - 1].islower() else ""
