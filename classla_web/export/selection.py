"""The filters of a subset."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from classla_web.errors import SettingsError
from classla_web.export.editing import Edits
from classla_web.formats.schema import CRAWL_DATE, DATE, DATES, SENSITIVE, TEXT, YEAR, Schema
from classla_web.formats.stored import Attributes, as_string
from classla_web.labels import GENRES, MIX, TOPICS
from classla_web.text.address import domain_of, tld_of, with_parents
from classla_web.text.dates import iso_date
from classla_web.text.normalize import normalize

Names = str | Sequence[str] | None  # each string may hold several, with commas between them

_KNOWN = {"genre": (*GENRES, MIX), "topic": (*TOPICS, MIX), "script": ("Cyrillic", "Latin")}
# The option, the attribute that it bounds, and 1 if from below.
_BOUNDS = (
    ("min_confidence", "genre_confidence", 1),
    ("min_topic_confidence", "topic_confidence", 1),
    ("max_generated", "generated", -1),
)
QUALITIES = ("good", "neargood", "short", "bad")
_iso_date = lru_cache(1 << 16)(iso_date)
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
    where: Mapping[str, str | int | Sequence[str | int]] | str | Sequence[str] | None  # or NAME=VALUE, NAME!=VALUE
    since: str | int | date | None  # a day, a month or a year
    until: str | int | date | None
    dated_by: Literal["date", "crawl_date"] | None  # by default its own date, or else that of its crawl
    quality: Names  # of the paragraphs to keep
    drop_sensitive: bool


class Source(Protocol):
    """What the filters are checked against."""

    @property
    def name(self) -> str: ...
    @property
    def fields(self) -> tuple[str, ...]: ...
    @property
    def labels(self) -> dict[str, list[str]]: ...
    @property
    def knows_paragraphs(self) -> bool: ...
    @property
    def schema_with_layers(self) -> Callable[[], Schema]: ...


class Texts(Protocol):
    @property
    def rows(self) -> list[Attributes]: ...
    def words(self, index: int) -> int: ...
    def is_emptied(self, index: int) -> bool: ...


class _Condition(NamedTuple):
    name: str
    values: frozenset[str]  # in lower case
    is_wanted: bool  # whether the attribute must have one of them, or none


@dataclass(frozen=True)
class Selection:
    labels: dict[str, set[str]]  # by attribute, in lower case
    domains: set[str]
    tlds: set[str]
    bounds: list[tuple[str, int, float]]
    lengths: range | None
    conditions: list[_Condition]
    period: tuple[str, str, list[str]] | None  # its first and last day, and the attributes to date a text by
    edits: Edits

    def attributes(self, fields: Sequence[str]) -> list[str]:
        """Of a source's fields, those that decide."""
        names = {*self.labels, *(name for name, *_ in (*self.bounds, *self.conditions)), *DATES * bool(self.period)}
        if self.domains or self.tlds:
            names.add("domain" if "domain" in fields else "url")
        return [name for name in fields if name in names]

    def indices(self, part: Texts) -> list[int]:
        rows = part.rows
        indices: Iterable[int] = range(len(rows))
        for name, labels in self.labels.items():
            indices = [index for index in indices if label_in(rows[index], name).lower() in labels]
        if self.domains:
            indices = [index for index in indices if not self.domains.isdisjoint(with_parents(domain_in(rows[index])))]
        if self.tlds:
            indices = [index for index in indices if tld_of(domain_in(rows[index])) in self.tlds]
        for name, sign, bound in self.bounds:
            indices = [
                index
                for index in indices
                if (value := rows[index].get(name)) is not None and sign * value >= sign * bound
            ]
        for name, values, is_wanted in self.conditions:
            indices = [index for index in indices if (_value(rows[index].get(name)) in values) == is_wanted]
        if self.period:
            first, last, names = self.period
            indices = [index for index in indices if _lies_within(rows[index], names, first, last)]
        if self.edits.drops_paragraphs:
            indices = [index for index in indices if not part.is_emptied(index)]
        return [index for index in indices if self.lengths is None or part.words(index) in self.lengths]


def label_in(row: Attributes, name: str) -> str:
    return str(row.get(name) or "").strip()


def domain_in(row: Attributes) -> str:
    return _domain_of(label_in(row, "domain")) or domain_of(label_in(row, "url"))


def _value(given: object) -> str:
    return normalize(as_string(given)).lower()


def _lies_within(row: Attributes, names: list[str], first: str, last: str) -> bool:
    """A text of which only the year is known lies in a period that holds that whole year."""
    day = next(filter(None, (_iso_date(label_in(row, name)) for name in names)), "")
    year = label_in(row, YEAR) if len(names) > 1 and not _iso_date(label_in(row, DATE)) else ""
    if len(year) == 4 and year.isdecimal() and not day.startswith(year):
        return first <= f"{year}-01-01" and f"{year}-12-31" <= last
    return first <= day <= last


def selection_of(filters: Filters, masks: bool, source: Source) -> Selection:
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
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
    if dotted := [tld for tld in tlds if "." in tld]:
        raise SettingsError(f"{dotted[0]!r} is more than a top-level domain. Give it to --domain.")
    return Selection(
        labels,
        set(domains),
        set(tlds),
        bounds,
        lengths if given.keys() & {"min_words", "max_words"} else None,
        _conditions(given["where"], source) if "where" in given else [],
        _period(given, source),
        _edits(given, masks, source),
    )


def _conditions(where: Mapping[str, Any] | str | Sequence[str], source: Source) -> list[_Condition]:
    if isinstance(where, Mapping):
        lists = {
            name: [given] if isinstance(given, str | int) else list(given) or [""] for name, given in where.items()
        }
        where = [f"{name}={value}" for name, values in lists.items() for value in values]
    values: dict[tuple[str, bool], set[str]] = {}
    fields = {field.lower(): field for field in source.fields if field != TEXT}
    for condition in [where] if isinstance(where, str) else where or [""]:
        if not (parts := re.fullmatch(r"\s*([^=!\s][^=!]*?)\s*(!?)==?\s*(\S.*)", condition)):
            raise SettingsError(f"{condition!r} is no condition. Write it like variety=sr, or variety!=sr.")
        if (name := fields.get(parts[1].lower())) is None:
            raise SettingsError(
                f"{source.name}: its texts have no {parts[1]!r}. They have {', '.join(fields.values())}."
            )
        # A value may have commas of its own, as topics do.
        values.setdefault((name, not parts[2]), set()).update(map(_value, [parts[3], *split_names(parts[3])]))
    return [_Condition(name, frozenset(each), is_wanted) for (name, is_wanted), each in values.items()]


def _period(given: dict[str, Any], source: Source) -> tuple[str, str, list[str]] | None:
    if not given.keys() & {"since", "until"}:
        if "dated_by" in given:
            raise SettingsError("dated_by chooses the date for since and until. Give one of those too.")
        return None
    names = [given["dated_by"].lower()] if "dated_by" in given else [DATE, CRAWL_DATE]
    if not set(names) <= {DATE, CRAWL_DATE}:
        raise SettingsError(f"dated_by cannot be {given['dated_by']!r}. Give {DATE} or {CRAWL_DATE}.")
    if set(names if "dated_by" in given else DATES).isdisjoint(source.fields):
        require(source, names[0])
    first, last = _day(given.get("since", 1000), "01-01"), _day(given.get("until", 9999), "12-31")
    if first > last:
        raise SettingsError("since is after until, so no text can pass. Swap or change them.")
    return first, last, names


def _day(given: object, default: str) -> str:
    """`default` completes a year or a month. Days are compared as strings, so any month may end on the 31st."""
    if partial := re.fullmatch(r"(\d{4})(?:[-/.](0?[1-9]|1[0-2]))?\.?", str(given).strip()):
        return f"{partial[1]}-{(partial[2] or default[:2]).zfill(2)}-{default[3:]}"
    if day := iso_date(given):
        return day
    raise SettingsError(f"{given!r} is no date, or can be read in two ways. Write it like 2020-03-04, 2020-03 or 2020.")


def _edits(given: dict[str, Any], masks: bool, source: Source) -> Edits:
    qualities = split_names(given.get("quality"))
    known = [*QUALITIES, *source.labels.get("quality", ())]
    edits = Edits(
        frozenset(_label(quality, "quality", known).lower() for quality in qualities),
        given.get("drop_sensitive", False),
        masks,
    )
    if edits.drops_paragraphs:
        has = source.schema_with_layers().paragraph_attributes if source.knows_paragraphs else ()
        for name in ["quality"] * bool(qualities) + [SENSITIVE] * edits.drops_sensitive:
            if name not in has:
                raise SettingsError(
                    f"{source.name}: its paragraphs have no {name!r}. Build a corpus from the crawl, and export that."
                )
    return edits


def require(source: Source, name: str) -> None:
    if name not in source.fields:
        raise SettingsError(f"{source.name}: its texts have no {name!r}. They have {', '.join(source.fields)}.")


def split_names(given: Names) -> list[str]:
    pieces = [
        piece.strip() for each in ([given] if isinstance(given, str) else given or ()) for piece in each.split(",")
    ]
    if given is not None and not any(pieces):  # such as an unset shell variable, which must not select everything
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


def _domain(given: str) -> str:
    from classla_web.clean.blocklist import entry_of  # its package is slow to import

    if (entry := entry_of("domain", given)) is None:
        raise SettingsError(f"{given!r} is not a domain. Write it like example.bg.")
    return entry.value
