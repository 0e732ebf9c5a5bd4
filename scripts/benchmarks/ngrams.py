"""1- to 5-grams of Zipf-distributed tokens, from a text file to sorted count files. Needs Debian's irstlm."""

import filecmp
import os
import shlex
import shutil
from collections.abc import Iterator

from benchmarks.harness import Bench, Comparison, api, cli, script, timed

ORDER = 5
SMALL, LARGE = 200_000, 20_000_000
MEMORY = "1GB"
FILES = [f"{order}gm.txt" for order in range(1, ORDER + 1)]

_WINDOWS = '{ for (i = 1; i + n - 1 <= NF; i++) { g = $i; for (j = 1; j < n; j++) g = g " " $(i + j); print g } }'
# Each is run once for each $n. ngt's files are not in byte order, and it is not charged for sorting them.
SHELL_PEERS = {
    "awk | sort | uniq -c": f"awk -v n=$n '{_WINDOWS}' \"$text\" | LC_ALL=C sort -S 1G -T . | LC_ALL=C uniq -c > $n",
    "IRSTLM ngt": 'irstlm ngt -i="$text" -n=$n -gooout=y -o=$n',
}


def run(bench: Bench) -> Iterator[Comparison | str]:
    cores = len(os.sched_getaffinity(0))
    for tokens in map(bench.scaled, [SMALL] if bench.quick else [SMALL, LARGE]):
        text = bench.generated(f"zipf-{tokens}.txt", "benchmarks/inputs/zipf_text.py", tokens)
        ours, theirs = bench.fresh(), bench.fresh()
        by_api = timed(
            api(f"classla_web.count_ngrams({str(text)!r}, {str(ours)!r}, n={ORDER}, memory={MEMORY!r})"), cores
        )
        shutil.rmtree(ours)
        by_cli = timed(cli("ngrams", text, "-n", ORDER, "--memory", MEMORY, "-o", ours), cores)
        loop = f"text={shlex.quote(str(text))}; cd {shlex.quote(str(theirs))}; for n in $(seq {ORDER}); do"
        peers = {name: f"{loop} {command} || exit; done" for name, command in SHELL_PEERS.items()}
        counter = script("benchmarks/peers/counter_ngrams.py", text, theirs, ORDER)
        for name, command in (*peers.items(), ("Python Counter", counter)):
            shutil.rmtree(theirs, ignore_errors=True)
            theirs.mkdir()
            yield Comparison(f"ngrams -n {ORDER}", tokens, "tokens", by_cli, by_api, name, timed(command, cores), cores)
        equal, _, _ = filecmp.cmpfiles(ours, theirs, FILES, shallow=False)
        yield (
            f"{tokens:,} tokens: {len(equal)} of {ORDER} files equal the Counter's byte for byte. "
            f"With --memory {MEMORY}, the largest process took {by_cli.peak_mb:,.0f} MiB."
        )
