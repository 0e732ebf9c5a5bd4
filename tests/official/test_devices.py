"""The servers that feed GPUs. CLASSLA_WEB_DEVICES puts them on the CPU, with the same code."""

import pickle

import psutil
import pytest
import torch
from crawls import files_of, run
from toy_texts import crawl, paragraph

import classla_web
from classla_web.nlp import devices, serving
from classla_web.settings import load_settings
from classla_web.store import running

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")


def test_two_servers_give_the_bytes_that_one_worker_gives(models, tmp_path, monkeypatch):
    source = crawl(tmp_path / "crawl.xml", texts=30)
    classla_web.build(
        source, tmp_path / "alone", lang="hr", models=models, layers="syntax,entities", device="cpu", jobs=1
    )
    monkeypatch.setenv("CLASSLA_WEB_DEVICES", "cpu,cpu")
    classla_web.build(
        source, tmp_path / "served", lang="hr", models=models, layers="syntax,entities", device="cuda", jobs=2
    )
    alone, served = (files_of(tmp_path / name) for name in ("alone", "served"))
    assert alone["sketch/00000.vert.gz"]
    assert served == alone


@pytest.mark.parametrize("device", ["cuda:99", "meta"])
def test_a_device_that_cannot_compute_is_blamed_and_not_the_model(models, monkeypatch, device):
    """Like a card that PyTorch has no kernels for, `meta` gives memory and no result."""
    monkeypatch.setenv("CLASSLA_WEB_DEVICES", device)
    result = run("annotate", "-", "--lang", "hr", "--models", models, stdin="Voda.")
    assert result.exit_code == 1
    assert f"cannot compute on {device}" in result.stderr
    assert "install a PyTorch" in result.stderr


def test_a_server_that_dies_is_an_error_and_none_outlives_its_run(models, monkeypatch):
    monkeypatch.setenv("CLASSLA_WEB_DEVICES", "cpu,cpu")
    before = set(psutil.Process().children())
    with serving.open_models(load_settings(None, {"lang": "hr", "models": models}), ["classify"], "auto") as loaded:
        started = set(psutil.Process().children()) - before
        first, second = (process for process in started if "popen_loky" in " ".join(process.cmdline()))
        assert loaded.classifier().predict(["Voda."])
        first.kill()
        with pytest.raises(classla_web.ClasslaWebError, match="server process died"):
            loaded.classifier().predict(["Voda."])
    assert not second.is_running()


def test_the_default_number_of_workers_fits_the_free_memory(models, monkeypatch, caplog):
    assert 0 < devices.free_memory() <= psutil.virtual_memory().total
    monkeypatch.setattr(serving, "worker_count", lambda _: 64)
    settings = load_settings(None, {"lang": "hr", "models": models})
    with serving.open_models(settings, ["annotate"], "cpu") as loaded:
        for gigabytes, expected in ((0, range(1, 2)), (8, range(4, 10)), (512, range(64, 65))):
            monkeypatch.setattr(devices, "free_memory", lambda size=gigabytes: size << 30)
            assert loaded.jobs(None) in expected
            assert loaded.jobs(100) == 100
    assert "--jobs overrules" in caplog.text


@without_gpu
def test_cuda_without_a_gpu_stops_before_any_work(models, tmp_path):
    source, corpus = crawl(tmp_path / "crawl.xml"), tmp_path / "corpus"
    result = run("build", source, "-o", corpus, "--lang", "hr", "--models", models, "--device", "cuda")
    assert result.exit_code == 1
    assert "finds no GPU" in result.stderr
    assert not corpus.exists()


@without_gpu
@pytest.mark.parametrize(
    ("executor", "device", "granted", "expected"),
    [("slurm", "cuda", "3", "cuda:0"), ("ray", "auto", "1", "cuda:0"), ("slurm", "auto", "", "cpu")],
)
def test_a_cluster_worker_loads_the_models_on_the_gpu_it_was_granted(
    models, monkeypatch, executor, device, granted, expected
):
    settings = load_settings(None, {"lang": "hr", "models": models})
    with serving.open_models(settings, ["annotate", "classify"], device, executor) as on_login_node:
        sent = pickle.dumps(on_login_node)

    # The worker's machine has a GPU, and nothing of the login node's is within its reach.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", granted)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    asked = []
    monkeypatch.setattr(running, "usable_device", lambda name: asked.append(name) or torch.device("cpu"))
    serving._annotator.cache_clear()
    serving._transformer.cache_clear()
    in_worker = pickle.loads(sent)
    assert in_worker.annotator().annotate(in_worker.tokeniser().tokenise([paragraph(0)])).analyses
    assert in_worker.classifier().predict([paragraph(0)]).keys() == {"genre", "topic"}
    assert asked == [expected] * 3
