"""What the readers share: tab-separated lines as arrays, and putting their tokens into documents."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.document import (
    NO_HEAD,
    NO_VALUE,
    Analysis,
    Annotation,
    Document,
    Indices,
    Labels,
    Paragraph,
    Spans,
    Tokens,
)
from classla_web.formats.columns import running_texts
from classla_web.formats.packed import Packed, concatenated, distinct, ranges
from classla_web.text.normalize import normalize

_USUAL_ENTITY = re.compile(r"o|(?:[bisuel]-)?(?:per|deriv-per|loc|org|misc)", re.IGNORECASE)
_TAB, _LINE_FEED = b"\t\n"


class Malformed(ValueError):
    def __init__(self, problem_and_remedy: str, line: int = 0) -> None:
        super().__init__(problem_and_remedy)
        self.line = int(line)  # within the bytes that were read, from 0


class Lines:
    """Where the lines of `data` and their cells lie. `rows` are numbers of lines, in ascending order."""

    def __init__(self, data: bytes) -> None:
        self.bytes = np.frombuffer(data, np.uint8)
        self.separators = np.flatnonzero(self.bytes <= _LINE_FEED)
        kinds = self.bytes.take(self.separators)
        if kinds.min(initial=_TAB) < _TAB:
            self.separators, kinds = self.separators[kinds >= _TAB], kinds[kinds >= _TAB]
        self.last_separators = np.flatnonzero(kinds == _LINE_FEED)
        self.ends = self.separators.take(self.last_separators)
        self.starts = np.concatenate(([0], self.ends + 1))[:-1]
        self.tabs = np.diff(self.last_separators, prepend=-1) - 1

    def joined(self, rows: Indices) -> bytes:
        """Each line with its line feed."""
        return concatenated(self.slices(self.starts[rows], self.ends[rows] + 1))

    def cells(self, rows: Indices, first: int, last: int | None = None) -> Labels:
        """Of each line one cell, or several with their tabs."""
        values, ids = self.distinct(*self.extents(rows, first, last))
        return Labels(b"\n".join(values).decode().split("\n") if values else [], ids)

    def extents(self, rows: Indices, first: int, last: int | None = None) -> tuple[Indices, Indices]:
        """Where those cells start and end."""
        after = (self.last_separators - self.tabs).take(rows)  # the separator after the first cell
        starts = self.separators.take(after + (first - 1)) + 1 if first else self.starts.take(rows)
        return starts, self.separators.take(after + (first if last is None else last))

    def slices(self, starts: Indices, ends: Indices) -> Packed:
        """These ranges of bytes, which are in ascending order and do not overlap."""
        return ranges(self.bytes, starts, ends)

    def distinct(self, starts: Indices, ends: Indices) -> tuple[list[bytes], Indices]:
        """The distinct values of these ranges, and each range's index among them."""
        return distinct(self.slices(starts, ends))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Tokens make many objects and no cycles. Python would spend a quarter of the time looking for some."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def with_line_feeds(text: bytes) -> bytes:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    return text if text.endswith(b"\n") or not text else text + b"\n"


def cleaned(values: Sequence[str], empty: str = NO_VALUE) -> list[str]:
    """The writers count on values that are normalised, which others' files do not promise."""
    spaced = " ".join(values if empty else filter(None, values))
    return list(values) if spaced and normalize(spaced) == spaced else [normalize(value) or empty for value in values]


def fields_of(rows: Sequence[str], width: int, are_clean: bool = False) -> list[list[str]]:
    """The columns of rows that each have `width` values."""
    values = "\t".join(rows).split("\t") if rows else []
    values = values if are_clean else cleaned(values)
    return [values[index::width] for index in range(width)]


def standard_entity(label: str) -> str:
    """An entity's type or tag. Some corpora, such as hr500k and ssj500k, have the usual types in lower case."""
    return label.upper() if _USUAL_ENTITY.fullmatch(label) else label


def analyses_of(*fields: Sequence[str]) -> list[Analysis]:
    return list(map(tuple.__new__, repeat(Analysis), zip(*fields, strict=True)))


def heads_of(column: Labels, tokens: Tokens, rows: Indices) -> Indices:
    """`rows` are the tokens' lines."""
    beyond = len(rows) + 1
    numbers = [
        NO_HEAD if value == NO_VALUE else int(value) if value.isdecimal() and len(value) < 10 else beyond
        for value in column.values
    ]
    heads: Indices = np.array(numbers, np.intp)[column.ids]
    sizes = np.diff(tokens.sentence_ends, prepend=0)
    if len(wrong := np.flatnonzero(heads > np.repeat(sizes, sizes))):
        raise Malformed("the head is no word of this sentence. Give its number, 0 for the root, or _", rows[wrong[0]])
    return heads


class Division(NamedTuple):
    """How a file divides its tokens. Those outside every paragraph or sentence make one of their own."""

    text_ends: Indices
    paragraphs: Spans
    sentences: Spans

    def annotation(self, analyses: list[Analysis], ids: Indices, glued: NDArray[np.bool_]) -> Annotation:
        paragraph_cuts = np.unique(np.concatenate(([0], self.text_ends, *self.paragraphs[:2])))
        sentence_cuts = np.unique(np.concatenate((paragraph_cuts, *self.sentences[:2])))
        forms = np.array([analysis[0] for analysis in analyses], object)[ids].tolist()
        tokens = Tokens(forms, glued, sentence_cuts[1:], sentence_cuts.searchsorted(paragraph_cuts[1:]))
        return Annotation(tokens, analyses, ids, sentences=_attributes_at(sentence_cuts[:-1], self.sentences))

    def documents(self, annotation: Annotation) -> list[Document]:
        """Without their attributes. Each paragraph's text is put together from its tokens."""
        tokens = annotation.tokens
        cuts = np.concatenate(([0], tokens.sentence_ends[tokens.paragraph_ends - 1]))
        given = _attributes_at(cuts[:-1], self.paragraphs)
        texts = running_texts(annotation, cuts[1:])
        lang, quality, sensitive = (given.get(name) or repeat("") for name in ("lang", "quality", "sensitive"))
        rows = map(dict, map(zip, repeat(given), zip(*given.values(), strict=True))) if given else repeat(None)
        paragraphs = list(map(Paragraph, texts, lang, quality, repeat(0), sensitive, rows))
        ends = cuts.searchsorted(self.text_ends).tolist()
        return [Document(paragraphs[start:end]) for start, end in pairwise([0, *ends])]


def as_columns(rows: Sequence[Mapping[str, str]]) -> dict[str, list[str]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, "") for row in rows] for name in names}


def _attributes_at(starts: Indices, spans: Spans) -> dict[str, list[str]]:
    """Of the last span that begins at each of these tokens, if any does."""
    if not len(spans.starts):
        return {}
    indices = spans.starts.searchsorted(starts, "right") - 1
    indices[spans.starts[indices] != starts] = -1
    columns = spans.attributes
    if not np.array_equal(indices, np.arange(len(spans.starts))):
        columns = {name: Labels([*values, ""], indices).per_token() for name, values in columns.items()}
    return {name: cleaned(values, empty="") if any(values) else values for name, values in columns.items()}
