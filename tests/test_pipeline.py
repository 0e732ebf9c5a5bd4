"""`classla_web.load`, and the `Doc`s that its pipeline gives."""

import json
import pickle
import unicodedata
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest
from crawls import bulgarian
from hypothesis import given, settings
from hypothesis import strategies as st

import classla_web
from classla_web import ClasslaWebError, Doc, Entity
from classla_web.document import Word
from classla_web.nlp import pipeline
from classla_web.text.normalize import normalize

TEXT = "Ivan Horvat kupuje knjigu u Zagrebu. Mačke spavaju!"


@pytest.fixture(scope="module")
def nlp():
    return classla_web.load("hr", layers="syntax,entities")


def test_a_doc_has_tokens_sentences_and_entities(nlp):
    doc = nlp(TEXT)
    assert (doc[3].form, doc[3].lemma, doc[3].upos, doc[3].head, doc[3].deprel) == (
        "knjigu",
        "knjiga",
        "NOUN",
        3,
        "obj",
    )
    assert [(token.id, token.sentence, token.start, token.end) for token in doc[6:8]] == [
        (7, 0, 35, 36),
        (1, 1, 37, 42),
    ]
    assert "".join(token.form + " " * token.space_after for token in doc) == doc.text == TEXT
    assert [(each.text, each.start, len(each)) for each in doc.sentences] == [(TEXT[:36], 0, 7), (TEXT[37:], 37, 3)]
    assert doc.entities == [Entity("Ivan Horvat", "PER", 0, 11), Entity("Zagrebu", "LOC", 28, 35)]
    words = classla_web.annotate_text(TEXT, "hr", layers="syntax,entities")
    assert [[token[: len(Word._fields)] for token in sentence] for sentence in doc.sentences] == words


def test_every_layer_survives(nlp):
    doc = nlp(TEXT)
    assert doc != classla_web.load("hr", layers="syntax")(TEXT) != classla_web.load("hr")(TEXT)
    assert "head=3, deprel='nsubj', entity='B-PER'" in repr(doc)
    assert pickle.loads(pickle.dumps(doc)) == Doc.from_json(json.loads(json.dumps(doc.to_json()))) == doc
    assert pickle.loads(pickle.dumps(nlp))(TEXT) == doc
    for words in (doc, doc.sentences[0], classla_web.annotate_text(TEXT, "hr", layers="syntax,entities")[0]):
        assert pd.DataFrame(words).loc[0, ["head", "deprel", "entity"]].tolist() == [3, "nsubj", "B-PER"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ačc.! \t\n\r\xa0\xad\u200b\u030c\u0301\u212b😀\u1100\u1161") | st.text(), max_size=5))
def test_offsets_are_those_in_the_text_as_it_was_given(nlp, texts):
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    for doc in docs:
        assert [normalize(doc.text[token.start : token.end]) for token in doc] == [token.form for token in doc]
        assert not any(doc.text[token.start].isspace() or doc.text[token.end - 1].isspace() for token in doc)


def test_a_decomposed_word_keeps_its_marks_within_its_offsets(nlp):
    doc = nlp(unicodedata.normalize("NFD", "  Mać  spa\xadva\r\n"))
    assert [(token.form, token.start, token.end) for token in doc] == [("Mać", 2, 6), ("spava", 8, 14)]


def test_tokenised_sentences_keep_their_tokens_among_other_texts(nlp):
    texts = [["Mačke", "spavaju.", "Da"], "", TEXT, [("10 000", "kuna"), ["Ne"]], [], np.array(["Da", "."])]
    docs = list(nlp.pipe(iter(texts)))
    assert [[len(sentence) for sentence in doc.sentences] for doc in docs] == [[3], [], [7, 3], [2, 1], [], [2]]
    assert docs[2] == nlp(TEXT)
    assert docs[0] == nlp(texts[0])
    assert [docs[3].text[token.start : token.end] for token in docs[3]] == ["10 000", "kuna", "Ne"]
    assert docs[0][0].lemma == "mačka"


def test_docs_do_not_depend_on_batches_or_processes(monkeypatch):
    nlp, texts = classla_web.load("bg", layers="syntax"), [bulgarian(seed, 12) for seed in range(40)]
    alone = list(map(nlp, texts))
    assert list(nlp.pipe(pd.Series(texts))) == alone
    monkeypatch.setattr(pipeline, "BATCH_CHARS", 500)
    assert list(nlp.pipe(texts, jobs=2)) == alone
    assert [token[:8] for token in nlp("\n".join(texts))] == [token[:8] for doc in alone for token in doc]


@pytest.mark.parametrize("text", ["", "Tekst broj {}."])
def test_an_endless_stream_is_read_lazily(text):
    docs = classla_web.load("hr").pipe(map(text.format, count()))
    assert [doc.text for doc in islice(docs, 2)] == [text.format(0), text.format(1)]


@pytest.mark.parametrize("bad", [None, float("nan"), b"Da", 7, {"text": "Da"}, ["Da", None], ["Da", " "], ("Da", {})])
def test_what_is_no_text_is_named_by_its_index(nlp, bad):
    with pytest.raises(ClasslaWebError, match="The text at index 1 is"):
        list(nlp.pipe(["Da.", bad]))
    with pytest.raises(ClasslaWebError, match="The text at index 1 is"):
        classla_web.classify_texts(iter(["Da.", bad]), "hr")


@pytest.mark.parametrize("texts", [TEXT, None, {"a": TEXT}, pd.DataFrame({"text": [TEXT]})])
def test_pipe_refuses_what_it_would_take_apart_wrongly(nlp, texts):
    with pytest.raises(ClasslaWebError, match="Give a list"):
        nlp.pipe(texts)


def test_a_list_of_texts_is_not_taken_for_one_sentence(nlp):
    with pytest.raises(ClasslaWebError, match=r"nlp\.pipe"):
        nlp([TEXT, TEXT])


def test_load_names_an_unknown_language_or_a_folder_without_a_pack(tmp_path):
    with pytest.raises(classla_web.SettingsError, match="Unknown language 'xx'"):
        classla_web.load("xx")
    with pytest.raises(ClasslaWebError, match="`classla-web train` wrote"):
        classla_web.load(tmp_path)
