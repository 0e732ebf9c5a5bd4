import json
from dataclasses import replace

import pytest
from format_samples import CATS, HOSTILE, SOFIA, annotated, attributes, hostile_texts, plain_text, render, token
from hypothesis import given, settings
from hypothesis import strategies as st
from vertical_decoders import decode, promised

from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.conllu import render_annotation
from classla_web.formats.schema import DEFAULT_SCHEMA
from classla_web.languages import LANGUAGES

DIALECTS = ["sketch", "cwb"]


def test_sketch_vertical():
    assert render("sketch", SOFIA).splitlines() == [
        '<text id="web_bg.2" title="Град" url="https://пример.бг/?a=1&b=2" domain="пример.бг" tld="бг"'
        ' genre="Information/Explanation" topic="" generated="0.25" date="2020-03-04" crawl_date="2021-07-18"'
        ' year="2020">',
        '<p id="web_bg.2.1" lang="bg" quality="good" sensitive="no">',
        '<s id="web_bg.2.1.1">',
        "София\tСофия-n\tNpfsi\tPROPN\tGender=Fem|Number=Sing\t1",
        "<g/>",
        ".\t.-z\tpunct\tPUNCT\t_\t2",
        "</s>",
        "</p>",
        "</text>",
    ]


def test_cwb_vertical_has_entities_enclosed_sets_and_a_lemma_column():
    lines = render("cwb", SOFIA).splitlines()
    assert 'url="https://пример.бг/?a=1&amp;b=2"' in lines[0]
    assert lines[3:6] == [
        "София\tСофия-n\tNpfsi\tPROPN\t|Gender=Fem|Number=Sing|\t1\tСофия",
        "<g/>",
        ".\t.-z\tpunct\tPUNCT\t|\t2\t.",
    ]


@pytest.mark.parametrize(
    ("xpos", "lempos"), [("punct", "a-z"), ("Z", "a-z"), ("Ppe-op3", "a-p"), ("_", "a-x"), ("Ж", "a-x")]
)
def test_lempos_suffix(xpos, lempos):
    vertical = render("sketch", (attributes(1), [[[token("a", xpos=xpos)]]]))
    assert decode("sketch", vertical).tokens[0][1] == lempos


def test_jsonl_rows():
    first, second = map(json.loads, render("jsonl", CATS, SOFIA).splitlines())
    assert list(first.items()) == [
        ("id", "web_bg.1"),
        ("title", "Котки"),
        ("text", "Котките спят. Те\nкотка"),
        ("url", "https://пример.бг/?a=1&b=2"),
        ("domain", "пример.бг"),
        ("tld", "бг"),
        ("genre", "News"),
        ("genre_confidence", 0.9),
        ("topic", ""),
        ("topic_confidence", None),
        ("generated", 0.25),
        ("lang", "bg"),
        ("date", "2020-03-04"),
        ("source_id", "macocu.bg.7"),
        ("crawl_date", "2021-07-18"),
        ("year", "2020"),
    ]
    assert second["text"] == "София."


def test_conllu_of_documents():
    assert render("conllu", SOFIA) == (
        "# newdoc id = web_bg.2\n# title = Град\n# url = https://пример.бг/?a=1&b=2\n# domain = пример.бг\n"
        "# tld = бг\n# genre = Information/Explanation\n# generated = 0.25\n"
        "# date = 2020-03-04\n# crawl_date = 2021-07-18\n# year = 2020\n"
        "# newpar id = web_bg.2.1\n# lang = bg\n# quality = good\n# sensitive = no\n"
        "# sent_id = web_bg.2.1.1\n# text = София.\n"
        "1\tСофия\tСофия\tPROPN\tNpfsi\tGender=Fem|Number=Sing\t_\t_\t_\tSpaceAfter=No\n"
        "2\t.\t.\tPUNCT\tpunct\t_\t_\t_\t_\t_\n\n"
    )


def test_conllu_without_documents_numbers_on_from_the_given_paragraph():
    conllu = render_annotation(annotated(CATS)[1], first_paragraph=8).decode()
    assert [line for line in conllu.splitlines() if not line[:1].isdigit()] == [
        *("# newpar id = 8", "# sent_id = 8.1", "# text = Котките спят.", ""),
        *("# sent_id = 8.2", "# text = Те", ""),
        *("# newpar id = 9", "# sent_id = 9.1", "# text = котка", ""),
    ]
    assert conllu.count("SpaceAfter=No") == 1


@pytest.mark.parametrize("key", OUTPUT_FORMATS)
def test_batches_concatenate_and_may_be_empty(key):
    assert render(key, CATS) + render(key) + render(key, SOFIA) == render(key, CATS, SOFIA)


def test_a_new_text_attribute_reaches_every_format_and_registry():
    schema = replace(DEFAULT_SCHEMA, text_attributes=(*DEFAULT_SCHEMA.text_attributes, "script"))
    text = attributes(1, script="Latin"), SOFIA[1]
    for dialect in DIALECTS:
        assert decode(dialect, render(dialect, text, schema=schema)).regions["text.script"] == [(0, 2, "Latin")]
    assert json.loads(render("jsonl", text, schema=schema))["script"] == "Latin"
    assert "# script = Latin\n" in render("conllu", text, schema=schema)
    sketch, cwb = (OUTPUT_FORMATS[key].support_files("web_sr", LANGUAGES["sr"], schema) for key in DIALECTS)
    assert 'ATTRIBUTE "script"' in sketch["registry/web_sr"]
    assert "STRUCTURE text_script" in cwb["registry/web_sr"]
    assert "+year+script " in cwb["encode.sh"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_hostile_and_overlong_values_come_back_as_documented(dialect):
    texts = hostile_texts(1)
    assert decode(dialect, render(dialect, *texts)) == promised(dialect, texts)


fragments = st.sampled_from(HOSTILE) | st.text("aя😀<>&\"'\\/=;!?", min_size=1, max_size=6)
values = st.lists(fragments | st.just(" "), max_size=5).map(lambda parts: " ".join("".join(parts).split()))
long_values = st.tuples(values, fragments).map(lambda pair: pair[0] + pair[1] * (10_000 // len(pair[1])))
forms = st.lists(fragments, min_size=1, max_size=3).map(lambda parts: "".join(parts).replace(" ", ""))
sentences = st.lists(st.builds(token, forms, forms, glued=st.booleans()), min_size=1, max_size=4)
paragraphs = st.lists(st.lists(sentences, min_size=1, max_size=2), min_size=1, max_size=2)
any_attributes = st.builds(attributes, st.integers(1, 9), title=values | long_values, url=values | long_values)


@settings(max_examples=60)
@given(st.lists(st.tuples(any_attributes, paragraphs), min_size=1, max_size=3))
def test_any_text_comes_back_unharmed_or_cut_as_documented(texts):
    for dialect in DIALECTS:
        assert decode(dialect, render(dialect, *texts)) == promised(dialect, texts)
    rows = map(json.loads, render("jsonl", *texts).splitlines())
    assert [(row["title"], row["url"], row["text"]) for row in rows] == [
        (given["title"], given["url"], "\n".join(map(plain_text, text))) for given, text in texts
    ]
