"""The filters of a subset."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypedDict

from classla_web.clean.blocklist import Blocklist, Entry, entry_of
from classla_web.errors import SettingsError
from classla_web.export.parts import Part
from classla_web.export.sources import Source
from classla_web.formats.stored import Attributes
from classla_web.labels import GENRES, MIX, TOPICS
from classla_web.text.address import domain_of, tld_of

Names = str | Sequence[str] | None  # each string may hold several, with commas between them

_KNOWN = {"genre": (*GENRES, MIX), "topic": (*TOPICS, MIX), "script": ("Cyrillic", "Latin")}
# The option, the attribute that it bounds, and 1 if from below.
_BOUNDS = (
    ("min_confidence", "genre_confidence", 1),
    ("min_topic_confidence", "topic_confidence", 1),
    ("max_generated", "generated", -1),
)
_domain_of = lru_cache(1 << 16)(domain_of)


class Filters(TypedDict, total=False):
    """A text must pass all that are given."""

    genre: Names
    topic: Names
    script: Names
    domain: Names  # each with its subdomains
    tld: Names
    min_words: int | None
    max_words: int | None
    min_confidence: float | None  # of the genre
    min_topic_confidence: float | None
    max_generated: float | None


@dataclass(frozen=True)
class Selection:
    labels: dict[str, set[str]]  # by attribute, in lower case
    domains: Blocklist | None
    tlds: set[str]
    bounds: list[tuple[str, int, float]]
    lengths: range | None

    def places(self, part: Part) -> list[int]:
        rows = part.rows
        places: Iterable[int] = range(len(rows))
        for name, labels in self.labels.items():
            places = [place for place in places if label_in(rows[place], name).lower() in labels]
        if self.domains:
            places = [place for place in places if self.domains.matches("", domain_in(rows[place]))]
        if self.tlds:
            places = [place for place in places if tld_of(domain_in(rows[place])) in self.tlds]
        for name, sign, bound in self.bounds:
            places = [
                place
                for place in places
                if (value := rows[place].get(name)) is not None and sign * value >= sign * bound
            ]
        return [place for place in places if self.lengths is None or part.words(place) in self.lengths]


def label_in(row: Attributes, name: str) -> str:
    return str(row.get(name) or "").strip()


def domain_in(row: Attributes) -> str:
    return _domain_of(label_in(row, "domain")) or domain_of(label_in(row, "url"))


def selection_of(filters: Filters, source: Source) -> Selection:
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    if unknown := given.keys() - Filters.__annotations__:
        raise SettingsError(f"Unknown filter {min(unknown)!r}. Use {', '.join(Filters.__annotations__)}.")
    labels, bounds = {}, []
    for name, usual in _KNOWN.items():
        if pieces := split_names(given.get(name)):
            require(source, name)
            known = [*usual, *source.labels.get(name, ())]
            labels[name] = {_label(piece, name, known).lower() for piece in pieces}
    for option, name, sign in _BOUNDS:
        if option in given:
            if not 0 <= given[option] <= 1:
                raise SettingsError(f"{option} cannot be {given[option]}. Give a number from 0 to 1.")
            require(source, name)
            bounds.append((name, sign, given[option]))
    lengths = range(given.get("min_words", 0), given.get("max_words", sys.maxsize - 1) + 1)
    if not lengths:
        raise SettingsError("min_words is above max_words, so no text can pass. Swap or change them.")
    domains, tlds = (list(map(_domain, split_names(given.get(name)))) for name in ("domain", "tld"))
    if (domains or tlds) and "url" not in source.fields:
        require(source, "domain")
    if dotted := [tld.value for tld in tlds if "." in tld.value]:
        raise SettingsError(f"{dotted[0]!r} is more than a top-level domain. Give it to --domain.")
    return Selection(
        labels,
        Blocklist.of(domains) if domains else None,
        {tld.value for tld in tlds},
        bounds,
        lengths if given.keys() & {"min_words", "max_words"} else None,
    )


def require(source: Source, name: str) -> None:
    if name not in source.fields:
        raise SettingsError(f"{source.name}: its texts have no {name!r}. They have {', '.join(source.fields)}.")


def split_names(given: Names) -> list[str]:
    pieces = [
        piece.strip() for each in ([given] if isinstance(given, str) else given or ()) for piece in each.split(",")
    ]
    if pieces and not any(pieces):  # such as an unset shell variable, which must not select everything
        raise SettingsError("A filter is empty. Give it a value, or leave it out.")
    return list(filter(None, pieces))


def _label(given: str, name: str, known: Sequence[str]) -> str:
    """A label answers to its whole name, and to each part of it between commas, slashes and `and`."""
    for between_parts in ("$", "[,/]", "[,/]| and "):
        for label in known:
            if _plain(given) in filter(None, map(_plain, re.split(between_parts, label))):
                return label
    raise SettingsError(f"Unknown {name} {given!r}. Choose from: {'; '.join(dict.fromkeys(known))}.")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _domain(given: str) -> Entry:
    if (entry := entry_of("domain", given)) is None:
        raise SettingsError(f"{given!r} is not a domain. Write it like example.bg.")
    return entry
