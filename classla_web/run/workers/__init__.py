"""Workers on this machine, on Ray or under Slurm. They run functions, and know nothing of shards or stages."""

import traceback
from collections.abc import Callable
from typing import Any, Protocol

from classla_web.errors import ClasslaWebError

Task = Callable[[], Any]
Outcome = tuple[Any, Exception | None]

# Cores are shared out by process, so no library may start threads of its own.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerLost(Exception):
    """A task ended without a result, and not for a reason that the user was told: it may work another time."""


class Worker(Protocol):
    """Runs one task at a time. It starts with its first task, and again after `stop`."""

    def submit(self, task: Task) -> None: ...

    def poll(self, seconds: float) -> Outcome | None:
        """The task's outcome, or None if it takes longer than `seconds`. Raises WorkerLost."""

    def stop(self) -> None: ...


def outcome_of(task: Task) -> Outcome:
    """Runs in the worker. Only errors that are sure to survive pickling go back as they are."""
    try:
        return task(), None
    except (ClasslaWebError, OSError) as error:
        return None, error
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return None, WorkerLost(f"{type(error).__name__} in {place.name}, line {place.lineno}: {error}"[:500])
