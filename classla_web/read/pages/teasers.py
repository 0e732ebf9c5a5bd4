"""Finds lists of teasers: like small boxes, each of which leads to another page of the same site."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

from classla_web.read.pages.blocks import HEADINGS, Block, Element, Page

MIN_TEASERS = 3
MAX_BLOCKS, MAX_CHARS = 12, 600  # in one teaser
TITLE_PLACES, TITLE_LINK_SHARE = 4, 0.8  # its title is among its first blocks, and is nearly all a link
MIN_SHARE = 0.7  # of the boxes of one kind that are teasers, and of their titles that differ

_HOST = re.compile(r"(?i)(?:https?:)?//(?:www\.)?([^/?#]*)")
# Beside a post stand links to its place in the thread and to its author, and beside a section links to files.
_NO_ARTICLE = re.compile(
    r"(?i)#[^!]|^#|^(?:javascript|mailto|tel):|[/?&=](?:u|users?|members?|memberlist|profile?s?|authors?|posts?-\d+)(?![\w-])"
    r"|\.(?:docx?|gif|jpe?g|pdf|png|xlsx?|zip)$"
)
_WORD = re.compile(r"[^\W\d]+")


def listed_teasers(
    page: Page, boxes: Iterable[Element], kinds: Mapping[int, int], repeats: Counter[str]
) -> list[Element]:
    hosts = Counter(host[1] for block in page.blocks if block.link and (host := _HOST.match(block.link)))
    site = max(hosts, key=hosts.__getitem__, default="")
    if hosts[site] < 2 * MIN_TEASERS and hosts[site] < hosts.total():
        site = ""  # no host stands out, so only relative links are its own
    by_kind = defaultdict(list)
    for box in boxes:
        if box.end - box.start > 1:
            by_kind[kinds[box.number]].append(box)
    teasers = []
    for like in by_kind.values():
        small = [box for box in like if _is_small_and_linked(page, box)] if len(like) >= MIN_TEASERS else []
        titles = {box: title for box in small if (title := _title_of(page, box, site, repeats))}
        differ = len(set(titles.values())) >= max(MIN_TEASERS, MIN_SHARE * len(titles))
        if differ and len(titles) >= MIN_SHARE * len(like):
            lists = {box.parent for box in titles}
            teasers += [box for box in small if box.parent in lists]  # also the odd one without a title
    return teasers


def _is_small_and_linked(page: Page, box: Element) -> bool:
    if box.end - box.start > MAX_BLOCKS:
        return False
    blocks = page.blocks[box.start : box.end]
    return any(each.link for each in blocks) and sum(len(each.text) - each.link_chars for each in blocks) <= MAX_CHARS


def _title_of(page: Page, box: Element, site: str, repeats: Counter[str]) -> str:
    """Empty if the box is no teaser. Its title is the link, or else a link such as "Read more" ends it."""
    blocks = page.blocks[box.start : box.end]
    reads_on = repeats[blocks[-1].text] >= MIN_TEASERS and _leads_on(blocks[-1], site)
    for block in blocks[:TITLE_PLACES]:
        if not (block.link or reads_on):
            continue
        is_heading = any(each.tag in HEADINGS for each in islice(page.lineage(block.element), 3))
        words = len(_WORD.findall(block.text))
        has_link = _leads_on(block, site) or (is_heading and reads_on)
        if has_link and words >= (2 if is_heading else 3) and 2 * words > len(block.text.split()):
            return block.text
    return ""


def _leads_on(block: Block, site: str) -> bool:
    if not block.link or block.link_chars < TITLE_LINK_SHARE * len(block.text) or _NO_ARTICLE.search(block.link):
        return False
    return not (host := _HOST.match(block.link)) or host[1] == site
