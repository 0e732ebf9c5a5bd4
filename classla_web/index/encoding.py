"""Turns our own vertical text into the arrays of a segment. No Python runs per token."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from classla_web.document import SYNTAX, Indices
from classla_web.errors import ClasslaWebError
from classla_web.formats.dialects import unescape
from classla_web.formats.schema import GLUE, ID, LATIN, SENTENCE, SIX_COLUMNS, TEXT, Column, Schema
from classla_web.formats.stored import Attributes, StoredTexts, as_string
from classla_web.formats.table import opened_set
from classla_web.formats.vertical import VerticalReader
from classla_web.index.arrays import Numbers, Strings, as_mask, keys_of, narrowed, order_of, strings
from classla_web.index.relations import Roles
from classla_web.index.segment import LEMPOS, NUMBERED_WITHIN, Segment, numbered_ids, without_suffix

WORDS = "words"  # beside a text's attributes: its words between spaces, by which it can be chosen
Piece = dict[str, Any]  # the arrays of a run of texts. Strings are dictionary-encoded.

_TAB, _LINE_FEED = 9, 10


def text_fields(schema: Schema) -> list[str]:
    """What the index knows of a text: its attributes in the verticals, and then those that only JSONL has."""
    return [name for name in dict.fromkeys([*schema.structures[TEXT], *schema.json_fields, WORDS]) if name != TEXT]


def _type_columns(schema: Schema) -> list[Column]:
    return [column for column in schema.columns if column in (*SIX_COLUMNS[:5], LATIN)]


class _Vertical:
    """A run of texts, with the indices of its separators."""

    def __init__(self, data: bytes, reader: VerticalReader) -> None:
        self.reader, self._data = reader, pa.py_buffer(data)
        codes = np.frombuffer(data, np.uint8)
        self._edges = np.r_[-1, np.flatnonzero(codes <= _LINE_FEED)]  # a cell lies between two
        lines = np.r_[0, np.flatnonzero(codes.take(self._edges[1:]) != _TAB) + 1]
        widths = np.diff(lines)
        tags = np.flatnonzero(widths == 1)
        self._tokens = lines[:-1][widths == len(reader.columns)]
        if len(tags) + len(self._tokens) != len(widths):
            raise ValueError("a token has the wrong number of columns")
        self.size = len(self._tokens)
        self._tags, self._tokens_before = self._between(lines[tags], lines[tags] + 1), tags - np.arange(len(tags))

    def _between(self, firsts: Indices, lasts: Indices) -> Strings:
        offsets = np.r_[
            np.stack([self._edges.take(firsts) + 1, self._edges.take(lasts)], axis=1).ravel(), len(self._data)
        ]
        buffers = [None, pa.py_buffer(offsets.astype(np.int32)), self._data]
        with_gaps = pa.Array.from_buffers(pa.string(), 2 * len(firsts), buffers)
        return with_gaps.take(np.arange(0, len(with_gaps), 2))

    def cells(self, columns: Sequence[Column]) -> Any:
        """Per token, with tabs between them."""
        indices = enumerate(map(self.reader.columns.index, columns))
        runs = [[index for _, index in run] for _, run in groupby(indices, lambda pair: pair[1] - pair[0])]
        parts = [self._between(self._tokens + run[0], self._tokens + run[-1] + 1) for run in runs]
        return _encoded(pc.binary_join_element_wise(*parts, "\t") if parts[1:] else parts[0])

    def indices_of(self, tag: str) -> Indices:
        """The number of tokens before each."""
        return self._tokens_before[as_mask(pc.equal(self._tags, tag))]

    def regions(self, name: str) -> tuple[Indices, Indices, Strings]:
        """Their starts, ends and opening tags."""
        opens = np.flatnonzero(
            as_mask(pc.or_(pc.starts_with(self._tags, f"<{name} "), pc.equal(self._tags, f"<{name}>")))
        )
        starts, ends = self._tokens_before[opens], self.indices_of(f"</{name}>")
        if len(starts) != len(ends) or (ends < starts).any() or (ends[:-1] > starts[1:]).any():
            raise ValueError(f"its tags <{name}> do not pair")
        return starts, ends, self._tags.take(opens)


def _encoded(values: Strings) -> Any:
    encoded = values.dictionary_encode()
    encoded.dictionary.validate(full=True)
    return encoded


def _unescaped(values: Strings, column: Column, reader: VerticalReader) -> Strings:
    if reader.dialect.token_escapes:
        is_escaped = pc.match_substring(values, "&")
        plain = [unescape(value, reader.dialect.value_escapes) for value in values.filter(is_escaped).to_pylist()]
        values = pc.replace_with_mask(values, is_escaped, strings(plain))
    if column.is_set and reader.dialect.encloses_sets:
        values = strings(list(map(opened_set, values.to_pylist())))
    return values


def piece_of(run: StoredTexts, rows: Iterable[Attributes], schema: Schema) -> Piece:
    """Takes as many of `rows` as the run has texts."""
    assert isinstance(run.reader, VerticalReader)
    try:
        vertical = _Vertical(run.data, run.reader)
        piece = _structures(vertical, rows, schema)
        return piece | _tokens(vertical, schema, piece[f"<{SENTENCE}>.starts"], piece[f"<{SENTENCE}>.ends"])
    except ValueError as error:
        raise ClasslaWebError(f"{run.file}: damaged ({error}). Restore it or build the corpus again.") from error


def _structures(vertical: _Vertical, rows: Iterable[Attributes], schema: Schema) -> Piece:
    piece: Piece = {}
    ids = {}
    for structure, names in schema.structures.items():
        starts, ends, tags = vertical.regions(structure)
        if structure == TEXT:
            own = [row for _, row in zip(starts, rows, strict=False)]
            if len(own) != len(starts):
                raise ValueError("it has more texts than its catalogue")
            indices, names = np.arange(len(own)), tuple(text_fields(schema))
            ids[TEXT] = strings([as_string(row[ID]) for row in own])
        else:
            if outer := NUMBERED_WITHIN.get(structure):
                outer_starts = piece[f"<{outer}>.starts"]
                around = outer_starts.searchsorted(starts, "right") - 1
                ordinals = np.arange(len(starts)) - starts.searchsorted(outer_starts[around]) + 1
                tags, ids[structure] = _without_ids(tags, structure, numbered_ids(ids[outer].take(around), ordinals))
            encoded = _encoded(tags)
            own, indices = list(map(vertical.reader.tag_attributes, encoded.dictionary.to_pylist())), encoded.indices
        for name in names:
            piece[f"<{structure}>.{name}"] = _encoded(strings([as_string(row.get(name)) for row in own])).take(indices)
        if structure in NUMBERED_WITHIN:
            given = piece[f"<{structure}>.{ID}"].dictionary_decode()
            ids[structure] = pc.if_else(pc.equal(given, ""), ids[structure], given)
        piece |= {f"<{structure}>.starts": starts, f"<{structure}>.ends": ends}
    return piece


def _without_ids(tags: Strings, structure: str, expected: Strings) -> tuple[Strings, Strings]:
    """Tags that have the expected id lose it, which leaves few distinct ones to parse."""
    parts = pc.split_pattern(tags, '"', max_splits=2)
    is_expected = pc.and_(pc.equal(pc.list_element(parts, 1), expected), pc.starts_with(tags, f'<{structure} {ID}="'))
    shortened = pc.binary_join_element_wise(f"<{structure}", pc.list_element(parts, 2), "")
    return pc.if_else(is_expected, shortened, tags), expected


def _tokens(vertical: _Vertical, schema: Schema, sentence_starts: Indices, sentence_ends: Indices) -> Piece:
    lengths = sentence_ends - sentence_starts
    if lengths.sum() != vertical.size:
        raise ValueError("a token is in no sentence")
    glue = np.zeros(vertical.size + 1, np.bool_)
    glue[vertical.indices_of(f"<{GLUE}/>")] = True
    piece = {"types": vertical.cells(_type_columns(schema)), "glue": glue[1:]}
    for column in schema.columns:
        if column.source == "layer":
            cells = vertical.cells([column])
            values = _unescaped(cells.dictionary, column, vertical.reader)
            piece[column.name] = pa.DictionaryArray.from_arrays(cells.indices, values)
        elif column.source == "head":
            cells = vertical.cells([column])
            numbers = [int(value) if value.isdecimal() else 0 for value in cells.dictionary.to_pylist()]
            heads = np.array(numbers, np.intp).take(cells.indices.to_numpy())
            offsets = sentence_starts.repeat(lengths) + heads - 1 - np.arange(vertical.size)
            piece["heads"] = np.where((heads > 0) & (heads <= lengths.repeat(lengths)), offsets, 0).astype(np.int32)
    return piece


def arrays_of(pieces: list[Piece], schema: Schema, reader: VerticalReader) -> dict[str, Any]:
    """Of the segment that these pieces make. They are used up."""
    shifts = np.cumsum([0, *(len(piece["glue"]) for piece in pieces)])
    arrays: dict[str, Any] = {}
    for name in list(pieces[0]):
        parts = [piece.pop(name) for piece in pieces]
        if isinstance(parts[0], pa.DictionaryArray):
            chunks = pa.chunked_array(parts).unify_dictionaries().chunks
            ids = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
            arrays |= {f"{name}.values": chunks[0].dictionary, f"{name}.ids": narrowed(ids)}
        elif name.startswith("<"):
            arrays[name] = np.concatenate(list(map(np.add, parts, shifts))).astype(np.uint32)
        else:
            arrays[name] = np.concatenate(parts)
    arrays["glue"], arrays["types"] = np.packbits(arrays["glue"], bitorder="little"), arrays.pop("types.ids")
    types = arrays.pop("types.values")
    counts = np.bincount(arrays["types"], minlength=len(types))
    cells = pc.split_pattern(types, "\t")
    for index, column in enumerate(_type_columns(schema)):
        arrays |= _lexicon(column, pc.list_element(cells, index), counts, reader)
    del types, cells
    arrays |= _postings(arrays["types"], counts)
    if SYNTAX in schema.layers:
        heads = arrays["heads"]
        arrays["heads"] = heads.astype(np.int16 if np.abs(heads).max(initial=0) < 2**15 else np.int32)
        roles = Roles.counted(Segment(arrays), np.array([0]), shifts[-1:])
        arrays |= {f"roles.{name}": each for name, each in roles._asdict().items()}
    return arrays


def _lexicon(column: Column, per_type: Strings, type_counts: Indices, reader: VerticalReader) -> dict[str, Any]:
    encoded = per_type.dictionary_encode()
    values = _unescaped(encoded.dictionary, column, reader)
    keys = keys_of(without_suffix(values) if column.name == LEMPOS else values)
    order = order_of(keys)
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order))
    ids = ranks.take(encoded.indices.to_numpy())
    counts = np.bincount(ids, type_counts, len(order)).astype(np.uint32)
    parts = {"values": values.take(order), "keys": keys.take(order), "ids": narrowed(ids), "counts": counts}
    return {f"{column.name}.{part}": each for part, each in parts.items()}


def _postings(types: Numbers, counts: Indices) -> dict[str, Any]:
    """A position takes three bytes in a segment of the usual size."""
    positions = order_of(types)
    return {
        "postings.offsets": np.r_[0, counts.cumsum()].astype(np.uint32),
        "postings.low": positions.astype(np.uint16),
        "postings.high": narrowed(positions >> 16),
    }
