"""Our CLASSLA-Stanza annotator beside `classla.Pipeline`, on the same stand-in checkpoints."""

import json
import resource
import shutil
import subprocess
import sys
from itertools import product

import classla
import numpy as np
import pytest
import torch
from crawls import COMMAND, rows, run, saved, unpacked
from toy_texts import WEB_TEXT, conllu_words, crawl, jsonl, paragraph

import classla_web
from classla_web.annotate.official import layers, networks
from classla_web.document import DEPREL, Word
from classla_web.nlp.serving import open_models
from classla_web.settings import load_settings
from classla_web.text.alphabets import to_cyrillic, to_latin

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
        [Word(*(value or "_" for value in (w.text, w.lemma, w.xpos, w.upos, w.feats))) for w in sentence.words]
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
    paragraphs = list(map(to_latin, PARAGRAPHS)) if stock_code in ("hr", "sr") else PARAGRAPHS
    ours = classla_web.annotate_text("\n".join(paragraphs), lang, models=models, annotator_type=asked)
    assert ours == stock(models, stock_code, stock_type, paragraphs)


def test_serbian_in_cyrillic_is_annotated_as_in_latin_script(models):
    latin = "\n".join(map(paragraph, range(5)))
    mixed = f"{to_cyrillic(latin)}\n{latin}"
    ours, expected = (
        classla_web.load("sr", models=models, layers="syntax,entities")(text) for text in (mixed, f"{latin}\n{latin}")
    )
    assert [token[1:8] for token in ours] == [token[1:8] for token in expected]
    assert [token.form for token in ours] == [mixed[token.start : token.end] for token in ours]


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
    assert manifest["models"]["hr/pos/nonstandard.pt"]["source"] == "nonstandard.pt"
    assert manifest["tools"]["torch"] == torch.__version__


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
    choose, refused, room = networks.Tagger._choose, [], 100

    def on_a_small_machine(tagger, contexts):
        if len(contexts) > room:
            refused.append(len(contexts))
            torch.empty(1 << 60, dtype=torch.uint8)  # PyTorch's own error
        return choose(tagger, contexts)

    monkeypatch.setattr(networks.Tagger, "_choose", on_a_small_machine)
    assert classla_web.annotate_text(text, "hr", models=models) == expected
    assert refused[1] < 0.8 * refused[0]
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


def test_a_checkpoint_of_another_kind_is_named(models, tmp_path):
    shutil.copytree(models / "bg", own := tmp_path / "own" / "bg")
    shutil.copy(own / "depparse" / "standard.pt", own / "pos" / "standard.pt")
    with pytest.raises(classla_web.ClasslaWebError, match=r"pos/standard\.pt cannot be loaded .* another kind"):
        classla_web.annotate_text("Да.", "bg", models=own.parent)


def test_annotating_imports_neither_classla_nor_transformers(models):
    code = f"""
import sys, classla_web
assert classla_web.annotate_text("Voda.", "hr", models={str(models)!r}, layers="syntax,entities")
assert classla_web.classify_texts("Voda.", "hr", models={str(models)!r})
assert not {{"classla", "transformers"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("lang", "model_type"), [("bg", None), ("hr", None), ("sr", "standard"), ("sl", "spoken")])
def test_trees_and_entities_are_those_of_classla(models, tmp_path, lang, model_type):
    sample = jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in PARAGRAPHS])
    options = {"annotator_type": model_type, "genre_model": "none", "topic_model": "none", "layers": "syntax,entities"}
    (comparison,) = classla_web.verify_models(sample, lang, texts=100, models=models, **options)
    agreements = {agreement.what: agreement for agreement in comparison.agreements}
    for what in ("tags and lemmas", "heads and relations", "entity tags"):
        assert agreements[what].same == agreements[what].total > 800


def test_a_build_with_layers_is_valid_and_holds_them(models, tmp_path):
    corpus, options = tmp_path / "corpus", ["--layers", "syntax,entities", "--to", "sketch,cwb,conllu", "-j", 1]
    result = run("build", crawl(tmp_path / "c.xml"), "-o", corpus, "--lang", "hr", "--models", models, *options)
    assert result.exit_code == 0
    assert run("validate", corpus).exit_code == 0
    words = [line.split("\t") for line in unpacked(corpus, "conllu").split("\n") if "\t" in line]
    assert all(word[6].isdigit() for word in words)
    assert any("NER=B-" in word[9] for word in words)
    assert "hr/depparse/standard.pt" in json.loads((corpus / "manifest.json").read_text())["models"]


def with_layers(models, paragraphs):
    settings = load_settings(None, {"lang": "hr", "models": models, "layers": "syntax,entities"})
    with open_models(settings, ["annotate"], "cpu") as loaded:
        return loaded.annotator().annotate(loaded.tokeniser().tokenise(paragraphs))


def is_tree(heads):
    ancestors = np.array([0, *heads])
    for _ in heads:
        ancestors = np.array([0, *heads])[ancestors]
    return not ancestors.any() and list(heads).count(0) == 1


def test_a_long_sentence_is_parsed_in_parts_that_make_one_tree(models, monkeypatch):
    monkeypatch.setattr(layers, "MAX_PARSED_TOKENS", 30)
    monkeypatch.setattr(layers, "_TOKENS_PER_REQUEST", 50)
    annotation = with_layers(models, ["Voda.", " ".join(["žena gleda knjigu i"] * 25), "Riba zna."])
    sentences = np.split(annotation.heads, annotation.tokens.sentence_ends[:-1])
    assert [len(heads) for heads in sentences] == [2, 100, 3]
    assert all(map(is_tree, sentences))
    assert annotation.columns[DEPREL].per_token().count("parataxis") == 3


def test_the_layers_of_the_stand_ins_vary_and_an_empty_batch_has_them(models):
    annotation = with_layers(models, PARAGRAPHS)
    assert len(set(annotation.heads.tolist())) > 5
    assert len(set(annotation.spans["name"].attributes["type"])) > 1
    empty = with_layers(models, [])
    assert (len(empty.heads), len(empty.spans["name"].starts)) == (0, 0)


@pytest.mark.parametrize("seed", range(40))
def test_the_best_forest_is_the_best_of_all(seed):
    size = 2 + seed % 4
    scores = np.random.default_rng(seed).normal(size=(size, size))
    np.fill_diagonal(scores, -np.inf)

    def total(heads):
        ancestors = np.array([0, *heads])
        for _ in heads:
            ancestors = ancestors[ancestors]
        return -np.inf if ancestors.any() else scores[range(1, size), heads].sum()

    best = max(product(range(size), repeat=size - 1), key=total)
    assert tuple(layers.best_tree(scores, has_one_root=False)[1:]) == best
    assert is_tree(layers.best_tree(scores, has_one_root=True)[1:])


@pytest.mark.parametrize("file", ["description.json", "word.trie", "upos_clf.weight.npy"])
def test_a_damaged_prepared_model_is_named(models, prepared, tmp_path, monkeypatch, file):
    classla_web.annotate_text("Да.", "bg", models=models)
    monkeypatch.setenv("CLASSLA_WEB_MODELS", str(tmp_path / "copy"))
    for path in shutil.copytree(prepared, tmp_path / "copy" / "prepared").glob(f"pos-*/{file}"):
        path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(classla_web.ClasslaWebError, match=r"pos-.* Delete it"):
        classla_web.annotate_text("Да.", "bg", models=models)
