"""How often a query matches, in all and by any attributes; and word lists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from classla_web.arguments import listed_names
from classla_web.document import Indices
from classla_web.errors import SettingsError
from classla_web.formats.schema import TEXT
from classla_web.index.arrays import Coded, Strings, combined, distinct, firsts_of, indices_among, order_of
from classla_web.index.encoding import text_fields
from classla_web.index.whole import Source, open_index
from classla_web.search.hits import Grouping, HitFilters, Query, spellable
from classla_web.search.matcher import Hits
from classla_web.search.patterns import Token
from classla_web.search.query import parse
from classla_web.search.subcorpus import Subcorpus, TextFilters, subcorpus_of
from classla_web.search.totals import Totals, best_first

_HITS_AT_ONCE = 1 << 21
_BETWEEN = "\t"  # the values of a row, none of which has one


class Frequency(NamedTuple):
    value: str | tuple[str, ...]  # one for each name, if `by` has several
    hits: int
    per_million: float  # of the tokens that have its values of attributes; columns do not narrow these
    texts: int
    arf: float  # the average reduced frequency: near `hits` if they are spread evenly, and near 1 if they cluster


@dataclass(frozen=True)
class HitCount:
    hits: int
    per_million: float  # of all tokens in the chosen texts
    by_value: list[Frequency]  # most frequent first
    tokens: int = 0  # in the chosen texts
    values: int = 0  # how many rows there are without a limit


class ListedWord(NamedTuple):
    value: str
    count: int  # type: ignore[assignment]
    per_million: float


class TextType(NamedTuple):
    value: str
    texts: int
    tokens: int


def count_hits(
    corpus: Source,
    query: str,
    *,
    by: str | Sequence[str] | None = None,
    limit: int | None = None,
    jobs: int | None = None,
    progress: bool = False,
    **filters: Unpack[HitFilters],
) -> HitCount:
    """`by` names attributes such as `genre` or `p.quality`, columns, or a label's column such as `1.lemma`."""
    if limit is not None and limit < 0:
        raise SettingsError("limit cannot be negative. Give 0 or more.")
    found = Query(corpus, query, filters, jobs)
    names = listed_names(by)
    groupings = list(map(found.grouping, names or [""] * (by is not None)))
    with found.index.showing_progress(progress):
        size = found.subcorpus.size
    if not groupings:
        hits = found.count()
        return HitCount(hits, 1e6 * hits / max(size, 1), [], size)
    totals = Totals()
    for _, (values, ids) in _grouped(found, groupings):
        totals.add(values, np.bincount(ids, minlength=len(values)))
    values, counts = totals.result()
    rows, hits = best_first(counts, values, limit), int(counts.sum())
    listed, counted = values.take(rows), counts[rows]
    rates = 1e6 * counted / _sizes(found.subcorpus, groupings, listed)
    spellings = [tuple(each.split(_BETWEEN)) if names[1:] else each for each in listed.to_pylist()]
    texts, arf = _dispersion(found, groupings, listed, counted)
    by_value = list(map(Frequency, spellings, counted.tolist(), rates.tolist(), texts.tolist(), arf.tolist()))
    return HitCount(hits, 1e6 * hits / max(size, 1), by_value, size, len(values))


def _grouped(query: Query, groupings: Sequence[Grouping]) -> Iterator[tuple[Hits, Coded]]:
    is_spelt = any(not (each.structure or each.label) for each in groupings)
    for batch in query.in_batches(_HITS_AT_ONCE):
        for hits in spellable(batch) if is_spelt else [batch]:
            yield hits, combined([each.of(query.index, hits) for each in groupings], _BETWEEN)


def _sizes(subcorpus: Subcorpus, groupings: Sequence[Grouping], rows: Strings) -> Indices | int:
    """For each row, the tokens that have its values of attributes."""
    indices = [number for number, each in enumerate(groupings) if each.structure]
    if not indices or not len(rows):
        return max(subcorpus.size, 1)
    index, totals = subcorpus.index, Totals()
    for segment in index.segments():
        structures = [segment.regions(str(groupings[number].structure)) for number in indices]
        bounds = [*subcorpus.ranges(segment), *(edges for each in structures for edges in (each.starts, each.ends))]
        edges = distinct(np.concatenate([[0, segment.size], *bounds])) + segment.start
        pieces = Hits(edges[:-1], edges[1:], {})
        pieces = pieces.only(subcorpus.holds(pieces.starts, pieces.ends))
        values, ids = combined([groupings[number].of(index, pieces) for number in indices], _BETWEEN)
        totals.add(values, np.bincount(ids, pieces.ends - pieces.starts, len(values)).astype(np.intp))
    values, sizes = totals.result()
    cells = pc.split_pattern(rows, _BETWEEN)
    return sizes[
        indices_among(pc.binary_join_element_wise(*(pc.list_element(cells, at) for at in indices), _BETWEEN), values)
    ]


def _dispersion(
    query: Query, groupings: Sequence[Grouping], rows: Strings, counts: Indices
) -> tuple[Indices, NDArray[np.float64]]:
    """The texts and the ARF of each row. Its distances are those in the chosen texts, laid end to end."""
    subcorpus = query.subcorpus
    texts, reduced, spans = np.zeros(len(rows), np.intp), np.zeros(len(rows)), subcorpus.size / counts
    firsts, lasts, last_texts = np.full((3, len(rows)), -1)
    for hits, (values, ids) in _grouped(query, groupings) if len(rows) else ():
        own = indices_among(values, rows).take(ids)
        starts, own = hits.starts[own >= 0], own[own >= 0]
        order = order_of(own)
        indices, in_text = subcorpus.indices(starts).take(order), query.index.bounds(TEXT, starts)[0].take(order)
        runs = firsts_of(own := own.take(order))
        if not len(runs):
            continue
        present, ends = own[runs], np.r_[runs[1:], len(own)] - 1
        before, text_before = np.roll(indices, 1), np.roll(in_text, 1)
        before[runs], text_before[runs] = (
            np.where(lasts[present] < 0, indices[runs], lasts[present]),
            last_texts[present],
        )
        reduced[present] += np.add.reduceat(np.minimum(indices - before, spans.take(own)), runs)
        texts[present] += np.add.reduceat(in_text != text_before, runs)
        firsts[present] = np.where(lasts[present] < 0, indices[runs], firsts[present])
        lasts[present], last_texts[present] = indices[ends], in_text[ends]
    return texts, (reduced + np.minimum(firsts + subcorpus.size - lasts, spans)) / spans


def text_types(corpus: Source, name: str) -> list[TextType]:
    """The values that an attribute such as `genre` has, with the most texts first."""
    index, texts, tokens = open_index(corpus), Counter[str](), Counter[str]()
    if name not in (names := text_fields(index.schema)):
        raise SettingsError(f"{index.name}: its texts have no {name!r}. They have {', '.join(names)}.")
    for segment in index.segments():
        regions = segment.regions(TEXT)
        values, ids = regions.attribute(name).coded(np.arange(len(regions.starts)))
        for totals, weights in ((texts, None), (tokens, regions.ends - regions.starts)):
            sums = np.bincount(ids, weights, len(values)).astype(np.intp).tolist()
            totals.update(dict(zip(values.to_pylist(), sums, strict=True)))
    found = [TextType(value, count, tokens[value]) for value, count in texts.items() if count]
    return sorted(found, key=lambda each: (-each.texts, each.value))


def word_list(
    corpus: Source,
    *,
    attr: str | None = None,
    matching: str = "[]",
    limit: int | None = 100,
    **filters: Unpack[TextFilters],
) -> list[ListedWord]:
    """The commonest lemmas, or values of `attr`, among the tokens that match a query such as `[upos="NOUN"]`.

    It gives the counts of `count_hits` without their dispersion, from the lexicon alone where it can.
    """
    index = open_index(corpus)
    name, pattern = index.require_column(attr or index.lemma, "attr"), parse(matching, index).pattern
    if not isinstance(pattern, Token):
        raise SettingsError('A word list is of single tokens. Give one, such as [upos="NOUN"].')
    subcorpus, totals = subcorpus_of(index, filters), Totals()
    for segment in index.segments():
        types = pattern.condition.types(segment) if pattern.condition else True
        if types is not None and segment.is_of_types(name):
            column = segment.type_column(name)
            counts = np.bincount(column.of_types, subcorpus.type_counts(segment) * types, len(column.stored))
        else:
            found = pattern.plan(index, segment, True).find(segment.start, segment.start + segment.size)
            ids = segment.column(name).ids_at(found[subcorpus.holds(found, found + 1)] - segment.start)
            counts = np.bincount(ids)
        present = np.flatnonzero(counts)
        totals.add(segment.column(name).spelt(present), counts[present].astype(np.intp))
    values, counts = totals.result()
    rows = best_first(counts, values, limit)
    rates = 1e6 * counts[rows] / max(subcorpus.size, 1)
    return list(map(ListedWord, values.take(rows).to_pylist(), counts[rows].tolist(), rates.tolist()))
