"""Trains full-size stand-ins for the official models, for scripts/benchmark_official.py.

    python scripts/make_stand_ins.py classla DIR --lang bg --train A.conllu --dev B.conllu --lexicon forms.tsv
    python scripts/make_stand_ins.py genre DIR labelled.jsonl...

They have the formats and the cost of the official models, and far less accuracy. They are not for corpora.
"""

import json
import random
import tempfile
from pathlib import Path

import click
from stand_ins import classifiers, classla_models
from xopen import xopen

from classla_web.labels import GENRES

VECTOR_WORDS = 250_000  # the trainer's default limit
TAGGER_STEPS, TOKENS_PER_STEP = 500, 500
LEMMATISER_SENTENCES = 3000
GENRE_TEXTS = 600


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=Path)
@click.option("--lang", required=True)
@click.option("--train", type=Path, required=True, help="CoNLL-U.")
@click.option("--dev", type=Path, required=True, help="CoNLL-U.")
@click.option("--lexicon", type=Path, required=True, help="Form, lemma and XPOS, parted by tabs.")
def classla(folder: Path, lang: str, train: Path, dev: Path, lexicon: Path) -> None:
    """Word vectors, a tagger and a lemmatiser."""
    vectors, tagger, lemmatiser = (
        folder / lang / kind / "standard.pt" for kind in ("pretrain", "pos", "lemma")
    )
    treebank = train.read_text(encoding="utf-8")
    words = [line.split("\t")[1] for line in treebank.splitlines() if "\t" in line]
    with lexicon.open(encoding="utf-8") as rows:
        words += [row.split("\t")[0] for row in rows]
    classla_models.write_vectors(vectors, list(dict.fromkeys(words))[:VECTOR_WORDS])
    classla_models.train_tagger(
        tagger, vectors, train, dev, TAGGER_STEPS, [f"--batch_size={TOKENS_PER_STEP}"]
    )
    with tempfile.TemporaryDirectory() as scratch:
        part = Path(scratch, "part.conllu")
        part.write_text("\n\n".join(treebank.strip().split("\n\n")[:LEMMATISER_SENTENCES]) + "\n\n", "utf-8")
        classla_models.train_lemmatiser(
            lemmatiser, part, dev, 1, [f"--external_dict={lexicon}", "--lr=0.003"]
        )


@main.command()
@click.argument("folder", type=Path)
@click.argument("files", type=Path, nargs=-1, required=True)
def genre(folder: Path, files: list[Path]) -> None:
    """XLM-RoBERTa base with the nine genres, from JSONL rows with `text` and `label`."""
    rows = []
    for path in files:
        with xopen(path) as lines:
            rows += map(json.loads, lines)
    examples = [(row["text"], row["label"]) for row in random.Random(0).sample(rows, GENRE_TEXTS)]
    classifiers.fine_tune(
        folder / "genre",
        "FacebookAI/xlm-roberta-base",
        examples,
        GENRES,
        epochs=3,
        learning_rate=2e-4,
        subwords=64,
        upper_layers=4,
    )


if __name__ == "__main__":
    main()
