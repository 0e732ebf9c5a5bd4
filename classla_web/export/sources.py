"""What a subset is cut from: a built corpus, or a file such as a published CLASSLA-web release.

It comes in parts. Each is a run of texts that one worker handles, and its methods take their indices within it.
"""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, dropwhile, repeat
from pathlib import Path

from classla_web.corpus.corpus import Corpus, stored_in
from classla_web.document import Annotation, Document, Paragraph
from classla_web.errors import ClasslaWebError
from classla_web.formats.catalogue import Listing
from classla_web.formats.dialects import SKETCH
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.schema import (
    CONLLU_FIELD,
    DEFAULT_SCHEMA,
    ID,
    MACOCU_GENRE_FIELDS,
    NUMERIC_FIELDS,
    TEXT,
    Schema,
)
from classla_web.formats.splicing import as_conllu, can_splice
from classla_web.formats.stored import Attributes, StoredTexts, as_number, as_text_attributes
from classla_web.io.files import name_of
from classla_web.languages import LANGUAGES, Language
from classla_web.run.executor import batches
from classla_web.settings import NAME_PATTERN
from classla_web.text.address import public_attributes

log = logging.getLogger(__name__)

_LANGUAGE_IN_ID = re.compile(rf"[._]({'|'.join(LANGUAGES)})\.\d")  # as in CLASSLA-web.2.0.sr.11
_SPLICED_BYTES = 1 << 21
_FEW_SHARDS, _FEW_BYTES = 32, 1 << 22


@dataclass
class FilePart:
    """Others escape and order things in their own ways, so their texts are always written anew."""

    stored: StoredTexts
    number: int

    @cached_property
    def rows(self) -> list[Attributes]:
        """Each text's attributes. They include an id."""
        rows = self.stored.attributes()
        for index, row in enumerate(rows, 1):
            if row.get(ID) in (None, ""):
                row[ID] = f"text.{self.number + 1}.{index}"
            for name in row.keys() & NUMERIC_FIELDS:
                row[name] = as_number(row[name])
        return rows

    def public_row(self, index: int) -> Attributes:
        return public_attributes(self.rows[index])

    def words(self, index: int) -> int:
        return len(self._texts[index].split())

    @cached_property
    def _texts(self) -> list[str]:
        return self.texts(range(len(self.rows)))

    def texts(self, indices: Sequence[int]) -> list[str]:
        return self.stored.plains(indices)

    def paragraphs(self, index: int) -> list[Paragraph]:
        return self._documents[index].paragraphs

    @cached_property
    def _documents(self) -> list[Document]:
        return self.stored.annotated()[0]

    def annotated(self, indices: Sequence[int]) -> tuple[list[Document], Annotation]:
        return self.stored.annotated(indices)

    def verbatim(self, format_name: str, indices: Sequence[int]) -> dict[int, bytes]:
        return {}


@dataclass
class Shard:
    corpus: Corpus
    number: int

    def __post_init__(self) -> None:
        self._opened: dict[str, StoredTexts] = {}

    @cached_property
    def _listings(self) -> list[Listing]:
        return self.corpus.listings(self.number)

    @cached_property
    def rows(self) -> list[Attributes]:
        return [listing.attributes for listing in self._listings]

    def public_row(self, index: int) -> Attributes:
        return dict(self.rows[index])

    def words(self, index: int) -> int:
        return self._listings[index].words

    def texts(self, indices: Sequence[int]) -> list[str]:
        return self._stored(self.corpus.formats[0]).plains(indices)

    def paragraphs(self, index: int) -> list[Paragraph]:
        listing, formats = self._listings[index], self.corpus.formats
        if formats == ["jsonl"] and not listing.paragraphs:
            raise ClasslaWebError(f"{self.corpus.path}: it holds nothing about paragraphs. Build the corpus again.")
        # JSONL is faster to read, but only the other formats can say that a paragraph is not sensitive.
        if formats == ["jsonl"] or ("jsonl" in formats and listing.paragraphs and not listing.flags_lost):
            paragraphs = list(map(Paragraph, self.texts([index])[0].split("\n")))
        else:
            paragraphs = self._documents[index].paragraphs
        listing.describe(paragraphs)
        return paragraphs

    @cached_property
    def _documents(self) -> list[Document]:
        return self.annotated(range(len(self.rows)))[0]

    def annotated(self, indices: Sequence[int]) -> tuple[list[Document], Annotation]:
        return self._stored(self.corpus.fullest_format).annotated(indices)

    def verbatim(self, format_name: str, indices: Sequence[int]) -> dict[int, bytes]:
        """The texts that are stored just as we would write them in this format, or nearly so."""
        formats, schema = self.corpus.formats, self.corpus.schema
        if format_name == "conllu" and "conllu" not in formats and can_splice(schema):
            spliced: dict[int, bytes] = {}
            stored = self.verbatim(SKETCH.name, indices).items()
            for run in batches(stored, lambda pair: len(pair[1]), repeat(_SPLICED_BYTES)):
                chosen, texts = zip(*run, strict=True)
                rows = [as_text_attributes(self.rows[index]) for index in chosen]
                spliced.update(zip(chosen, as_conllu(texts, rows, schema), strict=True))
            return spliced
        if not indices or format_name not in formats:
            return {}
        pieces = self._stored(format_name).texts
        return {index: pieces[index] for index in indices}

    def _stored(self, format_name: str) -> StoredTexts:
        if format_name not in self._opened:
            self._opened[format_name] = self.corpus.stored(format_name, self.number, len(self._listings))
        return self._opened[format_name]


Part = FilePart | Shard


@dataclass(frozen=True)
class Source:
    name: str
    schema: Schema
    fields: tuple[str, ...]  # the attributes that its texts have
    language: Language | None
    labels: dict[str, list[str]]  # the genres, topics and qualities that it is known to hold
    has_tokens: bool
    part_count: int | None
    is_small: bool  # workers would take longer to start than to help
    parts: Callable[[], Iterator[Part]]
    knows_paragraphs: bool  # their quality, and whether they are sensitive
    schema_with_layers: Callable[[], Schema]  # that of a file takes reading its first tokens


def open_source(path: Path) -> Source:
    return _corpus_source(Corpus(path)) if path.is_dir() else _file_source(path)


def _corpus_source(corpus: Corpus) -> Source:
    return Source(
        str(corpus.path),
        corpus.schema,
        corpus.schema.json_fields,
        corpus.language,
        {
            "genre": list(corpus.counts.genres),
            "topic": list(corpus.counts.topics),
            "quality": list(corpus.counts.qualities),
        },
        has_tokens=corpus.formats != ["jsonl"],
        part_count=len(corpus.shards),
        is_small=len(corpus.shards) <= _FEW_SHARDS,
        parts=lambda: (Shard(corpus, number) for number in corpus.shards),
        knows_paragraphs=True,
        schema_with_layers=lambda: corpus.schema,
    )


def _file_source(path: Path) -> Source:
    """Its first few megabytes say which attributes it has."""
    parts = _file_parts(path)
    first = next(parts, None)
    if first is None:
        raise ClasslaWebError(
            f"{name_of(path)}: no texts found. Give a corpus folder, JSONL with one object per line, "
            "a vertical file, or CoNLL-U."
        )
    rows = first.rows
    fields = tuple(dict.fromkeys(name for row in rows for name in row))
    attributes = tuple(name for name in fields if name != ID and NAME_PATTERN.fullmatch(name))
    # The first reading continues from where it is, as standard input cannot begin again.
    begun: list[Iterator[Part]] = [chain([first], parts)]
    is_jsonl = isinstance(first.stored.reader, JsonlReader)
    has_tokens = not is_jsonl or b'"%b"' % CONLLU_FIELD.encode() in first.stored.data
    return Source(
        name_of(path),
        replace(DEFAULT_SCHEMA, text_attributes=attributes, leading_json_fields=(*MACOCU_GENRE_FIELDS, *fields)),
        (TEXT, *fields),
        _language_of(rows[0]),
        {name: _values(rows, name) for name in ("genre", "topic")},
        has_tokens=has_tokens,
        part_count=None,
        is_small=path.is_file() and path.stat().st_size <= _FEW_BYTES,
        parts=lambda: begun.pop() if begun else _file_parts(path),
        knows_paragraphs=has_tokens,
        schema_with_layers=lambda: replace(first.stored.schema(), leading_json_fields=(*MACOCU_GENRE_FIELDS, *fields)),
    )


def _file_parts(path: Path) -> Iterator[FilePart]:
    """From the first that holds a text."""
    return dropwhile(lambda part: not part.rows, _all_parts(path))


def _all_parts(path: Path) -> Iterator[FilePart]:
    numbers = count()
    for found in stored_in(path):
        if isinstance(found, StoredTexts):
            yield FilePart(found, next(numbers))
        elif found.name != name_of(path):
            log.warning("Skipped %s, which is no JSONL, vertical or CoNLL-U file.", found.name)


def _language_of(row: Attributes) -> Language | None:
    in_id = _LANGUAGE_IN_ID.search(str(row[ID]))
    return LANGUAGES.get(str(row.get("lang"))) or (LANGUAGES[in_id[1]] if in_id else None)


def _values(rows: Sequence[Attributes], name: str) -> list[str]:
    return sorted({str(row[name]) for row in rows if row.get(name)})
