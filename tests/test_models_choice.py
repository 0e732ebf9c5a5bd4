"""What is said when the chosen models cannot run. None of this needs the official extra."""

import pytest
from crawls import EXAMPLE, run

from classla_web.nlp import preparing


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSLA_WEB_MODELS", str(tmp_path / "store"))


def refusal(tmp_path, *options, exit_code=1):
    result = run("build", EXAMPLE, "-o", tmp_path / "corpus", *options)
    assert result.exit_code == exit_code
    assert result.stderr.count("Error:") == 1
    assert not (tmp_path / "corpus").exists()
    return result.stderr


@pytest.mark.parametrize(
    ("options", "missing", "remedy"),
    [
        ("--lang bg --models official", "bg/pos/standard.pt", "--lang bg"),
        ("--lang bs --models official", "hr/pos/nonstandard.pt", "--lang bs"),
        ("--lang hr --models official --layers entities", "hr/ner/nonstandard.pt", "--lang hr --layers entities"),
        ("--lang tr --models official", "stanza/tr", "--lang tr"),
        ("--lang bg --genre-model official", "genre", "--lang bg --models compact --genre-model official"),
        (
            "--lang sl --models official --annotator-type spoken",
            "sl/lemma/spoken.pt",
            "--lang sl --annotator-type spoken",
        ),
    ],
)
def test_missing_weights_stop_the_build_with_the_command_that_fetches_them(tmp_path, options, missing, remedy):
    message = refusal(tmp_path, *options.split())
    assert f"{missing} (missing)" in message
    assert message.endswith(f"run: classla-web models fetch {remedy}\n")


def test_a_missing_extra_is_named_in_the_same_message(tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "find_spec", lambda library: None)
    message = refusal(tmp_path, "--lang", "bg", "--models", "official")
    assert "need torch, marisa_trie, transformers" in message
    assert message.index('pip install ".[official]"') < message.index("models fetch")
    assert 'pip install ".[official,stanza]"' in refusal(tmp_path, "--lang", "tr", "--models", "official")


def test_what_a_folder_of_models_lacks_is_named(tmp_path):
    message = refusal(tmp_path, "--lang", "bg", "--models", tmp_path)
    assert str(tmp_path / "bg" / "pos" / "standard.pt") in message
    assert "models fetch" not in message


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--lang bg --models oficial", "Give compact, official or a folder"),
        ("--lang bg --models official --annotator-type web", "no web type for Bulgarian. Use standard"),
        ("--lang hr --annotator-type web", "add --annotator classla"),
        ("--lang bg --device cuda", "The compact models run on the CPU alone"),
        ("--lang mk --models official --layers syntax", "no syntax model for Macedonian. Use the compact model"),
        ("--lang hr --annotator stanza --layers entities", "Add --annotator compact or classla"),
        ("--lang tr --layers syntax", "Train one with `classla-web train`"),
        ("--lang tr --annotator compact", "No pack for Turkish"),
        ("--lang tr --annotator classla", "Use --annotator stanza"),
        ("--lang tr --genre-model compact", "has not learnt Turkish"),
        ("--lang mt --topic-model official", "has not learnt Maltese"),
        ("--lang xyz", "train a pack"),
    ],
)
def test_an_impossible_choice_is_wrong_usage(tmp_path, options, remedy):
    assert remedy in refusal(tmp_path, *options.split(), exit_code=2)


def test_a_classifier_that_is_neither_a_folder_nor_a_hub_name_is_refused(tmp_path):
    assert "There is no folder" in refusal(tmp_path, "--lang", "bg", "--genre-model", tmp_path / "absent")


def test_verify_has_nothing_to_compare_the_compact_models_with():
    result = run("models", "verify", EXAMPLE, "--lang", "bg", "--models", "compact")
    assert result.exit_code == 2
    assert "models evaluate" in result.stderr
