import re
import unicodedata

import pytest
from crawls import bulgarian, doc, saved, unpacked
from hypothesis import given
from hypothesis import strategies as st
from languages_sample import CROATIAN, PARAGRAPHS, SERBIAN

import classla_web
from classla_web.text.alphabets import to_cyrillic, without_diacritics
from classla_web.text.normalize import normalize


def built(tmp_path, documents, lang="bg", **options):
    crawl = saved(tmp_path / "crawl.xml", "".join(documents))
    return classla_web.build(crawl, tmp_path / "c", lang=lang, drop_duplicates=False, **options).corpus


def labels(corpus):
    return re.findall(r'<p id="\S+" lang="(\S+)" quality="(\S+)"', unpacked(corpus.path, "sketch"))


def test_normalisation():
    assert normalize("\ufeff и\u0306од\xadна\x00 \xa0\tтин\u200bктура\x0c👩\u200d🔬 ") == "йодна тинктура 👩\u200d🔬"


@given(st.text())
def test_normalised_text_is_stable_nfc_with_plain_spaces(text):
    clean = normalize(text)
    assert clean == normalize(clean) == unicodedata.normalize("NFC", clean) == " ".join(clean.split())
    assert not any(unicodedata.category(character) == "Cc" for character in clean)


@pytest.mark.parametrize(
    ("lang", "kept"),
    [("bg", ["bg"]), ("mk", ["mk"]), ("sl", ["sl"]), ("cnr", ["hbs_cyr", "hbs_lat"]), ("ca", ["ca"]), ("uk", ["uk"])],
)
def test_each_language_is_told_from_its_neighbours(tmp_path, lang, kept):
    documents = [doc(text, id=code) for code, text in PARAGRAPHS.items()]
    corpus = built(tmp_path, documents, lang, min_words=0, annotator="none")
    assert [row["source_id"] for row in corpus.texts()] == kept
    assert {row["reason"] for row in corpus.rejected()} == {"language"}


def test_a_short_paragraph_follows_its_text(tmp_path):
    russian = " ".join([PARAGRAPHS["ru"]] * 9)
    corpus = built(
        tmp_path, [doc(["Read more", bulgarian(1), PARAGRAPHS["mk"]]), doc(["Меню", russian, bulgarian(2, 80)])]
    )
    assert [row["text"] for row in corpus.texts()] == [f"Read more\n{bulgarian(1)}", bulgarian(2, 80)]
    assert corpus.counts.foreign_paragraphs == {"mk": 1, "ru": 2}


def test_labels_of_the_crawl_are_kept_and_the_others_filled_in(tmp_path):
    keywords = "Етикети: мостове, строителство, инфраструктура, транспорт, пешеходци, велосипедисти"
    paragraphs = [
        (PARAGRAPHS["en"], 'lang="bg" quality="good_wo_punct"'),
        (bulgarian(5), 'lang="mk" quality="good"'),
        ("Кратък", 'quality="short"'),
        bulgarian(1),
        PARAGRAPHS["bg"],
        "Меню",
        keywords,
    ]
    qualities = ["good_wo_punct", "short", "good", "neargood", "short", "bad"]
    assert labels(built(tmp_path, [doc(paragraphs)], keep_boilerplate=True)) == [
        ("bg", quality) for quality in qualities
    ]


def test_length_is_judged_after_foreign_paragraphs_are_gone(tmp_path):
    def lines(longest):
        return [bulgarian(seed, 5) for seed in range(20)] + [PARAGRAPHS["bg"][: longest - 1] + "."]

    documents = {
        "75 words": [bulgarian(1, 75)],
        "74 words": [bulgarian(1, 74)],
        "74 and English": [bulgarian(1, 74), PARAGRAPHS["en"]],
        "70 characters": lines(70),
        "69 characters": lines(69),
        "nothing": ["\u200b"],
    }
    corpus = built(tmp_path, [doc(paragraphs, id=name) for name, paragraphs in documents.items()])
    assert [row["source_id"] for row in corpus.texts()] == ["75 words", "70 characters"]
    assert [row["reason"] for row in corpus.rejected()] == ["too_short", "too_short", "short_paragraphs", "empty"]


def test_domain_and_tld(tmp_path):
    expected = {
        "https://WWW.Example.BG:8080/a": ("example.bg", "bg"),
        "http://пример.бг/път": ("пример.бг", "бг"),
        "http://www.xn--e1afmkfd.xn--90ae/": ("пример.бг", "бг"),
        "http://a.b.example.com./": ("a.b.example.com", "com"),
        "example.org/page?next=http://other.net": ("example.org", "org"),
        "http://192.0.2.1/": ("192.0.2.1", ""),
        "http://[broken/": ("given.example", "example"),
        "": ("given.example", "example"),
    }
    corpus = built(tmp_path, [doc(bulgarian(1), url=url, domain="given.example") for url in expected])
    assert {row["url"]: (row["domain"], row["tld"]) for row in corpus.texts()} == expected


def test_serbo_croatian_has_a_script_and_a_variety_and_is_good_in_both_scripts(tmp_path):
    texts = [CROATIAN, SERBIAN, to_cyrillic(SERBIAN)]
    corpus = built(tmp_path, map(doc, texts), "sr", min_words=0)
    assert [(row["text"], row["script"], row["variety"]) for row in corpus.texts()] == list(
        zip(texts, ["Latin", "Latin", "Cyrillic"], ["hr", "sr", "sr"], strict=True)
    )
    assert labels(corpus) == [("hbs_lat", "good"), ("hbs_lat", "good"), ("hbs_cyr", "good")]
    assert classla_web.validate(corpus.path).ok


def test_a_crawl_in_another_language_is_named(tmp_path, caplog):
    built(tmp_path, [doc(PARAGRAPHS["mk"])] * 3 + [doc(bulgarian(1))])
    assert "chiefly Macedonian (mk). Check --lang" in caplog.text


@given(st.text("\u0301\u0316\u0306\u0344\u0f73!", min_size=100, max_size=150))
def test_a_pile_of_marks_is_nfc(marks):
    assert normalize("и" + marks) == unicodedata.normalize("NFC", "и" + marks)


@pytest.mark.parametrize("lang", ["hr", "sl", "mk"])
def test_macedonian_and_bulgarian_in_latin_letters_are_foreign(tmp_path, lang):
    typed = [
        "Včera navečer gledavme star film za edno malo momče koe živee pokraj moreto so svojot dedo.",
        "Utre ke odime na pazar da kupime nesto za rucek, a posle ke se vidime so decata vo gradot.",
        "Vchera vecherta gledahme star film za edno malko momche, koeto zhivee kray moreto sas svoya dyado.",
        "Utre 6te hodim na pazar da kupim ne6to za obqd, a posle 6te se vidim s decata v grada, 4e e vreme.",
    ]
    own = PARAGRAPHS["hbs_lat" if lang == "hr" else lang]
    corpus = built(tmp_path, map(doc, [own, *typed]), lang, min_words=0, annotator="none")
    assert [row["text"] for row in corpus.texts()] == [own]
    assert [row["detail"].split()[3] for row in corpus.rejected()] == ["mk_lat,"] * 2 + ["bg_lat,"] * 2
    assert not corpus.counts.foreign_paragraphs  # they are counted as documents


def test_a_crawls_labels_are_unified_and_unknown_ones_left_to_the_model(tmp_path):
    own = ["HR", "scr", "sr-Latn", "__label__hrv_Latn", "Serbo-Croatian", "hrvatski", "['bs', 'hr']"]
    unknown = ["mul", "null", "xx", "-", "hr,en"]
    paragraphs = [(PARAGRAPHS[code], f'lang="{label}"') for code, label in zip(list(PARAGRAPHS)[6:], own, strict=True)]
    paragraphs += [(text, f'lang="{label}"') for label in unknown for text in (CROATIAN, PARAGRAPHS["de"])]
    paragraphs += [("Кратко", 'lang="sr"'), *(("Kratko", f'lang="{label}"') for label in ("BG", "bul", "jpn", "ja-JP"))]
    corpus = built(tmp_path, [doc(paragraphs)], "hr", keep_boilerplate=True)
    assert [lang for lang, _ in labels(corpus)] == ["hbs_lat"] * 12 + ["hbs_cyr"]
    assert corpus.counts.foreign_paragraphs == {"de": 5, "bg": 2, "ja": 2}


def test_a_text_in_the_other_script_is_a_duplicate(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", doc(SERBIAN) + doc(to_cyrillic(SERBIAN)))
    corpus = classla_web.build(crawl, tmp_path / "c", lang="sr", min_words=0, annotator="none").corpus
    assert [(row["reason"], row["duplicate_of"]) for row in corpus.rejected()] == [("duplicate", "web_sr.1")]


def test_a_text_without_its_diacritics_is_a_duplicate(tmp_path):
    crawl = saved(tmp_path / "crawl.xml", doc(SERBIAN) + doc(without_diacritics(SERBIAN)))
    corpus = classla_web.build(crawl, tmp_path / "c", lang="sr", min_words=0, annotator="none").corpus
    assert [row["reason"] for row in corpus.rejected()] == ["duplicate"]


def test_a_paragraph_in_a_cyrillic_alphabet_that_is_not_slavic_is_foreign(tmp_path):
    tajik = "Дирӯз бегоҳ мо дар бораи писарбачае, ки бо бобояш дар соҳили баҳр зиндагӣ мекунад, филми кӯҳна дидем."
    corpus = built(tmp_path, [doc([bulgarian(1), tajik])], annotator="none")
    assert [row["text"] for row in corpus.texts()] == [bulgarian(1)]


def test_a_cyrillic_text_is_never_croatian(tmp_path):
    corpus = built(tmp_path, [doc(CROATIAN), doc(to_cyrillic(CROATIAN))], "hbs", min_words=0, annotator="none")
    assert [row["variety"] == "hr" for row in corpus.texts()] == [True, False]


@pytest.mark.parametrize(
    ("lang", "text", "warning"),
    [
        ("hr", SERBIAN, "another variety than Croatian, chiefly Serbian"),
        ("hr", to_cyrillic(SERBIAN), "in Cyrillic script"),
        ("sr", CROATIAN, "chiefly Croatian"),
        ("sr", to_cyrillic(SERBIAN), ""),
        ("hr", CROATIAN, ""),
        ("hbs", SERBIAN, ""),
    ],
)
def test_a_crawl_of_another_variety_or_script_is_named(tmp_path, caplog, lang, text, warning):
    built(tmp_path, [doc(text)], lang, min_words=0, annotator="none")
    assert warning in caplog.text if warning else not caplog.text


def test_without_frequent_words_the_alphabet_tells_the_language(tmp_path):
    own = "Perunamuusi, lihapullat, puolukkahillo, ruisleipä, suolakurkut, karjalanpiirakat, munavoi, mustikkakeitto"
    foreign = "图书馆周一开放新的阅览室" * 7
    options = {"lang": "fi", "min_words": 1, "to": "jsonl", "genre_model": "none", "topic_model": "none", "jobs": 1}
    corpus = classla_web.build([f"{own}\n{foreign}"], tmp_path / "c", **options).corpus
    assert ([text["text"] for text in corpus.texts()], corpus.counts.foreign_paragraphs) == ([own], {"other": 1})
