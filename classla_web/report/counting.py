"""What is counted of texts and rejects. A take-down counts again with the same functions."""

from bisect import bisect_right
from collections.abc import Iterable

from classla_web.formats.catalogue import Listing
from classla_web.run.tally import Tally
from classla_web.text.address import domain_of

LENGTH_STARTS = (0, 100, 200, 400, 800, 1600, 3200, 6400)  # in words
LENGTHS = "lengths"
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
        if genre := attributes["genre"]:
            tables["genres"][genre] += 1
        if topic := attributes["topic"]:
            tables["topics"][topic] += 1
        if is_scored := attributes["generated"] is not None:
            totals["scored"] += 1
        if domain := attributes["domain"]:
            tables[DOMAIN_WORDS][domain] += listing.words
            tables[DOMAIN_TEXTS + genre][domain] += 1
            if is_scored and attributes["generated"]:
                tables[DOMAIN_GENERATED][domain] += round(100 * attributes["generated"])


def count_duplicate(url: str, tally: Tally) -> None:
    tally.tables[DOMAIN_DUPLICATES][domain_of(url)] += 1
