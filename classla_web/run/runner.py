"""Feeds a crawl's shards through a job's tasks, with the survey and screen between them, and retries lost ones."""

import logging
import shutil
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from classla_web.errors import ClasslaWebError
from classla_web.io.drafts import REJECTED, REJECTED_SUFFIX, shard_path, sync
from classla_web.labels import REASONS
from classla_web.run.executor import Pool, open_pool
from classla_web.run.job import ELIDED, Findings, Fingerprints, Job, Screen, ScreenedJob, Survey, Tally, Verdict
from classla_web.run.progress import Progress
from classla_web.run.shards import (
    ENTRIES,
    FIRST,
    RECORDS,
    Attempt,
    Cut,
    Shard,
    prepare_shard,
    shards,
    sift_shard,
    write_shard,
)
from classla_web.run.workers import WorkerLost
from classla_web.run.workspace import Workspace
from classla_web.settings import Run

if TYPE_CHECKING:
    from classla_web.read import Crawl

log = logging.getLogger(__name__)
Result = TypeVar("Result")

WHOLE_TRIES = 3
STRIKES = 2  # a document is rejected when a worker is lost this often with it alone in hand
# Past these, the fault lies with the machine and not with a document.
MOST_UNEXPLAINED_LOSSES = 6
MOST_CRASHED_PER_SHARD = 5
_UNREADABLE = ("broken", "too_large")  # the reasons that point at a fault in the file


@dataclass
class Outcome:
    tally: Tally = field(default_factory=Tally)
    shards: int = 0  # with those that came before this run
    digest: str = ""  # of the input
    resumed_tokens: int = 0


@dataclass
class _InFlight:
    shard: Shard
    records: bytes  # pickled, until they are in its scratch folder
    bytes_read: int
    scratch: Path
    tally: Tally | None = None  # set once it is finished, in this run or an earlier one
    resumed: bool = False
    fingerprints: Fingerprints = field(default_factory=dict)
    findings: Findings = field(default_factory=dict)
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    remembered: list[Path] = field(default_factory=list)  # the files of the survey and the screen


def identity_of(crawl: "Crawl", settings: dict[str, Any], models: dict[str, Any], tools: list[str]) -> dict[str, Any]:
    """All that decides the output, but for the content of the input, which is checked shard by shard."""
    return {
        "settings": settings,
        "tools": {tool: version(tool) for tool in ("classla-web", *tools)},
        "models": models,
        "input size": crawl.sizes,
        "limit": crawl.limit,
    }


def manifest_of(identity: dict[str, Any], crawl: "Crawl", outcome: Outcome, counts: dict[str, Any]) -> dict[str, Any]:
    described = {key: value for key, value in identity.items() if key != "input size"}
    # A corpus is published, and this machine's folders are nobody else's business.
    described["settings"] = {name: _elided(value) for name, value in identity["settings"].items()}
    described["models"] = {
        _elided(name): {key: _elided(value) for key, value in pin.items()} for name, pin in identity["models"].items()
    }
    inputs = [each | {"path": _elided(each["path"])} for each in crawl.summary]
    return {**described, "inputs": inputs, "shards": outcome.shards, "counts": counts}


def _elided(value: Any) -> Any:
    return ELIDED + Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def run_shards(
    job: Job,
    crawl: "Crawl",
    workspace: Workspace,
    run: Run,
    screen: Screen | None = None,
    watch: Callable[[Tally], None] | None = None,
    cut: Cut | None = None,
) -> Outcome:
    """Writes every shard's files under `workspace.staging`. `watch` sees the running total after each shard."""
    cut = cut or Cut()
    outcome = Outcome(shards=cut.first_shard)
    with (
        open_pool(run, workspace.scratch) as pool,
        closing(Progress(crawl.total_bytes, "tokens", run.progress)) as progress,
    ):
        for done in _Flow(job, workspace, pool, run.worker_timeout, outcome.tally).finished(crawl, screen, cut):
            assert done.tally is not None
            outcome.tally.add(done.tally)
            outcome.shards += 1
            outcome.digest = done.shard.digest
            if done.resumed:
                outcome.resumed_tokens += done.tally.totals["tokens"]
            totals = outcome.tally.totals
            progress.show(done.bytes_read, totals["tokens"], f"{totals['documents']:,} documents", done.resumed)
            if watch is not None:
                watch(outcome.tally)
    workspace.forget_from(outcome.shards)  # left by an earlier run on a longer stream
    _report_unreadable(outcome.tally, workspace)
    return outcome


class _Flow:
    def __init__(self, job: Job, workspace: Workspace, pool: Pool, timeout: float, serial: Tally) -> None:
        self._job, self._workspace, self._pool, self._timeout, self._serial = (job, workspace, pool, timeout, serial)
        self._suffixes = {**job.suffixes, REJECTED: REJECTED_SUFFIX}
        for part in self._suffixes:
            (workspace.staging / part).mkdir(parents=True, exist_ok=True)

    def finished(self, crawl: "Crawl", screen: Screen | None, cut: Cut) -> Iterator[_InFlight]:
        reach = screen.survey.reach if screen else 0
        items = self._pool.in_order(self._prepare, self._begun(self._cut(crawl, cut), reach))
        if screen is not None:
            items = self._screened(self._pool.in_order(self._sift, self._surveyed(items, screen.survey)), screen)
        return self._pool.in_order(self._write, items)

    def _cut(self, crawl: "Crawl", cut: Cut) -> Iterator[_InFlight]:
        remaining = shards(crawl, cut)
        while True:
            with self._serial.timing("read"):
                if (following := next(remaining, None)) is None:
                    return
            shard, records = following
            yield _InFlight(shard, records, crawl.bytes_read, self._workspace.scratch / str(shard.number))

    def _begun(self, items: Iterator[_InFlight], reach: int) -> Iterator[_InFlight]:
        for item, furthest in _looking_ahead(items, reach):
            with self._serial.timing("read"):
                item.shard.digest = furthest.shard.digest
                item.tally = self._workspace.finished(item.shard)
                if item.tally is not None:
                    item.resumed = True
                else:
                    item.scratch.mkdir()
                    (item.scratch / RECORDS).write_bytes(item.records)
                item.records = b""
            yield item

    def _prepare(self, item: _InFlight) -> _InFlight:
        return self._passed_on(item, partial(prepare_shard, self._job), RECORDS)

    def _sift(self, item: _InFlight) -> _InFlight:
        return self._passed_on(item, partial(sift_shard, cast("ScreenedJob", self._job), item.findings), ENTRIES)

    def _passed_on(self, item: _InFlight, task: Callable[[Attempt], Fingerprints], source: str) -> _InFlight:
        if not item.resumed:
            item.fingerprints, done = _persevere(self._pool, task, item.shard, item.scratch / source, self._timeout)
            (done.folder / ENTRIES).replace(item.scratch / ENTRIES)
        return item

    def _surveyed(self, items: Iterator[_InFlight], survey: Survey) -> Iterator[_InFlight]:
        def seen(item: _InFlight) -> _InFlight:
            with self._serial.timing("screen"):
                survey.see(item.shard.number, None if item.resumed else item.fingerprints)
            item.fingerprints = {}
            item.remembered.append(survey.file(item.shard.number))
            return item

        for item, _ in _looking_ahead(map(seen, items), survey.reach):
            with self._serial.timing("screen"):
                item.findings = survey.findings()
            yield item

    def _screened(self, items: Iterator[_InFlight], screen: Screen) -> Iterator[_InFlight]:
        for item in items:
            with self._serial.timing("screen"):
                if item.resumed:
                    screen.resume(item.shard.number)
                elif item.fingerprints:
                    item.verdicts = screen(item.shard.number, item.fingerprints)
                    item.fingerprints = {}
                    item.remembered.append(screen.file(item.shard.number))
            yield item

    def _write(self, item: _InFlight) -> _InFlight:
        if not item.resumed:
            task = partial(write_shard, self._job, item.verdicts)
            item.tally, done = _persevere(self._pool, task, item.shard, item.scratch / ENTRIES, self._timeout)
            for part, suffix in self._suffixes.items():
                done.output(part).replace(shard_path(self._workspace.staging, part, item.shard.number, suffix))
            for file in filter(Path.exists, item.remembered):
                sync(file)
            self._workspace.mark_finished(item.shard, item.tally)
            shutil.rmtree(item.scratch, ignore_errors=True)
        return item


def _looking_ahead(items: Iterator[_InFlight], reach: int) -> Iterator[tuple[_InFlight, _InFlight]]:
    """Each shard, once those that begin within `reach` of its end have been taken too; and the last of them."""
    waiting: deque[_InFlight] = deque()
    for item in items:
        waiting.append(item)
        while waiting and waiting[0].shard.end + reach <= item.shard.end:
            yield waiting.popleft(), item
    for item in waiting:
        yield item, waiting[-1]


def _report_unreadable(tally: Tally, workspace: Workspace) -> None:
    if unreadable := sum(tally.tables["rejected"][reason] for reason in _UNREADABLE):
        first = _first_rejected(tally, _UNREADABLE)
        if unreadable == tally.totals["documents"]:
            workspace.forget_from(0)
            raise ClasslaWebError(f"No document could be read. The first: {first}.")
        log.warning("%s of the documents could not be read. The first: %s.", f"{unreadable:,}", first)


def nothing_kept(tally: Tally, workspace: Workspace, remedy: str) -> ClasslaWebError:
    """An empty output never replaces a good one. The rejects are not written either, so the error sums them up."""
    workspace.forget_from(0)  # or the corrected command would need --overwrite
    reasons = [
        f"  {count:,} {REASONS.get(reason, reason)}; the first: {_first_rejected(tally, [reason])}"
        for reason, count in (+tally.tables["rejected"]).most_common()
    ]
    return ClasslaWebError(f"Nothing was kept, so {workspace.folder} is left as it was. {remedy}", *reasons)


def _first_rejected(tally: Tally, reasons: Iterable[str]) -> str:
    firsts = [sample for reason in reasons for sample in tally.samples.get(FIRST + reason, ())]
    return str(min(firsts, key=lambda sample: sample[0])[1]["where"])


def _persevere(
    pool: Pool, task: Callable[[Attempt], Result], shard: Shard, source: Path, timeout: float
) -> tuple[Result, Attempt]:
    """The task's result, and the try that gave it. After a few losses, goes one document at a time to find why."""
    losses = 0
    strikes: Counter[int] = Counter()
    while True:
        folder = Path(tempfile.mkdtemp(dir=source.parent))
        attempt = Attempt(shard, source, folder, one_by_one=losses >= WHOLE_TRIES)
        pulse = _Pulse(attempt.heartbeat, timeout)
        try:
            return pool.run(partial(task, attempt), pulse.has_stopped), attempt
        except WorkerLost as loss:
            losses += 1
            log.warning("Shard %d lost its worker: %s. Trying again.", shard.number, loss)
            if attempt.one_by_one and (suspect := pulse.entry_in_hand()):
                strikes[suspect] += 1
                if strikes[suspect] == STRIKES:
                    shard.crashed[suspect] = str(loss)
            explained = sum(count for count in strikes.values() if count >= STRIKES)
            if losses - explained >= MOST_UNEXPLAINED_LOSSES or len(shard.crashed) > MOST_CRASHED_PER_SHARD:
                raise ClasslaWebError(
                    f"Workers keep failing on shard {shard.number}: {loss}. If memory ran out, lower --jobs. "
                    "The same command resumes from the finished shards."
                ) from loss


class _Pulse:
    def __init__(self, heartbeat: Path, timeout: float) -> None:
        self._heartbeat, self._timeout = heartbeat, timeout
        self._last: str | None = None
        self._changed = time.monotonic()  # by our clock: a cluster's clocks differ

    def _read(self) -> str | None:
        return self._heartbeat.read_text() if self._heartbeat.exists() else None

    def entry_in_hand(self) -> int:
        return int(self._read() or 0)

    def has_stopped(self) -> bool:
        beat = self._read()
        if beat is None or beat != self._last:  # None while the task waits in a cluster's queue
            self._last, self._changed = beat, time.monotonic()
        return time.monotonic() - self._changed > self._timeout
