"""Indexes and queries a corpus with classla-web, Manatee and CWB, and prints Markdown tables of counts and CPU times.

The corpus is Croatian, has sketch and cwb files, and is indexed in place. Both engines must be on PATH, and Manatee's
Python module on PYTHONPATH. Each engine answers in a running process, until all hits are known. The exit code is 1 if a
count differs from both engines' where they agree, or a collocate's count or score from Manatee's.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, TypeVar

from benchmarks.harness import cli, timed

import classla_web

Result = TypeVar("Result")
Query = str | tuple[str, str]  # or its spellings for classla-web and Manatee, and for CWB

SINGLE_TOKENS: list[Query] = [
    '[lemma="biti"]',
    '"godine"',
    '[lempos="voda-n"]',
    '[word="[Hh]rvatsk.+"]',
    '[word=".*ost"]',
    '[word="(?i)što"]',
    r'[word="\d{4}\.?"]',
    '[word="[[:upper:]]{2,}"]',
    '[lemma="kuća|stan|dom"]',
    '[tag="N..p.*" & word=".*ima"]',
    '[upos="ADJ" | upos="NOUN" & tag="Ncm.*"]',
    '[lemma="biti" & word!="je|su"]',
    ('[lc="što"]', '[word="što"%c]'),
    ('[feats="Case=Nom"]', '[feats contains "Case=Nom"]'),
    ('[lemma="voda"] within <text genre="News"/>', '[lemma="voda"] :: match.text_genre="News"'),
]
SEQUENCES: list[Query] = [
    '[upos="ADJ"] [upos="NOUN"]',
    '[upos="ADJ"] [lemma="voda"]',
    '"u" "redu"',
    '"da" "se" "ne"',
    '[upos="ADP"] [tag="A.*l.*"] [tag="N.*l"]',
    '"u" [] [tag="N.*l"]',
    '[upos="VERB"] []{2} [upos="VERB"]',
    '[upos="ADP"] [upos="ADJ"]? [upos="NOUN"]',
    '[upos="ADP"] [upos="ADJ"]* [upos="NOUN"]',
    '[lemma="u"] [upos="ADJ"]+ [upos="NOUN"]',
    '[lemma="imati"] []{0,3} [lemma="pravo"]',
    '"u" "redu" | "na" "kraju"',
    '[upos="ADP"] ([upos="DET"] | [upos="NUM"]) [upos="NOUN"]',
    '[upos="ADP"] ([upos="ADJ"] ","){1,2} [upos="ADJ"]',
    '[word="naj.*"] [word=".*ost"]',
    '<s> [upos="ADP"] [upos="NOUN"]',
    '[upos="NOUN"] [word="\\?"] </s>',
    ('"," [] "," within <s/>', '"," [] "," within s'),
    ('[lemma="ako"] []{1,10} [lemma="onda"] within <s/>', '[lemma="ako"] []{1,10} [lemma="onda"] within s'),
    (
        '[upos="ADJ"] [upos="NOUN"] within <text genre="Forum|Legal"/>',
        '[upos="ADJ"] [upos="NOUN"] :: match.text_genre="Forum|Legal" within text',
    ),
    (
        '1:[upos="NOUN"] "po" 2:[upos="NOUN"] & 1.lemma=2.lemma',
        'a:[upos="NOUN"] "po" b:[upos="NOUN"] :: a.lemma=b.lemma',
    ),
    ('(meet [lemma="voda"] [upos="VERB"] -3 3)', 'MU(meet [lemma="voda"] [upos="VERB"] -3 3)'),
    ('(meet [upos="NOUN"] [upos="ADP"] -2 -1)', 'MU(meet [upos="NOUN"] [upos="ADP"] -2 -1)'),
    ('<s/> containing [lemma="piti"] [] [upos="NOUN"]', '[lemma="piti"] [] [upos="NOUN"] within s expand to s'),
    '[upos="ADJ"]+ [lemma="sustav"]',  # the engines disagree on this one
]
NODES = ['[lemma="voda"]', '[lemma="godina"]', '[upos="ADJ"] [lemma="sustav"]', '[lemma="koji"]']
MEASURES = {"d": "logdice", "m": "mi", "t": "t_score", "l": "log_likelihood"}  # by Manatee's letters
COLLOCATES, MOST_RUNS, ENOUGH_SECONDS = 50, 3, 3.0


def best_of(work: Callable[[], Result], clock: Callable[[], float] = time.process_time) -> tuple[Result, float]:
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        start, result = clock(), work()
        times.append(clock() - start)
    return result, min(times)


class Cqp:
    def __init__(self, corpus: classla_web.Corpus) -> None:
        command = ["cqp", "-c", "-r", "registry", "-D", corpus.name.upper()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self._process: Any = subprocess.Popen(command, cwd=corpus.path / "cwb", **pipes)
        self._process.stdout.readline()

    def count(self, query: str) -> int:
        self._process.stdin.write(f"A={query}; size A;\n")
        return int(self._process.stdout.readline())

    def seconds(self) -> float:
        time.sleep(0.01)  # the kernel counts a process's time when it sleeps
        return int(Path(f"/proc/{self._process.pid}/schedstat").read_text().split()[0]) / 1e9


class Manatee:
    def __init__(self, corpus: classla_web.Corpus) -> None:
        import manatee

        self._module, self._corpus = manatee, manatee.Corpus(str(corpus.path / "sketch/registry" / corpus.name))

    def _concordance(self, query: str) -> Any:
        concordance = self._module.Concordance(self._corpus, query, 0, -1)
        concordance.sync()
        return concordance

    def count(self, query: str) -> int:
        return int(self._concordance(query).size())

    def collocates(self, query: str) -> dict[str, list[float]]:
        concordance, found = self._concordance(query), {}
        items = self._module.CollocItems(concordance, "lemma", "d", 1, 2, -5, 5, COLLOCATES)
        while not items.eos():
            found[items.get_item()] = [items.get_cnt(), items.get_freq(), *map(items.get_bgr, MEASURES)]
            items.next()
        return found


def compare_indexing(corpus: classla_web.Corpus) -> None:
    shutil.rmtree(corpus.path / "index", ignore_errors=True)
    print("| Indexing | Tokens/s | Bytes per token | Peak MB |\n|---|---|---|---|")
    for name, command, folder in (
        ("classla-web", cli("index", corpus.path), "index"),
        ("Manatee", ["bash", str(corpus.path / "sketch/compile.sh")], "sketch/index"),
        ("CWB", ["bash", str(corpus.path / "cwb/encode.sh")], "cwb/index"),
    ):
        took, tokens = timed(command), corpus.counts.tokens
        size = sum(path.stat().st_size for path in (corpus.path / folder).rglob("*"))
        print(f"| {name} | {tokens / took.cpu_seconds:,.0f} | {size / tokens:.1f} | {took.peak_mb:,.0f} |", flush=True)


def compare_queries(corpus: classla_web.Corpus, manatee: Manatee, cqp: Cqp) -> int:
    print("\n| Query | Hits | Manatee's | CWB's | ms | Manatee ms | CWB ms | Speed-up |" + "\n" + "|---" * 8 + "|")
    wrong, speed_ups = 0, []
    for query in SINGLE_TOKENS + SEQUENCES:
        text, for_cwb = (query, query) if isinstance(query, str) else query
        counts, times = zip(
            best_of(lambda: classla_web.count_hits(corpus, text).hits),  # noqa: B023
            best_of(partial(manatee.count, text)),
            best_of(partial(cqp.count, for_cwb), cqp.seconds),
            strict=True,
        )
        wrong += counts[0] != counts[1] == counts[2]
        speed_ups.append(min(times[1:]) / times[0])
        cells = [*(f"{each:,}" for each in counts), *(f"{1000 * each:,.1f}" for each in times), f"{speed_ups[-1]:.2f}"]
        print("| `" + text.replace("|", r"\|") + "` | " + " | ".join(cells) + " |", flush=True)
    single, several = (geometric_mean(each) for each in (speed_ups[: len(SINGLE_TOKENS)], speed_ups[-len(SEQUENCES) :]))
    print(f"\nGeometric mean over the faster engine: {single:.2f} for one token, and {several:.2f} for several.")
    return wrong


def compare_collocations(corpus: classla_web.Corpus, manatee: Manatee) -> int:
    print("\n| Collocates of | Equal | ms | Manatee ms | Speed-up |\n|---|---|---|---|---|")
    wrong = 0
    for query in NODES:
        _, seconds = best_of(partial(classla_web.collocations, corpus, query, limit=COLLOCATES))
        theirs, their_seconds = best_of(partial(manatee.collocates, query))
        ours = {row.collocate: row for row in classla_web.collocations(corpus, query, limit=2 * COLLOCATES)}
        equal = sum(
            word in ours and all(math.isclose(*pair, rel_tol=1e-4) for pair in zip(ours[word][1:7], row, strict=True))
            for word, row in theirs.items()
        )
        wrong += len(theirs) - equal
        times = f"{1000 * seconds:,.0f} | {1000 * their_seconds:,.0f} | {their_seconds / seconds:.1f}"
        print(f"| `{query}` | {equal} of {len(theirs)} | {times} |", flush=True)
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--indexed", action="store_true", help="use the three indexes that are there")
    arguments = parser.parse_args()
    corpus = classla_web.Corpus(arguments.corpus.absolute())
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if not arguments.indexed:
        compare_indexing(corpus)
    manatee = Manatee(corpus)
    sys.exit(bool(compare_queries(corpus, manatee, Cqp(corpus)) + compare_collocations(corpus, manatee)))


if __name__ == "__main__":
    main()
