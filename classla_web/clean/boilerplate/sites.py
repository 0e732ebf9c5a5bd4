"""Counts on how many of a site's pages each paragraph stands. It needs no knowledge of the language.

A page is compared with all earlier pages of its site, and with those a little way ahead in the input, so that the
first pages are cleaned too. That way is measured in characters, so no count depends on where shards end.
"""

from collections import deque
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classla_web.clean import fingerprints
from classla_web.clean.duplicates import MOST_OWN_SHARE, Keys, KeyStore
from classla_web.clean.fingerprints import Table
from classla_web.document import Document

REACH_CHARS = 1 << 21
FEWEST_PAGES = 5
STANDING_SHARE = 0.5  # of the site's pages
# A page counts only if it brings more new text than a duplicate may. So an article under many URLs counts once.
FEWEST_NEW_CHARS = 40

# What is found of a paragraph, as bits: it is on enough pages, it is on most of them, and no earlier page has it.
REPEATED, STANDING, FIRST = 1, 2, 4

_COUNTS = np.uint64(1)  # a key's lowest bit says that its page counts
_METHOD = 1
_STORED = ("ids", "id_lengths", "numbers", "offsets", "keys", "key_counts")


def pages_of(documents: Sequence[Document], sites: Sequence[str]) -> Table:
    """Each page has a key for its site, then one for each paragraph."""
    digests, sizes = [], []
    for document, site in zip(documents, sites, strict=True):
        for text in ("", *(paragraph.text for paragraph in document.paragraphs)):
            digests.append(blake2b(f"{site}\n{text}".encode(errors="replace"), digest_size=8).digest())
            sizes.append(len(text))
    return {
        "keys": np.frombuffer(b"".join(digests), "<u8") & ~_COUNTS,
        "sizes": np.array(sizes, np.uint32),
        "key_counts": np.array([len(document.paragraphs) + 1 for document in documents], np.uint32),
    }


class SiteSurvey:
    def __init__(self, scratch: Path, corpus: Path, is_wanted: bool) -> None:
        self.reach = REACH_CHARS if is_wanted else 0
        self._corpus = corpus
        self._past = KeyStore(scratch)  # a key is added once for each page that has it
        self._ahead: deque[Table] = deque()

    def file(self, shard: int) -> Path:
        return fingerprints.page_file(self._corpus, shard)

    def recall(self, corpus: Path, shard: int) -> None:
        """Takes in the pages of an earlier crawl. Without their file, its sites are learnt anew."""
        if pages := _load(fingerprints.page_file(corpus, shard)):
            self._past.add(pages["keys"][_once_per_page(pages)])

    def see(self, shard: int, found: Table | None, /) -> None:
        if found is None:
            pages = _load(self.file(shard))
        elif found and len(found["keys"]):
            pages = {name: found[name] for name in _STORED}
            pages["keys"] = found["keys"] | np.repeat(self._bring_news(found), found["key_counts"])
            fingerprints.save(self.file(shard), pages, _METHOD)
        else:
            pages = {}
            self.file(shard).unlink(missing_ok=True)  # an interrupted run on other input may have left one
        if pages:
            once = _once_per_page(pages)
            pages |= {"distinct": pages["keys"][once], "at": np.repeat(pages["offsets"], pages["key_counts"])[once]}
        self._ahead.append(pages)

    def findings(self) -> dict[int, bytes]:
        """By page, if it has any repeated paragraph: the bits of each paragraph."""
        if not (pages := self._ahead[0]):
            self._ahead.popleft()
            return {}
        lengths = pages["key_counts"].astype(np.intp)
        starts = lengths.cumsum() - lengths
        keys, kinds, is_first = self._distinct(pages["keys"] & ~_COUNTS)
        counts = self._past.counts(keys | _COUNTS)[kinds]
        counts += self._counts_ahead(keys | _COUNTS, kinds, np.repeat(pages["offsets"], lengths) + self.reach)
        self._past.add(self._ahead.popleft()["distinct"])
        is_standing = counts >= STANDING_SHARE * np.repeat(counts[starts], lengths)
        bits = ((counts >= FEWEST_PAGES) * (REPEATED + STANDING * is_standing + FIRST * is_first)).astype(np.uint8)
        bits[starts] = 0
        spans = zip(pages["numbers"].tolist(), starts.tolist(), lengths.tolist(), strict=True)
        marked = ((number, bits[start + 1 : start + length].tobytes()) for number, start, length in spans)
        return {number: marks for number, marks in marked if any(marks)}

    def _distinct(self, keys: Keys) -> tuple[Keys, NDArray[np.intp], NDArray[np.bool_]]:
        """The distinct keys, each key's index among them, and whether neither a past nor an earlier one equals it."""
        distinct, first_indices, kinds = np.unique(keys, return_index=True, return_inverse=True)
        is_first = np.zeros(len(keys), np.bool_)
        is_first[first_indices] = True
        is_first[first_indices[self._past.starting_with(distinct, 63, 1)[0]]] = False
        return distinct, kinds, is_first

    def _bring_news(self, pages: Table) -> NDArray[np.bool_]:
        keys, kinds, is_new = self._distinct(pages["keys"])
        is_new &= ~np.isin(keys, self._column_ahead("distinct") & ~_COUNTS)[kinds]
        owners = np.repeat(np.arange(len(pages["key_counts"])), pages["key_counts"])
        new, whole = (np.bincount(owners, sizes) for sizes in (pages["sizes"] * is_new, pages["sizes"]))
        return (new >= FEWEST_NEW_CHARS) & (new > MOST_OWN_SHARE * whole)

    def _counts_ahead(self, keys: Keys, kinds: NDArray[np.intp], limits: NDArray[np.uint64]) -> NDArray[np.intp]:
        """How many of the waiting pages have each of `keys[kinds]`, and begin before its limit."""
        theirs, offsets = self._column_ahead("distinct"), self._column_ahead("at")
        indices = keys.searchsorted(theirs)
        shared = np.flatnonzero(keys.take(indices, mode="clip") == theirs)
        # Offsets rise, so a key's kind and then its index among those ahead make one sorted number.
        width = len(theirs) + 1
        order, floors = np.sort(indices[shared] * width + shared), kinds * width
        return order.searchsorted(floors + offsets.searchsorted(limits)) - order.searchsorted(floors)

    def _column_ahead(self, name: str) -> NDArray[np.uint64]:
        return np.concatenate([np.empty(0, np.uint64), *(pages[name] for pages in self._ahead if pages)])


def _load(path: Path) -> Table:
    pages, method = fingerprints.load(path)
    return pages if method == _METHOD else {}


def _once_per_page(pages: Table) -> NDArray[np.bool_]:
    """False for a key that its page has had before, as a refrain's."""
    keys, owners = pages["keys"], np.repeat(np.arange(len(pages["key_counts"])), pages["key_counts"])
    order = np.argsort(keys, kind="stable")
    once = np.ones(len(keys), np.bool_)
    once[order[1:]] = (np.diff(keys[order]) != 0) | (np.diff(owners[order]) != 0)
    return once
