"""Runs a function over a stream on this machine's cores. It knows nothing of the stages."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from itertools import chain, islice
from typing import TypeVar

from classla_web.errors import ClasslaWebError, SettingsError

Task = TypeVar("Task")
Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_TASKS_AHEAD_PER_WORKER = 2


def worker_count(jobs: int | None) -> int:
    if jobs is None:
        import loky

        return int(loky.cpu_count())  # respects a container's or a cluster job's share
    if jobs < 1:
        raise SettingsError(f"jobs cannot be {jobs}. Give 1 or more, or leave it out to use all cores.")
    return jobs


def in_order(
    function: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Generator[Result, None, None]:
    """Like `map`. Only a few tasks per worker are read ahead, and a single task starts no process."""
    tasks = iter(tasks)
    first = list(islice(tasks, workers))
    workers, tasks = len(first), chain(iter(first), tasks)
    del first
    if workers < 2:
        yield from map(function, tasks)
        return

    # loky's workers do not import the caller's script, so they start from notebooks and unguarded scripts too.
    import loky

    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) >= _TASKS_AHEAD_PER_WORKER * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor as error:
        raise ClasslaWebError(
            "A worker process died, perhaps for lack of memory. Try fewer --jobs."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=exit_when_orphaned, daemon=True).start()
