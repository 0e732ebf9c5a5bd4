"""Writes the new version of each file that a take-down changes, into a folder laid out like the corpus."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from isal import igzip

from classla_web.clean.blocklist import BLOCKED
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import CATALOGUE, MANIFEST, REJECTED, TAKEDOWNS
from classla_web.formats import catalogue
from classla_web.formats.jsonl import render_rows
from classla_web.report import examples
from classla_web.report.data import read_data
from classla_web.report.page import add_report
from classla_web.run.progress import steps
from classla_web.run.tally import Sample, Tally
from classla_web.takedown.search import Found
from classla_web.text.address import domain_of

_MOST_THREADS = 8  # by default; each holds a shard unpacked
_REPEATS = {examples.DROPPED + kind for kind in (examples.REPEATED_PARAGRAPHS, "repeated_paragraphs")}
_BLOCKED_ROW = {"source_id": "", "url": "", "reason": BLOCKED.reason, "detail": BLOCKED.detail}


def write_changes(corpus: Corpus, found: Found, draft: Path, jobs: int | None, progress: bool) -> None:
    _record(corpus, found.result.recorded, draft)
    if not found.places:
        return
    total = found.rest
    total.samples = _remaining_samples(found, read_data(corpus.path))
    # Threads are enough: the time goes to unpacking and packing, which run outside Python's lock.
    threads = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        rewritten = threads.map(partial(_rewrite_shard, corpus, found, draft), found.places)
        list(steps(rewritten, len(found.places), "Rewriting", progress))
    finally:
        threads.shutdown(cancel_futures=True)
    before, counts = corpus.counts, Counts.from_tally(total)
    # What the filters dropped from within texts is history, and is not known per text.
    counts.documents, counts.repeated_paragraphs = before.documents, before.repeated_paragraphs
    counts.foreign_paragraphs = before.foreign_paragraphs
    taken_down = corpus.manifest.get("taken_down", 0) + len(found.result.texts)
    manifest = corpus.manifest | {"counts": counts.to_json(), "taken_down": taken_down}
    (draft / MANIFEST).write_bytes(json.dumps(manifest, ensure_ascii=False, indent=2).encode() + b"\n")
    add_report(draft, manifest, total)


def _record(corpus: Corpus, spellings: list[str], draft: Path) -> None:
    path = corpus.path / TAKEDOWNS
    earlier = (
        path.read_bytes() if path.exists() else b"# Taken down. `classla-web build --blocklist` reads this file.\n"
    )
    known = set(earlier.splitlines())
    if new := [line for line in map(str.encode, spellings) if line not in known]:
        (draft / TAKEDOWNS).write_bytes(b"\n".join([earlier.rstrip(), f"\n# {date.today()}".encode(), *new, b""]))


def _rewrite_shard(corpus: Corpus, found: Found, draft: Path, number: int) -> None:
    def write(part: str, content: bytes) -> None:
        (draft / part).mkdir(exist_ok=True)
        (draft / part / corpus.shard_file(part, number).name).write_bytes(igzip.compress(content, 2, mtime=0))

    texts, rejects = found.places[number]
    rows = [_BLOCKED_ROW if place in rejects else row for place, row in enumerate(corpus.rows(REJECTED, number))]
    write(REJECTED, render_rows(rows + [_BLOCKED_ROW] * len(texts)))
    if not texts:
        return
    listings = corpus.listings(number)
    kept = [place for place in range(len(listings)) if place not in texts]
    write(CATALOGUE, catalogue.render([listings[place] for place in kept]))
    for name in corpus.formats:
        stored = corpus.stored(name, number, len(listings))
        write(name, b"".join([stored.texts[place] for place in kept]))


def _remaining_samples(found: Found, data: Tally) -> dict[str, list[Sample]]:
    ranks, copies = set(map(examples.rank_of, found.text_numbers)), set(found.result.copies)

    def stays(key: str, rank: int, example: dict[str, Any]) -> bool:
        if rank in ranks or not key.startswith(examples.DROPPED):
            return rank not in ranks
        url = example["url"]
        if found.blocklist.matches(url, domain_of(url) or domain_of(example["domain"]), [example["source_id"]]):
            return False
        # Another site's copy of a text, or of its paragraphs, shows the same words.
        return url not in copies and not (ranks and key in _REPEATS)

    return {key: [each for each in samples if stays(key, *each)] for key, samples in data.samples.items()}
