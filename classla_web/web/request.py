"""What a URL asks for, and the URLs that lead on from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from classla_web.errors import SettingsError
from classla_web.search.tables import TABLE_FORMATS

FORMATS = (*TABLE_FORMATS, "json")  # beside the page itself
TEXT_FILTERS = ("genre", "topic", "year", "batch", "variety", "script", "domain")
HIT_FILTERS = ("having", "near", "within")  # they lead from a row of a table to its lines

MAX_PAGE_ROWS = 1_000
MAX_DOWNLOAD_ROWS = 100_000
MAX_CHARACTERS = 4_000  # of a parameter


@dataclass(frozen=True)
class ViewRequest:
    corpora: Mapping[str, Path]  # all that are served
    corpus: str = ""  # none for the list of them
    view: str = ""  # none for a corpus's first page
    format: str = ""  # none for a page
    parameters: tuple[tuple[str, str], ...] = ()
    depth: int = 0  # of a path that names no corpus

    @property
    def folder(self) -> Path:
        return self.corpora[self.corpus]

    @property
    def root(self) -> str:
        return "../" * (1 if self.corpus else self.depth) or "./"

    @property
    def max_rows(self) -> int:
        return MAX_DOWNLOAD_ROWS if self.format else MAX_PAGE_ROWS

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        """An empty field of a form counts as not given."""
        values: dict[str, list[str]] = {}
        for name, value in dict.fromkeys(self.parameters):
            if value.strip():
                values.setdefault(name, []).append(value)
        return values

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def text(self, name: str, default: str = "") -> str:
        return self.all(name)[-1].strip() if self.all(name) else default

    def number(self, name: str, default: int, least: int = 0, most: int = 10**15) -> int:
        given = self.text(name, str(default))
        if not (given.isdecimal() and len(given) < 20 and least <= int(given) <= most):
            raise SettingsError(f"{name} cannot be {given[:80]!r}. Give a whole number from {least} to {most:,}.")
        return int(given)

    def limit(self, default: int) -> int:
        return self.number("limit", default, 1, self.max_rows)

    def choice(self, name: str, options: Iterable[str]) -> Any:
        """None if it is not given."""
        if (given := self.text(name).lower()) and given not in options:
            raise SettingsError(f"{name} cannot be {given[:80]!r}. Give one of {', '.join(options)}.")
        return given or None

    def text_filters(self) -> dict[str, Any]:
        """As the Python API takes them."""
        given: dict[str, Any] = {name: values for name in TEXT_FILTERS if (values := self.all(name))}
        return {"where": {"variety": given.pop("variety")}, **given} if "variety" in given else given

    def hit_filters(self) -> dict[str, Any]:
        pairs = [each.partition("=") for each in self.all("having")]
        if not all(sign for _, sign, _ in pairs):
            raise SettingsError("Write having as NAME=VALUE, such as genre=News.")
        filters = self.text_filters() | {"having": {name: value for name, _, value in pairs}}
        if len(filters["having"]) < len(pairs):
            raise SettingsError("having gives two values for one name, so no hit can pass. Remove one.")
        if near := self.text("near"):
            sides = self.text("within", "5").split(",")
            if len(sides) > 2 or not all(side.isdecimal() and len(side) < 9 for side in sides):
                raise SettingsError("Write within as a number of tokens, or as LEFT,RIGHT.")
            filters |= {"near": near, "within_tokens": (int(sides[0]), int(sides[-1]))}
        return filters

    def link(self, view: str, keep: Sequence[str] = (), **changes: Any) -> str:
        """To a view of this corpus, with the parameters named in `keep`. A change to None removes one."""
        given = {name: self._values[name] for name in keep if name in self._values} | changes
        lists = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
        query = urlencode([(name, value) for name, values in lists.items() for value in values if value], safe=",:")
        return f"{view}?{query}" if query else view or "./"

    def changed(self, suffix: str = "", **changes: Any) -> str:
        """This view, from its first row."""
        keep = [name for name, _ in self.parameters if name != "offset"]
        return self.link(self.view + suffix, keep, **changes)

    def without(self, name: str, value: str) -> str:
        others = {name: [each for each in self.all(name) if each != value]}
        return self.changed("", **others, **({"within": None} if name == "near" else {}))

    def lines(self, query: str, **changes: Any) -> str:
        """The concordance of a query, in the texts that are chosen here."""
        return self.link("concordance", ("q", *TEXT_FILTERS), q=query, **changes)
