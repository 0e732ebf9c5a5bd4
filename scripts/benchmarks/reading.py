"""Crawl files to documents, and HTML to clean text."""

import re
import sys
from collections.abc import Iterator
from html import escape
from itertools import count
from pathlib import Path

from xopen import xopen

import classla_web

from .harness import Bench, Comparison, api, cli, script, timed

_READ = "print(sum(len(p.text) for d, _ in classla_web.read_documents({path!r}) for p in d.paragraphs))"
_PEER_READ = "import prevert; print(sum(len(str(p)) for d in prevert.dataset({path!r}) for p in d))"
_NO_MODELS = {"annotator": "none", "genre_model": "none", "topic_model": "none"}


def run(bench: Bench) -> Iterator[Comparison | str]:
    crawls = [bench.data / "crawl" / "bg.macocu.xml.xz"] + ([] if bench.quick else [bench.generated_crawl(10**8)])
    for crawl in crawls:
        path, documents = _as_macocu(crawl, bench.fresh())
        ours, peer = api(_READ.format(path=str(path))), [sys.executable, "-c", _PEER_READ.format(path=str(path))]
        yield Comparison("read prevert", documents, "documents", None, timed(ours), "`prevert`", timed(peer))
    for folder in [bench.data / "crawl" / "html"] + ([] if bench.quick else [_pages(bench)]):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in _NO_MODELS.items()]
        yield Comparison(
            "HTML to clean text",
            len(list(folder.iterdir())),
            "pages",
            timed(cli("build", folder, "--lang", "sl", "-o", bench.fresh(), *options)),
            timed(api(f"classla_web.build({str(folder)!r}, {str(bench.fresh())!r}, lang='sl', **{_NO_MODELS})")),
            "trafilatura, then jusText",
            timed(script("benchmarks/peers/extract_pages.py", folder, "Slovenian")),
        )


def _as_macocu(crawl: Path, target: Path) -> tuple[Path, int]:
    """Uncompressed, as the peer needs it, and with the attributes that a MaCoCu release has."""
    numbers, documents = count(), 0
    with xopen(crawl, encoding="utf-8") as source, target.open("w", encoding="utf-8") as file:
        file.write("<corpus>\n")
        for line in source:
            if line.startswith("<doc"):
                documents += 1
                line = line[:-2] + """ crawl_date="2021-07-18" lang_distr="[('bg', 1.0)]" lm_score="0.9">\n"""
            elif line.startswith("<p"):
                line = f'<p id="macocu.bg.{next(numbers)}" quality="good" lm_score="0.7" lang="bg">\n'
            file.write("" if "corpus" in line[:8] else line)
    return target, documents


def _pages(bench: Bench) -> Path:
    """GINCO's texts, each among the menus, teasers and scripts of a news site. No two pages share their words."""
    folder = bench.fresh()
    folder.mkdir()
    documents = [document for document, _ in classla_web.read_documents(bench.data / "crawl/ginco-sl.prevert.txt.xz")]
    spare = (word for document in documents[400:] for word in re.findall(r"\w+", document.text))

    def words(number: int) -> str:
        return " ".join(next(spare) for _ in range(number))

    def links(number: int, length: int) -> str:
        items = (f'<li class="item"><a href="/{words(1)}"><span>{words(length)}</span></a></li>' for _ in range(number))
        return f"<ul>{''.join(items)}</ul>"

    for number, document in enumerate(documents[:400]):
        title = words(6)
        body = "".join(f"<p>{escape(paragraph.text)}</p>\n" for paragraph in document.paragraphs)
        (folder / f"{number}.html").write_text(
            f'<!DOCTYPE html><html lang="sl"><head><meta charset="utf-8"><title>{title}</title>'
            f'<meta name="description" content="{words(20)}"><script>var keys = "{words(60)}";</script></head><body>'
            f"<header><nav>{links(60, 2)}</nav></header><main><article><h1>{title}</h1>"
            f'<time datetime="2021-03-{number % 28 + 1:02}">{words(2)}</time><div class="content">{body}</div>'
            f'</article><aside class="related">{links(15, 9)}</aside></main>'
            f"<footer>{links(30, 2)}<p>{words(25)}</p></footer></body></html>",
            encoding="utf-8",
        )
    return folder
