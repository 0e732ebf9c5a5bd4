"""Cuts a page into blocks of text, in one pass over the parser's events. A tree would lose what nests deeply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from lxml import etree

from classla_web.document import Paragraph

MAX_DEPTH = 5000  # the parser searches all open elements at each stray end tag
_UNCLOSED_LINK_CHARS = 100  # so long a text in a later block of a link shows that the link was left open
_HIDDEN_LABEL_CHARS = 100  # more hidden text in a line is usually its rest, which a click reveals

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_BLOCK_NAMES = """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset
figcaption figure footer form header hgroup hr html legend li main menu nav ol p pre section summary table
tbody td tfoot th thead tr ul"""
_BLOCKS = HEADINGS.union(_BLOCK_NAMES.split())
_TEXTLESS_NAMES = """annotation audio canvas datalist iframe noembed noframes rp rt script select style svg template
textarea title video"""
_TEXTLESS = frozenset(_TEXTLESS_NAMES.split())
_BOXES = frozenset(["button", "iframe", "img", "input", "label", "noscript", "select", "svg", "textarea", "video"])
_FOR_SCREEN_READERS = re.compile(
    r"(?i)(?!not-)(?:[a-z]+-){0,2}(?:s(?:r|creen)[-_]?only|screen-?reader(?:-?text|-?only)?|visually[-_]?hidden"
    r"|a11y-hidden|hidden-accessible|element-invisible|assistive-text|show-for-sr|skip-link)"
)
_HIDING_CLASSES = frozenset(["d-none", "hidden", "hide", "off-screen", "offscreen"])
_SHOWING_CLASS = re.compile(r"[-:](?:block|flex|grid|inline|table)")  # on a wider screen
_HIDING_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|(?:left|indent)\s*:\s*-\d{4}")
# Where tags alone part two words, a capital shows that a style sheet sets them apart. Not after a drop cap.
_SEAM = re.compile(r"(?:[^\W\d]{3}|[\w)][.:!?]|\d\d)$")
_LABEL_END, _OPENING_MARKS = re.compile(r"""\w\w[.:!?)\]"“”«»]?$"""), '"„“«»(['
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]++")


class TooDeep(Exception):
    pass


class Element:
    """Its blocks are `Page.blocks[start:end]`. An inline element lies in the block `start`."""

    __slots__ = ("after", "attributes", "end", "number", "parent", "start", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], parent: int, number: int, start: int) -> None:
        self.tag, self.attributes, self.parent, self.number = tag, attributes, parent, number
        self.start = self.end = start
        self.after = number + 1  # the number of the first element that follows its descendants


@dataclass(slots=True)
class Block:
    lines: list[Paragraph]  # as <br> separates them
    text: str
    link_chars: int
    element: Element  # the innermost that holds all of it
    link: str  # where its first link leads


@dataclass(slots=True)
class Page:
    elements: list[Element]  # a parent before its children; the first stands for the whole page
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    meta: dict[str, str] = field(default_factory=dict)  # by lower-case name, property or rel; the first of each
    linked_data: list[str] = field(default_factory=list)  # JSON-LD
    link_texts: dict[int, str] = field(default_factory=dict)  # by element; the first piece of text in each link

    def within(self, element: Element) -> list[Element]:
        """The element and its descendants."""
        return self.elements[element.number : element.after]

    def lineage(self, element: Element) -> Iterator[Element]:
        """From the element outwards."""
        while element.number:
            yield element
            element = self.elements[element.parent]


def words_of(names: str) -> str:
    """`postBody post_date` -> `post body post date`"""
    return " ".join(_WORD.findall(names)).lower()


def parse_page(markup: str) -> Page:
    parser = etree.HTMLParser(target=_Cutter(), encoding="utf-8", huge_tree=True)
    # The parser would make NUL visible. Another control tells the cleaner of the damage, and is then removed.
    content = markup.strip("\0").replace("\0", "\x7f").encode(errors="replace")
    page: Page = etree.fromstring(content or b" ", parser)
    return page


def _separates_words(tag: str, attributes: dict[str, str]) -> bool:
    """A custom element is usually a block, but only its style sheet knows."""
    return tag in _BOXES or "-" in tag or ("style" in attributes and "block" in attributes["style"])


@lru_cache(1 << 14)
def _is_for_screen_readers(classes: str) -> bool:
    return any(map(_FOR_SCREEN_READERS.fullmatch, classes.split()))


def has_hiding_style(attributes: dict[str, str]) -> bool:
    return "hidden" in attributes or ("style" in attributes and _HIDING_STYLE.search(attributes["style"]) is not None)


def is_hiding_class(classes: str) -> bool:
    return not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWING_CLASS.search(classes)


class _Cutter:
    def __init__(self) -> None:
        self._open = [Element("", {}, 0, 0, 0)]
        self._page = Page(self._open.copy())
        self._textless = 0  # open elements from the outermost textless one inwards
        self._textless_kind = ""
        self._textless_parts: list[str] = []
        self._links = self._link_chars = self._link_start = 0
        self._href = self._link = ""  # of the last link, and of the block's first
        self._anchor = 0  # the number of the last link
        self._parts: list[str] = []
        self._lines: list[Paragraph] = []
        self._first = self._last = self._open[0]  # around the block's first and last words

    def start(self, tag: str, attributes: Any) -> None:
        attributes = attributes or {}  # the parser's own stand-in for none is slow to search
        if self._parts and not self._textless and _separates_words(tag, attributes):
            self._parts.append(" ")
        if (
            self._textless
            or tag in _TEXTLESS
            or ("class" in attributes and _is_for_screen_readers(attributes["class"]))
        ):
            if not self._textless:
                self._textless_kind = attributes.get("type", "").lower() if tag == "script" else tag
            self._textless += 1
            if self._textless > MAX_DEPTH:
                raise TooDeep
            return
        if tag in _BLOCKS:
            self._end_block()
        elif tag == "a":
            self._links += "href" in attributes
            self._href = attributes.get("href", "")
            self._link_start, self._anchor = len(self._page.blocks), len(self._page.elements)
        elif tag == "br":
            self._end_line()
        elif tag in ("meta", "link"):
            value = attributes.get("content") or attributes.get("href")
            for key in ("property", "name", "itemprop", "rel"):
                if value and key in attributes:
                    self._page.meta.setdefault(attributes[key].strip().lower(), value)
        elements, opened = self._page.elements, self._open
        element = Element(tag, attributes, opened[-1].number, len(elements), len(self._page.blocks))
        elements.append(element)
        opened.append(element)
        if len(opened) > MAX_DEPTH:
            raise TooDeep

    def end(self, tag: str) -> None:
        if self._textless:
            self._textless -= 1
            if not self._textless:
                self._end_textless()
        elif len(self._open) > 1:
            element = self._open.pop()
            if element.tag in _BLOCKS:
                self._end_block()
            elif element.tag == "a":
                self._links -= "href" in element.attributes
            elif self._parts and _separates_words(element.tag, element.attributes):
                self._parts.append(" ")
            element.end, element.after = len(self._page.blocks), len(self._page.elements)

    def data(self, text: str) -> None:
        if self._textless:
            self._textless_parts.append(text)
        elif not text.isspace():
            if self._parts and self._is_hidden_label(text):
                return
            before, self._last = self._last, self._open[-1]
            if not (self._parts or self._lines):
                self._first = self._last
            elif before is not self._last and self._parts and self._are_apart(before, text):
                self._parts.append(" ")
            self._parts.append(text)
            if self._links:
                self._link = self._link or self._href
                words = " ".join(text.split())
                self._page.link_texts.setdefault(self._anchor, words)
                chars = len(words)
                if chars < _UNCLOSED_LINK_CHARS or self._link_start == len(self._page.blocks):
                    self._link_chars += chars
        elif self._parts:
            self._parts.append(" ")

    def close(self) -> Page:
        self._end_block()
        for element in self._open:
            element.end, element.after = len(self._page.blocks), len(self._page.elements)
        return self._page

    def _is_hidden_label(self, text: str) -> bool:
        """Inside a line. A hidden block is judged with the rest of the page."""
        element = self._open[-1]
        if element.tag in _BLOCKS or len(text) >= _HIDDEN_LABEL_CHARS:
            return False
        return has_hiding_style(element.attributes) or is_hiding_class(element.attributes.get("class", ""))

    def _are_apart(self, before: Element, text: str) -> bool:
        if before.tag == self._last.tag == "a" and before.attributes.get("href") != self._href:
            return text[0].isalnum() and self._parts[-1][-1].isalnum()
        ending = self._parts[-1][-3:]
        if ending[-1].isspace() or text[0].isspace() or {before.tag, self._last.tag} & {"sub", "sup"}:
            return False
        if text[0].isupper() and (ending[-1].islower() or text[1:2].islower()) and _SEAM.search(ending):
            return True
        # Editors cut a word in capitals, or a number, into spans. A label in a heading has a class.
        is_labelled = before.attributes.get("class") != self._last.attributes.get("class")
        if not (is_labelled and _LABEL_END.search(ending) and any(each.tag in HEADINGS for each in self._open[-4:])):
            return False
        first = text.lstrip(_OPENING_MARKS)[:1]
        return first.isupper() or first.isdigit() or (first.islower() and ending.isupper())

    def _end_textless(self) -> None:
        if self._textless_kind == "title":
            self._page.title = self._page.title or " ".join("".join(self._textless_parts).split())
        elif self._textless_kind == "application/ld+json":
            self._page.linked_data.append("".join(self._textless_parts))
        self._textless_parts.clear()

    def _end_line(self) -> None:
        if self._parts:
            if (text := " ".join("".join(self._parts).split())) != "\ufffd":  # a stray byte between blocks
                self._lines.append(Paragraph(text, link_chars=self._link_chars))
            self._parts, self._link_chars = [], 0

    def _end_block(self) -> None:
        if self._parts:
            self._end_line()
        if not self._lines:
            return
        lines, self._lines, holder = self._lines, [], self._last
        while holder.number > self._first.number:
            holder = self._page.elements[holder.parent]
        text = " ".join([line.text for line in lines])
        self._page.blocks.append(Block(lines, text, sum([line.link_chars for line in lines]), holder, self._link))
        self._link = ""
