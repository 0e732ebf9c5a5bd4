"""Finds what a take-down removes. Addresses and ids are looked up in the catalogue and the rejects."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from classla_web.clean.blocklist import NUMBERED_ID, Blocklist, Entry, Key, entry_of_text
from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import REJECTED, indexes_in
from classla_web.corpus.migration import public_source_id
from classla_web.corpus.origins import lineage
from classla_web.document import Document, Paragraph
from classla_web.errors import ClasslaWebError
from classla_web.formats.catalogue import Listing
from classla_web.formats.schema import ID
from classla_web.run.executor import in_order, worker_count
from classla_web.run.progress import steps
from classla_web.text.address import canonical_url, domain_of, public_url

_FEW_SHARDS = 8  # workers would take longer to start than to help


@dataclass
class Takedown:
    """What goes, or went if `done`."""

    texts: list[dict[str, Any]] = field(default_factory=list)  # the id, url, domain and title of each
    tokens: int = 0
    rejects: int = 0  # rejected documents, whose rows lose their address
    shards: int = 0  # that are rewritten
    recorded: list[str] = field(default_factory=list)  # the entries for takedowns.txt; the texts' own follow once done
    unmatched: list[str] = field(default_factory=list)  # entries that nothing in the corpus answers to
    copies: list[str] = field(default_factory=list)  # URLs rejected as duplicates of the texts, which go too
    indexes: list[Path] = field(default_factory=list)  # the concordancers' own, which are deleted
    done: bool = False


class Source(NamedTuple):
    """A text, or a rejected document if it has no id."""

    url: str
    domain: str
    source_id: str
    id: str = ""

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Source":
        url = row.get("url") or ""
        return cls(url, row.get("domain") or domain_of(url), str(row.get("source_id") or ""), row.get(ID, ""))

    def __str__(self) -> str:
        return " at ".join(filter(None, (self.id or "a rejected document", public_url(self.url)[:100])))


@dataclass
class Found:
    """What goes, by shard and by its index there."""

    request: Blocklist
    result: Takedown = field(default_factory=Takedown)
    texts: dict[int, dict[int, Listing]] = field(default_factory=lambda: defaultdict(dict))
    rejects: dict[int, dict[int, Source]] = field(default_factory=lambda: defaultdict(dict))
    # Those whose address the request does not name.
    unaddressed: list[Source] = field(default_factory=list)


def search(corpus: Corpus, entries: Sequence[Entry], jobs: int | None, progress: bool) -> Found:
    finder = _Finder(corpus, entries)
    found, result = finder.found, finder.found.result
    for number in steps(corpus.shards, len(corpus.shards), "Searching", progress):
        finder.among_texts(number)
    by_content = [entry for entry in entries if entry.kind in ("text", "passage")]
    filters = corpus.manifest.get("filters", ["drop_duplicates"])  # those that applied to annotated inputs
    if not (corpus.manifest["settings"]["drop_duplicates"] and "drop_duplicates" in filters):  # so copies are here
        for number, texts in found.texts.items():
            by_content += [entry_of_text(text) for text in _texts_in(corpus, number, list(texts))]
    if by_content:
        finder.by_content(Blocklist.of(by_content), jobs, progress)
    listings = [listing for _, texts in sorted(found.texts.items()) for _, listing in sorted(texts.items())]
    text_ids = {listing.attributes[ID] for listing in listings}
    for number in corpus.shards:
        finder.among_rejects(number, text_ids)
    for entry in finder.entries:
        finder.refuse_if_unclear(entry)
    for listing in listings:
        row = listing.attributes | {"url": public_url(listing.attributes.get("url") or "")}
        result.texts.append({name: row.get(name, "") for name in (ID, "url", "domain", "title")})
        result.tokens += listing.tokens
    result.rejects = sum(map(len, found.rejects.values()))
    result.shards = len(found.texts.keys() | found.rejects.keys())
    named = {entry.key: entry for entry in finder.entries}.values()
    result.unmatched = [e.spelling for e in named if e.key not in finder.matched and e.kind in ("domain", "url", "id")]
    # An id is a position in one crawl. In the next it may be another text's.
    result.recorded = [entry.spelling for entry in named if entry.kind != "id"]
    result.indexes = indexes_in(corpus.path) if listings else []
    return found


def _texts_in(corpus: Corpus, number: int, indices: Sequence[int] | None = None) -> list[str]:
    stored = corpus.stored(corpus.formats[0], number, len(corpus.listings(number)))
    return stored.plains(range(len(stored.texts)) if indices is None else indices)


def _indices_held(corpus: Corpus, blocklist: Blocklist, number: int) -> list[int]:
    documents = (Document([Paragraph(text)]) for text in _texts_in(corpus, number))
    return [index for index, document in enumerate(documents) if blocklist.holds(document)]


class _Finder:
    def __init__(self, corpus: Corpus, entries: Sequence[Entry]) -> None:
        self._corpus = corpus
        names = [corpus.name, *(each["of"] for made in lineage(corpus) for each in made.get("subset", ()))]
        self._own_id = re.compile(rf"((?:{'|'.join(map(re.escape, names))})\.\d+)(?:\.\d+){{0,2}}")
        self.entries = list(map(self._of_whole_text, entries))
        # All that answers to each id, whatever the other columns of its row say.
        self._by_id: dict[str, list[Source]] = {
            each.value: [] for entry in self.entries for each in (entry, *entry.beside) if each.kind == "id"
        }
        # Texts that were annotated again came with ids of any kind.
        self._ids_of_texts: set[str] = set()
        if not all(map(self._own_id.fullmatch, self._by_id)):
            ids = (listing.attributes[ID] for number in corpus.shards for listing in corpus.listings(number))
            self._ids_of_texts.update(each for each in ids if each in self._by_id)
        self.found = Found(Blocklist.of(self.entries))
        self.matched: set[Key] = set()

    def _of_whole_text(self, entry: Entry) -> Entry:
        """The id of a paragraph or sentence stands for that of its text."""
        own = entry.kind == "id" and self._own_id.fullmatch(entry.value)
        return entry._replace(value=own[1] if own else public_source_id(entry.value, self._corpus.manifest))

    def among_texts(self, number: int) -> None:
        for index, listing in enumerate(self._corpus.listings(number)):
            if self._goes(Source.of(listing.attributes)):
                self.found.texts[number][index] = listing

    def by_content(self, blocklist: Blocklist, jobs: int | None, progress: bool) -> None:
        corpus = self._corpus
        workers = 1 if jobs is None and len(corpus.shards) <= _FEW_SHARDS else worker_count(jobs)
        with closing(in_order(partial(_indices_held, corpus, blocklist), corpus.shards, workers)) as held:
            for number, indices in enumerate(steps(held, len(corpus.shards), "Comparing texts", progress)):
                if new := set(indices).difference(self.found.texts.get(number, ())):
                    listings = corpus.listings(number)
                    self.found.texts[number].update({index: listings[index] for index in new})
                    self.found.unaddressed += [Source.of(listings[index].attributes) for index in sorted(new)]

    def among_rejects(self, number: int, text_ids: set[str]) -> None:
        for index, row in enumerate(self._corpus.rows(REJECTED, number)):
            source = Source.of(row)
            if self._goes(source):
                self.found.rejects[number][index] = source
            elif row.get("duplicate_of") in text_ids:
                self.found.rejects[number][index] = source
                self.found.result.copies.append(public_url(source.url))
                self.found.unaddressed.append(source._replace(source_id=""))

    def _goes(self, source: Source) -> bool:
        ids = [source.id] if source.id in self._by_id else []
        # A corpus that was built from an export has ids of its own kind as the crawl's ids too.
        given = public_source_id(source.source_id, self._corpus.manifest)
        if given in self._by_id and given not in self._ids_of_texts and not self._own_id.fullmatch(given):
            ids.append(given)
        for each in set(ids):
            self._by_id[each].append(source)
        keys = self.found.request.matches(source.url, source.domain, ids)
        self.matched.update(keys)
        if keys and all(kind == "id" for kind, _ in keys):
            self.found.unaddressed.append(source)
        return bool(keys)

    def refuse_if_unclear(self, entry: Entry) -> None:
        """Ids in a crawl often restart in each file, and a table's column ID often numbers its rows."""
        given = next((each for each in (entry, *entry.beside) if each.kind == "id"), None)
        if given is None:
            return
        sources, row = self._by_id[given.value], entry._replace(beside=(entry, *entry.beside))
        origin = f"{entry.origin}: " if entry.origin else ""
        if entry.beside:
            beside = " and ".join(each.spelling for each in row.beside if each.kind != "id")
            others = [source for source in sources if not row.admits(source.url, source.domain)]
            remedy = "Correct the row, or rename the column if it does not hold ids of texts."
            if others and (entry.kind == "id" or len(others) == len(sources)):
                raise ClasslaWebError(
                    f"{origin}the columns disagree: the id {given.value} is that of {others[0]}, "
                    f"which is not on {beside}. {remedy}"
                )
            # An id of the corpus that matches nothing was taken down earlier.
            if entry.kind == "id" and not sources and not NUMBERED_ID.fullmatch(given.value):
                raise ClasslaWebError(
                    f"{origin}the columns disagree: no text on {beside} has the id {given.value}. {remedy}"
                )
        if entry.kind == "id" and len({canonical_url(s.url) or at for at, s in enumerate(sources)}) > 1:
            raise ClasslaWebError(
                f"{origin}the id {given.value} is that of {len(sources):,} documents, such as {sources[0]} and "
                f"{sources[-1]}. Name each by its id in the corpus or by its URL."
            )
