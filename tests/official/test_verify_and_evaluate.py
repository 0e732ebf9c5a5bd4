import pytest
from crawls import run, saved
from stand_ins.toy_treebanks import as_conllu, catalan_sentence, croatian_sentence
from toy_texts import crawl, jsonl, paragraph

import classla_web
from classla_web.annotate.official.classla import _Lemmatiser


@pytest.mark.parametrize(
    ("lang", "language", "annotator"), [("hr", croatian_sentence, "classla"), ("ca", catalan_sentence, "stanza")]
)
def test_verify_finds_full_agreement(models, tmp_path, lang, language, annotator):
    comparisons = list(classla_web.verify_models(crawl(tmp_path / "c.xml", lang, language), lang, models=models))
    assert [comparison.model for comparison in comparisons] == [annotator, "genre", "topic"]
    for comparison in comparisons:
        assert all(agreement.same == agreement.total > 0 for agreement in comparison.agreements)


def test_verify_prints_agreement_and_fails_when_there_is_too_little(models, tmp_path, monkeypatch):
    command = ["models", "verify", crawl(tmp_path / "c.xml"), "--lang", "hr", "--models", models, "--texts", 3]
    result = run(*command)
    assert result.exit_code == 0
    assert "genre: 3 of 3 labels agree (100.000%)" in result.stdout
    assert "x as fast" in result.stdout
    monkeypatch.setattr(_Lemmatiser, "lemmas", lambda _, words: [form for form, _ in words])
    result = run(*command)
    assert result.exit_code == 1
    assert [line for line in result.stdout.splitlines() if "TOO FEW" in line and "lemmas" in line]


def test_evaluate_counts_the_errors_in_a_treebank(models, tmp_path):
    sentences = classla_web.annotate_text(paragraph(0, 20), "hr", models=models)
    words = sum(map(len, sentences))
    for sentence in sentences:
        sentence[1] = sentence[1]._replace(lemma="wrong")
    scores = classla_web.evaluate_models(saved(tmp_path / "gold.conllu", as_conllu(sentences)), "hr", models=models)
    assert scores["UPOS"] == (1, words)
    assert scores["lemma"] == (pytest.approx(1 - 20 / words), words)


def test_evaluate_scores_labels(models, tmp_path):
    given = [("sport", "sport"), ("sport", "sport"), ("weather", "weather"), ("sport", "weather")]
    texts = [{"text": f"{said} {paragraph(n, 1)}", "topic": gold} for n, (said, gold) in enumerate(given)]
    result = run("models", "evaluate", jsonl(tmp_path / "gold.jsonl", texts), "--lang", "hr", "--models", models)
    assert [line.split() for line in result.stdout.splitlines()[1:]] == [
        ["topic", "micro-F1", "75.00", "4"],
        ["topic", "macro-F1", "73.33", "4"],
    ]
