"""Turns a corpus's own Sketch Engine verticals into CoNLL-U by copying their bytes.

The result is that of reading them and writing them again, which takes over twice as long.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from classla_web.document import ENTITIES, NAME, SYNTAX, Places, numbered, places_of_runs
from classla_web.formats import conllu
from classla_web.formats.dialects import SKETCH
from classla_web.formats.lines import Lines
from classla_web.formats.schema import ENTITY_SPAN, ID, KNOWN_COLUMNS, PARAGRAPH, SENTENCE, TEXT, Schema
from classla_web.formats.table import VerticalTable
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.formats.vertical import VerticalReader

Stretches = tuple[Places, Places]  # where each starts and ends

_WORD = 8  # bytes are copied this many at a time
_FORM, _LEMPOS, _XPOS, _UPOS, _FEATS, _NUMBER, _HEAD, _DEPREL = range(8)


def can_splice(schema: Schema) -> bool:
    has_only_ours = set(schema.columns) <= set(KNOWN_COLUMNS.values()) and set(schema.spans) <= {ENTITY_SPAN}
    return has_only_ours and not schema.sentence_attributes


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
    lines, line_ends = _token_lines(table, glued, schema)
    cuts = [0, *line_ends[sentences.ends - 1].tolist()]
    pieces = [
        b"%b%b\n" % (head.encode(), lines[start:end]) for head, (start, end) in zip(heads, pairwise(cuts), strict=True)
    ]
    ends = sentences.ends.searchsorted(text_ends, "right").tolist()
    return [b"".join(pieces[start:end]) for start, end in pairwise([0, *ends])]


def _running_texts(table: VerticalTable, glued: Places, sentence_ends: Places) -> list[str]:
    starts, ends = table.lines.extents(table.token_lines, _FORM)
    sizes = ends + 1 - starts - glued
    sizes[sentence_ends - 1] += glued[sentence_ends - 1]
    stops = np.cumsum(sizes)
    text = table.lines.bytes.take(places_of_runs(starts, sizes))
    text[stops[sentence_ends - 1] - 1] = ord("\n")
    return bytes(text).replace(b"\t", b" ").decode().split("\n")[:-1]


def _token_lines(table: VerticalTable, glued: Places, schema: Schema) -> tuple[bytes, Places]:
    """Also gives where each ends."""

    def cells(first: int, last: int | None = None) -> Stretches:
        starts, ends = table.lines.extents(table.token_lines, first, last)
        return starts - 1, ends  # with the tab or line feed before them

    has_syntax = SYNTAX in schema.layers
    miscs, misc_ids = conllu.misc_values(glued, {}, {NAME: table.regions(NAME)} if ENTITIES in schema.layers else {})
    unfilled = "\t_" * (1 if has_syntax else 3)
    tails = Lines("".join(f"{unfilled}\t{misc}\n" for misc in miscs).encode())
    (before_number, after_number), (before_form, after_lempos) = cells(_NUMBER), cells(_FORM, _LEMPOS)
    fields = [(before_number + 1, after_number), (before_form, after_lempos - SUFFIX_BYTES)]
    fields += [cells(_UPOS), cells(_XPOS), cells(_FEATS), *([cells(_HEAD, _DEPREL)] if has_syntax else [])]
    fields.append((tails.starts[misc_ids], tails.ends[misc_ids] + 1))
    line_sizes = sum(ends - starts for starts, ends in fields)
    line_ends = np.cumsum(line_sizes)
    places = line_starts = line_ends - line_sizes
    written = np.empty(line_ends[-1] + _WORD, np.uint8)
    words = np.ndarray(line_ends[-1] + 1, "<u8", written, strides=(1,))
    # Each copy may run up to seven bytes too far. The next field covers those, but the last ones reach the next line.
    for number, (starts, ends) in enumerate(fields):
        if number == _FEATS + 1:
            first_words = words[line_starts]
        _copy((tails if number == len(fields) - 1 else table.lines).words, starts, ends - starts, words, places)
        places = places + ends - starts
    words[line_starts] = first_words
    written[line_starts + after_number - before_number - 1] = ord("\t")
    return written[: line_ends[-1]].tobytes(), line_ends


def _copy(
    source: NDArray[np.uint64], starts: Places, sizes: Places, target: NDArray[np.uint64], places: Places
) -> None:
    while len(starts):
        target[places] = source[starts]
        longer = np.flatnonzero(sizes > _WORD)
        starts, sizes, places = starts.take(longer) + _WORD, sizes.take(longer) - _WORD, places.take(longer) + _WORD
