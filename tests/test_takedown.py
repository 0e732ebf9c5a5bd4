import json
import shutil
from itertools import count
from pathlib import Path

import corpora
import pytest
from corpora import MARK, holding
from crawls import bulgarian, doc, files_of, rows, run, saved, unpacked
from filelock import FileLock

import classla_web
from classla_web import ClasslaWebError, Corpus, validate


@pytest.fixture
def corpus(tmp_path_factory):
    return corpora.copy(tmp_path_factory)


def ids(corpus):
    return [row["id"] for row in rows(corpus)]


@pytest.mark.parametrize("to", ["sketch,cwb,jsonl,conllu", "jsonl", "cwb"])
def test_after_a_takedown_the_corpus_is_as_if_built_without_the_domain(tmp_path_factory, tmp_path, to):
    corpus = corpora.copy(tmp_path_factory, to)
    assert {"report.html", "report.json"} < set(holding(corpus, MARK)) and holding(corpus, "Quokka")
    result = run("takedown", corpus, "--domain", "A.example", "--url", "mirror.example/0", "--yes")
    assert result.exit_code == 0 and "24 text(s)" in result.stdout and "2 rejected" in result.stdout
    assert holding(corpus, MARK) == holding(corpus, "Quokka") == holding(corpus, ".a.example") == []
    assert holding(corpus, "nota.example") and validate(corpus).faults == []

    rebuilt = corpora.build(tmp_path / "rebuilt", to=to, blocklist=corpus / "takedowns.txt")
    for part in (*to.split(","), "catalogue"):
        assert unpacked(corpus, part) == unpacked(rebuilt, part)
    ours, theirs = Corpus(corpus).counts, Corpus(rebuilt).counts
    ours.foreign_paragraphs = theirs.foreign_paragraphs  # the build did drop those
    assert ours == theirs
    ours, theirs = (json.loads((folder / "report.json").read_bytes()) for folder in (corpus, rebuilt))
    assert (ours["totals"], ours["tables"]) == (theirs["totals"], theirs["tables"])
    page = (corpus / "report.html").read_bytes()
    assert classla_web.write_report(corpus).read_bytes() == page


def test_one_text_costs_one_shard_and_no_other_id(corpus):
    before, old_ids, inodes = files_of(corpus), ids(corpus), {path: path.stat().st_ino for path in corpus.glob("*/*")}
    assert classla_web.takedown(corpus, ids="web_bg.3", confirm=True).done
    assert ids(corpus) == [each for each in old_ids if each != "web_bg.3"]
    assert {path.name[:5] for path, inode in inodes.items() if path.stat().st_ino != inode} == {"00000"}
    assert files_of(corpus).keys() - before.keys() == {"takedowns.txt"}
    assert (corpus / "takedowns.txt").read_text().splitlines()[-1] == "https://nota.example/2"


@pytest.mark.parametrize(
    ("option", "value", "texts"),
    [
        ("--domain", "ПРИМЕР.бг", 13),
        ("--domain", "https://xn--e1afmkfd.xn--90ae/", 13),
        ("--domain", "news.a.example", 12),
        ("--url", "http://пример.бг/4/#top", 1),
        ("--url", "https://рецепти.example.бг/banitsa?porcii=6&pechat=1", 1),
        ("--id", "d7", 1),
    ],
)
def test_a_dry_run_shows_what_would_go_under_any_spelling(corpus, option, value, texts):
    before = files_of(corpus)
    result = run("takedown", corpus, option, value, "--dry-run")
    assert result.exit_code == 0 and f"To remove: {texts} text(s)" in result.stdout
    assert files_of(corpus) == before and not (corpus / ".unfinished").exists()


@pytest.mark.parametrize(("answer", "code"), [("y\n", 0), ("n\n", 1), ("", 1)])
def test_it_asks_first(corpus, answer, code):
    result = run("takedown", corpus, "--id", "web_bg.2", stdin=answer)
    assert "https://news.a.example/1" in result.stdout
    assert (result.exit_code, "web_bg.2" in ids(corpus)) == (code, bool(code))


def test_another_sites_copy_is_named_and_leaves_the_report(corpus):
    assert "mirror.example" in (corpus / "report.html").read_text()
    assert classla_web.takedown(corpus, domains="a.example", confirm=True).copies == ["https://mirror.example/0"]
    assert holding(corpus, MARK) == []


def test_a_request_that_matches_nothing_is_still_recorded_once(corpus):
    before = files_of(corpus)
    for _ in range(2):
        result = run("takedown", corpus, "--domain", "later.example", "--id", "web_bg.999", "--yes")
        assert "Nothing matches:\n  later.example\n  id:web_bg.999" in result.stdout
    after = files_of(corpus)
    assert [line for line in after.pop("takedowns.txt").splitlines() if line[:1] not in b"#"] == [b"later.example"]
    assert after == before


def test_a_text_without_a_url_stays_out_of_the_next_build(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", doc(bulgarian(1), id="first, one") + doc(bulgarian(2), id="second"))
    classla_web.build(crawl, tmp_path / "c", lang="bg", jobs=1)
    classla_web.takedown(tmp_path / "c", ids=["web_bg.1"], confirm=True)
    classla_web.build(crawl, tmp_path / "c", lang="bg", jobs=1, overwrite=True)
    assert ids(tmp_path / "c") == ["web_bg.2"]
    classla_web.takedown(tmp_path / "c", ids=["second"], confirm=True)
    assert ids(tmp_path / "c") == [] and validate(tmp_path / "c").ok


def test_an_index_goes_too(corpus):
    saved(corpus / "cwb/index/word.lexicon", MARK)
    assert "cwb/index" in run("takedown", corpus, "--domain", "a.example", "--yes").stdout
    assert holding(corpus, MARK) == []


@pytest.mark.parametrize(
    ("method", "calls", "error"),
    [("write_bytes", 2, OSError(28, "No space left")), ("rename", 0, KeyboardInterrupt())]
    + [("move", calls, KeyboardInterrupt()) for calls in (0, 4, 9)],
)
def test_an_interrupted_takedown_is_undone_or_finished(tmp_path_factory, corpus, monkeypatch, method, calls, error):
    arguments = "--url", "https://a.example/0", "--yes"
    before, expected = files_of(corpus), corpora.copy(tmp_path_factory)
    run("takedown", expected, *arguments)
    holder = shutil if method == "move" else Path
    original, made = getattr(holder, method), count()

    def failing(*given):
        if next(made) >= calls:
            raise error
        return original(*given)

    with monkeypatch.context() as patch:
        patch.setattr(holder, method, failing)
        assert run("takedown", corpus, *arguments).exit_code == 1
    if method == "move":  # it was decided, so any command finishes it
        assert run("validate", corpus).exit_code == 0
    assert files_of(corpus) == (files_of(expected) if method == "move" else before)
    assert run("takedown", corpus, *arguments).exit_code == 0
    assert files_of(corpus) == files_of(expected)


def test_it_keeps_out_of_a_builds_way(corpus):
    with FileLock(corpus / ".unfinished/lock"), pytest.raises(ClasslaWebError, match="is writing here"):
        classla_web.takedown(corpus, ids="web_bg.1", confirm=True)
    staged = saved(corpus / ".unfinished/staging/jsonl/00000.jsonl.gz", b"")
    saved(corpus / ".unfinished/identity.json", "{}")
    with pytest.raises(ClasslaWebError, match="an unfinished build"):
        classla_web.takedown(corpus, ids="web_bg.1", confirm=True)
    assert staged.exists()


def test_a_damaged_shard_stops_it_before_any_change(corpus):
    (corpus / "cwb/00000.vrt.gz").write_bytes((corpus / "cwb/00000.vrt.gz").read_bytes()[:-99])
    before = files_of(corpus)
    result = run("takedown", corpus, "--id", "web_bg.1", "--yes")
    assert result.exit_code == 1 and "00000.vrt.gz: truncated or damaged" in result.stderr
    assert files_of(corpus) == before


@pytest.mark.parametrize("arguments", [[], ["--domain", "a.example/page"], ["--domain", ""], ["--url", "no url"]])
def test_wrong_usage(corpus, arguments):
    assert run("takedown", corpus, *arguments, "--yes").exit_code == 2


@pytest.mark.parametrize("command", [["takedown", "--id", "web_bg.1"], ["report"], ["export", "-o", "-"]])
def test_an_unfinished_corpus_is_named_as_such(tmp_path, command):
    (tmp_path / ".unfinished/staging").mkdir(parents=True)
    result = run(*command, tmp_path)
    assert result.exit_code == 1 and "the corpus is unfinished" in result.stderr
