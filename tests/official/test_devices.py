"""The servers that feed GPUs. CLASSLA_WEB_DEVICES puts them on the CPU, with the same code."""

import pickle

import pytest
import torch
from crawls import files_of, run
from toy_texts import crawl, paragraph

import classla_web
from classla_web.models import serving as pipeline_models
from classla_web.settings import load_settings

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")


def test_two_servers_give_the_bytes_that_one_worker_gives(models, tmp_path, monkeypatch):
    source = crawl(tmp_path / "crawl.xml", texts=30)
    classla_web.build(source, tmp_path / "alone", lang="hr", models=models, device="cpu", jobs=1)
    monkeypatch.setenv("CLASSLA_WEB_DEVICES", "cpu,cpu")
    classla_web.build(source, tmp_path / "served", lang="hr", models=models, device="cuda", jobs=2)
    alone, served = (files_of(tmp_path / name) for name in ("alone", "served"))
    assert alone["sketch/00000.vert.gz"]
    assert served == alone


def test_a_device_that_fails_is_named(models, monkeypatch):
    monkeypatch.setenv("CLASSLA_WEB_DEVICES", "cuda:99")
    result = run("annotate", "-", "--lang", "hr", "--models", models, stdin="Voda.")
    assert result.exit_code == 1
    assert "The models failed on cuda:99" in result.stderr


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
    with pipeline_models.open_models(settings, ["annotate", "classify"], device, executor) as on_login_node:
        sent = pickle.dumps(on_login_node)

    # The worker's machine has a GPU, and nothing of the login node's is within its reach.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", granted)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    asked = []
    for name in ("load_annotator", "load_network"):
        load = getattr(pipeline_models, name)
        monkeypatch.setattr(pipeline_models, name, lambda what, on, load=load: asked.append(on) or load(what, "cpu"))
    pipeline_models._annotator.cache_clear()
    pipeline_models._transformer.cache_clear()
    in_worker = pickle.loads(sent)
    assert in_worker.annotator().annotate(in_worker.tokeniser().tokenise([paragraph(0)])).analyses
    assert in_worker.classifier().predict([paragraph(0)]).keys() == {"genre", "topic"}
    assert asked == [expected] * 3
