"""Times 1- to 5-gram counting, from a text file to sorted count files, against the usual tools.

    python scripts/benchmark_ngrams.py FOLDER [--tokens 20000000] [--only classla-web,awk,ngt,counter]

Put it under `taskset` to give every tool the same cores. ngt is in Debian's irstlm.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

ORDER = 5
TYPES = 1_000_000
NGT = shutil.which("ngt") or "/usr/lib/irstlm/bin/ngt"
AWK = r"""
for n in 1 2 3 4 5; do
    awk -v n=$n '{ for (i = 1; i + n - 1 <= NF; i++) { g = $i; for (j = 1; j < n; j++) g = g " " $(i + j); print g } }' "$1" |
        sort -S 1G -T "$2" | uniq -c > "$2/${n}gm.txt"
done
"""
# Its files are not in byte order, and it is not charged for sorting them.
IRSTLM = f'for n in 1 2 3 4 5; do {NGT} -i="$1" -n=$n -gooout=y -o="$2/${{n}}gm.txt"; done'


class Cost(NamedTuple):
    clock: float
    cpu: float  # user and system, with all child processes
    peak_megabytes: float  # of the largest process


def measure(command: list[str | Path]) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen(command, env=os.environ | {"LC_ALL": "C"}, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def write_zipf_text(path: Path, tokens: int) -> None:
    """Sentences of 5 to 35 tokens. The token of rank r has weight 1/r, and frequent ones are short."""
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(
        ["".join(random.choice(letters, 2 + len(str(rank)) + rank % 3)) for rank in range(TYPES)], object
    )
    weights = np.cumsum(1 / np.arange(1, TYPES + 1))
    with path.open("w") as file:
        while tokens > 0:
            ends = random.integers(5, 36, 5000).cumsum()
            drawn = words[weights.searchsorted(random.random(ends[-1]) * weights[-1])]
            file.writelines(" ".join(sentence) + "\n" for sentence in np.split(drawn, ends[:-1]))
            tokens -= ends[-1]


def count_with_counter(text: Path, folder: Path) -> None:
    for order in range(1, ORDER + 1):
        counts: Counter[str] = Counter()
        with text.open() as lines:
            for words in map(str.split, lines):
                counts.update(map(" ".join, zip(*[words[place:] for place in range(order)], strict=False)))
        with (folder / f"{order}gm.txt").open("w") as file:
            file.writelines(f"{ngram}\t{counts[ngram]}\n" for ngram in sorted(counts))


def digest(folder: Path) -> str:
    whole = hashlib.sha1()
    for path in sorted(folder.glob("?gm.txt")):
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha1").digest())
    return whole.hexdigest()[:12]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tokens", type=int, default=20_000_000)
    parser.add_argument("--only", default="classla-web,awk,ngt,counter")
    parser.add_argument("--memory", default="1GB")
    parser.add_argument("--step", choices=["text", "counter"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    text, output = arguments.folder / f"zipf-{arguments.tokens}.txt", arguments.folder / "counts"
    if arguments.step == "text":
        return write_zipf_text(text, arguments.tokens)
    if arguments.step == "counter":
        return count_with_counter(text, output)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    this_script: list[str | Path] = [sys.executable, __file__, arguments.folder, f"--tokens={arguments.tokens}"]
    if not text.exists():  # in a child, as a process's peak memory is passed on to those that it starts
        subprocess.run([*this_script, "--step=text"], check=True)
    ours = [sys.executable, "-m", "classla_web", "ngrams", f"-n{ORDER}", f"--memory={arguments.memory}"]
    commands: dict[str, list[str | Path]] = {
        "classla-web": [*ours, text, "-o", output],
        "awk": ["sh", "-ec", AWK, "sh", text, output],
        "ngt": ["sh", "-ec", IRSTLM, "sh", text, output],
        "counter": [*this_script, "--step=counter"],
    }
    print("tool\tclock_s\tcpu_s\tpeak_MB\tdigest")  # classla-web and counter write the same bytes
    for name in arguments.only.split(","):
        output.mkdir()
        cost = measure(commands[name])
        print(name, *(f"{figure:.1f}" for figure in cost), digest(output), sep="\t", flush=True)
        shutil.rmtree(output)
    return None


if __name__ == "__main__":
    main()
