"""`models fetch` against a local server."""

import json
import pickle
import socket

import pytest
from crawls import run, saved
from huggingface_hub import constants, hf_api
from model_server import COMMIT, ModelServer
from toy_texts import crawl, paragraph

import classla_web

TAGGER, LEMMATISER = "hr/pos/nonstandard.pt", "hr/lemma/nonstandard.pt"
GENRE_WEIGHTS = f"/owner/genre/resolve/{COMMIT}/model.safetensors"


@pytest.fixture
def server(models, tmp_path, monkeypatch):
    with ModelServer(models) as server:
        lock = saved(tmp_path / "models.lock", json.dumps({"official": server.pins}))
        monkeypatch.setenv("CLASSLA_WEB_LOCK", str(lock))
        # What HF_ENDPOINT sets when the hub's client is imported.
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield server
        server.shutdown()


def states():
    return {model.name: model.state for model in classla_web.list_models()}


def leftovers(store):
    return [path for path in store.rglob(".*") if path.name != ".lock"]


def test_fetched_models_give_what_the_originals_give_without_a_network(server, models, store, monkeypatch):
    result = run("models", "fetch", "--lang", "hr")
    assert result.exit_code == 0
    assert str(store / TAGGER) in result.stdout.split("\n")
    assert f"Fetching {TAGGER}" in result.stderr
    assert (states()[TAGGER], states()["genre"], states()["bg/pos/standard.pt"]) == ("fetched", "fetched", "missing")
    assert not leftovers(store)

    connections = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: connections.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: connections.append(host))
    assert run("models", "fetch", "--lang", "hr").exit_code == 0
    for function in (classla_web.annotate_text, classla_web.classify_texts):
        assert function(paragraph(0), "hr", models="official") == function(paragraph(0), "hr", models=models)
    assert not connections


def test_the_manifest_records_the_revision_and_checksum_that_arrived(server, tmp_path):
    options = {"lang": "hr", "models": "official", "annotator": "none", "topic_model": "none"}
    classla_web.fetch_models(**options)
    server.requests.clear()
    classla_web.build(crawl(tmp_path / "crawl.xml"), tmp_path / "corpus", jobs=1, **options)
    pin = json.loads((tmp_path / "corpus" / "manifest.json").read_text())["models"]["genre"]
    assert (pin["source"], pin["revision"], len(pin["sha256"])) == ("owner/genre", COMMIT, 64)
    assert not server.requests


def test_stanza_models_are_fetched(server, models):
    classla_web.fetch_models("ca", genre_model="none", topic_model="none")
    server.requests.clear()
    text = "El gat mira el llibre del metge."
    fetched = classla_web.annotate_text(text, "ca", annotator="stanza")
    assert fetched == classla_web.annotate_text(text, "ca", models=models)
    assert not server.requests


def test_a_language_whose_words_are_their_own_lemmas_is_fetched(server):
    classla_web.fetch_models("mt", genre_model="none", topic_model="none")
    (sentence,) = classla_web.annotate_text("El gat mira el llibre.", "mt", annotator="stanza")
    assert [word.lemma for word in sentence] == ["El", "gat", "mira", "el", "llibre", "."]


def test_a_model_named_on_the_hub_is_fetched_at_first_use(server, models):
    text = f"sport {paragraph(0, 1)}"
    (labels,) = classla_web.classify_texts(text, "hr", genre_model="none", topic_model="owner/topic")
    assert labels["topic"] == "sport"


@pytest.mark.parametrize(
    ("name", "path", "fault", "cause"),
    [
        (LEMMATISER, f"/{LEMMATISER}", "altered", "the download has md5"),
        (LEMMATISER, f"/{LEMMATISER}", "absent", "404"),
        (TAGGER, f"/{TAGGER}.zip", "cut short", "IncompleteRead"),
        ("genre", GENRE_WEIGHTS, "altered", "the download has sha256"),
    ],
)
def test_a_bad_download_leaves_nothing_and_can_be_repeated(server, store, name, path, fault, cause):
    original = server.files[path]
    if fault == "cut short":
        server.cut_short.add(path)
    else:
        server.files[path] = original[::-1] if fault == "altered" else b""
    result = run("models", "fetch", "--lang", "hr")
    assert result.exit_code == 1
    assert f"Cannot fetch {name} " in result.stderr
    assert cause in result.stderr
    assert not (store / name).exists()
    assert not leftovers(store)
    server.files[path], server.cut_short = original, set()
    assert run("models", "fetch", "--lang", "hr").exit_code == 0


class _Touching:
    """A pickle that creates a file when it is loaded."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(
    ("name", "file", "command"), [(TAGGER, TAGGER, "annotate"), ("genre", "genre/model.safetensors", "classify")]
)
def test_a_file_that_changed_in_the_store_is_not_loaded_but_fetched_again(server, store, name, file, command):
    classla_web.fetch_models("hr")
    original = (store / file).read_bytes()
    saved(store / file, pickle.dumps(_Touching(store / "loaded")))
    result = run(command, "-", "--lang", "hr", "--models", "official", stdin='{"text": "Voda."}')
    assert result.exit_code == 1
    assert f"{name} (differs from its pin)" in result.stderr
    assert not (store / "loaded").exists()
    classla_web.fetch_models("hr")
    assert (store / file).read_bytes() == original
