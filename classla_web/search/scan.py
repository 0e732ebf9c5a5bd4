"""Runs a query over one shard, a megabyte or so at a time, and gives its concordance lines or its counts."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, tee
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np

from classla_web.corpus.corpus import Corpus
from classla_web.document import Labels, Places
from classla_web.formats.schema import BATCH, FIRST_BATCH, ID, PARAGRAPH, TEXT
from classla_web.formats.stored import StoredTexts
from classla_web.formats.table import VerticalTable, keep_freed_memory, may_hold
from classla_web.search.patterns import Query

Result = TypeVar("Result")

RUN_BYTES = 1 << 21
_PEEK_BYTES = 1 << 15  # for the first texts of later shards
_NEXT_TEXT = f"\n<{TEXT} ".encode()


class Hit(NamedTuple):
    """A line of a concordance."""

    id: str  # of the text in which it starts
    left: str
    match: str
    right: str
    attributes: dict[str, str]  # of that text


class Grouping(NamedTuple):
    structure: str | None  # None for a column
    name: str


class Lines(NamedTuple):
    """Hits whose contexts overlap share their text, so that a common word takes little memory."""

    text: str
    cuts: Places  # per hit, in `text`: the start of its left context, its own start and end, and the end of the right
    texts: list[dict[str, str]]
    text_places: Places  # per hit, in `texts`

    def hits(self) -> Iterator[Hit]:
        text = self.text
        for (first, start, end, last), place in zip(self.cuts.tolist(), self.text_places.tolist(), strict=True):
            attributes = self.texts[place]
            left, match, right = text[first:start], text[start:end], text[end:last]
            yield Hit(attributes[ID], left.rstrip(" "), match.rstrip(" "), right.rstrip(" "), attributes)


@dataclass
class Counted:
    hits: Counter[str] = field(default_factory=Counter)  # by value
    tokens: Counter[str] = field(default_factory=Counter)  # by the value of a structure's attribute

    def add(self, other: "Counted") -> None:
        self.hits.update(other.hits)
        self.tokens.update(other.tokens)


class _Window(NamedTuple):
    table: VerticalTable
    own_tokens: int  # the rest belongs to later windows
    starts: Places
    ends: Places


@dataclass(frozen=True)
class Scan:
    corpus: Corpus
    query: Query

    def lines(self, shard: int, context: int, limit: int | None) -> Iterator[Lines]:
        for lines in self._each_window(shard, partial(_lines, context=context, limit=limit), needs_hits=True):
            yield lines
            if limit is not None and (limit := limit - len(lines.cuts)) <= 0:
                return

    def all_lines(self, shard: int, context: int, limit: int | None) -> list[Lines]:
        return list(self.lines(shard, context, limit))

    def count(self, shard: int, by: Grouping | None) -> Counted:
        total = Counted()
        for counted in self._each_window(shard, partial(_counted, by=by), needs_hits=not (by and by.structure)):
            total.add(counted)
        return total

    def _each_window(self, shard: int, use: Callable[[_Window], Result], needs_hits: bool) -> Iterator[Result]:
        """As in both engines, a hit may run on into the next text, and so into the next shard.

        It can also be hidden by one that starts up to `reach` tokens earlier. So a run answers for the tokens that
        lie `reach` later than its own, and nobody has to read backwards.
        """
        reach, reader = self.query.reach, self.corpus.vertical_reader
        literals = self.query.literals if needs_hits else ()
        keep_freed_memory()

        def read(data: bytes, own_bytes: int, first: int) -> list[Result]:
            table = VerticalTable(data, reader)
            own_tokens = int(table.tokens_before(np.array([own_bytes]))[0])
            starts, ends = self.query.hits(table)
            own = slice(*starts.searchsorted([first, own_tokens + reach]))
            return (
                [use(_Window(table, own_tokens, starts[own], ends[own]))] if len(starts[own]) or not needs_hits else []
            )

        for number, (run, later) in enumerate(self._runs(shard, 2 * reach)):
            window = replace(run, data=run.data + later)
            if not literals or any(may_hold(window.data, reader, *literal) for literal in literals):
                first = reach if shard or number else 0
                yield from window.located(partial(read, own_bytes=len(run.data), first=first), window.data)

    def _runs(self, shard: int, tokens: int) -> Iterator[tuple[StoredTexts, bytes]]:
        """Each run of the shard, and the fewest whole texts after it that hold this many tokens."""
        own = self.corpus.verticals(shard, RUN_BYTES)
        later_shards = (self.corpus.verticals(number, _PEEK_BYTES) for number in self.corpus.shards[shard + 1 :])
        (beyond,) = tee(chain.from_iterable(later_shards), 1)  # each copy starts anew
        ahead: deque[StoredTexts] = deque()

        def later_runs() -> Iterator[StoredTexts]:
            yield from list(ahead)
            for run in own:
                ahead.append(run)
                yield run
            yield from copy(beyond)

        while run := ahead.popleft() if ahead else next(own, None):
            yield run, b"".join(_first_texts(later_runs(), tokens)) if tokens else b""


def _first_texts(runs: Iterator[StoredTexts], tokens: int) -> Iterator[bytes]:
    for run in runs:
        start = 0
        while start < len(run.data):
            text = run.data[start : run.data.find(_NEXT_TEXT, start) + 1 or None]
            yield text
            start += len(text)
            tokens -= text.count(b"\n") - text.count(b"\n<") - 1  # too few, if a token starts with <
            if tokens <= 0:
                return


def _lines(window: _Window, context: int, limit: int | None) -> Lines:
    table, starts, ends = window.table, window.starts[:limit], window.ends[:limit]
    text_starts, text_ends = table.bounds(TEXT)
    places = text_ends.searchsorted(starts, "right")
    firsts = np.maximum(starts - context, text_starts[places])
    lasts = np.minimum(ends + context, text_ends[text_ends.searchsorted(ends)])
    depths = np.bincount(firsts, minlength=table.size + 1) - np.bincount(lasts, minlength=table.size + 1)
    shown = np.flatnonzero(depths.cumsum())
    is_glued = table.glued[shown] & ~np.isin(shown + 1, table.bounds(PARAGRAPH)[1])
    words = list(
        map(add, table.column("word", shown).per_token(), Labels([" ", ""], is_glued.astype(np.intp)).per_token())
    )
    offsets = np.r_[0, np.fromiter(map(len, words), np.intp, len(words)).cumsum()]
    cuts = offsets[shown.searchsorted(np.stack([firsts, starts, ends, lasts], axis=1))]
    distinct, text_places = np.unique(places, return_inverse=True)
    attributes = table.regions(TEXT, distinct).attributes
    texts = [dict(zip(attributes, values, strict=True)) for values in zip(*attributes.values(), strict=True)]
    for text in texts:
        text[BATCH] = text.get(BATCH) or FIRST_BATCH  # texts of corpus format 1 have none
    return Lines("".join(words), cuts, texts, text_places)


def _counted(window: _Window, by: Grouping | None) -> Counted:
    table, own_tokens, starts, ends = window
    if by is None:
        return Counted(Counter({"": len(starts)}))
    if by.structure is None:
        values = table.column(by.name).per_token()
        return Counted(Counter(map(" ".join, map(values.__getitem__, map(slice, starts.tolist(), ends.tolist())))))
    (firsts, limits), (labels, ids) = table.bounds(by.structure), table.attribute(by.structure, by.name)
    steps = np.zeros(table.size + 1, np.intp)
    np.add.at(steps, np.r_[firsts, limits], np.r_[ids + 1, -ids - 1])
    per_token, counted = steps.cumsum(), Counted()
    for counter, chosen in ((counted.hits, per_token[starts]), (counted.tokens, per_token[:own_tokens])):
        for value, count in zip(["", *labels], np.bincount(chosen).tolist(), strict=False):  # "" outside the structure
            if count:
                counter[value] += count
    return counted
