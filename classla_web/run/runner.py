"""Feeds a crawl's shards through a job's two tasks, with the screen between them."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from classla_web.corpus.manifest import FORMAT_VERSION, REJECTED, REJECTED_SUFFIX, shard_path
from classla_web.errors import ClasslaWebError
from classla_web.read import Crawl
from classla_web.read.record import UNREADABLE
from classla_web.run.executor import open_pool
from classla_web.run.job import Fingerprints, Job, Screen, Verdict
from classla_web.run.progress import Progress
from classla_web.run.retries import persevere
from classla_web.run.shards import Shard, shards
from classla_web.run.tally import Tally
from classla_web.run.tasks import ENTRIES, RECORDS, prepare_shard, write_shard
from classla_web.run.workers.pool import Pool
from classla_web.run.workspace import Workspace
from classla_web.settings import Run

log = logging.getLogger(__name__)


@dataclass
class Outcome:
    tally: Tally = field(default_factory=Tally)
    shards: int = 0
    resumed_tokens: int = 0


@dataclass
class _InFlight:
    shard: Shard
    bytes_read: int
    scratch: Path
    tally: Tally | None = None  # set once it is finished, in this run or an earlier one
    resumed: bool = False
    fingerprints: Fingerprints = field(default_factory=dict)
    verdicts: dict[int, Verdict] = field(default_factory=dict)


def identity_of(crawl: Crawl, settings: dict[str, Any], models: dict[str, Any], tools: list[str]) -> dict[str, Any]:
    """All that decides the output, but for the content of the input, which is checked shard by shard."""
    return {
        "format_version": FORMAT_VERSION,
        "settings": settings,
        "tools": {tool: version(tool) for tool in ("classla-web", *tools)},
        "models": models,
        "input size": crawl.sizes,
        "limit": crawl.limit,
    }


def manifest_of(identity: dict[str, Any], crawl: Crawl, outcome: Outcome, counts: dict[str, Any]) -> dict[str, Any]:
    described = {key: value for key, value in identity.items() if key != "input size"}
    return {**described, "inputs": crawl.summary, "shards": outcome.shards, "counts": counts}


def run_shards(
    job: Job,
    crawl: Crawl,
    workspace: Workspace,
    run: Run,
    screen: Screen | None = None,
    watch: Callable[[Tally], None] | None = None,
) -> Outcome:
    """Writes every shard's files under `workspace.staging`. `watch` sees the running total after each shard."""
    outcome = Outcome()
    with (
        open_pool(run, workspace.scratch) as pool,
        closing(Progress(crawl.total_bytes, "tokens", run.progress)) as progress,
    ):
        for done in _Flow(job, workspace, pool, run.worker_timeout, outcome.tally).finished(crawl, screen):
            assert done.tally is not None
            outcome.tally.add(done.tally)
            outcome.shards += 1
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
            (workspace.staging / part).mkdir(exist_ok=True)

    def finished(self, crawl: Crawl, screen: Screen | None) -> Iterator[_InFlight]:
        prepared = self._pool.in_order(self._prepare, self._cut(crawl))
        return self._pool.in_order(self._write, prepared if screen is None else self._screened(prepared, screen))

    def _cut(self, crawl: Crawl) -> Iterator[_InFlight]:
        remaining = shards(crawl)
        while True:
            with self._serial.timing("read"):
                if (following := next(remaining, None)) is None:
                    return
                shard, records = following
                item = _InFlight(shard, crawl.bytes_read, self._workspace.scratch / str(shard.number))
                if earlier := self._workspace.finished(shard):
                    (item.tally, item.fingerprints), item.resumed = earlier, True
                else:
                    item.scratch.mkdir()
                    (item.scratch / RECORDS).write_bytes(records)
            yield item

    def _prepare(self, item: _InFlight) -> _InFlight:
        if not item.resumed:
            task = partial(prepare_shard, self._job)
            item.fingerprints, folder = persevere(self._pool, task, item.shard, item.scratch / RECORDS, self._timeout)
            (folder / ENTRIES).rename(item.scratch / ENTRIES)
        return item

    def _screened(self, items: Iterator[_InFlight], screen: Screen) -> Iterator[_InFlight]:
        for item in items:
            with self._serial.timing("screen"):
                item.verdicts = screen(item.fingerprints) if item.fingerprints else {}
            yield item

    def _write(self, item: _InFlight) -> _InFlight:
        if not item.resumed:
            task = partial(write_shard, self._job, item.verdicts)
            item.tally, folder = persevere(self._pool, task, item.shard, item.scratch / ENTRIES, self._timeout)
            for part, suffix in self._suffixes.items():
                (folder / part).replace(shard_path(self._workspace.staging, part, item.shard.number, suffix))
            self._workspace.mark_finished(item.shard, item.tally, item.fingerprints)
            shutil.rmtree(item.scratch, ignore_errors=True)
        return item


def _report_unreadable(tally: Tally, workspace: Workspace) -> None:
    if unreadable := sum(tally.tables["rejected"][reason] for reason in UNREADABLE):
        first = tally.samples.pop("unreadable")[0][1]["where"]
        if unreadable == tally.totals["documents"]:
            workspace.forget_from(0)
            raise ClasslaWebError(f"No document could be read. The first: {first}.")
        log.warning("%s of the documents could not be read. The first: %s.", f"{unreadable:,}", first)
