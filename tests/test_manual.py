"""The manual's examples are run as they are written."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import classla_web

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("classla_web/**/*.md"))]


def run_blocks(page, language, interpreter, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    code = "".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        interpreter, input=code, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_commands_in_the_readme(tmp_path):
    printed = run_blocks("README.md", "sh", ["bash", "-e"], tmp_path)
    assert printed.partition("\n")[0].replace("\t", "  ") in (ROOT / "README.md").read_text("utf-8").split("\n")[:25]
    assert all((tmp_path / name).stat().st_size for name in ("subset.jsonl", "ngrams/3gm.txt", "trend.png"))
    assert "web_bg.1" not in [text["id"] for text in classla_web.Corpus(tmp_path / "corpus").texts()]


@pytest.mark.parametrize(("page", "printed"), [("README.md", "web_bg.1 "), ("docs/api.md", "spavaju spavati Vmr3p")])
def test_the_python_examples(tmp_path, page, printed):
    assert printed in run_blocks(page, "python", [sys.executable, "-"], tmp_path)


@pytest.mark.parametrize(("language", "interpreter"), [("sh", ["bash", "-e"]), ("python", [sys.executable, "-"])])
@pytest.mark.parametrize("page", ["docs/search.md", "docs/collocations.md"])
def test_the_search_examples(tmp_path, page, language, interpreter):
    classla_web.build(ROOT / "examples/crawl.xml", tmp_path / "corpus", lang="bg", jobs=1)
    assert "пешеходен" in run_blocks(page, language, interpreter, tmp_path)


def test_the_tutorial(tmp_path):
    assert "пешеходен" in run_blocks("docs/tutorial.md", "sh", ["bash", "-e"], tmp_path)
    published = gzip.decompress((tmp_path / "public/mostove.vert.gz").read_bytes())
    assert (b'<text id="mostove.1"' in published, b'<text id="mostove.2"' in published) == (True, False)


def test_workers_start_from_a_notebook(tmp_path):
    code = f"""
import classla_web as web
examples = {str(ROOT / "examples")!r}
web.build(examples + "/crawl.xml", "corpus", lang="bg", jobs=2, progress=True)
web.count_ngrams("corpus", "ngrams", n=2, progress=True)
web.export("corpus", "all.conllu", jobs=2, progress=True)
web.ja_timed(examples + "/ja/timed", "timed", min_count=1, min_vocabulary_count=1)
web.ja_trend("timed", "雪", plot="trend.png")
"""
    nbclient.execute(new_notebook(cells=[new_code_cell(code)]), cwd=tmp_path, timeout=300)
    assert all((tmp_path / name).stat().st_size for name in ("ngrams/2gm.txt", "all.conllu", "trend.png"))


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r'(?:\]\(|<img src=")([\w./-]+)[)#"]', page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
