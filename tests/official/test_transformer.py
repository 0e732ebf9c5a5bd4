"""Our transformer classifier beside plain transformers, on tiny stand-ins."""

import json
import shutil

import pytest
import torch
import transformers
from crawls import rows, run
from stand_ins.tiny import TOPICS
from toy_texts import crawl, jsonl, paragraph

import classla_web
from classla_web.classify import transformer_network
from classla_web.labels import GENRES

# Sure and unsure texts, from one sentence to well over 512 words.
TEXTS = [
    f"{start} {paragraph(number, 1 + number % 3)}" + f"\n{paragraph(-number, 100)}" * (number % 5 == 0)
    for number, start in enumerate([*GENRES, *TOPICS, "<pad> <s>", "News Legal", "Forum sport weather"] * 3)
]


def as_the_authors_prepare(text):
    """Their reader leaves the line break at the end of each paragraph, and they append <p> to that."""
    return " ".join((text + "\n").replace("\n", "\n<p>").split()[:512])


def plain(folder, texts):
    classify = transformers.pipeline("text-classification", str(folder), device="cpu")
    return [(found["label"], found["score"]) for found in classify(texts, truncation=True, max_length=512)]


def with_mix(predictions, threshold):
    return [label if score >= threshold else "Mix" for label, score in predictions]


@pytest.mark.parametrize(
    ("dtype", "batching"), [(None, "ON_CPU"), (None, "ON_GPU"), (torch.bfloat16, "ON_CPU"), (torch.float16, "ON_GPU")]
)
def test_labels_are_those_of_plain_transformers_in_any_precision(models, tmp_path, monkeypatch, dtype, batching):
    monkeypatch.setattr(transformer_network, "fast_dtype", lambda device: dtype)
    monkeypatch.setattr(transformer_network, "ON_CPU", getattr(transformer_network, batching))
    for name in ("genre", "topic"):  # a folder of their own, so that they are loaded anew
        shutil.copytree(models / name, tmp_path / name)
    ours = classla_web.classify_texts(TEXTS, "hr", models=tmp_path, device="cpu")
    genres = plain(models / "genre", list(map(as_the_authors_prepare, TEXTS)))
    topics = plain(models / "topic", [" ".join(text.split()[:512]) for text in TEXTS])
    for name, expected, threshold in (("genre", genres, 0.8), ("topic", topics, 0.6)):
        labels = [row[name] for row in ours]
        assert labels == with_mix(expected, threshold)
        assert "Mix" in labels
        assert len(set(labels)) > 3
        confidences = [row[f"{name}_confidence"] for row in ours]
        assert confidences == pytest.approx([score for _, score in expected], abs=0.03 if dtype else 0.001)


def test_no_mix_keeps_the_likeliest_label(models, tmp_path):
    file = jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in TEXTS])
    result = run("classify", file, "--lang", "hr", "--genre-model", models / "genre", "--no-mix", "-j", 1)
    labelled = list(map(json.loads, result.stdout.splitlines()))
    expected = plain(models / "genre", list(map(as_the_authors_prepare, TEXTS)))
    assert [row["genre"] for row in labelled] == [label for label, _ in expected]
    compact = classla_web.classify_texts(TEXTS, "hr", mix=False)
    assert [row["topic"] for row in labelled] == [row["topic"] for row in compact]


def test_a_build_without_an_annotator_gives_labelled_jsonl_alone(models, tmp_path):
    corpus = tmp_path / "corpus"
    classla_web.build(crawl(tmp_path / "crawl.xml"), corpus, lang="hr", models=models, annotator="none", jobs=1)
    texts = rows(corpus)
    expected = plain(models / "genre", [as_the_authors_prepare(row["text"]) for row in texts])
    assert [row["genre"] for row in texts] == with_mix(expected, 0.8) != []
    assert not (corpus / "sketch").exists()


def test_another_architecture_gives_its_own_labels(models, tmp_path):
    tokeniser = transformers.AutoTokenizer.from_pretrained(models / "genre")
    config = transformers.DistilBertConfig(
        vocab_size=len(tokeniser),
        dim=16,
        hidden_dim=16,
        n_layers=1,
        n_heads=2,
        initializer_range=0.5,
        pad_token_id=tokeniser.pad_token_id,
        id2label={0: "calm", 1: "angry"},
    )
    torch.manual_seed(0)
    transformers.DistilBertForSequenceClassification(config).save_pretrained(tmp_path)
    tokeniser.save_pretrained(tmp_path)
    ours = classla_web.classify_texts(TEXTS, "hr", mix=False, genre_model="none", topic_model=tmp_path)
    expected = plain(tmp_path, [" ".join(text.split()[:512]) for text in TEXTS])
    assert [row["topic"] for row in ours] == [label for label, _ in expected]
    assert [row["topic_confidence"] for row in ours] == pytest.approx([score for _, score in expected], abs=0.001)


def without_head(folder):
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)


def without_tokeniser(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()


def cut_short(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])


@pytest.mark.parametrize("damage", [without_head, without_tokeniser, cut_short])
def test_a_model_that_would_label_at_random_is_refused(models, tmp_path, damage):
    damage(folder := shutil.copytree(models / "genre", tmp_path / "own"))
    result = run("classify", "-", "--lang", "hr", "--genre-model", folder, stdin='{"text": "Voda."}')
    assert result.exit_code == 1
    assert f"{folder} cannot be loaded" in result.stderr
