"""Chooses the workers for a run."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from classla_web.errors import ClasslaWebError, needing_extra
from classla_web.run.workers import Worker, WorkerLost
from classla_web.run.workers.pool import Pool
from classla_web.settings import Run, check_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(jobs: int | None) -> int:
    if jobs is None:
        import loky

        return int(loky.cpu_count())  # respects a container's or a cluster job's share
    check_jobs(jobs)
    return jobs


@contextmanager
def open_pool(run: Run, scratch: Path) -> Iterator[Pool]:
    """`scratch` is a folder that the workers can reach too."""
    if run.executor == "ray":
        with needing_extra("ray", "--executor ray"):
            from classla_web.run.workers.ray import ray_workers
        with ray_workers(run) as (new_worker, room), closing(Pool(new_worker, run.jobs or room)) as pool:
            yield pool
    elif run.executor == "slurm":
        with needing_extra("slurm", "--executor slurm"):
            from classla_web.run.workers.slurm import SlurmWorker
        with closing(Pool(partial(SlurmWorker, run, scratch), worker_count(run.jobs))) as pool:
            yield pool
    else:
        with closing(Pool(_local_worker, worker_count(run.jobs))) as pool:
            yield pool


def in_order(function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Generator[Result, None, None]:
    """Like `map`, on this machine's cores. A single item or worker starts no process."""
    items = iter(items)
    first = list(islice(items, min(workers, 2)))
    if len(first) < 2:
        yield from (function(item) for item in chain(first, items))
        return
    with closing(Pool(_local_worker, workers)) as pool:
        try:
            yield from pool.in_order(lambda item: pool.run(partial(function, item)), chain(first, items))
        except WorkerLost as error:
            raise ClasslaWebError(f"A worker failed: {error}. If memory ran out, try fewer --jobs.") from error


def _local_worker() -> Worker:
    from classla_web.run.workers.local import LocalWorker

    return LocalWorker()
