"""What came in, what was dropped and what a corpus holds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass
class Counts:
    documents: int = 0  # in the input: always the texts plus the rejected
    texts: int = 0
    paragraphs: int = 0
    sentences: int = 0
    tokens: int = 0
    rejected: Counter[str] = field(default_factory=Counter)  # documents, by reason
    foreign_paragraphs: Counter[str] = field(default_factory=Counter)  # dropped, by language
    qualities: Counter[str] = field(default_factory=Counter)  # kept paragraphs
    genres: Counter[str] = field(default_factory=Counter)
    topics: Counter[str] = field(default_factory=Counter)

    def add(self, other: Self) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def to_json(self) -> dict[str, Any]:
        return {
            name: dict(value.most_common()) if isinstance(value, Counter) else value
            for name, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        counts = cls()
        for name, value in stored.items():
            setattr(counts, name, Counter(value) if isinstance(value, dict) else value)
        return counts
