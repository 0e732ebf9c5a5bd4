"""Tables, Markdown, wrapped text, TEI, encodings, dates and paths."""

import csv
import io
import json
import textwrap

import pytest
from crawls import bulgarian, doc, rows, run, saved
from hypothesis import given
from hypothesis import strategies as st

import classla_web

TEXTS = [bulgarian(seed, 30 + 7 * seed) for seed in range(3)]


def read(tmp_path, name, content, **options):
    return list(classla_web.read_documents(saved(tmp_path / name, content), **options))


def paragraphs(parsed):
    assert [fault for _, fault in parsed] == [None] * len(parsed)
    return [[" ".join(p.text.split()) for p in document.paragraphs if p.text.strip()] for document, _ in parsed]


def table(lines, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(lines)
    return buffer.getvalue()


CELLS = [f'"Да", каза той; {TEXTS[0]}\n{TEXTS[1]}', TEXTS[2], "<doc>\tа | б"]
ROWS = [["ID", " URL", "Text", "Date"], *([n, f"http://a.example/{n}", c, "4. 3. 2020."] for n, c in enumerate(CELLS))]


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "dress",
    [
        str,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"Текстове, събрани през март\r\n\r\n{text}\r\n\r\n",
        lambda text: "sep=;\n" + text.replace("\r\n", "\r"),
    ],
)
def test_a_table_gives_a_document_per_row(tmp_path, name, separator, dress):
    parsed = read(tmp_path, name, dress(table([*ROWS[:2], ["", "", "", ""], *ROWS[2:]], separator)))
    assert paragraphs(parsed) == [[" ".join(line.split()) for line in cell.split("\n")] for cell in CELLS]
    assert [[d.attributes[key] for key in ("source_id", "url", "date")] for d, _ in parsed] == [
        [str(n), f"http://a.example/{n}", "2020-03-04"] for n in range(3)
    ]


@given(st.lists(st.text('аб ,;"\t\n', min_size=1).map("а{}б.".format), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_cells_come_back(tmp_path, cells, separator):
    parsed = read(tmp_path, "t.csv", table([("id", "text"), *enumerate(cells)], separator))
    assert [document.text for document, _ in parsed] == cells


def test_quotes_in_unquoted_tsv_are_text_and_a_bad_row_costs_only_itself(tmp_path):
    parsed = read(tmp_path, "t.tsv", 'id\ttext\n1\t"Не се затваря\n2\t"Да", каза.\n3\tа\tб\n4\tкрай\n')
    assert [(document.text, fault and fault.reason) for document, fault in parsed] == [
        ('"Не се затваря', None), ('"Да", каза.', None), ("", "broken"), ("край", None),
    ]  # fmt: skip


def test_a_table_without_a_header_loses_no_row(tmp_path, caplog):
    assert paragraphs(read(tmp_path, "t.txt", table(enumerate(TEXTS), "\t"))) == [[text] for text in TEXTS]
    assert "has no header" in caplog.text


def test_an_unknown_text_column_is_asked_for(tmp_path):
    path = saved(tmp_path / "t.csv", table([("Автор", "Пълен отзив"), ("Ана", bulgarian(1))]))
    refused = run("build", path, "--lang", "bg", "-o", tmp_path / "c")
    assert refused.exit_code == 1
    assert "name one of Автор, Пълен отзив with --field text=NAME" in refused.stderr
    assert run("build", path, "--lang", "bg", "-o", tmp_path / "c", "--field", "text=пълен отзив").exit_code == 0


@pytest.mark.parametrize("text", ["Текст\n" + "\n".join(TEXTS), "".join(f"\t{text}\n" for text in TEXTS * 2)])
def test_prose_is_no_table(tmp_path, text):
    assert paragraphs(read(tmp_path, "a.txt", text)) == [text.replace("\t", "").splitlines()]


@pytest.mark.parametrize("width", [40, 66, 80, 120])
@pytest.mark.parametrize("between", ["\n\n", "\n    "])
@pytest.mark.parametrize("as_row", [False, True])
def test_wrapped_text_is_unwrapped_whatever_one_long_line_does(tmp_path, width, between, as_row):
    texts = [*TEXTS, "https://a.example/" + "x" * 200]
    text = between.join(textwrap.fill(text, width, break_long_words=False) for text in texts)
    assert paragraphs(read(tmp_path, "a", json.dumps({"text": text}) if as_row else text)) == [texts]


def test_a_list_and_verse_are_not_unwrapped(tmp_path):
    lines = [
        "Продукти",
        "две яйца",
        "чаша прясно мляко",
        "сол",
        "брашно, колкото поеме тестото",
        "олио",
        "захар",
        "мед",
    ]
    assert paragraphs(read(tmp_path, "a.txt", "\n".join(lines))) == [lines]


def test_a_text_field_that_holds_html_is_read_as_a_page(tmp_path):
    body = f'<p class="lead">{TEXTS[0]}</p>\n<p><b>{TEXTS[1]}</b>&nbsp;<a href="/a">тук</a></p><ul><li>Край</li></ul>'
    prose = "<p> е таг, който се затваря с </p> накрая."
    parsed = read(tmp_path, "a.csv", table([["title", "text"], ["Първи", body], ["Втори", prose]]))
    assert paragraphs(parsed) == [[TEXTS[0], f"{TEXTS[1]} тук", "Край"], [prose]]
    assert parsed[0][0].attributes["title"] == "Първи"


def test_markdown_footnotes_lose_only_their_marks(tmp_path):
    text = "Първо[^1] и второ.[^б]\n\n[^1]: Бележка.\n[^б]: Още една бележка.\n"
    assert paragraphs(read(tmp_path, "a.md", text)) == [["Първо и второ.", "Бележка.", "Още една бележка."]]


def test_markdown(tmp_path):
    text = """---
date: 2020-03-04
---
# Заглавие

Ред с **удар**ение,
[връзка](http://a.example) и ![снимка](a.png) 2 \\* 3 &amp; `код`.

- първо
- второ

```html
<html><doc>
```

| а | б |
|---|---|

<div><b>Край</b><!-- бележка --></div>
"""
    parsed = read(tmp_path, "a.md", text)
    assert paragraphs(parsed) == [
        ["Заглавие", "Ред с ударение, връзка и 2 * 3 & код.", "първо", "второ", "а", "б", "Край"]
    ]
    assert [parsed[0][0].attributes[name] for name in ("title", "date")] == ["Заглавие", "2020-03-04"]


def test_tei_gives_its_text_without_markup(tmp_path, caplog):
    text = """<?xml version="1.0"?><TEI><teiHeader><title>Роман</title><p>Лиценз</p></teiHeader>
<text><body><div n="1"><head>Глава
първа</head><p><s>Дум<hi rend="b">а</hi><note>Бележка.</note> и пре<lb break="no"/>нос.</s><s>Нов<lb/>ред,
<choice><sic>грешка</sic><corr>поправка</corr></choice>.</s><!-- <p>x</p> --></p><lg><l>стих</l><l>друг</l></lg>
<u><seg><w join="right">Да</w>
<pc>!</pc></seg></u>
<p><![CDATA[1 < 2 &amp;]]></p>
<p>
<Следва в другия брой>
</p></div></body></text></TEI>"""
    parsed = read(tmp_path, "a.xml", text)
    first = ["Глава първа", "Дума и пренос. Нов ред, грешка.", "Бележка.", "стих", "друг", "Да!"]
    assert paragraphs(parsed) == [[*first, "1 < 2 &amp;", "<Следва в другия брой>"]]
    assert (parsed[0][0].attributes["title"], caplog.text) == ("Роман", "")


@pytest.mark.parametrize("tag", ["<p", "<P"])
def test_macocus_crawl_date_and_sensitive_flag(tmp_path, tag):
    content = doc(
        [(TEXTS[0], 'sensitive="yes"'), (TEXTS[1], 'sensitive="no"'), TEXTS[2]], crawl_date="2021-07-18 10:00"
    )
    ((document, _),) = read(tmp_path, "a.xml", content.replace("<p", tag))
    assert (document.attributes["date"], document.attributes["crawl_date"]) == ("", "2021-07-18")
    assert [paragraph.sensitive for paragraph in document.paragraphs] == ["yes", "no", ""]


@pytest.mark.parametrize(
    ("row", "dates"),
    [
        ({"date": "4. 3. 2020.", "crawl_date": 1626566400}, ["2020-03-04", "2021-07-18", None]),
        ({"ts": "2021-07-18T01:02:03Z"}, ["", "2021-07-18", None]),
        ({"dump": "CC-MAIN-2021-31", "date": "2021-07-18T01:02:03Z"}, ["", "2021-07-18", None]),
        ({"date": 2019, "crawl_year": 2021}, ["", "", "2019"]),
        ({"date": "04/03/2020"}, ["", "", "2020"]),
    ],
)
def test_a_rows_own_date_stays_apart_from_its_crawl_date(tmp_path, caplog, row, dates):
    ((document, _),) = read(tmp_path, "a.jsonl", json.dumps({"text": "а", **row}))
    assert [document.attributes.get(name) for name in ("date", "crawl_date", "year")] == dates
    assert ("a.jsonl:1: left out the date '04/03/2020'" in caplog.text) == ("04/03/2020" in row.values())


@pytest.mark.parametrize("encoding", ["windows-1251", "UTF-16LE"])
def test_a_legacy_encoding_is_read_when_named(tmp_path, encoding):
    texts = [bulgarian(seed) for seed in range(5)]
    files = {
        "1.txt": texts[0],
        "2.xml": doc(texts[1]),
        "3.csv": f"Текст\n{texts[2]}",
        "4.json": f'[{{"text": "{texts[3]}"}}]',
    }
    for name, content in files.items():
        saved(tmp_path / "in" / name, content.encode(encoding))
    saved(tmp_path / "in/5.md", texts[4].encode("utf-8-sig"))
    assert run("build", tmp_path / "in", "--lang", "bg", "-o", tmp_path / "c", "--encoding", encoding).exit_code == 0
    assert [row["text"] for row in rows(tmp_path / "c")] == texts
    assert run("build", tmp_path / "in", "--lang", "bg", "-o", tmp_path / "d", "--encoding", "hex").exit_code == 2


def test_a_files_path_becomes_an_attribute_and_a_corpus_among_the_input_is_skipped(tmp_path, caplog):
    saved(tmp_path / "in/Вазов/1894/роман.txt", bulgarian(1))
    saved(tmp_path / "in/друг.txt", bulgarian(2))
    classla_web.build(tmp_path / "in", tmp_path / "in/old", lang="bg", annotator="none")
    options = {"attributes": ["path", "author"], "fields": {"author": "folder"}, "annotator": "none"}
    corpus = classla_web.build(tmp_path / "in", tmp_path / "c", lang="bg", **options).corpus
    assert [(row["path"], row["author"]) for row in corpus.texts()] == [
        ("Вазов/1894/роман.txt", "Вазов/1894"), ("друг.txt", ""),
    ]  # fmt: skip
    assert list(corpus.rejected()) == []
    assert "old, which classla-web wrote" in caplog.text
