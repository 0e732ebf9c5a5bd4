import re

import pytest
from crawls import run, saved

from classla_web.languages import LANGUAGES
from classla_web.nlp.choice import STAGES, choose
from classla_web.packs import BUNDLED_PACKS
from classla_web.settings import load_settings
from classla_web.store.installed import pin_of
from classla_web.store.lock import BUNDLED, official_pins


@pytest.mark.parametrize("lang", [*LANGUAGES, "uk"])
def test_every_official_model_is_pinned_and_every_pickle_has_a_checksum(lang):
    layers = () if lang in ("mk", "uk") else ("syntax", "entities")
    models = choose(load_settings(None, {"lang": lang, "models": "official", "layers": layers}), STAGES).models
    assert len(models) == (5 if lang in LANGUAGES else 3) + len(layers)
    for model in models:
        pin = pin_of(model)
        assert all(pin[key] for key in ("source", "revision", "licence"))
        if model.name.endswith(".pt"):
            assert re.fullmatch("[0-9a-f]{32}", pin["md5"])
            assert pin["source"].startswith("https://www.clarin.si/")


def test_the_list_shows_which_models_are_here(tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSLA_WEB_MODELS", str(tmp_path))
    saved(tmp_path / "mk" / "pos" / "standard.pt", "weights")
    listed = [line.split()[:3] for line in run("models", "list").stdout.splitlines()]
    assert ["compact", "classifier.npz", "bundled"] in listed
    assert ["official", "mk/pos/standard.pt", "fetched"] in listed
    assert ["official", "genre", "missing"] in listed


def test_a_lock_file_of_ones_own_changes_only_what_it_names(tmp_path, monkeypatch):
    expected = official_pins()
    expected["genre"]["source"] = "mirror/genre"
    own = saved(tmp_path / "own.lock", '{"official": {"genre": {"source": "mirror/genre"}}}')
    monkeypatch.setenv("CLASSLA_WEB_LOCK", str(own))
    assert official_pins() == expected


@pytest.mark.parametrize("content", ["{", "[]", '{"official": {"unknown": {}}}'])
def test_a_faulty_lock_file_is_named(tmp_path, monkeypatch, content):
    monkeypatch.setenv("CLASSLA_WEB_LOCK", str(own := saved(tmp_path / "own.lock", content)))
    result = run("models", "list")
    assert result.exit_code == 1
    assert str(own) in result.stderr


def test_the_bundled_models_stay_under_50_megabytes():
    assert sum(path.stat().st_size for path in [*BUNDLED.iterdir(), *BUNDLED_PACKS.glob("*/*")]) < 50_000_000
