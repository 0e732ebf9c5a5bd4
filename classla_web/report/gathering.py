"""What a build gathers for the report, and `report.json`, which keeps it. Its size does not grow with the corpus."""

import heapq
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from classla_web.clean.blocklist import BLOCKED
from classla_web.clean.language import NO_VARIETY
from classla_web.corpus.manifest import REPORT_DATA
from classla_web.corpus.migration import current_examples
from classla_web.document import Annotation, Document
from classla_web.errors import ClasslaWebError
from classla_web.formats.catalogue import Listing
from classla_web.formats.schema import BATCH, FIRST_BATCH
from classla_web.report import examples
from classla_web.run.job import Entry, Tally
from classla_web.text.address import domain_of

KEPT_DOMAINS = 200  # more than are shown, so that those that move up after a take-down have examples too
LENGTH_STARTS = (0, 100, 200, 400, 800, 1600, 3200, 6400)  # in words
LENGTHS, VARIETIES, SCRIPTS = "lengths", "varieties", "scripts"
OF_BATCHES = ("batch texts", "batch words", "batch tokens")
# Tables by domain. Those of texts are one per genre, named by this prefix and the genre.
DOMAIN = "domain "
DOMAIN_WORDS, DOMAIN_DUPLICATES, DOMAIN_TEXTS = f"{DOMAIN}words", f"{DOMAIN}duplicates", f"{DOMAIN}texts/"
DOMAIN_GENERATED = f"{DOMAIN}generated"  # in hundredths, as whole numbers add up alike in any order


def count_texts(listings: Iterable[Listing], tally: Tally) -> None:
    totals, tables = tally.totals, tally.tables
    for listing in listings:
        attributes = listing.attributes
        totals["texts"] += 1
        totals["words"] += listing.words
        totals["sentences"] += listing.sentences
        totals["tokens"] += listing.tokens
        for quality, paragraphs in listing.qualities.items():
            totals["paragraphs"] += paragraphs
            tables["qualities"][quality] += paragraphs
        tables[LENGTHS][str(LENGTH_STARTS[bisect_right(LENGTH_STARTS, listing.words) - 1])] += 1
        for name, count in zip(OF_BATCHES, (1, listing.words, listing.tokens), strict=True):
            tables[name][attributes.get(BATCH) or FIRST_BATCH] += count
        if genre := attributes["genre"]:
            tables["genres"][genre] += 1
        if topic := attributes["topic"]:
            tables["topics"][topic] += 1
        if script := attributes.get("script"):
            tables[SCRIPTS][script] += 1
            tables[VARIETIES][attributes.get("variety") or NO_VARIETY] += 1
        if is_scored := attributes["generated"] is not None:
            totals["scored"] += 1
        if domain := attributes["domain"]:
            tables[DOMAIN_WORDS][domain] += listing.words
            tables[DOMAIN_TEXTS + genre][domain] += 1
            if is_scored and attributes["generated"]:
                tables[DOMAIN_GENERATED][domain] += round(100 * attributes["generated"])


def count_rejects(rows: Iterable[dict[str, Any]], tally: Tally) -> None:
    """Counts the stored rows of `rejected/` as the build counted their documents."""
    for row in rows:
        tally.tables["rejected"][row["reason"]] += 1
        if row["reason"] == "duplicate":
            tally.tables[DOMAIN_DUPLICATES][domain_of(row["url"])] += 1


def note_tokens(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    examples.sample_lemmas(listings, annotation, tally)
    examples.sample_sentences(listings, annotation, tally)


def close_shard(entries: Sequence[Entry], tally: Tally) -> None:
    """Sees each input document of the shard, the rejected ones too."""
    domains = set(largest_domains(tally, tally.tables[DOMAIN_WORDS], KEPT_DOMAINS))
    for entry in entries:
        document, fault, record = entry.document, entry.fault, entry.record
        if document is not None:
            _count_dropped_paragraphs(entry, document, tally)
        if fault is None:
            if document is not None and document.attributes["domain"] in domains:
                examples.sample_text(entry.number, document, tally)
        elif fault != BLOCKED:
            document = document or record.blank_document()
            index = entry.without_folders(f"{record.file}:{record.line}")
            examples.sample_reject(entry.number, document, fault, index, tally)
            if fault.reason == "duplicate":
                tally.tables[DOMAIN_DUPLICATES][domain_of(str(document.attributes.get("url", "")))] += 1


def _count_dropped_paragraphs(entry: Entry, document: Document, tally: Tally) -> None:
    if entry.foreign and entry.fault is None:  # those of a rejected document are counted with it
        tally.tables["foreign_paragraphs"].update(paragraph.lang for paragraph in entry.foreign)
        examples.sample_paragraph(examples.FOREIGN_PARAGRAPHS, entry.number, document, entry.foreign, tally)
    by_kind = defaultdict(list)
    for kind, paragraph in entry.boilerplate:
        by_kind[kind].append(paragraph)
        tally.totals["boilerplate_words"] += paragraph.text.count(" ") + 1
    for kind, paragraphs in by_kind.items():
        tally.tables["boilerplate"][kind] += len(paragraphs)
        examples.sample_paragraph(examples.BOILERPLATE + kind, entry.number, document, paragraphs, tally)


def trim(total: Tally) -> None:
    """Keeps the running total of lemmas and examples from growing with the corpus."""
    examples.thin_lemmas(total)
    sampled = [key.removeprefix(examples.OF_DOMAIN) for key in total.samples if key.startswith(examples.OF_DOMAIN)]
    for domain in set(sampled).difference(largest_domains(total, sampled, 10 * KEPT_DOMAINS)):
        del total.samples[examples.OF_DOMAIN + domain]


def largest_domains(tally: Tally, among: Iterable[str], count: int) -> list[str]:
    words = tally.tables[DOMAIN_WORDS]
    return heapq.nsmallest(count, among, key=lambda domain: (-words[domain], domain))


def condensed(total: Tally) -> Tally:
    """All that the page needs beside the manifest."""
    words = total.tables[DOMAIN_WORDS]
    domains = largest_domains(total, words, KEPT_DOMAINS)
    data = Tally(Counter(words=total.totals["words"], scored=total.totals["scored"], domains=len(words)))
    tables = {name: total.tables[name] for name in (LENGTHS, VARIETIES, SCRIPTS, *OF_BATCHES)}
    for name, table in total.tables.items():
        if name.startswith(DOMAIN):
            tables[name] = Counter({domain: table[domain] for domain in domains if domain in table})
    data.tables.update({name: table for name, table in tables.items() if table})
    wanted = {examples.OF_DOMAIN + domain for domain in domains}
    for key, samples in total.samples.items():
        if samples and (key in wanted or key.startswith((examples.DROPPED, examples.SENTENCE, examples.LEMMAS))):
            data.samples[key] = samples
    return data


def encode_data(data: Tally) -> bytes:
    return msgspec.json.encode(data.to_json(), order="sorted") + b"\n"


def read_data(corpus: Path) -> Tally:
    path = corpus / REPORT_DATA
    try:
        data = Tally.from_json(msgspec.json.decode(path.read_bytes()))
        data.samples = current_examples(data.samples)
        return data
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ClasslaWebError(f"{path}: missing or damaged ({error}). Restore it or build the corpus again.") from error
