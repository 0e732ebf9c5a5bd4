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
import numpy as np
import pytest
from crawls import bulgarian, doc, rows, run, saved, unpacked
from languages_sample import CROATIAN, PARAGRAPHS, SERBIAN

import classla_web
from classla_web.document import DEPREL, NAME, TYPE, Analysis, Annotation, Labels, Spans, Tokens
from classla_web.formats.catalogue import Listing
from classla_web.report.examples import sample_sentences
from classla_web.report.gathering import encode_data, read_data
from classla_web.report.page import public_page
from classla_web.run.job import Tally
from classla_web.text.alphabets import to_cyrillic

HOSTILE = '</b></title><img src="/leak" onerror="top.owned=1"><script>top.owned=1</script>{{ 7*7 }}&amp;<!--' + "Ш" * 99
# Opens the report at two widths with every fold open, and writes down what the browser made of it.
PROBE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<iframe src="report.html" width="360"></iframe><iframe src="report.html" width="1280"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([0, 1].map(place => {
  const page = frames[place].document, all = query => [...page.querySelectorAll(query)];
  const lines = cell => (range => (range.selectNodeContents(cell), range.getClientRects().length))(page.createRange());
  all("details").forEach(fold => fold.open = true);
  return {
    owned: Boolean(window.owned),
    foreign: all("img, script, iframe, [onerror], [onclick], a:not([href^=http], nav a)").length,
    titles: all("figcaption b").map(title => title.innerText),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    bar: all("#genres i")[0].offsetWidth,
    // A number must stand on one line, inside its cell.
    broken: all("#totals dd, .step > *, .domain > *, .chart td").filter(cell => /^[−\\d,]+$/.test(cell.innerText) && (
      cell.scrollWidth > cell.clientWidth + 1 || lines(cell) > 1
    )).map(cell => cell.innerText),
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


@pytest.mark.parametrize(("lang", "is_free"), [("sl", True), ("hr", True), ("sr", True), ("bg", False), ("mk", False)])
def test_the_page_says_whether_the_models_may_be_used_commercially(tmp_path, lang, is_free):
    texts = [(PARAGRAPHS | {"hr": CROATIAN, "sr": SERBIAN})[lang]]
    classla_web.build(texts, tmp_path / "corpus", lang=lang, layers="syntax", min_words=0, jobs=1)
    said = page_of(tmp_path / "corpus").get_element_by_id("models").text_content()
    assert ("may be used commercially" in said, "non-commercial use only" in said) == (is_free, not is_free)


def test_each_filter_shows_what_it_dropped(tmp_path_factory):
    page = page_of(corpora.built(tmp_path_factory))
    folds = {cells(fold[0])[0]: fold.text_content() for fold in page.xpath("//*[@id='funnel']/details")}
    assert f"Само {corpora.MARK} е тук." in folds["Too few words"]
    assert "гужвата" in page.xpath("string(//details[contains(., 'it is in mk, not bg')]//blockquote)")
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
    monkeypatch.setattr("classla_web.report.examples.SAMPLED_DOCUMENTS", 10)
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


def test_a_domains_examples_come_from_the_middle_of_its_texts(tmp_path):
    notice = "Този сайт използва бисквитки, за да подобри вашето преживяване, и с него вие се съгласявате с това. " * 2
    texts = [[notice, bulgarian(1, 40), bulgarian(2, 40), bulgarian(3, 40), notice], f"{notice}{bulgarian(4, 200)}"]
    crawl = "".join(doc(text, url=f"https://a.example/{n}") for n, text in enumerate(texts))
    classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", lang="bg", jobs=1, to="jsonl")
    shown = page_of(tmp_path / "c").xpath("//*[@id='domains']//blockquote/text()")
    assert sorted(excerpt.strip("…") in bulgarian(4, 200) for excerpt in shown) == [False, True]
    assert bulgarian(2, 40)[100:200] in "".join(shown) and "бисквитки" not in "".join(shown)


def test_a_broken_document_is_shown_with_its_file_and_line(tmp_path):
    crawl = saved(tmp_path / "crawl.jsonl", json.dumps({"text": bulgarian(1)}) + '\n{"text": \n')
    classla_web.build(crawl, tmp_path / "c", lang="bg", jobs=1, to="jsonl")
    assert "crawl.jsonl:2 · " in page_of(tmp_path / "c").xpath("string(//details[contains(., 'Broken')])")


def test_the_page_explains_itself_and_its_links_lead_to_its_sections(tmp_path_factory):
    page = page_of(corpora.built(tmp_path_factory))
    assert sorted(page.xpath("//nav/a/@href")) == sorted(f"#{name}" for name in page.xpath("//section/@id"))
    said = {"genres": "Mix is no genre", "qualities": "neargood: ", "domains": "subdomains", "sentences": "BulTreeBank"}
    assert all(words in page.get_element_by_id(name).text_content() for name, words in said.items())
    assert page.xpath("//*[@class='sentence']//small[text()='Number=Sing']")


@pytest.mark.parametrize(("options", "cited"), [({}, ["onnxruntime", "reldi-tokeniser"]), ({"annotator": "none"}, [])])
def test_only_the_tools_that_ran_are_cited(tmp_path, options, cited):
    classla_web.build(saved(tmp_path / "crawl.xml", doc(bulgarian(1))), tmp_path / "c", lang="bg", jobs=1, **options)
    citation = page_of(tmp_path / "c").get_element_by_id("citation").text_content()
    tools = ("obeliks", "onnxruntime", "reldi-tokeniser", "torch", "trafilatura")
    assert [tool for tool in tools if tool in citation] == cited


def test_the_counts_add_up_after_a_takedown(tmp_path_factory):
    corpus = corpora.copy(tmp_path_factory)
    gone = classla_web.takedown(corpus, domains="a.example", confirm=True)
    steps = {row[0]: int(row[2].replace("−", "-")) for row in map(cells, page_of(corpus).xpath("//*[@class='step']"))}
    assert (steps["Taken down since the build"], steps["On the block list"]) == (-len(gone.texts), -gone.rejects)
    assert steps.pop("Texts kept") == sum(steps.values()) == len(rows(corpus))


def test_a_parsed_sentence_is_drawn_with_its_names(tmp_path_factory):
    forms = ["Иван", "Петров", "пие", "кафе", "в", "София", "."]
    tokens = Tokens(forms, np.zeros(7, np.bool_), np.array([7]), np.array([1]))
    annotation = Annotation(
        tokens, [Analysis(form, form, "X", "VERB" if form == "пие" else "X", "_") for form in forms], np.arange(7)
    )
    annotation.heads = np.array([3, 1, 0, 3, 6, 3, 3])
    annotation.columns[DEPREL] = Labels.of(relations := ["nsubj", "flat", "root", "obj", "case", "obl", "punct"])
    annotation.spans[NAME] = Spans(np.array([0, 5]), np.array([2, 6]), {TYPE: ["PER", "LOC"]})
    corpus = corpora.copy(tmp_path_factory)
    assert not page_of(corpus).xpath("//svg")
    data = read_data(corpus)
    sample_sentences([Listing({"id": "web_bg.1", "genre": ""}, 6, 1, 7, {})], annotation, data)
    saved(corpus / "report.json", encode_data(data))
    classla_web.write_report(corpus)

    def drawn(kind):
        return {text.text: float(text.get("x")) for text in page_of(corpus).xpath(f"//svg/text[@class='{kind}']")}

    words, labels, names = drawn("word"), drawn("relation"), drawn("type")
    assert list(words) == forms and sorted(labels) == sorted(relations) and labels["root"] == words["пие"]
    assert words["Иван"] < names["PER"] < words["Петров"] and names["LOC"] == words["София"]
    assert words["в"] < labels["case"] < words["София"]
    key = page_of(corpus).xpath("string(//*[@class='note key'])")
    assert all(entry in key for entry in ("nsubj nominal subject", "VERB verb", "LOC location")) and "amod" not in key
    classla_web.takedown(corpus, ids="web_bg.1", confirm=True)
    assert not page_of(corpus).xpath("//svg")


@pytest.mark.parametrize(
    ("sentence", "is_drawn"),
    [
        ("Иван пие кафе в София днес .", True),
        ("и Иван пие кафе в София .", False),
        ("Иван пие кафе в София и в", False),
        ("Ново кафе в центъра на София .", False),
    ],
)
def test_only_a_whole_sentence_with_a_verb_is_shown(sentence, is_drawn):
    forms, data = sentence.split(), Tally()
    tokens = Tokens(forms, np.zeros(7, np.bool_), np.array([7]), np.array([1]))
    analyses = [Analysis(form, form, "X", "VERB" if form == "пие" else "X", "_") for form in forms]
    listing = Listing({"id": "web_bg.1", "genre": ""}, 6, 1, 7, {})
    sample_sentences([listing], Annotation(tokens, analyses, np.arange(7)), data)
    assert bool(data.samples) == is_drawn


def test_batches_varieties_and_scripts_are_counted(tmp_path):
    options = {"annotator": "none", "genre_model": "none", "topic_model": "none", "min_words": 5, "jobs": 1}
    classla_web.build([{"text": CROATIAN}, {"text": to_cyrillic(SERBIAN)}], tmp_path, lang="hbs", **options)
    classla_web.add(tmp_path, [{"text": PARAGRAPHS["hbs_lat"]}], batch="<spring>", jobs=1)

    def table(name):
        return list(map(cells, page_of(tmp_path).xpath(f"//*[@id='{name}']//tr[td]")))

    assert table("batches") == [["1", "2", str(len(f"{CROATIAN} {SERBIAN}".split()))], ["<spring>", "1", "16"]]
    assert {row[0]: row[2] for row in table("scripts")} == {"Latin": "2", "Cyrillic": "1"}
    assert {row[0]: row[2] for row in table("varieties")}["Serbian (sr)"] == "1"


def test_after_annotating_again_the_citation_and_duplicate_shares_are_true(tmp_path):
    def claims(source, name):
        page = page_of(classla_web.build(source, tmp_path / name, lang="bg", jobs=1).corpus.path)
        return page.get_element_by_id("citation").text, cells(page.xpath("//summary[@class='domain']")[0])[4]

    crawl = [{"text": bulgarian(seed), "url": f"https://a.example/{n}"} for n, seed in enumerate([1, 1, 2, 3])]
    for citation, share in (claims(crawl, "first"), claims(tmp_path / "first", "again")):
        assert "in 3 texts, kept from 4 crawled documents" in citation and share == "25.0%"
    classla_web.export(tmp_path / "first", tmp_path / "all.vert", jobs=1)
    citation, share = claims(tmp_path / "all.vert", "from a file")
    assert "crawled" not in citation and "from annotated texts" in citation and share == "–"


def test_the_public_page_quotes_nothing_that_was_dropped(tmp_path_factory):
    corpus = corpora.built(tmp_path_factory)
    private, public = (corpus / "report.html").read_text(), public_page(corpus).decode()
    assert all(text in private and text not in public for text in ("Quokka", "a.example/short"))
    assert "Too few words" in public


def in_the_billions(counts):
    if isinstance(counts, dict):
        return {name: in_the_billions(count) for name, count in counts.items()}
    return counts * 123_456_789 % 10**10


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_browser_crawled_text_stays_text_and_nothing_is_loaded(tmp_path):
    crawl = doc(
        [bulgarian(1), bulgarian(2, 200) + " " + HOSTILE],
        title=HOSTILE,
        url='https://a.example/"onclick="top.owned=1' + "x" * 300,
    )
    crawl += doc(HOSTILE, title=HOSTILE, url="javascript:top.owned=1")
    corpus = classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", lang="bg", jobs=1).corpus
    for name, keys in (("manifest.json", ["counts"]), ("report.json", ["totals", "tables"])):
        stored = json.loads((corpus.path / name).read_bytes())
        saved(corpus.path / name, json.dumps(stored | {key: in_the_billions(stored[key]) for key in keys}))
    assert "123,456,789" in classla_web.write_report(corpus.path).read_text()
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
        assert seen == {"owned": False, "foreign": 0, "titles": [title, title], "overflow": 0, "broken": []}
