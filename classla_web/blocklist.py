"""Domains and URLs that must stay out of a corpus. A list is a text file with one of either per line."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from classla_web.address import canonical_url, domain_of
from classla_web.document import Document
from classla_web.read.lines import lines_of


@dataclass(frozen=True)
class Blocklist:
    domains: frozenset[str] = frozenset()  # each with its subdomains
    urls: frozenset[str] = frozenset()  # in canonical form

    @property
    def digest(self) -> str | None:
        entries = "\n".join(sorted(self.domains) + sorted(self.urls))
        return hashlib.sha256(entries.encode()).hexdigest() if entries else None

    def blocks(self, document: Document) -> bool:
        if not self.domains and not self.urls:
            return False
        url, domain = (str(document.attributes.get(name, "")) for name in ("url", "domain"))
        labels = (domain_of(url) or domain_of(domain)).split(".")
        parents = (".".join(labels[start:]) for start in range(len(labels)))
        return not self.domains.isdisjoint(parents) or canonical_url(url) in self.urls


def read_blocklists(paths: Sequence[str | PathLike[str]]) -> Blocklist:
    domains, urls = set(), set()
    for path in paths:
        for line in lines_of(Path(path)):
            entry = line.text.strip()
            if "/" in entry and not entry.startswith("#"):
                urls.add(canonical_url(entry))
            elif entry and not entry.startswith("#"):
                domains.add(domain_of(entry))
    return Blocklist(frozenset(domains), frozenset(urls))
