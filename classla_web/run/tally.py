"""Counts and examples gathered per shard. Tallies add up to the same whole in any grouping."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

SAMPLES_PER_KEY = 3

Sample = tuple[int, dict[str, Any]]  # the lowest ranks are kept


@dataclass
class Tally:
    totals: Counter[str] = field(default_factory=Counter)
    tables: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # of CPU, by stage

    def takes(self, key: str, rank: int) -> bool:
        """Whether an example of this rank would be kept, and so is worth making."""
        kept = self.samples.get(key, [])
        return len(kept) < SAMPLES_PER_KEY or rank < kept[-1][0]

    def sample(self, key: str, rank: int, example: dict[str, Any]) -> None:
        kept = [*self.samples.get(key, ()), (rank, example)]
        self.samples[key] = sorted(kept, key=lambda sample: sample[0])[:SAMPLES_PER_KEY]

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.thread_time()
        yield
        self.seconds[stage] += time.thread_time() - start

    def add(self, other: Self) -> None:
        self.totals.update(other.totals)
        for name, table in other.tables.items():
            self.tables[name].update(table)
        for key, samples in other.samples.items():
            for rank, example in samples:
                self.sample(key, rank, example)
        for stage, seconds in other.seconds.items():
            self.seconds[stage] += seconds

    def to_json(self) -> dict[str, Any]:
        """Without the times, which belong to one run and not to the corpus."""
        return {"totals": self.totals, "tables": self.tables, "samples": self.samples}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        tally = cls(Counter(stored["totals"]), samples=stored["samples"])
        tally.tables.update({name: Counter(table) for name, table in stored["tables"].items()})
        return tally
