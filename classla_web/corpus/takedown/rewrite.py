"""Writes the new version of each file that a take-down changes, into a folder laid out like the corpus."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from isal import igzip

from classla_web.address import domain_of
from classla_web.blocklist import BLOCKED
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import CATALOGUE, MANIFEST, REJECTED, TAKEDOWNS
from classla_web.corpus.progress import steps
from classla_web.corpus.takedown.search import Found
from classla_web.formats import catalogue
from classla_web.formats.jsonl import render_rows
from classla_web.report import examples, lemmas
from classla_web.report.data import read_data
from classla_web.report.page import add_report
from classla_web.tally import Tally

_MOST_THREADS = 8  # by default; each holds a shard unpacked
_REPEATS = {examples.DROPPED + kind for kind in (examples.REPEATED_PARAGRAPHS, "repeated_paragraphs")}
_BLOCKED_ROW = {"source_id": "", "url": "", "reason": BLOCKED.reason, "detail": BLOCKED.detail}


def write_changes(corpus: Corpus, found: Found, draft: Path, jobs: int | None, progress: bool) -> None:
    _record(corpus, found.result.recorded, draft)
    if not found.places:
        return
    total = _with_examples_and_lemmas(found, read_data(corpus.path))
    # Threads are enough: the time goes to unpacking and packing, which run outside Python's lock.
    threads = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        changes = threads.map(partial(_rewrite_shard, corpus, found, draft), found.places)
        for change in steps(changes, len(found.places), "Rewriting", progress):
            total.add(change)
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


def _rewrite_shard(corpus: Corpus, found: Found, draft: Path, number: int) -> Tally:
    """Gives the change in the counts of lemmas."""

    def write(part: str, content: bytes) -> None:
        (draft / part).mkdir(exist_ok=True)
        (draft / part / corpus.shard_file(part, number).name).write_bytes(igzip.compress(content, 2, mtime=0))

    (texts, rejects), change = found.places[number], Tally()
    rows = [_BLOCKED_ROW if place in rejects else row for place, row in enumerate(corpus.rows(REJECTED, number))]
    write(REJECTED, render_rows(rows + [_BLOCKED_ROW] * len(texts)))
    if not texts:
        return change
    listings = corpus.listings(number)
    kept = [place for place in range(len(listings)) if place not in texts]
    write(CATALOGUE, catalogue.render([listings[place] for place in kept]))
    stride = lemmas.stride_at(corpus.counts.documents)
    sampled = [place for place in sorted(texts) if listings[place].number % stride == 0]
    for name in corpus.formats:
        stored = corpus.stored(name, number, len(listings))
        write(name, b"".join([stored.texts[place] for place in kept]))
        if name != "jsonl" and sampled:
            lemmas.uncount_lemmas([listings[place] for place in sampled], stored.annotated(sampled)[1], change)
            sampled = []
    return change


def _with_examples_and_lemmas(found: Found, data: Tally) -> Tally:
    """The counts of what stays, with the report's data that cannot be counted again."""
    total = found.rest
    total.tables.update({name: table for name, table in data.tables.items() if name.startswith(lemmas.LEMMAS)})
    ranks, copies = set(map(examples.rank_of, found.text_numbers)), set(found.result.copies)

    def stays(key: str, rank: int, example: dict[str, Any]) -> bool:
        url = example.get("url", "")
        domain = domain_of(url) or domain_of(example.get("domain", ""))
        if rank in ranks or found.blocklist.matches(url, domain, [example.get("source_id", "")]):
            return False
        # Another site's copy of a text, or of its paragraphs, shows the same words.
        is_copy = url in copies or (bool(ranks) and key in _REPEATS)
        return not (key.startswith(examples.DROPPED) and is_copy)

    total.samples = {key: [each for each in samples if stays(key, *each)] for key, samples in data.samples.items()}
    return total
