"""The tokens of a vertical file as columns and regions. NumPy finds them, so no Python runs per token."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.document import NAME, NO_VALUE, TYPE, Analysis, Annotation, Document, Indices, Labels, Spans, numbered
from classla_web.formats.dialects import (
    MARKUP,
    unescape,
)
from classla_web.formats.lines import (
    Division,
    Lines,
    Malformed,
    analyses_of,
    as_columns,
    cleaned,
    fields_of,
    heads_of,
    standard_entity,
    with_line_feeds,
)
from classla_web.formats.schema import GLUE, PARAGRAPH, SENTENCE, SIX_COLUMNS, TEXT, Column
from classla_web.formats.tagsets import SUFFIX_BYTES, lempos_suffix, upos_suffix

if TYPE_CHECKING:
    from classla_web.formats.vertical import VerticalReader

LOWER_CASE = {"lc": "word", "lemma_lc": "lemma", "latin_lc": "latin"}
_OPENING_BYTES = 8
_OPENS_NAME = np.array([bytes([code]).isalpha() or code == ord("/") for code in range(256)])
_SKIPPED, _OPENS, _CLOSES, _EMPTY = range(4)


class _Tags(NamedTuple):
    names: list[str]
    # Per tag:
    name_ids: Indices
    roles: Indices


def column_names(columns: Sequence[Column]) -> list[str]:
    """The stored ones, and those that follow from them as in the Sketch Engine registry."""
    names = [column.name for column in columns]
    names += ["lemma"] * ("lempos" in names)
    return list(dict.fromkeys([*names, *(name for name, source in LOWER_CASE.items() if source in names)]))


class VerticalTable:
    """Whole lines of a vertical file as columns and regions. Each is read when it is asked for."""

    def __init__(self, data: bytes, reader: "VerticalReader") -> None:
        self.reader = reader
        self.lines = lines = Lines(with_line_feeds(data))
        first_bytes = lines.bytes.take(lines.starts)
        is_markup = (first_bytes == ord("<")) | (first_bytes <= ord(" "))
        doubtful = np.flatnonzero(is_markup)
        seconds, lasts = (
            lines.bytes.take(lines.starts[doubtful] + 1, mode="clip"),
            lines.bytes.take(lines.ends[doubtful] - 1),
        )
        is_tag = (first_bytes[doubtful] == ord("<")) & _OPENS_NAME.take(seconds) & (lasts == ord(">"))
        odd = doubtful[~is_tag | (lines.tabs[doubtful] > 0)]
        is_markup[odd] = [MARKUP.fullmatch(line) is not None for line in lines.joined(odd).split(b"\n")[:-1]]
        self._tag_rows, self.token_lines = doubtful[is_markup[doubtful]], np.flatnonzero(~is_markup)
        self._tag_indices = self._tag_rows - np.arange(len(self._tag_rows))  # the number of tokens before each
        self.size = len(self.token_lines)

    @cached_property
    def _tags(self) -> _Tags:
        """Without their attributes, the tags of a file are a handful of different lines."""
        lines, rows = self.lines, self._tag_rows
        kinds, ids = lines.distinct(lines.starts[rows], _ends_without_attributes(lines, rows))
        samples = np.empty(len(kinds), np.intp)
        samples[ids] = rows  # any line of a kind will do
        meanings = [_meaning(lines.bytes[lines.starts[row] : lines.ends[row]].tobytes()) for row in samples]
        names, name_ids = numbered([name for name, _ in meanings])
        return _Tags(names, name_ids.take(ids), np.array([role for _, role in meanings], np.intp).take(ids))

    def column(self, name: str | int, tokens: Indices | slice = slice(None)) -> Labels:
        """By its name or its position from 0; the same in both dialects. See `column_names`."""
        columns = self.reader.columns
        names = [column.name for column in columns]
        if name == "lemma" and name not in names:
            values, ids = self.column("lempos", tokens)
            return Labels([value[:-SUFFIX_BYTES] if value[-SUFFIX_BYTES:-1] == "-" else value for value in values], ids)
        if isinstance(name, str) and name in LOWER_CASE and name not in names:
            values, ids = self.column(LOWER_CASE[name], tokens)
            return Labels([value.lower() for value in values], ids)
        if isinstance(name, str) and name not in names:
            raise KeyError(f"There is no column {name!r}. Choose from {', '.join(names)}.")
        index = names.index(name) if isinstance(name, str) else name
        values, ids = self._cells(index, index, tokens)
        values = [value.strip(" ") or NO_VALUE for value in values]
        return Labels(self._opened(values) if index < len(columns) and columns[index].is_set else values, ids)

    def tokens_before(self, offsets: Indices) -> Indices:
        """For each position in the data, whose lines must end in a line feed alone."""
        return self.token_lines.searchsorted(self.lines.starts.searchsorted(offsets))

    @cached_property
    def glued(self) -> NDArray[np.bool_]:
        """Per token: no space follows it."""
        glued = np.zeros(self.size + 1, np.bool_)
        glued[self._tag_indices[self._tags_of(GLUE)]] = True
        return glued[1:]

    @cached_property
    def sentence_ends(self) -> Indices:
        """A tag of a paragraph or text ends a sentence too."""
        names = {SENTENCE, PARAGRAPH, TEXT, "doc", self.reader.text_structure or TEXT}
        return np.unique(np.concatenate([[0, self.size], *(self._tag_indices[self._tags_of(name)] for name in names)]))[
            1:
        ]

    def bounds(self, structure: str) -> tuple[Indices, Indices]:
        """The first token of each region, and the one after its last. A region ends at its structure's next tag."""
        tags = self._tags_of(structure)
        indices, roles = self._tag_indices[tags], self._tags.roles[tags]
        ends = np.where(roles == _EMPTY, indices, np.append(indices[1:], self.size)[: len(indices)])
        return indices[roles != _CLOSES], ends[roles != _CLOSES]

    def regions(self, structure: str, chosen: Indices | slice = slice(None)) -> Spans:
        """With their attributes. `chosen` are the numbers of some, in ascending order."""
        tags, (starts, ends) = self._tags_of(structure), self.bounds(structure)
        lines = self.lines.joined(self._tag_rows[tags[self._tags.roles[tags] != _CLOSES][chosen]])
        return Spans(starts[chosen], ends[chosen], self._attributes(structure, lines))

    def annotated(self, text_offsets: Indices) -> tuple[list[Document], Annotation]:
        """`text_offsets` are where the texts end in the data."""
        self._check_widths()
        text_ends = self.tokens_before(text_offsets)
        blank_lines = self._tag_indices[self._tags_of("")]  # they end sentences where no tags do
        sentences = self.regions(SENTENCE) if SENTENCE in self._tags.names else Spans(blank_lines, blank_lines, {})
        division = Division(text_ends, self.regions(PARAGRAPH), sentences)
        annotation = division.annotation(*self._analyses(), self.glued)
        sources = {column.source: index for index, column in enumerate(self.reader.columns)}
        if "head" in sources:
            annotation.heads = heads_of(self.column(sources["head"]), annotation.tokens, self.token_lines)
        for index, column in enumerate(self.reader.columns):
            if column.source == "layer":
                values, ids = self.column(index)
                annotation.columns[column.name] = Labels(cleaned(values), ids)
        for name in self._tags.names:
            if name not in ("", GLUE, PARAGRAPH, SENTENCE, self.reader.text_structure, "corpus"):
                self._add_spans(name, annotation)
        return division.documents(annotation), annotation

    def _tags_of(self, structure: str) -> Indices:
        number = self._tags.names.index(structure) if structure in self._tags.names else -1
        return np.flatnonzero(self._tags.name_ids == number)

    def _check_width(self, index: int) -> None:
        if len(short := np.flatnonzero(self.lines.tabs.take(self.token_lines) < index)):
            problem = f"the token has no column {index + 1}. Separate its columns with tabs"
            raise Malformed(problem, self.token_lines[short[0]])

    def _cells(self, first: int, last: int, tokens: Indices | slice = slice(None)) -> Labels:
        self._check_width(last)
        values, ids = self.lines.cells(self.token_lines[tokens], first, last)
        if values and self.reader.dialect.token_escapes:
            values = unescape("\n".join(values), self.reader.dialect.value_escapes).split("\n")
        return Labels(values, ids)

    def _opened(self, sets: list[str]) -> list[str]:
        return list(map(opened_set, sets)) if self.reader.dialect.encloses_sets else sets

    def _attributes(self, structure: str, lines: bytes) -> dict[str, list[str]]:
        """Tags that all have the same attributes, and no escapes, are read in one go."""
        tags = lines.split(b"\n")[:-1]
        if names := list(self.reader.tag_attributes(tags[0]) if tags else ()):
            plain = "".join(rf' {re.escape(name)}="([^"\\&\n]*+)"' for name in names)
            rows = re.findall(f"<{re.escape(structure)}{plain}>\n", lines.decode())
            if len(rows) == len(tags):
                return dict(zip(names, map(list, zip(*rows, strict=True)) if names[1:] else [rows], strict=True))
        return as_columns(list(map(self.reader.tag_attributes, tags)))

    def _check_widths(self) -> None:
        columns = self.reader.columns
        odd = self.token_lines[self.lines.tabs[self.token_lines] != len(columns) - 1]
        for row, line in zip(odd, self.lines.joined(odd).split(b"\n"), strict=False):
            if line.count(b"\t") < len(columns) - 1 or line.rstrip().count(b"\t") >= len(columns):
                names = ", ".join(column.name for column in columns)
                raise Malformed(f"the token has other columns than the first ones. Give it these: {names}", row)

    def _analyses(self) -> tuple[list[Analysis], Indices]:
        columns, width = self.reader.columns, len(Analysis._fields)
        indices: dict[str, int] = {column.source: index for index, column in enumerate(columns)}
        if columns[:width] == SIX_COLUMNS[:width]:
            lemma_source, (rows, ids) = "lempos", self._cells(0, width - 1)
        else:
            lemma_source = "lemma" if "lemma" in indices else "lempos"
            indices.setdefault("form", 0)
            fields = [
                self._cells(indices[source], indices[source]).per_token()
                if source in indices
                else [NO_VALUE] * self.size
                for source in ("form", lemma_source, "xpos", "upos", "feats")
            ]
            rows, ids = numbered(list(map("\t".join, zip(*fields, strict=True))))
        forms, lemmas, xpos, upos, feats = fields_of(rows, width, self.reader.is_ours)
        if self.reader.is_ours:
            lemmas = [lempos[:-SUFFIX_BYTES] or NO_VALUE for lempos in lemmas]
        elif lemma_source == "lempos":
            # Release 1.0 may have bare lemmas, which could end in a hyphen and a letter of their own.
            lemmas = [
                (lemma[:-SUFFIX_BYTES] or lemma) if lemma.endswith(suffixes) else lemma
                for lemma, suffixes in zip(lemmas, map(_suffixes, xpos, upos), strict=True)
            ]
        return analyses_of(forms, lemmas, xpos, upos, self._opened(feats)), ids

    def _add_spans(self, name: str, annotation: Annotation) -> None:
        starts, ends, attributes = self.regions(name)
        sentence_ends = annotation.tokens.sentence_ends
        kept = (starts < ends) & (sentence_ends.searchsorted(starts, "right") == sentence_ends.searchsorted(ends))
        roles = self._tags.roles[self._tags_of(name)]
        is_outer = (np.append(roles[1:], _CLOSES) != _CLOSES)[roles != _CLOSES]
        kept &= ~is_outer
        if not kept.all():
            annotation.unread.add(f"<{name}> that is empty, holds another or crosses a sentence")
        if len(indices := np.flatnonzero(kept)):
            values = {key: cleaned(Labels(each, indices).per_token(), empty="") for key, each in attributes.items()}
            if name == NAME and TYPE in values:
                values[TYPE] = list(map(standard_entity, values[TYPE]))
            annotation.spans[name] = Spans(starts[kept], ends[kept], values)


def _ends_without_attributes(lines: Lines, rows: Indices) -> Indices:
    """A tag with attributes ends at the space after a short name. Any other line counts whole."""
    starts, ends = lines.starts[rows], lines.ends[rows]
    tags = np.flatnonzero((lines.bytes.take(ends - 2, mode="clip") == ord('"')) & (lines.bytes[ends - 1] == ord(">")))
    openings = lines.bytes.take(starts[tags, None] + np.arange(_OPENING_BYTES), mode="clip")
    spaces = (openings == ord(" ")).argmax(axis=1)
    is_named = (spaces > 1) & (spaces < (ends - starts)[tags]) & (lines.tabs[rows[tags]] == 0)
    ends[tags[is_named]] = (starts[tags] + spaces + 1)[is_named]
    return ends


def _meaning(line: bytes) -> tuple[str, int]:
    if not (markup := MARKUP.fullmatch(line)) or not markup["name"]:
        return "", _SKIPPED
    return markup["name"].decode(), _CLOSES if markup["slash"] else _EMPTY if markup["empty"] else _OPENS


@cache
def _suffixes(xpos: str, upos: str) -> tuple[str, ...]:
    return lempos_suffix(xpos), upos_suffix(upos), f"-{xpos[0].lower()}", "-x", "-z"


@cache
def opened_set(enclosed: str) -> str:
    """In the order of Universal Dependencies, which unlike CWB's ignores letter case."""
    return "|".join(sorted(enclosed.strip("|").split("|"), key=str.lower)) or NO_VALUE
