"""The official models' code on full-size stand-ins, and the compact `build` beside the whole stock stack.

The official python also needs the bench extra and classla. The stand-ins are those for Bulgarian and Slovene.
"""

import json
import lzma
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import classla_web

from .compact import timed_build
from .harness import Bench, Comparison, Timing, api, cli, script, timed

# The stock libraries set these sizes: each sample takes them about a minute.
_ANNOTATED_TEXTS, _CLASSIFIED_TEXTS, _STOCK_STACK_TEXTS = 100, 24, 24
_VERIFY = """
import json
print(json.dumps(next(classla_web.verify_models({sample!r}, {lang!r}, device="cpu", **{options!r}))))
"""


def run(bench: Bench) -> Iterator[Comparison | str]:
    if bench.official_python is None or bench.stand_ins is None:
        yield "Skipped: this group needs --official-python and --stand-ins."
        return
    crawl = bench.data / "crawl" / "bg.macocu.xml.xz"
    whole_pages = bench.data / "genre" / "ginco-sl.dev.jsonl.xz"
    yield from _verified(
        bench,
        "annotate, after loading",
        "classla: the better of one call and a call per text",
        crawl,
        "bg",
        texts=_ANNOTATED_TEXTS,
        genre_model="none",
    )
    yield from _verified(
        bench,
        "genre, after loading",
        "transformers, in padded batches",
        whole_pages,
        "sl",
        texts=_CLASSIFIED_TEXTS,
        annotator="none",
    )
    yield from _whole_commands(bench, crawl)
    yield from _compact_against_stock(bench, crawl)
    yield from slovene_workers(bench)


def _verified(
    bench: Bench, job: str, peer_name: str, sample: Path, lang: str, **options: object
) -> Iterator[Comparison | str]:
    """`models verify` times both sides in one process, by CPU time."""
    options |= {"models": str(bench.stand_ins), "topic_model": "none"}
    process = timed(api(_VERIFY.format(sample=str(sample), lang=lang, options=options), bench.official_python))
    model, agreements, unit, *rates = json.loads(process.stdout)
    amount = agreements[-1][2]
    ours, theirs = (Timing(amount / rate, amount / rate, process.peak_mb, "") for rate in rates)
    yield Comparison(job, amount, unit, None, ours, peer_name, theirs)
    same = ", ".join(f"{count:,} of {total:,} {what}" for what, count, total, _ in agreements)
    yield f"- {model}: {rates[0]:,.2f} against {rates[1]:,.2f} {unit}/s. The same as stock: {same}."


def _whole_commands(bench: Bench, crawl: Path) -> Iterator[Comparison | str]:
    """With start-up and loading, and for the memory of a worker."""
    for models, options in (
        ("the annotator", ["--genre-model", "none"]),
        ("the annotator and genre", ["--limit", _CLASSIFIED_TEXTS]),
    ):
        corpus = bench.fresh()
        options += ["--lang", "bg", "--models", bench.stand_ins, "--topic-model", "none", "--device", "cpu"]
        timing = timed(cli("build", crawl, "-o", corpus, *options, python=bench.official_python))
        yield Comparison(f"build with {models}", classla_web.Corpus(corpus).counts.tokens, "tokens", timing, None)
        yield f"- A worker with {models} peaks at {timing.peak_mb:,.0f} MB."


def slovene_workers(bench: Bench) -> Iterator[str]:
    """The memory of all processes of a build together. A page that several of them map counts once."""
    import psutil

    crawl = bench.data / "crawl" / "sl.macocu.xml.xz"
    for layers in ([], ["--layers=syntax,entities"]):
        options = ["--lang=sl", "--models", bench.stand_ins, "--genre-model=compact", "--topic-model=compact", *layers]
        timed(cli("models", "fetch", *options, python=bench.official_python))  # prepares them, once
        build = cli(
            "build", crawl, "-o", bench.fresh(), "--jobs=4", "--device=cpu", *options, python=bench.official_python
        )
        peak, process = 0, psutil.Popen(build, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(True))))
            time.sleep(0.5)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, build)
        yield f"- A Slovene build with four workers{' and layers' * len(layers)} peaks at {peak / 1e9:.1f} GB."


def _compact_against_stock(bench: Bench, crawl: Path) -> Iterator[Comparison | str]:
    sample = bench.fresh().with_suffix(".xml")
    documents = lzma.decompress(crawl.read_bytes()).split(b"</doc>\n")[:_STOCK_STACK_TEXTS]
    sample.write_bytes(b"</doc>\n".join([*documents, b"</corpus>\n"]))
    peer = timed(
        script("benchmarks/peers/stock_stack.py", sample, bench.stand_ins, bench.fresh(), python=bench.official_python)
    )
    by_api, tokens, _ = timed_build(bench, sample, "bg")
    by_cli = timed(cli("build", sample, "--lang", "bg", "-o", bench.fresh()))
    stack = "prevert, jusText, classla, transformers"
    yield Comparison("compact build, with start-up", tokens, "tokens", by_cli, by_api, stack, peer)
    stock_tokens, stock_seconds = json.loads(peer.stdout)
    whole, tokens, _ = timed_build(bench, crawl, "bg")
    rate, stock_rate = tokens / whole.cpu_seconds, stock_tokens / stock_seconds
    yield (
        f"- The compact build of the whole crawl ({tokens:,} tokens, start-up included) runs at {rate:,.0f} tokens per "
        f"CPU second. The stock stack on its first {stock_tokens:,} tokens, loading excluded, runs at "
        f"{stock_rate:,.0f}, and peaks at {peer.peak_mb:,.0f} MB. The ratio is {rate / stock_rate:,.0f}x."
    )
