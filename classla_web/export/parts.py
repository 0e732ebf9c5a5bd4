"""A part is a run of texts that one worker handles. Its methods take the places of texts within it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from classla_web.corpus.corpus import Corpus
from classla_web.document import Annotation, Document
from classla_web.formats.catalogue import Listing
from classla_web.formats.schema import ID, NUMERIC_FIELDS
from classla_web.formats.stored import Attributes, StoredTexts


class Part(Protocol):
    left_out: set[str]  # what its texts had, and the format that they were written in cannot hold

    @property
    def rows(self) -> list[Attributes]:
        """Each text's attributes. They include an id."""

    def words(self, place: int) -> int: ...

    def text(self, place: int) -> str: ...

    def annotated(self, places: Sequence[int]) -> tuple[list[Document], Annotation]: ...

    def verbatim(self, format_name: str) -> list[bytes] | None:
        """Each text, if it is stored just as we would write it in this format."""


@dataclass
class Shard:
    corpus: Corpus
    number: int

    def __post_init__(self) -> None:
        self.left_out: set[str] = set()
        self._opened: dict[str, StoredTexts] = {}

    @cached_property
    def _listings(self) -> list[Listing]:
        return self.corpus.listings(self.number)

    @cached_property
    def rows(self) -> list[Attributes]:
        return [listing.attributes for listing in self._listings]

    def words(self, place: int) -> int:
        return self._listings[place].words

    def text(self, place: int) -> str:
        return self._stored(self.corpus.formats[0]).plain(place)

    def annotated(self, places: Sequence[int]) -> tuple[list[Document], Annotation]:
        return self._stored(self.corpus.fullest_format).annotated(places)

    def verbatim(self, format_name: str) -> list[bytes] | None:
        return self._stored(format_name).texts if format_name in self.corpus.formats else None

    def _stored(self, format_name: str) -> StoredTexts:
        if format_name not in self._opened:
            self._opened[format_name] = self.corpus.stored(format_name, self.number, len(self._listings))
        return self._opened[format_name]


@dataclass
class FilePart:
    """Others escape and order things in their own ways, so their texts are always written anew."""

    stored: StoredTexts
    number: int
    left_out: set[str] = field(default_factory=set)

    @cached_property
    def rows(self) -> list[Attributes]:
        rows = self.stored.attributes()
        for place, row in enumerate(rows, 1):
            if row.get(ID) in (None, ""):
                row[ID] = f"text.{self.number + 1}.{place}"
            for name in row.keys() & NUMERIC_FIELDS:
                row[name] = _number(row[name])
        return rows

    def words(self, place: int) -> int:
        return len(self.text(place).split())

    def text(self, place: int) -> str:
        return self.stored.plain(place)

    def annotated(self, places: Sequence[int]) -> tuple[list[Document], Annotation]:
        return self.stored.annotated(places)

    def verbatim(self, format_name: str) -> None:
        return None


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
