"""What the writers share: the values of each column, running text, and the ids of sentences."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import add, attrgetter

import numpy as np

from classla_web.document import (
    FORM,
    MULTIWORD,
    NO_HEAD,
    NO_VALUE,
    Analysis,
    Annotation,
    Document,
    Indices,
    Labels,
    Tokens,
    attribute_of_each,
    numbered,
)
from classla_web.formats.schema import ID, Column, Schema
from classla_web.formats.tagsets import SUFFIX_BY, SUFFIX_BYTES
from classla_web.text.alphabets import to_latin

_MAX_CHARACTER_BYTES = 4
_WORDS = ("form", "lemma")  # the fields of an analysis that can be long


class ColumnValues:
    """An annotation's columns, with no value over `limit` bytes. Those with one value per analysis share their ids."""

    def __init__(self, annotation: Annotation, schema: Schema, limit: int) -> None:
        self._annotation, self._schema, self._limit = annotation, schema, limit

    def _per_analysis(self, source: str) -> Sequence[str]:
        if source == "lempos":
            suffixes = map(SUFFIX_BY[self._schema.suffix_source], self._per_analysis(self._schema.suffix_source))
            return list(map(add, self._per_analysis("lemma"), suffixes))
        if source == "latin":
            return cut_all(list(map(in_latin, self._per_analysis("form"))), self._limit)
        values = list(map(attrgetter(source), self._annotation.analyses))
        return cut_all(values, self._limit - SUFFIX_BYTES * (source == "lemma")) if source in _WORDS else values

    def __getitem__(self, column: Column) -> Labels:
        annotation, source = self._annotation, column.source
        if source in (*Analysis._fields, "lempos", "latin"):
            return Labels(self._per_analysis(source), annotation.analysis_ids)
        if source == "number":
            return token_numbers(annotation.tokens)
        if source == "head":
            return head_numbers(annotation)
        if source == "layer":
            values, ids = annotation.column(column.name)
            return Labels(cut_all(values, self._limit), ids)
        return Labels([*self._per_analysis(source.removeprefix("head_")), NO_VALUE], self._analyses_of_heads)

    @cached_property
    def _analyses_of_heads(self) -> Indices:
        """One past the last analysis for a token without a head."""
        annotation = self._annotation
        heads = _heads(annotation)
        indices = np.where(heads > 0, annotation.tokens.sentence_starts() + heads - 1, len(heads))
        return np.append(annotation.analysis_ids, len(annotation.analyses))[indices]


@lru_cache(1 << 15)
def in_latin(word: str) -> str:
    """A Latin letter may join an accent that its Cyrillic one cannot."""
    return unicodedata.normalize("NFC", to_latin(word))


def token_numbers(tokens: Tokens) -> Labels:
    """Per token: its number in its sentence, from 1."""
    offsets = np.arange(len(tokens.forms)) - tokens.sentence_starts()
    return Labels(list(map(str, range(1, offsets.max() + 2))), offsets)


def head_numbers(annotation: Annotation) -> Labels:
    heads = _heads(annotation)
    return Labels([NO_VALUE, *map(str, range(heads.max() + 1))], heads - NO_HEAD)


def _heads(annotation: Annotation) -> Indices:
    if annotation.heads is None:
        return np.full(len(annotation.analysis_ids), NO_HEAD)
    return annotation.heads.astype(np.intp, copy=False)


def glue_within_paragraphs(tokens: Tokens) -> Indices:
    """Per token: 1 if the next token of its paragraph follows without a space."""
    glued = tokens.glued.astype(np.intp)
    glued[tokens.sentence_ends[tokens.paragraph_ends - 1] - 1] = 0
    return glued


def running_texts(annotation: Annotation, ends: Indices) -> list[str]:
    """The text up to each of these numbers of tokens, with multiword tokens as they were written."""
    forms, glued = list(annotation.tokens.forms), annotation.tokens.glued.copy()
    if (multiword := annotation.spans.get(MULTIWORD)) and FORM in multiword.attributes:
        for start, end, form in zip(multiword.starts, multiword.ends, multiword.attributes[FORM], strict=True):
            forms[start:end], glued[start : end - 1] = [form, *[""] * (end - start - 1)], True
    glued[ends - 1] = False
    for mark, indices in (("\0", np.flatnonzero(glued)), ("\n", ends - 1)):  # no token holds either
        for index in indices.tolist():
            forms[index] += mark
    return " ".join([*forms, ""]).replace("\0 ", "").split("\n ")[:-1]


def sentence_ids(annotation: Annotation, paragraph_ids: Sequence[str]) -> list[str]:
    """A sentence that came without an id is numbered within its paragraph."""
    given = annotation.sentences.get(ID)
    if given and all(given):
        return given
    sizes = np.diff(annotation.tokens.paragraph_ends, prepend=0).tolist()
    made = [f"{own}.{number}" for own, size in zip(paragraph_ids, sizes, strict=True) for number in range(1, size + 1)]
    return [own or other for own, other in zip(given, made, strict=True)] if given else made


def paragraph_values(documents: Sequence[Document], names: Sequence[str]) -> tuple[list[tuple[str, ...]], Indices]:
    """The few combinations that these attributes have, and that of each paragraph."""
    paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
    columns = [attribute_of_each(paragraphs, name) for name in names]
    return numbered(list(zip(*columns, strict=True)) if names else [()] * len(paragraphs))


def cut_all(values: Sequence[str], limit: int) -> Sequence[str]:
    if max(map(len, values)) * _MAX_CHARACTER_BYTES <= limit:
        return values
    return [cut(value, limit) for value in values]


def cut(value: str, limit: int) -> str:
    """Cut to `limit` bytes between characters. Outer spaces go, as Manatee would drop them anyway."""
    return value.encode()[:limit].decode(errors="ignore").strip(" ")
