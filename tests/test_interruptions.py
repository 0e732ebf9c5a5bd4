import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from crawls import COMMAND, bulgarian, doc, files_of, many_docs, rows, run, saved
from faulty_jobs import FaultyJob, HopelessJob

import classla_web
from classla_web import ClasslaWebError
from classla_web.build import building as build_module
from classla_web.io import drafts

# The last documents repeat the first, so a resumed build must remember the shards that it skips.
CRAWL = many_docs(2400) + many_docs(20)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    crawl = saved(folder / "crawl.xml", CRAWL)
    classla_web.build(crawl, folder / "c", lang="bg")
    return crawl, files_of(folder / "c")


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def started(crawl, folder, **options):
    """A build that has finished a shard, but not all."""
    command = [*COMMAND, "build", crawl, "--lang", "bg", "-o", folder, "--jobs", "1"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)
    wait_until(lambda: any(folder.glob(".unfinished/finished/*.json")))
    return process


def living_in_session(session):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, its_session = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        found += [stat] * (int(its_session) == session and state != "Z")
    return found


@pytest.mark.parametrize(
    ("kill", "sign"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)], ids=["kill", "ctrl-c"]
)
def test_the_same_command_resumes_after_an_interruption(tmp_path, undisturbed, kill, sign):
    crawl, expected = undisturbed
    # A shell's background job passes on to its children that Ctrl-C is ignored.
    process = started(crawl, tmp_path / "c", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    kill(process.pid, sign)
    assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: not living_in_session(process.pid))
    assert "unfinished" in run("validate", tmp_path / "c").stderr

    changed = run("build", crawl, "--lang", "bg", "-o", tmp_path / "c", "--min-words", 10)
    assert changed.exit_code == 1
    assert "min_words was 75 and is now 10" in changed.stderr
    assert classla_web.build(crawl, tmp_path / "c", lang="bg").resumed_tokens > 0
    assert files_of(tmp_path / "c") == expected


def test_a_second_build_and_a_changed_input_are_refused(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", CRAWL)
    process = started(crawl, tmp_path / "c")
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(ClasslaWebError, match="another command is writing here"):
        classla_web.build(crawl, tmp_path / "c", lang="bg")
    process.kill()
    process.communicate()

    saved(crawl, CRAWL + doc("ново"))
    with pytest.raises(ClasslaWebError, match=r"input size .*crawl\.xml was"):
        classla_web.build(crawl, tmp_path / "c", lang="bg")
    saved(crawl, CRAWL.replace('"d0"', '"e0"'))
    with pytest.raises(ClasslaWebError, match="the input has changed"):
        classla_web.build(crawl, tmp_path / "c", lang="bg")
    assert next(classla_web.build(crawl, tmp_path / "c", lang="bg", overwrite=True).corpus.texts())["source_id"] == "e0"


def test_a_failed_write_is_reported_and_can_be_retried(tmp_path, undisturbed):
    crawl, expected = undisturbed
    command = [*COMMAND, "build", crawl, "--lang", "bg", "-o", tmp_path / "c"]
    limited = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )
    assert limited.returncode == 1
    assert "cannot write (File too large)" in limited.stderr
    classla_web.build(crawl, tmp_path / "c", lang="bg")
    assert files_of(tmp_path / "c") == expected


@pytest.mark.parametrize("step", [(drafts, "delete"), (shutil, "move")], ids=["deleting", "moving"])
@pytest.mark.parametrize("steps_done", [1, 4])
@pytest.mark.parametrize("finisher", ["reader", "rerun"])
def test_a_build_that_dies_while_replacing_a_corpus_is_finished(tmp_path, monkeypatch, step, steps_done, finisher):
    old, new = (saved(tmp_path / f"{seed}.xml", doc(bulgarian(seed))) for seed in (1, 2))
    folder, options = tmp_path / "c", {"lang": "bg", "annotator": "none"}
    classla_web.build(new, tmp_path / "expected", **options)
    classla_web.build(old, folder, **options)
    original, allowed = getattr(*step), iter(range(steps_done))

    def failing(*paths):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return original(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, failing)
        classla_web.build(new, folder, overwrite=True, **options)
    if finisher == "reader":
        assert classla_web.validate(folder).ok
    else:
        assert not classla_web.build(new, folder, **options).stage_seconds
    assert files_of(folder) == files_of(tmp_path / "expected")


def built_with_fault(tmp_path, monkeypatch, job, title, url="", **options):
    monkeypatch.setattr(build_module, "CorpusJob", job)
    crawl = (
        doc(bulgarian(1), id="before")
        + doc(bulgarian(2), id="marked", title=title, url=url)
        + doc(bulgarian(3), id="after")
    )
    classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", lang="bg", annotator="none", **options)
    return [row["source_id"] for row in rows(tmp_path / "c")], rows(tmp_path / "c", "rejected")


@pytest.mark.parametrize("fault", ["write: die", "prepare: hang"])
def test_a_lost_worker_costs_a_retry(tmp_path, monkeypatch, caplog, fault):
    kept, rejected = built_with_fault(tmp_path, monkeypatch, FaultyJob, fault, tmp_path / "once", worker_timeout=3)
    assert (kept, rejected) == (["before", "marked", "after"], [])
    assert "Shard 0 lost its worker" in caplog.text


@pytest.mark.parametrize("fault", ["prepare: die", "write: die"])
def test_a_document_that_always_kills_its_worker_is_rejected(tmp_path, monkeypatch, fault):
    kept, rejected = built_with_fault(tmp_path, monkeypatch, FaultyJob, fault)
    assert kept == ["before", "after"]
    assert [(row["line"], row["reason"]) for row in rejected] == [(6, "crashed")]


def test_an_exception_in_the_code_fails_the_build_with_its_traceback(tmp_path, monkeypatch):
    with pytest.raises(
        Exception, match=r"(?s)a bug in classla-web.*in _misbehave.*StopIteration.*crawl.xml:1 "
    ) as raised:
        built_with_fault(tmp_path, monkeypatch, FaultyJob, "write: raise")
    assert not isinstance(raised.value, ClasslaWebError)
    assert not (tmp_path / "c").exists()


def test_workers_that_cannot_start_blame_no_document(tmp_path, monkeypatch):
    with pytest.raises(ClasslaWebError, match="Workers keep failing on shard 0: its process ended with code 3"):
        built_with_fault(tmp_path, monkeypatch, HopelessJob, "")
