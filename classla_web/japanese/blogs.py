"""The posts of RDF, RSS and Atom feeds, of RDF embedded in pages, and of Hatena Diary."""

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import Any

from lxml import etree

from classla_web.japanese import Unusable
from classla_web.japanese.dates import month_of
from classla_web.japanese.posts import BADLY_DATED, EMPTY, UNDATED, LeftOut, Post, lines_of

BODY_LINES = 5

_RDF, _DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
_FULL_BODY = "{http://purl.org/rss/1.0/modules/content/}encoded"
_ATOM_TIMES = ("published", "issued", "modified", "created", "updated")
_FEED_START = re.compile(
    r"(?si)(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*+(?:\[.*?\])?\s*>)*+(?=<(?:rss|feed|rdf:RDF)\b)"
)
_EMBEDDED_RDF = re.compile(r"(?s)<rdf:RDF\b.*?(?:</rdf:RDF>|\Z)")
# Feeds often hold what only HTML allows, such as &nbsp; or a bare ampersand.
_NOT_XML = re.compile(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(?:\w+;)?")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_HATENA_ENTRY = re.compile(r"d\.hatena\.ne\.jp/[^/]+/([0-9]{8})(?:$|[/#?.])")
_HATENA_START, _HATENA_END = "<!-- google_ad_section_start -->", "<!-- google_ad_section_end -->"
_HATENA_SECTIONS = etree.XPath("//div[contains(concat(' ', normalize-space(@class), ' '), ' section ')]")

_XML = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
_HTML = etree.HTMLParser(encoding="utf-8", huge_tree=True)


def is_feed(page: str) -> bool:
    return _FEED_START.match(page) is not None


def blog_posts(page: str, address: str) -> list[Post | LeftOut]:
    if start := _FEED_START.match(page):
        return list(_units(_parsed(page[start.end() :], page.count("\n", 0, start.end()))))
    if (entry := _HATENA_ENTRY.search(address)) and (body := _hatena_body(page)):
        return [post_of(entry[1], lines_of(body))]
    posts: list[Post | LeftOut] = []
    for block in _EMBEDDED_RDF.finditer(page):
        # The page's own root may be what declares these prefixes.
        wrapped = f'<page xmlns:rdf="{_RDF}" xmlns:dc="{_DC}" xmlns:trackback="trackback:">{block[0]}</page>'
        posts += _units(_parsed(wrapped, page.count("\n", 0, block.start()))[0])
    return posts


def _parsed(xml: str, lines_before: int) -> Any:
    xml = _NOT_XML.sub(lambda found: found[0] if found[0][0] == "<" else escape(unescape(found[0])), xml)
    try:
        return etree.fromstring(_CONTROLS.sub("", xml).encode(), _XML)
    except etree.XMLSyntaxError as error:
        problem = error.msg.partition(", line")[0].strip()
        raise Unusable("broken", f"line {lines_before + error.lineno} is not XML ({problem}); repair it") from error


def _units(root: Any) -> Iterator[Post | LeftOut]:
    kind = etree.QName(root).localname.lower()
    for unit in root.iter("{*}entry") if kind == "feed" else root.iter("{*}item", f"{{{_RDF}}}Description"):
        own = unit.tag[: unit.tag.rfind("}") + 1]
        children = {child.tag.lower(): child for child in reversed(unit)}
        if own == f"{{{_RDF}}}":
            yield post_of(unit.get(f"{{{_DC}}}date", ""), lines_of(unit.get(f"{{{_DC}}}description", "")))
            continue
        if kind == "feed":
            bodies, times = [own + "summary", own + "content"], [own + name for name in _ATOM_TIMES]
        else:
            bodies, times = [own + "description", _FULL_BODY], [own + "pubDate", f"{{{_DC}}}date"]
        dates = (children[name].text or "" for name in map(str.lower, times) if name in children)
        texts = (_body_lines(children[name]) for name in map(str.lower, bodies) if name in children)
        yield post_of(next(filter(str.strip, dates), ""), next(filter(None, texts), []))


def _body_lines(body: Any) -> list[str]:
    if len(body):  # inline XHTML
        return lines_of(etree.tostring(body, encoding="unicode", with_tail=False))
    return lines_of(body.text or "", is_markup=body.get("type") not in ("text", "text/plain"))


def post_of(date: str, lines: list[str]) -> Post | LeftOut:
    if not date.strip():
        return UNDATED
    if (month := month_of(date)) is None:
        return BADLY_DATED
    return Post(month, lines[:BODY_LINES]) if lines else EMPTY


def _hatena_body(page: str) -> str:
    body, end, _ = page.partition(_HATENA_START)[2].partition(_HATENA_END)
    if end:
        return body
    root = etree.fromstring(page.encode(), _HTML)
    sections = [] if root is None else _HATENA_SECTIONS(root)
    return "".join(etree.tostring(each, encoding="unicode", method="html", with_tail=False) for each in sections)
