"""Keeps several workers busy. Each is looked after by a thread, so handling its failure is plain code."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from classla_web.run.workers import Task, Worker, WorkerLost

Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1
_ITEMS_AHEAD_PER_WORKER = 2


class Pool:
    def __init__(self, new_worker: Callable[[], Worker], size: int) -> None:
        self._workers = [new_worker() for _ in range(size)]
        # Last in, first out: a small job reuses a warm worker rather than start another.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)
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
