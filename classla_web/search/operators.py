"""What relates a hit to the hits of another query, or its labels to each other: within, containing, meet and `&`."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import pyarrow.compute as pc

from classla_web.document import Indices, indices_of_runs
from classla_web.index.arrays import Mask, as_mask, covers, distinct
from classla_web.index.segment import Segment
from classla_web.index.whole import Index
from classla_web.search.conditions import Condition, per_segment
from classla_web.search.matcher import Hits, Matcher
from classla_web.search.patterns import (
    AT,
    UNBOUNDED,
    Action,
    Pattern,
    Plan,
    Region,
    Series,
    Threads,
    Token,
    by_segment,
    cheapest,
    kept,
)

Constraint = Callable[[Index, Threads], Mask]

_WIDEST_PROBED = 12  # in a wider window, it is faster to search among all tokens that meet a condition


class Operand:
    """The query on the right of an operator. Any of its matches counts, not only those that a concordance shows."""

    def __init__(self, index: Index, pattern: Pattern) -> None:
        self._index, self.pattern = index, pattern
        self._longest, self._shortest = Matcher(index, pattern, longest=True), Matcher(index, pattern)
        self._reaches: dict[Segment, int] = {}

    @per_segment
    def _widest(self, segment: Segment) -> tuple[Indices, Indices]:
        """Its starts, and the furthest end of any that starts no later."""
        hits = Hits.joined(list(self._longest.starting_in(segment)))
        return hits.starts, np.maximum.accumulate(hits.ends)

    @per_segment
    def narrowest(self, segment: Segment) -> tuple[Indices, Indices]:
        """Its starts, and the nearest end of any that starts no earlier; and then no end."""
        hits = Hits.joined(list(self._shortest.starting_in(segment)))
        return hits.starts, np.minimum.accumulate(np.r_[hits.ends, UNBOUNDED][::-1])[::-1].copy()

    def _reach(self, segment: Segment) -> int:
        if segment not in self._reaches:
            self._reaches[segment] = int(self._widest(segment)[1].max(initial=0))
        return self._reaches[segment]

    def surrounds(self, starts: Indices, ends: Indices) -> Mask:
        found = np.zeros(len(starts), np.bool_)
        for segment, own, indices in self._index.split(starts):
            if isinstance(self.pattern, Region):
                found[indices] = self.pattern.structure.ends_around(segment, own) >= ends[indices]
            else:
                earlier = self._index.segments(segment.start - self.pattern.longest, segment.start)
                found[indices] = ends[indices] <= max(map(self._reach, earlier), default=0)
                found[indices] |= covers(*self._widest(segment), starts[indices], ends[indices])
        return found

    def lies_in(self, starts: Indices, ends: Indices) -> Mask:
        found = np.zeros(len(starts), np.bool_)
        for segment in self._index.segments(int(starts.min()), int(ends.max())) if len(starts) else ():
            firsts, nearest = self.narrowest(segment)
            found |= nearest.take(firsts.searchsorted(starts)) <= ends
        return found

    def starts(self, start: int, end: int) -> Indices:
        def find(segment: Segment, first: int, limit: int) -> Indices:
            found = self.narrowest(segment)[0]
            return found[slice(*found.searchsorted([first + segment.start, limit + segment.start]))] - segment.start

        return by_segment(self._index, find)(start, end)


def _near(positions: Indices, least: int, most: int) -> Indices:
    """All that lie from `least` to `most` tokens after any of these, in order."""
    firsts = np.maximum(positions + least, np.r_[-UNBOUNDED, positions[:-1] + most + 1])
    return indices_of_runs(firsts, positions + most + 1 - firsts)


class Related(Series):
    """A pattern that is within another, or contains it; or does not."""

    def __init__(self, part: Pattern, operand: Operand, is_within: bool, is_wanted: bool) -> None:
        self._part, self._operand, self._is_within, self._is_wanted = part, operand, is_within, is_wanted
        mark = f"start {id(self)}"

        def check(_: Index, threads: Threads) -> Threads:
            fits = (operand.surrounds if is_within else operand.lies_in)(threads[mark], threads[AT]) == is_wanted
            return kept({name: each for name, each in threads.items() if name != mark}, fits)

        super().__init__([_noting(mark), part, Action(check)])
        self.steps += operand.pattern.steps

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        """From its own rarest part, or from the operand's."""
        own, other = self._part.plan(index, segment, thorough), self._operand.pattern
        if not self._is_wanted:
            return own
        cost, starts = other.plan(index, segment, thorough).cost, self._operand.starts
        least, most = (0, other.longest - 1) if self._is_within else (1 - self._part.longest, 0)
        if most - least + 1 < UNBOUNDED:
            around = Plan(
                cost * (most - least + 1), lambda start, end: _near(starts(start - most, end - least), least, most)
            )
            return cheapest(own, around)
        if self._is_within or not isinstance(self._part, Region):
            return own
        name = self._part.structure.name

        def regions_around(each: Segment, start: int, end: int) -> Indices:
            regions = each.regions(name)
            numbers = distinct(regions.around(starts(each.start + start, each.start + each.size) - each.start))
            return regions.starts.take(numbers[numbers >= 0]).astype(np.intp)

        return cheapest(own, Plan(4 * cost, by_segment(index, regions_around)))


class SameRegion(Condition):
    """A token that meets the condition is in the same region."""

    def __init__(self, index: Index, condition: Condition | None, structure: str) -> None:
        self._index, self._operand, self._structure = index, Operand(index, Token(condition)), structure

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        return self._operand.lies_in(*self._index.bounds(self._structure, indices + segment.start))


class Near(Condition):
    """A token that meets the condition lies from `least` to `most` tokens after this one."""

    def __init__(self, index: Index, condition: Condition | None, least: int, most: int) -> None:
        self._index, self._condition, self._least, self._most = index, condition, least, most
        self._operand = Operand(index, Token(condition))

    def _holds(self, segment: Segment, indices: Indices) -> Mask:
        positions = indices + segment.start
        if self._condition is None or self._most - self._least > _WIDEST_PROBED:
            return self._operand.lies_in(positions + self._least, positions + self._most + 1)
        offsets = range(self._least, self._most + 1)
        masks: list[Mask] = [self._index.ask(positions + each, self._condition.holds, False) for each in offsets]
        return reduce(np.logical_or, masks)

    def estimate(self, segment: Segment, thorough: bool) -> int:
        cost = self._operand.pattern.plan(self._index, segment, thorough).cost + 1  # one more for the segments beside
        return int(min(segment.size, cost * (self._most - self._least + 1)))

    def _scan(self, segment: Segment, start: int, end: int) -> Indices:
        find = self._operand.pattern.plan(self._index, segment, True).find
        others = find(segment.start + start + self._least, segment.start + end + self._most) - segment.start
        found = _near(others, -self._most, -self._least)
        return found[slice(*found.searchsorted([start, end]))]


def constrained(part: Pattern, constraint: Constraint, start_label: str | None) -> Pattern:
    check = Action(lambda index, threads: kept(threads, constraint(index, threads)))
    return Series([_noting(start_label), part, check] if start_label else [part, check])


def _noting(mark: str) -> Action:
    return Action(lambda _, threads: threads | {mark: threads[AT]})


def negation(constraint: Constraint) -> Constraint:
    return lambda index, threads: ~constraint(index, threads)


def junction(constraints: Sequence[Constraint], combine: np.ufunc) -> Constraint:
    return lambda index, threads: reduce(combine, (each(index, threads) for each in constraints))


def label_meets(label: str, condition: Condition, structure: str | None) -> Constraint:
    """A label that a hit has not passed meets nothing."""

    def holds(segment: Segment, positions: Indices) -> Mask:
        if structure is None:
            return condition.holds(segment, positions)
        numbers = segment.regions(structure).around(positions)
        mask = numbers >= 0
        mask[mask] = condition.holds(segment, numbers[mask])
        return mask

    return lambda index, threads: index.ask(_positions(threads, label), holds, False)


def labels_agree(first: tuple[str, str], second: tuple[str, str], is_wanted: bool) -> Constraint:
    """Each is a label and a column."""

    def agree(index: Index, threads: Threads) -> Mask:
        positions = [_positions(threads, label) for label, _ in (first, second)]
        later = np.maximum(*positions)  # a `[]` may have stepped past the corpus's end
        is_passed = (np.minimum(*positions) >= 0) & (later < index.clipped(int(later.max(initial=0)) + 1))
        is_equal = is_passed.copy()
        # Most values that differ have different keys, and need not be spelt.
        if first[1] == second[1] and next(index.segments()).is_of_types(first[1]):
            one, other = (index.ask(each, lambda s, own: s.type_column(first[1]).keys_at(own), 0) for each in positions)
            is_equal &= one == other
        values = [index.spelt(name, each[is_equal]) for (_, name), each in zip((first, second), positions, strict=True)]
        is_equal[is_equal.copy()] = as_mask(pc.equal(*values))
        return is_equal if is_wanted else is_passed & ~is_equal

    return agree


def _positions(threads: Threads, label: str) -> Indices:
    return threads[label] if label in threads else np.full(len(threads[AT]), -1)
