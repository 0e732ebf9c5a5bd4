"""The compact parser and entity recogniser."""

import numpy as np
import pytest
from crawls import bulgarian
from hypothesis import given, settings
from hypothesis import strategies as st

from classla_web import annotate_text
from classla_web.annotate.compact import annotator as compact
from classla_web.annotate.compact.layers import best_trees

BOTH = "syntax,entities"
SENTENCES = {
    "bg": "Иван Петров купи книга в София.",
    "mk": "Иван Петров купи книга во Скопје.",
    "sl": "Ivan Novak kupuje knjigo v Ljubljani.",
    "hr": "Ivan Horvat kupuje knjigu u Zagrebu.",
    "bs": "Emir Hodžić kupuje knjigu u Sarajevu.",
    "cnr": "Marko Vuković kupuje knjigu u Podgorici.",
    "sr": "Иван Петровић купује књигу у Београду.",
}


def assert_is_tree(heads):
    assert heads.count(0) == 1
    attached = {0}
    for number in range(1, len(heads) + 1):
        path = []
        while number not in attached:
            assert number not in path
            path.append(number)
            number = heads[number - 1]
        attached.update(path)


@pytest.mark.parametrize("lang", SENTENCES)
def test_a_plain_sentence_gets_its_tree_and_its_names(lang):
    (words,) = annotate_text(SENTENCES[lang], lang, layers=BOTH)
    assert [word.head for word in words[:5]] == [3, 1, 0, 3, 6]
    assert [word.deprel for word in words[:5]] == ["nsubj", "flat", "root", "obj", "case"]
    assert [word.entity for word in words] == ["B-PER", "I-PER", "O", "O", "O", "B-LOC", "O"]


@pytest.mark.parametrize("length", [1, 2, 127, 128, 129, 257, 5000])
def test_a_sentence_of_any_length_is_one_tree(length):
    forms = [form for form in bulgarian(length, length).lower().split() if form.isalpha()] * 3 or ["да"]
    (words,) = annotate_text(" ".join(forms[:length]), "bg", layers="syntax")
    assert len(words) == length
    assert_is_tree([word.head for word in words])
    assert [word.deprel == "root" for word in words] == [word.head == 0 for word in words]


@settings(derandomize=True)
@given(st.integers(1, 30), st.integers(0, 1000))
def test_any_scores_give_trees(length, seed):
    arcs = np.random.default_rng(seed).normal(size=(5, length, length)).astype(np.float32)
    for heads in best_trees(arcs).tolist():
        assert_is_tree([0 if head == place else head + 1 for place, head in enumerate(heads)])


def test_a_cycle_is_opened_where_that_costs_least():
    arcs = np.array([[[9, 0, 0], [1, 0, 5], [4, 5, 0]]], np.float32)
    assert best_trees(arcs).tolist() == [[0, 2, 0]]


def fields(sentences, *names):
    return [[[getattr(word, name) for name in names] for word in sentence] for sentence in sentences]


def test_layers_do_not_depend_on_the_batch_the_cache_or_each_other(monkeypatch):
    tags, trees = ("form", "lemma", "xpos", "upos", "feats"), ("head", "deprel")
    paragraphs = [f"{bulgarian(seed, 5 + seed % 20)} {SENTENCES['bg']}" for seed in range(300)]
    together = annotate_text("\n".join(paragraphs), "bg", layers=BOTH)
    assert len({word.head for sentence in together for word in sentence}) > 10
    monkeypatch.setattr(compact, "CACHED_FORMS", 8)
    singly = [each for paragraph in paragraphs[:60] for each in annotate_text(paragraph, "bg", layers=BOTH)]
    assert fields(singly, *tags, *trees, "entity") == fields(together[: len(singly)], *tags, *trees, "entity")
    for layers, names in (("syntax", (*tags, *trees)), ("entities", (*tags, "entity")), ((), tags)):
        assert fields(annotate_text("\n".join(paragraphs), "bg", layers=layers), *names) == fields(together, *names)
