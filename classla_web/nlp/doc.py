"""What a pipeline gives: a `Doc` of `Token`s, which are plain values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Self, overload


class Token(NamedTuple):
    """The fields of a `Word`, and its position. The words of a multiword token share that token's offsets."""

    form: str
    lemma: str
    xpos: str
    upos: str
    feats: str
    head: int | None  # the `id` of its head; 0 for the root
    deprel: str | None
    entity: str | None  # such as B-PER, I-PER or O
    id: int  # its number in the sentence, from 1
    sentence: int  # the index of its sentence in `Doc.sentences`
    start: int  # character offsets into `Doc.text`
    end: int
    space_after: bool


class Entity(NamedTuple):
    text: str
    type: str
    start: int
    end: int


@dataclass(slots=True)
class _Text(Sequence[Token]):
    text: str
    tokens: list[Token]

    def __len__(self) -> int:
        return len(self.tokens)

    def __iter__(self) -> Iterator[Token]:
        return iter(self.tokens)

    @overload
    def __getitem__(self, index: int) -> Token: ...
    @overload
    def __getitem__(self, index: slice) -> list[Token]: ...
    def __getitem__(self, index: int | slice) -> Token | list[Token]:
        return self.tokens[index]


class Sentence(_Text):
    """A sequence of tokens, whose offsets are those in the whole text."""

    __slots__ = ()

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end


class Doc(_Text):
    """A text as it was given, and the sequence of its tokens."""

    __slots__ = ()

    @property
    def sentences(self) -> list[Sentence]:
        groups = (list(tokens) for _, tokens in groupby(self.tokens, attrgetter("sentence")))
        return [Sentence(self.text[tokens[0].start : tokens[-1].end], tokens) for tokens in groups]

    @property
    def entities(self) -> list[Entity]:
        """The named entities, if the pipeline has that layer."""
        found: list[Entity] = []
        for token in self.tokens:
            if token.entity and token.entity != "O":
                start = found.pop().start if token.entity[0] == "I" else token.start
                found.append(Entity(self.text[start : token.end], token.entity[2:], start, token.end))
        return found

    def to_json(self) -> dict[str, Any]:
        """For `json.dumps`. `from_json` gives it back."""
        return {"text": self.text, "tokens": [token._asdict() for token in self.tokens]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["text"], [Token(**token) for token in stored["tokens"]])
