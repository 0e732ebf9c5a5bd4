"""The dated posts of blogs and forums, and their sentences by month."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from html import escape, unescape
from itertools import pairwise
from typing import Any, NamedTuple

from lxml import etree

from classla_web.japanese import Unusable
from classla_web.japanese.text import BREAK, split_sentences, text_of
from classla_web.text.normalize import normalize_widths, single_spaced

# The month, in Japan, of a date as feeds spell it.

JAPAN = timezone(timedelta(hours=9))
_YEAR_FIRST = re.compile(
    r"(?i)(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月)?(?: ?\(.\))?"
    r"(?:[T ]*(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)?)? *(?:JST|(Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?)?)"
)


def month_name(year: int, month: int) -> str:
    return f"{year:04}-{month:02}"


def month_of(spelling: str) -> str | None:
    """None for an impossible date, and for an ambiguous one such as 01/02/2009."""
    try:
        moment = _moment(" ".join(normalize_widths(spelling).split()))
        local = moment.astimezone(JAPAN) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return month_name(local.year, local.month)


def _moment(text: str) -> datetime:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, minute, universal, offset = match.groups()
        zone = offset or ("Z" if universal else "")
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day or 1:0>2}T{hour or 0:0>2}:{minute or 0:0>2}{zone}")
    if re.fullmatch(r"\d{9,10}(\.\d+)?|1\d{12}", text):  # a Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text.partition(".")[0][:10]), JAPAN)
    if re.match(r"\d{8}(T|$)", text):
        return datetime.fromisoformat(text)
    # The mail parser knows no colon in a zone, and takes -0000 for no zone.
    text = re.sub(r"(?<= [-+]\d\d):(?=\d\d$)", "", text).replace(" -0000", " +0000")
    return parsedate_to_datetime(text if ":" in text else f"{text} 00:00")


# A dated piece of a blog or forum, and its lines.

_BLOCK_NAMES = """address article aside blockquote body br caption center dd details dir div dl dt fieldset
figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section
summary table td textarea th title tr ul"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())


class Post(NamedTuple):
    month: str  # YYYY-MM
    lines: list[str]


# In place of a post: the name under which it is counted.
LeftOut = str
UNDATED, BADLY_DATED, EMPTY = "posts_without_a_date", "posts_with_a_bad_date", "posts_without_a_body"


def lines_of(body: str, is_markup: bool = True) -> list[str]:
    """Normalised, and none of them blank."""
    text = text_of(body, _BLOCKS, _BLOCKS) if is_markup else body
    text = single_spaced(normalize_widths(text).replace("\n", BREAK).replace("\r", BREAK))
    return [line.strip(" ") for line in text.split(BREAK) if line and not line.isspace()]


# The posts of RDF, RSS and Atom feeds, of RDF embedded in pages, and of Hatena Diary.

BLOG_LINES = 5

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
    return Post(month, lines[:BLOG_LINES]) if lines else EMPTY


def _hatena_body(page: str) -> str:
    body, end, _ = page.partition(_HATENA_START)[2].partition(_HATENA_END)
    if end:
        return body
    root = etree.fromstring(page.encode(), _HTML)
    sections = [] if root is None else _HATENA_SECTIONS(root)
    return "".join(etree.tostring(each, encoding="unicode", method="html", with_tail=False) for each in sections)


# The posts of forum pages, found by their dates, and of 2channel's raw .dat files.

FORUM_LINES = 3
MAX_POSTS = 100
_FIRST_YEAR = 1992  # that two digits can stand for

_FORUM_DATE = re.compile(
    r"(?a)(?<!\d)(\d\d(?:\d\d)?)/(\d\d?)/(\d\d?) ?\([月火水木金土日]\) ?(\d\d?):(\d\d)(?::(\d\d))?"
)


def forum_posts(page: str, is_markup: bool) -> Iterator[Post | LeftOut]:
    taken = 0
    is_dat = page.lstrip().partition("\n")[0].count("<>") >= 4
    for post in _dat_posts(page) if is_dat else _page_posts(page, is_markup):
        taken += isinstance(post, Post)
        yield "posts_past_a_page's_first_100" if taken > MAX_POSTS else post


def _page_posts(page: str, is_markup: bool) -> Iterator[Post | LeftOut]:
    lines = lines_of(page, is_markup)
    dates = {index: date for index, line in enumerate(lines) if "/" in line and (date := _FORUM_DATE.search(line))}
    for index, following in pairwise([*dates, len(lines)]):
        yield _forum_post(dates[index], lines[index + 1 : following])


def _dat_posts(page: str) -> Iterator[Post | LeftOut]:
    for line in filter(str.strip, re.split("[\r\n]", page)):
        fields = line.split("<>")  # name, mail, date, body, title
        date = _FORUM_DATE.search(fields[2]) if len(fields) > 3 else None
        yield _forum_post(date, lines_of(fields[3])) if date else UNDATED


def _forum_post(date: re.Match[str], lines: list[str]) -> Post | LeftOut:
    year, month, day, hour, minute, second = map(int, date.groups("0"))
    if len(date[1]) == 2:
        year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    try:
        datetime(year, month, day, hour, minute, second)
    except ValueError:
        return BADLY_DATED
    return Post(month_name(year, month), lines[:FORUM_LINES]) if lines else EMPTY


# Tells blogs from forums, and gives a page's sentences by month.

_BLOG_URL = re.compile(r"blog|article|diary|plaza\.rakuten|d\.hatena\.ne\.jp")
_EXCLUDED_URL = "auction"


def posts_of(page: str, is_markup: bool, url: str, file: str, any_url: bool) -> list[Post | LeftOut]:
    """Without a URL, the page's content decides what it is."""
    if any_url or not url:
        posts = blog_posts(page, url or file)
        is_blog = is_feed(page) or any(isinstance(post, Post) for post in posts)
        return posts if is_blog else [*posts, *forum_posts(page, is_markup)]
    if _EXCLUDED_URL in url:
        raise Unusable("excluded_url", f"its URL has {_EXCLUDED_URL!r}; to read it, add --any-url")
    if _BLOG_URL.search(url):
        return blog_posts(page, url)
    if is_feed(page):
        raise Unusable("excluded_url", "it is a feed, but its URL is not a blog's; to read it, add --any-url")
    return list(forum_posts(page, is_markup))


def sentences_of(posts: Iterable[Post], split: bool, left_out: Counter[str]) -> Iterator[tuple[str, list[str]]]:
    """Each post's month and unfiltered sentences, less those that repeat the one before on the page."""
    previous = None
    for month, lines in posts:
        sentences = []
        for sentence in [each for line in lines for each in split_sentences(line)] if split else lines:
            if sentence == previous:
                left_out["repeated_sentences"] += 1
            else:
                sentences.append(sentence)
            previous = sentence
        yield month, sentences
