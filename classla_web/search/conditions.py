"""What stands between a token's brackets, or inside a tag. Each works on one segment at a time."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc

from classla_web.document import Indices
from classla_web.index.arrays import NO_INDICES, Mask, Numbers, Strings, distinct, gathered, indices_in, strings
from classla_web.index.segment import Column, Segment, TypeColumn
from classla_web.search.values import Values

# Sorting a token's postings takes about as long as scanning this many tokens.
_SCANNED_PER_POSTING = 12
_MANY = 20_000  # for more tokens than this, a mask over all types pays
_SMALL_LEXICON = 5_000
_FEW_IDS = 4
_SEGMENTS_REMEMBERED = 3  # a hit can reach into the segments on either side

Owner = TypeVar("Owner")
Result = TypeVar("Result")


def per_segment(method: Callable[[Owner, Segment], Result]) -> Callable[[Owner, Segment], Result]:
    """Caches on the instance. `lru_cache` would keep a finished query's arrays alive, or hang them in a cycle."""

    def cached(self: Owner, segment: Segment) -> Result:
        known: dict[Segment, Result] = vars(self).setdefault(f"_results_of_{method.__name__}", {})
        known[segment] = result = known.pop(segment) if segment in known else method(self, segment)
        if len(known) > _SEGMENTS_REMEMBERED:
            del known[next(iter(known))]
        return result

    return cached


class Condition:
    @per_segment
    def types(self, segment: Segment) -> Mask | None:
        return self._types(segment)

    @per_segment
    def _everywhere(self, segment: Segment) -> Numbers:
        return self._find_everywhere(segment)

    def holds(self, segment: Segment, indices: Indices) -> Mask:
        """For these tokens; or for these regions, if it stands in a tag."""
        if len(indices) > _MANY and (types := self.types(segment)) is not None:
            return gathered(types, segment.types.take(indices))
        return self._holds(segment, indices)

    def estimate(self, segment: Segment, thorough: bool) -> int:
        """About how many tokens it holds for. Only a `thorough` one may read a whole lexicon."""
        return segment.size

    def find(self, segment: Segment, start: int, end: int) -> Indices:
        """The tokens in this range that it holds for."""
        if self.estimate(segment, True) * _SCANNED_PER_POSTING < segment.size:
            found = self._everywhere(segment)
            return found[slice(*indices_in(found, np.array([start, end])))].astype(np.intp)
        return self._scan(segment, start, end)

    def labelled(self, segment: Segment, positions: Indices) -> dict[str, Indices]:
        """The tokens that its labels name, for tokens that it holds for."""
        return {}

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        raise NotImplementedError

    def _types(self, segment: Segment) -> Mask | None:
        """For each type, if nothing else decides."""
        return None

    def _scan(self, segment: Segment, start: int, end: int) -> Indices:
        types = self.types(segment)
        mask = (
            self.holds(segment, np.arange(start, end)) if types is None else gathered(types, segment.types[start:end])
        )
        return np.flatnonzero(mask) + start

    def _find_everywhere(self, segment: Segment) -> Numbers:
        if not self.estimate(segment, True):
            return NO_INDICES
        types = self.types(segment)
        return self._find_rare(segment) if types is None else segment.postings(np.flatnonzero(types))

    def _find_rare(self, segment: Segment) -> Numbers:
        return self._scan(segment, 0, segment.size)


class Test(Condition):
    """Compares a column, or an attribute of `structure`. A set can match as a whole, or by one of its members."""

    def __init__(
        self, name: str, values: Values, structure: str | None = None, whole: bool = True, members: bool = False
    ) -> None:
        self.name, self.values, self.structure, self._whole, self._members = name, values, structure, whole, members
        self._literals = strings(() if members else values.literals)

    @per_segment
    def column(self, segment: Segment) -> Column:
        return segment.regions(self.structure).attribute(self.name) if self.structure else segment.column(self.name)

    def _accepts(self, values: Strings) -> Mask:
        if not self._members:
            return self.values.accepts(values)
        sets = pc.split_pattern(values, "|")
        mask = self.values.accepts(values) & self._whole
        mask[pc.list_parent_indices(sets).to_numpy()[self.values.accepts(sets.flatten())]] = True
        return mask

    def _is_quick(self, column: Column) -> bool:
        return len(column.stored) <= _SMALL_LEXICON or (isinstance(column, TypeColumn) and len(self._literals) > 0)

    @per_segment
    def ids(self, segment: Segment) -> Indices:
        """Those of the values that it accepts."""
        column = self.column(segment)
        if isinstance(column, TypeColumn) and len(self._literals):
            ids = distinct(column.alike(column.keys_of(self._literals))[1])
            return ids[self._accepts(column.spelt(ids))]
        return np.flatnonzero(self._accepts(column.spelt()))

    @per_segment
    def _mask(self, segment: Segment) -> Mask:
        mask = np.zeros(len(self.column(segment).stored), np.bool_)
        mask[self.ids(segment)] = True
        return mask

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        column = self.column(segment)
        if not self._is_quick(column) and len(indices) < min(_MANY, len(column.stored) // 4):
            values, ids = column.present(indices)
            return self._accepts(values).take(ids)
        return gathered(self._mask(segment), column.ids_at(indices))

    def _types(self, segment: Segment) -> Mask | None:
        if not isinstance(column := self.column(segment), TypeColumn):
            return None
        if 0 < len(ids := self.ids(segment)) <= _FEW_IDS:
            masks: list[Mask] = [column.of_types == each for each in ids.astype(column.of_types.dtype)]
            return reduce(np.logical_or, masks)
        return gathered(self._mask(segment), column.of_types)

    def estimate(self, segment: Segment, thorough: bool) -> int:
        column = self.column(segment)
        if isinstance(column, TypeColumn) and (thorough or self._is_quick(column)):
            return self._count(segment)
        return segment.size

    @per_segment
    def _count(self, segment: Segment) -> int:
        return int(segment.type_column(self.name).counts.take(self.ids(segment)).sum())


class Not(Condition):
    def __init__(self, condition: Condition) -> None:
        self._condition = condition

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        return ~self._condition.holds(segment, indices)

    def _types(self, segment: Segment) -> Mask | None:
        types = self._condition.types(segment)
        return None if types is None else ~types


class _Junction(Condition):
    combine: np.ufunc

    def __init__(self, parts: Sequence[Condition]) -> None:
        self.parts = parts

    def _types(self, segment: Segment) -> Mask | None:
        combined = None
        for part in self.parts:
            if (types := part.types(segment)) is None:
                return None
            combined = types if combined is None else self.combine(combined, types)
        return combined


class AllOf(_Junction):
    combine = np.logical_and

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        mask, left = np.zeros(len(indices), np.bool_), np.arange(len(indices))
        for part in sorted(self.parts, key=lambda part: (part.estimate(segment, False), isinstance(part, Relative))):
            left = left[part.holds(segment, indices.take(left))]
        mask[left] = True
        return mask

    def estimate(self, segment: Segment, thorough: bool) -> int:
        quick = min(part.estimate(segment, False) for part in self.parts)
        return min(part.estimate(segment, True) for part in self.parts) if thorough and quick > _MANY else quick

    def _find_everywhere(self, segment: Segment) -> Numbers:
        if self.estimate(segment, False) > _MANY:
            return super()._find_everywhere(segment)
        return self._narrowed(segment, 0, segment.size)

    def _scan(self, segment: Segment, start: int, end: int) -> Indices:
        return (
            self._narrowed(segment, start, end) if self.types(segment) is None else super()._scan(segment, start, end)
        )

    def _narrowed(self, segment: Segment, start: int, end: int) -> Indices:
        thorough = self.estimate(segment, False) > _MANY
        rarest, *others = sorted(self.parts, key=lambda part: part.estimate(segment, thorough))
        found = rarest.find(segment, start, end)
        for part in others:
            found = found[part.holds(segment, found)]
        return found

    def labelled(self, segment: Segment, positions: Indices) -> dict[str, Indices]:
        return {label: each for part in self.parts for label, each in part.labelled(segment, positions).items()}


class AnyOf(_Junction):
    combine = np.logical_or

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        return reduce(np.logical_or, (part.holds(segment, indices) for part in self.parts))

    def estimate(self, segment: Segment, thorough: bool) -> int:
        return min(segment.size, sum(part.estimate(segment, thorough) for part in self.parts))

    def _find_rare(self, segment: Segment) -> Numbers:
        return distinct(np.concatenate([part.find(segment, 0, segment.size) for part in self.parts]))


class Relative(Condition):
    """A token's head meets a condition, or one of its children does. A label names the first that does."""

    def __init__(self, condition: Condition, is_head: bool, label: str | None = None) -> None:
        self._condition, self._is_head, self._label = condition, is_head, label

    def _pairs(self, segment: Segment, positions: Indices, upwards: bool) -> tuple[Indices, Indices]:
        if not upwards:
            return segment.children(positions)
        heads = segment.heads(positions)
        indices = np.flatnonzero(heads != positions)
        return indices, heads.take(indices)

    def _relatives(self, segment: Segment, positions: Indices) -> Indices:
        """Or -1."""
        indices, relatives = self._pairs(segment, positions, self._is_head)
        fits, found = self._condition.holds(segment, relatives), np.full(len(positions), segment.size)
        np.minimum.at(found, indices[fits], relatives[fits])
        return np.where(found < segment.size, found, -1)

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        return self._relatives(segment, indices) >= 0

    def estimate(self, segment: Segment, thorough: bool) -> int:
        return min(segment.size, self._condition.estimate(segment, thorough) * (3 if self._is_head else 1))

    def _find_rare(self, segment: Segment) -> Numbers:
        return distinct(self._pairs(segment, self._condition.find(segment, 0, segment.size), not self._is_head)[1])

    def labelled(self, segment: Segment, positions: Indices) -> dict[str, Indices]:
        relatives = self._relatives(segment, positions)
        return self._condition.labelled(segment, relatives) | ({self._label: relatives} if self._label else {})


def all_of(parts: Sequence[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else AllOf(parts)


def any_of(parts: Sequence[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else AnyOf(parts)
