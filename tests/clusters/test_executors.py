"""Real Ray and Slurm on this machine. `make test-clusters` starts Slurm."""

import os
import subprocess
import threading
import time
from pathlib import Path

import pytest
from crawls import bulgarian, doc, files_of, many_docs, run, saved
from faulty_jobs import FaultyJob

import classla_web
from classla_web.build import building as build_module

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
    import ray  # it reads those on import

    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=0,
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        object_store_memory=10**8,
    )
    yield ray
    ray.shutdown()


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
        "build", local[0], "--lang", "bg", "-o", tmp_path / "c", "--executor", "ray", "--executor-option", "num_gpus=1"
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


@pytest.mark.parametrize(
    ("options", "message"), [(["--executor-option", "partition=absent"], "partition"), (["--device", "cuda"], "gres")]
)
def test_what_slurm_refuses_is_passed_on(tmp_path, local, options, message):
    result = run("build", local[0], "--lang", "bg", "-o", tmp_path / "c", "--executor", "slurm", *options)
    assert result.exit_code == 1
    assert "Slurm refuses the job" in result.stderr
    assert message in result.stderr
