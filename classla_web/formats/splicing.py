"""Turns a corpus's own Sketch Engine verticals into CoNLL-U by copying their bytes.

The result is that of reading them and writing them again, which takes over twice as long.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from classla_web.document import ENTITIES, NAME, SYNTAX, Indices, indices_of_runs, numbered
from classla_web.formats import conllu
from classla_web.formats.dialects import SKETCH
from classla_web.formats.packed import Packed, packed, regrouped, side_by_side, taken
from classla_web.formats.schema import ENTITY_SPAN, ID, KNOWN_COLUMNS, PARAGRAPH, SENTENCE, SIX_COLUMNS, TEXT, Schema
from classla_web.formats.table import VerticalTable
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.formats.vertical import VerticalReader

_FORM, _LEMPOS, _XPOS, _UPOS, _FEATS, _NUMBER, _HEAD, _DEPREL = range(8)


def can_splice(schema: Schema) -> bool:
    has_only_ours = set(schema.columns) <= set(KNOWN_COLUMNS.values()) and set(schema.spans) <= {ENTITY_SPAN}
    return has_only_ours and schema.columns[: len(SIX_COLUMNS)] == SIX_COLUMNS and not schema.sentence_attributes


def as_conllu(texts: Sequence[bytes], rows: Sequence[Mapping[str, str | float]], schema: Schema) -> list[bytes]:
    """`rows` are the texts' attributes, uncut. A few megabytes at a time are fastest."""
    table = VerticalTable(b"".join(texts), VerticalReader(SKETCH, schema.columns, is_ours=True))
    paragraphs, sentences = table.regions(PARAGRAPH), table.regions(SENTENCE)
    text_ends = table.bounds(TEXT)[1]
    glued = table.glued.astype(np.intp)
    values = numbered(list(zip(*[paragraphs.attributes[name] for name in schema.paragraph_attributes], strict=True)))
    counts = np.diff(paragraphs.ends.searchsorted(text_ends, "right"), prepend=0).tolist()
    heads = conllu.sentence_heads(
        sentences.attributes[ID],
        _running_texts(table, glued, sentences.ends),
        sentences.starts.searchsorted(paragraphs.starts).tolist(),
        conllu.paragraph_comments(rows, counts, paragraphs.attributes[ID], values, schema),
    )
    bodies = regrouped(_token_lines(table, glued, schema), sentences.ends)
    whole = side_by_side([packed(heads), bodies, "\n"])
    return list(regrouped(whole, sentences.ends.searchsorted(text_ends, "right")).to_pylist())


def _running_texts(table: VerticalTable, glued: Indices, sentence_ends: Indices) -> list[str]:
    starts, ends = table.lines.extents(table.token_lines, _FORM)
    sizes = ends + 1 - starts - glued
    sizes[sentence_ends - 1] += glued[sentence_ends - 1]
    stops = np.cumsum(sizes)
    text = table.lines.bytes.take(indices_of_runs(starts, sizes))
    text[stops[sentence_ends - 1] - 1] = ord("\n")
    return bytes(text).replace(b"\t", b" ").decode().split("\n")[:-1]


def _token_lines(table: VerticalTable, glued: Indices, schema: Schema) -> Packed:
    def cells(first: int, last: int | None = None, cut: int = 0) -> Packed:
        starts, ends = table.lines.extents(table.token_lines, first, last)
        return table.lines.slices(starts, ends - cut)

    has_syntax = SYNTAX in schema.layers
    miscs, misc_ids = conllu.misc_values(glued, {}, {NAME: table.regions(NAME)} if ENTITIES in schema.layers else {})
    unfilled = "_\t" * (1 if has_syntax else 3)
    fields = [cells(_NUMBER), cells(_FORM, _LEMPOS, SUFFIX_BYTES), cells(_UPOS), cells(_XPOS), cells(_FEATS)]
    fields += [cells(_HEAD, _DEPREL)] if has_syntax else []
    fields.append(taken(packed(f"{unfilled}{misc}\n" for misc in miscs), misc_ids))
    return side_by_side(fields, "\t")
