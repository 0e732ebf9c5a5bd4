import random

import numpy as np
import pytest
from crawls import bulgarian, doc, many_docs, saved
from hypothesis import given
from hypothesis import strategies as st

import classla_web
from classla_web.clean.duplicates import KeyStore


def built(tmp_path, *crawls, **options):
    inputs = [saved(tmp_path / f"{number}.xml", crawl) for number, crawl in enumerate(crawls)]
    return classla_web.build(inputs, tmp_path / "c", lang="bg", annotator="none", **options).corpus


def changed(text, share, seed):
    chance, words = random.Random(seed), text.split()
    for place in chance.sample(range(len(words)), round(share * len(words))):
        words[place] = "друг" + "а" * chance.randrange(9)
    return " ".join(words)


def test_numbers_punctuation_case_and_links_are_masked(tmp_path):
    text = bulgarian(1)
    copy = "2024: " + text.upper().replace(".", "! 17") + " https://example.org/" + "/дума" * 60
    corpus = built(tmp_path, doc(text, id="first") + doc(bulgarian(2)), doc(copy, id="copy"))
    assert [row["id"] for row in corpus.texts()] == ["web_bg.1", "web_bg.2"]
    assert [(row["source_id"], row["reason"], row["duplicate_of"]) for row in corpus.rejected()] == [
        ("copy", "duplicate", "web_bg.1")
    ]


def test_near_duplicates_are_found_across_shards_and_name_the_first(tmp_path):
    copies = "".join(doc(changed(bulgarian(n, 200), 0.05, n), id=n + 1) for n in range(400))
    corpus = built(tmp_path, many_docs(400, 200), copies)
    assert corpus.manifest["shards"] > 2
    rejected = list(corpus.rejected())
    assert len(rejected) >= 0.95 * 400
    assert all(row["duplicate_of"] == f"web_bg.{row['source_id']}" for row in rejected)


def test_texts_that_share_half_are_both_kept(tmp_path):
    assert built(tmp_path, "".join(doc([bulgarian(0), bulgarian(n)]) for n in range(1, 50))).counts.texts == 49


@pytest.mark.parametrize("between", [0, 600], ids=["one shard", "two shards"])
def test_a_passage_of_its_own_saves_a_text_but_a_byline_does_not(tmp_path, between):
    notice, product = bulgarian("notice", 250), bulgarian("first", 30)
    later = doc([bulgarian("second", 30), notice], id="other") + doc([product, notice, bulgarian("by", 10)], id="copy")
    corpus = built(tmp_path, doc([product, notice]) + many_docs(between) + later)
    assert [(row["source_id"], row["duplicate_of"]) for row in corpus.rejected()] == [("copy", "web_bg.1")]


def test_a_rejected_text_is_nobodys_original(tmp_path):
    corpus = built(tmp_path, doc(bulgarian(1, 74)) + doc(bulgarian(1, 76)))
    assert [row["id"] for row in corpus.texts()] == ["web_bg.2"]


def test_repeated_paragraphs_go_on_request(tmp_path):
    notice = bulgarian("notice", 60)
    first = doc([notice, bulgarian(1000), "Меню"])
    later = doc(["Меню", bulgarian(1001), notice + " И още."]) + doc([notice, bulgarian(1002, 40)], id="little")
    corpus = built(tmp_path, first + many_docs(600) + later, drop_repeated_paragraphs=True, keep_boilerplate=True)
    texts = [row["text"] for row in corpus.texts()]
    assert (texts[0], texts[-1]) == (f"{notice}\n{bulgarian(1000)}\nМеню", bulgarian(1001))
    assert [(row["source_id"], row["reason"]) for row in corpus.rejected()] == [("little", "repeated_paragraphs")]
    assert corpus.counts.repeated_paragraphs == 3


KEYS = st.lists(st.integers(0, 2**64 - 1) | st.sampled_from([0, 1, 2**63, 2**64 - 1]), max_size=20)


@given(st.lists(KEYS, max_size=8), KEYS)
def test_the_key_store_is_a_set(tmp_path_factory, additions, queries):
    store = KeyStore(tmp_path_factory.mktemp("keys") / "store")
    for keys in additions:
        store.add(np.array(keys, np.uint64))
    places, _ = store.starting_with(np.array(queries, np.uint64), 64, 1)
    stored = {key for keys in additions for key in keys}
    assert set(places.tolist()) == {place for place, key in enumerate(queries) if key in stored}
