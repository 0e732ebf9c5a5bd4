"""A page's own address, title and date. A date that the page does not mark as one is left alone."""

import re
from html import unescape
from itertools import islice

from classla_web.read.pages.blocks import HEADINGS, Element, Page, words_of
from classla_web.read.pages.naming import Role, naming_of
from classla_web.read.pages.running_text import PARAGRAPH_CHARS, is_prose
from classla_web.text.dates import dates_in, iso_date

_MAX_TITLE_CHARS, _MAX_HEADINGS = 500, 200
_SEPARATOR = re.compile(r"( (?:[-–—|·•»«›/~]|::|>>?) )")
_WORD = re.compile(r"\w+")
_LOGO = re.compile(r"logo|\bbrand|\b(?:site|blog) ?(?:title|name)\b")
_MENU = re.compile(r"\b(?:menu|modal|widget title)\b")
_HOME = re.compile(r"(?:(?:https?:)?//[^/?]+)?/?(?:index\.\w+)?")
_HOST = re.compile(r"(?i)(?:(?:https?:)?//)?(?:[^/@]*@)?(?:www\.)?([\w.-]+)")

_PUBLISHED_META = (
    *("article:published_time", "datepublished", "og:article:published_time", "og:published_time", "pubdate"),
    *("publishdate", "publish_date", "publish-date", "publication_date", "citation_publication_date", "citation_date"),
    *("parsely-pub-date", "dc.date.issued", "dcterms.issued", "dc.date.created", "dcterms.created"),
)
_PUBLISHED_JSON = re.compile(r'"datePublished"\s*:\s*"([^"]{8,200})"')
_DATE_NAME = re.compile(
    r"\b(?:date(?:line|time)?|datum|time(?:stamp)?|published|posted|created|byline|meta|objav\w*)\b"
)
_OTHER_DATE = re.compile(
    r"(?i)updat|modif|edited|aktualis|a[zž]urir|posodob|izm[ij]*enj|ажурир|измењ|обнов|актуализ|редакт"
    r"|event|today|current|danas|danes|данас|денес|днес|join|regist|comment|komentar|related|sidebar"
)
_URL_DATE = re.compile(r"/((?:19|20)\d\d/\d\d/\d\d)/")
_BLOCKS_AROUND = 3  # how far before the headline, or after the text, its date may stand


def address_of(page: Page) -> dict[str, str]:
    """Some sites state their home page as the address of every page, so that one tells only the domain."""
    stated = [url for name in ("canonical", "og:url") if "//" in (url := page.meta.get(name, "").strip())]
    if url := next((url for url in stated if not _HOME.fullmatch(url)), ""):
        return {"url": url}
    return {"domain": host[1].lower()} if stated and (host := _HOST.match(stated[0])) else {}


def title_of(page: Page, url: str) -> tuple[str, int | None]:
    """The title without the site's name, and the number of the block that shows it."""
    shown = (e for e in page.elements if e.tag in HEADINGS and e.end > e.start)
    headings = {each: _text_of(page, each) for each in islice(shown, _MAX_HEADINGS)}
    social, window = (
        " ".join(unescape(text[:_MAX_TITLE_CHARS]).split())
        for text in (page.meta.get("og:title") or page.meta.get("twitter:title", ""), page.title)
    )
    sites = {_key(page.meta.get(name, "")) for name in ("og:site_name", "application-name")}
    if host := _HOST.match(url):
        sites |= {_key(host[1]), _key(host[1].rpartition(".")[0])}
    sites |= {_key(text) for each, text in headings.items() if text != social and _is_logo(page, each, text, window)}
    titles = [title for text in (social, window) if _key(title := _without_site(text, sites)) not in sites]
    keys = [*map(_key, titles)]
    scores = {each: _match(each, _key(text), keys) for each, text in headings.items() if _key(text) not in sites}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best]:
        return headings[best], best.end - 1
    first = next((each for each in scores if _may_be_headline(page, each)), None)
    if first and not (_is_in_site_header(page, first) and titles):
        return titles[0] if social and titles else headings[first], first.end - 1
    return next(iter(titles), window or social), None


def _may_be_headline(page: Page, heading: Element) -> bool:
    if (
        heading.tag != "h1"
        or page.blocks[heading.start].link_chars
        or not any(map(str.isalpha, _text_of(page, heading)))
    ):
        return False
    around = islice(page.lineage(heading), 3)
    return not any(
        each.tag in ("aside", "footer", "nav") or naming_of(each).role is Role.DIALOG or _MENU.search(_names(each))
        for each in around
        if each.tag != "body"
    )


def _text_of(page: Page, heading: Element) -> str:
    blocks = page.blocks[heading.start : min(heading.end, heading.start + 3)]
    return " ".join(block.text[:_MAX_TITLE_CHARS] for block in blocks)


def _key(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))


def _names(element: Element) -> str:
    return words_of(" ".join(element.attributes.get(name, "")[:300] for name in ("class", "id", "itemprop")))


def _is_in_site_header(page: Page, element: Element) -> bool:
    around = list(islice(page.lineage(element), 8))
    if any(each.tag in ("article", "main") for each in around):
        return False
    return any(
        _names(each) in ("header", "site header") or (each.tag == "header" and not _names(each)) for each in around
    )


def _is_logo(page: Page, heading: Element, text: str, window_title: str) -> bool:
    if heading.tag != "h1":
        return False
    for each in islice(page.lineage(page.blocks[heading.start].element), 3):
        link = each.attributes.get("href")
        if (link and _HOME.fullmatch(link)) or (each.tag != "body" and _LOGO.search(_names(each))):
            return True
    *others, last = _SEPARATOR.split(window_title)
    if not others or _key(text) not in (_key(last), _key(others[0])):
        return False
    is_last, is_short = _key(text) == _key(last), 2 * len(text) < len(window_title) - 3
    if _is_in_site_header(page, heading):
        return is_last or is_short
    return is_last and is_short and not any(each.tag in ("article", "main") for each in page.lineage(heading))


def _without_site(title: str, sites: set[str]) -> str:
    """A dash may belong to the title, so it takes a known name to cut there. A bar seldom does."""
    pieces = _SEPARATOR.split(title)
    for cut in range(1, len(pieces), 2):
        before, after = "".join(pieces[:cut]), "".join(pieces[cut + 1 :])
        if _key(after) in sites:
            return before
        if _key(before) in sites:
            return after
    before, _, after = title.rpartition(" | ")
    return before if len(before) > len(after) else title


def _match(heading: Element, key: str, titles: list[str]) -> float:
    """How much of a title the heading spells out; 0 if too little for it to be the headline."""
    shares = (
        len(key) / len(title) if key in title else len(title) / len(key) if key.startswith(title) else 0
        for title in titles
    )
    share = max(shares, default=0)
    if heading.tag == "h1":
        return share + 0.3 if share > 0.3 else 0
    return share if share > 0.5 else 0


def date_of(page: Page, url: str, headline: int | None, main: Element, text: list[int]) -> str:
    """When it was published. `text` numbers the blocks of its running text."""
    stated = [page.meta[name] for name in _PUBLISHED_META if name in page.meta]
    stated += [found[1].replace("\\/", "/") for data in page.linked_data if (found := _PUBLISHED_JSON.search(data))]
    if date := next(filter(None, map(iso_date, stated)), ""):
        return date
    if in_url := _URL_DATE.search(url):
        return iso_date(in_url[1])
    prose = [number for number in text if number != headline and is_prose(page.blocks[number])]
    if not prose:
        return ""
    start = min(main.start, prose[0]) if headline is None else headline - _BLOCKS_AROUND
    body = next((number for number in prose if number >= main.start), prose[0])
    above, below = range(start, body + 1), range(prose[-1] + 1, min(main.end, prose[-1] + _BLOCKS_AROUND) + 1)
    dates = _marked_dates(page, above, headline) or _marked_dates(page, below, headline)
    return dates.pop() if len(dates) == 1 else ""


def _marked_dates(page: Page, indices: range, headline: int | None) -> set[str]:
    dates: set[str] = set()
    for element in page.elements:
        if element.start not in indices or element.start >= len(page.blocks) or element.end > element.start + 1:
            continue
        text, names = page.blocks[element.start].text, _names(element)
        if not (element.tag == "time" or _DATE_NAME.search(names)) or len(text) > PARAGRAPH_CHARS:
            continue
        if (headline is None or element.start < headline) and _is_in_site_header(page, element):
            continue  # today's date
        if any(each.tag in ("aside", "nav") for each in islice(page.lineage(element), 6)):
            continue
        around = " ".join(_names(each) for each in islice(page.lineage(element), 4) if each.tag != "body")
        is_sentence = re.search(r"(?<!godine)(?<!године)(?<=[^\W\d]{4})[.!?]$", text)
        if "published" in names or not (is_sentence or _OTHER_DATE.search(f"{around} {text}")):
            exact = iso_date(element.attributes.get("datetime") or element.attributes.get("content", ""))
            dates.update([exact] if exact else islice(dates_in(text), 1))
    return dates
