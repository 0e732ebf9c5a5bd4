"""Turns chosen texts into the bytes of each format."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from classla_web.export.editing import Edited
from classla_web.formats import OUTPUT_FORMATS, left_out, reader_of
from classla_web.formats.lines import collector_paused
from classla_web.formats.schema import CONLLU_FIELD, MACOCU_GENRE_FIELDS, TEXT, Schema
from classla_web.formats.stored import as_text_attributes


@dataclass(frozen=True)
class Layout:
    format: str
    schema: Schema
    fields: tuple[str, ...]  # of a row, if not all

    def render(self, part: Edited, places: Sequence[int]) -> dict[int, bytes]:
        """The texts by their places. A format with tokens passes over a text that has none."""
        texts = {} if self.fields else part.verbatim("jsonl" if self.format == "parquet" else self.format, places)
        if rest := [place for place in places if place not in texts]:
            texts = dict(sorted((texts | _RENDERERS[self.format](self, part, rest)).items()))
        return texts

    def rows(self, part: Edited, places: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        texts = part.texts(places) if not self.fields or TEXT in self.fields else [""] * len(places)
        for place, text in zip(places, texts, strict=True):
            row = dict.fromkeys(MACOCU_GENRE_FIELDS, "") | part.row(place) | {TEXT: text}
            yield place, {name: row.get(name) for name in self.fields} or row


def _jsonl(layout: Layout, part: Edited, places: Sequence[int]) -> dict[int, bytes]:
    return {place: _line(row) for place, row in layout.rows(part, places)}


def _annotated_jsonl(layout: Layout, part: Edited, places: Sequence[int]) -> dict[int, bytes]:
    conllu = Layout("conllu", layout.schema, ()).render(part, places)
    rows = layout.rows(part, places)
    return {place: _line(row | {CONLLU_FIELD: conllu.get(place, b"").decode()}) for place, row in rows}


def _line(row: dict[str, Any]) -> bytes:
    return msgspec.json.encode(row) + b"\n"


def _plain(layout: Layout, part: Edited, places: Sequence[int]) -> dict[int, bytes]:
    # A blank line ends a text, so none may stand inside one.
    texts = ("\n".join(filter(str.strip, text.splitlines())) for text in part.texts(places))
    return {place: f"{text}\n\n".encode() for place, text in zip(places, texts, strict=True)}


@collector_paused()
def _tokens(layout: Layout, part: Edited, places: Sequence[int]) -> dict[int, bytes]:
    documents, annotation = part.annotated(places)
    filled = {place: document for place, document in zip(places, documents, strict=True) if document.paragraphs}
    for place, document in filled.items():
        document.attributes = as_text_attributes(part.row(place))
    part.left_out |= left_out(layout.format, documents, annotation, layout.schema)
    if not filled:
        return {}
    rendered = OUTPUT_FORMATS[layout.format].render(list(filled.values()), annotation, layout.schema)
    return dict(zip(filled, reader_of(layout.format, layout.schema).split(rendered), strict=True))


# Parquet travels as JSONL, and becomes columns where it is written.
_RENDERERS: dict[str, Callable[[Layout, Edited, Sequence[int]], dict[int, bytes]]] = {
    "jsonl": _jsonl,
    "anno": _annotated_jsonl,
    "parquet": _jsonl,
    "text": _plain,
    "conllu": _tokens,
    "sketch": _tokens,
    "cwb": _tokens,
}
