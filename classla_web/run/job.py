"""What a job must offer to be run in shards, and the tally in which it gathers counts and examples."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from numpy.typing import NDArray

from classla_web.document import Document, Paragraph, Rejection

if TYPE_CHECKING:
    from classla_web.read.record import Record

SAMPLES_PER_KEY = 3

Sample = tuple[int, dict[str, Any]]  # the lowest ranks are kept

ELIDED = ".../"  # stands for the folders of an absolute path, which are nobody else's business


@dataclass
class Tally:
    """Tallies add up to the same whole in any grouping."""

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


@dataclass(slots=True)
class Entry:
    """One input document on its way. A job rejects it by setting `fault`."""

    number: int  # its position in the whole input, from 1
    record: "Record"
    offset: int = 0  # the size of all records before it
    document: Document | None = None
    fault: Rejection | None = None
    repeated_paragraphs: Sequence[int] = ()
    foreign: Sequence[Paragraph] = ()  # dropped from it, as is the boilerplate
    boilerplate: Sequence[tuple[str, Paragraph]] = ()  # with the kind of each

    def without_folders(self, text: str) -> str:
        """With its file named from within the input, if that was given by an absolute path."""
        file = self.record.file
        if file in text and os.path.isabs(file):  # noqa: PTH117 (a Path costs too much per document)
            return text.replace(file, ELIDED + (self.record.path or Path(file).name))
        return text


class Verdict(NamedTuple):
    """What comparing an entry with all earlier ones found."""

    fault: Rejection | None = None
    repeated_paragraphs: Sequence[int] = ()


Fingerprints = dict[str, NDArray[Any]]
Findings = dict[int, bytes]  # what a survey has to say, by entry number


class Survey(Protocol):
    """Runs in the main process, on each shard in order. What it finds of an entry may rest on later ones too."""

    @property
    def reach(self) -> int:
        """How far past an entry's offset it looks."""

    def see(self, shard: int, found: Fingerprints | None, /) -> None:
        """Takes in a shard. `found` is None for one that an earlier run finished."""

    def findings(self) -> Findings:
        """For the earliest shard that it has not been asked about. It has seen all within reach of that."""

    def file(self, shard: int) -> Path:
        """Where it has stored what it must remember of a shard, if there is anything."""


class Screen(Protocol):
    """Runs in the main process, on each shard in order, once that has been surveyed and sifted."""

    @property
    def survey(self) -> Survey: ...

    def __call__(self, shard: int, found: Fingerprints, /) -> dict[int, Verdict]:
        """The verdicts, by entry number."""

    def file(self, shard: int) -> Path:
        """Where it has stored what it must remember of a shard, if there is anything."""

    def resume(self, shard: int) -> None:
        """Remembers a shard that an earlier run finished."""


class Job(Protocol):
    """It is pickled with each task. Its methods get a batch of a shard's entries, none of them rejected yet."""

    @property
    def suffixes(self) -> dict[str, str]:
        """The folders that get one gzip file per shard, each with the suffix of its files."""

    def load(self) -> None:
        """Loads what `write` needs, so that a failure to do so is not blamed on a document."""

    def prepare(self, entries: list[Entry], tally: Tally) -> Fingerprints:
        """The cheap steps. The arrays that it returns are joined over the shard and shown to the survey."""

    def write(self, entries: list[Entry], tally: Tally) -> dict[str, bytes]:
        """The costly steps: what to append to the shard's file in each folder."""

    def observe(self, entries: list[Entry], tally: Tally) -> dict[str, bytes] | None:
        """A last look at all entries of the shard, the rejected ones too. It may give more to append."""


class ScreenedJob(Job, Protocol):
    """One that is run with a screen."""

    def sift(self, entries: list[Entry], findings: Findings, tally: Tally) -> Fingerprints:
        """Acts on the survey's findings. The arrays that it returns are joined and shown to the screen."""
