"""What a build asks of its input's fields, and builds from memory."""

import json

import pandas as pd
import pytest
from crawls import bulgarian, doc, rows, run, saved, unpacked

import classla_web

TEXTS = [bulgarian(seed) for seed in range(3)]
NO_LABELS = {"genre_model": "none", "topic_model": "none", "jobs": 1}
NO_MODELS = {"lang": "bg", "annotator": "none", **NO_LABELS}


def jsonl(path, *lines):
    return saved(path, "\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize("entry", ["a.example", "https://a.example/1"])
def test_a_block_list_needs_urls(tmp_path, caplog, entry):
    crawl = jsonl(tmp_path / "a.jsonl", {"text": TEXTS[0], "adresa": "https://a.example/1"}, {"text": TEXTS[1]})
    options = {"blocklist": saved(tmp_path / "list.txt", entry), **NO_MODELS}
    with pytest.raises(classla_web.ClasslaWebError, match=r"No document has a URL.*--field url="):
        classla_web.build(crawl, tmp_path / "c", **options)
    classla_web.build(crawl, tmp_path / "c", fields={"url": "adresa"}, **options)
    assert [row["text"] for row in rows(tmp_path / "c")] == [TEXTS[1]]
    assert "1 of the documents have no URL" in caplog.text


def test_an_attribute_must_occur_in_the_first_crawl(tmp_path):
    crawl = jsonl(tmp_path / "a.jsonl", {"text": TEXTS[0]}, {"text": TEXTS[1], "author": "Ана"})
    with pytest.raises(classla_web.ClasslaWebError, match="No document has the attribute 'autor'"):
        classla_web.build(crawl, tmp_path / "c", attributes=["autor"], **NO_MODELS)
    classla_web.build(crawl, tmp_path / "c", attributes=["author"], **NO_MODELS)
    classla_web.add(tmp_path / "c", [TEXTS[2]], jobs=1)
    assert [row["author"] for row in rows(tmp_path / "c")] == ["", "Ана", ""]


@pytest.mark.parametrize("line_end", ["\n", ""])
def test_an_attribute_goes_where_the_crawl_has_it(tmp_path, line_end):
    paragraphs = [
        ("Какво се случи в града", 'heading="yes" lm_score="0.1"'),
        (TEXTS[0], 'lm_score="0.7" kind="a&amp;b"'),
    ]
    crawl = saved(tmp_path / "a.xml", doc(paragraphs, lm_score="0.5", ip="1").replace("\n", line_end))
    attributes = ["heading", "lm_score", "type", "ip"]
    options = {"fields": {"type": "kind"}, "keep_boilerplate": True, **NO_LABELS}
    classla_web.build(crawl, tmp_path / "c", lang="bg", attributes=attributes, **options)
    text, heading, body = (line for line in unpacked(tmp_path / "c", "cwb").split("\n") if line[:3] in ("<te", "<p "))
    assert text.endswith(' lm_score="0.5" ip="1">')
    assert "heading" not in text
    assert heading.endswith(' heading="yes" lm_score="0.1" type="">')
    assert body.endswith(' heading="" lm_score="0.7" type="a&amp;b">')
    assert run("validate", tmp_path / "c").exit_code == 0


@pytest.mark.parametrize("holder", [list, iter, lambda texts: pd.DataFrame({"Text": texts})])
def test_a_corpus_is_built_and_grown_from_memory(tmp_path, holder):
    classla_web.build(holder(TEXTS[:2]), tmp_path / "c", **NO_MODELS)
    classla_web.add(tmp_path / "c", holder(TEXTS[2:]), jobs=1)
    assert [row["text"] for row in rows(tmp_path / "c")] == TEXTS


def test_a_none_among_texts_leaves_no_corpus(tmp_path):
    with pytest.raises(classla_web.ClasslaWebError, match="<rows>:2: this item is None"):
        classla_web.build([TEXTS[0], None], tmp_path / "c", **NO_MODELS)
    assert not (tmp_path / "c" / "manifest.json").exists()


def test_a_file_is_added_again_for_the_rows_that_another_field_holds(tmp_path):
    classla_web.build(TEXTS[:1], tmp_path / "c", **NO_MODELS)
    crawl = jsonl(tmp_path / "a.jsonl", {"text": TEXTS[1]}, {"body": TEXTS[2]})
    assert "--field text=NAME" in run("add", tmp_path / "c", crawl, "--jobs", 1).output
    assert run("add", tmp_path / "c", crawl, "--jobs", 1, "--field", "text=body").exit_code == 0
    assert [row["text"] for row in rows(tmp_path / "c")] == TEXTS


def test_an_entity_type_in_lower_case_is_found_by_its_usual_name(tmp_path):
    word = "1\tАна\tАна\tPROPN\tNp\t_\t0\troot\t_\tNER=B-per"
    crawl = saved(tmp_path / "a.conllu", f"# newdoc id = a\n# text = Ана\n{word}\n\n")
    classla_web.build(crawl, tmp_path / "c", lang="bg", min_words=1, **NO_LABELS)
    assert run("search", tmp_path / "c", '<name type="PER"/>').stdout.count("Ана") == 1
