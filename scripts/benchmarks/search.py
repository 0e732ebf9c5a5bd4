"""`search` and `keywords` beside `zcat | awk`, on real Croatian text and on its sentences shuffled into many texts."""

import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Comparison, api, cli, timed
from classla_web import Corpus

MEDIUM_TOKENS, LARGE_TOKENS = 10_000_000, 100_000_000
QUERIES_ON_LARGE = 3
MORE_TEXT = ("web-hr500k", "parlamint", "wikipedia-exams")

# Each query, and the awk program that counts the same. A tag has no tab.
QUERIES = {
    "a rare lemma": ('[lemma="čaj"]', '$2 == "čaj-n" { n++ }'),
    "a common lemma": ('[lemma="biti"]', r"/\tbiti-.\t/ { n++ }"),
    "two tokens": ('[upos="ADJ"] [upos="NOUN"]', 'NF > 1 { n += last == "ADJ" && $4 == "NOUN"; last = $4 }'),
    "an ending": ('[word=".*ost"]', "$1 ~ /ost$/ { n++ }"),
    "any other regex": ('[word="[Nn]aj.+ij[aei]"]', "$1 ~ /^[Nn]aj.+ij[aei]$/ { n++ }"),
}
# The counts and numbers of texts that keywords needs. It is not charged for scoring and sorting them.
KEYWORDS = r"""/^<text / { text++; side = /genre="News"/ }
NF > 1 { key = side substr($2, 1, length($2) - 2); n[key]++; if (seen[key] != text) { seen[key] = text; t[key]++ } }
END { for (key in n) print key, n[key], t[key] }"""


def run(bench: Bench) -> Iterator[Comparison | str]:
    real = bench.work / "corpus-hr"
    if not (real / "manifest.json").exists():
        texts = [bench.data / "text" / f"hr.{name}.jsonl.xz" for name in MORE_TEXT]
        build = cli(
            "build", bench.data / "crawl/hr.macocu.xml.xz", *texts, "--lang", "hr", "--to", "sketch", "-o", real
        )
        subprocess.run(build, check=True, capture_output=True)
    for size in [None] if bench.quick else [None, MEDIUM_TOKENS, LARGE_TOKENS]:
        folder = (
            bench.generated(f"shuffled-{size}", "benchmarks/inputs/shuffled_corpus.py", real, size) if size else real
        )
        yield from comparisons(folder, is_large=size == LARGE_TOKENS)


def comparisons(folder: Path, is_large: bool) -> Iterator[Comparison | str]:
    tokens, awk = Corpus(folder).counts.tokens, f"zcat {shlex.quote(str(folder))}/sketch/*.gz | LC_ALL=C awk -F'\\t'"
    for job, (query, program) in list(QUERIES.items())[: QUERIES_ON_LARGE if is_large else None]:
        by_cli = timed(cli("search", folder, query, "--count"))
        by_api = timed(api(f"print(classla_web.count_hits({str(folder)!r}, {query!r}).hits)"))
        peer = timed(f"{awk} {shlex.quote(program + ' END { print n }')}")
        assert by_cli.stdout == by_api.stdout == peer.stdout, (by_cli, by_api, peer)
        yield Comparison(f"search {job}", tokens, "tokens", by_cli, by_api, "zcat | awk", peer)
    yield f"{tokens:,} tokens: a search took {by_cli.peak_mb:,.0f} MiB."
    if not is_large:
        by_cli = timed(cli("keywords", folder, "--genre", "News"))
        by_api = timed(api(f"classla_web.keywords({str(folder)!r}, genre='News')"))
        peer = timed(f"{awk} {shlex.quote(KEYWORDS)}")
        yield Comparison("keywords of a genre", tokens, "tokens", by_cli, by_api, "zcat | awk", peer)
