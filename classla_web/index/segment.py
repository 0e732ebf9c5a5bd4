"""A run of whole texts as arrays. Positions count its tokens from 0.

A token is stored as the number of its type: its word, lemma and tags together. So a condition on any of these columns
is a mask over the types, and one set of postings serves them all.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from classla_web.document import DEPREL, NO_VALUE, Indices, indices_of_runs
from classla_web.formats.schema import ID, PARAGRAPH, SENTENCE, TEXT
from classla_web.formats.table import LOWER_CASE
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.index.arrays import (
    Coded,
    Mask,
    Numbers,
    Strings,
    as_mask,
    distinct,
    gathered,
    indices_in,
    keys_of,
    merged,
    renumbered,
    strings,
)

WORD, LEMMA, LEMPOS, UPOS, HEAD = "word", "lemma", "lempos", "upos", "head"
OF_HEAD = {"head_lemma": LEMMA, "head_upos": UPOS}
# A region's id is stored as empty if it is that of the region around it, a dot and its number there.
NUMBERED_WITHIN = {PARAGRAPH: TEXT, SENTENCE: PARAGRAPH}

Respelling = Callable[[Strings], Strings]


def without_suffix(lempos: Strings) -> Strings:
    return pc.binary_slice(lempos.view(pa.binary()), 0, -SUFFIX_BYTES).view(pa.string())


class Column:
    """A value for each token or region. One that is derived from another shares its ids, so its values may repeat."""

    def __init__(self, stored: Strings, ids_at: Callable[[Indices], Numbers], *respellings: Respelling) -> None:
        self.stored, self.ids_at, self.respellings = stored, ids_at, respellings

    def spelt(self, ids: Numbers | None = None) -> Strings:
        """The values with these ids, or all."""
        values = self.stored if ids is None else self.stored.take(ids)
        for respelling in self.respellings:
            values = respelling(values)
        return values

    def present(self, positions: Indices) -> tuple[Strings, Indices]:
        """The values at these positions, and the index of each position's among them."""
        ids, indices = renumbered(self.ids_at(positions), len(self.stored))
        return self.spelt(ids), indices

    def coded(self, positions: Indices) -> Coded:
        return merged([self.present(positions)])


class TypeColumn(Column):
    """One that is part of a token's type. Its values are in the order of their keys, and are counted."""

    def __init__(self, segment: "Segment", name: str, *respellings: Respelling) -> None:
        self.of_types: Numbers = segment.arrays[f"{name}.ids"]
        self.counts: Numbers = segment.arrays[f"{name}.counts"]
        self._keys: NDArray[np.uint32] = segment.arrays[f"{name}.keys"]
        self._has_suffix = name == LEMPOS and without_suffix not in respellings
        values, types = segment.arrays[f"{name}.values"], segment.types
        super().__init__(values, lambda positions: gathered(self.of_types, types.take(positions)), *respellings)

    def keys_of(self, values: Strings) -> NDArray[np.uint32]:
        """A lempos has the key of its lemma."""
        return keys_of(without_suffix(values) if self._has_suffix else values)

    def alike(self, keys: NDArray[np.uint32]) -> tuple[Indices, Indices]:
        """Pairs of the index of a key, and an id that has it."""
        firsts = self._keys.searchsorted(keys)
        sizes = self._keys.searchsorted(keys, "right") - firsts
        return np.arange(len(keys)).repeat(sizes), indices_of_runs(firsts, sizes)

    def lookup(self, values: Strings, keys: NDArray[np.uint32]) -> tuple[Indices, Indices]:
        """Pairs of the index of a value, and an id that has it."""
        indices, ids = self.alike(keys)
        is_equal = as_mask(pc.equal(self.spelt(ids), values.take(indices)))
        return indices[is_equal], ids[is_equal]

    def keys_at(self, positions: Indices) -> Numbers:
        return gathered(self._keys, self.ids_at(positions))


class Regions:
    """Those of one structure, in order. They do not overlap."""

    def __init__(self, segment: "Segment", name: str) -> None:
        self._segment, self._name = segment, name
        self.starts: Numbers = segment.arrays[f"<{name}>.starts"]
        self.ends: Numbers = segment.arrays[f"<{name}>.ends"]

    def around(self, positions: Indices) -> Indices:
        """The number of each position's region, or -1."""
        if not len(self.starts):
            return np.full(len(positions), -1)
        numbers = indices_in(self.starts, positions, "right") - 1
        numbers[self.ends.take(numbers) <= positions] = -1
        return numbers

    def attribute(self, name: str) -> Column:
        """By the number of a region."""
        values, ids = (self._segment.arrays[f"<{self._name}>.{name}.{part}"] for part in ("values", "ids"))
        if name == ID and self._name in NUMBERED_WITHIN:
            return Column(self.ids(np.arange(len(self.starts))), lambda numbers: numbers)
        return Column(values, ids.take)

    def present(self, name: str, numbers: Indices) -> tuple[Strings, Indices]:
        """The values that these regions have, and the index of each one's among them."""
        if name != ID:
            return self.attribute(name).present(numbers)
        numbers, indices = renumbered(numbers, len(self.starts))
        return self.ids(numbers), indices

    def ids(self, numbers: Indices) -> Strings:
        values, ids = (self._segment.arrays[f"<{self._name}>.{ID}.{part}"] for part in ("values", "ids"))
        stored = values.take(ids.take(numbers))
        if self._name not in NUMBERED_WITHIN:
            return stored
        outer = self._segment.regions(NUMBERED_WITHIN[self._name])
        around = outer.around(self.starts.take(numbers).astype(np.intp))
        ordinals = numbers - self.starts.searchsorted(outer.starts.take(around)) + 1
        return pc.if_else(pc.equal(stored, ""), numbered_ids(outer.ids(around), ordinals), stored)


def numbered_ids(outer_ids: Strings, ordinals: Indices) -> Strings:
    return pc.binary_join_element_wise(outer_ids, pa.array(ordinals).cast(pa.string()), ".")


class Segment:
    """`arrays` are NumPy's for numbers and Arrow's for strings, by the names that `encoding` gives them."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays = arrays
        self.types: Numbers = arrays["types"]
        self.size = len(self.types)
        self.start = 0  # in the whole index
        self._columns: dict[str, Column] = {}

    def regions(self, structure: str) -> Regions:
        return Regions(self, structure)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._column(name)
        return self._columns[name]

    @property
    def lemmas(self) -> Column:
        """Or what stands in for them."""
        return self.column(LEMMA if f"{LEMPOS}.ids" in self.arrays else "lc")

    def is_of_types(self, name: str) -> bool:
        return isinstance(self.column(name), TypeColumn)

    def type_column(self, name: str) -> TypeColumn:
        column = self.column(name)
        assert isinstance(column, TypeColumn)
        return column

    def _column(self, name: str, *respellings: Respelling) -> Column:
        if f"{name}.keys" in self.arrays:
            return TypeColumn(self, name, *respellings)
        if f"{name}.ids" in self.arrays:
            return Column(self.arrays[f"{name}.values"], self.arrays[f"{name}.ids"].take, *respellings)
        if name in LOWER_CASE:
            return self._column(LOWER_CASE[name], pc.utf8_lower)
        if name == LEMMA:
            return self._column(LEMPOS, without_suffix, *respellings)
        if name in OF_HEAD:
            return self._of_heads(self.column(OF_HEAD[name]))
        return Column(self._numerals, {ID: self._numbers, HEAD: self._head_numbers}[name])

    def _of_heads(self, column: Column) -> Column:
        def ids_at(positions: Indices) -> Numbers:
            heads = self.heads(positions)
            return np.where(heads == positions, len(column.stored), column.ids_at(heads).astype(np.intp))

        return Column(pa.concat_arrays([column.spelt(), strings([NO_VALUE])]), ids_at)

    @cached_property
    def _numerals(self) -> Strings:
        """Those of tokens in their sentences, and then no value."""
        sentences = self.regions(SENTENCE)
        longest = int((sentences.ends - sentences.starts).max(initial=0))
        return strings([*map(str, range(longest + 1)), NO_VALUE])

    def _numbers(self, positions: Indices) -> Indices:
        sentences = self.regions(SENTENCE)
        return positions - sentences.starts.take(sentences.around(positions)) + 1

    def _head_numbers(self, positions: Indices) -> Indices:
        heads, relations = self.heads(positions), self.column(DEPREL)
        is_unparsed = as_mask(pc.equal(relations.stored, NO_VALUE)).take(relations.ids_at(positions))
        return np.where(heads != positions, self._numbers(heads), is_unparsed * (len(self._numerals) - 1))

    def glued(self, positions: Indices) -> Mask:
        """Whether the next token follows without a space."""
        bits: Numbers = self.arrays["glue"].take(positions >> 3) >> (positions & 7)
        return (bits & 1).astype(np.bool_)

    def postings(self, types: Indices) -> Numbers:
        """The positions of these types, in order."""
        offsets = self.arrays["postings.offsets"]
        firsts = offsets.take(types).astype(np.intp)
        indices = indices_of_runs(firsts, offsets.take(types + 1) - firsts)
        positions = self.arrays["postings.high"].take(indices).astype(np.uint32) << 16
        positions |= self.arrays["postings.low"].take(indices)
        positions.sort(kind="stable" if len(types) < 8 else None)  # which merges runs
        return positions  # type: ignore[no-any-return]

    def heads(self, positions: Indices) -> Indices:
        """A root is its own."""
        heads: Indices = positions + self.arrays["heads"].take(positions)
        return heads

    def children(self, positions: Indices) -> tuple[Indices, Indices]:
        """Pairs of the index of a position, and a token that depends on it. Those of one position are in order."""
        sentences = self.regions(SENTENCE)
        if not len(positions):
            return positions, positions
        numbers = distinct(sentences.around(positions))
        starts = sentences.starts.take(numbers).astype(np.intp)
        sizes = sentences.ends.take(numbers) - starts
        # The tokens of just these sentences are laid end to end, where a head is as far from its token as before.
        tokens, shifts = indices_of_runs(starts, sizes), sizes.cumsum() - sizes - starts
        offsets, own = (
            self.arrays["heads"].take(tokens),
            positions + shifts[starts.searchsorted(positions, "right") - 1],
        )
        slots = np.full(len(tokens), -1)
        slots[own] = np.arange(len(positions))
        if len(positions) > np.count_nonzero(slots >= 0):
            return self._children_of_repeated(positions)
        indices = slots.take(np.arange(len(tokens)) + offsets)
        found = np.flatnonzero((indices >= 0) & (offsets != 0))
        return indices.take(found), tokens.take(found)

    def _children_of_repeated(self, positions: Indices) -> tuple[Indices, Indices]:
        parents, inverse = np.unique(positions, return_inverse=True)
        indices, children = self.children(parents)
        sizes = np.bincount(indices, minlength=len(parents))
        runs = indices_of_runs((sizes.cumsum() - sizes)[inverse], sizes[inverse])
        return np.arange(len(positions)).repeat(sizes[inverse]), children[indices.argsort(kind="stable")][runs]
