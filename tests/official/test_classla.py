"""Our CLASSLA-Stanza annotator beside `classla.Pipeline`, on the same stand-in checkpoints."""

import json
import resource
import shutil
import subprocess

import classla
import pytest
import torch
from crawls import COMMAND, rows, run, saved, unpacked
from toy_texts import WEB_TEXT, conllu_words, crawl, paragraph

import classla_web
from classla_web.annotate.official.tagger import Tagger

PARAGRAPHS = [*map(paragraph, range(25)), *WEB_TEXT]


def stock(models, code, model_type, paragraphs):
    """With a list of resources in the layout of the published one."""
    standard = {"library": "obeliks" if code == "sl" else "reldi", "type": "standard"}
    nonstandard = {"library": "reldi", "type": "nonstandard"}
    packages = {"standard": {}, "nonstandard": {}, "spoken": {}, "web": {"duplicate": "nonstandard"}}
    resources = {
        "tokenize": {"standard": standard, "nonstandard": nonstandard}
        | {name: {"duplicate": "standard"} for name in ("web", "spoken")},
        "pos": packages,
        "lemma": packages,
        "pretrain": {"standard": {}},
        "default_dependencies": {"pos": [{"model": "pretrain", "package": "standard"}]},
    }
    saved(models / "resources.json", json.dumps({code: resources}))
    pipeline = classla.Pipeline(code, str(models), model_type, "tokenize,pos,lemma", "ERROR", use_gpu=False)
    return [
        [tuple(value or "_" for value in (w.text, w.lemma, w.xpos, w.upos, w.feats)) for w in sentence.words]
        for sentence in pipeline("\n".join(paragraphs)).sentences
    ]


@pytest.mark.parametrize(
    ("lang", "asked", "stock_code", "stock_type"),
    [
        ("bg", None, "bg", "standard"),
        ("mk", None, "mk", "standard"),
        ("hr", None, "hr", "web"),
        ("bs", None, "hr", "web"),
        ("cnr", None, "hr", "web"),
        ("sr", None, "sr", "web"),
        ("sl", None, "sl", "web"),
        ("hr", "standard", "hr", "standard"),
        ("hr", "nonstandard", "hr", "nonstandard"),
        ("sr", "nonstandard", "sr", "nonstandard"),
        ("sl", "standard", "sl", "standard"),
        ("sl", "nonstandard", "sl", "nonstandard"),
        ("sl", "spoken", "sl", "spoken"),
    ],
)
def test_every_language_and_type_is_annotated_as_classla_does(models, lang, asked, stock_code, stock_type):
    ours = classla_web.annotate_text("\n".join(PARAGRAPHS), lang, models=models, annotator_type=asked)
    assert ours == stock(models, stock_code, stock_type, PARAGRAPHS)


def test_the_stand_ins_use_context_and_differ_by_type(models):
    """Otherwise agreement with classla would show little."""
    text = "Žene gleda knjige."
    (standard,) = classla_web.annotate_text(text, "hr", models=models, annotator_type="standard")
    assert [word.xpos for word in standard] == ["Ncfpn", "Vmr3s", "Ncfpa", "Z"]
    assert [word.lemma for word in standard] == ["žena", "gledati", "knjiga", "."]
    (web,) = classla_web.annotate_text(text, "hr", models=models)
    assert web[1].lemma != "gledati"


def test_a_build_holds_the_stock_annotation_and_is_valid(models, tmp_path):
    corpus = tmp_path / "corpus"
    options = ["--lang", "hr", "--models", models, "--to", "sketch,cwb,jsonl,conllu", "-j", 1]
    assert run("build", crawl(tmp_path / "crawl.xml"), "-o", corpus, *options).exit_code == 0
    texts = rows(corpus)
    assert len(texts) == 6
    assert conllu_words(unpacked(corpus, "conllu")) == stock(models, "hr", "web", [row["text"] for row in texts])
    assert run("validate", corpus).exit_code == 0
    manifest = json.loads((corpus / "manifest.json").read_text())
    assert manifest["models"]["hr/pos/nonstandard.pt"]["source"] == str(models / "hr/pos/nonstandard.pt")
    assert manifest["tools"]["classla"] == classla.__version__


def test_a_huge_sentence_and_a_huge_token_keep_their_text_in_little_memory(models, tmp_path):
    token = "kapa" * 2500
    text = " ".join([*["žena gleda knjigu i"] * 3000, token, "voda"])
    command = [*COMMAND, "annotate", saved(tmp_path / "huge.txt", text), "--lang", "hr", "--models", models]

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    output = subprocess.run([*command, "--device", "cpu"], capture_output=True, check=True, preexec_fn=limit_memory)
    (sentence,) = conllu_words(output.stdout.decode())
    assert len(sentence) > 12_000
    assert "".join(word[0] for word in sentence) == text.replace(" ", "")
    assert {word[3] for word in sentence if word[0] == "gleda"} == {"VERB"}


def test_batches_are_halved_until_they_fit_in_memory(models, monkeypatch):
    text = "\n".join(PARAGRAPHS)
    expected = classla_web.annotate_text(text, "hr", models=models)
    contexts, refused, room = Tagger._contexts, [], 10

    def on_a_small_device(tagger, inputs, sentence_count):
        if sentence_count > room:
            refused.append(sentence_count)
            raise torch.OutOfMemoryError
        return contexts(tagger, inputs, sentence_count)

    monkeypatch.setattr(Tagger, "_contexts", on_a_small_device)
    assert classla_web.annotate_text(text, "hr", models=models) == expected
    assert refused[1] == refused[0] // 2
    room = 0
    with pytest.raises(classla_web.ClasslaWebError, match="too little memory for even one sentence"):
        classla_web.annotate_text(text, "hr", models=models)


@pytest.mark.parametrize("kind", ["pretrain", "pos", "lemma"])
def test_a_wrong_checkpoint_is_named(models, tmp_path, kind):
    shutil.copytree(models / "bg", tmp_path / "own" / "bg")
    wrong = saved(tmp_path / "own" / "bg" / kind / "standard.pt", "<html>Not found</html>")
    result = run("annotate", "-", "--lang", "bg", "--models", tmp_path / "own", stdin="Да.")
    assert result.exit_code == 1
    assert f"{wrong} cannot be loaded" in result.stderr
