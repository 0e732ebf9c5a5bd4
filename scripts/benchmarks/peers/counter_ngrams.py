"""counter_ngrams.py TEXT FOLDER ORDER: sorted count files with a Counter, one order at a time."""

import sys
from collections import Counter
from pathlib import Path


def count(text: Path, folder: Path, longest: int) -> None:
    for order in range(1, longest + 1):
        counts: Counter[str] = Counter()
        with text.open() as lines:
            for words in map(str.split, lines):
                counts.update(map(" ".join, zip(*[words[place:] for place in range(order)], strict=False)))
        with (folder / f"{order}gm.txt").open("w") as file:
            file.writelines(f"{ngram}\t{counts[ngram]}\n" for ngram in sorted(counts))


if __name__ == "__main__":
    count(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
