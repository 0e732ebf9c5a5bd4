import json
import os
import shutil
import subprocess
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import corpora
import lxml.html
import pytest
from crawls import bulgarian, doc, rows, run, saved, unpacked

import classla_web
from classla_web.report import lemmas

HOSTILE = '</b></title><img src="/leak" onerror="top.owned=1"><script>top.owned=1</script>{{ 7*7 }}&amp;<!--' + "Ш" * 99
# Opens the report at two widths with every fold open, and writes down what the browser made of it.
PROBE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<iframe src="report.html" width="375"></iframe><iframe src="report.html" width="1280"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([0, 1].map(place => {
  const page = frames[place].document, all = query => [...page.querySelectorAll(query)];
  all("details").forEach(fold => fold.open = true);
  return {
    owned: Boolean(window.owned),
    foreign: all("img, script, iframe, [onerror], [onclick], a:not([href^=http])").length,
    titles: all("figcaption b").map(title => title.innerText),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    bar: all("#genres i")[0].offsetWidth,
  };
}))</script>"""


def page_of(corpus):
    return lxml.html.fromstring((corpus / "report.html").read_bytes())


def cells(element):
    return [" ".join(child.text_content().split()) for child in element]


def test_the_page_agrees_with_the_data(tmp_path_factory):
    corpus = corpora.built(tmp_path_factory)
    page, texts, rejects = page_of(corpus), rows(corpus), rows(corpus, "rejected")
    totals = dict(map(cells, page.xpath("//*[@id='totals']/div")))
    assert totals["texts"] == str(len(texts))
    assert totals["words"] == f"{sum(len(row['text'].split()) for row in texts):,}"
    assert totals["tokens"] == f"{unpacked(corpus, 'sketch').count(chr(9)) // 5:,}"
    assert totals["domains"] == str(len({row["domain"] for row in texts}))
    for chart, attribute in (("genres", "genre"), ("topics", "topic")):
        shown = {row[0]: int(row[2]) for row in map(cells, page.xpath(f"//*[@id='{chart}']//tr"))}
        assert shown == Counter(row[attribute] for row in texts)
    lengths = {row[0]: int(row[2]) for row in map(cells, page.xpath("//*[@id='lengths']//tr"))}
    assert lengths["100–199"] == sum(100 <= len(row["text"].split()) < 200 for row in texts)
    assert sum(int(cells(step)[2][1:]) for step in page.xpath("//summary[@class='step']")) == len(rejects)

    domains = {row[0]: row for row in map(cells, page.xpath("//summary[@class='domain']"))}
    own = [row for row in texts if row["domain"] == "nota.example"]
    assert domains["nota.example"][2:5] == ["12", f"{sum(len(row['text'].split()) for row in own):,}", "0.0%"]
    assert float(domains["nota.example"][5]) == pytest.approx(sum(row["generated"] for row in own) / 12, abs=0.0051)
    assert "-D WEB_BG" in page.get_element_by_id("loading").text_content()
    assert "non-commercial use only: tagger-bg.zip" in page.get_element_by_id("models").text_content()
    assert page.xpath("//*[@class='sentence']/span/code[text()='NOUN']")


def test_each_filter_shows_what_it_dropped(tmp_path_factory):
    page = page_of(corpora.built(tmp_path_factory))
    folds = {cells(fold[0])[0]: fold.text_content() for fold in page.xpath("//*[@id='funnel']/details")}
    assert f"Само {corpora.MARK} е тук." in folds["Too few words"]
    assert "Охрид" in page.xpath("string(//details[contains(., 'it is in mk, not bg')]//blockquote)")
    assert "those of web_bg.1" in folds["A duplicate"]
    assert "Quokka" in next(text for label, text in folds.items() if label.startswith("Also dropped"))


def test_a_domains_duplicate_share(tmp_path):
    crawl = "".join(doc(bulgarian(seed), url=f"https://a.example/{n}") for n, seed in enumerate([1, 1, 1, 2, 3]))
    classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", lang="bg", jobs=1, to="jsonl")
    (row,) = map(cells, page_of(tmp_path / "c").xpath("//summary[@class='domain']"))
    assert (row[2], row[4]) == ("3", "40.0%")


def test_key_lemmas_are_those_of_one_genre(tmp_path_factory):
    corpus = corpora.copy(tmp_path_factory)
    data = json.loads((corpus / "report.json").read_bytes())
    for number, key in enumerate(key for key in data["samples"] if key.startswith("lemmas/")):
        drawn = data["samples"][key][0][1]
        assert drawn["lemmas"] and "на" not in drawn["lemmas"].split()
        drawn.update(genre=("News", "Legal")[number % 2], lemmas=("общ кмет", "общ член")[number % 2])
    (corpus / "report.json").write_text(json.dumps(data))
    assert run("report", corpus).exit_code == 0
    shown = cells(page_of(corpus).xpath("//*[@id='lemmas']/dl")[0])
    assert dict(zip(shown[::2], shown[1::2], strict=True)) == {"News": "кмет", "Legal": "член"}


def test_the_data_is_bounded_and_the_page_needs_no_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(lemmas, "SAMPLED_DOCUMENTS", 10)
    corpus = corpora.build(tmp_path / "c", to="conllu")
    # Workers have the usual limit, so only the main process can have thinned the sample.
    assert (
        5
        <= sum(key.startswith("lemmas/") for key in json.loads((corpus / "report.json").read_bytes())["samples"])
        <= 15
    )
    for part in ("conllu", "catalogue", "rejected"):
        shutil.rmtree(corpus / part)
    assert (
        classla_web.write_report(corpus, tmp_path / "copy.html").read_bytes() == (corpus / "report.html").read_bytes()
    )
    assert "exists already" in run("report", corpus, "-o", tmp_path / "copy.html").stderr
    (corpus / "report.json").write_text("{")
    assert "report.json: missing or damaged" in run("report", corpus).stderr


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_browser_crawled_text_stays_text_and_nothing_is_loaded(tmp_path):
    crawl = doc(bulgarian(1) + " " + HOSTILE, title=HOSTILE, url='https://a.example/"onclick="top.owned=1' + "x" * 300)
    crawl += doc(HOSTILE, title=HOSTILE, url="javascript:top.owned=1")
    corpus = classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", lang="bg", jobs=1).corpus
    saved(corpus.path / "probe.html", PROBE)
    requested = set()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requested.add(self.path)

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=corpus.path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/probe.html"
        command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", address]
        try:
            dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
        finally:
            server.shutdown()
    narrow, wide = json.loads(lxml.html.fromstring(dom).findtext(".//pre"))
    title = next(corpus.texts())["title"]
    assert "<script>" in title and requested == {"/probe.html", "/report.html"}
    for seen in (narrow, wide):
        assert seen.pop("bar") > 50
        assert seen == {"owned": False, "foreign": 0, "titles": [title, title], "overflow": 0}
