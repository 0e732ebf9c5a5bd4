"""Teachers and recipes, with a tiny untrained encoder in place of XLM-RoBERTa."""

import json
import lzma

import numpy as np
import pytest
from click.testing import CliRunner
from stand_ins.classifiers import write_tiny_encoder
from toy_language import as_conllu, as_text, sentences, write_treebank

import classla_web
from classla_web.cli import main
from classla_web.packs import bundled_packs, read_pack
from classla_web.train.recipes import BUNDLED_RECIPE, Respelling, read_recipe
from classla_web.train.text import Text
from classla_web.train.web_copies import web_copies

PARAGRAPHS = [as_text(sentences(10, seed)) for seed in range(100, 110)]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    write_tiny_encoder(folder := tmp_path_factory.mktemp("encoder"), PARAGRAPHS)
    return folder


def write_crawl(path, paragraphs):
    path.write_text("".join(f"{json.dumps({'text': text})}\n" for text in paragraphs))
    return path


def test_a_teacher_labels_the_crawls_after_text(encoder, tmp_path):
    crawls = write_crawl(tmp_path / "a.jsonl", PARAGRAPHS[:5]), write_crawl(tmp_path / "b.jsonl", PARAGRAPHS[5:])
    treebank = write_treebank(tmp_path / "toy.conllu", 60, 0)
    arguments = [treebank, "--lang", "qaa", "--text", *crawls, "--encoder", encoder, "-o", tmp_path / "pack"]
    result = CliRunner().invoke(main, ["train", *map(str, arguments), "--epochs", "8", "-j", "1"])
    assert result.exit_code == 0, result.output
    words = sum(len(each) for seed in range(100, 110) for each in sentences(10, seed))
    assert f"The teacher has labelled {words} words" in result.stderr
    assert read_pack(tmp_path / "pack").scores["UPOS"] > 90
    assert "a.jsonl, b.jsonl, model-labelled" in (tmp_path / "pack/README.md").read_text("utf-8")


def test_a_recipe_joins_treebanks_and_can_fine_tune_the_encoder(encoder, tmp_path):
    write_treebank(tmp_path / "tags.conllu", 40, 0)
    write_treebank(tmp_path / "trees.conllu", 40, 1)
    write_crawl(tmp_path / "crawl.jsonl", PARAGRAPHS[:2])
    (tmp_path / "recipe.toml").write_text("""
fine_tune = true
[packs.qaa]
name = "Toy"
licence = "CC0-1.0"
epochs = 1
sources = [
    { path = "tags.conllu", layers = ["tags"], weight = 2 },
    { path = "trees.conllu", layers = ["trees"], held_out = 0.2 },
]
texts = [{ path = "*.jsonl" }]
""")
    pack = classla_web.train([], tmp_path / "pack", "qaa", recipe=tmp_path / "recipe.toml", encoder=encoder, jobs=1)
    assert (pack.language.name, pack.licence, pack.layers) == ("Toy", "CC0-1.0", ("syntax",))
    assert [token.head for token in classla_web.load(pack.folder, layers="syntax")("El doma tomalit.")].count(0) == 1


def test_a_treebank_in_another_style_is_labelled_afresh(encoder, tmp_path):
    write_treebank(tmp_path / "ours.conllu", 60, 0)
    theirs = write_treebank(tmp_path / "theirs.conllu", 300, 1)
    theirs.write_text(theirs.read_text().replace("\tDET\t", "\tPRON\t"))
    write_crawl(tmp_path / "crawl.jsonl", PARAGRAPHS[:1])
    (tmp_path / "recipe.toml").write_text("""
[teachers.tags]
layers = ["tag"]
depth = 1
epochs = 12
[packs.qaa]
epochs = 6
sources = [
    { path = "ours.conllu", layers = ["tags"], held_out = 0.1 },
    { path = "theirs.conllu", layers = ["tags"], style = "theirs" },
]
texts = [{ path = "crawl.jsonl" }]
""")
    pack = classla_web.train([], tmp_path / "pack", "qaa", recipe=tmp_path / "recipe.toml", encoder=encoder, jobs=1)
    assert {token.upos for token in classla_web.load(pack.folder)(PARAGRAPHS[5]) if token.form == "el"} == {"DET"}


def test_a_wrong_key_in_a_recipe_is_named(tmp_path):
    (tmp_path / "recipe.toml").write_text("[packs.qaa]\nsources = [{ file = 'a' }]\n")
    with pytest.raises(classla_web.ClasslaWebError, match=r"recipe\.toml: .*`file`"):
        classla_web.train([], tmp_path / "pack", "qaa", recipe=tmp_path / "recipe.toml")


def test_a_free_pack_and_its_teacher_never_read_the_other_data(encoder, tmp_path):
    write_treebank(tmp_path / "free.conllu", 40, 0)
    write_crawl(tmp_path / "crawl.jsonl", PARAGRAPHS[:2])
    (tmp_path / "recipe.toml").write_text("""
[packs.qaa]
licence = "CC-BY-NC-4.0"
free_licence = "CC-BY-4.0"
sources = [{ path = "free.conllu", held_out = 0.2 }, { path = "absent.conllu", is_free = false }]
texts = [{ path = "crawl.jsonl" }]
[packs.qab]
sources = [{ path = "absent.conllu", held_out = 0.2 }]
""")
    options = {"recipe": tmp_path / "recipe.toml", "encoder": encoder, "epochs": 1, "jobs": 1}
    with pytest.raises(classla_web.ClasslaWebError, match=r"absent\.conllu"):
        classla_web.train([], tmp_path / "all", "qaa", **options)
    with pytest.raises(classla_web.SettingsError, match="`free_licence` for qab"):
        classla_web.train([], tmp_path / "other", "qab", free=True, **options)
    pack = classla_web.train([], tmp_path / "pack", "qaa", free=True, **options)
    assert {pack.licence, *(pin["licence"] for pin in pack.pins.values())} == {"CC-BY-4.0"}


def test_the_bundled_recipe_makes_the_files_of_the_bundled_packs():
    recipe, packs = read_recipe(BUNDLED_RECIPE), bundled_packs()
    assert set(recipe.packs) == {pack.folder.name for pack in packs.values()}
    assert all(tuple(own.lexicons) == packs[code].lexicons for code, own in recipe.packs.items())


def test_a_bundled_pack_is_made_with_its_own_tokeniser_and_lexicon(tmp_path):
    xpos = {"D": "Pd-nsn", "N": "Ncfsn", "Y": "Y", "P": "Npmsn", "V": "Vmep-sm", "S": "Sg", "Z": "Z"}
    tagged = [[word._replace(xpos=xpos[word.xpos]) for word in words] for words in sentences(60, 0)]
    (tmp_path / "sl.conllu").write_text(as_conllu(tagged))
    (tmp_path / "lexicons").mkdir()
    (tmp_path / "lexicons/sl.paradigms.tsv.xz").write_bytes(lzma.compress(b"1\t\ta\tNcfsn\n1\t\tos\tNcfsn\n"))
    (tmp_path / "lexicons/sl.lemmas.tsv.xz").write_bytes(lzma.compress(b"dolmare\tdolmar\t1\n"))
    (tmp_path / "recipe.toml").write_text("""
bundled = true
[packs.sl]
lexicons = { "lexicon-sl.json.gz" = ["sl"] }
sources = [{ path = "sl.conllu", held_out = 0.1 }]
foreign = [{ path = "english.jsonl", weight = 3 }]
colloquial = [["V", "it$", "u"]]
""")
    write_crawl(tmp_path / "english.jsonl", ["We think they know what they want.", "So they know what we think."])
    pack = classla_web.train([], tmp_path / "pack", "sl", recipe=tmp_path / "recipe.toml", epochs=15, jobs=1)
    assert pack.files() == bundled_packs()["sl"].files()
    noun = classla_web.load(pack.folder)("El dolmaros tomalit.")[1]
    assert (noun.xpos, noun.lemma) == ("Ncfsn", "dolmare")
    assert {token.xpos for token in classla_web.load(pack.folder)("they know what we want")} == {"Xf"}


def test_colloquial_copies_respell_the_words_of_a_tag_and_keep_their_labels():
    text = Text.of([["Kanal", "delal"]] * 2000)
    text.sentences["weight"], text.tokens["tag"] = np.ones(2000), np.tile([[0, 0, 0], [1, 0, 0]], (2000, 1))
    tags = [("Ncmsn", "NOUN", "_"), ("Vmpp-sm", "VERB", "_")]
    *_, copy = web_copies(text, tags, [Respelling("V..p", "al$", "u")])
    readings = copy.readings(copy.tokens["tag"][:, 0], ["noun", "verb"])
    commonest = {reading for reading, _ in readings.most_common(4)}
    assert commonest == {("Kanal", "noun"), ("kanal", "noun"), ("delal", "verb"), ("delu", "verb")}
    assert copy.sentences["weight"].sum() == pytest.approx(120, rel=0.15)
