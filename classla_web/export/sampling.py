"""Seeded samples. A hash of the seed and its id gives each text its turn, whatever format or shard it is read from."""

import heapq
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate, count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.errors import SettingsError
from classla_web.export.editing import Edited
from classla_web.export.selection import Selection, domain_in, label_in
from classla_web.export.sources import Part
from classla_web.formats.schema import ID

log = logging.getLogger(__name__)

_CANDIDATE = np.dtype([("turn", "u8"), ("place", "u4"), ("size", "u4"), ("group", "u4"), ("domain", "u4")])
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Sample:
    texts: int | None
    words: int | None
    seed: int
    balanced: bool
    max_per_domain: int | None

    def __post_init__(self) -> None:
        if self.texts is not None and self.words is not None:
            raise SettingsError("A sample has one size. Give it in texts or in words.")
        if any(number is not None and number < 1 for number in (self.texts, self.words, self.max_per_domain)):
            raise SettingsError("A sample's size and its cap per domain must be 1 or more.")

    @property
    def is_wanted(self) -> bool:
        return bool(self.texts or self.words or self.balanced or self.max_per_domain)


class Candidates(NamedTuple):
    """The texts of one part that pass the filters."""

    numbers: list[tuple[int, int, int]]  # turn, index and size
    groups: list[str]
    domains: list[str]


def candidates_in(selection: Selection, sample: Sample, stored: Part) -> Candidates:
    found, part = Candidates([], [], []), Edited(stored, selection.edits)
    for index in selection.indices(part):
        row = part.rows[index]
        turn = int.from_bytes(blake2b(f"{sample.seed}:{row[ID]}".encode(), digest_size=8).digest())
        found.numbers.append((turn, index, part.words(index) if sample.words else 1))
        found.groups.append(label_in(row, "genre") if sample.balanced else "")
        found.domains.append(domain_in(row) if sample.max_per_domain else "")
    return found


def draw(sample: Sample, by_part: Iterable[Candidates]) -> list[NDArray[np.uint32]]:
    """For each part, the indices of the texts that are drawn."""
    groups: dict[str, int] = defaultdict(count().__next__)
    domains: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    tables = [
        np.array(
            [(*numbers, groups[group], domains[domain]) for numbers, group, domain in zip(*found, strict=True)],
            _CANDIDATE,
        )
        for found in by_part
    ]
    bounds = list(pairwise(accumulate(map(len, tables), initial=0)))
    table = np.concatenate(tables)
    del tables
    chosen = _take_turns(sample, table, groups)
    return [table["place"][start:end][chosen[start:end]] for start, end in bounds]


def _take_turns(sample: Sample, table: NDArray[np.void], groups: dict[str, int]) -> NDArray[np.bool_]:
    """The group that has least so far gives its next text."""
    order = np.argsort(table["turn"], kind="stable")
    queues = {name: _queue(table, order[table["group"][order] == number]) for name, number in groups.items()}
    chosen, per_domain = np.zeros(len(table), np.bool_), Counter[int]()
    wanted, cap = sample.texts or sample.words, sample.max_per_domain
    waiting, total, spent = sorted((0, name) for name in queues), 0, []
    latest: dict[str, int] = {}
    while waiting and (wanted is None or total < wanted):
        taken, name = waiting[0]
        for index, size, domain in queues[name]:
            if not cap or not domain or per_domain[domain] < cap:
                chosen[index], latest[name] = True, index
                per_domain[domain] += 1
                total += size
                heapq.heapreplace(waiting, (taken + size, name))
                break
        else:
            spent.append(name)
            heapq.heappop(waiting)
            if wanted is None:  # as many of each as the rarest has, so the round that it missed is undone
                chosen[[latest[other] for more, other in waiting if more > taken]] = False
                break
    unit = "words" if sample.words else "texts"
    if wanted and total < wanted:
        log.warning("The sample has only %s %s, as no more pass.", f"{total:,}", unit)
    elif wanted and spent:
        log.warning(
            "Too few %s pass for an equal share of %s. The other genres fill the sample.", unit, ", ".join(spent)
        )
    return chosen


def _queue(table: NDArray[np.void], indices: NDArray[np.intp]) -> Iterator[tuple[int, int, int]]:
    for start in range(0, len(indices), _CHUNK):
        chunk = indices[start : start + _CHUNK]
        yield from zip(chunk.tolist(), table["size"][chunk].tolist(), table["domain"][chunk].tolist(), strict=True)
