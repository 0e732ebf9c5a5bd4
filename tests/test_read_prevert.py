import pytest
from crawls import doc, saved
from hypothesis import given
from hypothesis import strategies as st

import classla_web

CLEAN = doc(
    ["Първи абзац.", ("Втори & последен.", 'lang="bg" quality="good"')],
    id="a",
    title="Заглавие",
    url="http://x.bg/?a=1&b=2",
)


def read(tmp_path, content):
    return list(classla_web.read_documents(saved(tmp_path / "crawl.xml", content)))


def texts(parsed):
    return [[paragraph.text for paragraph in document.paragraphs] for document, _ in parsed]


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN,
        f'<corpus id="x">\n{CLEAN}</corpus>',
        f'<corpus id="x>\n{CLEAN}</corpus>',
        f'<?xml version="1.0"?>\n<!DOCTYPE corpus SYSTEM "corpus.dtd">\n<corpus>{CLEAN}</corpus>',
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ""),
        CLEAN.replace("\n", " \n\n\t"),
        CLEAN.replace("doc", "text"),
        CLEAN.replace("doc", "DOC").replace("<p", "<P").replace("url=", "URL ="),
        CLEAN.replace('"', "'"),
        CLEAN.replace("&amp;", "&"),
        CLEAN.replace("1&amp;", "1&amp;amp;"),
        CLEAN.replace("<p>", '<p duplicate="1" leave>').replace(' quality="good"', ' heading quality="good" leave'),
        CLEAN.replace("quality=", "cfclass="),
        CLEAN.replace("Първи", "&#1055;&#x44a;рви"),
        CLEAN.replace("</p>\n<p ", "</p>\n<gap/>\n<p "),
        "A title above it all\n" + CLEAN,
    ],
)
def test_files_as_they_are_really_saved_read_alike(tmp_path, variant):
    ((document, fault),) = read(tmp_path, variant)
    assert fault is None
    assert [(p.text, p.lang, p.quality) for p in document.paragraphs] == [
        ("Първи абзац.", "", ""),
        ("Втори & последен.", "bg", "good"),
    ]
    assert [document.attributes[name] for name in ("source_id", "title", "url")] == [
        "a",
        "Заглавие",
        "http://x.bg/?a=1&b=2",
    ]


def test_unescaped_markup_in_titles_and_text_stays_text(tmp_path):
    text = "Тагът <p> започва абзац, а </doc> и <text> не; 1 < 2 &copy=1"
    ((document, fault),) = read(tmp_path, f'<doc title="Той каза "да" > не" url="u">\n<p>\n{text}\n</p>\n</doc>')
    assert (document.attributes["title"], document.attributes["url"], document.text, fault) == (
        'Той каза "да" > не',
        "u",
        text,
        None,
    )


def test_text_outside_paragraphs_is_kept(tmp_path):
    assert texts(read(tmp_path, "<doc>\nред едно\nред две\n<p>\nред три\n<p>\nред четири\n</p>\n</doc>")) == [
        ["ред едно", "ред две", "ред три", "ред четири"]
    ]


def test_entities_of_a_dtd_are_not_expanded(tmp_path):
    secret = saved(tmp_path / "secret", "hidden")
    prolog = f'<!DOCTYPE c [<!ENTITY a "bbb"><!ENTITY s SYSTEM "{secret.as_uri()}">]>\n'
    assert texts(read(tmp_path, prolog + "<doc>\n<p>\n&a; &s;\n</p>\n</doc>")) == [["&a; &s;"]]


@pytest.mark.parametrize(
    ("damaged", "reason", "detail"),
    [
        (CLEAN.removesuffix("</doc>\n").encode(), "broken", "</doc> is missing"),
        (CLEAN.replace("<doc", "<dc").encode(), "broken", "no readable <doc>"),
        (b"<doc>\n<p>\n" + "текст".encode("cp1251") + b"\n</p>\n</doc>\n", "broken", "line 11 is not UTF-8"),
        (doc("x " * 5_000_001).encode(), "too_large", "10,000,000"),
    ],
    ids=["unclosed", "unopened", "encoding", "huge"],
)
def test_a_damaged_document_costs_only_itself(tmp_path, damaged, reason, detail):
    before, (_, fault), after = read(tmp_path, CLEAN.encode() + damaged + CLEAN.encode())
    assert before == after
    assert before[1] is None
    assert fault.reason == reason
    assert detail in fault.detail


@pytest.mark.parametrize("line_end", ["\n", ""])
def test_documents_across_read_blocks_are_whole(tmp_path, line_end):
    expected = [[f"{number} " + "я" * (number % 97)] for number in range(1, 12_000)]
    content = "".join(doc(paragraphs) for paragraphs in expected).replace("\n", line_end)
    assert texts(read(tmp_path, content)) == [[text.strip()] for (text,) in expected]


HOSTILE = st.lists(
    st.sampled_from(["<doc>", "</doc>", "<p>", "</p>", "&amp;", "&", '"', "'", ">", "=", " ", "я", "a"]), min_size=1
).map(lambda parts: "".join(parts).strip() or "x")


@given(st.lists(st.tuples(HOSTILE, st.lists(HOSTILE, min_size=1, max_size=3)), min_size=1, max_size=4))
def test_escaped_documents_come_back_exactly(tmp_path, documents):
    parsed = read(tmp_path, "".join(doc(paragraphs, title=title, id="i") for title, paragraphs in documents))
    assert [document.attributes["title"] for document, _ in parsed] == [title for title, _ in documents]
    assert texts(parsed) == [paragraphs for _, paragraphs in documents]


@given(
    st.lists(
        st.sampled_from(["<doc>", "<doc ", "</doc>", "<text>", "</text>", "<p", "</p>", "\n", '"', ">", "&#", "x"])
    )
)
def test_no_damage_reaches_a_sound_document_before_it(tmp_path, pieces):
    assert read(tmp_path, CLEAN + "".join(pieces))[0] == read(tmp_path, CLEAN)[0]


ATTRIBUTES = st.lists(
    st.tuples(
        st.sampled_from(["id", "lang", "quality", "cfclass", "title"]), st.sampled_from(["", "bg", "a&amp;b", ">"])
    )
).map(lambda pairs: "".join(f' {name}="{value}"' for name, value in pairs))
LINES = st.lists(st.sampled_from(["я я", " ", "\n", "&lt;", "<b>", "</p>", '"'])).map("".join)


@given(ATTRIBUTES, st.lists(st.tuples(ATTRIBUTES, LINES), max_size=3))
def test_the_usual_layout_reads_like_any_other(tmp_path, attributes, paragraphs):
    usual = (
        f"<doc{attributes}>\n<p>\nТова не е вертикал.\n</p>\n"
        + "".join(f"<p{tag}>\n{text}\n</p>\n" for tag, text in paragraphs)
        + "</doc>"
    )
    assert read(tmp_path, usual) == read(tmp_path, usual.replace("<doc", "<DOC").replace("<p", "<P"))
