"""What release 0.1.0 stored opens in every later release.

That release built `format-1/corpus` from `format-1/crawl.jsonl`, and took two texts down. Never build it again.
"""

import gzip
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from corpora import holding
from crawls import files_of, rows, unpacked

import classla_web
from classla_web import Corpus, validate

STORED = Path(__file__).parent / "format-1"
IDS = [f"web_sr.{number}" for number in (1, 2, 4, 6, 10)]
FORMATS = {"sketch": "vert", "cwb": "vrt", "conllu": "conllu", "jsonl": "jsonl"}


@pytest.fixture
def corpus(tmp_path):
    return shutil.copytree(STORED / "corpus", tmp_path / "corpus")


def test_it_opens_and_validates(corpus):
    assert json.loads((corpus / "manifest.json").read_bytes())["format_version"] == 1
    opened = Corpus(corpus)
    assert (opened.counts.documents, opened.counts.texts, opened.counts.tokens) == (10, 5, 224)
    assert [text["id"] for text in opened.texts()] == IDS
    assert Counter(row["reason"] for row in opened.rejected()) == opened.counts.rejected
    assert validate(corpus).faults == []
    assert files_of(corpus) == files_of(STORED / "corpus")


@pytest.mark.parametrize(("name", "suffix"), FORMATS.items())
def test_it_exports_whole(corpus, tmp_path, name, suffix):
    classla_web.export(corpus, tmp_path / f"all.{suffix}")
    assert (tmp_path / f"all.{suffix}").read_text("utf-8") == unpacked(corpus, name)


@pytest.mark.parametrize("kept", ["sketch", "cwb", "conllu"])
@pytest.mark.parametrize("name", ["sketch", "cwb", "conllu"])
def test_each_format_converts_to_each_other(corpus, tmp_path, kept, name):
    manifest = json.loads((corpus / "manifest.json").read_bytes())
    manifest["settings"]["to"] = [kept]
    (corpus / "manifest.json").write_text(json.dumps(manifest))
    classla_web.export(corpus, output := tmp_path / f"all.{FORMATS[name]}")
    assert output.read_text("utf-8") == unpacked(corpus, name)
    if name != "conllu":
        assert validate(output, registry=tmp_path / f"all.{name}/registry/all").faults == []


def test_it_is_filtered(corpus, tmp_path):
    classla_web.export(corpus, tmp_path / "some.jsonl.gz", script="cyrillic", domain="sport.vesti.example")
    assert json.loads(gzip.decompress((tmp_path / "some.jsonl.gz").read_bytes()))["id"] == "web_sr.6"


def test_it_is_counted(corpus, tmp_path):
    classla_web.count_ngrams(corpus, tmp_path / "counts", n=2, jobs=1)
    words = dict(line.split("\t") for line in (tmp_path / "counts/1gm.txt").read_text("utf-8").splitlines())
    assert (sum(map(int, words.values())), words["године"], words["godine"]) == (224, "3", "2")
    assert "Moja baka\t1\n" in (tmp_path / "counts/2gm.txt").read_text("utf-8")


def test_its_report_is_written_again(corpus):
    (corpus / "report.html").unlink()
    page = classla_web.write_report(corpus).read_text("utf-8")
    assert "Нова читаоница &amp; стари кров" in page
    assert "reldi-tokeniser" in page and "obeliks" not in page and "trafilatura" not in page


def test_it_takes_a_takedown(corpus):
    assert holding(corpus, "читаоницу")
    assert classla_web.takedown(corpus, ids=["web_sr.1", "web_sr.4"], confirm=True).done
    assert [row["id"] for row in rows(corpus)] == ["web_sr.2", "web_sr.6", "web_sr.10"]
    assert holding(corpus, "читаоницу") == holding(corpus, "štrudlu") == []
    counts = Corpus(corpus).counts
    assert (counts.tokens, counts.rejected["blocked"]) == (117, 5)  # the copy of the first text goes too
    assert validate(corpus).faults == []


def test_its_takedown_list_still_blocks(corpus):
    options = {"lang": "sr", "to": "jsonl", "min_words": 15, "jobs": 1, "overwrite": True}
    classla_web.build(STORED / "crawl.jsonl", corpus, **options)
    assert [row["id"] for row in rows(corpus)] == IDS
