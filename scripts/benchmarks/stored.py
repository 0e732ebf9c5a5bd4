"""Work on a built corpus: export, validate, takedown and report."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Comparison, api, cli, timed
from classla_web import Corpus

LARGE_TOKENS = 10_000_000


def run(bench: Bench) -> Iterator[Comparison | str]:
    crawls = {"corpus-bg": bench.data / "crawl" / "bg.macocu.xml.xz"}
    if not bench.quick:
        crawls[f"corpus-{bench.scaled(LARGE_TOKENS)}"] = bench.generated_crawl(LARGE_TOKENS)
    for name, crawl in crawls.items():
        folder = bench.work / name
        if not (folder / "manifest.json").exists():
            subprocess.run(cli("build", crawl, "--lang", "bg", "-o", folder), check=True, capture_output=True)
        corpus = Corpus(folder)
        yield from exports(bench, corpus)
        yield from validations(bench, corpus)
        yield from takedowns(bench, corpus)
        yield Comparison(
            "report",
            corpus.counts.tokens,
            "tokens",
            timed(cli("report", folder, "-o", bench.fresh())),
            timed(api(f"classla_web.write_report({str(folder)!r}, {str(bench.fresh())!r})")),
        )
    yield "Speeds count all tokens of the corpus, not only those that are exported or removed."
    yield "Exports take the commonest genre. The corpora have sketch, cwb and jsonl files."


def joined(bench: Bench, corpus: Corpus, part: str, suffix: str) -> Path:
    """All shards as one file, like a published release."""
    path = bench.fresh().with_suffix(suffix)
    path.write_bytes(b"".join(corpus.shard_file(part, number).read_bytes() for number in corpus.shards))
    return path


def exports(bench: Bench, corpus: Corpus) -> Iterator[Comparison]:
    ((genre, texts),) = corpus.counts.genres.most_common(1)
    jsonl, by_jq = joined(bench, corpus, "jsonl", ".jsonl.gz"), bench.fresh()
    jq = shlex.join(["jq", "-c", "--arg", "genre", genre, "select(.genre == $genre)"])
    peer = timed(f"zcat {shlex.quote(str(jsonl))} | {jq} > {shlex.quote(str(by_jq))}")
    jobs = {
        "export a genre to JSONL": (corpus.path, ".jsonl"),
        "export a genre from one JSONL file": (jsonl, ".jsonl"),
        "export a genre to a vertical": (corpus.path, ".vert"),
        "export a genre to CoNLL-U": (corpus.path, ".conllu"),
    }
    for job, (source, suffix) in jobs.items():
        by_cli, by_api = (bench.fresh().with_suffix(suffix) for _ in range(2))
        ours = (
            timed(cli("export", source, "--genre", genre, "-o", by_cli)),
            timed(api(f"classla_web.export({str(source)!r}, {str(by_api)!r}, genre={genre!r})")),
        )
        if suffix == ".jsonl":
            assert {path.read_bytes().count(b"\n") for path in (by_cli, by_api, by_jq)} == {texts}
        yield Comparison(job, corpus.counts.tokens, "tokens", *ours, *(("zcat | jq", peer) * (suffix == ".jsonl")))
        by_cli.unlink()
        by_api.unlink()


def validations(bench: Bench, corpus: Corpus) -> Iterator[Comparison]:
    vertical = str(joined(bench, corpus, "sketch", ".vert.gz"))
    registry = str(corpus.path / "sketch" / "registry" / corpus.manifest["name"])
    yield Comparison(
        "validate a vertical",
        corpus.counts.tokens,
        "tokens",
        timed(cli("validate", vertical, "--registry", registry)),
        timed(api(f"assert classla_web.validate({vertical!r}, {registry!r}).ok")),
    )
    yield Comparison(
        "validate a corpus",
        corpus.counts.tokens,
        "tokens",
        timed(cli("validate", corpus.path)),
        timed(api(f"assert classla_web.validate({str(corpus.path)!r}).ok")),
    )


def takedowns(bench: Bench, corpus: Corpus) -> Iterator[Comparison | str]:
    text = corpus.listings(corpus.shards[-1])[0].attributes
    for kind in ("id", "domain"):
        by_cli, by_api = (str(shutil.copytree(corpus.path, bench.fresh())) for _ in range(2))
        call = f"classla_web.takedown({by_api!r}, {kind}s={text[kind]!r}, confirm=True)"
        ours = timed(cli("takedown", by_cli, f"--{kind}", text[kind], "--yes")), timed(api(f"print({call}.shards)"))
        job = f"take down one {kind}, in {ours[1].stdout.strip()} of {len(corpus.shards)} shards"
        yield Comparison(job, corpus.counts.tokens, "tokens", *ours)
        shutil.rmtree(by_cli)
        shutil.rmtree(by_api)
