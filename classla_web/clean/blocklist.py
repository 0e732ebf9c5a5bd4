"""Domains, URLs and ids that must stay out of a corpus, and the files that list them."""

import csv
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, NoReturn
from urllib.parse import quote, unquote

from classla_web.document import Document, Rejection
from classla_web.read.lines import Line, lines_of
from classla_web.text.address import canonical_url, domain_of
from classla_web.text.normalize import normalize

BLOCKED = Rejection("blocked", "it is on the block list")

Kind = Literal["domain", "url", "id"]
Key = tuple[Kind, str]  # the value is the same for all spellings of one entry

_QUOTES, _SEPARATORS = "\"'“”„", ",;\t|"
_LABEL = rf"[^\s.:/?#@*<>()\[\]=!%{_QUOTES}{_SEPARATORS}]+"
_DOMAIN = re.compile(rf"(?:https?://)?(?:\*?\.)?(?:{_LABEL}\.)*{_LABEL}\.?(?::\d+)?/?", re.IGNORECASE)
_URL = re.compile(rf"(?:[a-z][a-z0-9+]*://\S+|(?:{_LABEL}\.)+{_LABEL}(?::\d+)?(?:[/?]\S*)?)", re.IGNORECASE)
_NUMBERED_ID = re.compile(r"[^\W\d][\w.-]*\.\d+")  # no top-level domain is a number
_COMMENT = re.compile(r"(?:^|\s)#.*|^```.*")
# In a table, a row's most exact column counts.
_COLUMNS: dict[str, Kind] = {"url": "url", "id": "id", "domain": "domain"}


class Entry(NamedTuple):
    kind: Kind
    value: str
    spelling: str  # reads back from a list as this entry

    @property
    def key(self) -> Key:
        return self.kind, self.value


def entry_of(kind: Kind, given: str) -> Entry | None:
    """None if `given` is not of this kind."""
    given = normalize(given)
    if kind == "id":
        return Entry(kind, given, f"id:{quote(given)}") if given else None
    if kind == "url":
        spelling = re.sub(rf"[\s{_QUOTES}{_SEPARATORS}]", lambda match: quote(match[0]), given)
        if not _URL.fullmatch(spelling) or not domain_of(given):
            return None
        return Entry(
            kind, canonical_url(given), spelling if "://" in spelling.partition("?")[0] else f"https://{spelling}"
        )
    if not _DOMAIN.fullmatch(given) or not (domain := domain_of(given.replace("*", ""))):
        return None
    if "." not in domain and "www." in given.lower():  # `www.bg` must not stand for all of .bg
        return None
    return Entry(kind, domain, domain if "." in domain and not _NUMBERED_ID.fullmatch(domain) else f"*.{domain}")


@dataclass(frozen=True)
class Blocklist:
    domains: frozenset[str]  # each with its subdomains
    urls: frozenset[str]
    ids: frozenset[str]  # in the corpus or in the crawl

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Blocklist":
        return cls(*(frozenset(e.value for e in entries if e.kind == kind) for kind in ("domain", "url", "id")))

    @property
    def digest(self) -> str | None:
        kinds = [sorted(values) for values in (self.domains, self.urls, self.ids)]
        return hashlib.sha256(repr(kinds).encode()).hexdigest() if any(kinds) else None

    def matches(self, url: str, domain: str, ids: Iterable[str] = ()) -> list[Key]:
        """`domain` is as `domain_of` gives it."""
        found: list[Key] = [("id", each) for each in self.ids.intersection(ids)]
        if self.urls and (address := canonical_url(url)) in self.urls:
            found.append(("url", address))
        while domain:
            if domain in self.domains:
                found.append(("domain", domain))
            domain = domain.partition(".")[2]
        return found

    def blocks(self, document: Document, text_id: str) -> bool:
        if not (self.domains or self.urls or self.ids):
            return False
        url, domain, source_id = (str(document.attributes.get(name, "")) for name in ("url", "domain", "source_id"))
        return bool(self.matches(url, domain_of(url) or domain_of(domain), (text_id, normalize(source_id))))


def read_entries(paths: Iterable[str | PathLike[str]]) -> list[Entry]:
    """A list has an entry per line, or is a table whose header names a column url, id or domain."""
    return [entry for path in paths for entry in _entries(list(lines_of(Path(path))))]


def _entries(lines: list[Line]) -> Iterator[Entry]:
    for place, line in enumerate(lines):
        if header := _header(line.text):
            # What stands above the header is a title, unless it is an entry.
            yield from filter(None, (_guessed(_bare(above.text)) for above in lines[:place]))
            yield from _table_entries(lines[place + 1 :], *header)
            return
    for line in lines:
        if given := _bare(line.text):
            yield _guessed(given) or _refuse(
                line,
                given,
                "domain, URL or id",
                "Write one per line, start a comment with #, or head the column domain",
            )


def _bare(line: str) -> str:
    return _COMMENT.sub("", normalize(line)).strip(f" {_SEPARATORS}{_QUOTES}")


def _guessed(given: str) -> Entry | None:
    if given.lower().startswith("id:"):
        return entry_of("id", unquote(given[len("id:") :]))
    if _NUMBERED_ID.fullmatch(given):
        return entry_of("id", given)
    if " " in given or not re.search(r"\..|://", given):
        return None
    return entry_of("url" if re.search("[/?]", given) else "domain", given)


def _header(line: str) -> tuple[str, list[tuple[Kind, int]]] | None:
    """The separator, and the place of each column that we read."""
    separator = max(_SEPARATORS, key=line.count)
    cells = _cells(line, separator)
    names = [cell.lower().removesuffix("s") for cell in cells]
    columns = [(kind, names.index(name)) for name, kind in _COLUMNS.items() if name in names]
    return (separator, columns) if columns and not cells[0].startswith("#") and not any(map(_guessed, cells)) else None


def _cells(line: str, separator: str) -> list[str]:
    return [normalize(cell) for cell in next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))]


def _rows(lines: list[Line], separator: str) -> Iterator[tuple[Line, list[str]]]:
    """Each row with its first line. Being strict keeps an open quote from swallowing the rows after it."""
    reader = csv.reader(
        (line.text.rstrip(" ") + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    place = 0
    try:
        for cells in reader:
            yield lines[place], list(map(normalize, cells))
            place = reader.line_num
    except csv.Error as error:
        raise lines[place].error(f"the row is not CSV ({error}). Check its quotes.") from error


def _table_entries(rows: list[Line], separator: str, columns: list[tuple[Kind, int]]) -> Iterator[Entry]:
    for line, cells in _rows([row for row in rows if _bare(row.text) or '"' in row.text], separator):
        if not any(cells) or _header(line.text):
            continue
        given = [(kind, cells[place]) for kind, place in columns if place < len(cells) and cells[place]]
        if not given:
            raise line.error("the row has no domain, URL or id. Fill it in, or remove the row.")
        kind, value = given[0]
        entry = entry_of(kind, value) if kind == "id" or "." in value else None
        yield entry or _refuse(line, value, kind, "Correct it, or move it to its own column")


def _refuse(line: Line, given: str, wanted: str, remedy: str) -> NoReturn:
    raise line.error(f"{given[:80]!r} is not one {wanted}. {remedy}.")
