"""What must stay out of a corpus: domains, URLs, ids and texts."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote

from classla_web.clean.recorded_texts import DIGESTS, RecordedTexts, digests_of
from classla_web.document import Document, Rejection
from classla_web.text.address import canonical_url, domain_of, public_url, with_parents, without_secrets
from classla_web.text.normalize import normalize

BLOCKED = Rejection("blocked", "it is on the block list")

BLOCKED_ROW = {"source_id": "", "url": "", "reason": BLOCKED.reason, "detail": BLOCKED.detail}  # among the rejects

Kind = Literal["domain", "url", "id", "text", "passage"]
Key = tuple[Kind, str]  # the value is the same for all spellings of one entry

QUOTES, SEPARATORS = "\"'“”„", ",;\t|"
NUMBERED_ID = re.compile(r"[^\W\d][\w.-]*\.\d+(?:~\d+)?")  # no top-level domain is a number
_LABEL = rf"[^\s.:/?#@*<>()\[\]=!%{QUOTES}{SEPARATORS}]+"
_DOMAIN = re.compile(rf"(?:https?://)?(?:\*?\.)?(?:{_LABEL}\.)*{_LABEL}\.?(?::\d+)?/?", re.IGNORECASE)
_URL = re.compile(rf"(?:[a-z][a-z0-9+]*://\S+|(?:{_LABEL}\.)+{_LABEL}(?::\d+)?(?:[/?#]\S*)?)", re.IGNORECASE)


class Entry(NamedTuple):
    kind: Kind
    value: str
    spelling: str  # reads back from a list as this entry
    beside: tuple["Entry", ...] = ()  # the other columns of its row in a table
    origin: str = ""  # the file and line of that row

    @property
    def key(self) -> Key:
        return self.kind, self.value

    def admits(self, url: str, domain: str) -> bool:
        """Whether a document has the domain and URL that stand beside this entry."""
        return all(
            canonical_url(url) == other.value if other.kind == "url" else other.value in with_parents(domain)
            for other in self.beside
            if other.kind != "id"
        )


def entry_of(kind: Kind, given: str) -> Entry | None:
    """None if `given` is not of this kind."""
    given = normalize(given)
    if kind in ("text", "passage"):
        return Entry(kind, given, f"{kind}:{given}") if DIGESTS.fullmatch(given) else None
    if kind == "id":
        given = without_secrets(given)
        return Entry(kind, given, f"id:{quote(given)}") if given else None
    if kind == "url":
        spelling = re.sub(rf"[\s{QUOTES}{SEPARATORS}]", lambda match: quote(match[0]), public_url(given))
        if not _URL.fullmatch(spelling) or not domain_of(given):
            return None
        return Entry(
            kind, canonical_url(given), spelling if "://" in spelling.partition("?")[0] else f"https://{spelling}"
        )
    if not _DOMAIN.fullmatch(given) or not (domain := domain_of(given.replace("*", ""))):
        return None
    if "." not in domain and "www." in given.lower():  # `www.bg` must not stand for all of .bg
        return None
    return Entry(kind, domain, domain if "." in domain and not NUMBERED_ID.fullmatch(domain) else f"*.{domain}")


def entry_of_text(text: str, is_whole: bool = True) -> Entry:
    """Knows a text by its content, and does not give it away. A text that is not whole is known within any other."""
    kind: Kind = "text" if is_whole else "passage"
    digests = digests_of(text)
    return Entry(kind, digests, f"{kind}:{digests}")


@dataclass(frozen=True)
class Blocklist:
    domains: frozenset[str]  # each with its subdomains
    urls: frozenset[str]
    ids: dict[str, list[Entry]]  # in the corpus or in the crawl
    files: dict[str, str]  # those ids as absolute paths, since a file's id is its path as it was typed
    texts: RecordedTexts
    digest: str | None
    taken_down: frozenset[Key]  # the URLs and ids that come from take-downs

    @classmethod
    def of(cls, given: Sequence[Entry], taken_down: Sequence[Entry] = ()) -> "Blocklist":
        entries, ids = [*given, *taken_down], defaultdict[str, list[Entry]](list)
        for entry in entries:
            if entry.kind == "id":
                ids[entry.value].append(entry)
        domains, urls = (frozenset(e.value for e in entries if e.kind == kind) for kind in ("domain", "url"))
        texts = RecordedTexts(
            dict.fromkeys((e.value, e.kind == "text") for e in entries if e.kind in ("text", "passage"))
        )
        keys = sorted({(entry.key, *(other.key for other in entry.beside)) for entry in entries})
        digest = hashlib.sha256(repr(keys).encode()).hexdigest() if keys else None
        named = frozenset(entry.key for entry in taken_down if entry.kind in ("url", "id"))
        return cls(domains, urls, dict(ids), {_absolute(each): each for each in ids}, texts, digest, named)

    def matches(self, url: str, domain: str, ids: Iterable[str] = ()) -> list[Key]:
        """`domain` is as `domain_of` gives it."""
        found = [entry.key for each in ids for entry in self.ids.get(each, ()) if entry.admits(url, domain)]
        if self.urls and (address := canonical_url(url)) in self.urls:
            found.append(("url", address))
        return found + [("domain", each) for each in with_parents(domain) if each in self.domains]

    def blocks(self, document: Document, *ids: str) -> list[Key]:
        """The entries that name its address, its id in the crawl, or one of these other ids."""
        if not (self.domains or self.urls or self.ids):
            return []
        url, domain, source_id = (str(document.attributes.get(name, "")) for name in ("url", "domain", "source_id"))
        file = self.files.get(_absolute(normalize(source_id)), "") if self.files and source_id else ""
        return self.matches(url, domain_of(url) or domain_of(domain), (*ids, normalize(source_id), file))

    def holds(self, document: Document) -> bool:
        """Whether its text is one of those recorded or a part of one, with next to nothing added."""
        return bool(self.texts and document.paragraphs) and self.texts.has_copy(document.text)

    def is_quoted_by(self, excerpt: str) -> bool:
        """Whether a short excerpt has the opening of a paragraph of a recorded text."""
        return bool(self.texts) and self.texts.are_quoted_by(excerpt)


def _absolute(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (it must not touch the disk)
