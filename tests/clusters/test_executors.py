"""Real Ray and Slurm on this machine. `make test-clusters` starts Slurm."""

import os
import re
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from crawls import bulgarian, doc, files_of, many_docs, run, saved
from faulty_jobs import FaultyJob

import classla_web
from classla_web.build import building as build_module
from classla_web.run.executor import open_pool
from classla_web.run.workers import WorkerLost, slurm
from classla_web.settings import Run

pytestmark = pytest.mark.skipif("LOOPBACK_ONLY" not in os.environ, reason="run these with `make test-clusters`")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    crawl = saved(
        folder / "crawl.xml",
        many_docs(1200) + many_docs(20) + doc(bulgarian("last"), title="write: hang", url=folder / "hanging"),
    )
    classla_web.build(crawl, folder / "c", lang="bg", jobs=1)
    return crawl, files_of(folder / "c")


@pytest.fixture(scope="module")
def ray_cluster():
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    os.environ["CUDA_VISIBLE_DEVICES"] = "3"  # as on a node whose administrator chose the cards
    import ray  # it reads those on import

    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=1,  # Ray takes our word for it
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        object_store_memory=10**8,
    )
    yield ray
    ray.shutdown()
    del os.environ["CUDA_VISIBLE_DEVICES"]


def slurm_jobs(*options):
    return subprocess.run(
        ["squeue", "-h", "-o", "%i", *options], capture_output=True, text=True, check=True
    ).stdout.split()


def test_ray_gives_the_same_bytes(tmp_path, local, ray_cluster):
    crawl, expected = local
    assert run("build", crawl, "--lang", "bg", "-o", tmp_path / "c", "--executor", "ray").exit_code == 0
    assert files_of(tmp_path / "c") == expected


def test_ray_refuses_workers_that_would_wait_for_ever(tmp_path, local, ray_cluster):
    result = run(
        "build", local[0], "--lang", "bg", "-o", tmp_path / "c", "--executor", "ray", "--executor-option", "num_gpus=2"
    )
    assert result.exit_code == 1
    assert "room for 0" in result.stderr


def test_slurm_gives_the_same_bytes_though_a_job_is_pre_empted(tmp_path, local, caplog, monkeypatch):
    crawl, expected = local
    monkeypatch.setattr(build_module, "CorpusJob", FaultyJob)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))

    def pre_empt():
        for _ in range(6000):
            if crawl.with_name("hanging").exists():
                subprocess.run(["scancel", "--signal=KILL", *slurm_jobs()], check=True)
                return
            time.sleep(0.02)

    saboteur = threading.Thread(target=pre_empt)
    saboteur.start()
    classla_web.build(crawl, tmp_path / "c", lang="bg", executor="slurm", jobs=2, executor_options={"time": 20})
    saboteur.join()
    assert "lost its worker: Slurm job" in caplog.text
    assert files_of(tmp_path / "c") == expected
    assert not slurm_jobs("--states=PENDING,RUNNING")


@pytest.mark.parametrize(("gpus", "visible"), [(0, ""), (1, "3")])
def test_a_ray_worker_sees_only_the_gpu_it_was_granted(tmp_path, ray_cluster, gpus, visible):
    with open_pool(Run(executor="ray", jobs=1, executor_options={"num_gpus": gpus}), tmp_path) as pool:
        assert pool.run(partial(os.getenv, "CUDA_VISIBLE_DEVICES")) == visible


@pytest.fixture(autouse=True)
def frequent_checks(monkeypatch):
    monkeypatch.setattr(slurm, "_SECONDS_BETWEEN_QUEUE_CHECKS", 0.5)


def slurm_pool(folder, jobs, **options):
    return open_pool(Run(executor="slurm", jobs=jobs, executor_options=options), folder)


def test_a_slurm_worker_without_a_grant_sees_no_gpu_and_the_default_time_fits_the_partition(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with slurm_pool(tmp_path, 1) as pool:
        assert pool.run(partial(os.getenv, "CUDA_VISIBLE_DEVICES")) == ""


def test_a_job_over_the_partitions_time_limit_is_an_error(tmp_path, local):
    options = ["--executor", "slurm", "--executor-option", "time=600"]
    result = run("build", local[0], "--lang", "bg", "-o", tmp_path / "c", *options)
    assert result.exit_code == 1
    assert re.search(r"never start the jobs \(Partition(TimeLimit|Config)\).*time=MINUTES", result.stderr)
    assert not slurm_jobs("--states=PENDING,RUNNING")


def test_running_jobs_do_the_work_of_those_in_the_queue(tmp_path, caplog):
    """The node has room for two."""
    command = ["sh", "-c", "sleep 1; echo $SLURM_JOB_ID"]
    with slurm_pool(tmp_path, 5) as pool:
        jobs = list(pool.in_order(lambda _: pool.run(partial(subprocess.check_output, command)), range(10)))
    assert len(jobs) == 10
    assert len(set(jobs)) <= 2
    assert re.search(r"wait in the queue \((Resources|Priority)\)", caplog.text)
    assert not slurm_jobs("--states=PENDING,RUNNING")


def test_the_task_of_a_requeued_job_is_given_back(tmp_path):
    with slurm_pool(tmp_path, 1) as pool:
        with pytest.raises(WorkerLost, match="was requeued"):
            pool.run(partial(exec, "import os, time; os.system('scontrol requeue $SLURM_JOB_ID'); time.sleep(60)"))
        subprocess.run(["scontrol", "update", f"JobId={slurm_jobs()[-1]}", "StartTime=now"], check=False)
        assert pool.run(partial(int, "7")) == 7


def test_a_job_that_is_short_of_time_finishes_its_task_and_is_replaced(tmp_path):
    command = ["sh", "-c", "kill -USR2 $PPID; sleep 0.5; echo $SLURM_JOB_ID"]
    with slurm_pool(tmp_path, 1) as pool:
        first, second = (pool.run(partial(subprocess.check_output, command)) for _ in range(2))
    assert first != second


def test_jobs_that_cannot_start_are_not_submitted_for_ever(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    with slurm_pool(tmp_path, 3) as pool, pytest.raises(classla_web.ClasslaWebError, match="before they take any work"):
        list(pool.in_order(lambda _: pool.run(int), range(3)))


def test_what_slurm_refuses_is_passed_on(tmp_path, local):
    options = ["--executor", "slurm", "--executor-option", "partition=absent"]
    result = run("build", local[0], "--lang", "bg", "-o", tmp_path / "c", *options)
    assert result.exit_code == 1
    assert re.search("Slurm refuses the job.*partition", result.stderr)
    with (
        open_pool(Run(executor="slurm", device="cuda"), tmp_path) as pool,
        pytest.raises(classla_web.ClasslaWebError, match="gres"),
    ):
        pool.run(int)
