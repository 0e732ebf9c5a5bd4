"""Public crawls as they are released, and rows from memory."""

import json

import pandas as pd
import pyarrow as pa
import pytest
from crawls import bulgarian, rows, run, saved

import classla_web

LINES = [bulgarian(seed, 40) for seed in range(3)]
TEXT = "\n".join(LINES)
URL = "https://a.example/1"
HEADERS = {"warc-target-uri": URL, "warc-record-id": "<urn:uuid:1>", "warc-date": "2022-11-26T09:45:47Z"}
NO_MODELS = ["--annotator", "none", "--genre-model", "none", "--topic-model", "none"]


def built(tmp_path, row, *options):
    crawl = saved(tmp_path / "a.jsonl", json.dumps(row))
    result = run("build", crawl, "--lang", "bg", "-o", tmp_path / "c", "--jobs", 1, *(options or NO_MODELS))
    assert result.exit_code == 0, result.output
    (text,) = rows(tmp_path / "c")
    return text


@pytest.mark.parametrize(
    "row",
    [
        {"content": TEXT, "warc_headers": HEADERS, "metadata": {"sentence_identifications": [None] * 3}},
        {"text": TEXT, "meta": {"warc_headers": HEADERS}},
        {"text": TEXT, "meta": {"headers": HEADERS, "nb_sentences": 3}},
    ],
)
def test_oscar(tmp_path, row):
    text = built(tmp_path, row)
    assert [text[name] for name in ("text", "url", "crawl_date", "date", "source_id")] == [
        *(TEXT, URL, "2022-11-26", "", "<urn:uuid:1>")
    ]


@pytest.mark.parametrize("crawl", ["hplt", "hplt 1", "oscar"])
def test_lines_with_a_sure_foreign_label_go(tmp_path, crawl):
    own = [("Нова читалня", "ru"), ("Какво се случи в града", "mk"), *((line, "bg") for line in LINES)]
    lines, labels = zip(*own, ("Read more", "en"), ("Alle Cookies jetzt akzeptieren", "de"), strict=True)
    if crawl == "hplt":
        codes = {"ru": "rus_Cyrl", "mk": "mkd_Cyrl", "bg": "bul_Cyrl", "en": "eng_Latn", "de": "deu_Latn"}
        row = {"u": URL, "text": "\n".join(lines), "seg_langs": [codes[label] for label in labels]}
    elif crawl == "hplt 1":
        row = {"url": URL, "text": "\n".join(lines), "document_lang": "bg", "langs": labels}
    else:
        identified = {"sentence_identifications": [{"label": label, "prob": 0.9} for label in labels]}
        row = {"content": "\n".join(lines), "warc_headers": HEADERS, "metadata": identified}
    assert built(tmp_path, row, "--keep-boilerplate", *NO_MODELS)["text"].split("\n") == [line for line, _ in own]


def test_labels_that_do_not_match_the_lines_are_ignored(tmp_path):
    assert built(tmp_path, {"text": TEXT, "seg_langs": ["eng_Latn"]})["text"] == TEXT


def test_a_crawls_genre_and_topic_stay_unless_a_model_replaces_them(tmp_path):
    row = {"text": TEXT, "Genre": "Legal", "topic": "A topic of its own"}
    kept = built(tmp_path, row)
    assert (kept["genre"], kept["topic"]) == ("Legal", "A topic of its own")
    replaced = built(tmp_path, row, "--annotator", "none", "--genre-model", "none", "--overwrite")
    assert replaced["genre"] == "Legal"
    assert replaced["topic"] not in ("", "A topic of its own")


ROWS = [{"text": LINES[0], "url": URL, "date": "2020-03-04"}, {"text": LINES[1], "url": None, "date": None}]


@pytest.mark.parametrize(
    "holder",
    [list, iter, pd.DataFrame, pa.Table.from_pylist, lambda rows: pd.DataFrame(rows).astype({"date": "datetime64[s]"})],
)
def test_rows_from_memory(holder):
    read = [(d.text, d.attributes["url"], d.attributes["date"], f) for d, f in classla_web.read_documents(holder(ROWS))]
    assert read == [(LINES[0], URL, "2020-03-04", None), (LINES[1], "", "", None)]


@pytest.mark.parametrize("holder", [list, tuple, iter, pd.Series])
def test_texts_from_memory(holder):
    texts = ["", ".", "Да", *LINES]
    assert [document.text for document, _ in classla_web.read_documents(holder(texts))] == texts


@pytest.mark.parametrize("items", [[LINES[0], None], [ROWS[0], None], [LINES[0], float("nan")], ["Да", None]])
def test_a_missing_text_is_an_error_that_names_its_place(items):
    with pytest.raises(classla_web.ClasslaWebError, match=r"(<rows>:2: this item|Item 2 of the inputs) is (None|nan)"):
        list(classla_web.read_documents(items))


def test_strings_that_name_files_stay_paths(tmp_path):
    file = saved(tmp_path / "a crawl of the last three years", LINES[0])
    assert [document.text for document, _ in classla_web.read_documents([str(file)])] == [LINES[0]]
    with pytest.raises(classla_web.ClasslaWebError, match="no such file"):
        classla_web.read_documents(["my crawls/the crawl of the last year.xml"])
