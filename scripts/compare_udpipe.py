"""Scores and times trained packs beside UDPipe 1, from raw text, and prints Markdown tables.

    python scripts/compare_udpipe.py TREEBANKS WORK

TREEBANKS holds NAME-train, NAME-dev and NAME-test files in CoNLL-U, which may be compressed; a NAME such as el_gdt
begins with the language's code. The models are WORK/NAME and WORK/NAME.udpipe, and are trained if they are missing.
Needs the train and bench extras.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ufal import udpipe
from xopen import xopen

import classla_web
from classla_web.nlp.conll18 import conll18_scores, raw_paragraphs
from classla_web.train.treebanks import read_treebank

METRICS = ("Tokens", "Sentences", "Words", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")
TOKENISER_EPOCHS = 15  # UDPipe's default of 100 takes hours

Annotate = Callable[[Path], bytes]


def udpipe_sentences(path: Path) -> Any:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    with xopen(path, encoding="utf-8") as file:
        reader.setText(file.read())
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.push_back(sentence)
    return sentences


def train_udpipe(train: Path, dev: Path, model: Path, epochs: int | None) -> None:
    iterations, error = f"iterations={epochs}" if epochs else udpipe.Trainer.DEFAULT, udpipe.ProcessingError()
    options = f"epochs={epochs or TOKENISER_EPOCHS}", iterations, iterations
    trained = udpipe.Trainer.train("morphodita_parsito", *map(udpipe_sentences, (train, dev)), *options, error)
    if error.occurred():
        raise SystemExit(f"UDPipe cannot train on {train}: {error.message}")
    model.write_bytes(trained)


def with_pack(pack: Path, trees: bool) -> Annotate:
    options = {"models": pack, "layers": ["syntax"] * trees, "jobs": 1}
    return lambda text: b"".join(classla_web.annotate_file(text, pack.name.partition("_")[0], **options))


def with_udpipe(pack: Path, trees: bool) -> Annotate:
    model, parser = udpipe.Model.load(f"{pack}.udpipe"), udpipe.Pipeline.DEFAULT if trees else udpipe.Pipeline.NONE

    def annotate(text: Path) -> bytes:
        pipeline = udpipe.Pipeline(model, "tokenize", udpipe.Pipeline.DEFAULT, parser, "conllu")
        return pipeline.process(text.read_text(encoding="utf-8")).encode()

    return annotate


def timed(system: Callable[[Path, bool], Annotate], pack: Path, trees: bool, text: Path) -> tuple[bytes, float, float]:
    """CoNLL-U, and the CPU seconds of loading the model and of annotating."""
    (one_word := text.with_name("one-word.txt")).write_text("a\n")
    start = time.process_time()
    (annotate := system(pack, trees))(one_word)
    loaded = time.process_time()
    return annotate(text), loaded - start, time.process_time() - loaded


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def table(*columns: str) -> list[str]:
    return [row(*columns), "|---" * len(columns) + "|"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("treebanks", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--split", choices=("train", "dev", "test"), default="test", help="what to score and time")
    parser.add_argument("--minutes", type=float, default=45, help="for training each pack")
    parser.add_argument("--epochs", type=int, help="of every model, for a quick trial")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    names = given.only or sorted(path.name.partition("-")[0] for path in given.treebanks.glob("*-train.conllu*"))
    scores = table("Treebank", "System", *METRICS)
    speeds = table("Treebank", "Words", "Trees", "Pack, words/s", "UDPipe 1, words/s", "Ratio", "Loading, s")
    for name in names:
        train, dev, scored = (
            next(given.treebanks.glob(f"{name}-{split}.conllu*")) for split in ("train", "dev", given.split)
        )
        if not ((pack := given.work / name) / "pack.json").exists():
            limits = {"minutes": given.minutes, "epochs": given.epochs}
            classla_web.train(train, pack, name.partition("_")[0], dev=dev, progress=True, **limits)
        if not (model := Path(f"{pack}.udpipe")).exists():
            train_udpipe(train, dev, model, given.epochs)

        gold, text, output = read_treebank(scored), given.work / "text.txt", given.work / "output.conllu"
        text.write_text("".join(f"{paragraph}\n\n" for paragraph in raw_paragraphs(gold)), encoding="utf-8")
        words = len(gold.tokens.forms)
        for trees in (False, True):
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # so that no run finds a warm cache
                runs = [pool.submit(timed, system, pack, trees, text).result() for system in (with_pack, with_udpipe)]
            outputs, loading, (ours, theirs) = zip(*runs, strict=True)
            rates = f"{words / ours:,.0f}", f"{words / theirs:,.0f}", f"{theirs / ours:.1f}x"
            speeds.append(row(name, f"{words:,}", "yes" if trees else "no", *rates, "{:.2f} / {:.2f}".format(*loading)))
        for system, annotated in zip(("pack", "UDPipe 1"), outputs, strict=True):
            output.write_bytes(annotated)
            found = conll18_scores(gold, read_treebank(output, checked=False))
            scores.append(row(name, system, *(f"{100 * found[each]:.2f}" if each in found else "" for each in METRICS)))
    print(*scores, "", *speeds, sep="\n")


if __name__ == "__main__":
    main()
