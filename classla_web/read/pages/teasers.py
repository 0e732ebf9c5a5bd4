"""Finds lists of teasers: short entries of one layout, each of which leads to another page of the same site."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate, islice, pairwise

from classla_web.read.pages.blocks import HEADINGS, Block, Element, Page

MIN_TEASERS = 3
MAX_BLOCKS, MAX_CHARS, MAX_ELEMENTS = 12, 600, 100  # in one teaser
MIN_SUMMARY_CHARS = 40  # beside the link, in a teaser that is one block
TITLE_BLOCKS, TITLE_LINK_SHARE = 4, 0.8  # its title is among its first blocks, and is nearly all a link
MIN_SHARE = 0.7  # of the boxes of one kind that are teasers, and of their titles that differ

_HOST = re.compile(r"(?i)(?:https?:)?//(?:www\.)?([^/?#]*)")
# Beside a post stand links to its place in the thread and to its author, and beside a section links to files.
_NO_ARTICLE = re.compile(
    r"(?i)#(?!!|(?:ref|utm_\w+|xtor)=)|^#|^(?:javascript|mailto|tel):"
    r"|[/?&=](?:u|users?|members?|memberlist|profile?s?|authors?|posts?-\d+)(?![\w-])"
    r"|\.(?:docx?|gif|jpe?g|pdf|png|webp|xlsx?|zip)$"
)
_WORD = re.compile(r"[^\W\d]+")
_CUT_OFF = re.compile(r"(?:\.\.\.|…)\W{0,3}$")
_BOLD = frozenset(["b", "strong"])
_TITLE_TAGS = HEADINGS | {"dt"}


class Teasers:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._unlinked_before = [0, *accumulate([len(each.text) - each.link_chars for each in page.blocks])]
        self._link_repeats = Counter(page.link_texts.values())
        hosts = Counter(host[1] for block in page.blocks if block.link and (host := _HOST.match(block.link)))
        self._site = max(hosts, key=hosts.__getitem__, default="")
        if hosts[self._site] < 2 * MIN_TEASERS and hosts[self._site] < hosts.total():
            self._site = ""  # no host stands out, so only relative links are its own

    def among(self, elements: Iterable[Element], kinds: Mapping[int, int]) -> Iterator[Element]:
        """Each teaser that has a box of its own, and each list whose teasers have none."""
        boxes, titles = defaultdict(list), defaultdict(list)
        for each in elements:
            if each.end > each.start:
                boxes[kinds[each.number], each.end - each.start > 1].append(each)
                if each.tag in _TITLE_TAGS:
                    titles[each.parent].append(each)
        unlinked = self._unlinked_before
        for like in boxes.values():
            # A menu has no text but its links, and goes in any case.
            if len(like) >= MIN_TEASERS and any(unlinked[box.end] > unlinked[box.start] for box in like):
                yield from self._boxed(like)
        for parent, siblings in titles.items():
            if len(siblings) >= MIN_TEASERS and self._is_flat_list(self._page.elements[parent], siblings):
                yield self._page.elements[parent]

    def _boxed(self, like: list[Element]) -> list[Element]:
        small = [box for box in like if self._has_a_teasers_size(box)]
        if len(small) < MIN_SHARE * len(like):
            return []
        links = {box: found for box in small if (found := self._links_in(box))}
        titles = {box: title for box in links if (title := self._title_of(box, links[box]))}
        if len(titles) < MIN_SHARE * len(like) or not _differ(titles.values()):
            return []
        lists = {box.parent for box in titles}
        return [box for box in links if box.parent in lists]  # also the odd one without a title

    def _is_flat_list(self, holder: Element, headings: list[Element]) -> bool:
        """Whether it holds only linked headings with a little text under each. An article has an introduction."""
        blocks = self._page.blocks
        linked = [each.start for each in headings if self._is_linked_title(blocks[each.start])]
        if len(linked) < MIN_SHARE * len(headings) or not _differ([blocks[start].text for start in linked]):
            return False
        above = self._unlinked_chars(holder.start, linked[0])
        sizes = (self._unlinked_chars(start, end) for start, end in pairwise([*linked, holder.end]))
        return above < MIN_SUMMARY_CHARS and all(size <= MAX_CHARS for size in sizes)

    def _unlinked_chars(self, start: int, end: int) -> int:
        """Too many for a teaser if it has too many blocks."""
        return MAX_CHARS + 1 if end - start > MAX_BLOCKS else self._unlinked_before[end] - self._unlinked_before[start]

    def _has_a_teasers_size(self, box: Element) -> bool:
        chars = self._unlinked_chars(box.start, box.end)
        if box.end - box.start == 1 and (chars < MIN_SUMMARY_CHARS or not self._page.blocks[box.start].link):
            return False
        return chars <= MAX_CHARS and box.after - box.number <= MAX_ELEMENTS

    def _links_in(self, box: Element) -> list[Element]:
        around = islice(self._page.lineage(box), 1, 3)
        return [each for each in (*around, *self._page.within(box)) if each.tag == "a" and "href" in each.attributes]

    def _title_of(self, box: Element, links: list[Element]) -> str:
        """Empty if the box is no teaser."""
        blocks, link_texts = self._page.blocks[box.start : box.end], self._page.link_texts
        if title := next((each.text for each in blocks[:TITLE_BLOCKS] if self._is_linked_title(each)), ""):
            return title
        onward = [link_texts.get(each.number, "") for each in links if self._leads_on(each.attributes["href"])]
        if not onward:
            return ""
        first, last = blocks[0].text, blocks[-1].text
        # The title runs into the summary, and is no part of its first sentence.
        if len(blocks) == 1 and first.startswith(onward[0]) and _is_title(onward[0], 4):
            return onward[0] if first[len(onward[0]) :].lstrip()[:1].isupper() else ""
        reads_on = last.endswith(onward[-1]) and self._link_repeats[onward[-1]] >= MIN_TEASERS  # "Read more"
        if reads_on and _CUT_OFF.search(" ".join(each.text for each in blocks).removesuffix(onward[-1])[-10:]):
            return first
        for block in blocks[:TITLE_BLOCKS] if len(blocks) > 1 else ():
            is_heading = self._is_heading(block)
            if (
                reads_on
                and (is_heading or block.element.tag in _BOLD)
                and _is_title(block.text, 2 if is_heading else 3)
            ):
                return block.text
            if is_heading and "" in onward and _is_title(block.text, 4):  # its picture is the link
                return block.text
        return ""

    def _is_heading(self, block: Block) -> bool:
        return any(each.tag in HEADINGS for each in islice(self._page.lineage(block.element), 3))

    def _is_linked_title(self, block: Block) -> bool:
        if block.link_chars < TITLE_LINK_SHARE * len(block.text) or not self._leads_on(block.link):
            return False
        return _is_title(block.text, 2 if self._is_heading(block) else 3)

    def _leads_on(self, link: str) -> bool:
        if not link or _NO_ARTICLE.search(link):
            return False
        return not (host := _HOST.match(link)) or f".{host[1]}".endswith(f".{self._site}")


def _is_title(text: str, least_words: int) -> bool:
    words = len(_WORD.findall(text))
    return words >= least_words and 2 * words > len(text.split())


def _differ(titles: Collection[str]) -> bool:
    return len(set(titles)) >= max(MIN_TEASERS, MIN_SHARE * len(titles))
