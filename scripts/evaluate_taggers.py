"""Scores the bundled taggers on gold tokens, through `annotate`, and prints the table of their card.

python scripts/evaluate_taggers.py DATA dev|test
"""

import sys
import tempfile
from pathlib import Path

import classla_web
from classla_web.read import conllu
from classla_web.read.lines import lines_of
from classla_web.text.alphabets import to_cyrillic

COLUMNS = ("UPOS", "XPOS", "feats", "lemma")


def in_cyrillic(source: Path, target: Path) -> Path:
    """The forms alone: Serbian lemmas are in Latin script whatever the word is in."""
    with target.open("w", encoding="utf-8") as file:
        for sentence in conllu.sentences(lines_of(source)):
            for word in sentence.words:
                word[conllu.FORM] = to_cyrillic(word[conllu.FORM])
            file.write(sentence.text())
    return target


def print_row(name: str, path: Path, lang: str) -> None:
    scores = classla_web.evaluate_models(path, lang)
    cells = (f"{100 * scores[column].value:.2f}" for column in COLUMNS)
    print(f"| {name} | {scores['lemma'].items:,} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    data, split = Path(sys.argv[1]), sys.argv[2]
    print("| Set | Tokens |", " | ".join(COLUMNS), "|\n" + "|---" * 6 + "|")
    for path in sorted((data / "treebanks").glob(f"*/*-{split}.conllu.xz")):
        if path.name.startswith("mtb"):  # it has no XPOS, and other guidelines
            continue
        lang, treebank = path.parent.name, path.name.partition(".")[0]
        print_row(f"{lang} `{treebank}`", path, lang)
        if (lang, treebank) == ("sr", f"set-{split}"):
            with tempfile.TemporaryDirectory() as folder:
                print_row(f"sr `{treebank}` in Cyrillic", in_cyrillic(path, Path(folder, "sr.conllu")), lang)


if __name__ == "__main__":
    main()
