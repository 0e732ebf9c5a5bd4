"""Writes the new version of each file that a take-down changes, into a folder laid out like the corpus."""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path

from isal import igzip

from classla_web.clean.blocklist import BLOCKED, Entry, entry_of, entry_of_text
from classla_web.clean.fingerprints import keep_only
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import CATALOGUE, MANIFEST, REJECTED, TAKEDOWNS, Counts
from classla_web.formats import catalogue
from classla_web.formats.jsonl import render_rows
from classla_web.formats.schema import ID
from classla_web.io.drafts import write_json
from classla_web.report import examples, gathering
from classla_web.report.page import add_report
from classla_web.run.job import Tally
from classla_web.run.progress import steps
from classla_web.takedown.search import Found, Source
from classla_web.text.address import canonical_url, without_secrets
from classla_web.text.alphabets import to_latin

Phrase = tuple[str, ...]

_MOST_THREADS = 8  # by default; each holds a shard unpacked
_BLOCKED_ROW = {"source_id": "", "url": "", "reason": BLOCKED.reason, "detail": BLOCKED.detail}
_HEADING = "# Taken down. `classla-web build --blocklist` reads this file.\n"
# An example quotes a text if they share this many words in a row, or a whole paragraph or title of a few words.
_PHRASE_WORDS, _FEWEST_WORDS = 5, 3


def write_changes(corpus: Corpus, found: Found, draft: Path, jobs: int | None, progress: bool) -> None:
    lasting = _rewrite(corpus, found, draft, jobs, progress) if found.result.shards else []
    found.result.recorded = list(dict.fromkeys(found.result.recorded + [entry.spelling for entry in lasting]))
    path = corpus.path / TAKEDOWNS
    earlier = without_secrets(path.read_text("utf-8", "surrogateescape")) if path.exists() else _HEADING
    known = set(earlier.splitlines())
    if new := [line for line in found.result.recorded if line not in known]:
        lines = [earlier.rstrip(), f"\n# {date.today()}", *new, ""]
        (draft / TAKEDOWNS).write_text("\n".join(lines), "utf-8", "surrogateescape")


def _rewrite(corpus: Corpus, found: Found, draft: Path, jobs: int | None, progress: bool) -> list[Entry]:
    """Gives the entries that keep what goes out of later builds."""
    data = gathering.read_data(corpus.path)
    shown = {
        phrase
        for samples in data.samples.values()
        for _, each in samples
        for phrase in _phrases(examples.quoted_in(each))
    }
    contents, quoted = [], set[Phrase]()
    numbers = sorted(found.texts.keys() | found.rejects.keys())
    # Threads are enough: most time goes to unpacking and packing, which run outside Python's lock.
    threads = ThreadPoolExecutor(jobs or min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        rewritten = threads.map(partial(_rewrite_shard, corpus, found, shown, draft), numbers)
        for entries, phrases in steps(rewritten, len(numbers), "Rewriting", progress):
            contents += entries
            quoted |= phrases
    finally:
        threads.shutdown(cancel_futures=True)
    total, addresses = _what_stays(corpus, found)
    total.samples = data.samples
    _remove_examples(total, found, quoted)
    before, counts = corpus.counts, Counts.from_tally(total)
    # What the filters dropped from within texts is history, and is not known per text.
    counts.documents, counts.repeated_paragraphs = before.documents, before.repeated_paragraphs
    counts.foreign_paragraphs = before.foreign_paragraphs
    taken_down = corpus.manifest.get("taken_down", 0) + len(found.result.texts)
    manifest = corpus.manifest | {"counts": counts.to_json(), "taken_down": taken_down}
    write_json(draft / MANIFEST, manifest)
    add_report(draft, manifest, total)
    return addresses + contents


def _rewrite_shard(
    corpus: Corpus, found: Found, shown: set[Phrase], draft: Path, number: int
) -> tuple[list[Entry], set[Phrase]]:
    """Gives an entry for the content of each text that goes, and the phrases of the report that they have."""

    def write(part: str, content: bytes) -> None:
        (draft / part).mkdir(exist_ok=True)
        (draft / part / corpus.shard_file(part, number).name).write_bytes(igzip.compress(content, 2, mtime=0))

    texts, rejects = found.texts.get(number, {}), found.rejects.get(number, {})
    rows = [_BLOCKED_ROW if place in rejects else row for place, row in enumerate(corpus.rows(REJECTED, number))]
    write(REJECTED, render_rows(rows + [_BLOCKED_ROW] * len(texts)))
    entries, quoted = [], set[Phrase]()
    listings = corpus.listings(number)
    kept = [place for place in range(len(listings)) if place not in texts]
    keep_only(corpus.path, number, {listings[place].attributes[ID] for place in kept}, draft)
    if texts:
        write(CATALOGUE, catalogue.render([listings[place] for place in kept]))
        for name in corpus.formats:
            stored = corpus.stored(name, number, len(listings))
            write(name, b"".join([stored.texts[place] for place in kept]))
            places = sorted(texts) if name == corpus.formats[0] else []
            for place, text in zip(places, stored.plains(places), strict=True):
                entries.append(entry_of_text(text, not corpus.manifest["settings"]["drop_repeated_paragraphs"]))
                title = texts[place].attributes.get("title") or ""
                quoted |= shown.intersection(_phrases([title, *text.split("\n")]))
    return entries, quoted


def _phrases(paragraphs: Iterable[str]) -> Iterator[Phrase]:
    for paragraph in paragraphs:
        words = re.findall(r"\w+", to_latin(paragraph.lower()))
        if _FEWEST_WORDS <= len(words) < _PHRASE_WORDS:
            yield tuple(words)
        yield from zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False)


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
        listings = [listing for place, listing in enumerate(corpus.listings(number)) if place not in texts]
        gathering.count_texts(listings, total)
        rows = [row for place, row in enumerate(corpus.rows(REJECTED, number)) if place not in rejects]
        gathering.count_rejects(rows + [_BLOCKED_ROW] * (len(texts) + len(rejects)), total)
        for listing in listings:
            if listing.attributes["domain"] in domains:
                addresses.pop(("url", canonical_url(listing.attributes["url"])), None)
    return total, list(addresses.values())


def _remove_examples(total: Tally, found: Found, quoted: set[Phrase]) -> None:
    listings = [listing for texts in found.texts.values() for listing in texts.values()]
    ranks, ids = {examples.rank_of(each.number) for each in listings}, {each.attributes[ID] for each in listings}
    rejects = {(source.url, source.source_id) for sources in found.rejects.values() for source in sources.values()}

    def goes(rank: int, example: examples.Example) -> bool:
        source = Source.of(example)
        return (
            rank in ranks
            or source.id in ids
            or ("url" in example and not source.id and (source.url, source.source_id) in rejects)
            or bool(found.request.matches(source.url, source.domain))
            or not quoted.isdisjoint(_phrases(examples.quoted_in(example)))
        )

    examples.remove_samples(total, goes)
