"""What the n-gram commands share: inputs -> shards of packed sentences -> the engine -> a folder of counts."""

import logging
import tarfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from classla_web.corpus.manifest import MANIFEST, REJECTED, read_manifest, shard_path
from classla_web.document import Rejection
from classla_web.errors import ClasslaWebError
from classla_web.io.drafts import REJECTED_SUFFIX, drafting
from classla_web.ngrams import Plan
from classla_web.ngrams.blocks import Passage, Stretches, pack
from classla_web.ngrams.engine import Written, count
from classla_web.read import Crawl
from classla_web.run.executor import worker_count
from classla_web.run.job import Entry, Fingerprints, Tally
from classla_web.run.progress import Progress
from classla_web.run.runner import Outcome, identity_of, manifest_of, nothing_kept, run_shards
from classla_web.run.workspace import Workspace, check_replaceable, is_done, open_workspace
from classla_web.settings import Run

log = logging.getLogger(__name__)

_FORMAT_VERSION = 1
_BLOCKS, _BLOCKS_SUFFIX = "blocks", ".gz"


class Source(Protocol):
    """It is pickled with each task."""

    def load(self) -> None: ...

    def stretches(self, entries: list[Entry], tally: Tally) -> list[Stretches]:
        """The tokens of those entries that it does not reject."""


class SentenceSource(ABC):
    """A source that reads one entry at a time."""

    @abstractmethod
    def passages(self, entry: Entry, tally: Tally) -> list[Passage] | Rejection: ...

    def stretches(self, entries: list[Entry], tally: Tally) -> list[Stretches]:
        passages: list[Passage] = []
        for entry in entries:
            found = self.passages(entry, tally)
            if isinstance(found, Rejection):
                entry.fault = found
            else:
                passages += found
        with tally.timing("pack"):
            return [Stretches.of(passages)]


@dataclass(frozen=True)
class NgramResult:
    folder: Path
    counts: dict[str, Any]  # as in the manifest
    seconds: float  # by the clock
    stage_seconds: dict[str, float]  # of CPU, summed over the processes
    spilled_bytes: int


@dataclass(frozen=True)
class Counting:
    command: str
    settings: dict[str, Any]
    source: Source
    marks: bool
    plan: Plan
    files: Mapping[str, bytes]  # every count file, with its header
    memory: int
    tools: list[str] = field(default_factory=list)
    archives: Mapping[str, list[str]] = field(default_factory=dict)  # these take their files' place
    review: Callable[[Tally], None] = lambda tally: None  # may warn about the input, or refuse it


@dataclass(frozen=True)
class _PackingJob:
    source: Source
    marks: bool

    @property
    def suffixes(self) -> dict[str, str]:
        return {_BLOCKS: _BLOCKS_SUFFIX}

    def load(self) -> None:
        self.source.load()

    def prepare(self, entries: list[Entry], tally: Tally) -> Fingerprints:
        return {}

    def write(self, entries: list[Entry], tally: Tally) -> dict[str, bytes]:
        found = self.source.stretches(entries, tally)
        with tally.timing("pack"):
            for each in found:
                for name, sentences in zip(each.slices, each.sentence_counts, strict=True):
                    tally.tables["sentences_by_slice"][name] += sentences
                tally.totals.update(sentences=len(each.sentence_lengths), tokens=len(each.ids))
            return {_BLOCKS: b"".join([pack(each, self.marks) for each in found])}

    def observe(self, entries: list[Entry], tally: Tally) -> None:
        pass


def own_files(folder: Path, command: str) -> list[Path]:
    """What an earlier run of `command` wrote here: no input, and to be replaced even under other settings."""
    earlier = read_manifest(folder) if (folder / MANIFEST).exists() else {"command": command}
    if earlier.get("command") != command:
        raise ClasslaWebError(f"{folder}: it holds the output of another command. Choose another folder.")
    if "files" not in earlier:
        return []
    rejects = [shard_path(folder, REJECTED, number, REJECTED_SUFFIX) for number in range(int(earlier["shards"]))]
    return [*(folder / Path(name).name for name in (MANIFEST, *earlier["files"])), *rejects]


def run_counting(counting: Counting, crawl: Crawl, folder: Path, run: Run) -> NgramResult:
    start = time.monotonic()
    published = list(counting.archives or counting.files)
    identity: dict[str, Any] = {"command": counting.command, "format_version": _FORMAT_VERSION}
    identity |= identity_of(crawl, counting.settings, {}, counting.tools)
    with drafting(folder, resumes=True) as draft:
        if is_done(draft, identity):
            return NgramResult(folder, read_manifest(folder)["counts"], time.monotonic() - start, {}, 0)
        earlier = own_files(folder, counting.command)
        check_replaceable(folder, earlier, [*published, REJECTED], crawl.paths, run.overwrite)
        with open_workspace(draft, identity, earlier, run.overwrite) as workspace:
            outcome = run_shards(_PackingJob(counting.source, counting.marks), crawl, workspace, run)
            try:
                counting.review(outcome.tally)
            except ClasslaWebError:
                workspace.forget_from(0)  # or the corrected command would need --overwrite
                raise
            if not outcome.tally.totals["tokens"]:
                raise nothing_kept(outcome.tally, workspace, "No sentence of the input passes.")
            before = time.process_time()
            written = _count(counting, outcome, workspace, run)
            _archive(counting.archives, workspace.staging)
            outcome.tally.seconds["count"] = time.process_time() - before
            _warn_if_empty(counting.plan, written)
            counts = _counts(outcome.tally, written, counting.files)
            manifest = {**manifest_of(identity, crawl, outcome, counts), "files": published}
            workspace.publish(manifest, remove=earlier, spent={_BLOCKS, *counting.files}.difference(published))
    seconds = time.monotonic() - start
    return NgramResult(folder, counts, seconds, dict(outcome.tally.seconds), written.spilled_bytes)


def _count(counting: Counting, outcome: Outcome, workspace: Workspace, run: Run) -> Written:
    staging, totals = workspace.staging, outcome.tally.totals
    for name, header in counting.files.items():
        (staging / name).write_bytes(header)
    blocks = [shard_path(staging, _BLOCKS, number, _BLOCKS_SUFFIX) for number in range(outcome.shards)]
    cores = worker_count(run.jobs if run.executor == "local" else None)
    with closing(Progress(totals["tokens"], "tokens", run.progress)) as progress:

        def show(share: float) -> None:
            done = int(share * totals["tokens"])
            progress.show(done, done, "Counting")

        return count(blocks, counting.plan, staging, workspace.scratch, counting.memory, cores, show)


def _archive(archives: Mapping[str, list[str]], staging: Path) -> None:
    def write(name: str) -> None:
        with tarfile.open(staging / name, "w:bz2") as archive:
            for member in archives[name]:
                entry = tarfile.TarInfo(member)  # with no owner or time, so that equal counts give equal bytes
                entry.size = (staging / member).stat().st_size
                with (staging / member).open("rb") as file:
                    archive.addfile(entry, file)

    with ThreadPoolExecutor() as threads:
        list(threads.map(write, archives))


def _warn_if_empty(plan: Plan, written: Written) -> None:
    if not written.known_tokens:
        log.warning(
            "No token occurs %d times, so all became <UNK>. For a small input, lower --min-vocabulary-count.",
            plan.min_vocabulary_count,
        )
    if not written.has_words and (written.known_tokens or not written.lines):
        log.warning("No word reaches the n-gram threshold. For a small input, lower --min-count.")


def _counts(tally: Tally, written: Written, files: Iterable[str]) -> dict[str, Any]:
    return {
        **{name: tally.totals[name] for name in ("documents", "sentences", "tokens", *sorted(tally.totals))},
        "vocabulary": written.known_tokens,
        **{name: dict(sorted((+table).items())) for name, table in sorted(tally.tables.items())},
        "ngrams": {name: written.lines[name] for name in files},
    }
