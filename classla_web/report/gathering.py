"""What a build gathers for the report: per batch, per shard, and as the shards are added up."""

import heapq
from collections.abc import Iterable, Sequence

from classla_web.document import Annotation, Document, Rejection
from classla_web.formats.catalogue import Listing
from classla_web.report import counting, examples, lemmas
from classla_web.run.tally import Tally

KEPT_DOMAINS = 200  # more than are shown, so that those that move up after a take-down have examples too


def note_tokens(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    lemmas.sample_lemmas(listings, annotation, tally)
    examples.sample_sentences(listings, annotation, tally)


def close_shard(documents: Sequence[tuple[int, Document | None, Rejection | None]], tally: Tally) -> None:
    """Sees each input document of the shard, with its place in the input and its fault if it was rejected."""
    domains = set(largest_domains(tally, tally.tables[counting.DOMAIN_WORDS], KEPT_DOMAINS))
    for number, document, fault in documents:
        if document is None:
            continue
        if fault is not None:
            examples.sample_reject(number, document, fault, tally)
            if fault.reason == "duplicate":
                counting.count_duplicate(str(document.attributes.get("url", "")), tally)
        elif document.attributes["domain"] in domains:
            examples.sample_text(number, document, tally)


def trim(total: Tally) -> None:
    """Keeps the running total of lemmas and examples from growing with the corpus."""
    lemmas.thin_lemmas(total)
    sampled = [key.removeprefix(examples.OF_DOMAIN) for key in total.samples if key.startswith(examples.OF_DOMAIN)]
    for domain in set(sampled).difference(largest_domains(total, sampled, 10 * KEPT_DOMAINS)):
        del total.samples[examples.OF_DOMAIN + domain]


def largest_domains(tally: Tally, among: Iterable[str], count: int) -> list[str]:
    words = tally.tables[counting.DOMAIN_WORDS]
    return heapq.nsmallest(count, among, key=lambda domain: (-words[domain], domain))
