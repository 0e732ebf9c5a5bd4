"""Cuts work into batches, chooses the workers for a run, and keeps them busy."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from classla_web.errors import ClasslaWebError, needing_extra
from classla_web.run.workers import Task, Worker, WorkerLost
from classla_web.settings import Run, check_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_CHARS = 1 << 18  # about 40,000 tokens: enough to work in arrays, little enough to keep memory low
_POLL_SECONDS = 0.1
_ITEMS_AHEAD_PER_WORKER = 2


def batches(items: Iterable[Item], size_of: Callable[[Item], int], sizes: Iterator[int]) -> Iterator[list[Item]]:
    """A list is closed as soon as it reaches the next of `sizes`. So the cuts never depend on the number of workers."""
    batch: list[Item] = []
    room = next(sizes)
    for item in items:
        batch.append(item)
        room -= size_of(item)
        if room <= 0:
            yield batch
            batch, room = [], next(sizes)
    if batch:
        yield batch


class Pool:
    """Each task is looked after by a thread, so handling a failure is plain code."""

    def __init__(self, new_worker: Callable[[], Worker], size: int) -> None:
        self._workers = [new_worker() for _ in range(size)]
        # Last in, first out: a small job reuses a warm worker rather than start another.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(2 * size)  # so that no worker waits while a thread stores its result
        self._closing = threading.Event()

    def in_order(self, handle: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, reading a few items ahead. `handle` runs in a thread and does its work through `run`."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._threads.submit(handle, item))
            while pending and (len(pending) >= _ITEMS_AHEAD_PER_WORKER * len(self._workers) or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def run(self, task: Task, is_stuck: Callable[[], bool] = bool) -> Any:
        worker = self._idle.get()
        try:
            if self._closing.is_set():
                raise CancelledError
            worker.submit(task)
            while (outcome := worker.poll(_POLL_SECONDS)) is None:
                if self._closing.is_set():
                    raise CancelledError
                if is_stuck():
                    raise WorkerLost("it stopped making progress")
            result, error = outcome
            if error is not None:
                raise error
            return result
        except WorkerLost:
            worker.stop()
            if self._closing.is_set():
                raise CancelledError from None
            raise
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._closing.set()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.stop()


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
            from classla_web.run.workers.slurm import slurm_workers
        with slurm_workers(run, scratch) as new_worker, closing(Pool(new_worker, worker_count(run.jobs))) as pool:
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
