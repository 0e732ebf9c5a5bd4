"""The JSON API, downloads, limits and guards of a running server."""

import csv
import io
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import corpora
import openpyxl
import psutil
import pytest
from crawls import bulgarian, doc, files_of, run, saved
from servers import HOSTILE, REJECTED_WORD, SLOW, api, get, sent, serving, until

import classla_web
from classla_web.web.views import VIEWS
from classla_web.web.workers import MAX_SLOW

ROOT = Path(__file__).parents[2]
RESULTS = [
    'concordance?q=[]+within+<text+match=".%2B"/>&context=1',
    "frequencies?q=%D0%A2%D1%83%D0%BA&by=match,title,url",
    'collocations?q="%D0%B7%D0%BB%D0%BE%D0%B2.*"&attr=word&min_count=1&limit=200',
    "word-sketch?q=%D1%81%D1%82%D0%BE%D1%8F&unfiltered=yes&min_count=1",
    "word-sketch?q=%D0%BC%D0%BE%D1%81%D1%82&against=%D0%BF%D1%8A%D1%82&year=2019",
    "thesaurus?q=%D0%BC%D0%BE%D1%81%D1%82",
    "keywords?by=year&attr=word&limit=4",
    "keywords?n=2&year=2021&limit=5",
    "word-list?attr=word&domain=evil.example&like=?",
    "word-list?attr=lc&pos=noun&limit=10&offset=5",
    "about",
]


def demoted(server):
    """The workers that run a slow query."""
    found = set()
    for worker in psutil.Process(server.pid).children():
        try:
            found |= {worker for thread in worker.threads() if os.getpriority(os.PRIO_PROCESS, thread.id) > os.nice(0)}
        except (psutil.Error, ProcessLookupError):
            continue
    return found


@pytest.mark.parametrize("address", RESULTS[1:])
def test_every_row_leads_to_just_its_lines(site, address):
    rows = api(site + address)["rows"]
    assert rows
    for row in random.Random(0).sample(rows, min(len(rows), 25)):
        for link, counts in (("lines", ("count", "hits", "texts")), ("other_lines", ("other_count",))):
            if link in row:
                assert api(site + row[link], limit=1)["hits"] == next(row[key] for key in counts if key in row), row


@pytest.mark.parametrize("address", [*RESULTS, "text?id=web_bg.44&sentences=50"])
def test_every_download_has_the_same_rows_and_no_formula(site, address):
    (view, _, query), rows = address.partition("?"), api(site + address)["rows"]
    csv_file, tsv_file, workbook = (get(f"{site}{view}.{suffix}?{query}").body for suffix in ("csv", "tsv", "xlsx"))
    header, *cells = csv.reader(io.StringIO(csv_file.decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC)
    sheet = list(openpyxl.load_workbook(io.BytesIO(workbook)).active.iter_rows(min_row=2))
    assert tsv_file.count(b"\n") - 1 == len(rows) > 0
    for row, own, in_sheet in zip(rows, cells, sheet, strict=True):
        for name, cell, typed in zip(header, own, in_sheet, strict=True):
            if isinstance(row[name], str):
                assert cell in (row[name], f"'{row[name]}") and not (cell[1:] and cell.startswith(("=", "@")))
                assert (typed.value or "") == row[name] and typed.data_type != "f"
            else:
                assert cell == pytest.approx(row[name], abs=1e-3) and typed.value == pytest.approx(row[name])


def test_the_json_is_that_of_the_python_api(root, site, corpus, serbian):
    found, hits = api(f"{site}concordance", q="мост", limit=2, offset=1), list(classla_web.search(corpus, "мост"))
    assert (found["hits"], found["offset"], found["hints"]) == (len(hits), 1, [])
    assert [(row["id"], row["match"], row["url"]) for row in found["rows"]] == [
        (hit.id, hit.match, hit.attributes["url"]) for hit in hits[1:3]
    ]
    assert [row["form"] for row in api(site + found["rows"][0]["text"])["rows"] if row["hit"]] == [hits[1].match]
    assert api(f"{site}concordance", q="Тук зловещият")["rows"][0]["text.match"] == HOSTILE[0]
    assert [row["corpus"] for row in api(f"{root}-/corpora")["rows"]] == ["bg", "српски"]
    assert "Did you mean" in api(f"{site}concordance", q='[upos="noun"]')["hints"][0]
    expected = classla_web.keywords(corpus, against=serbian, limit=3, jobs=1)
    found = api(f"{site}keywords", against="српски", limit=3)["rows"]
    assert [(row["item"], row["score"]) for row in found] == [(each.item, each.score) for each in expected] != []


def test_every_filter_chooses_the_texts_that_it_lists(site, root):
    for base in (site, f"{root}српски/"):
        rows = [row for row in api(f"{base}about")["rows"] if row["value"]]
        rows = [row for row in rows if row["attribute"] != "year" or row["value"].isdecimal()]
        assert rows
        for row in rows:
            assert (
                api(f"{base}concordance", q="<text> []", **{row["attribute"]: row["value"]})["hits"] == row["texts"]
            ), row


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("concordance.json", "Give the parameter q"),
        ("concordance.json?q=a&genres=News", "no parameter 'genres'"),
        ("concordance.json?q=a&genre=Nwes", "Nwes"),
        ("concordance.csv?q=a&limit=100001", "from 1 to 100,000"),
        ("concordance?q=a&limit=1001", "from 1 to 1,000"),
        ("concordance.json?q=a&offset=-1", "offset cannot be '-1'"),
        ("concordance.json?q=" + "a" * 4001, "over 4,000 characters"),
        ("concordance.json?q=[lemma", '"position":6'),
        ("collocations.json?q=a&attr=none", "bg: it has no column 'none'. Give attr one of"),
        ("keywords.json?against=..", "another corpus of this server"),
        ("text?id=web_bg.999", "taken down"),
    ],
)
def test_what_is_refused_is_named(site, corpus, address, message):
    response = get(site + address)
    assert (response.status, message in response.text, str(corpus) in response.text) == (400, True, False)


def test_no_parameter_breaks_a_view(site):
    chance = random.Random(0)
    values = [*HOSTILE, "", " ", ",", "=", "0", "1", "-1", "²", "9" * 15, "9" * 30, "\0", "a\tb", "word", "id", "genre"]
    for name, view in VIEWS.items():
        for parameter in view.parameters:
            for value in chance.sample(values, 3):
                needed = {"q": {"q": "мост"}, "id": {"id": "web_bg.1"}, "": {}}[view.needs]
                response = get(site + name + chance.choice(["", "", ".json"]), **needed | {parameter: value})
                assert response.status in (200, 400), (name, parameter, value)


def test_a_download_past_its_limits_is_refused_rather_than_cut_short(tmp_path):
    crawl = "".join(doc([bulgarian(100 * n + part, 1000) for part in range(10)], id=f"d{n}") for n in range(10))
    options = {"lang": "bg", "genre_model": "none", "topic_model": "none", "jobs": 1}
    corpus = classla_web.build(saved(tmp_path / "crawl.xml", crawl), tmp_path / "c", drop_duplicates=False, **options)
    with serving(corpus.corpus.path) as (url, _):
        tokens = corpus.corpus.counts.tokens
        assert f"{tokens:,} rows, and a download holds at most 100,000" in get(f"{url}c/concordance.csv?q=[]").text
        assert 'href="concordance.csv?q=%5B%5D&amp;sample=100000"' in get(f"{url}c/concordance?q=[]").text
        assert len(api(f"{url}c/concordance", q="[]", offset=tokens - 10)["rows"]) == 10
        assert "over 50,000,000 characters" in get(f"{url}c/concordance.csv", q="[]", context="p", limit=20_000).text
        assert len(get(f"{url}c/concordance", q="<text/>").body) < 100_000
        for view in ("", "frequencies?q=a", "collocations?q=a", "word-list", "about", "text?id=web_bg.1"):
            assert get(f"{url}c/{view}").status == 200, view  # without genres or years


def test_it_serves_no_file_and_nothing_that_was_rejected(root, site, corpus):
    assert REJECTED_WORD in (corpus / "report.html").read_text("utf-8")
    report = get(f"{site}report")
    assert (report.status, REJECTED_WORD in report.text) == (200, False)
    assert "script-src" not in report.headers["Content-Security-Policy"]
    paths = [f"bg/{name}" for name in files_of(corpus)]
    paths += ["-/../bg/manifest.json", "-/..%2fapp.py", "-/%2e%2e/templates/base.html", "bg/rejected/", "bg/.json"]
    assert {path: status for path in paths if (status := get(root + path).status) != 404} == {}
    assert {get(f"{site}concordance", method=method).status for method in ("POST", "PUT", "DELETE")} == {405}


def test_it_answers_only_to_its_own_names_and_to_no_other_site(site):
    port = urlsplit(site).port
    for host, status in [(f"localhost:{port}", 200), ("[::1]", 200), ("evil.example", 400), ("192.0.2.1", 400)]:
        response = get(site, {"Host": host})
        assert (response.status, "default-src 'none'" in response.headers["Content-Security-Policy"]) == (status, True)
    assert {get(site, {"Host": host}).status for host in ("", "localhost.evil.example", "[", "127.0.0.1.x")} == {400}
    for destination, status in (("document", 200), ("image", 403), ("empty", 403)):
        assert get(site, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}).status == status


def test_it_listens_on_loopback_unless_it_is_shared(serbian):
    def addresses(server):
        return [each.laddr.ip for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]

    with serving(serbian) as (url, server):
        assert addresses(server) == ["127.0.0.1"]
    with serving(serbian, "--host", "0.0.0.0", "--allow-host", "Corpus.Example", stderr=subprocess.PIPE) as (
        url,
        server,
    ):
        assert addresses(server) == ["0.0.0.0"] and "no password" in server.stderr.readline()
        hosts = ("corpus.example:443", "192.0.2.1", socket.gethostname(), "evil.example")
        local = f"http://127.0.0.1:{urlsplit(url).port}/"
        assert [get(local, {"Host": host}).status for host in hosts] == [307, 307, 307, 400]


def test_the_next_request_sees_an_addition_and_a_takedown(tmp_path_factory, tmp_path):
    corpus = corpora.copy(tmp_path_factory)
    before = files_of(corpus)
    with serving(corpus) as (url, _):
        site = f"{url}corpus/"
        gone, kept = (api(f"{site}concordance", q=corpora.MARK)["rows"][place] for place in (0, -1))
        sentence = api(site + kept["text"])["rows"]
        assert 'name="batch"' not in get(site).text and get(f"{site}keywords", by="domain").status == 200
        assert files_of(corpus) == before
        classla_web.add(corpus, saved(tmp_path / "new.xml", doc(bulgarian(999) + " Ето кокичето.", id="n")), jobs=1)
        assert api(f"{site}concordance", q="кокичето", batch=2)["hits"] == 1 and 'name="batch"' in get(site).text
        classla_web.takedown(corpus, ids=gone["id"], confirm=True, jobs=1)
        assert gone["id"] not in [row["id"] for row in api(f"{site}concordance", q=corpora.MARK)["rows"]]
        assert (get(site + gone["text"]).status, api(site + kept["text"])["rows"]) == (400, sentence)
        corpus.rename(tmp_path / "away")
        assert (response := get(site)).status == 503 and str(corpus) not in response.text


def test_slow_queries_hold_up_nobody_and_end_when_they_are_cancelled(corpus, tmp_path):
    with serving(corpus, env=os.environ | {"TMPDIR": str(tmp_path)}) as (url, server):
        slow = [sent(f"{url}bg/concordance", q=SLOW) for _ in range(3)]  # more than it has slots
        workers = until(lambda: len(found := demoted(server)) == 3 and found)
        assert api(f"{url}bg/concordance", q="мост")["hits"] and demoted(server) == workers
        for connection in slow[1:]:
            connection.close()
        until(lambda: sum(worker.is_running() for worker in workers) == 1)
        (last,) = demoted(server)
        last.kill()  # as the kernel does when memory runs out
        with closing(slow[0]):
            assert b"It was stopped because" in slow[0].getresponse().read()
        assert api(f"{url}bg/concordance", q="мост")["hits"]
        with closing(sent(f"{url}bg/concordance", q=SLOW)):
            until(lambda: demoted(server))
            children = psutil.Process(server.pid).children()
            server.send_signal(signal.SIGTERM)
            assert server.wait(60) == 0
    until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert list(tmp_path.iterdir()) == []


def test_a_query_past_the_time_limit_is_stopped(corpus):
    with serving(corpus, "--time-limit", 2) as (url, _):
        response = get(f"{url}bg/concordance.json", q=SLOW)
        assert response.status == 503 and "limit of 2 seconds" in json.loads(response.body)["error"]
        until(lambda: get(f"{url}bg/concordance", q="мост").status == 200)


def test_one_slow_query_too_many_is_told_so(corpus):
    with serving(corpus) as (url, server):
        slow = [sent(f"{url}bg/concordance", q=SLOW) for _ in range(MAX_SLOW)]
        until(lambda: len(demoted(server)) == MAX_SLOW)
        assert "The server is busy" in get(f"{url}bg/concordance", q=SLOW).text
        assert api(f"{url}bg/concordance", q="мост")["hits"]
        for connection in slow:
            connection.close()


def test_from_python_with_a_corpus_of_format_1_and_two_folders_of_one_name(serbian, tmp_path):
    (old,) = {path.parent for path in (ROOT / "tests/format-1").rglob("manifest.json")}
    copy = shutil.copytree(old, tmp_path / "српски")
    with classla_web.serve([classla_web.Corpus(serbian), copy], port=0, jobs=1) as server:
        assert api(f"{server.url}српски-2/concordance", q="[]")["hits"] == classla_web.count_hits(copy, "[]").hits
        for view in ("", "about", "report", "frequencies?q=[]", "word-list"):
            assert get(f"{server.url}српски-2/{view}").status == 200, view
        taken = run("serve", serbian, "--port", urlsplit(server.url).port, "--jobs", 1)
        assert (taken.exit_code, "Cannot listen" in taken.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [(["--port", 70000], 2, "port cannot be"), (["--host", ""], 2, "host is empty"), (["."], 1, "no manifest.json")],
)
def test_wrong_usage(serbian, arguments, code, message):
    result = run("serve", serbian, *arguments)
    assert (result.exit_code, message in result.stderr) == (code, True)


def test_it_opens_a_browser_and_works_from_a_wheel(serbian, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = saved(
        tmp_path / "browser", f'#!/bin/sh\necho "$1" > {tmp_path}/draft; mv {tmp_path}/draft {tmp_path}/opened'
    )
    script.chmod(0o755)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "BROWSER": str(script)}
    saved(tmp_path / "site/classla_web/web/static/script.js", "// of the wheel")
    with serving(serbian, "--browser", cwd=tmp_path, env=environment) as (url, _):
        assert get(f"{url}-/script.js").text == "// of the wheel" and ".tree" in get(f"{url}-/style.css").text
        assert "Njihova" in get(f"{url}српски/concordance", q="kuća").text
        until((tmp_path / "opened").exists)
        assert (tmp_path / "opened").read_text() == f"{url}\n"
