"""Finds a page's running text, in any language.

1. Tags and class names mark some elements as clutter, comments, a lead or a text's body. Dialogs and lists of
   teasers count for nothing.
2. The main container is the innermost box that holds most of the prose outside clutter and comments.
3. Its repetitions (a thread's other posts, an article's other parts), the prose beside it and the comments join it.
4. Within these, rows of links go, and so do the short labels that repeat beside each post.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import groupby, islice

from classla_web.read.pages.blocks import HEADINGS, Block, Element, Page
from classla_web.read.pages.naming import APART, OFFER, TEASER, Naming, Role, is_picture_text, naming_of
from classla_web.read.pages.teasers import Teasers

LABEL_CHARS, LABEL_WEIGHT = 30, 0.25  # a block's first characters count for little as prose
LINK_WEIGHT = 1.5  # what a linked character takes from a block's prose
SENTENCE_CHARS = 60  # a shorter block is prose only if it ends like a sentence
PARAGRAPH_CHARS = 80  # within the text, a block of this length is always kept
MAX_LINK_SHARE = 0.6
APART_WEIGHT = 0.3  # of the prose in clutter or comments, when the main container is chosen
MAIN_SHARE, NAMED_MAIN_SHARE = 0.85, 0.5  # of a box's prose, for a box inside it to be the main container instead
MIN_MISNAMED_CHARS = 600  # of prose in clutter, for it to be the main container
MISNOMER_SHARE = 0.5  # of a page's prose; a doubtful word that covers more does not mean clutter on that page
MIN_PROSE_SHARE = 0.4  # of the text in the boxes of one kind, for their short blocks to be kept
MIN_REPEATS = 3  # for a text or a box to be a label
CAPTION_CHARS, MAX_CAPTION_BLOCKS, MAX_FIGURE_ELEMENTS = 200, 3, 50
MAX_APPEAL_BLOCKS = 50
LEAD_DISTANCE = 6  # blocks from the headline
TEASER_CHARS, MAX_TEASER_SHARE = 400, 0.3  # in one teaser; of the main container's prose, in all of its kind

_BOXES = frozenset(["article", "body", "dd", "div", "form", "header", "main", "section"])
_CONTAINERS = _BOXES | {"table", "tbody", "tr", "td"}
_TEXT_TAGS = HEADINGS | {"p", "li", "ul", "ol", "dt", "dd", "td", "th", "pre", "blockquote", "center"}
_FULL_STOP = re.compile(r"""[^.]\.["“”»«)]?$""")
_NO_CAPTIONS = frozenset(["blockquote", "ol", "pre", "table", "ul"])
_BUTTONS = frozenset(["button", "form"])
_POSITION = re.compile(r"\d+|(?<![a-z])(?:odd|even|first|last)[-_]?")  # what the classes of like elements differ in


def is_prose(block: Block) -> bool:
    chars = len(block.text) - block.link_chars
    return chars >= SENTENCE_CHARS or (
        2 * chars >= LABEL_CHARS and block.text[-1] in ".!?…" and not block.text[-2].isdigit()
    )


def _is_paragraph(block: Block) -> bool:
    return len(block.text) - block.link_chars >= PARAGRAPH_CHARS


def _is_link_row(block: Block) -> bool:
    return block.link_chars > MAX_LINK_SHARE * len(block.text) and not _is_paragraph(block)


def _is_bare_div(element: Element) -> bool:
    return element.tag == "div" and not element.attributes


def _is_bare_line(block: Block) -> bool:
    return _is_bare_div(block.element) and not block.link_chars


@lru_cache(1 << 14)
def _kind_name(classes: str) -> str:
    return _POSITION.sub("", classes).strip().partition(" ")[0]


class Layout:
    """The parts of a page. Elements are known by their numbers, and only those that hold a block count."""

    def __init__(self, page: Page, headline: int | None) -> None:
        self._page, self._headline = page, headline
        self._repeats = Counter(block.text for block in page.blocks)
        self._own_prose = own_prose = {0: 0.0}
        for block in page.blocks:
            number = block.element.number
            while number not in own_prose:
                own_prose[number] = 0
                number = page.elements[number].parent
            chars = max(0, len(block.text) - LINK_WEIGHT * block.link_chars)
            own_prose[block.element.number] += (
                max(chars - LABEL_CHARS, LABEL_WEIGHT * chars) / self._repeats[block.text]
            )
        self._elements = [page.elements[number] for number in sorted(own_prose)[1:]]
        self._around_headline = set() if headline is None else self._around(page.blocks[headline].element)
        self._kinds = self._find_kinds()
        namings = {element.number: naming_of(element) for element in self._elements}
        self._set_aside(namings)
        self._roles = self._find_roles(namings)
        self._prose = self._summed({number for number, role in self._roles.items() if role in APART})
        self.main = self._find_main()
        self._parts = self._find_parts()

    def running_text(self) -> list[int]:
        """The numbers of its blocks."""
        headline, main = self._headline, self.main
        boxes, prose_boxes, label_boxes = self._find_boxes()
        start = main.start if headline is None or headline >= main.end else headline
        title = None if headline is None else self._page.blocks[headline].text.lower().rstrip(".")
        lines = Counter(block.element.parent for block in self._page.blocks if _is_bare_line(block))
        kept = []
        for number, block in enumerate(self._page.blocks):
            part, box = self._parts[block.element.number], boxes[block.element.number]
            if part is Role.CLUTTER or block.text.lower().rstrip(".") == title:
                keep = False
            elif _is_link_row(block):
                keep = part is Role.BODY and self._is_linked_sentence(number)
            elif part is Role.COMMENTS:
                keep = (box in prose_boxes or _is_paragraph(block)) and block.element.tag not in HEADINGS
            elif part is Role.BODY:
                is_line = self._is_in(block, _TEXT_TAGS) or self._is_among(block, lines)
                is_text = box in prose_boxes or (box not in label_boxes and is_line)
                is_above = number < start and headline is not None and not is_prose(block)
                keep = _is_paragraph(block) or (is_text and not is_above)
            elif part is Role.LEAD:
                keep = (is_prose(block) or block.element.tag == "li") and (headline is None or number > headline)
            else:
                keep = start < number < main.start and is_prose(block)
            if keep or number == headline:
                kept.append(number)
        return self._without_bare_headings(kept)

    def _is_linked_sentence(self, number: int) -> bool:
        """A sentence of the text may be a link. A teaser's title has no full stop, or stands among other links."""
        blocks = self._page.blocks
        block, neighbours = blocks[number], blocks[max(0, number - 1) : number] + blocks[number + 1 : number + 2]
        if len(block.text) < SENTENCE_CHARS or not _FULL_STOP.search(block.text[-4:]):
            return False
        holder = next((each for each in islice(self._page.lineage(block.element), 4) if each.end > each.start), None)
        is_in_text = holder is not None and (holder.tag in ("blockquote", "p") or _is_bare_div(holder))
        return is_in_text and any(map(_is_paragraph, neighbours))

    def _is_among(self, block: Block, lines: Counter[int]) -> bool:
        """Whether it is one of several lines that an editor wrote as plain `<div>`s."""
        holders = islice(self._page.lineage(block.element), 2)
        return any(_is_bare_div(each) and lines[each.parent] >= MIN_REPEATS for each in holders)

    def _around(self, element: Element) -> set[int]:
        return {each.number for each in self._page.lineage(element)}

    def _is_in(self, block: Block, tags: frozenset[str]) -> bool:
        return any(each.tag in tags for each in islice(self._page.lineage(block.element), 2))

    def _summed(self, left_out: set[int]) -> dict[int, float]:
        """The prose in each element, less that in these of its descendants."""
        prose = self._own_prose.copy()
        for element in reversed(self._elements):
            if element.number not in left_out:
                prose[element.parent] += prose[element.number]
        return prose

    def _find_kinds(self) -> dict[int, int]:
        """Elements of one kind share their tag and their first class, or without a class their parents' kind."""
        kinds, known = {0: 0}, dict[tuple[str, str | int], int]()
        for element in self._elements:
            name = _kind_name(element.attributes.get("class", "")[:100])
            kinds[element.number] = known.setdefault((element.tag, name or kinds[element.parent]), len(known) + 1)
        return kinds

    def _set_aside(self, namings: dict[int, Naming]) -> None:
        """Makes clutter without any prose of what is surely not the text, so that it cannot outweigh a short one."""
        prose, in_comments = self._summed(set()), {0: False}
        aside, boxes = set(), []
        landmarks = [each.number for each in self._elements if each.tag in ("article", "h1", "main")]
        for element in self._elements:
            number, (role, _, is_offer) = element.number, namings[element.number]
            in_comments[number] = role is Role.COMMENTS or in_comments[element.parent]
            if role is Role.DIALOG:
                namings[number] = Naming(Role.CLUTTER)
            if number in self._around_headline:
                continue
            is_dialog = role is Role.DIALOG and not self._may_be_text(element, landmarks)
            is_extra = (is_offer and self._invites(element)) or self._is_caption(element)
            if is_dialog or (is_extra and prose[number] < MIN_MISNAMED_CHARS):
                aside.add(number)
            elif not in_comments[number]:
                boxes.append(element)
        aside.update(each.number for each in Teasers(self._page).among(boxes, self._kinds))
        for element in self._elements if aside else ():
            if element.number in aside or element.parent in aside:
                aside.add(element.number)
                namings[element.number], self._own_prose[element.number] = Naming(Role.CLUTTER), 0

    def _may_be_text(self, dialog: Element, landmarks: list[int]) -> bool:
        """A class such as `cookies` may stand on the whole page, or on a text about them."""
        if dialog.tag == "dialog" or "role" in dialog.attributes or "aria-modal" in dialog.attributes:
            return False
        follows_headline = self._headline is not None and 0 < dialog.start - self._headline <= 2
        holds_landmark = bisect_left(landmarks, dialog.number) < bisect_left(landmarks, dialog.after)
        return holds_landmark or (follows_headline and not self._invites(dialog))

    def _invites(self, element: Element) -> bool:
        """Whether it holds a button, a link that stands alone, or one to an offer."""
        blocks = self._page.blocks[element.start : min(element.end, element.start + MAX_APPEAL_BLOCKS)]
        return any(_is_link_row(each) or self._is_in(each, _BUTTONS) or OFFER.search(each.link) for each in blocks)

    def _is_caption(self, element: Element) -> bool:
        """The text of a figure with a picture, however it is marked, or a line that follows a picture."""
        blocks = element.end - element.start
        if element.tag != "figure":
            follows_picture = blocks <= 1 and self._page.elements[element.number - 1].tag == "img"
            return follows_picture and self._own_prose[element.number] < CAPTION_CHARS and is_picture_text(element)
        if blocks > MAX_CAPTION_BLOCKS or element.after - element.number > MAX_FIGURE_ELEMENTS:
            return False
        tags = {each.tag for each in self._page.within(element)}
        return "img" in tags and tags.isdisjoint(_NO_CAPTIONS)

    def _find_roles(self, namings: dict[int, Naming]) -> dict[int, Role]:
        prose = self._summed(set())
        covered: dict[str, float] = defaultdict(float)
        doubts_around = {0: frozenset[str]()}
        for element in self._elements:
            doubts, outer = namings[element.number].doubts, doubts_around[element.parent]
            doubts_around[element.number] = outer | doubts if doubts else outer
            for word in doubts and doubts - outer:
                covered[word] += prose[element.number]
        misnomers = {word for word, chars in covered.items() if chars > MISNOMER_SHARE * prose[0]}
        roles = {number: each.role if each.doubts <= misnomers else Role.CLUTTER for number, each in namings.items()}
        teasers = [e for e in self._elements if namings[e.number].doubts == {TEASER} and prose[e.number] > LABEL_CHARS]
        roles |= dict.fromkeys(self._leads_among(teasers), Role.LEAD)
        return roles | {number: Role.NONE for number in self._around_headline if roles[number] in APART}

    def _leads_among(self, teasers: list[Element]) -> list[int]:
        """The teaser that follows the headline closely or is the only one, with those inside it."""
        headline = -1 if self._headline is None else self._headline
        if not (first := next((each for each in teasers if each.start > headline), None)):
            return []
        inside = [each.number for each in teasers if first.start <= each.start < first.end]
        return inside if first.start <= headline + LEAD_DISTANCE or len(inside) == len(teasers) else []

    def _find_main(self) -> Element:
        prose, roles = self._prose, self._roles
        main, most, weights = self._page.elements[0], prose[0], {0: 1.0}
        children, in_clutter = defaultdict(list), {0: False}
        for element in self._elements:
            number, is_apart = element.number, roles[element.number] in APART
            weights[number] = weights[element.parent] * (APART_WEIGHT if is_apart else 1)
            in_clutter[number] = roles[number] is Role.CLUTTER or in_clutter[element.parent]
            is_slight = in_clutter[number] and prose[number] < MIN_MISNAMED_CHARS
            if prose[number] * weights[number] > most and not is_slight:
                main, most = element, prose[number] * weights[number]
            if not is_apart:
                children[element.parent].append(element)
        inner = outer = main
        passed = 0  # the steps inwards that left prose behind
        while siblings := children[inner.number]:
            child = max(siblings, key=lambda each: prose[each.number])
            is_named = roles[child.number] is Role.BODY or (
                child.tag in ("article", "main") and child.number in self._around_headline
            )
            beside = prose[inner.number] - sum(prose[e.number] for e in siblings if e is child or e.tag in _CONTAINERS)
            # Unclosed tags put each post inside the one before.
            continues = self._kinds[child.number] == self._kinds[main.number] or beside > SENTENCE_CHARS
            if is_named and prose[child.number] > NAMED_MAIN_SHARE * prose[main.number]:
                outer, passed = child, 0
            elif continues or prose[child.number] <= MAIN_SHARE * prose[outer.number]:
                break
            elif (passed := passed + (prose[inner.number] - prose[child.number] > SENTENCE_CHARS)) > MIN_REPEATS:
                return outer
            inner = child
            if child.tag in _BOXES or child.tag == "td":
                main = child
        return main

    def _find_parts(self) -> dict[int, Role]:
        """The part of the page that each element lies in: `BODY` within the main container and its repetitions."""
        main, around_main, teasers = self.main, self._around(self.main), self._find_teasers()
        article = next((each for each in self._page.lineage(main) if each.tag == "article"), None)
        parts = {0: Role.NONE if main.number else Role.BODY}
        for element in self._elements:
            number, role, part = element.number, self._roles[element.number], parts[element.parent]
            if number in around_main:
                part = Role.BODY if element is main else Role.LEAD if element is article else part
            elif Role.CLUTTER in (role, part) or (number in teasers and part is not Role.COMMENTS):
                part = Role.CLUTTER
            elif self._kinds[number] == self._kinds[main.number] and self._repeats_main(element):
                part = Role.BODY
            elif role is Role.COMMENTS:
                part = Role.COMMENTS
            elif part is Role.NONE and (
                (role is Role.LEAD and element.start <= main.start)
                or (element.parent == main.parent and (role is Role.BODY or element.tag in _TEXT_TAGS - {"td", "li"}))
            ):
                part = Role.LEAD
            parts[number] = part
        return parts

    def _repeats_main(self, element: Element) -> bool:
        """A class such as `container` recurs all over a page; a repetition also stands in a like place."""
        if self._roles[element.number] is Role.BODY:
            return True
        ours, theirs = (islice(self._page.lineage(each), 1, 5) for each in (self.main, element))
        return [each.tag for each in ours] == [each.tag for each in theirs]

    def _find_teasers(self) -> set[int]:
        """Small boxes under a linked heading, unless the text consists of them as a thread does."""
        prose, boxes = self._prose, set()
        by_kind: dict[int, float] = defaultdict(float)
        for element in self._elements:
            by_kind[self._kinds[element.number]] += prose[element.number]
            is_heading = element.tag in HEADINGS and element.start != self._headline
            if is_heading and _is_link_row(self._page.blocks[element.start]):
                around = islice(self._page.lineage(element), 1, 4)
                box = next((each for each in around if prose[each.number] > LABEL_CHARS), None)
                is_lead = box and self._headline == box.start - 1 and box.end <= self.main.start
                if box and prose[box.number] < TEASER_CHARS and element.start <= box.start + 2 and not is_lead:
                    boxes.add(box.number)
        boxes -= self._around_headline  # the link names its section
        return {each for each in boxes if by_kind[self._kinds[each]] < MAX_TEASER_SHARE * prose[self.main.number]}

    def _find_boxes(self) -> tuple[dict[int, int], set[int], set[int]]:
        """The kind of the named box around each element, the kinds that hold prose, and those that recur."""
        boxes, prose_boxes = {0: 0}, set()
        for element in self._elements:
            is_box = element.tag in _BOXES and "class" in element.attributes
            boxes[element.number] = self._kinds[element.number] if is_box else boxes[element.parent]
            if is_box and self._roles[element.number] is Role.BODY:
                prose_boxes.add(boxes[element.number])
        blocks = (each for each in self._page.blocks if self._parts[each.element.number] in (Role.BODY, Role.COMMENTS))
        runs: Counter[int] = Counter()
        surplus: dict[int, float] = defaultdict(float)
        for box, run in groupby(blocks, lambda block: boxes[block.element.number]):
            runs[box] += 1
            for block in run:
                counts = is_prose(block) and self._repeats[block.text] < MIN_REPEATS
                surplus[box] += len(block.text) * (counts - MIN_PROSE_SHARE)
        prose_boxes |= {box for box, chars in surplus.items() if chars >= 0}
        return boxes, prose_boxes, {box for box, count in runs.items() if count >= MIN_REPEATS}

    def _without_bare_headings(self, kept: list[int]) -> list[int]:
        """A heading, or a line that ends in a colon, goes if nothing follows or it announces a row of links."""
        blocks, left = self._page.blocks, list[int]()
        for number in reversed(kept):
            block = blocks[number]
            announces = len(block.text) < SENTENCE_CHARS and (block.text[-1] == ":" or self._is_in(block, HEADINGS))
            is_bare = announces and (not left or (left[-1] > number + 1 and _is_link_row(blocks[number + 1])))
            if number == self._headline or not is_bare:
                left.append(number)
        return left[::-1] or kept
