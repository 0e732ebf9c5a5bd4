"""Both Japanese corpora from WARCs of real text, and the trend plot."""

import json
import tarfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Comparison, api, cli, script, timed

SMALL, ALL = 200, 5000  # articles and threads
LAST_MONTH = "2012-12"  # of the livedoor articles
OPTIONS = {"mobile": ([], ""), "timed": (["--to", LAST_MONTH], f", last_month={LAST_MONTH!r}")}
NGRAMS = ["震災", "スマート フォン"]


def run(bench: Bench) -> Iterator[Comparison | str]:
    data = bench.data / "japanese"
    for texts in [SMALL] if bench.quick else [SMALL, ALL]:
        for kind, (options, keywords) in OPTIONS.items():
            warc = bench.generated(
                f"ja-{kind}-{texts}.warc.gz", "benchmarks/inputs/japanese_crawl.py", data, kind, texts
            )
            ours, theirs = bench.fresh(), bench.fresh()
            theirs.mkdir()
            by_cli = timed(cli("ja", kind, warc, "-o", ours, *options))
            by_api = timed(api(f"classla_web.ja_{kind}({str(warc)!r}, {str(bench.fresh())!r}{keywords})"))
            peer = timed(script("benchmarks/peers/plain_japanese.py", data, kind, warc, theirs))
            tokens = json.loads((ours / "manifest.json").read_bytes())["counts"]["tokens"]
            yield Comparison(f"ja {kind}", tokens, "morphemes", by_cli, by_api, "BeautifulSoup, MeCab, Counter", peer)
            expected = _count_files(theirs)
            equal = len(expected.items() & _count_files(ours).items())
            yield f"ja {kind}, {tokens:,} morphemes: {equal} of the peer's {len(expected)} files equal ours."
        plot, files = bench.fresh().with_suffix(".png"), len(list(ours.glob("*gm")))
        by_cli = timed(cli("ja", "trend", ours, *NGRAMS, "-o", plot))
        by_api = timed(api(f"classla_web.ja_trend({str(ours)!r}, {NGRAMS!r}, plot={str(plot)!r})"))
        yield Comparison(f"ja trend over {tokens:,} morphemes", files, "files", by_cli, by_api)


def _count_files(folder: Path) -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for path in folder.glob("*gm")}
    for path in folder.glob("*.tar.bz2"):
        with tarfile.open(path) as archive:
            files |= {entry.name: archive.extractfile(entry).read() for entry in archive}
    return files
