"""A shard is a run of input documents that a worker turns into one file per part.

A worker does so in two tasks, or three with a screen, whatever the executor. Their data passes through files.
"""

import hashlib
import io
import json
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, count, repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from isal import isal_zlib

from classla_web.document import Rejection
from classla_web.io.drafts import REJECTED
from classla_web.run.executor import BATCH_CHARS, batches
from classla_web.run.job import Entry, Findings, Fingerprints, Job, ScreenedJob, Tally, Verdict
from classla_web.text.address import public_attributes

if TYPE_CHECKING:
    from classla_web.read.record import Record

# Shards grow, so that a small crawl is spread over the cores and a huge one does not end in a million files.
FIRST_SHARD_CHARS = 1 << 18
DOUBLINGS = 5

# In a shard's scratch folder:
RECORDS, ENTRIES = "records", "entries"
FIRST = "first "  # with a reason: the key of the earliest documents that were rejected for it
_GZIP_LEVEL, _GZIP_FRAMING = 2, 31


class Cut(NamedTuple):
    """How a run cuts and numbers its shards."""

    first_shard: int = 0
    first_entry: int = 1
    # Cores idle while the last shards finish, so costly work wants each to be a small part of all before it.
    shards_per_doubling: int = 16


@dataclass
class Shard:
    number: int
    first_entry: int
    start: int  # the offset of its first entry
    end: int  # and that of the next shard's
    digest: str  # of all the records on which its output rests: its own, the earlier ones, and any that are surveyed
    crashed: dict[int, str] = field(default_factory=dict)  # the entries that kill a worker, and how


def shards(records: Iterable["Record"], cut: Cut) -> Iterator[tuple[Shard, bytes]]:
    """Each shard with its pickled records."""
    sizes = (FIRST_SHARD_CHARS << min(number // cut.shards_per_doubling, DOUBLINGS) for number in count())
    digest, first_entry, end = hashlib.sha256(), cut.first_entry, 0
    for number, batch in enumerate(batches(records, lambda record: record.size(), sizes), cut.first_shard):
        buffer = io.BytesIO()
        pickler = pickle.Pickler(buffer, protocol=5)
        pickler.fast = True  # no back-references, so equal records give equal bytes
        pickler.dump(batch)
        pickled = buffer.getvalue()
        digest.update(f"{len(pickled)}:{isal_zlib.crc32(pickled):08x}".encode())
        start, end = end, end + sum([record.size() for record in batch])
        yield Shard(number, first_entry, start, end, digest.hexdigest()), pickled
        first_entry += len(batch)


@dataclass(frozen=True)
class Attempt:
    """One try at a task. It has a folder of its own, as a worker given up for lost may still be writing."""

    shard: Shard
    source: Path
    folder: Path
    one_by_one: bool

    @property
    def heartbeat(self) -> Path:
        """Holds the number of the entry in hand, or 0 when there is none."""
        return self.folder / "heartbeat"

    def output(self, part: str) -> Path:
        return self.folder / part.replace("/", "-")

    def begin(self) -> None:
        self.heartbeat.write_text("0")

    def batches(self, entries: list[Entry]) -> Iterator[list[Entry]]:
        """The entries that are not rejected."""
        for entry in entries:
            if entry.number in self.shard.crashed:
                entry.fault = Rejection("crashed", f"each try at it cost a worker: {self.shard.crashed[entry.number]}")
        sizes = repeat(0 if self.one_by_one else BATCH_CHARS)
        for batch in batches((entry for entry in entries if entry.fault is None), _size, sizes):
            self.heartbeat.write_text(str(batch[0].number))
            yield batch
        self.begin()


def _size(entry: Entry) -> int:
    return entry.record.size() if entry.document is None else entry.document.size()


@contextmanager
def _naming(batch: list[Entry]) -> Iterator[None]:
    """Tells whoever reads a traceback which documents bring it about."""
    try:
        yield
    except Exception as error:
        first, last = batch[0].record, batch[-1].record
        error.add_note(f"In hand were the documents from {first.file}:{first.line} to {last.file}:{last.line}.")
        raise


def prepare_shard(job: Job, attempt: Attempt) -> Fingerprints:
    attempt.begin()
    records = pickle.loads(attempt.source.read_bytes())
    offsets = accumulate((record.size() for record in records), initial=attempt.shard.start)
    entries = list(map(Entry, count(attempt.shard.first_entry), records, offsets))
    return _pass_on(job.prepare, entries, Tally(), attempt)


def sift_shard(job: ScreenedJob, findings: Findings, attempt: Attempt) -> Fingerprints:
    return _pass_on(lambda batch, tally: job.sift(batch, findings, tally), *_take_over(attempt), attempt)


def _take_over(attempt: Attempt) -> tuple[list[Entry], Tally]:
    """What the task before has passed on."""
    attempt.begin()
    entries, counted, seconds = pickle.loads(attempt.source.read_bytes())
    tally = Tally.from_json(counted)
    tally.seconds.update(seconds)
    return entries, tally


def _pass_on(
    step: Callable[[list[Entry], Tally], Fingerprints], entries: list[Entry], tally: Tally, attempt: Attempt
) -> Fingerprints:
    found = []
    for batch in attempt.batches(entries):
        with _naming(batch):
            found.append(step(batch, tally))
    with (attempt.folder / ENTRIES).open("wb") as file:
        pickle.dump((entries, tally.to_json(), dict(tally.seconds)), file)
    return {name: np.concatenate([batch[name] for batch in found]) for name in (found[0] if found else ())}


def write_shard(job: Job, verdicts: dict[int, Verdict], attempt: Attempt) -> Tally:
    entries, tally = _take_over(attempt)
    with tally.timing("load"):
        job.load()
    for entry in entries:
        if entry.number in verdicts:
            entry.fault, entry.repeated_paragraphs = verdicts[entry.number]
    with ExitStack() as stack:
        # A bare gzip frame has no name or time in it, so a file's bytes depend on its content alone.
        outputs = {
            part: (
                stack.enter_context(attempt.output(part).open("wb")),
                isal_zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FRAMING),
            )
            for part in (*job.suffixes, REJECTED)
        }

        def append(part: str, content: bytes) -> None:
            file, compressor = outputs[part]
            with tally.timing("compress"):
                file.write(compressor.compress(content))

        for batch in attempt.batches(entries):
            with _naming(batch):
                written = job.write(batch, tally)
            for part, content in written.items():
                append(part, content)
        append(
            REJECTED,
            "".join(_reject(entry, entry.fault, tally) for entry in entries if entry.fault).encode(errors="replace"),
        )
        tally.totals["documents"] += len(entries)
        for part, content in (job.observe(entries, tally) or {}).items():
            append(part, content)
        for file, compressor in outputs.values():
            file.write(compressor.flush())
            file.flush()
            os.fsync(file.fileno())
    return tally


def _reject(entry: Entry, fault: Rejection, tally: Tally) -> str:
    record = entry.record
    attributes = entry.document.attributes if entry.document else {}
    row = {
        "source_id": attributes.get("source_id", ""),
        "url": attributes.get("url", record.url),
        **{name: value for name, value in fault._asdict().items() if value},
        "file": record.file,
        "line": record.line,
    }
    tally.tables["rejected"][fault.reason] += 1
    if tally.tables["rejected"][fault.reason] == 1:
        tally.sample(FIRST + fault.reason, entry.number, {"where": f"{record.file}:{record.line}: {fault.detail}"})
    row = {name: entry.without_folders(value) if isinstance(value, str) else value for name, value in row.items()}
    return json.dumps(public_attributes(row), ensure_ascii=False) + "\n"
