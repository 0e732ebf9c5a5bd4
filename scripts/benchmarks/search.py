"""`index` and the queries, on real Croatian text and on a large corpus grown from it. The peer is `zcat | awk`.

`compare_engines.py` times them beside Manatee and CWB.
"""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Comparison, api, cli, timed
from classla_web import Corpus

LARGE_TOKENS = 100_000_000

# Each query, and the awk program that counts the same. A tag has no tab.
QUERIES = {
    "a rare lemma": ('[lemma="čaj"]', '$2 == "čaj-n" { n++ }'),
    "two tokens": ('[upos="ADJ"] [upos="NOUN"]', 'NF > 1 { n += last == "ADJ" && $4 == "NOUN"; last = $4 }'),
    "a regex": ('[word="[Nn]aj.+ij[aei]"]', "$1 ~ /^[Nn]aj.+ij[aei]$/ { n++ }"),
}
# The counts and numbers of texts that keywords needs. It is not charged for scoring and sorting them.
KEYWORDS = r"""/^<text / { text++; side = /genre="News"/ }
NF > 1 { key = side substr($2, 1, length($2) - 2); n[key]++; if (seen[key] != text) { seen[key] = text; t[key]++ } }
END { for (key in n) print key, n[key], t[key] }"""
# For a process that has answered another query before. Each has a word of its own, so that none finds a cache filled.
IN_A_RUNNING_PROCESS = """
import time
corpus = {folder!r}
classla_web.word_sketch(corpus, "čaj")
for job, call, arguments in [
    ("a first page", lambda query: list(classla_web.search(corpus, query, limit=20)), ["more", '"Zagreb" "je" "bio"']),
    ("a count", lambda query: [classla_web.count_hits(corpus, query)], ["otok", '[upos="ADJ"] [lemma="rijeka"]']),
    ("collocations", lambda query: classla_web.collocations(corpus, query), ["cijena"]),
    ("a word sketch", lambda lemma: classla_web.word_sketch(corpus, lemma), ["jezero", "rijeka", "škola"]),
    ("a thesaurus", lambda lemma: classla_web.thesaurus(corpus, lemma), ["cesta"]),
]:
    for argument in arguments:
        start, cpu = time.perf_counter(), time.process_time()
        call(argument)
        took = f"{{time.perf_counter() - start:.3f}} s, {{time.process_time() - cpu:.3f}} of CPU"
        print(f"{{job}} of {{argument}}, {{classla_web.count_hits(corpus, argument).hits:,}} hits: {{took}}.")
print(next(line for line in open("/proc/self/status") if line.startswith("RssAnon")).split()[1], "kB beside the index.")
"""


def run(bench: Bench) -> Iterator[Comparison | str]:
    real = bench.work / "parsed-hr"
    if not (real / "manifest.json").exists():
        texts = [bench.data / "crawl/hr.macocu.xml.xz", *sorted(bench.data.glob("text/hr.*"))]
        build = cli("build", *texts, "--lang", "hr", "--layers", "syntax", "--to", "sketch", "-o", real)
        subprocess.run(build, check=True, capture_output=True)
    yield from comparisons(real)
    if not bench.quick:
        tokens = bench.scaled(LARGE_TOKENS)
        yield from comparisons(bench.generated(f"grown-{tokens}", "benchmarks/inputs/grown_corpus.py", real, tokens))


def comparisons(folder: Path) -> Iterator[Comparison | str]:
    tokens, awk = Corpus(folder).counts.tokens, f"zcat {shlex.quote(str(folder))}/sketch/*.gz | LC_ALL=C awk -F'\\t'"
    shutil.rmtree(folder / "index", ignore_errors=True)
    yield Comparison("index", tokens, "tokens", indexing := timed(cli("index", folder)), None)
    size = sum(path.stat().st_size for path in (folder / "index").iterdir())
    yield f"{tokens:,} tokens: the index has {size / tokens:.1f} bytes per token, and took {indexing.peak_mb:,.0f} MiB."
    for job, (query, program) in QUERIES.items():
        by_cli = timed(cli("search", folder, query, "--count"))
        by_api = timed(api(f"print(classla_web.count_hits({str(folder)!r}, {query!r}).hits)"))
        peer = timed(f"{awk} {shlex.quote(program + ' END { print n + 0 }')}")
        assert by_cli.stdout == by_api.stdout == peer.stdout, (by_cli, by_api, peer)
        yield Comparison(f"search {job}", tokens, "tokens", by_cli, by_api, "zcat | awk", peer)
    by_cli = timed(cli("keywords", folder, "--genre", "News"))
    by_api = timed(api(f"classla_web.keywords({str(folder)!r}, genre='News')"))
    peer = timed(f"{awk} {shlex.quote(KEYWORDS)}")
    yield Comparison("keywords of a genre", tokens, "tokens", by_cli, by_api, "zcat | awk", peer)
    yield from timed(api(IN_A_RUNNING_PROCESS.format(folder=str(folder)))).stdout.splitlines()
