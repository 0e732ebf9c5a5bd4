"""A language without a pack gets Unicode boundaries and word forms, and no label from a model of other languages."""

import pytest
from crawls import rows, run
from hypothesis import given, settings
from hypothesis import strategies as st
from languages_sample import PARAGRAPHS

import classla_web
from classla_web.text.normalize import normalize

GERMAN = [
    f"{PARAGRAPHS['de']} Der Film war lang. Mehr dazu steht auf https://kino.example/film?id=1.",
    "Am Sonntag fahren wir mit dem Zug in die Berge, weil das Wetter dort viel besser ist als bei uns in der Stadt.",
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    texts = [{"text": text, "url": f"https://site{number}.example/"} for number, text in enumerate(GERMAN)]
    return classla_web.build(texts, tmp_path_factory.mktemp("de") / "corpus", lang="de", min_words=5, jobs=1).corpus


def test_the_corpus_is_valid_and_has_no_genre_or_topic(corpus):
    assert classla_web.validate(corpus.path).ok
    assert (corpus.counts.texts, corpus.counts.sentences) == (2, 4)
    assert not any(row.get("genre") or row.get("topic") for row in rows(corpus.path))


@pytest.mark.parametrize("kept", ["sketch", "cwb"])
def test_conllu_has_an_underscore_for_each_missing_column(tmp_path, kept):
    built = classla_web.build([{"text": GERMAN[1]}], tmp_path / "c", lang="de", min_words=5, to=kept, jobs=1).corpus
    assert "1\tAm" + "\t_" * 8 in run("export", built.path, "-o", "-", "--format", "conllu").stdout.splitlines()


def test_word_forms_are_searched_and_counted(corpus, tmp_path):
    assert classla_web.count_hits(corpus.path, '[word="Film"]').hits == 2
    assert classla_web.count_hits(corpus.path, '[word="https:.*1"] [word="\\."]').hits == 1
    assert "no column 'lemma'" in run("search", corpus.path, '[lemma="Film"]').stderr
    classla_web.count_ngrams(corpus.path, tmp_path / "counts", n=2, jobs=1)
    assert "Der Film\t1\n" in (tmp_path / "counts" / "2gm.txt").read_text("utf-8")
    keywords = classla_web.keywords(corpus.path, where={"domain": "site0.example"}, attr="word", min_count=2)
    assert keywords[0].item.lower() == "film"


def test_what_is_lacking_is_said(caplog):
    assert [(token.form, token.lemma, token.upos) for token in classla_web.load("tr")("Evet!")] == [
        ("Evet", "_", "_"),
        ("!", "_", "_"),
    ]
    assert "No pack for Turkish" in caplog.text
    with pytest.raises(classla_web.SettingsError, match="has not learnt Turkish"):
        classla_web.classify_texts(["Evet."], "tr")


@settings(derandomize=True, deadline=None)
@given(st.text("aβ.'’-@:/1 \n\u0301\u200d😀中") | st.text())
def test_tokens_and_their_spacing_give_the_text_back(text):
    doc = classla_web.load("el")(text)
    spaced = "".join(token.form + " " * token.space_after for token in doc)
    assert spaced.split() == " ".join(map(normalize, text.splitlines())).split()
