"""Finds hits: from the postings of a pattern's rarest part to their starts, and then onwards from all at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from classla_web.document import Indices
from classla_web.errors import SettingsError
from classla_web.index.arrays import NO_INDICES, Mask
from classla_web.index.segment import Segment
from classla_web.index.whole import Index
from classla_web.search.conditions import Condition
from classla_web.search.patterns import AT, ORIGIN, UNBOUNDED, Node, Nodes, Pattern, Threads, kept

STARTS_AT_ONCE = 1 << 17  # their arrays stay in the processor's cache
_WORTH_A_LEXICON = 20_000  # with more starts than this in a segment, it pays to see how rare each expression is
_MOST_THREADS = 1 << 22


class Hits(NamedTuple):
    starts: Indices
    ends: Indices  # one past the last token
    labels: dict[str, Indices]  # -1 where a hit has not passed the label

    @classmethod
    def joined(cls, parts: list["Hits"]) -> "Hits":
        if len(parts) <= 1:
            return parts[0] if parts else cls(NO_INDICES, NO_INDICES, {})
        starts, ends, _ = zip(*parts, strict=True)
        names = {name for part in parts for name in part.labels}
        labels = {name: np.concatenate([part.label(name) for part in parts]) for name in names}
        return cls(np.concatenate(starts), np.concatenate(ends), labels)

    @property
    def size(self) -> int:
        return len(self.starts)

    def label(self, name: str) -> Indices:
        return self.labels[name] if name in self.labels else np.full(self.size, -1)

    def only(self, chosen: Mask | Indices | slice) -> "Hits":
        return Hits(self.starts[chosen], self.ends[chosen], {name: each[chosen] for name, each in self.labels.items()})


class Matcher:
    """Gives the shortest hit from each start, or else the longest."""

    def __init__(self, index: Index, pattern: Pattern, longest: bool = False) -> None:
        self._index, self._pattern, self._longest = index, pattern, longest
        self._tests: list[tuple[int, Condition]] = []
        rest = pattern.peeled(0, self._tests)
        self._nodes = () if rest.is_blank else rest.nodes((None,), ())

    def outermost(self) -> Iterator[Hits]:
        """All hits in order, but for those that lie inside an earlier one."""
        reached = 0
        for hits in (each for segment in self._index.segments() for each in self.starting_in(segment)):
            if self._pattern.shortest != self._pattern.longest:
                before = np.maximum.accumulate(np.r_[reached, hits.ends])
                hits, reached = hits.only(hits.ends > before[:-1]), before[-1]
            if hits.size:
                yield hits

    def starting_in(self, segment: Segment) -> Iterator[Hits]:
        index, pattern = self._index, self._pattern
        plan = pattern.plan(index, segment, False)
        if thorough := plan.cost > _WORTH_A_LEXICON:
            plan = pattern.plan(index, segment, True)
        tests = sorted(self._tests, key=lambda test: test[1].estimate(segment, thorough))
        tests = [test for test in tests if test != plan.known]
        stride = max(int(segment.size * STARTS_AT_ONCE / max(plan.cost, 1)), 1)
        for start in range(segment.start, segment.start + segment.size, stride):
            end = min(start + stride, segment.start + segment.size)
            starts = plan.find(start, end)
            starts = starts[slice(*starts.searchsorted([start, end]))]
            for offset, condition in tests:
                starts = starts.compress(index.ask(starts + offset, condition.holds, False))
            if len(starts) and (hits := self._from(starts)).size:
                yield hits

    def _from(self, starts: Indices) -> Hits:
        if not self._nodes:
            hits = Hits(starts, starts + self._pattern.shortest, {})
        elif (followed := _follow(self._index, self._nodes, starts, self._longest)) is not None:
            return followed
        elif len(starts) > 1:
            return Hits.joined([self._from(half) for half in np.array_split(starts, 2)])
        else:
            raise SettingsError("The query cannot be run: its labels can fall in too many ways. Shorten its gaps.")
        return hits.only(slice(hits.ends.searchsorted(self._index.clipped(int(hits.ends[-1])), "right")))


def _follow(index: Index, nodes: Nodes, starts: Indices, longest: bool) -> Hits | None:
    """Every start takes each way through the pattern, one step per round. None if that is too much at once."""
    best = np.full(len(starts), -1 if longest else UNBOUNDED)
    ended: list[Threads] = []
    waiting: dict[int, tuple[Node | None, list[Threads]]] = {
        id(node): (node, [{ORIGIN: np.arange(len(starts)), AT: starts}]) for node in nodes
    }
    while waiting:
        for threads in waiting.pop(id(None), (None, []))[1]:
            threads = kept(threads, threads[AT] <= index.clipped(int(threads[AT].max())))
            (np.maximum if longest else np.minimum).at(best, threads[ORIGIN], threads[AT])
            ended.append({} if len(threads) == 2 else threads)
        current, waiting, live = waiting, {}, 0
        for node, parts in current.values():
            assert node
            threads = _merged(parts, starts)
            if ended and not longest:
                threads = kept(threads, threads[AT] + node.step.shortest < best.take(threads[ORIGIN]))
            for limit in node.limits if node.step.shortest else ():
                threads = kept(threads, threads[AT] < threads[limit])
            threads = node.step.take(index, threads)
            for limit in node.limits if node.step.longest > 1 else ():
                threads = kept(threads, threads[AT] <= threads[limit])
            if len(threads[AT]):
                for following in node.following:
                    waiting.setdefault(id(following), (following, []))[1].append(threads)
                if (live := live + len(threads[AT]) * len(node.following)) > _MOST_THREADS:
                    return None
    found = np.flatnonzero((best >= 0) & (best < UNBOUNDED))
    labels: dict[str, Indices] = {}
    for threads in filter(None, reversed(ended)):
        threads = kept(threads, threads[AT] == best.take(threads[ORIGIN]))
        for name in threads.keys() - {ORIGIN, AT}:
            labels.setdefault(name, np.full(len(starts), -1))[threads[ORIGIN]] = threads[name]
    return Hits(starts, best, labels).only(found)


def _merged(parts: list[Threads], starts: Indices) -> Threads:
    """Threads that have come to the same state by different ways go on as one, so no query can backtrack."""
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part)
    threads = {
        name: np.concatenate([part[name] if name in part else np.full(len(part[AT]), -1) for part in parts])
        for name in names
    }
    states, firsts, own_starts = threads[ORIGIN], NO_INDICES, starts.take(threads[ORIGIN])
    for name in names.keys() - {ORIGIN}:
        distances = (threads[name] - own_starts).clip(min=-(1 << 20)) + (1 << 20)
        _, firsts, states = np.unique(
            states * (distances.max() + 1) + distances, return_index=True, return_inverse=True
        )
    return {name: each.take(firsts) for name, each in threads.items()}
