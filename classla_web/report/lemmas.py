"""Key lemmas per genre, from the number of texts that hold each lemma.

A large crawl is sampled at every 2nd, 4th, 8th... document. A worker cannot know how long the crawl is, so it counts
a text under the largest such stride that takes it, and the strides that prove too short are dropped on the way.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from classla_web.document import Annotation
from classla_web.formats.catalogue import Listing
from classla_web.tally import Tally

SAMPLED_DOCUMENTS = 4096  # up to twice as many
_BY_STRIDE, LEMMAS = "stride/", "lemmas/"  # prefixes of table names; the genre ends them
_TEXTS = ""  # every text holds this lemma, so its count is the number of texts
_CONTENT_WORDS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})  # names would point at a site, not at a genre
_LONGEST_LEMMA = 40
_FEWEST_TEXTS = 3


def stride_at(documents: int) -> int:
    return 1 << max((documents // SAMPLED_DOCUMENTS).bit_length() - 1, 0)


def count_lemmas(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    sampled = [listing.number % stride_at(listing.number) == 0 for listing in listings]
    if not any(sampled):
        return
    for listing, lemmas in _lemmas_of_texts(listings, annotation, sampled):
        stride = listing.number & -listing.number
        tally.tables[f"{_BY_STRIDE}{stride}/{listing.attributes['genre']}"].update(lemmas)


def uncount_lemmas(listings: Sequence[Listing], annotation: Annotation, tally: Tally) -> None:
    """Takes sampled texts out of a tally whose strides are merged."""
    for listing, lemmas in _lemmas_of_texts(listings, annotation, [True] * len(listings)):
        tally.tables[LEMMAS + listing.attributes["genre"]].subtract(lemmas)


def _lemmas_of_texts(
    listings: Sequence[Listing], annotation: Annotation, wanted: Sequence[bool]
) -> Iterator[tuple[Listing, set[str]]]:
    lemmas = [lemma if upos in _CONTENT_WORDS else _TEXTS for _, lemma, _, upos, _ in annotation.analyses]
    by_analysis, start = np.array(lemmas, object), 0
    for listing, is_wanted in zip(listings, wanted, strict=True):
        if is_wanted:
            yield listing, {_TEXTS, *by_analysis[annotation.analysis_ids[start : start + listing.tokens]].tolist()}
        start += listing.tokens


def drop_short_strides(tally: Tally) -> None:
    least = stride_at(tally.totals["documents"])
    for name in list(tally.tables):
        if name.startswith(_BY_STRIDE) and int(name.split("/")[1]) < least:
            del tally.tables[name]


def merged_lemmas(tally: Tally) -> dict[str, Counter[str]]:
    """One table per genre, without the lemmas that are too rare to show."""
    merged: dict[str, Counter[str]] = {}
    for name, table in tally.tables.items():
        if name.startswith(_BY_STRIDE):
            merged.setdefault(LEMMAS + name.split("/", 2)[2], Counter()).update(table)
        elif name.startswith(LEMMAS):
            merged[name] = table
    return {
        name: Counter({lemma: count for lemma, count in table.items() if count >= _FEWEST_TEXTS and _is_word(lemma)})
        for name, table in merged.items()
    }


def _is_word(lemma: str) -> bool:
    return lemma == _TEXTS or (1 < len(lemma) <= _LONGEST_LEMMA and lemma.isalpha())


def key_lemmas(tally: Tally, shown: int) -> dict[str, list[str]]:
    """By genre: the lemmas whose share of its texts most exceeds their share of the other texts."""
    by_genre = {name.removeprefix(LEMMAS): table for name, table in tally.tables.items() if name.startswith(LEMMAS)}
    everywhere: Counter[str] = Counter()
    for table in by_genre.values():
        everywhere.update(table)
    return {genre: _key_lemmas(table, everywhere, shown) for genre, table in by_genre.items()}


def _key_lemmas(table: Counter[str], everywhere: Counter[str], shown: int) -> list[str]:
    texts, other_texts = table[_TEXTS], everywhere[_TEXTS] - table[_TEXTS]
    if not other_texts:
        return []
    # Kilgarriff's "simple maths". The added share favours common lemmas, and covers the counts that were dropped.
    added = 0.02 + _FEWEST_TEXTS / everywhere[_TEXTS]
    scored = (
        (-(count / texts + added) / ((everywhere[lemma] - count) / other_texts + added), lemma)
        for lemma, count in table.items()
    )
    return [lemma for score, lemma in heapq.nsmallest(shown, scored) if score < -1]
