"""What came in, what was dropped and what a corpus holds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from classla_web.run.tally import Tally


@dataclass
class Counts:
    documents: int = 0  # in the input: always the texts plus the rejected
    texts: int = 0
    paragraphs: int = 0
    sentences: int = 0
    tokens: int = 0
    repeated_paragraphs: int = 0  # dropped
    rejected: Counter[str] = field(default_factory=Counter)  # documents, by reason
    foreign_paragraphs: Counter[str] = field(default_factory=Counter)  # dropped, by language
    qualities: Counter[str] = field(default_factory=Counter)  # kept paragraphs
    genres: Counter[str] = field(default_factory=Counter)
    topics: Counter[str] = field(default_factory=Counter)

    def to_json(self) -> dict[str, Any]:
        return {
            name: dict(sorted(value.items(), key=lambda item: (-item[1], item[0])))
            if isinstance(value, Counter)
            else value
            for name, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        counts = cls()
        for name in vars(counts).keys() & stored.keys():
            setattr(counts, name, type(getattr(counts, name))(stored[name]))
        return counts

    @classmethod
    def from_tally(cls, tally: Tally) -> Self:
        return cls.from_json({**tally.totals, **tally.tables})
