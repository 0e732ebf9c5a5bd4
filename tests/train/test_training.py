"""What `train` does with partial data, bad data, a time limit and an interruption."""

import gzip
import math
import re

import numpy as np
import pytest
import torch
from toy_language import as_conllu, sentences, write_treebank

import classla_web
from classla_web import ClasslaWebError, SettingsError
from classla_web.train import schedule
from classla_web.train.batch import Batch
from classla_web.train.lstm import BiLSTM
from classla_web.train.optimising import Optimiser
from classla_web.train.text import Text
from classla_web.train.treebanks import read_treebank, sentences_of


def train(files, pack, **options):
    return classla_web.train(files, pack, "qaa", **{"epochs": 0.2, "jobs": 1} | options)


def epochs_of(pack):
    return float(re.search(r"Epochs:\*\* (.+)", (pack.folder / "README.md").read_text("utf-8"))[1])


def test_a_treebank_with_only_upos_gives_a_tagger(tmp_path):
    blank = {"lemma": "_", "xpos": "_", "feats": "_", "head": None, "deprel": None, "entity": None}
    pack = train(write_treebank(tmp_path / "tags.conllu", 200, 0, **blank), tmp_path / "pack", epochs=4)
    assert (pack.layers, pack.licence, list(pack.scores)) == ((), "unknown", ["Tokens", "Sentences", "Words", "UPOS"])
    doc = classla_web.load(pack.folder)("Dr. Anna tomalit.")
    assert [(token.upos, token.lemma) for token in doc] == [(upos, "_") for upos in ("NOUN", "PROPN", "VERB", "PUNCT")]
    with pytest.raises(ClasslaWebError, match="syntax"):
        classla_web.load(pack.folder, layers="syntax")


@pytest.mark.parametrize(("outside", "expected"), [("NER=O", [None, None]), ("_", ["O", "O"])])
def test_a_sentence_without_entity_labels_is_unlabelled_if_others_mark_every_word(tmp_path, outside, expected):
    line = "{}\t{}\t_\tX\t_\t_\t_\t_\t_\t{}\n".format
    labelled, other = line(1, "Ana", "NER=B-PER") + line(2, "spi", outside), line(1, "Eva", "_") + line(2, "je", "_")
    (tmp_path / "part.conllu").write_text(f"{labelled}\n{other}\n")
    found = [[word.entity for word in words] for words in sentences_of(read_treebank(tmp_path / "part.conllu"))]
    assert found == [["B-PER", "O"], expected]


def test_a_compressed_treebank_saved_on_windows_gives_the_same_pack(tmp_path):
    clean = write_treebank(tmp_path / "clean.conllu", 30, 0)
    (saved := tmp_path / "saved.txt.gz").write_bytes(
        gzip.compress(clean.read_text().strip().replace("\n", "\r\n").encode("utf-8-sig"))
    )
    assert train(clean, tmp_path / "a").pins == train(saved, tmp_path / "b").pins


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (3, "NN", "no UPOS tag"),
        (5, "plural", "no list of features"),
        (6, "1", "cycle"),
        (6, "99", "head"),
        (7, "_", "no relation"),
        (9, "_\t_", "columns"),
    ],
)
def test_bad_data_is_refused_with_its_file_and_line(tmp_path, column, value, message):
    lines = as_conllu(sentences(20, 0)).split("\n")
    number = [number for number, line in enumerate(lines) if line.startswith("2\t")][7]
    cells = lines[number].split("\t")
    lines[number] = "\t".join([*cells[:column], value, *cells[column + 1 :]])
    (tmp_path / "bad.conllu").write_text("\n".join(lines))
    line = number + (message != "cycle")  # a cycle is reported at its first word
    with pytest.raises(ClasslaWebError, match=rf"bad\.conllu:{line}: .*{message}"):
        train(tmp_path / "bad.conllu", tmp_path / "pack")
    assert not (tmp_path / "pack").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"), [("a.txt", "Some running text.\n", "not CoNLL-U"), ("a.conllu", "", "no sentences")]
)
def test_what_is_no_treebank_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ClasslaWebError, match=f"{name}.*{message}"):
        train(tmp_path / name, tmp_path / "pack")


def test_impossible_requests_are_refused_before_training(tmp_path):
    treebank = write_treebank(tmp_path / "toy.conllu", 20, 0)
    with pytest.raises(SettingsError, match="both training and development"):
        train(treebank, tmp_path / "pack", dev=treebank)
    with pytest.raises(SettingsError, match="minutes cannot be 0"):
        train(treebank, tmp_path / "pack", minutes=0)
    with pytest.raises(ClasslaWebError, match=r"missing\.conllu"):
        train(tmp_path / "missing.conllu", tmp_path / "pack")
    with pytest.raises(ClasslaWebError, match="holds other files"):
        train(treebank, tmp_path)


def test_a_time_limit_ends_training_and_overwrite_replaces_a_pack(tmp_path):
    treebank = write_treebank(tmp_path / "toy.conllu", 100, 0)
    assert epochs_of(train(treebank, tmp_path / "pack", epochs=None, minutes=0.01, jobs=2)) < 20
    write_treebank(treebank, 30, 0, head=None, deprel=None, entity=None)
    assert epochs_of(train(treebank, tmp_path / "pack", overwrite=True)) < 1
    assert not (tmp_path / "pack/layers.zip").exists()


def test_an_interrupted_training_resumes(tmp_path, monkeypatch, capsys):
    treebank, shares, real_step = write_treebank(tmp_path / "toy.conllu", 100, 0), [], Optimiser.step

    def step(optimiser, done):
        shares.append(done)
        if len(shares) == 6:
            raise KeyboardInterrupt
        real_step(optimiser, done)

    monkeypatch.setattr(Optimiser, "step", step)
    monkeypatch.setattr(schedule, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(treebank, tmp_path / "pack", epochs=2)
    assert not (tmp_path / "pack/pack.json").exists()
    pack = train(treebank, tmp_path / "pack", epochs=2, progress=True)
    assert shares[6] > 0 and math.isclose(epochs_of(pack), 2, abs_tol=0.3) and "Resuming" in capsys.readouterr().err
    assert not (tmp_path / "pack/.unfinished").exists()


def lstm_by_definition(lstm, rows):
    directions = []
    for side, (inputs, recurrent, bias) in enumerate(zip(*lstm.folded(), strict=True)):
        cell = state = torch.zeros(lstm.memory)
        states = []
        for row in rows.flip(0) if side else rows:
            admitted, new, shown = inputs @ row + recurrent @ state + bias
            cell = (1 - admitted.clamp(0, 1)) * cell + admitted.clamp(0, 1) * new.clamp(-1, 1)
            states.append(state := shown.clamp(0, 1) * cell)
        directions.append(torch.stack(states[::-1] if side else states))
    return torch.cat(directions, 1)


def test_the_lstm_has_the_states_and_gradients_of_its_definition():
    torch.manual_seed(0)
    lengths = [6, 1, 3, 5]
    batch = Batch(Text.of([["a"] * length for length in lengths]), np.arange(4))
    lstm, rows = BiLSTM(5, 3), (3 * torch.randn(len(batch.tokens), 5)).requires_grad_()  # some gates are clipped
    sentence_by_sentence = torch.cat([lstm_by_definition(lstm, each) for each in rows[:15].split(lengths)])
    weights, found = torch.randn(15, 6), []
    for states in (lstm(rows, batch)[:15], sentence_by_sentence):
        found.append((states, *torch.autograd.grad((states * weights).sum(), [rows, *lstm.parameters()])))
    torch.testing.assert_close(*found)
