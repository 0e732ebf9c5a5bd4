"""Writes the new version of each file that a take-down changes, into a folder laid out like the corpus."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from classla_web.clean.blocklist import BLOCKED_ROW, Entry, entry_of, entry_of_text
from classla_web.clean.fingerprints import keep_only
from classla_web.corpus.corpus import Corpus, write_part
from classla_web.corpus.manifest import BOILERPLATE, CATALOGUE, MANIFEST, REJECTED, Counts
from classla_web.corpus.takedown_list import extended_list, lines_in, write_list
from classla_web.formats import catalogue
from classla_web.formats.jsonl import render_rows
from classla_web.formats.schema import ID
from classla_web.io.drafts import write_json
from classla_web.report import examples, gathering
from classla_web.report.page import add_report
from classla_web.run.job import Tally
from classla_web.run.progress import steps
from classla_web.takedown.quotes import Phrases, Quotes, phrases_of
from classla_web.takedown.search import Found, Source
from classla_web.text.address import canonical_url

_MOST_THREADS = 8  # by default; each holds a shard unpacked


def write_changes(corpus: Corpus, found: Found, draft: Path, jobs: int | None, progress: bool) -> None:
    lasting = _rewrite(corpus, found, draft, jobs, progress) if found.result.shards else []
    found.result.recorded = list(dict.fromkeys(found.result.recorded + [entry.spelling for entry in lasting]))
    earlier = lines_in([corpus.path])
    if (lines := extended_list(earlier, found.result.recorded, str(date.today()))) != earlier:
        write_list(draft, lines)


def _rewrite(corpus: Corpus, found: Found, draft: Path, jobs: int | None, progress: bool) -> list[Entry]:
    """Gives the entries that keep what goes out of later builds."""
    data = gathering.read_data(corpus.path)
    numbers = sorted(found.texts.keys() | found.rejects.keys())
    # Threads are enough: most time goes to unpacking and packing, which run outside Python's lock.
    threads = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        rewritten = threads.map(partial(_rewrite_shard, corpus, found, draft), numbers)
        entries, phrases = zip(*steps(rewritten, len(numbers), "Rewriting", progress), strict=True)
    finally:
        threads.shutdown(cancel_futures=True)
    traces = _Traces(found, Quotes(phrases))
    for number in steps(corpus.shards, len(corpus.shards), "Searching the boilerplate", progress):
        _rewrite_boilerplate(corpus, traces, draft, number)
    total, addresses = _what_stays(corpus, found)
    total.samples = data.samples
    examples.remove_samples(total, traces.are_in_example)
    total.totals["documents"] = corpus.counts.documents
    corpus.counts.add_dropped_paragraphs_to(total)
    taken_down = corpus.manifest.get("taken_down", 0) + len(found.result.texts)
    manifest = corpus.manifest | {"counts": Counts.from_tally(total).to_json(), "taken_down": taken_down}
    write_json(draft / MANIFEST, manifest)
    add_report(draft, manifest, total)
    return [*addresses, *chain.from_iterable(entries)]


def _rewrite_shard(corpus: Corpus, found: Found, draft: Path, number: int) -> tuple[list[Entry], Phrases]:
    """Gives an entry for the content of each text that goes, and their phrases."""
    texts, rejects = found.texts.get(number, {}), found.rejects.get(number, {})
    rows = [BLOCKED_ROW if index in rejects else row for index, row in enumerate(corpus.rows(REJECTED, number))]
    write_part(draft, REJECTED, number, render_rows(rows + [BLOCKED_ROW] * len(texts)))
    listings = corpus.listings(number)
    kept = [index for index in range(len(listings)) if index not in texts]
    keep_only(corpus.path, number, {listings[index].attributes[ID] for index in kept}, draft)
    gone: list[str] = []
    if texts:
        write_part(draft, CATALOGUE, number, catalogue.render([listings[index] for index in kept]))
        for name in corpus.formats:
            stored = corpus.stored(name, number, len(listings))
            write_part(draft, name, number, b"".join([stored.texts[index] for index in kept]))
            gone = gone or stored.plains(sorted(texts))
    entries = [entry_of_text(text, not corpus.manifest["settings"]["drop_repeated_paragraphs"]) for text in gone]
    titles = [listing.attributes.get("title") or "" for listing in texts.values()]
    return entries, phrases_of([*titles, *(paragraph for text in gone for paragraph in text.split("\n"))])


class _Traces:
    """Knows what stems from the documents that go, or quotes them."""

    def __init__(self, found: Found, quotes: Quotes) -> None:
        self._request, self._quotes = found.request, quotes
        listings = [listing for texts in found.texts.values() for listing in texts.values()]
        self._ranks = {examples.rank_of(listing.number) for listing in listings}
        self._ids = {listing.attributes[ID] for listing in listings}
        self._rejects = {(each.url, each.source_id) for sources in found.rejects.values() for each in sources.values()}
        self._is_quote = lru_cache(1 << 16)(lambda text: quotes.are_in([text]))  # boilerplate repeats itself

    def are_in_example(self, rank: int, example: examples.Example) -> bool:
        return rank in self._ranks or self._is_from(example) or self._quotes.are_in(examples.quoted_in(example))

    def are_in_boilerplate(self, row: dict[str, Any]) -> bool:
        return self._is_from(row) or self._is_quote(row["text"])

    def _is_from(self, row: dict[str, Any]) -> bool:
        source = Source.of(row)
        return (
            source.id in self._ids
            or ("url" in row and (source.url, source.source_id) in self._rejects)
            or bool(self._request.matches(source.url, source.domain))
        )


def _rewrite_boilerplate(corpus: Corpus, traces: _Traces, draft: Path, number: int) -> None:
    rows = corpus.rows(BOILERPLATE, number)
    if len(kept := [row for row in rows if not traces.are_in_boilerplate(row)]) < len(rows):
        write_part(draft, BOILERPLATE, number, render_rows(kept))


def _what_stays(corpus: Corpus, found: Found) -> tuple[Tally, list[Entry]]:
    """Its counts, and entries for the addresses of what goes. An address that a kept text has too would block it."""
    # Nothing else is known of a rejected document without a URL.
    entries = (
        entry_of("url", each.url) or entry_of("id", "" if each.id else each.source_id) for each in found.unaddressed
    )
    addresses = {entry.key: entry for entry in entries if entry}
    total, domains = Tally(), {each.domain for each in found.unaddressed if each.url}
    for number in corpus.shards:
        texts, rejects = found.texts.get(number, {}), found.rejects.get(number, {})
        listings = [listing for index, listing in enumerate(corpus.listings(number)) if index not in texts]
        gathering.count_texts(listings, total)
        rows = [row for index, row in enumerate(corpus.rows(REJECTED, number)) if index not in rejects]
        gathering.count_rejects(rows + [BLOCKED_ROW] * (len(texts) + len(rejects)), total)
        for listing in listings:
            if listing.attributes["domain"] in domains:
                addresses.pop(("url", canonical_url(listing.attributes["url"])), None)
    return total, list(addresses.values())
