"""A query on an index: its hits among the chosen texts, and the values by which they are grouped."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import pyarrow.compute as pc

from classla_web.document import indices_of_runs
from classla_web.errors import SettingsError
from classla_web.formats.schema import TEXT
from classla_web.index.arrays import Coded, Mask, as_mask, joined_runs, portions
from classla_web.index.encoding import text_fields
from classla_web.index.whole import Index, Source, open_index
from classla_web.search.conditions import Test
from classla_web.search.matcher import Hits, Matcher
from classla_web.search.operators import Operand
from classla_web.search.query import MAX_WINDOW, parse
from classla_web.search.subcorpus import TextFilters, subcorpus_of

log = logging.getLogger(__name__)

DEFAULT_WINDOW = 5
TOKENS_AT_ONCE = 1 << 20  # that are spelt out
_REMEMBERED_HITS = 1 << 22  # more are found again for a second pass
_VALUES_IN_A_HINT = 12

Window = int | tuple[int, int]  # tokens on each side; or on the left, and on the right


class HitFilters(TextFilters, total=False):
    """Those of texts, and two that lead from a row of a table to its lines."""

    having: Mapping[str, str] | None  # the values of a row of `count_hits`, by the names in `by`
    near: str | None  # a query that must match beside the hit
    within_tokens: Window | None  # how far from it


class Grouping(NamedTuple):
    structure: str | None  # None for a column
    name: str
    label: str | None = None  # of the one token to look at

    def of(self, index: Index, hits: Hits) -> Coded:
        """A column's value is that of all the hit's tokens. A structure's is that where the hit starts."""
        if self.structure:
            return index.attribute(self.structure, self.name, hits.starts)
        lengths = hits.ends - hits.starts
        if self.label or (lengths == 1).all():
            return index.column(self.name, hits.label(self.label) if self.label else hits.starts)
        return Coded.of(
            joined_runs(index.column(self.name, indices_of_runs(hits.starts, lengths)).spelt(), lengths, " ")
        )


def sides_of(window: Window) -> tuple[int, int]:
    left, right = window if isinstance(window, tuple) else (window, window)
    if not (min(left, right) >= 0 and 0 < max(left, right) <= MAX_WINDOW):
        raise SettingsError(f"The window cannot be {window}. Give from 1 to {MAX_WINDOW:,} tokens, such as 5.")
    return left, right


class Query:
    def __init__(self, corpus: Source, text: str, filters: HitFilters, jobs: int | None = None) -> None:
        self.index = index = open_index(corpus, jobs)
        self._parsed = parse(text, index)
        self.subcorpus = subcorpus_of(index, filters)
        self._having = [(self.grouping(name), value) for name, value in (filters.get("having") or {}).items()]
        self._near = Operand(index, parse(near, index).pattern) if (near := filters.get("near")) else None
        self._sides = sides_of(filters.get("within_tokens") or DEFAULT_WINDOW)
        self._found: list[Hits] | None = None

    def hits(self) -> Iterator[Hits]:
        """In order, a block at a time. No block is empty."""
        if self._found is not None:
            yield from self._found
            return
        found, count = list[Hits](), 0
        for hits in Matcher(self.index, self._parsed.pattern).outermost():
            if (hits := self._filtered(hits)).size:
                count += hits.size
                found = [*found, hits] if count <= _REMEMBERED_HITS else []
                yield hits
        self._found = found if count <= _REMEMBERED_HITS else None
        while self._parsed.doubtful:
            self._hint(*self._parsed.doubtful.pop(0))

    def count(self) -> int:
        return sum(hits.size for hits in self.hits())

    def in_batches(self, size: int) -> Iterator[Hits]:
        """Of just so many hits, but for the last. So they do not depend on where segments end."""
        blocks, count = list[Hits](), 0
        for hits in self.hits():
            blocks.append(hits)
            if (count := count + hits.size) >= size:
                whole, count = Hits.joined(blocks), count % size
                yield from (whole.only(slice(at, at + size)) for at in range(0, whole.size - count, size))
                blocks = [whole.only(slice(whole.size - count, None))]
        if count:
            yield Hits.joined(blocks)

    def _filtered(self, hits: Hits) -> Hits:
        if not self.subcorpus.is_whole:
            hits = hits.only(self.subcorpus.holds(hits.starts, hits.ends))
        if self._near:
            before = self._near.lies_in(hits.starts - self._sides[0], hits.starts)
            hits = hits.only(before | self._near.lies_in(hits.ends, hits.ends + self._sides[1]))
        for grouping, value in self._having:
            hits = Hits.joined([each.only(self._has(each, grouping, value)) for each in spellable(hits)])
        return hits

    def _has(self, hits: Hits, grouping: Grouping, value: str) -> Mask:
        values, ids = grouping.of(self.index, hits)
        return as_mask(pc.equal(values, value)).take(ids)

    def grouping(self, by: str) -> Grouping:
        schema, columns = self.index.schema, self.index.columns
        known = {name: Grouping(TEXT, name) for name in text_fields(schema)}
        known |= {name: Grouping(None, name) for name in columns if name not in known}
        known |= {f"{label}.{name}": Grouping(None, name, label) for label in self._parsed.labels for name in columns}
        inner = {
            f"{structure}.{name}": Grouping(structure, name)
            for structure, names in schema.structures.items()
            for name in names
        }
        for spelling, grouping in (*known.items(), *inner.items()):
            if by in (spelling, spelling.replace(".", "_"), grouping.name):
                return grouping
        names = [*known, *(spelling for spelling, grouping in inner.items() if grouping.structure != TEXT)]
        raise SettingsError(f"The corpus has no attribute or column {by!r}. Give --by one of {', '.join(names)}.")

    def _hint(self, test: Test, written: str) -> None:
        segments = list(self.index.segments())
        if any(len(test.ids(segment)) for segment in segments):
            return
        samples = (test.column(segment).stored[:1000].to_pylist() for segment in segments[:10])
        known = {value.lower(): value for sample in samples for value in sample if value}
        likely = [known[each] for each in get_close_matches(written.lower(), known, 3, 0.7)]
        likely = likely or [value for lower, value in known.items() if written and written.lower() in lower][:3]
        owner = f"<{test.structure}>" if test.structure not in (None, TEXT) else test.structure or "token"
        hint = ""
        if likely:
            hint = f" Did you mean {_listed(likely, ' or ')}?"
        elif 0 < len(known) <= 4 * _VALUES_IN_A_HINT:
            hint = f" The corpus has {_listed(sorted(known.values()), ', ')}."
        log.warning('No %s has %s="%s".%s', owner, test.name, written[:80], hint)


def _listed(values: Sequence[str], separator: str) -> str:
    return separator.join(f'"{value[:80]}"' for value in values[:_VALUES_IN_A_HINT]) + ", ..." * (
        len(values) > _VALUES_IN_A_HINT
    )


def spellable(hits: Hits) -> Iterator[Hits]:
    """In parts that take little memory as strings."""
    return map(hits.only, portions(hits.ends - hits.starts, TOKENS_AT_ONCE))
