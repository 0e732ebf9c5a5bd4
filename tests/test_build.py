import json
import re
import subprocess
import sys

import pytest
from crawls import EXAMPLE, bulgarian, doc, files_of, many_docs, rows, run, saved, unpacked

import classla_web
from classla_web.run import progress


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "corpus"
    result = run("build", EXAMPLE, "--lang", "BG", "-o", folder)
    assert (result.exit_code, result.stdout) == (0, "")
    return folder, result.stderr


def test_the_folder(example):
    folder, _ = example
    shards = {"sketch/00000.vert.gz", "cwb/00000.vrt.gz", "jsonl/00000.jsonl.gz", "rejected/00000.jsonl.gz"}
    assert shards | {"manifest.json", "sketch/registry/web_bg", "cwb/registry/web_bg", "cwb/encode.sh"} <= set(
        files_of(folder)
    )
    assert not list(folder.glob(".*"))
    assert (folder / "cwb/encode.sh").stat().st_mode & 0o100
    assert run("validate", folder).exit_code == 0


def test_every_document_is_kept_or_rejected_with_a_reason(example):
    folder, summary = example
    assert [(row["id"], row["source_id"], row["genre"]) for row in rows(folder)] == [
        ("web_bg.1", "example.1", "News"),
        ("web_bg.2", "example.2", "Instruction"),
        ("web_bg.3", "example.3", "Forum"),
        ("web_bg.6", "example.6", "Legal"),
    ]
    rejected = rows(folder, "rejected")
    assert [(row["source_id"], row["reason"]) for row in rejected] == [
        ("example.4", "too_short"), ("example.5", "language"), ("example.7", "duplicate"),
    ]  # fmt: skip
    assert rejected[0]["url"] == "https://www.novini.example/404"
    assert EXAMPLE.read_text("utf-8").split("\n")[rejected[0]["line"] - 1].startswith('<doc id="example.4"')
    for line in ("7  documents read", "1  rejected: too few words", "4  texts kept", "1  News (25%)", "tokens/s"):
        assert line in summary


def test_tokens_and_glue_give_back_each_paragraph(example):
    folder, _ = example
    paragraphs = []
    for paragraph in re.findall(r"<p .*?</p>", unpacked(folder, "sketch"), re.S):
        pieces = [
            line.split("\t")[0] + " " if "\t" in line else line
            for line in paragraph.split("\n")
            if "\t" in line or line == "<g/>"
        ]
        paragraphs.append("".join(pieces).replace(" <g/>", "").strip())
    assert paragraphs == [paragraph for row in rows(folder) for paragraph in row["text"].split("\n")]


def test_the_manifest_names_settings_inputs_and_models(example):
    manifest = json.loads((example[0] / "manifest.json").read_text("utf-8"))
    assert manifest["inputs"] == [{"path": ".../crawl.xml", "bytes": EXAMPLE.stat().st_size, "documents": 7}]
    assert manifest["settings"]["min_words"] == 75
    assert {"tagger-bg.zip", "classifier.npz", "languages.npz"} <= set(manifest["models"])
    assert manifest["counts"]["tokens"] == sum("\t" in line for line in unpacked(example[0], "cwb").split("\n"))


def test_bytes_do_not_depend_on_the_number_of_jobs(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", many_docs(1200) + many_docs(30))
    for jobs in (1, 3):
        classla_web.build(crawl, tmp_path / str(jobs), lang="bg", jobs=jobs, to="sketch,cwb,jsonl,conllu")
    assert len(list((tmp_path / "1/conllu").iterdir())) > 2
    assert files_of(tmp_path / "1") == files_of(tmp_path / "3")


def test_a_corpus_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    folder, other = tmp_path / "c", saved(tmp_path / "other.xml", doc(bulgarian(1)))
    classla_web.build(EXAMPLE, folder, lang="bg")
    saved(folder / "notes.txt", "mine")
    before = files_of(folder)
    refused = run("build", other, "--lang", "bg", "-o", folder)
    assert refused.exit_code == 1
    assert "--overwrite" in refused.stderr
    assert run("build", saved(tmp_path / "empty.xml", ""), "--lang", "bg", "-o", folder, "--overwrite").exit_code == 1
    assert files_of(folder) == before
    assert run("build", other, "--lang", "bg", "-o", folder, "--overwrite", "--to", "jsonl").exit_code == 0
    assert [row["text"] for row in rows(folder)] == [bulgarian(1)]
    assert (folder / "notes.txt").exists()
    assert not (folder / "sketch").exists()


@pytest.mark.parametrize("foreign", ["jsonl/mine.jsonl", "manifest.json"])
def test_files_that_are_no_corpus_are_never_replaced(tmp_path, foreign):
    saved(tmp_path / foreign, "{}")
    assert run("build", EXAMPLE, "--lang", "bg", "-o", tmp_path, "--overwrite").exit_code == 1
    assert files_of(tmp_path) == {foreign: b"{}"}


def test_overwriting_removes_only_what_a_build_wrote(tmp_path):
    folder = tmp_path / "c"
    classla_web.build(EXAMPLE, folder, lang="bg")
    mine = {f"{name}/mine": b"mine" for name in ("sketch", "sketch/registry", "jsonl", "conllu", "rejected")}
    mine["jsonl/00007.jsonl.gz"] = b"mine too"
    for name, content in {**mine, "cwb/index/word.corpus": b"stale"}.items():
        saved(folder / name, content)
    options = {"lang": "bg", "annotator": "none", "name": "other"}
    classla_web.build(EXAMPLE, folder, overwrite=True, **options)
    classla_web.build(EXAMPLE, tmp_path / "fresh", **options)
    assert files_of(folder) == files_of(tmp_path / "fresh") | mine


def test_a_users_file_with_the_name_of_a_new_shard_stops_the_build_and_costs_no_work(tmp_path):
    folder, crawl = tmp_path / "c", saved(tmp_path / "crawl.xml", many_docs(600))
    classla_web.build(EXAMPLE, folder, lang="bg", annotator="none")
    mine = saved(folder / "jsonl/00001.jsonl.gz", "mine")
    with pytest.raises(classla_web.ClasslaWebError, match=r"00001\.jsonl\.gz: this tool did not write it"):
        classla_web.build(crawl, folder, lang="bg", annotator="none", overwrite=True)
    assert mine.read_text() == "mine"
    mine.unlink()
    assert "parse" not in classla_web.build(crawl, folder, lang="bg", annotator="none", overwrite=True).stage_seconds


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("c/jsonl/00000.jsonl.gz", [], "would delete this input"),
        ("c/jsonl", [], "would delete this input"),
        (EXAMPLE, ["--lang", "sl"], "in another language; the first: "),
        (EXAMPLE, ["--min-words", "9000"], "Nothing was kept"),
    ],
)
def test_a_corpus_outlives_a_mistaken_overwrite(tmp_path, source, options, message):
    classla_web.build(EXAMPLE, tmp_path / "c", lang="bg", annotator="none")
    before = files_of(tmp_path)
    result = run("build", tmp_path / source, "-o", tmp_path / "c", "--overwrite", "--lang", "bg", *options)
    assert (result.exit_code, files_of(tmp_path)) == (1, before)
    assert message in result.stderr


def test_counts_and_a_corpus_never_replace_each_other(tmp_path):
    corpus, counts = tmp_path / "c", tmp_path / "n"
    classla_web.build(EXAMPLE, corpus, lang="bg")
    classla_web.count_ngrams(corpus, counts, n=2)
    saved(counts / "rejected/mine", "mine")
    before = files_of(tmp_path)
    assert run("build", EXAMPLE, "--lang", "bg", "-o", counts, "--overwrite").exit_code == 1
    assert run("ngrams", corpus, "-o", corpus, "--overwrite").exit_code == 1
    assert files_of(tmp_path) == before
    classla_web.count_ngrams(corpus, counts, n=1, overwrite=True)
    assert len(files_of(tmp_path)) == len(before) - 1
    assert (counts / "rejected/mine").exists()


def test_a_corpus_inside_its_input_folder_is_not_read(tmp_path):
    saved(tmp_path / "crawl.xml", doc(bulgarian(1)))
    for _ in range(2):
        assert classla_web.build(tmp_path, tmp_path / "c", lang="bg", overwrite=True).corpus.counts.documents == 1


def test_options_win_over_the_settings_file(tmp_path):
    config = saved(
        tmp_path / "corpus.toml", '\ufefflang = "bg"\r\nname = "mine"\r\nmin_words = "500"\r\nto = ["jsonl"]\r\n'
    )
    assert run("build", EXAMPLE, "-o", tmp_path / "c", "--config", config, "--min-words", 5).exit_code == 0
    assert [row["id"] for row in rows(tmp_path / "c")] == ["mine.1", "mine.2", "mine.3", "mine.4", "mine.6"]


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ("min_word = 3", [], "Unknown setting 'min_word'. Use min_words"),
        ('min_words = "many"', [], "min_words cannot be 'many'"),
        ("min_words 3", [], "line 1"),
        ("", ["--lang", "xx"], "Unknown language 'xx'"),
        ("", ["--to", "pdf"], "to cannot be 'pdf'"),
        ("", ["--name", "a; rm"], "name cannot be"),
        ("", ["--attribute", "genre"], "cannot be named 'genre'"),
        ("", ["--field", "txet=body"], "Nothing reads a field 'txet'"),
        ("", ["--jobs", "0"], "jobs cannot be 0"),
    ],
)
def test_wrong_usage_exits_with_2(tmp_path, config, options, message):
    settings = saved(tmp_path / "corpus.toml", config)
    result = run("build", EXAMPLE, "-o", tmp_path / "c", "--config", settings, "--lang", "bg", *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_trial_run_estimates_the_whole(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", many_docs(1000))
    trial = classla_web.build(crawl, tmp_path / "trial", lang="bg", limit=100)
    assert trial.corpus.counts.documents == 100
    assert trial.whole.documents == pytest.approx(1000, rel=0.05)
    assert trial.whole.tokens == pytest.approx(1000 * 99, rel=0.05)
    assert classla_web.build(EXAMPLE, tmp_path / "whole", lang="bg", limit=100).whole is None


def test_workers_start_from_a_script_without_a_main_guard_under_spawn(tmp_path):
    script = f"""
import multiprocessing, classla_web
multiprocessing.set_start_method("spawn")
print(classla_web.build({str(EXAMPLE)!r}, {str(tmp_path / "c")!r}, lang="bg", jobs=2).corpus.counts.texts)
"""
    finished = subprocess.run(
        [sys.executable, saved(tmp_path / "script.py", script)], capture_output=True, text=True, check=True
    )
    assert (finished.stdout, finished.stderr) == ("4\n", "")


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_has_the_rate_and_the_time_left(tmp_path, capsys, monkeypatch, terminal):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    classla_web.build(EXAMPLE, tmp_path / "c", lang="bg", progress=True)
    shown = capsys.readouterr()
    assert re.search(r"100%.* documents, [\d,]+ tokens, [\d,]+ tokens/s, 0:00:00 left", shown.err)
    assert (shown.out, "\r" in shown.err) == ("", terminal)
