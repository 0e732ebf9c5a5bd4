"""A worker process on this machine.

The ready-made pools do not fit. loky's restarts a worker that grows by 300 MB, as one that loads a model does, and the
standard library's can neither kill one hung worker nor say how it died.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from classla_web.run.workers import ONE_THREAD, Outcome, Task, WorkerLost, outcome_of, tune_memory

_starting = threading.Lock()


class LocalWorker:
    def __init__(self) -> None:
        self._process: Any = None
        if _can_fork():
            self._start(multiprocessing.get_context("fork").Process)

    def submit(self, task: Task) -> None:
        if self._process is None:
            # loky's processes do not import the caller's script, so notebooks and unguarded scripts can start them.
            from loky.backend import get_context

            self._start(partial(get_context("loky").Process, env=ONE_THREAD))
        with suppress(OSError):  # `poll` finds out that it died
            self._pipe.send(task)

    def _start(self, new_process: Callable[..., Any]) -> None:
        with _starting, _without_ctrl_c():
            self._pipe, theirs = multiprocessing.Pipe()
            process = new_process(target=_serve, args=(theirs, os.getpid()), daemon=True)
            process.start()
            theirs.close()
            self._process = process

    def poll(self, seconds: float) -> Outcome | None:
        try:
            return self._pipe.recv() if self._pipe.poll(seconds) else None
        except (EOFError, OSError):
            self._process.join(1)
            raise WorkerLost(f"its process ended with code {self._process.exitcode}") from None

    def stop(self) -> None:
        if self._process is not None:
            if self._process.is_alive():
                with suppress(ProcessLookupError):
                    os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            self._process.join()
            self._pipe.close()
            self._process = None


def _can_fork() -> bool:
    """A fork saves each worker its imports and their memory. It is safe only on Linux, before any thread starts."""
    threads = Path("/proc/self/task")
    return sys.platform == "linux" and "torch" not in sys.modules and len(list(threads.glob("*"))) == 1


@contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """A child inherits this, so that Ctrl-C reaches only the parent even while the child starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():  # which alone is to get it
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def follow_parent(parent: int) -> None:
    """Makes this process end with `parent`, and leave Ctrl-C to it."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _serve(pipe: Connection, parent: int) -> None:
    follow_parent(parent)
    os.environ.update(ONE_THREAD)
    gc.freeze()  # what a fork inherited stays shared, and its files are never closed from here
    tune_memory()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(outcome_of(pipe.recv()))
