"""The part of an index that the filters of `export` choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from classla_web.corpus.migration import hides_lost_flags
from classla_web.document import Indices, Paragraph, indices_of_runs
from classla_web.export.selection import Filters, Names, Selection, selection_of, split_names
from classla_web.formats.catalogue import UNKNOWN
from classla_web.formats.schema import BATCH, NUMERIC_FIELDS, PARAGRAPH, SENSITIVE, TEXT, YEAR, Schema
from classla_web.formats.stored import Attributes, as_number
from classla_web.index.arrays import Coded, Mask, Strings, combined, covers, firsts_of
from classla_web.index.encoding import WORDS, text_fields
from classla_web.index.relations import Roles
from classla_web.index.segment import Regions, Segment
from classla_web.index.whole import Index

_KEPT = 8  # subcorpora of one index, with what has been counted in them


class TextFilters(Filters, total=False):
    batch: Names | int
    year: Names | int


@dataclass
class _Rows:
    """What a selection reads of the texts or paragraphs of a segment: each combination once."""

    rows: list[Attributes]
    indices: Indices  # per region

    @classmethod
    def of(cls, regions: Regions, names: Sequence[str]) -> "_Rows":
        if not names:
            return cls([{}], np.zeros(len(regions.starts), np.intp))
        numbers = np.arange(len(regions.starts))
        values, indices = combined([regions.attribute(name).coded(numbers) for name in names], "\0")
        rows: list[Attributes] = [dict(zip(names, each.split("\0"), strict=False)) for each in values.to_pylist()]
        return cls(
            [row | {name: as_number(row[name]) for name in row.keys() & NUMERIC_FIELDS} for row in rows], indices
        )

    def words(self, index: int) -> int:
        return int(self.rows[index][WORDS])

    def is_emptied(self, index: int) -> bool:
        return False


class _Described:
    """An index, as filters are checked against it."""

    knows_paragraphs = True

    def __init__(self, index: Index) -> None:
        self.name, self._index = index.name, index
        self.fields = tuple(name for name in text_fields(index.schema) if name != WORDS)
        self.labels: dict[str, list[str]] = {}
        for structure, name in ((TEXT, "genre"), (TEXT, "topic"), (PARAGRAPH, "quality")):
            if name in index.schema.structures[structure]:
                own = (each.regions(structure).attribute(name).stored.to_pylist() for each in index.segments(0, 1))
                self.labels[name] = [label for labels in own for label in labels if label]
        if counts := index.corpus and index.corpus.counts:
            for name, known in (("genre", counts.genres), ("topic", counts.topics), ("quality", counts.qualities)):
                self.labels.setdefault(name, []).extend(known)

    def schema_with_layers(self) -> Schema:
        return self._index.schema


class Subcorpus:
    def __init__(self, index: Index, selections: Sequence[Selection]) -> None:
        self.index, self._selections = index, selections
        self.is_whole = not selections
        self.cuts_texts = any(each.edits.drops_paragraphs for each in selections)
        self.ranges, self.type_counts = cache(self._ranges), cache(self._type_counts)
        self.roles, self._counts = cache(self._roles), cache(self._counts_of)

    def texts(self, segment: Segment) -> Mask:
        regions, fields = segment.regions(TEXT), text_fields(self.index.schema)
        chosen = np.ones(len(regions.starts), np.bool_)
        for selection in self._selections:
            names = [*selection.attributes(fields), *[WORDS] * (selection.lengths is not None)]
            rows = _Rows.of(regions, names)
            chosen &= np.isin(rows.indices, selection.indices(rows))
        return chosen

    def _ranges(self, segment: Segment) -> tuple[Indices, Indices]:
        """Its runs of tokens. No run touches the next."""
        regions, chosen = segment.regions(TEXT), self.texts(segment)
        if self.cuts_texts:
            texts, regions = regions, segment.regions(PARAGRAPH)
            chosen = chosen.take(texts.around(regions.starts.astype(np.intp)))
            rows = _Rows.of(
                regions, [name for name in ("quality", SENSITIVE) if name in self.index.schema.structures[PARAGRAPH]]
            )
            paragraphs = [Paragraph("", **row) for row in rows.rows]
            if self.index.corpus and hides_lost_flags(self.index.corpus.manifest):
                for paragraph in paragraphs:
                    paragraph.sensitive = paragraph.sensitive or UNKNOWN
            keeps = [all(each.edits.keeps(paragraph) for each in self._selections) for paragraph in paragraphs]
            chosen &= np.array(keeps, np.bool_).take(rows.indices)
        runs = firsts_of(chosen)
        firsts, lasts = runs[chosen[runs]], np.r_[runs[1:], len(chosen)][chosen[runs]] - 1
        return regions.starts[firsts].astype(np.intp), regions.ends[lasts].astype(np.intp)

    def holds(self, starts: Indices, ends: Indices) -> Mask:
        """A hit belongs to the text in which it starts. It may not reach into a paragraph that is left out."""
        found = np.zeros(len(starts), np.bool_)
        for segment, own, indices in self.index.split(starts):
            found[indices] = covers(
                *self.ranges(segment), own, ends[indices] - segment.start if self.cuts_texts else own + 1
            )
        return found

    def extent(self, positions: Indices) -> tuple[Indices, Indices]:
        """How far a context may reach from each position: to the ends of its text, and of what is chosen of that."""
        starts, ends = self.index.bounds(TEXT, positions)
        for segment, own, indices in self.index.split(positions) if self.cuts_texts else ():
            firsts, limits = self.ranges(segment)
            runs = firsts.searchsorted(own, "right") - 1
            starts[indices] = np.maximum(starts[indices], firsts[runs] + segment.start)
            ends[indices] = np.minimum(ends[indices], limits[runs] + segment.start)
        return starts, ends

    @cached_property
    def size(self) -> int:
        return self.index.size if self.is_whole else int(self._runs[1][-1])

    @cached_property
    def _runs(self) -> tuple[Indices, Indices]:
        """Where each begins in the index; and in the subcorpus, which the last entry ends."""
        runs = [np.stack(self.ranges(segment)) + segment.start for segment in self.index.segments()]
        starts, ends = np.concatenate([np.empty((2, 0), np.intp), *runs], axis=1)
        return starts, np.r_[0, (ends - starts).cumsum()]

    def indices(self, positions: Indices) -> Indices:
        """Of its own tokens, counted without the others."""
        if self.is_whole:
            return positions
        starts, own_starts = self._runs
        runs = starts.searchsorted(positions, "right") - 1
        return positions - starts.take(runs) + own_starts.take(runs)

    def _type_counts(self, segment: Segment) -> Indices:
        offsets: Indices = segment.arrays["postings.offsets"]
        if self.is_whole:
            return np.diff(offsets)
        starts, ends = self.ranges(segment)
        tokens = segment.types.take(indices_of_runs(starts, ends - starts))
        return np.bincount(tokens, minlength=len(offsets) - 1).astype(np.uint32)

    def _counts_of(self, segment: Segment, name: str) -> Indices:
        """For each of a column's ids."""
        column = segment.column(name)
        if segment.is_of_types(name):
            typed = segment.type_column(name)
            if self.is_whole:
                return typed.counts
            return np.bincount(typed.of_types, self.type_counts(segment), len(column.stored)).astype(np.uint32)
        starts, ends = self.ranges(segment)
        return np.bincount(column.ids_at(indices_of_runs(starts, ends - starts)), minlength=len(column.stored))

    def frequencies(self, name: str, values: Strings) -> Indices:
        """Of distinct values of a column."""
        total = np.zeros(len(values))
        for segment, indices, ids in self.index.lookup(name, values):
            total += np.bincount(indices, self._counts(segment, name).take(ids), len(values))
        return total.astype(np.intp)

    def _roles(self, segment: Segment) -> Roles:
        return Roles.stored(segment) if self.is_whole else Roles.counted(segment, *self.ranges(segment))

    def role_counts(self, collocates: Coded, relations: Coded) -> Indices:
        """For each pair: how often the lemma is the collocate in that relation, of any headword."""
        order, sizes = collocates.ids.argsort(), np.bincount(collocates.ids, minlength=len(collocates.values))
        firsts, total = sizes.cumsum() - sizes, np.zeros(len(order))
        for segment, indices, ids in self.index.lookup(self.index.lemma, collocates.values):
            pairs = order.take(indices_of_runs(firsts.take(indices), sizes.take(indices)))
            own = Coded(relations.values, relations.ids.take(pairs))
            total += np.bincount(pairs, self.roles(segment).of(ids.repeat(sizes.take(indices)), own), len(order))
        return total.astype(np.intp)


def subcorpus_of(index: Index, filters: Any) -> Subcorpus:
    """`filters` are `TextFilters`. Other keys are passed over."""
    given = {name: filters.get(name) for name in TextFilters.__annotations__}
    given = {name: value for name, value in given.items() if value is not None and value is not False}
    key = repr(given)
    if (known := index.subcorpora.pop(key, None)) is None:
        parts: list[Any] = [
            {"where": {name: split_names(_named(given.pop(name)))}} for name in (BATCH, YEAR) if name in given
        ]
        parts.append(given)
        known = Subcorpus(index, [selection_of(each, False, _Described(index)) for each in parts if each])
    index.subcorpora[key] = known
    for oldest in list(index.subcorpora)[:-_KEPT]:
        index.subcorpora.pop(oldest, None)
    return known  # type: ignore[no-any-return]


def _named(given: Names | int) -> Names:
    return given if isinstance(given, str | Sequence) else str(given)
