"""The two tasks that a worker does on a shard, whatever the executor. Their data passes through files."""

import json
import os
import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
from isal import isal_zlib

from classla_web.corpus.manifest import REJECTED
from classla_web.document import Rejection
from classla_web.read.record import UNREADABLE
from classla_web.run.batches import BATCH_CHARS, batches
from classla_web.run.job import Entry, Fingerprints, Job, Verdict
from classla_web.run.shards import Shard
from classla_web.run.tally import Tally

# In a shard's scratch folder:
RECORDS, ENTRIES = "records", "entries"
_GZIP_LEVEL, _GZIP_FRAMING = 2, 31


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


def prepare_shard(job: Job, attempt: Attempt) -> Fingerprints:
    attempt.begin()
    records = pickle.loads(attempt.source.read_bytes())
    entries = [Entry(number, record) for number, record in enumerate(records, attempt.shard.first_entry)]
    tally = Tally()
    found = [job.prepare(batch, tally) for batch in attempt.batches(entries)]
    with (attempt.folder / ENTRIES).open("wb") as file:
        pickle.dump((entries, tally.to_json(), dict(tally.seconds)), file)
    return {name: np.concatenate([batch[name] for batch in found]) for name in (found[0] if found else ())}


def write_shard(job: Job, verdicts: dict[int, Verdict], attempt: Attempt) -> Tally:
    attempt.begin()
    entries, prepared, seconds = pickle.loads(attempt.source.read_bytes())
    tally = Tally.from_json(prepared)
    tally.seconds.update(seconds)
    with tally.timing("load"):
        job.load()
    for entry in entries:
        if entry.number in verdicts:
            entry.fault, entry.repeated_paragraphs = verdicts[entry.number]
    with ExitStack() as stack:
        # A bare gzip frame has no name or time in it, so a file's bytes depend on its content alone.
        outputs = {
            part: (
                stack.enter_context((attempt.folder / part).open("wb")),
                isal_zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FRAMING),
            )
            for part in (*job.suffixes, REJECTED)
        }

        def append(part: str, content: bytes) -> None:
            file, compressor = outputs[part]
            with tally.timing("compress"):
                file.write(compressor.compress(content))

        for batch in attempt.batches(entries):
            for part, content in job.write(batch, tally).items():
                append(part, content)
        append(
            REJECTED,
            "".join(_reject(entry, entry.fault, tally) for entry in entries if entry.fault).encode(errors="replace"),
        )
        for file, compressor in outputs.values():
            file.write(compressor.flush())
            file.flush()
            os.fsync(file.fileno())
    tally.totals["documents"] += len(entries)
    job.observe(entries, tally)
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
    if fault.reason in UNREADABLE:
        tally.sample("unreadable", entry.number, {"where": f"{record.file}:{record.line}: {fault.detail}"})
    return json.dumps(row, ensure_ascii=False) + "\n"
