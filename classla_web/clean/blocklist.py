"""What must stay out of a corpus: domains, URLs, ids and texts."""

import hashlib
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import quote

from classla_web.document import Document, Rejection
from classla_web.text.address import canonical_url, domain_of, public_url, with_parents, without_secrets
from classla_web.text.alphabets import to_latin
from classla_web.text.normalize import normalize

BLOCKED = Rejection("blocked", "it is on the block list")

Kind = Literal["domain", "url", "id", "text", "passage"]
Key = tuple[Kind, str]  # the value is the same for all spellings of one entry

QUOTES, SEPARATORS = "\"'“”„", ",;\t|"
NUMBERED_ID = re.compile(r"[^\W\d][\w.-]*\.\d+(?:~\d+)?")  # no top-level domain is a number
_LABEL = rf"[^\s.:/?#@*<>()\[\]=!%{QUOTES}{SEPARATORS}]+"
_DOMAIN = re.compile(rf"(?:https?://)?(?:\*?\.)?(?:{_LABEL}\.)*{_LABEL}\.?(?::\d+)?/?", re.IGNORECASE)
_URL = re.compile(rf"(?:[a-z][a-z0-9+]*://\S+|(?:{_LABEL}\.)+{_LABEL}(?::\d+)?(?:[/?#]\S*)?)", re.IGNORECASE)

# A text is recorded as a digest of all its letters and digits, then one per paragraph. A paragraph's begins with
# a digest of its opening, by which a teaser is known. Stored lists hold these, so none of it may ever change.
_DIGEST_BYTES, _OPENING_BYTES, _OPENING_CHARS = 9, 4, 40
_DIGESTS = re.compile(r"(?:[A-Za-z0-9_-]{12}){2,}")
_NO_LETTERS = re.compile(r"[\W_]+")
# What a copy may add, such as a byline. With more it is a text of its own, as it is when duplicates are sought.
_ADDED_SHARE, _ADDED_CHARS, _MOST_ADDED_SHARE = 0.06, 50, 0.2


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
        return Entry(kind, given, f"{kind}:{given}") if _DIGESTS.fullmatch(given) else None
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
    paragraphs = _folded_paragraphs(text)
    digests = _digest("".join(paragraphs)) + b"".join(dict.fromkeys(map(_paragraph_digest, paragraphs)))
    kind: Kind = "text" if is_whole else "passage"
    value = urlsafe_b64encode(digests).decode()
    return Entry(kind, value, f"{kind}:{value}")


def _folded(text: str) -> str:
    """What stays the same through changes of spacing, punctuation, letter case and Serbian script."""
    return _NO_LETTERS.sub("", to_latin(without_secrets(text).lower()))


def _folded_paragraphs(text: str) -> list[str]:
    return list(filter(None, map(_folded, text.split("\n")))) or ["".join(text.split())]


def _digest(letters: str, size: int = _DIGEST_BYTES) -> bytes:
    return hashlib.blake2b(letters.encode(errors="replace"), digest_size=size).digest()


def _paragraph_digest(letters: str) -> bytes:
    return _digest(letters[:_OPENING_CHARS], _OPENING_BYTES) + _digest(letters, _DIGEST_BYTES - _OPENING_BYTES)


def _split(digests: bytes) -> list[bytes]:
    return [digests[start : start + _DIGEST_BYTES] for start in range(0, len(digests), _DIGEST_BYTES)]


@dataclass(frozen=True)
class Blocklist:
    domains: frozenset[str]  # each with its subdomains
    urls: frozenset[str]
    ids: dict[str, list[Entry]]  # in the corpus or in the crawl
    whole_texts: frozenset[bytes]
    # The paragraphs of each text and whether it is whole, under the paragraph that the fewest earlier ones have.
    paragraphs: dict[bytes, list[tuple[bytes, bool]]]
    digest: str | None

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Blocklist":
        ids: dict[str, list[Entry]] = defaultdict(list)
        paragraphs: dict[bytes, list[tuple[bytes, bool]]] = defaultdict(list)
        whole_texts = set()
        for entry in entries:
            if entry.kind == "id":
                ids[entry.value].append(entry)
            elif entry.kind in ("text", "passage"):
                whole, *own = _split(urlsafe_b64decode(entry.value))
                whole_texts.add(whole)
                rarest = min(own, key=lambda digest: len(paragraphs.get(digest, ())))
                paragraphs[rarest].append((b"".join(own), entry.kind == "text"))
        domains, urls = (frozenset(e.value for e in entries if e.kind == kind) for kind in ("domain", "url"))
        keys = sorted({(entry.key, *(other.key for other in entry.beside)) for entry in entries})
        digest = hashlib.sha256(repr(keys).encode()).hexdigest() if keys else None
        return cls(domains, urls, dict(ids), frozenset(whole_texts), dict(paragraphs), digest)

    def matches(self, url: str, domain: str, ids: Iterable[str] = ()) -> list[Key]:
        """`domain` is as `domain_of` gives it."""
        found = [entry.key for each in ids for entry in self.ids.get(each, ()) if entry.admits(url, domain)]
        if self.urls and (address := canonical_url(url)) in self.urls:
            found.append(("url", address))
        return found + [("domain", each) for each in with_parents(domain) if each in self.domains]

    def blocks(self, document: Document, text_id: str) -> bool:
        """By its address or id."""
        if not (self.domains or self.urls or self.ids):
            return False
        url, domain, source_id = (str(document.attributes.get(name, "")) for name in ("url", "domain", "source_id"))
        return bool(self.matches(url, domain_of(url) or domain_of(domain), (text_id, normalize(source_id))))

    def holds(self, document: Document) -> bool:
        """Whether a cleaned text is one of those recorded, or has all paragraphs of one and adds next to nothing."""
        if not self.whole_texts or not document.paragraphs:
            return False
        paragraphs = _folded_paragraphs(document.text)
        if _digest("".join(paragraphs)) in self.whole_texts:
            return True
        sizes = {_paragraph_digest(paragraph): len(paragraph) for paragraph in paragraphs}
        size = sum(sizes.values())
        allowed = max(_ADDED_SHARE * size, min(_ADDED_CHARS, _MOST_ADDED_SHARE * size))
        for digests, is_whole in (recorded for digest in sizes for recorded in self.paragraphs.get(digest, ())):
            shared = [sizes.get(digest, 0) for digest in _split(digests)]
            if all(shared) and (not is_whole or size - sum(shared) <= allowed):
                return True
        return False

    def is_quoted_by(self, excerpt: str) -> bool:
        """Whether a short excerpt has the opening of a paragraph of a recorded text."""
        letters = _folded(excerpt) if self.paragraphs else ""
        openings = [letters[start : start + _OPENING_CHARS] for start in range(len(letters) - _OPENING_CHARS + 1)]
        return any(_digest(opening, _OPENING_BYTES) in self._openings for opening in openings)

    @cached_property
    def _openings(self) -> set[bytes]:
        texts = (digests for recorded in self.paragraphs.values() for digests, _ in recorded)
        return {digest[:_OPENING_BYTES] for digests in texts for digest in _split(digests)}
