"""Runs each request in a process that can be killed, and keeps slow queries out of the way of quick ones."""

import asyncio
import gc
import os
import shutil
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from classla_web.run.workers import Outcome, Task, WorkerLost
from classla_web.run.workers.local import LocalWorker

Result = TypeVar("Result")

SLOW_SECONDS = 1.0  # a query that has run this long gives up its slot and its priority
MAX_SLOW = 6
MAX_WAITING = 500
_PATIENCE_SECONDS = 3 * SLOW_SECONDS  # for a place among the slow ones
_NICER_BY = 10
_POLL_SECONDS = 0.05


class Unanswered(Exception):
    def __init__(self, status: int, title: str, message: str) -> None:
        super().__init__(message)
        self.status, self.title = status, title


class _Worker:
    def __init__(self, scratch: Path, prepare: Task) -> None:
        self._process, self._scratch, self._prepare = LocalWorker(), scratch, prepare
        self._unfinished = 0

    def submit(self, task: Task) -> None:
        self._process.submit(partial(_run_politely, task, self._scratch))
        self._unfinished += 1

    def poll(self) -> Outcome | None:
        """Of the latest task."""
        outcome = self._process.poll(_POLL_SECONDS)
        self._unfinished -= outcome is not None
        return None if self._unfinished else outcome

    def warm_up(self) -> None:
        self.submit(self._prepare)
        self.submit(gc.freeze)  # so that collections pass over the modules

    def stop(self) -> None:
        self._process.stop()
        self._unfinished = 0
        shutil.rmtree(self._scratch, ignore_errors=True)


def _run_politely(task: Task, scratch: Path) -> Any:
    """Runs in the worker. A priority cannot be raised again, but on Linux it belongs to a thread, which can be new."""
    gc.collect()  # a worker seldom does by itself, and a changed corpus's old index hangs in a reference cycle
    scratch.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(scratch)  # where the server finds what a killed query leaves
    with ThreadPoolExecutor(1) as thread:
        thread_id, result = thread.submit(threading.get_native_id).result(), thread.submit(task)
        if not wait([result], SLOW_SECONDS).done and sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, thread_id, os.nice(0) + _NICER_BY)
        return result.result()


class Workers:
    """Only the server's event loop calls `run`, so its counts need no lock."""

    def __init__(self, cores: int, time_limit: float, prepare: Task) -> None:
        self.time_limit = time_limit
        slots = cores + 1  # so that a slow query's first second holds up nobody
        self._scratch = tempfile.TemporaryDirectory(prefix="classla-web-", ignore_cleanup_errors=True)
        self._all = [_Worker(Path(self._scratch.name, str(number)), prepare) for number in range(slots + MAX_SLOW)]
        self._idle = deque(self._all)  # the warmest is last
        self._slots = asyncio.Semaphore(slots)
        self._threads = ThreadPoolExecutor(len(self._all))
        self._slow = self._waiting = 0
        self._is_stopping = False
        for worker in self._all[-slots:]:
            worker.warm_up()

    async def run(self, task: Callable[[], Result], is_abandoned: Callable[[], bool]) -> Result:
        """Raises Unanswered."""
        deadline = time.monotonic() + self.time_limit
        if self._waiting >= MAX_WAITING:
            raise _busy()
        self._waiting += 1
        await self._slots.acquire()
        self._waiting -= 1
        worker, started, is_slow, needs_killing = self._idle.pop(), time.monotonic(), False, False
        try:
            self._check(deadline, is_abandoned())
            needs_killing = True
            await self._in_thread(partial(worker.submit, task))
            while (outcome := await self._in_thread(worker.poll)) is None:
                seconds = time.monotonic() - started
                # To finish a quick query costs less than to start a new process.
                self._check(deadline, seconds > SLOW_SECONDS and is_abandoned())
                if not is_slow and seconds > SLOW_SECONDS and self._slow < MAX_SLOW:
                    is_slow, self._slow = True, self._slow + 1
                    self._slots.release()
                if not is_slow and seconds > _PATIENCE_SECONDS:
                    raise _busy()
            needs_killing = False
            if outcome[1] is not None:
                raise outcome[1]
            return outcome[0]  # type: ignore[no-any-return]
        except WorkerLost as error:
            raise Unanswered(503, "The query failed", f"It was stopped because {error}. Try a narrower one.") from None
        finally:
            if needs_killing:
                await self._in_thread(worker.stop)
                if not self._is_stopping:
                    await self._in_thread(worker.warm_up)
            (self._idle.appendleft if needs_killing else self._idle.append)(worker)
            self._slow -= is_slow
            if not is_slow:
                self._slots.release()

    def _check(self, deadline: float, is_abandoned: bool) -> None:
        if is_abandoned or self._is_stopping:
            raise Unanswered(503, "The query was stopped", "The server is shutting down, or the query was cancelled.")
        if time.monotonic() > deadline:
            raise Unanswered(
                503,
                "The query took too long",
                f"It was stopped at this server's limit of {self.time_limit:g} seconds. Make it narrower: name a word, "
                "bound its gaps as in []{0,5}, or choose fewer texts. The command line has no limit.",
            )

    async def _in_thread(self, function: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._threads.submit(function))

    def stop_queries(self) -> None:
        self._is_stopping = True

    def close(self) -> None:
        self._threads.shutdown()
        for worker in self._all:
            worker.stop()
        self._scratch.cleanup()


def _busy() -> Unanswered:
    return Unanswered(503, "The server is busy", "Too many slow queries are running. Try again in a minute.")
