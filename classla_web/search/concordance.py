"""Concordance lines, in corpus order or sorted, and the passage around one."""

from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Literal, NamedTuple, Unpack

import numpy as np
import pyarrow.compute as pc

from classla_web.arguments import listed_names
from classla_web.document import DEPREL, NAME, NO_VALUE, TYPE, Indices, Word, indices_of_runs
from classla_web.errors import SettingsError
from classla_web.formats.schema import ID, PARAGRAPH, SENTENCE, TEXT
from classla_web.index.arrays import Strings, distinct, joined_runs, portions
from classla_web.index.segment import HEAD, LEMMA, UPOS, WORD, Segment
from classla_web.index.whole import Index, Source, open_index
from classla_web.search import ordering
from classla_web.search.hits import TOKENS_AT_ONCE, HitFilters, Query
from classla_web.search.matcher import Hits
from classla_web.search.operators import Operand
from classla_web.search.query import parse
from classla_web.search.values import quoted

DEFAULT_CONTEXT = 8
_MOST = 2**50
_FIRST_LINES, _LINES_AT_ONCE = 1 << 7, 1 << 14


class Mark(NamedTuple):
    """A token of a line, as a range of characters in one of its parts."""

    side: str  # left, match or right
    start: int
    end: int


class Hit(NamedTuple):
    """A line of a concordance."""

    id: str  # of the text in which it starts
    left: str
    match: str
    right: str
    attributes: dict[str, str]  # of that text
    sentence: str  # the id of the sentence in which it starts
    start: int  # the position of its first token in the corpus, from 0. A take-down moves later ones.
    end: int
    token: int  # the position of its first token in its text, from 0. It never changes.
    glued: tuple[bool, bool]  # whether `left` and `right` join the match without a space
    marks: tuple[Mark, ...]  # the tokens that match `mark`


class PassageSentence(NamedTuple):
    id: str
    paragraph: str  # the id of that
    start: int  # the position of its first token, counted as in the call
    words: list[Word]
    spaces: list[bool]  # whether one follows each word


class Passage(NamedTuple):
    attributes: dict[str, str]  # of its text
    sentences: list[PassageSentence]


def search(
    corpus: Source,
    query: str,
    *,
    limit: int | None = None,
    offset: int = 0,
    context: int | Literal["s", "p"] = DEFAULT_CONTEXT,
    sort: Literal["left", "hit", "right"] | None = None,
    sample: int | None = None,
    seed: int = 0,
    good: bool = False,
    tags: str | None = None,
    mark: str | None = None,
    jobs: int | None = None,
    **filters: Unpack[HitFilters],
) -> Iterator[Hit]:
    """The hits of a CQL query, with `context` tokens on either side, or the rest of their sentence or paragraph.

    A `sample` is drawn first, then it is sorted or its `good` examples are put first, and then `offset` lines are
    passed over. `tags` names columns, such as `lemma,upos`, to show beside each word. `mark` is a query for single
    tokens, such as a collocate, to be found in each line.
    """
    if context not in (SENTENCE, PARAGRAPH) and isinstance(context, str):
        raise SettingsError(f"context cannot be {context!r}. Give a number of tokens, s or p.")
    if min(limit or 0, offset, sample or 0, seed, 0 if isinstance(context, str) else context) < 0:
        raise SettingsError("limit, offset, sample, seed and context cannot be negative. Give 0 or more.")
    if sort not in (None, *ordering.SORTS):
        raise SettingsError(f"sort cannot be {sort!r}. Give {', '.join(ordering.SORTS)}.")
    if sort and good:
        raise SettingsError("Lines can be sorted, or have the good examples first, but not both. Drop one.")
    found = Query(corpus, query, filters, jobs)
    shown = listed_names(tags)
    for name in shown:
        found.index.require_column(name, "--tags")
    context = context if isinstance(context, str) else min(context, _MOST)
    marked = Operand(found.index, parse(mark, found.index).pattern) if mark else None

    def lines() -> Iterator[Hit]:
        blocks = found.hits() if sample is None else ordering.sampled(found, sample, seed)
        if sort or good:
            hits = ordering.all_of(blocks)
            blocks = iter([ordering.sorted_by(found, hits, sort) if sort else ordering.good_first(found, hits)])
        for hits in _page(blocks, min(offset, _MOST), _MOST if limit is None else min(limit, _MOST)):
            yield from _lines(found, hits, context, shown, marked)

    return lines()


def _page(blocks: Iterator[Hits], offset: int, limit: int) -> Iterator[Hits]:
    """In parts that are small at first, so that the first lines come at once."""
    size = _FIRST_LINES
    while limit and (hits := next(blocks, None)) is not None:
        hits, offset = hits.only(slice(offset, offset + limit)), max(offset - hits.size, 0)
        limit -= hits.size
        while hits.size:
            yield hits.only(slice(size))
            hits, size = hits.only(slice(size, None)), min(4 * size, _LINES_AT_ONCE)


def _lines(query: Query, hits: Hits, context: int | str, tags: list[str], marked: Operand | None) -> Iterator[Hit]:
    index, starts, ends = query.index, hits.starts, hits.ends
    if isinstance(context, str):
        firsts, limits = index.bounds(context, starts)[0], index.bounds(context, ends - 1)[1]
    else:
        firsts = np.maximum(starts - context, query.subcorpus.extent(starts)[0])
        limits = np.minimum(ends + context, query.subcorpus.extent(ends - 1)[1])
    for part in portions(limits - firsts, TOKENS_AT_ONCE):
        edges = np.stack([firsts[part], starts[part], ends[part], limits[part]], axis=1)
        pieces = spelt(index, edges[:, :3].ravel(), edges[:, 1:].ravel(), tags).to_pylist()
        texts, indices = np.unique(index.bounds(TEXT, starts[part])[0], return_inverse=True)
        attributes = list(map(text_attributes(index, texts).__getitem__, indices.tolist()))
        sentences = index.attribute(SENTENCE, ID, starts[part]).spelt().to_pylist()
        columns = (pieces[0::3], pieces[1::3], pieces[2::3], attributes, sentences, *edges[:, 1:3].T.tolist())
        is_glued = index.ask(edges[:, 1:3].ravel() - 1, Segment.glued, False).reshape(-1, 2) & (not tags)
        glued = zip(*(is_glued & (np.diff(edges)[:, ::2] > 0)).T.tolist(), strict=True)
        marks = _marks(index, edges, tags, marked) if marked else repeat(())
        tokens = (starts[part] - texts[indices]).tolist()
        yield from map(Hit, (each[ID] for each in attributes), *columns, tokens, glued, marks)


def _marks(index: Index, edges: Indices, tags: list[str], marked: Operand) -> list[tuple[Mark, ...]]:
    """`edges` has a row for each line: where its three parts start, and where the last ends."""
    firsts, lengths = edges[:, :3].ravel(), np.diff(edges).ravel()
    positions, parts = indices_of_runs(firsts, lengths), np.arange(len(firsts)).repeat(lengths)
    sizes = pc.utf8_length(spelt(index, positions, positions + 1, tags)).to_numpy()
    steps = sizes + (True if tags else ~index.ask(positions, Segment.glued, False))
    offsets = steps.cumsum() - steps
    offsets -= offsets[(lengths.cumsum() - lengths)[parts]]
    chosen, marks = marked.lies_in(positions, positions + 1), [list[Mark]() for _ in edges]
    for part, start, size in zip(*(each[chosen].tolist() for each in (parts, offsets, sizes)), strict=True):
        marks[part // 3].append(Mark(Hit._fields[1 + part % 3], start, start + size))
    return list(map(tuple, marks))


def text_attributes(index: Index, positions: Indices) -> list[dict[str, str]]:
    names = index.schema.structures[TEXT]
    rows: list[dict[str, str]] = [{}] * len(positions)
    for segment, own, indices in index.split(positions):
        texts = segment.regions(TEXT)
        numbers = texts.around(own)
        columns = [column.spelt(column.ids_at(numbers)).to_pylist() for column in map(texts.attribute, names)]
        for number, row in zip(np.arange(len(rows))[indices].tolist(), zip(*columns, strict=True), strict=True):
            rows[number] = dict(zip(names, row, strict=True))
    return rows


def spelt(index: Index, starts: Indices, ends: Indices, tags: list[str] | None = None) -> Strings:
    """The running text of each range of tokens."""
    positions = indices_of_runs(starts, ends - starts)
    words = index.spelt(WORD, positions)
    if tags:
        tagged = pc.binary_join_element_wise(words, *(index.spelt(name, positions) for name in tags), "/")
        return joined_runs(tagged, ends - starts, " ")
    spaces = pc.if_else(index.ask(positions, Segment.glued, False), "", " ")
    return pc.utf8_rtrim(joined_runs(pc.binary_join_element_wise(words, spaces, ""), ends - starts, ""), " ")


def passage(corpus: Source, position: int, *, text: str | None = None, sentences: int = 3) -> Passage:
    """The sentence that holds a token, with so many more on either side within its text.

    The position is a hit's `start`; or its `token`, if `text` is its `id`.
    """
    index = open_index(corpus)
    origin = 0 if text is None else _start_of(index, text)
    here = np.array([origin + min(max(position, -1), _MOST)])
    (first,), (limit,) = index.bounds(TEXT, here)
    if not limit or sentences < 0 or (text is not None and first != origin):
        raise SettingsError(f"The corpus has no token {position}, or sentences is negative. Search again.")
    edges = np.r_[distinct(index.bounds(SENTENCE, np.arange(first, limit))[0]), limit]
    own = int(edges.searchsorted(here[0], "right")) - 1
    edges = edges[max(own - sentences, 0) : own + sentences + 2]
    positions = np.arange(edges[0], edges[-1])
    words, spaces = _words(index, positions), (~index.ask(positions, Segment.glued, False)).tolist()
    ids = (index.attribute(structure, ID, edges[:-1]).spelt().to_pylist() for structure in (SENTENCE, PARAGRAPH))
    parts = [slice(start, end) for start, end in pairwise(edges - edges[0])]
    starts = (edges - origin).tolist()
    found = map(PassageSentence, *ids, starts, map(words.__getitem__, parts), map(spaces.__getitem__, parts))
    return Passage(text_attributes(index, here)[0], list(found))


def _start_of(index: Index, text: str) -> int:
    if hits := next(Query(index, f"<{TEXT} {ID}=={quoted(text)}> []", {}).hits(), None):
        return int(hits.starts[0])
    raise SettingsError(f"The corpus has no text {text[:80]!r}. It may have been taken down.")


def _words(index: Index, positions: Indices) -> list[Word]:
    def column(name: str, missing: str | None) -> Iterator[str]:
        return iter(index.spelt(name, positions).to_pylist()) if name in index.columns else repeat(missing)  # type: ignore[arg-type]

    heads = (int(head) if head and head.isdecimal() else None for head in column(HEAD, None))
    entities: Iterator[str | None] = repeat(None)
    if TYPE in index.schema.structures.get(NAME, ()):
        types, (starts, ends) = (
            index.attribute(NAME, TYPE, positions).spelt().to_pylist(),
            index.bounds(NAME, positions),
        )
        prefixes = np.where(starts == positions, "B-", "I-").tolist()
        entities = (tag + label if end else "O" for tag, label, end in zip(prefixes, types, ends, strict=True))
    analyses = (column(name, NO_VALUE) for name in (WORD, LEMMA, "tag", UPOS, "feats"))
    return list(map(Word, *analyses, heads, column(DEPREL, None), entities))
