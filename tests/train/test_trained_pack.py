"""A tiny pack is trained once, and used as a user would."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from toy_language import as_text, sentences

import classla_web

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from classla_web.cli import main; main()"


def test_new_text_gets_every_layer(trained):
    gold = sentences(40, seed=9)
    doc = classla_web.load(trained[0], layers="syntax,entities")(as_text(gold))
    assert [[token.form for token in each] for each in doc.sentences] == [[word.form for word in each] for each in gold]
    pairs = list(zip(doc, (word for words in gold for word in words), strict=True))
    for field in ("lemma", "xpos", "upos", "feats", "head", "deprel", "entity"):
        assert sum(getattr(ours, field) == getattr(true, field) for ours, true in pairs) > 0.97 * len(pairs), field
    assert {doc.text[token.start : token.end] for token in doc if token.form == "de"} == {"del"}


def test_the_card_has_the_licence_and_the_scores_that_evaluate_gives(trained, treebanks):
    pack, result = trained
    card = (pack / "README.md").read_text("utf-8")
    assert card.startswith("# Toy pack") and "**CC-BY-SA-4.0**" in card
    scores = classla_web.evaluate_models(
        treebanks / "qaa_toy-dev.conllu", "qaa", models=pack, layers="syntax", raw=True
    )
    assert f"| qaa_toy-dev.conllu | {' | '.join(f'{100 * each.value:.2f}' for each in scores.values())} |" in card
    assert f"{100 * scores['LAS'].value:.2f}  LAS" in result.stderr and not result.stdout
    assert {path.suffix for path in pack.iterdir()} == {".json", ".md", ".npz", ".zip"}


def test_a_corpus_with_multiword_tokens_is_built_without_torch_and_validates(trained, tmp_path):
    rows = [{"text": as_text(sentences(20, seed)), "url": f"https://example.org/{seed}"} for seed in range(10, 14)]
    (tmp_path / "crawl.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    build = ["build", "crawl.jsonl", "--lang", "qaa", "--models", trained[0], "--layers", "syntax", "-o", "corpus"]
    for arguments in ([*build, "--jobs", "1"], ["validate", "corpus"]):
        subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], cwd=tmp_path, check=True)
    vertical = b"".join(run.data for run in classla_web.Corpus(tmp_path / "corpus").verticals(0)).decode()
    assert vertical.count('<mwt form="del">') == sum(row["text"].count(" del ") for row in rows) > 0


def test_training_without_the_extra_names_it(treebanks, tmp_path):
    arguments = ["train", treebanks / "qaa_toy-train.conllu", "--lang", "qaa", "-o", tmp_path / "pack"]
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], capture_output=True, text=True)
    assert done.returncode == 1 and 'pip install ".[train]"' in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "pack").exists()


def test_a_pack_is_not_replaced_unasked(trained, treebanks):
    with pytest.raises(classla_web.ClasslaWebError, match="holds a pack already"):
        classla_web.train(treebanks / "qaa_toy-train.conllu", trained[0], "qaa")


def test_the_comparison_with_udpipe(trained, treebanks, tmp_path):
    shutil.copytree(trained[0], tmp_path / "qaa_toy")
    script = Path(__file__).parents[2] / "scripts/compare_udpipe.py"
    printed = subprocess.check_output([sys.executable, script, treebanks, tmp_path, "--epochs", "1"], text=True)
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line.startswith("| qaa_toy")]
    assert [row[1] for row in rows[:2]] == ["pack", "UDPipe 1"] and [row[2] for row in rows[2:]] == ["no", "yes"]
    assert float(rows[0][-1]) > 95 and float(rows[1][2]) > 50
