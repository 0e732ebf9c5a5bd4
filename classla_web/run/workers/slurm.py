"""Workers as long Slurm jobs, so that a build of any size queues once.

Tasks wait as files in one folder, and whichever job is running takes the oldest by renaming it. A job in the queue so
holds nothing up.
"""

import logging
import os
import pickle
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import submitit

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.run.workers import ONE_THREAD, Outcome, Task, Worker, WorkerLost, outcome_of
from classla_web.settings import Run

log = logging.getLogger(__name__)

_DEFAULTS = {"job_name": "classla-web", "cpus_per_task": 1}
_DEFAULT_MINUTES = 24 * 60
_WAITING, _TAKEN, _DONE, _STARTED = "waiting", "taken", "done", "started"
_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_QUEUE_CHECKS = 10
_IDLE_SECONDS = 600  # a job whose build was killed gives its node back after this
_MOST_FAILED_STARTS = 3
_AT_WORK = ("RUNNING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING")
# The reasons for waiting that no time removes.
_HOPELESS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|(QOS|Assoc)Max\w*Per(Job|Node)\w*|MaxMemPerLimit|BadConstraints"
    r"|DependencyNeverSatisfied|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
)


def _default_minutes(partition: object) -> int:
    """A day, or the limit of the partition. A star marks the default one."""
    listed = subprocess.run(["sinfo", "--noheader", "--format=%P %l"], capture_output=True, text=True, check=False)
    limits = [_DEFAULT_MINUTES]
    # A limit of days has a hyphen, and does not match.
    for name, star, hours, minutes in re.findall(r"(?m)^(\S+?)(\*?) (?:(\d+):)?(\d+):\d+$", listed.stdout):
        if name in str(partition).split(",") if partition else star:
            limits.append(int(hours or 0) * 60 + int(minutes))
    return min(limits)


class _State(NamedTuple):
    name: str
    restarts: str
    reason: str


class _Jobs:
    """As many jobs as there are tasks in hand. The pool's threads share it."""

    def __init__(self, run: Run, folder: Path) -> None:
        self._folder = folder
        for part in (_WAITING, _TAKEN, _DONE, _STARTED):
            (folder / part).mkdir()
        self._executor = submitit.SlurmExecutor(folder)
        parameters: dict[str, Any] = (
            _DEFAULTS | ({"gres": "gpu:1"} if run.device == "cuda" else {}) | dict(run.executor_options)
        )
        if "time" not in parameters:
            parameters["time"] = _default_minutes(parameters.get("partition"))
        setup = [f"export {name}={value}" for name, value in ONE_THREAD.items()]
        try:
            self._executor.update_parameters(setup=setup, **parameters)
        except (TypeError, ValueError) as error:
            raise SettingsError(f"submitit refuses an --executor-option: {error}") from error
        self._lock, self._numbers = threading.Lock(), count()
        self._jobs: dict[str, Any] = {}
        self._in_hand: dict[str, str] = {}  # by task: how it was lost, if it was
        self._reported: set[str] = set()
        self._last_reasons: set[str] = set()
        self._failure: ClasslaWebError | None = None
        self._failed_starts, self._checked = 0, time.monotonic()

    def post(self, task: Task) -> str:
        with self._lock:
            name = f"{next(self._numbers):012}"
            _post(self._folder / _WAITING / name, task)
            self._in_hand[name] = ""
            self._submit_missing()
        return name

    def outcome(self, task: str) -> Outcome | None:
        with self._lock:
            if time.monotonic() - self._checked > _SECONDS_BETWEEN_QUEUE_CHECKS:
                self._check_queue()
                self._checked = time.monotonic()
            loss = self._in_hand[task]
        if task in _names_in(self._folder / _DONE):
            outcome: Outcome = pickle.loads((self._folder / _DONE / task).read_bytes())
            (self._folder / _DONE / task).unlink()
            with self._lock:
                self._failed_starts = 0
                del self._in_hand[task]
            return outcome
        if self._failure or loss:
            raise self._failure or WorkerLost(loss)
        return None

    def give_up(self, task: str) -> None:
        """Ends the job that still works on it."""
        with self._lock:
            is_lost = self._in_hand.pop(task)
            (self._folder / _WAITING / task).unlink(missing_ok=True)
            for path in (self._folder / _TAKEN).glob(f"{task}.*"):
                path.unlink(missing_ok=True)
                if not is_lost:
                    self.cancel([path.name.split(".")[1]])

    def cancel(self, jobs: list[str] | None = None) -> None:
        if chosen := list(self._jobs) if jobs is None else jobs:
            subprocess.run(["scancel", *chosen], capture_output=True, check=False)
        for job in chosen:
            self._jobs.pop(job, None)

    def _submit_missing(self) -> None:
        while len(self._jobs) < len(self._in_hand) and not self._failure:
            try:
                job = self._executor.submit(_serve, self._folder)
            except submitit.core.utils.FailedJobError as error:
                cause = " ".join(str(error).split())
                if not self._jobs:
                    raise ClasslaWebError(
                        f"Slurm refuses the job: {cause}. Adjust it with --executor-option."
                    ) from error
                self._report(f"Slurm refuses further jobs, so {len(self._jobs)} do the work: {cause}")
                return
            self._jobs[job.job_id] = job

    def _check_queue(self) -> None:
        # Listed first: a job that holds one of these was running before the queue is read.
        taken = [name.split(".") for name in _names_in(self._folder / _TAKEN)]
        if (states := self._states()) is None:
            return
        for task, job, restarts in taken:
            state = states.get(job)
            if self._in_hand.get(task) == "" and not (state and state.name in _AT_WORK and state.restarts == restarts):
                is_requeued = state and (state.name == "PENDING" or state.restarts != restarts)
                self._in_hand[task] = f"Slurm job {job} was requeued" if is_requeued else self._last_words(job)
        is_any_running = any(state.name in _AT_WORK for state in states.values())
        for job in self._jobs.keys() - states.keys():
            self._failed_starts += job not in _names_in(self._folder / _STARTED)
            if self._failed_starts >= _MOST_FAILED_STARTS and not is_any_running:
                self._failure = ClasslaWebError(
                    *f"Jobs end before they take any work. {self._last_words(job)}".splitlines(),
                    "Check that the nodes see this Python environment and the output folder at the same paths.",
                )
            del self._jobs[job]
        reasons = {state.reason for state in states.values() if state.name == "PENDING"} - {"None"}
        for reason in reasons:
            if is_any_running or not _HOPELESS.match(reason):
                self._report(f"Some Slurm jobs wait in the queue ({reason}). Those that run take all the work.")
            elif reason in self._last_reasons:  # Slurm's first reason may not be its last
                self._failure = ClasslaWebError(
                    f"Slurm will never start the jobs ({reason}). Ask for less or for another partition, "
                    "such as with --executor-option time=MINUTES or partition=NAME."
                )
        self._last_reasons = reasons
        self._submit_missing()

    def _states(self) -> dict[str, _State] | None:
        """None if Slurm does not answer. submitit would ask `sacct`, which clusters without accounting lack."""
        if not self._jobs:
            return {}
        columns = "JobID:30,State:30,RestartCnt:10,Reason:200"
        command = ["squeue", "--noheader", "--Format", columns, "--jobs", ",".join(self._jobs)]
        asked = subprocess.run(command, capture_output=True, text=True, check=False)
        if asked.returncode and "Invalid job id" not in asked.stderr:
            return None
        rows = (line.strip().split(maxsplit=3) for line in asked.stdout.splitlines())
        return {job: _State(*state) for job, *state in rows}

    def _last_words(self, job: str) -> str:
        errors = self._jobs[job].paths.stderr if job in self._jobs else None
        words = errors.read_text(errors="replace").strip()[-300:] if errors and errors.exists() else ""
        return f"Slurm job {job} ended. {words}".strip()

    def _report(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            log.warning("%s", message)


class SlurmWorker:
    """A place for one task. No job belongs to it."""

    def __init__(self, jobs: _Jobs) -> None:
        self._jobs, self._task = jobs, ""

    def submit(self, task: Task) -> None:
        self._task = self._jobs.post(task)

    def poll(self, seconds: float) -> Outcome | None:
        if (outcome := self._jobs.outcome(self._task)) is None:
            time.sleep(seconds)
        else:
            self._task = ""
        return outcome

    def stop(self) -> None:
        if self._task:
            self._jobs.give_up(self._task)
            self._task = ""


@contextmanager
def slurm_workers(run: Run, scratch: Path) -> Iterator[Callable[[], Worker]]:
    if shutil.which("sbatch") is None:
        raise ClasslaWebError("sbatch was not found. Run --executor slurm on a login node of the cluster.")
    jobs = _Jobs(run, Path(tempfile.mkdtemp(prefix="slurm-", dir=scratch)).absolute())
    try:
        yield partial(SlurmWorker, jobs)
    finally:
        jobs.cancel()


def _serve(folder: Path) -> None:
    job, restarts = os.environ["SLURM_JOB_ID"], os.environ.get("SLURM_RESTART_COUNT", "0")
    if not os.environ.keys() & {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"}:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # what it says came from the login node
    # In place of submitit's handlers, which ignore a cancellation, and raise inside a task when time runs short.
    is_short_of_time = threading.Event()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGUSR2, lambda *_: is_short_of_time.set())
    (folder / _STARTED / job).touch()
    last_work, has_worked = time.monotonic(), False
    with suppress(FileNotFoundError):  # the build is over
        while time.monotonic() - last_work < _IDLE_SECONDS and not (has_worked and is_short_of_time.is_set()):
            for name in _names_in(folder / _WAITING):
                with suppress(FileNotFoundError):  # another job was first
                    taken = (folder / _WAITING / name).rename(folder / _TAKEN / f"{name}.{job}.{restarts}")
                    break
            else:
                time.sleep(_POLL_SECONDS)
                continue
            _post(folder / _DONE / name, outcome_of(partial(_run_pickled, taken)))
            taken.unlink(missing_ok=True)
            last_work, has_worked = time.monotonic(), True


def _run_pickled(path: Path) -> Any:
    return pickle.loads(path.read_bytes())()


def _post(path: Path, message: object) -> None:
    draft = path.with_name(f".{path.name}")
    draft.write_bytes(pickle.dumps(message))
    draft.rename(path)


def _names_in(folder: Path) -> list[str]:
    """Listing the folder also makes NFS forget that a file was missing a moment ago."""
    return sorted(path.name for path in folder.iterdir() if path.name[0] != ".")
