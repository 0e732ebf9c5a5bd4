import gzip
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from crawls import COMMAND, bulgarian, doc, files_of, many_docs, rows, run, saved, unpacked
from test_interruptions import wait_until

import classla_web
from classla_web import ClasslaWebError, SettingsError
from classla_web.io.drafts import unchanged
from classla_web.run import shards

FORMAT_1 = Path(__file__).parent / "format-1"
QUICK = {"lang": "bg", "annotator": "none", "jobs": 1}


def page(seed, host="a.example"):
    return doc(bulgarian(seed), id=f"d{seed}", url=f"https://{host}/{seed}")


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


@pytest.fixture
def corpus(tmp_path):
    classla_web.build(
        saved(tmp_path / "a.xml", page(1) + page(2, "b.example") + doc("кратък")), tmp_path / "c", **QUICK
    )
    return tmp_path / "c"


def test_old_shards_stay_and_everything_else_follows(tmp_path):
    a, b = saved(tmp_path / "a.xml", page(1) + page(2)), saved(tmp_path / "b.xml", page(2, "m.example") + page(3))
    folder, options = tmp_path / "c", {"lang": "bg", "to": "sketch,cwb,jsonl,conllu", "jobs": 1}
    classla_web.build(a, folder, **options)
    before = files_of(folder)
    saved(folder / "cwb/index/word.corpus", "stale")
    result = run("add", folder, b, "--batch", "2026")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "1  rejected: a duplicate" in result.stderr
    after = files_of(folder)
    assert {name for name in before if before[name] != after[name]} == {"manifest.json", "report.html", "report.json"}
    assert not (folder / "cwb/index").exists()
    assert [(row["id"], row["batch"]) for row in rows(folder)] == [
        ("web_bg.1", "1"),
        ("web_bg.2", "1"),
        ("web_bg.4", "2026"),
    ]
    assert [row["duplicate_of"] for row in rows(folder, "rejected")] == ["web_bg.2"]
    assert classla_web.validate(folder).ok
    together = classla_web.build([a, b], tmp_path / "together", **options).corpus
    assert classla_web.Corpus(folder).counts == together.counts
    assert unpacked(folder, "sketch").replace('batch="2026"', 'batch="1"') == unpacked(together.path, "sketch")
    added, built_together = (json.loads((each / "report.json").read_bytes()) for each in (folder, together.path))
    for name in ("batch texts", "batch words", "batch tokens"):
        assert sum(added["tables"].pop(name).values()) == built_together["tables"].pop(name)["1"]
    assert added == built_together


def templated(chance, count):
    """Pages of one site, with more or less of their own, and copies with more or fewer changes."""
    frame, texts = bulgarian(0, 300), []
    for _ in range(count):
        own = [frame, bulgarian(chance.random(), chance.choice([10, 20, 30, 90]))]
        if texts and chance.random() < 0.4:
            own = [*chance.choice(texts), bulgarian(chance.random(), chance.choice([10, 10, 40]))]
        texts.append(own)
    return [doc(paragraphs, id=number) for number, paragraphs in enumerate(texts)]


@pytest.mark.parametrize(
    ("options", "is_stored"),
    [({}, True), ({}, False), ({"drop_repeated_paragraphs": True, "min_words": 20}, True)],
    ids=["stored", "recomputed", "paragraphs"],
)
def test_adding_keeps_the_same_texts_as_building_together(tmp_path, monkeypatch, options, is_stored):
    docs = templated(random.Random(len(options) + is_stored), 240)
    crawls = [saved(tmp_path / f"{at}.xml", "".join(docs[at : at + 80])) for at in (0, 80, 160)]
    together = classla_web.build(crawls, tmp_path / "together", **QUICK, **options).corpus.path
    monkeypatch.setattr(shards, "FIRST_SHARD_CHARS", 20_000)
    classla_web.build(crawls[0], tmp_path / "c", **QUICK, **options)
    if not is_stored:
        (tmp_path / "c/fingerprints/00000.npz").unlink()
        saved(tmp_path / "c/fingerprints/00001.npz", "damaged")
    for crawl in crawls[1:]:
        classla_web.add(tmp_path / "c", crawl, jobs=1)
    assert [without(row, "batch") for row in rows(tmp_path / "c")] == [without(row, "batch") for row in rows(together)]
    assert rows(tmp_path / "c", "rejected") == rows(together, "rejected")
    assert {row["batch"] for row in rows(tmp_path / "c")} == {"1", "2", "3"}
    assert 30 < len(rows(together)) < 210


def test_a_killed_addition_shows_the_old_corpus_and_resumes(tmp_path, corpus):
    crawl, expected = saved(tmp_path / "b.xml", many_docs(1500)), shutil.copytree(corpus, tmp_path / "expected")
    classla_web.add(expected, crawl)
    before = rows(corpus)
    process = subprocess.Popen([*COMMAND, "add", corpus, crawl, "--jobs", "1"])
    wait_until(lambda: any(corpus.glob(".unfinished/finished/*.json")))
    process.kill()
    process.wait()
    assert list(classla_web.Corpus(corpus).texts()) == before
    assert classla_web.validate(corpus).ok
    with pytest.raises(ClasslaWebError, match="unfinished run is here"):
        classla_web.add(corpus, saved(tmp_path / "other.xml", page(9)))
    for _ in range(2):  # a command that was killed after its commit is run again too
        assert run("add", corpus, crawl).exit_code == 0
        assert files_of(corpus) == files_of(expected)


def test_a_take_down_holds_for_later_crawls_and_leaves_no_fingerprint(tmp_path, corpus):
    classla_web.takedown(corpus, domains="b.example", confirm=True)
    classla_web.build(saved(tmp_path / "alone.xml", page(1)), tmp_path / "alone", **QUICK)
    assert files_of(corpus / "fingerprints") == files_of(tmp_path / "alone/fingerprints")
    added = classla_web.add(corpus, saved(tmp_path / "b.xml", page(7, "b.example") + page(2, "m.example") + page(8)))
    assert [row["id"] for row in rows(corpus)] == ["web_bg.1", "web_bg.6"]
    assert added.counts.rejected == {"blocked": 2}
    assert added.corpus.manifest["taken_down"] == 1
    assert classla_web.validate(corpus).ok


def test_a_reader_outlives_an_addition_but_not_a_take_down(tmp_path, corpus):
    with unchanged(corpus):
        classla_web.add(corpus, saved(tmp_path / "b.xml", page(3)))
    with pytest.raises(ClasslaWebError, match="changed it meanwhile"), unchanged(corpus):
        classla_web.takedown(corpus, domains="b.example", confirm=True)


def test_other_models_are_never_mixed_in_silently(tmp_path, corpus, caplog):
    manifest = json.loads((corpus / "manifest.json").read_bytes())
    manifest["models"]["classifier.npz"]["sha256"] = "0" * 64
    saved(corpus / "manifest.json", json.dumps(manifest))
    crawl, before = saved(tmp_path / "b.xml", page(3)), files_of(corpus)
    with pytest.raises(ClasslaWebError, match=r"changed since it was built \(classifier.npz\).*-o NEW.*--mix-models"):
        classla_web.add(corpus, crawl)
    assert files_of(corpus) == before
    assert "classifier.npz in batch 2" in classla_web.add(corpus, crawl, mix_models=True).corpus.manifest["models"]
    assert "Batch 2 gets other models" in caplog.text


def test_what_cannot_be_added_changes_nothing(tmp_path, corpus):
    before = files_of(corpus)
    with pytest.raises(SettingsError, match="corpus's own settings"):
        classla_web.add(corpus, tmp_path / "a.xml", min_words=1)
    with pytest.raises(ClasslaWebError, match=r"Nothing was kept(.|\n)*2 a duplicate"):
        classla_web.add(corpus, tmp_path / "a.xml")
    assert run("add", tmp_path / "none", tmp_path / "a.xml").exit_code == 1
    assert files_of(corpus) == before
    assert not (tmp_path / "none").exists()


def test_the_block_list_of_the_build_is_asked_for(tmp_path):
    blocklist, crawl = (
        saved(tmp_path / "no.txt", "b.example"),
        saved(tmp_path / "b.xml", page(2, "b.example") + page(3)),
    )
    classla_web.build(saved(tmp_path / "a.xml", page(1)), tmp_path / "c", blocklist=blocklist, **QUICK)
    with pytest.raises(SettingsError, match="built with a block list"):
        classla_web.add(tmp_path / "c", crawl)
    assert classla_web.add(tmp_path / "c", crawl, blocklist=blocklist).counts.rejected == {"blocked": 1}


def test_a_new_batch_never_gets_the_name_of_an_earlier_one(corpus, tmp_path):
    classla_web.add(corpus, saved(tmp_path / "b.xml", page(3)), batch="3", jobs=1)
    classla_web.add(corpus, saved(tmp_path / "c.xml", page(4)), jobs=1)
    assert [row["batch"] for row in rows(corpus)] == ["1", "1", "3", "4"]
    texts = (f'<text id="t.{batch}" batch="{batch}">\n<s>\nДа\n</s>\n</text>\n' for batch in "12")
    classla_web.build(saved(tmp_path / "a.vert", "".join(texts)), tmp_path / "again", lang="bg", jobs=1)
    classla_web.add(tmp_path / "again", tmp_path / "b.xml", jobs=1)
    assert [row["batch"] for row in rows(tmp_path / "again")] == ["1", "2", "3"]


def test_a_crawl_keeps_its_dates_and_flags_in_a_corpus_of_format_1(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "corpus", tmp_path / "c")
    public = "Gradska pijaca će od ponedeljka raditi sat duže, jer su prodavci to tražili još od početka leta."
    paragraphs = [(public, 'sensitive="no"'), ("Komšija Pera je bolestan.", 'sensitive="yes"')]
    added = run("add", folder, saved(tmp_path / "b.xml", doc(paragraphs, crawl_date="2026-02-03")), "--mix-models")
    assert "knows 1 text(s) only by an id, such as web_sr.9" in added.stderr
    assert classla_web.validate(folder).faults == []
    again = classla_web.build(folder, tmp_path / "again", lang="sr", jobs=1).corpus.path
    for corpus in (folder, again):
        for suffix in ("jsonl", "vert", "conllu"):
            exported = run("export", corpus, "--drop-sensitive", "-o", tmp_path / f"{corpus.name}.{suffix}")
            text = (tmp_path / f"{corpus.name}.{suffix}").read_text("utf-8")
            assert exported.exit_code == 0 and "pijaca" in text and "Komšija" not in text
        lines = run("export", corpus, "--where", "year=2024,2026", "-o", "-").stdout.splitlines()
        found = [(row["id"], row["crawl_date"], row["batch"]) for row in map(json.loads, lines)]
        assert found == [("web_sr.1", "", "1"), ("web_sr.11", "2026-02-03", "2")]
    assert classla_web.validate(tmp_path / "c.vert", tmp_path / "c.sketch/registry/c").faults == []


def test_a_corpus_of_format_1_grows(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "corpus", tmp_path / "c")
    old, before = classla_web.Corpus(folder), files_of(folder)
    copy, *_, last = old.texts()
    new = {"url": "https://novo.example/1", "text": " ".join(reversed(last["text"].split()))}
    crawl = saved(tmp_path / "b.jsonl", "\n".join(json.dumps(row) for row in ({"text": copy["text"]}, new)))
    grown = classla_web.add(folder, crawl, mix_models=True, jobs=1).corpus
    assert all(files_of(folder)[name] == content for name, content in before.items() if name.endswith(".gz"))
    assert rows(folder, "rejected")[-1]["duplicate_of"] == copy["id"]
    assert [row["id"] for row in rows(folder) if row.get("batch") == "2"] == [f"{old.name}.{old.counts.documents + 2}"]
    assert grown.schema.columns == old.schema.columns
    assert classla_web.export(folder, tmp_path / "all.vert").texts == old.counts.texts + 1
    assert classla_web.validate(tmp_path / "all.vert").ok
    assert classla_web.validate(folder).ok


def test_the_same_file_is_added_again_under_other_fields(corpus, tmp_path):
    crawl = saved(tmp_path / "b.jsonl", json.dumps({"text": bulgarian(5)}) + "\n" + json.dumps({"body": bulgarian(6)}))
    kept = [
        classla_web.add(corpus, crawl, fields=fields, jobs=1).counts.texts for fields in (None, *[{"text": "body"}] * 2)
    ]
    assert kept == [1, 1, 0] and rows(corpus)[-1]["text"] == bulgarian(6)


def test_a_copy_of_what_release_0_1_took_down_stays_out(tmp_path):
    """That release left the copies of a text among the rejects, and off its list."""
    old = shutil.copytree(FORMAT_1 / "corpus", tmp_path / "old")
    text, url = (
        "Gradska pijaca će od ponedeljka raditi sat duže, jer su prodavci to tražili još od leta.",
        "https://k.example/",
    )
    rejects = old / "rejected/00001.jsonl.gz"
    row = {"source_id": "k", "url": url, "reason": "duplicate", "detail": "", "duplicate_of": "web_sr.9"}
    rejects.write_bytes(rejects.read_bytes() + gzip.compress(json.dumps(row).encode() + b"\n"))
    new = classla_web.build(old, tmp_path / "new", jobs=1).corpus.path
    for corpus in (old, new):
        with pytest.raises(ClasslaWebError, match="2 on the block list"):
            classla_web.add(corpus, [{"url": url, "text": text}] * 2, mix_models=True, jobs=1)
        assert classla_web.add(corpus, [{"text": text}], mix_models=True, jobs=1).counts.texts == 1
