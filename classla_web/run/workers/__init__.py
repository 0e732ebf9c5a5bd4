"""Workers on this machine, on Ray or under Slurm. They run functions, and know nothing of shards or stages."""

import gc
import traceback
from collections.abc import Callable
from typing import Any, Protocol

from classla_web.errors import ClasslaWebError

Task = Callable[[], Any]
Outcome = tuple[Any, Exception | None]

# Cores are shared out by process, so no library may start threads of its own.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerLost(Exception):
    """A worker died, hung or ran out of memory. The task may work another time."""


class WorkerBug(Exception):
    """The code failed in a worker. The message holds the traceback from there."""


class Worker(Protocol):
    """Runs one task at a time. It starts with its first task, and again after `stop`."""

    def submit(self, task: Task) -> None: ...

    def poll(self, seconds: float) -> Outcome | None:
        """The task's outcome, or None if it takes longer than `seconds`. Raises WorkerLost."""

    def stop(self) -> None: ...


def tune_memory() -> None:
    """For a process of our own, and never for a caller's."""
    # Modules and caches are many small objects without cycles, which the default thresholds scan all the time.
    gc.set_threshold(200_000, 50, 100)
    # Once glibc has seen so large a block freed, it keeps each batch's arrays for the next rather than map them anew.
    bytes(30 << 20)


def outcome_of(task: Task) -> Outcome:
    """Runs in the worker. Only errors that are sure to survive pickling go back as they are."""
    try:
        return task(), None
    except (ClasslaWebError, OSError) as error:
        return None, error
    except MemoryError:
        return None, WorkerLost("it ran out of memory")
    except Exception:
        return None, WorkerBug(f"This is a bug in classla-web, not in your input.\n\n{traceback.format_exc()}")
