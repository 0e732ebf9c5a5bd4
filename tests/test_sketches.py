"""Collocations, word sketches and the thesaurus, against naive counts."""

import math
import random
from collections import Counter
from importlib import import_module

import pytest
from crawls import run
from format_samples import CATS, conllu, write_corpus
from random_corpora import random_tokens, stored

import classla_web

KINDS = list(enumerate(["sketch+", "cwb", "file"]))
PARTS = [({}, bool), ({"genre": "News"}, lambda token: token["genre"] == "News")]


def x_log_x(count):
    return count * math.log(count) if count > 0 else 0


@pytest.mark.parametrize(("seed", "kind"), KINDS)
def test_collocations(tmp_path, seed, kind):
    source = stored(tokens := random_tokens(random.Random(seed), 30), tmp_path, kind)
    query, window = '[upos="NOUN"] [upos="VERB"]', (3, 1 + seed)
    hits = [at for at in range(len(tokens) - 1) if (tokens[at]["upos"], tokens[at + 1]["upos"]) == ("NOUN", "VERB")]
    windows = [tokens[max(at - 3, 0) : at] + tokens[at + 2 : at + 2 + window[1]] for at in hits]
    together = Counter(lemma for each in windows for lemma in {token["lemma"] for token in each})
    found = classla_web.collocations(source, query, window=window, min_count=1)
    assert {row.collocate: row.count for row in found} == together
    assert [row.logdice for row in found] == sorted((row.logdice for row in found), reverse=True)
    for row in found:
        n, a, b, both = len(tokens), len(hits), sum(token["lemma"] == row.collocate for token in tokens), row.count
        likelihood = sum(map(x_log_x, [both, a - both, b - both, n, n + both - a - b]))
        likelihood -= sum(map(x_log_x, [a, b, n - a, n - b]))
        scores = 14 + math.log2(2 * both / (a + b)), math.log2(both * n / a / b), (both - a * b / n) / math.sqrt(both)
        assert row[2:7] == pytest.approx((b, *scores, 2 * likelihood))
        assert classla_web.count_hits(source, query, near=row.near, within_tokens=window).hits == both


def naive_triples(tokens, is_chosen):
    """Counts of the headword's lemma and tag, the relation and the collocate."""
    triples = Counter()
    for token in filter(is_chosen, tokens):
        if token["deprel"] in ("root", "punct"):
            continue
        head, children = tokens[token["head"]], [each for each in tokens if each["head"] == token["at"]]
        prepositions = {each["lemma"] for each in children if (each["deprel"], each["upos"]) == ("case", "ADP")}
        folded = [f"{token['deprel']}:{each}" for each in prepositions if token["deprel"] in ("nmod", "obl")]
        for relation in folded or [token["deprel"]]:
            triples[head["lemma"], head["upos"], relation, token["lemma"]] += 1
            triples[token["lemma"], token["upos"], relation + "_of" * (relation != "conj"), head["lemma"]] += 1
    return triples


def naive_sketch(triples, lemma, pos):
    sketch = {}
    for (*headword, relation, collocate), count in triples.items():
        if headword == [lemma, pos]:
            own = sum(number for key, number in triples.items() if key[:3] == (lemma, pos, relation))
            other = sum(number for key, number in triples.items() if key[2:] == (relation, collocate))
            sketch[relation, collocate] = count, 14 + math.log2(2 * count / (own + other))
    return sketch


@pytest.mark.parametrize(("filters", "is_chosen"), PARTS)
@pytest.mark.parametrize(("seed", "kind"), KINDS)
def test_word_sketches_and_their_queries(tmp_path, monkeypatch, seed, kind, filters, is_chosen):
    monkeypatch.setattr(import_module("classla_web.search.triples"), "HITS_AT_ONCE", 4 + 1000 * (seed % 2))
    source = stored(tokens := random_tokens(random.Random(seed), 40, 8), tmp_path, kind)
    triples = naive_triples(tokens, is_chosen)
    everything = {"pos": "NOUN", "min_count": 1, "limit": None, "unfiltered": True, **filters}
    expected, other = naive_sketch(triples, "a", "NOUN"), naive_sketch(triples, "b", "NOUN")
    found = classla_web.word_sketch(source, "a", **everything)
    listed = {key: pytest.approx(value) for key, value in expected.items() if key != ("conj", "a")}
    assert {row[:2]: row[2:4] for row in found} == listed
    assert all(row.phrase for row in found)
    assert any(":" in row.relation and row.relation.endswith("_of") for row in found)
    for row in found[::3]:
        assert classla_web.count_hits(source, row.query, **filters).hits == row.count, row.query
    differences = classla_web.sketch_difference(source, "a", "b", **everything)
    assert len(differences) >= len(found)
    for row in differences:
        assert row[2:6] == pytest.approx((*expected.get(row[:2], (0, 0)), *other.get(row[:2], (0, 0))))


@pytest.mark.parametrize(("filters", "is_chosen"), PARTS)
def test_the_thesaurus(tmp_path, filters, is_chosen):
    stored(tokens := random_tokens(random.Random(7), 60, 8), tmp_path, "sketch+")
    triples, found = naive_triples(tokens, is_chosen), classla_web.thesaurus(tmp_path, "a", pos="NOUN", **filters)
    assert len(found) > 4
    assert [row.score for row in found] == sorted((row.score for row in found), reverse=True)
    for row in found:
        a, b = (
            {key: each[1] for key, each in naive_sketch(triples, word, "NOUN").items()} for word in ("a", row.lemma)
        )
        overlap = sum(a[key] + b[key] - (a[key] - b[key]) ** 2 / 50 for key in a.keys() & b.keys())
        assert row.score == pytest.approx(overlap / (sum(a.values()) + sum(b.values())))


SENTENCE = conllu("""\
1 Pije piti VERB _ _ 0 root _ _
2 ovaj ovaj DET _ _ 4 det _ _
3 zeleni zelen ADJ _ _ 4 amod _ _
4 čaj čaj NOUN _ _ 1 obj _ _
5 s sa ADP _ _ 6 case _ _
6 medom med NOUN _ _ 4 nmod _ _
7 i i CCONJ _ _ 8 cc _ _
8 kavu kava NOUN _ _ 4 conj _ _

""")


def test_a_sketch_on_the_command_line(tmp_path):
    (path := tmp_path / "a.conllu").write_text(SENTENCE * 2, "utf-8")
    result = run("word-sketch", path, "Čaj")
    assert [line.split("\t")[:5] for line in result.stdout.splitlines()] == [
        ["relation", "collocate", "count", "logdice", "phrase"],
        ["amod", "zelen", "2", "14.000", "zeleni čaj"],
        ["conj", "kava", "2", "14.000", "čaj s medom i kavu"],
        ["nmod:sa", "med", "2", "14.000", "čaj s medom"],
        ["obj_of", "piti", "2", "14.000", "Pije ovaj zeleni čaj"],
    ]
    assert "det\tovaj\t2" in run("word-sketch", path, "čaj", "--unfiltered").stdout
    assert "amod\tzelen\t2\t14.000\t0\t" in run("word-sketch", path, "čaj", "--against", "kava").stdout
    assert run("collocations", path, "čaj", "--window", "1,0").stdout.splitlines()[1].startswith("zelen\t2\t2\t14.000")
    unknown = run("thesaurus", path, "mlijeko")
    assert (unknown.exit_code, "no lemma 'mlijeko'" in unknown.stderr) == (0, True)


def test_a_phrase_has_its_reflexive_clitic_and_no_stray_quote(tmp_path):
    lines = ["1 Kad kad SCONJ _ _ 2 mark _ _", "2 pije piti VERB _ _ 5 advcl _ _", "3 ruka ruka NOUN _ _ 5 nsubj _ _"]
    lines += ["4 mu on PRON _ _ 5 iobj _ _", "5 trese tresti VERB _ _ 0 root _ _", "6 se sebe PRON _ _ 5 expl:pv _ _"]
    lines += ["7 „ „ PUNCT _ _ 8 punct _ _", "8 jako jako ADV _ _ 5 advmod _ _", "", ""]
    (path := tmp_path / "a.conllu").write_text(conllu("\n".join(lines)), "utf-8")
    phrases = {row.relation: row.phrase for row in classla_web.word_sketch(path, "tresti", min_count=1)}
    assert phrases == {"nsubj": "ruka mu trese se", "advmod": "trese se … jako"}


@pytest.mark.parametrize("command", ["word-sketch", "thesaurus"])
def test_a_corpus_without_syntax_gets_the_command_that_adds_it(tmp_path, command):
    result = run(command, write_corpus(tmp_path, [[CATS]]), "котка")
    assert (result.exit_code, f"build {tmp_path} --lang bg --name web_bg --layers syntax" in result.stderr) == (1, True)
