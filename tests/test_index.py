"""The index follows its corpus, and one that does not never gives a wrong answer."""

import os
import shutil
import subprocess
import sys
from itertools import count

import corpora
import pytest
from crawls import bulgarian, doc, files_of, run, saved

import classla_web
from classla_web.index import files

NEW_WORD = "коронавирусът"


@pytest.fixture
def corpus(tmp_path_factory, monkeypatch):
    """With a segment for each shard."""
    folder = corpora.copy(tmp_path_factory, "sketch")
    shutil.rmtree(folder / "index")
    monkeypatch.setattr(files, "SEGMENT_BYTES", 1)
    assert classla_web.build_index(folder, jobs=1).segments > 2
    return folder


def answers(folder):
    counts = classla_web.count_hits(folder, "[]", by="id,word")
    return counts.by_value, [hit[:4] for hit in classla_web.search(folder, f'"{corpora.MARK}|{NEW_WORD}" []')]


def answers_of_the_shards(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "unindexed", ignore=shutil.ignore_patterns("index"))
    found = answers(copy)
    assert not (copy / "index").exists()
    shutil.rmtree(copy)
    return found


def later_crawl(tmp_path):
    return saved(
        tmp_path / "later.xml", doc(bulgarian(999) + f" Това е {NEW_WORD} на града.", url="https://c.example/")
    )


def test_a_build_writes_one_unless_told_not_to(tmp_path):
    crawl = later_crawl(tmp_path)
    assert run("build", crawl, "--lang", "bg", "-o", tmp_path / "a", "-j", 1).exit_code == 0
    assert run("build", crawl, "--lang", "bg", "-o", tmp_path / "b", "-j", 1, "--no-index").exit_code == 0
    assert "Wrote 0 of 1 segment" in run("index", tmp_path / "a").stderr
    assert not (tmp_path / "b/index").exists()
    assert "Wrote 1 of 1 segment" in run("index", tmp_path / "b", "-j", 2).stderr
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b")
    classla_web.build(crawl, tmp_path / "a", lang="bg", jobs=1, index=False, overwrite=True)
    assert not (tmp_path / "a/index").exists()


def test_add_extends_it(corpus, tmp_path):
    before = files_of(corpus / "index")
    classla_web.add(corpus, later_crawl(tmp_path), jobs=1)
    assert before.items() < files_of(corpus / "index").items()
    assert classla_web.build_index(corpus, jobs=1).written == 0
    assert classla_web.count_hits(corpus, NEW_WORD).hits == 1
    assert answers(corpus) == answers_of_the_shards(corpus, tmp_path)


def test_a_takedown_removes_the_text_and_its_words(corpus, tmp_path):
    assert any(name.startswith("index") for name in corpora.holding(corpus, corpora.MARK))
    assert classla_web.count_hits(corpus, corpora.MARK).hits
    classla_web.takedown(corpus, domains="a.example", confirm=True, jobs=1)
    assert corpora.holding(corpus, corpora.MARK) == []
    assert classla_web.count_hits(corpus, corpora.MARK).hits == classla_web.build_index(corpus, jobs=1).written == 0
    assert answers(corpus) == answers_of_the_shards(corpus, tmp_path)


def overwrite_the_middle(path, old):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 64] = b"\1" * 64
    path.write_bytes(data)


HARMS = {
    "cut short": lambda path, old: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path, old: path.write_bytes(b""),
    "deleted": lambda path, old: path.unlink(),
    "overwritten": overwrite_the_middle,
    "restored from before a take-down": lambda path, old: shutil.copytree(old, path.parent, dirs_exist_ok=True),
}


@pytest.mark.parametrize("always_checked", [0, 1 << 28])
@pytest.mark.parametrize("harm", HARMS)
def test_a_stale_or_damaged_one_gives_right_answers_and_is_repaired(
    corpus, tmp_path, monkeypatch, harm, always_checked
):
    monkeypatch.setattr(files, "_ALWAYS_CHECKED_BYTES", always_checked)
    old = shutil.copytree(corpus / "index", tmp_path / "old")
    classla_web.takedown(corpus, ids="web_bg.1", confirm=True, jobs=1)
    expected, sound = answers(corpus), files_of(corpus)
    if harm.startswith("restored"):
        shutil.rmtree(corpus / "index")
    HARMS[harm](corpus / min(name for name in sound if name.startswith("index")), old)
    assert "classla-web index" in run("search", corpus, "[]", "--count").stderr
    assert answers(corpus) == expected
    assert classla_web.build_index(corpus, jobs=1).written == 1
    assert files_of(corpus) == sound


# Ends the process without any clean-up, just before its so-manieth change of a name on disk.
KILLED = """
import os, sys, classla_web
from classla_web.index import files
files.SEGMENT_BYTES, folder, left = 1, sys.argv[1], int(sys.argv[2])
def count(event, arguments):
    global left
    is_counted = event in ("os.rename", "os.remove") and any(part in str(arguments) for part in (".arrow", "decided"))
    if is_counted and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(count)
"""


@pytest.mark.parametrize(
    "call",
    [
        "classla_web.build_index(folder, jobs=1)",
        "classla_web.add(folder, sys.argv[3], jobs=1)",
        "classla_web.takedown(folder, domains='a.example', confirm=True, jobs=1)",
    ],
)
def test_a_kill_leaves_right_answers(corpus, tmp_path, call):
    if "build_index" in call:
        for path in sorted((corpus / "index").iterdir())[1:]:
            path.write_bytes(b"damaged")
    outcomes, before = [], answers(corpus)
    for steps in (number**2 for number in count()):
        copy = shutil.copytree(corpus, tmp_path / str(steps))
        code = subprocess.run([sys.executable, "-c", KILLED + call, copy, str(steps), later_crawl(tmp_path)]).returncode
        outcomes.append(answers(copy))
        assert outcomes[-1] == answers_of_the_shards(copy, tmp_path)
        if outcomes[-1] != before and "takedown" in call:
            assert corpora.holding(copy, corpora.MARK) == []
        if code != 9:
            break
    assert (code, len(outcomes) > 2) == (0, True)
    assert all(each in (before, outcomes[-1]) for each in outcomes)
