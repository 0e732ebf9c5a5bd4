"""A worker as one long Slurm job. Tasks and outcomes pass through files, so a build of any size queues once."""

import os
import pickle
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import submitit

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.run.workers import ONE_THREAD, Outcome, Task, WorkerLost, outcome_of
from classla_web.settings import Run

_DEFAULTS = {"job_name": "classla-web", "time": 24 * 60, "cpus_per_task": 1}
_TASK, _OUTCOME = "task", "outcome"
_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_QUEUE_CHECKS = 10
_IDLE_SECONDS = 600  # a job whose build was killed gives its node back after this


class SlurmWorker:
    def __init__(self, run: Run, scratch: Path) -> None:
        if shutil.which("sbatch") is None:
            raise ClasslaWebError("sbatch was not found. Run --executor slurm on a login node of the cluster.")
        gpu = {"gres": "gpu:1"} if run.device == "cuda" else {}
        self._parameters = {**_DEFAULTS, **gpu, **run.executor_options}
        self._scratch = scratch
        self._job: Any = None

    def submit(self, task: Task) -> None:
        if self._job is None:
            self._start()
        _post(self._mailbox / _TASK, task)

    def _start(self) -> None:
        self._mailbox = Path(tempfile.mkdtemp(prefix="slurm-", dir=self._scratch))
        executor = submitit.SlurmExecutor(self._mailbox)
        setup = [f"export {name}={value}" for name, value in ONE_THREAD.items()]
        try:
            executor.update_parameters(setup=setup, **self._parameters)
        except (TypeError, ValueError) as error:
            raise SettingsError(f"submitit refuses an --executor-option: {error}") from error
        try:
            self._job = executor.submit(_serve, self._mailbox)
        except submitit.core.utils.FailedJobError as error:
            raise ClasslaWebError(f"Slurm refuses the job: {error}. Adjust it with --executor-option.") from error
        self._checked = time.monotonic()

    def poll(self, seconds: float) -> Outcome | None:
        if (outcome := _collect(self._mailbox / _OUTCOME)) is not None:
            return outcome  # type: ignore[no-any-return]
        time.sleep(seconds)
        if time.monotonic() - self._checked > _SECONDS_BETWEEN_QUEUE_CHECKS:
            self._checked = time.monotonic()
            if not self._is_queued():
                log = self._job.paths.stderr
                last_words = log.read_text(errors="replace").strip()[-300:] if log.exists() else ""
                raise WorkerLost(f"Slurm job {self._job.job_id} ended. {last_words}".strip())
        return None

    def _is_queued(self) -> bool:
        # submitit asks `sacct`, which clusters without accounting lack.
        asked = subprocess.run(["squeue", "-h", "-j", self._job.job_id], capture_output=True, text=True, check=False)
        return bool(asked.stdout.strip()) or (asked.returncode != 0 and "Invalid job id" not in asked.stderr)

    def stop(self) -> None:
        if self._job is not None:
            # Without the signal the job lingers: submitit ignores the first, polite one.
            subprocess.run(["scancel", "--signal=KILL", self._job.job_id], capture_output=True, check=False)
            self._job = None


def _serve(mailbox: Path) -> None:
    last_work = time.monotonic()
    while mailbox.exists() and time.monotonic() - last_work < _IDLE_SECONDS:
        if (task := _collect(mailbox / _TASK)) is None:
            time.sleep(_POLL_SECONDS)
        else:
            _post(mailbox / _OUTCOME, outcome_of(task))
            last_work = time.monotonic()


def _post(path: Path, message: object) -> None:
    draft = path.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(message))
    draft.rename(path)


def _collect(path: Path) -> Any:
    # Listing the folder makes NFS forget that the file was missing a moment ago.
    if path.name not in os.listdir(path.parent):  # noqa: PTH208
        return None
    message = pickle.loads(path.read_bytes())
    path.unlink()
    return message
