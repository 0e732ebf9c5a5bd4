"""Scores the bundled taggers on gold tokens, through `annotate`, and prints the table of their card.

python scripts/evaluate_taggers.py DATA dev|test
"""

import lzma
import re
import sys
import tempfile
from pathlib import Path

import classla_web
from classla_web.text.alphabets import to_cyrillic

COLUMNS = ("UPOS", "XPOS", "feats", "lemma")


def in_cyrillic(source: Path, target: Path) -> Path:
    """The forms alone: Serbian lemmas are in Latin script whatever the word is in."""
    text = lzma.decompress(source.read_bytes()).decode()
    forms = re.compile(r"^\d+\t[^\t]+", re.MULTILINE)
    target.write_text(forms.sub(lambda form: to_cyrillic(form[0]), text), encoding="utf-8")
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
