"""The package's public names."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
from crawls import EXAMPLE

import classla_web
from classla_web import SettingsError

FUNCTIONS = [name for name in classla_web.__all__ if inspect.isfunction(getattr(classla_web, name))]


def test_functions_stay_callable_after_the_subpackages_of_their_names_are_imported():
    code = """
import importlib, pkgutil, classla_web
shared = [m.name for m in pkgutil.iter_modules(classla_web.__path__) if m.name in classla_web.__all__]
assert {"build", "export", "takedown", "validate"} <= set(shared)
for name in shared:
    importlib.import_module(f"classla_web.{name}")
from classla_web import build
assert callable(build) and all(callable(getattr(classla_web, name)) for name in classla_web.__all__)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_argument_of_a_wrong_type_is_named(name):
    function = getattr(classla_web, name)
    assert pickle.loads(pickle.dumps(function)) is function
    parameters = [each for each in inspect.signature(function).parameters.values() if each.kind != each.VAR_KEYWORD]
    valid = {"confirm": False, "position": 0}
    needed = {each.name: valid.get(each.name, "x") for each in parameters if each.default is each.empty}
    for parameter in parameters:
        with pytest.raises(SettingsError, match=f"^{parameter.name} cannot be <object"):
            function(**needed | {parameter.name: object()})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overwrite": "no"}, "overwrite cannot be 'no'. Give true or false"),
        ({"jobs": "2"}, "jobs cannot be '2'"),
        ({"jobs": True}, "jobs cannot be True"),
        ({"limit": 2.5}, "limit cannot be 2.5. Give a whole number"),
        ({"min_words": -1}, "min_words cannot be -1"),
        ({"min_words": True}, "min_words cannot be True"),
        ({"duplicate_similarity": float("nan")}, "from 0 to 1"),
        ({"to": []}, "some of sketch, cwb"),
        ({"attributes": 5}, "attributes cannot be 5"),
        ({"fields": {"text": 1}}, "a table such as"),
        ({"name": "web\n"}, "name cannot be"),
        ({"device": "tpu"}, "auto or cpu or cuda"),
        ({"blocklist": [1]}, "a list"),
        ({"min_word": 1}, "Use min_words"),
    ],
)
def test_wrong_options_are_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(SettingsError, match=message):
        classla_web.build(EXAMPLE, tmp_path / "c", lang="bg", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["count_ngrams", "ja_mobile", "ja_timed"])
def test_the_options_of_a_count_are_checked(tmp_path, name):
    function = getattr(classla_web, name)
    for options, message in ({"min_cont": 1}, "Use min_count"), ({"jobs": "2"}, "jobs cannot be '2'"):
        with pytest.raises(SettingsError, match=message):
            function(EXAMPLE, tmp_path / "counts", **options)


def test_a_word_is_no_answer_to_confirm(tmp_path):
    with pytest.raises(SettingsError, match="confirm cannot be 'no'"):
        classla_web.takedown(tmp_path, ids="web_bg.1", confirm="no")


def test_settings_are_understood_as_people_write_them(tmp_path):
    options = {"min_words": np.int64(5), "drop_duplicates": "FALSE", "stopwords_low": "0.25", "annotator": "None"}
    built = classla_web.build(EXAMPLE, tmp_path / "c", lang="BG", to="JSONL; jsonl", jobs=np.int64(1), **options)
    settings = built.corpus.manifest["settings"]
    assert [settings[key] for key in ("lang", "to", *options)] == ["bg", ["jsonl"], 5, False, 0.25, "none"]
