"""A worker process on this machine.

The ready-made pools do not fit. loky's restarts a worker that grows by 300 MB, as one that loads a model does, and the
standard library's can neither kill one hung worker nor say how it died.
"""

import gc
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

# loky's processes do not import the caller's script, so they start from notebooks and unguarded scripts too.
from loky.backend import get_context

from classla_web.run.workers import ONE_THREAD, Outcome, Task, WorkerLost, outcome_of

_starting = threading.Lock()


class LocalWorker:
    def __init__(self) -> None:
        self._process: Any = None

    def submit(self, task: Task) -> None:
        if self._process is None:
            self._start()
        with suppress(OSError):  # `poll` finds out that it died
            self._pipe.send(task)

    def _start(self) -> None:
        context = get_context("loky")
        if hasattr(signal, "pthread_sigmask"):
            # Inherited, so that Ctrl-C reaches only the main thread of the parent, even while the child starts.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with _starting:
            self._pipe, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, os.getpid()), env=ONE_THREAD, daemon=True)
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
    # The caches are millions of small objects without cycles, which the default thresholds scan all the time.
    gc.set_threshold(200_000, 50, 100)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(outcome_of(pipe.recv()))
