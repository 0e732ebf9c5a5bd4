"""Finds what a take-down removes, and counts what stays. It reads only the catalogue and the rejects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from classla_web.clean.blocklist import BLOCKED, Blocklist, Entry, Key, entry_of
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import REJECTED, indexes_in
from classla_web.formats.catalogue import Listing
from classla_web.formats.schema import ID
from classla_web.report import counting
from classla_web.run.progress import steps
from classla_web.run.tally import Tally
from classla_web.text.address import domain_of


@dataclass
class Takedown:
    """What goes, or went if `done`."""

    texts: list[dict[str, Any]] = field(default_factory=list)  # the id, url, domain and title of each
    tokens: int = 0
    rejects: int = 0  # rejected documents, whose rows lose their address
    shards: int = 0  # that are rewritten
    recorded: list[str] = field(default_factory=list)  # the entries for takedowns.txt
    unmatched: list[str] = field(default_factory=list)  # entries that nothing in the corpus answers to
    copies: list[str] = field(default_factory=list)  # URLs rejected as duplicates of the texts; a new build keeps them
    indexes: list[Path] = field(default_factory=list)  # the concordancers' own, which are deleted
    done: bool = False


@dataclass
class Found:
    blocklist: Blocklist
    result: Takedown = field(default_factory=Takedown)
    # By shard: the places of what goes, among its texts and among its rejects.
    places: dict[int, tuple[set[int], set[int]]] = field(default_factory=dict)
    text_numbers: set[int] = field(default_factory=set)
    rest: Tally = field(default_factory=Tally)


def search(corpus: Corpus, entries: Sequence[Entry], progress: bool) -> Found:
    finder = _Finder(Found(Blocklist.of(entries)))
    found, result = finder.found, finder.found.result
    for number in steps(corpus.shards, len(corpus.shards), "Searching", progress):
        places = finder.among_texts(corpus.listings(number)), finder.among_rejects(corpus.rows(REJECTED, number))
        if any(places):
            found.places[number] = places
    found.rest.tables["rejected"][BLOCKED.reason] += len(result.texts) + result.rejects
    found.rest.tables["rejected"] = +found.rest.tables["rejected"]
    result.shards = len(found.places)
    result.unmatched = [entry.spelling for entry in entries if entry.key not in finder.matched]
    lasting = [entry for entry in entries if entry.kind != "id"] + finder.in_place_of_ids
    result.recorded = list({entry.key: entry.spelling for entry in lasting}.values())
    result.indexes = indexes_in(corpus.path) if result.texts else []
    return found


class _Finder:
    def __init__(self, found: Found) -> None:
        self.found = found
        self.matched: set[Key] = set()
        self.in_place_of_ids: list[Entry] = []
        self._text_ids: set[str] = set()

    def among_texts(self, listings: list[Listing]) -> set[int]:
        places = set()
        for place, listing in enumerate(listings):
            row = listing.attributes
            if self._goes(row["url"], row["domain"], row["source_id"] or "", row[ID]):
                places.add(place)
                self._text_ids.add(row[ID])
                self.found.text_numbers.add(listing.number)
                self.found.result.texts.append({name: row[name] for name in (ID, "url", "domain", "title")})
                self.found.result.tokens += listing.tokens
        counting.count_texts(
            (listing for place, listing in enumerate(listings) if place not in places), self.found.rest
        )
        return places

    def among_rejects(self, rows: list[dict[str, Any]]) -> set[int]:
        places = set()
        for place, row in enumerate(rows):
            if self._goes(row["url"], domain_of(row["url"]), row["source_id"]):
                places.add(place)
                continue
            self.found.rest.tables["rejected"][row["reason"]] += 1
            if row["reason"] == "duplicate":
                counting.count_duplicate(row["url"], self.found.rest)
                if row["duplicate_of"] in self._text_ids:
                    self.found.result.copies.append(row["url"])
        self.found.result.rejects += len(places)
        return places

    def _goes(self, url: str, domain: str, source_id: str, text_id: str = "") -> bool:
        if not (keys := self.found.blocklist.matches(url, domain, (source_id, text_id))):
            return False
        self.matched.update(keys)
        # An id in the corpus is a place in one crawl, so the list gets what is likeliest to hold in the next.
        if all(kind == "id" for kind, _ in keys) and (
            lasting := entry_of("url", url) or entry_of("id", source_id or text_id)
        ):
            self.in_place_of_ids.append(lasting)
        return True
