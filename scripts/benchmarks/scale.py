"""How a build grows with its input and with its cores."""

from collections.abc import Iterator

from .compact import timed_build
from .harness import Bench, Comparison, cli, script, timed


def run(bench: Bench) -> Iterator[Comparison | str]:
    small, large = (10**6, 10**7) if bench.quick else (10**7, 10**8)
    yield "| Tokens | Cores | CPU µs per token | Serial part, tokens/s | Peak per process, MB | Bytes per token |"
    yield "|---" * 6 + "|"
    for size, cores in ((small, 1), (small, 2), (large, 2)):
        before = _bytes_written(bench)
        timing, tokens, stages = timed_build(bench, bench.generated_crawl(size), "bg", cores)
        yield Comparison("build", tokens, "tokens", None, timing, cores=cores)
        serial = tokens / (stages["read"] + stages["screen"])
        yield (
            f"| {tokens:,} | {cores} | {timing.cpu_seconds / tokens * 1e6:.2f} | {serial:,.0f} "
            f"| {timing.peak_mb:.0f} | {(_bytes_written(bench) - before) / tokens:.1f} |"
        )
    yield _adding(bench, large)
    workers = 4 if bench.quick else 16
    yield timed(script("stress_cores.py", bench.generated_crawl(small), workers, bench.fresh()), 2).stdout
    texts = bench.scaled(10**6 if bench.quick else 4 * 10**7)
    yield "\n" + timed(script("stress_duplicates.py", texts, bench.fresh())).stdout


def _adding(bench: Bench, tokens: int) -> str:
    """Without models, which would add the same to both times and so only loosen the comparison."""
    plain = ("--lang", "bg", "--annotator", "none", "--genre-model", "none", "--topic-model", "none")
    corpus, size = bench.fresh(), bench.scaled(10**6)
    later = bench.generated(f"later-{size}.xml.zst", "generate_crawl.py", "--later", bench.data, size)
    timed(cli("build", bench.generated_crawl(tokens), "-o", corpus, *plain), 2)
    alone, added = timed(cli("build", later, "-o", bench.fresh(), *plain), 2), timed(cli("add", corpus, later), 2)
    return (
        f"\nAdding {size:,} tokens to {bench.scaled(tokens):,}: {added.seconds:.1f} s and {added.peak_mb:.0f} MB. "
        f"Building them alone: {alone.seconds:.1f} s and {alone.peak_mb:.0f} MB."
    )


def _bytes_written(bench: Bench) -> int:
    return sum(path.stat().st_size for path in (bench.work / "outputs").rglob("[0-9]*.*z"))
