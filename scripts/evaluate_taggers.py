"""Scores the bundled models on gold tokens, through `models evaluate`, and prints the tables of their cards.

python scripts/evaluate_taggers.py DATA
"""

import lzma
import re
import sys
import tempfile
from pathlib import Path

import classla_web
from classla_web.text.alphabets import to_cyrillic

# By folder: the layers to switch on, and the scores that have a column.
TABLES = {
    "treebanks": ((), ("UPOS", "XPOS", "feats", "lemma")),
    "syntax": (("syntax",), ("UAS", "LAS")),
    "entities": (("entities",), ("entity F1",)),
}


def in_cyrillic(source: Path, target: Path) -> Path:
    """The forms alone: Serbian lemmas are in Latin script whatever the word is in."""
    text = lzma.decompress(source.read_bytes()).decode()
    forms = re.compile(r"^\d+\t[^\t]+", re.MULTILINE)
    target.write_text(forms.sub(lambda form: to_cyrillic(form[0]), text), encoding="utf-8")
    return target


def print_row(name: str, path: Path, lang: str, table: str) -> None:
    layers, columns = TABLES[table]
    scores = classla_web.evaluate_models(path, lang, layers=layers)
    cells = (f"{100 * scores[column].value:.2f}" for column in columns)
    others = (f"{key}: {100 * score.value:.2f}" for key, score in scores.items() if "," in key and not layers)
    print(f"| {name} | {scores[columns[-1]].items:,} |", " | ".join(cells), "|", *others, flush=True)


def main() -> None:
    for table, (_, columns) in TABLES.items():
        print("\n| Set | Items |", " | ".join(columns), "|\n" + "|---" * (2 + len(columns)) + "|")
        for path in sorted(Path(sys.argv[1], table).glob("*/*-test.conllu.xz")):
            lang, treebank = path.parent.name, path.name.partition(".")[0]
            if (table, treebank) != ("treebanks", "mtb-test"):  # it has no XPOS, and other guidelines
                print_row(f"{lang} `{treebank}`", path, lang, table)
            if (table, lang, treebank) == ("treebanks", "sr", "set-test"):
                with tempfile.TemporaryDirectory() as folder:
                    print_row(f"sr `{treebank}` in Cyrillic", in_cyrillic(path, Path(folder, "sr.conllu")), lang, table)


if __name__ == "__main__":
    main()
