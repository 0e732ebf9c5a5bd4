import gzip
import io
import json
import textwrap

import pyarrow
import pyarrow.parquet
import pytest
from crawls import bulgarian, doc, rows, run, saved, unpacked
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import classla_web

TEXT = bulgarian(1)


def page(text=TEXT, charset="utf-8"):
    return f"""<!DOCTYPE html><html><head>{f'<meta charset="{charset}">' if charset else ""}<title>Заглавие</title>
    <meta property="article:published_time" content="2021-03-04"><link rel="canonical" href="https://a.example/1">
    <script>var hidden = 1;</script></head><body><nav><a href="/">Начало</a><a href="/k">Контакти</a></nav>
    <svg><text>рисунка</text></svg><article><p>{text}</p><p>Дума с <b>уда</b>рение и <a href="/x">връзка</a>.</p></article>
    <footer>Всички права запазени</footer></body></html>"""


def only_document(path):
    ((document, fault),) = classla_web.read_documents(path)
    assert fault is None
    return document


def warc(*responses):
    buffer = io.BytesIO()
    writer = WARCWriter(buffer, gzip=True)
    writer.write_record(writer.create_warcinfo_record("test", {"software": "test"}))
    for url, status, headers, body in responses:
        kind, http = ("response", StatusAndHeaders(status, headers, "HTTP/1.1")) if status else ("conversion", None)
        content_type = "" if status else "text/plain"
        writer.write_record(
            writer.create_warc_record(url, kind, io.BytesIO(body), len(body), content_type, http_headers=http)
        )
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [("utf-8", "utf-8"), ("cp1251", "windows-1251"), ("utf-8-sig", "windows-1251"), ("cp1251", None)],
)
def test_a_page_gives_its_main_text_title_and_date(tmp_path, encoding, declared):
    document = only_document(saved(tmp_path / "page", page(charset=declared).encode(encoding)))
    assert [p.text.strip() for p in document.paragraphs if p.text.strip()] == [TEXT, "Дума с ударение и връзка."]
    assert [document.attributes[name] for name in ("title", "date", "url")] == [
        "Заглавие",
        "2021-03-04",
        "https://a.example/1",
    ]


def test_central_european_pages(tmp_path):
    text = "Čebele so že šle čez žitno polje, đaki pa v šolo. " * 8
    assert (
        text.strip()
        in only_document(saved(tmp_path / "p.html", page(text, "windows-1250").encode("cp1250", "ignore"))).text
    )


def test_links_lower_a_paragraphs_quality(tmp_path):
    linked = bulgarian(2, 20)
    content = page(f'{TEXT}</p><p>{linked} <a href="/a">{bulgarian(3, 20)}</a></p><p>{bulgarian(4)}')
    classla_web.build(saved(tmp_path / "p.html", content), tmp_path / "c", lang="bg")
    vertical = unpacked(tmp_path / "c", "sketch")
    assert '<p id="web_bg.1.1" lang="bg" quality="good"' in vertical
    assert '<p id="web_bg.1.2" lang="bg" quality="bad"' in vertical


def test_every_response_of_a_warc_ends_in_the_corpus_or_the_rejects(tmp_path):
    html = [("Content-Type", "text/html; charset=windows-1251")]
    archive = warc(
        ("http://a.example/1", "200 OK", html, page(charset="utf-8").encode("cp1251")),
        (
            "http://a.example/2",
            "200 OK",
            [*html, ("Content-Encoding", "gzip")],
            gzip.compress(page(bulgarian(2)).encode("cp1251")),
        ),
        ("http://a.example/wet", None, None, f"Заглавие\n{bulgarian(3)}".encode()),
        ("http://a.example/gone", "404 Not Found", html, page().encode()),
        ("http://a.example/logo", "200 OK", [("Content-Type", "image/png")], b"\x89PNG"),
        ("http://a.example/style", "200 OK", [("Content-Type", "text/css")], b"p {}"),
    )
    corpus = classla_web.build(saved(tmp_path / "crawl.warc.gz", archive), tmp_path / "c", lang="bg").corpus
    assert [(row["url"][17:], row["text"].split("\n")[0]) for row in corpus.texts()] == [
        ("1", TEXT), ("2", bulgarian(2)), ("wet", "Заглавие"),
    ]  # fmt: skip
    assert [(row["url"][17:], row["reason"]) for row in corpus.rejected()] == [
        ("gone", "no_page"), ("logo", "no_page"), ("style", "no_page"),
    ]  # fmt: skip


@pytest.mark.parametrize("missing", [20, 1000, 1900])
def test_a_cut_warc_fails_loudly(tmp_path, missing):
    archive = gzip.decompress(warc(("http://a.example/1", "200 OK", [], page().encode())))
    with pytest.raises(classla_web.ClasslaWebError, match="truncated or damaged"):
        list(classla_web.read_documents(saved(tmp_path / "cut.warc", archive[:-missing])))


@pytest.mark.parametrize(
    "row",
    [
        {"id": "x", "title": "t", "text": TEXT, "url": "http://a.example/", "domain": "a.example", "genre": "News"},
        {"id": "x", "u": "http://a.example/", "ts": "2020-01-01T00:00:00Z", "lang": ["bul_Cyrl"], "text": TEXT},
        {"text": TEXT, "id": "x", "metadata": {"url": "http://a.example/"}, "language_score": 0.9},
        {"ID": "x", "URL": "http://a.example/", "Text": TEXT},
    ],
    ids=["classla-web", "hplt", "fineweb", "capitals"],
)
@pytest.mark.parametrize("packing", ["jsonl", "json", "parquet", "parquet.gz"])
def test_rows_of_the_usual_releases(tmp_path, row, packing):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), buffer)
    contents = {
        "json": "\ufeff\r\n" + json.dumps([row], indent=2),
        "jsonl": f"\ufeff\r\n{json.dumps(row)}\r\n\r\n",
        "parquet": buffer.getvalue(),
        "parquet.gz": gzip.compress(buffer.getvalue()),
    }
    document = only_document(saved(tmp_path / "rows", contents[packing]))
    assert (document.text, document.attributes["source_id"], document.attributes["url"]) == (
        TEXT,
        "x",
        "http://a.example/",
    )


def test_bad_rows_are_rejected_with_their_line(tmp_path):
    lines = [
        json.dumps({"text": TEXT}),
        '{"text": "cut',
        "[1]",
        '{"id": "n", "body": "x"}',
        "[" * 100_000,
        json.dumps({"text": bulgarian(2) + "\ud800"}),
    ]
    corpus = classla_web.build(saved(tmp_path / "r.jsonl", "\n".join(lines)), tmp_path / "c", lang="bg").corpus
    assert [row["text"] for row in corpus.texts()] == [TEXT, bulgarian(2)]
    assert [(row["line"], row["reason"]) for row in corpus.rejected()] == [(line, "broken") for line in (2, 3, 4, 5)]


@pytest.mark.parametrize("wrap", [str, lambda paragraph: textwrap.fill(paragraph, 72)])
def test_plain_text_wrapped_or_not(tmp_path, wrap):
    document = only_document(saved(tmp_path / "a.txt", f"{wrap(TEXT)}\n\n{wrap(bulgarian(2))}\n"))
    assert [" ".join(p.text.split()) for p in document.paragraphs if p.text.strip()] == [TEXT, bulgarian(2)]


def test_formats_mix_and_fields_can_be_mapped_and_carried(tmp_path):
    saved(tmp_path / "in/1.jsonl", json.dumps({"body": TEXT, "meta": {"year": 2020}}))
    saved(tmp_path / "in/2.xml", doc(bulgarian(2), year="1999"))
    saved(tmp_path / "in/3.html", page(bulgarian(3)))
    saved(tmp_path / "in/4.txt", bulgarian(4))
    options = ["--field", "text=body", "--field", "year=meta.year", "--attribute", "year", "--attribute", "date"]
    assert run("build", tmp_path / "in", "--lang", "bg", "-o", tmp_path / "c", *options).exit_code == 0
    assert [(row["year"], row["date"]) for row in rows(tmp_path / "c")] == [
        ("2020", ""),
        ("1999", ""),
        ("2021", "2021-03-04"),
        ("", ""),
    ]
    assert ' year="2020"' in unpacked(tmp_path / "c", "cwb")
    assert classla_web.validate(tmp_path / "c").ok


@pytest.mark.parametrize("rest", ['{"text": "', '{"a": ' + "[" * 5000 + "]" * 5000 + "}]"], ids=["cut", "deep"])
def test_a_damaged_json_array_fails_loudly(tmp_path, rest):
    with pytest.raises(classla_web.ClasslaWebError, match=r"rows\.json: truncated, too deep"):
        list(classla_web.read_documents(saved(tmp_path / "rows.json", '[{"text": "a"}, ' + rest)))


def test_a_stray_nul_does_not_hide_a_text_file(tmp_path):
    assert only_document(saved(tmp_path / "a.txt", "едно\0 две")).text == "едно\0 две"
