"""From a trial run on the start of a crawl to the cost of the whole."""

from typing import NamedTuple

from classla_web.corpus.corpus import Corpus
from classla_web.read import Crawl
from classla_web.run.executor import worker_count
from classla_web.settings import Run

_SERIAL_STAGES = ("read", "screen")


class Estimate(NamedTuple):
    documents: int
    tokens: int
    disk_bytes: int
    seconds: float
    workers: int


def estimate(corpus: Corpus, crawl: Crawl, stage_seconds: dict[str, float], run: Run) -> Estimate | None:
    if not crawl.share_read or "parse" not in stage_seconds:
        return None
    factor, workers = 1 / crawl.share_read, worker_count(run.jobs)
    serial = sum(stage_seconds.get(stage, 0) for stage in _SERIAL_STAGES)
    parallel = sum(stage_seconds.values()) - serial - stage_seconds["load"]
    disk_bytes = sum(path.stat().st_size for path in corpus.path.glob("*/[0-9]*.gz"))
    return Estimate(
        round(corpus.counts.documents * factor),
        round(corpus.counts.tokens * factor),
        round(disk_bytes * factor),
        max(serial, (serial + parallel) / workers) * factor,
        workers,
    )
