"""zipf_text.py TOKENS FILE: sentences of 5 to 35 tokens. The token of rank r has weight 1/r."""

import sys
from pathlib import Path

import numpy as np

TYPES = 1_000_000


def write(tokens: int, path: Path) -> None:
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (TYPES, 10), np.uint8).view("S10").ravel().tolist()
    # Frequent tokens are short.
    words = np.array([word[: 2 + len(str(rank)) + rank % 3] for rank, word in enumerate(letters)], object)
    weights = np.cumsum(1 / np.arange(1, TYPES + 1))
    with path.open("wb") as file:
        while tokens > 0:
            ends = random.integers(5, 36, 5000).cumsum()
            drawn = words[weights.searchsorted(random.random(min(tokens, ends[-1])) * weights[-1])]
            file.writelines(b" ".join(sentence) + b"\n" for sentence in np.split(drawn, ends[ends < len(drawn)]))
            tokens -= len(drawn)


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
