"""Paragraphs -> tokens -> tags and lemmas: what every tokeniser and annotator offers."""

from collections.abc import Iterable
from typing import Protocol

from classla_web.document import Annotation, Tokens


class Tokeniser(Protocol):
    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        """`paragraphs` are normalised and not empty. Their tokens, joined by their glue, give them back."""


class Annotator(Protocol):
    def annotate(self, tokens: Tokens) -> Annotation:
        """A sentence's analyses do not depend on the other sentences, nor on earlier calls."""
