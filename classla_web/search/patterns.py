"""What a query is made of. Each part says where its hits may start, and which steps follow a hit from there."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from classla_web.document import Indices, indices_of_runs
from classla_web.index.arrays import Mask, Numbers, distinct, indices_in, joined
from classla_web.index.segment import Segment
from classla_web.index.whole import Index
from classla_web.search.conditions import Condition, per_segment

UNBOUNDED = 1 << 50  # the length of a region
# The hits that are under way: for each, the index of its start among all starts, the position that it has reached,
# and the positions that its labels and marks have noted.
Threads = dict[str, Indices]
ORIGIN, AT = "origin", "at"


class Plan(NamedTuple):
    """How to find the positions at which a hit may start."""

    cost: float  # about how many there are in the segment that it was made for
    find: Callable[[int, int], Indices]  # all in a range of the whole index, in order; others do no harm
    known: tuple[int, Condition] | None = None  # a condition that holds so many tokens after each of them


class Node(NamedTuple):
    step: "Step"
    following: tuple["Node | None", ...]  # None ends the hit
    limits: tuple[str, ...]  # the marks that no token may pass


Nodes = tuple[Node | None, ...]


def kept(threads: Threads, mask: Mask) -> Threads:
    if mask.all():
        return threads
    indices = np.flatnonzero(mask)
    return {name: each.take(indices) for name, each in threads.items()}


def by_segment(index: Index, find: Callable[[Segment, int, int], Indices]) -> Callable[[int, int], Indices]:
    def find_in_all(start: int, end: int) -> Indices:
        parts = [
            find(each, max(start - each.start, 0), min(end - each.start, each.size)) + each.start
            for each in index.segments(start, end)
        ]
        return joined(parts)

    return find_in_all


class Structure:
    """The regions of one name that meet a condition."""

    def __init__(self, name: str, condition: Condition | None) -> None:
        self.name, self._condition = name, condition

    @per_segment
    def bounds(self, segment: Segment) -> tuple[Numbers, Numbers]:
        regions = segment.regions(self.name)
        if self._condition is None:
            return regions.starts, regions.ends
        chosen = self._condition.holds(segment, np.arange(len(regions.starts)))
        return regions.starts[chosen], regions.ends[chosen]

    def ends_around(self, segment: Segment, positions: Indices, at_start: bool = False) -> Indices:
        """In the whole index; 0 for a position that no region holds, or begins with."""
        starts, ends = self.bounds(segment)
        if not len(starts):
            return np.zeros(len(positions), np.intp)
        numbers = indices_in(starts, positions, "right") - 1
        found = ends.take(numbers).astype(np.intp)
        is_held = starts.take(numbers) == positions if at_start else (numbers >= 0) & (found > positions)
        return (found + segment.start) * is_held

    def edges(self, index: Index, segment: Segment, last: bool = False) -> Plan:
        """The first tokens of its regions, or their last."""

        def find(each: Segment, start: int, end: int) -> Indices:
            edges = self.bounds(each)[last]
            return edges[slice(*indices_in(edges, np.array([start, end]) + last))].astype(np.intp) - last

        return Plan(len(self.bounds(segment)[0]), by_segment(index, find))

    def tokens(self, index: Index, segment: Segment) -> Plan:
        def find(each: Segment, start: int, end: int) -> Indices:
            starts, ends = self.bounds(each)
            own = slice(indices_in(ends, np.array([start]), "right")[0], indices_in(starts, np.array([end]))[0])
            firsts, limits = (edges[own].astype(np.intp).clip(start, end) for edges in (starts, ends))
            return indices_of_runs(firsts, limits - firsts)

        starts, ends = self.bounds(segment)
        is_narrow = self._condition or len(starts) * 20 < segment.size  # the sum is not worth taking for all sentences
        return Plan(int(ends.sum() - starts.sum()) if is_narrow else segment.size, by_segment(index, find))


class Pattern:
    shortest = longest = 0  # in tokens
    steps = 1  # with all repeats written out
    spread = 1.0  # about how many starts it has for one end

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        return Plan(segment.size + 1, lambda start, end: np.arange(max(start, 0), index.clipped(end)))

    def before(self, index: Index, ends: Indices) -> Indices:
        """Where it may start if it ends there. Not for one of unbounded length."""
        return ends

    def nodes(self, following: Nodes, limits: tuple[str, ...]) -> Nodes:
        """Those that it begins with."""
        raise NotImplementedError

    def peeled(self, offset: int, tests: list[tuple[int, Condition]]) -> "Pattern":
        """Moves the conditions that stand at a fixed distance from the start into `tests`, and gives the rest."""
        return self

    @property
    def is_blank(self) -> bool:
        """Whether any run of so many tokens is a hit."""
        return False


class Step(Pattern):
    def nodes(self, following: Nodes, limits: tuple[str, ...]) -> Nodes:
        return (Node(self, following, limits),)

    def take(self, index: Index, threads: Threads) -> Threads:
        raise NotImplementedError


class Token(Step):
    shortest = longest = 1

    def __init__(self, condition: Condition | None, label: str | None = None, has_labels: bool = False) -> None:
        self.condition, self.label, self.has_labels = condition, label, has_labels  # the last, in its condition

    @property
    def is_blank(self) -> bool:
        return not (self.condition or self.label)

    @property
    def is_plain(self) -> bool:
        return not (self.label or self.has_labels)

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        if self.condition is None:
            return super().plan(index, segment, thorough)
        return Plan(
            self.condition.estimate(segment, thorough), by_segment(index, self.condition.find), (0, self.condition)
        )

    def before(self, index: Index, ends: Indices) -> Indices:
        return ends[index.ask(ends - 1, self.condition.holds, False)] - 1 if self.condition else ends - 1

    def peeled(self, offset: int, tests: list[tuple[int, Condition]]) -> Pattern:
        if self.condition:
            tests.append((offset, self.condition))
        return self if self.has_labels else Token(None, self.label)

    def take(self, index: Index, threads: Threads) -> Threads:
        if self.condition:
            threads = kept(threads, index.ask(threads[AT], self.condition.holds, False))
        threads = threads | {AT: threads[AT] + 1} | ({self.label: threads[AT]} if self.label else {})
        if self.condition and self.has_labels:
            for segment, own, indices in index.split(threads[AT] - 1):
                for label, found in self.condition.labelled(segment, own).items():
                    threads.setdefault(label, np.full(len(threads[AT]), -1))[indices] = found + segment.start
        return threads


class Boundary(Step):
    """An opening or closing tag."""

    def __init__(self, structure: Structure, closes: bool) -> None:
        self.structure, self.closes = structure, closes

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        cost, find, _ = self.structure.edges(index, segment, self.closes)
        return Plan(cost, lambda start, end: find(start - self.closes, end - self.closes) + self.closes)

    def take(self, index: Index, threads: Threads) -> Threads:
        at = threads[AT]
        if self.closes:
            return kept(threads, (index.ask(at - 1, self.structure.ends_around, 0) == at) & (at > 0))
        return kept(threads, index.ask(at, lambda segment, own: self.structure.ends_around(segment, own, True), 0) > 0)


class Region(Step):
    """A whole region, such as `<name/>`."""

    shortest, longest = 1, UNBOUNDED

    def __init__(self, structure: Structure) -> None:
        self.structure = structure

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        return self.structure.edges(index, segment)

    def take(self, index: Index, threads: Threads) -> Threads:
        ends = index.ask(threads[AT], lambda segment, own: self.structure.ends_around(segment, own, True), 0)
        return kept(threads | {AT: ends}, ends > 0)


class Action(Step):
    """Notes or checks something, and takes no token."""

    def __init__(self, act: Callable[[Index, Threads], Threads]) -> None:
        self._act = act

    def take(self, index: Index, threads: Threads) -> Threads:
        return self._act(index, threads)


class Series(Pattern):
    def __init__(self, parts: Sequence[Pattern]) -> None:
        self.parts = parts
        self.shortest, self.longest = sum(part.shortest for part in parts), sum(part.longest for part in parts)
        self.steps, self.spread = sum(part.steps for part in parts), max(part.spread for part in parts)

    @property
    def is_blank(self) -> bool:
        return all(part.is_blank for part in self.parts)

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        """From its rarest part, and backwards from there."""
        options, longest, spread = [], 0, 1.0
        for number, part in enumerate(self.parts):
            plan = part.plan(index, segment, thorough)
            options.append((plan.cost * spread, number, plan))
            longest, spread = longest + part.longest, max(spread, part.spread)
            if longest >= UNBOUNDED:
                break
        cost, number, (_, find, known) = min(options, key=lambda option: option[:2])
        if not number:
            return Plan(cost, find, known)
        front = Series(self.parts[:number])
        if (shift := front.shortest) != front.longest:
            return Plan(cost, lambda start, end: front.before(index, find(start + shift, end + front.longest)))
        return Plan(
            cost, lambda start, end: find(start + shift, end + shift) - shift, known and (known[0] + shift, known[1])
        )

    def before(self, index: Index, ends: Indices) -> Indices:
        for part in reversed(self.parts):
            ends = part.before(index, ends)
        return ends

    def nodes(self, following: Nodes, limits: tuple[str, ...]) -> Nodes:
        for part in reversed(self.parts):
            following = part.nodes(following, limits)
        return following

    def peeled(self, offset: int, tests: list[tuple[int, Condition]]) -> Pattern:
        parts = list(self.parts)
        for index, part in enumerate(self.parts):
            parts[index] = part.peeled(offset, tests)
            if part.shortest != part.longest:
                break
            offset += part.shortest
        return Series(parts)


class Choice(Pattern):
    def __init__(self, parts: Sequence[Pattern]) -> None:
        self._parts = parts
        self.shortest, self.longest = min(part.shortest for part in parts), max(part.longest for part in parts)
        self.steps, self.spread = sum(part.steps for part in parts), max(part.spread for part in parts)

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        plans = [part.plan(index, segment, thorough) for part in self._parts]
        return Plan(sum(plan.cost for plan in plans), lambda *extent: _union(plan.find(*extent) for plan in plans))

    def before(self, index: Index, ends: Indices) -> Indices:
        return _union(part.before(index, ends) for part in self._parts)

    def nodes(self, following: Nodes, limits: tuple[str, ...]) -> Nodes:
        return _once(node for part in self._parts for node in part.nodes(following, limits))


class Repeat(Pattern):
    def __init__(self, part: Pattern, least: int, most: int) -> None:
        self._part, self._least, self._most = part, least, most
        self.shortest, self.longest, self.steps = least * part.shortest, most * part.longest, most * part.steps
        self.spread = part.spread * (most - least + 1 if part.is_blank else 1.5 if least < most else 1)

    @property
    def is_blank(self) -> bool:
        return self._least == self._most and self._part.is_blank

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        return (self._part.plan if self._least else super().plan)(index, segment, thorough)

    def before(self, index: Index, ends: Indices) -> Indices:
        for _ in range(self._least):
            ends = self._part.before(index, ends)
        found, pending = ends, list[Indices]()
        for _ in range(self._most - self._least):
            if not len(ends := self._part.before(index, ends)):
                break
            pending.append(ends)
            if sum(map(len, pending)) > 2 * len(found):
                found, pending = _union([found, *pending]), []
        return _union([found, *pending])

    def nodes(self, following: Nodes, limits: tuple[str, ...]) -> Nodes:
        nodes = following
        for _ in range(self._most - self._least):
            nodes = _once([*following, *self._part.nodes(nodes, limits)])
        for _ in range(self._least):
            nodes = self._part.nodes(nodes, limits)
        return nodes

    def peeled(self, offset: int, tests: list[tuple[int, Condition]]) -> Pattern:
        if not self._least:
            return self
        rest = [Repeat(self._part, 0, self._most - self._least)] * (self._most > self._least)
        return Series([*[self._part] * self._least, *rest]).peeled(offset, tests)


class Inside(Pattern):
    """Stays inside one region, as `within <s/>` does, and what stands between two tags."""

    def __init__(self, part: Pattern, structure: Structure) -> None:
        self._part, self._structure = part, structure
        self.shortest, self.longest, self.steps, self.spread = part.shortest, part.longest, part.steps, part.spread

    def plan(self, index: Index, segment: Segment, thorough: bool) -> Plan:
        return cheapest(self._part.plan(index, segment, thorough), self._structure.tokens(index, segment))

    def before(self, index: Index, ends: Indices) -> Indices:
        return self._part.before(index, ends)

    def nodes(self, following: Nodes, limits: tuple[str, ...]) -> Nodes:
        mark = f"limit {id(self)}"

        def enter(index: Index, threads: Threads) -> Threads:
            ends = index.ask(threads[AT], self._structure.ends_around, 0)
            return kept(threads | {mark: ends}, ends > 0)

        leave = Action(lambda _, threads: {name: each for name, each in threads.items() if name != mark})
        return Action(enter).nodes(self._part.nodes(leave.nodes(following, limits), (*limits, mark)), limits)

    def peeled(self, offset: int, tests: list[tuple[int, Condition]]) -> Pattern:
        return Inside(self._part.peeled(offset, tests), self._structure)


def cheapest(*plans: Plan) -> Plan:
    return min(plans, key=lambda plan: plan.cost)


def _union(parts: Iterable[Indices]) -> Indices:
    return distinct(np.concatenate(list(parts)))


def _once(nodes: Iterable[Node | None]) -> Nodes:
    return tuple({id(node): node for node in nodes}.values())
