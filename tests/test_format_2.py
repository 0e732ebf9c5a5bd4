"""What commit 4d55bbf stored opens in every later release. Never build these corpora again.

It built `format-2/corpus` from `crawl.xml` with both layers and `--attribute author`, added `later.jsonl` as batch
2025, and took web_hr.4 down. It built `format-2/annotated-again` from `format-1/corpus` and `split-url.vert`.
"""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from corpora import holding
from crawls import files_of, rows, run, unpacked

import classla_web
from classla_web import ClasslaWebError, Corpus, export, validate

STORED = Path(__file__).parent / "format-2"
IDS = [f"web_hr.{number}" for number in (1, 2, 6, 7, 8)]
FORMATS = {"sketch": "vert", "cwb": "vrt", "conllu": "conllu", "jsonl": "jsonl"}
NEW_TEXT = (
    "Gradska tržnica od ponedjeljka radi sat dulje, jer su prodavači iz Zagreba to tražili još od početka ljeta, "
    "a kupci su ih podržali potpisima."
)


@pytest.fixture
def corpus(tmp_path):
    return shutil.copytree(STORED / "corpus", tmp_path / "corpus")


def hits(corpus, query):
    return int(run("search", corpus, query, "--count").stdout)


def test_it_opens_and_validates(corpus):
    assert json.loads((corpus / "manifest.json").read_bytes())["format_version"] == 2
    opened = Corpus(corpus)
    assert (opened.counts.documents, opened.counts.texts, opened.counts.tokens) == (8, 5, 165)
    assert [text["id"] for text in opened.texts()] == IDS
    assert Counter(row["reason"] for row in opened.rejected()) == opened.counts.rejected
    assert validate(corpus).faults == []
    assert files_of(corpus) == files_of(STORED / "corpus")
    assert "Novi most &amp; stara skela" in classla_web.write_report(corpus).read_text("utf-8")


@pytest.mark.parametrize("kept", [list(FORMATS), ["sketch"], ["cwb"], ["conllu"]])
def test_it_exports_whole(corpus, tmp_path, kept):
    manifest = json.loads((corpus / "manifest.json").read_bytes())
    manifest["settings"]["to"] = kept
    (corpus / "manifest.json").write_text(json.dumps(manifest))
    for name, suffix in FORMATS.items():
        export(corpus, output := tmp_path / f"all.{suffix}")
        assert name == "jsonl" != kept[-1] or output.read_text("utf-8") == unpacked(corpus, name)
    assert list(map(json.loads, output.read_text("utf-8").splitlines())) == rows(corpus)
    assert export(corpus, tmp_path / "public.txt", drop_sensitive=True).dropped_paragraphs == 1


def test_it_is_searched(corpus):
    assert hits(corpus, "[]") == 165
    assert hits(corpus, '[lemma="skela"]') == hits(corpus, '<name type="PER"> [word="Ana"]') == 1
    assert hits(corpus, '[deprel="root"] within <text batch="2025"/>') == 2


def test_it_grows_under_its_own_settings(corpus):
    before = files_of(corpus)
    taken_down, copy = (STORED / "crawl.xml").read_text("utf-8").split("<doc ")[4], rows(corpus)[2]["text"]
    later = [{"html": taken_down.partition("\n")[2]}, {"text": copy}, {"text": NEW_TEXT, "author": "Luka"}]
    added = classla_web.add(corpus, later, mix_models=True, jobs=1)
    assert added.counts.rejected == {"blocked": 1, "duplicate": 1}
    assert [rows(corpus)[-1][name] for name in ("id", "batch", "author")] == ["web_hr.11", "3", "Luka"]
    assert all(files_of(corpus)[name] == content for name, content in before.items() if name.endswith(".gz"))
    assert hits(corpus, '[deprel="root"] within <text batch="3"/>') == 1
    assert Corpus(corpus).manifest["settings"]["keep_boilerplate"] and validate(corpus).faults == []


def test_it_takes_a_takedown(corpus):
    assert classla_web.takedown(corpus, domains="glasnik.example", confirm=True).copies == [
        "https://prijepis.example/1"
    ]
    assert [row["id"] for row in rows(corpus)] == ["web_hr.2", "web_hr.7", "web_hr.8"]
    assert holding(corpus, "skela") == holding(corpus, "gustirne") == [] and hits(corpus, '[lemma="skela"]') == 0
    assert validate(corpus).faults == []


def test_it_is_annotated_again_with_all_that_it_knew(corpus, tmp_path):
    new = classla_web.build(corpus, tmp_path / "new", jobs=1).corpus
    fields = ("id", "text", "title", "url", "date", "crawl_date", "batch", "author", "source_id")
    assert [[row[name] for name in fields] for row in new.texts()] == [[row[x] for x in fields] for row in rows(corpus)]
    assert (new.schema.layers, new.counts.rejected) == (("syntax", "entities"), Corpus(corpus).counts.rejected)
    assert (new.path / "takedowns.txt").read_bytes() == (corpus / "takedowns.txt").read_bytes()
    assert export(new.path, tmp_path / "public.txt", drop_sensitive=True).dropped_paragraphs == 1
    later = [{"text": NEW_TEXT, "author": "Luka"}]
    with pytest.raises(classla_web.ClasslaWebError, match="-o NEW --layers syntax,entities"):
        classla_web.add(new.path, later, jobs=1)  # its trees are those of the released parser
    new = classla_web.build(new.path, tmp_path / "parsed", layers=["syntax", "entities"], jobs=1).corpus
    classla_web.add(new.path, later, jobs=1)
    *_, last = Corpus(new.path).sentences()
    assert (last.attributes["id"], last.attributes["author"]) == ("web_hr.9", "Luka")
    assert [word.form for word in last.words if word.entity != "O"] == ["Zagreba"]
    assert [word.deprel for word in last.words].count("root") == 1 and validate(new.path).faults == []


def test_a_secret_that_it_left_in_split_tokens_is_in_no_output(tmp_path):
    corpus, out = shutil.copytree(STORED / "annotated-again", tmp_path / "corpus"), tmp_path / "out"
    assert holding(corpus, "TAJNA")
    for suffix in (*FORMATS.values(), "anno.jsonl", "txt"):
        export(corpus, out / f"all.{suffix}")
    export(corpus, out / "subcorpus", format="corpus")
    classla_web.count_ngrams(corpus, out / "ngrams", jobs=1)
    classla_web.build(corpus, out / "again", jobs=1)
    classla_web.write_report(corpus, out / "report.html")
    classla_web.build_index(corpus, jobs=1)
    assert holding(corpus / "index", "TAJNA") == [] != holding(corpus / "index", "danas")
    assert holding(out, "TAJNA") == [] and "ngrams/1gm.txt" in holding(out, "danas")
    assert (hits(corpus, '".*TAJNA.*"'), hits(corpus, '"Vidi"')) == (0, 1)


def test_flags_that_it_lost_do_not_pass_for_absent(tmp_path):
    again = classla_web.build(STORED / "annotated-again", tmp_path / "again", jobs=1).corpus.path
    for corpus in (STORED / "annotated-again", again):
        with pytest.raises(ClasslaWebError, match="did not record which paragraphs are sensitive"):
            export(corpus, tmp_path / "public.txt", drop_sensitive=True)
        assert "did not record" in run("search", corpus, "[]", "--drop-sensitive").stderr
