"""Workers as actors on a Ray cluster: the one that RAY_ADDRESS names, or the one running on this machine."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import ray

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.run.workers import ONE_THREAD, Outcome, Task, Worker, WorkerLost, outcome_of
from classla_web.settings import Run


class _Actor:
    def __init__(self) -> None:
        # Ray leaves all of a node's GPUs visible to an actor that asked for none.
        if not ray.get_runtime_context().get_accelerator_ids().get("GPU"):
            os.environ["CUDA_VISIBLE_DEVICES"] = ""

    def run(self, task: Task) -> Outcome:
        return outcome_of(task)


class RayWorker:
    def __init__(self, actor_class: Any) -> None:
        self._actor_class = actor_class
        self._actor: Any = None

    def submit(self, task: Task) -> None:
        self._actor = self._actor or self._actor_class.remote()
        self._outcome = self._actor.run.remote(task)

    def poll(self, seconds: float) -> Outcome | None:
        try:
            outcome: Outcome = ray.get(self._outcome, timeout=seconds)
        except ray.exceptions.GetTimeoutError:
            return None
        except ray.exceptions.RayError as error:
            raise WorkerLost(f"Ray reports {type(error).__name__}: {str(error).splitlines()[-1]}") from None
        return outcome

    def stop(self) -> None:
        if self._actor is not None:
            ray.kill(self._actor)
            self._actor = None


@contextmanager
def ray_workers(run: Run) -> Iterator[tuple[Callable[[], Worker], int]]:
    """A maker of workers, and how many of them the cluster has room for."""
    options = {"num_cpus": 1, "num_gpus": int(run.device == "cuda"), **run.executor_options}
    try:
        actor_class = ray.remote(_Actor).options(runtime_env={"env_vars": ONE_THREAD}, **options)
    except (TypeError, ValueError) as error:
        raise SettingsError(f"Ray refuses an --executor-option: {error}") from error
    connects = not ray.is_initialized()
    if connects:
        try:
            ray.init(address="auto", logging_level=logging.ERROR, log_to_driver=False)
        except ConnectionError as error:
            raise ClasslaWebError("No Ray cluster was found. Run `ray start --head`, or set RAY_ADDRESS.") from error
    try:
        needs = {"CPU": options["num_cpus"] or 1, "GPU": options["num_gpus"]}
        room = sum(
            min(int(node["Resources"].get(resource, 0) / need) for resource, need in needs.items() if need)
            for node in ray.nodes()
            if node["Alive"]
        )
        # A worker keeps its share for the whole build, so one too many would wait for ever.
        if not room or (run.jobs or 0) > room:
            raise ClasslaWebError(f"The Ray cluster has room for {room} such workers. Add nodes, or ask for less.")
        yield partial(RayWorker, actor_class), room
    finally:
        if connects:
            ray.shutdown()
