"""The measures of `models evaluate`, with an annotator whose every answer is known."""

import pytest
from crawls import saved
from format_samples import TREEBANK, conllu

from classla_web import evaluate_models
from classla_web.annotate.compact.annotator import CompactAnnotator
from classla_web.formats.conllu import ConlluReader


@pytest.fixture
def scores(tmp_path, monkeypatch):
    def of(gold, predicted, lang):
        _, annotation = ConlluReader().annotated([predicted.encode()])
        monkeypatch.setattr(CompactAnnotator, "annotate", lambda self, tokens: annotation)
        return evaluate_models(saved(tmp_path / "gold.conllu", gold), lang)

    return of


def test_attachment_without_subtypes_and_whole_entities(scores):
    predicted = TREEBANK.replace("\tflat:name\t", "\tflat\t")  # no fault
    predicted = predicted.replace("\t3\tobl\t", "\t3\tobj\t").replace("\t2\tobj\t", "\t1\tobj\t")
    predicted = predicted.replace("NER=I-PER", "NER=O").replace("NER=B-LOC", "NER=O")
    found = scores(TREEBANK, predicted, "hr")
    assert (found["UAS"], found["LAS"]) == ((21 / 22, 22), (20 / 22, 22))
    assert found["entity F1"] == (2 * 4 / (5 + 6), 6)


def sentence(*words):
    lines = (f"{number} {form} {lemma} X {xpos} _ _ _ _ _\n" for number, (form, lemma, xpos) in enumerate(words, 1))
    return conllu("".join(lines))


def test_bulgarian_lemmas_without_the_treebank_s_conventions(scores):
    forms, tags = (
        ["видя", "София", "тук", "във", "3", "км", "г.", "котки"],
        ["V", "Np", "Pdl", "R", "Mc", "Nc", "Nc", "Nc"],
    )
    gold, ours = "видя-(се) софия там във три километър година котка", "видя София тук в 3 км г. котки"
    found = scores(*(sentence(*zip(forms, lemmas.split(), tags, strict=True)) for lemmas in (gold, ours)), "bg")
    assert (found["lemma"], found["lemma, without conventions"]) == ((0, 8), (2 / 3, 3))


def test_macedonian_adjectives_merged(scores):
    gold, ours = ([("нов", "нов", xpos) for xpos in tags.split()] for tags in ("Afpms-n Afpms-n", "Ag-ms-n Ag-fs-n"))
    found = scores(sentence(*gold), sentence(*ours), "mk")
    assert (found["XPOS"], found["XPOS, Af and Ag merged"]) == ((0, 2), (0.5, 2))


def test_from_raw_text_a_wrong_token_or_sentence_boundary_counts(tmp_path):
    lines = [
        "1 Mačke mačka NOUN _ _ _ _ _ _",
        "2 spavaju spavati VERB _ _ _ _ _ SpaceAfter=No",
        "3 . . PUNCT _ _ _ _ _ _",
        "4 Pas pas NOUN _ _ _ _ _ _",
        "5 laje. lajati VERB _ _ _ _ _ _",
    ]
    gold = saved(tmp_path / "gold.conllu", conllu("\n".join(lines) + "\n"))
    found = evaluate_models(gold, "hr", raw=True)
    assert found["Tokens"] == found["UPOS"] == found["Lemmas"] == (pytest.approx(2 * 4 / (5 + 6)), 5)
    assert found["Sentences"] == (0, 1)
    assert list(evaluate_models(gold, "tr", raw=True)) == ["Tokens", "Sentences", "Words"]


def test_from_raw_text_only_the_sentences_with_trees_count_for_attachment(tmp_path):
    tree = "1 Mačke mačka NOUN _ _ 2 nsubj _ _\n2 spavaju spavati VERB _ _ 0 root _ _\n3 . . PUNCT _ _ 2 punct _ _\n"
    split_word = "1 Ne ne PART _ _ _ _ _ _\n2 kad _ X _ _ 1 goeswith _ _\n"
    part = saved(tmp_path / "part.conllu", conllu(f"{tree}\n{split_word}"))
    assert evaluate_models(part, "hr", raw=True, layers="syntax")["LAS"].value == 1
    none = saved(tmp_path / "none.conllu", conllu(split_word))
    assert "LAS" not in evaluate_models(none, "hr", raw=True, layers="syntax")
