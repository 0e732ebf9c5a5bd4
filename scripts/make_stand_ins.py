"""Trains full-size stand-ins for the official Bulgarian models and X-GENRE, for scripts/benchmark.py.

They have the formats and the cost of the official models, and far less accuracy. They are not for corpora.
"""

import argparse
import json
import lzma
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from stand_ins import classifiers, classla_models

from classla_web.labels import GENRES

VECTOR_WORDS = 250_000  # the trainer's default limit
TAGGER_STEPS, TOKENS_PER_STEP = 400, 500
LEMMATISER_SENTENCES, DEV_SENTENCES = 3000, 100
GENRE_TEXTS = 600


def lines_of(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().strip("\n").split("\n")


def lexicon_entries(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Form, lemma and XPOS."""
    for name in ("bg-apertium", "bg-bgoffice"):
        cells = defaultdict(list)
        for line in lines_of(folder / f"{name}.paradigms.tsv.xz"):
            paradigm, *cell = line.split("\t")
            cells[paradigm].append(cell)
        for line in lines_of(folder / f"{name}.lemmas.tsv.xz"):
            lemma, stem, paradigm = line.split("\t")
            yield from ((prefix + stem + suffix, lemma, xpos) for prefix, suffix, xpos in cells[paradigm])


def make_classla(data: Path, folder: Path, scratch: Path) -> None:
    def treebank(split: str, sentence_count: int | None = None) -> Path:
        sentences = "\n".join(lines_of(data / "treebanks" / "bg" / f"btb-{split}.conllu.xz")).split("\n\n")
        path = scratch / f"{split}-{sentence_count}.conllu"
        path.write_text("\n\n".join(sentences[:sentence_count]) + "\n\n", encoding="utf-8")
        return path

    vectors, tagger, lemmatiser = (folder / "bg" / kind / "standard.pt" for kind in ("pretrain", "pos", "lemma"))
    train, dev, lexicon = treebank("train"), treebank("dev", DEV_SENTENCES), scratch / "lexicon.tsv"
    entries = list(lexicon_entries(data / "lexicons"))
    lexicon.write_text("".join("\t".join(entry) + "\n" for entry in entries), encoding="utf-8")
    words = [line.split("\t")[1] for line in train.read_text(encoding="utf-8").split("\n") if "\t" in line]
    words += [form for form, _, _ in entries]
    classla_models.write_vectors(vectors, list(dict.fromkeys(words))[:VECTOR_WORDS])
    classla_models.train_tagger(tagger, vectors, train, dev, TAGGER_STEPS, [f"--batch_size={TOKENS_PER_STEP}"])
    classla_models.train_lemmatiser(
        lemmatiser, treebank("train", LEMMATISER_SENTENCES), dev, 1, [f"--external_dict={lexicon}", "--lr=0.003"]
    )


def make_genre(data: Path, folder: Path) -> None:
    files = (data / "genre" / f"{name}.train.jsonl.xz" for name in ("ginco-sl", "hplt-bg"))
    rows = [json.loads(line) for file in files for line in lines_of(file)]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with treebanks/, lexicons/ and genre/")
    parser.add_argument("folder", type=Path, help="where the models go; one that is there already is kept")
    given = parser.parse_args()
    if not (given.folder / "bg" / "lemma" / "standard.pt").exists():
        with tempfile.TemporaryDirectory() as scratch:
            make_classla(given.data, given.folder, Path(scratch))
    if not (given.folder / "genre").exists():
        make_genre(given.data, given.folder)


if __name__ == "__main__":
    main()
