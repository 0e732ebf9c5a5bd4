"""What a subset is cut from: a built corpus, or a file such as a published CLASSLA-web release."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, dropwhile
from pathlib import Path

from classla_web.corpus.corpus import Corpus, stored_in
from classla_web.errors import ClasslaWebError
from classla_web.export.parts import FilePart, Part, Shard
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.schema import CONLLU_FIELD, DEFAULT_SCHEMA, ID, MACOCU_GENRE_FIELDS, TEXT, Schema
from classla_web.formats.stored import Attributes, StoredTexts
from classla_web.io.files import name_of
from classla_web.languages import LANGUAGES, Language
from classla_web.settings import NAME_PATTERN

log = logging.getLogger(__name__)

_LANGUAGE_IN_ID = re.compile(rf"[._]({'|'.join(LANGUAGES)})\.\d")  # as in CLASSLA-web.2.0.sr.11
_FEW_SHARDS, _FEW_BYTES = 32, 1 << 22


@dataclass(frozen=True)
class Source:
    name: str
    schema: Schema
    fields: tuple[str, ...]  # the attributes that its texts have
    language: Language | None
    labels: dict[str, list[str]]  # the genres and topics that it is known to hold
    has_tokens: bool
    part_count: int | None
    is_small: bool  # workers would take longer to start than to help
    parts: Callable[[], Iterator[Part]]
    schema_with_layers: Callable[[], Schema]  # that of a file takes reading its first tokens


def open_source(path: Path) -> Source:
    return _corpus_source(Corpus(path)) if path.is_dir() else _file_source(path)


def _corpus_source(corpus: Corpus) -> Source:
    return Source(
        str(corpus.path),
        corpus.schema,
        corpus.schema.json_fields,
        corpus.language,
        {"genre": list(corpus.counts.genres), "topic": list(corpus.counts.topics)},
        has_tokens=corpus.formats != ["jsonl"],
        part_count=len(corpus.shards),
        is_small=len(corpus.shards) <= _FEW_SHARDS,
        parts=lambda: (Shard(corpus, number) for number in corpus.shards),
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
    # The first reading goes on from where it is, as standard input cannot begin again.
    begun: list[Iterator[Part]] = [chain([first], parts)]
    return Source(
        name_of(path),
        replace(DEFAULT_SCHEMA, text_attributes=attributes, leading_json_fields=(*MACOCU_GENRE_FIELDS, *fields)),
        (TEXT, *fields),
        _language_of(rows[0]),
        {name: _values(rows, name) for name in ("genre", "topic")},
        has_tokens=not isinstance(first.stored.reader, JsonlReader)
        or b'"%b"' % CONLLU_FIELD.encode() in first.stored.data,
        part_count=None,
        is_small=path.is_file() and path.stat().st_size <= _FEW_BYTES,
        parts=lambda: begun.pop() if begun else _file_parts(path),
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
