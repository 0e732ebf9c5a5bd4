"""What a job must offer to be run in shards."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from numpy.typing import NDArray

from classla_web.document import Document, Rejection
from classla_web.run.tally import Tally

if TYPE_CHECKING:
    from classla_web.read.record import Record

ELIDED = ".../"  # stands for the folders of an absolute path, which are nobody else's business


@dataclass(slots=True)
class Entry:
    """One input document on its way. A job rejects it by setting `fault`."""

    number: int  # its place in the whole input, from 1
    record: "Record"
    document: Document | None = None
    fault: Rejection | None = None
    repeated_paragraphs: Sequence[int] = ()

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


class Screen(Protocol):
    """Runs in the main process, on each shard in order."""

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
        """The cheap steps. The arrays that it returns are joined over the shard and shown to the screen."""

    def write(self, entries: list[Entry], tally: Tally) -> dict[str, bytes]:
        """The costly steps: what to append to the shard's file in each folder."""

    def observe(self, entries: list[Entry], tally: Tally) -> None:
        """A last look at all entries of the shard, the rejected ones too."""
