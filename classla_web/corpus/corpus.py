"""A built corpus, from Python; and the texts of a corpus folder or of a file in one of its formats."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec
import numpy as np
from zlib_ng import gzip_ng

from classla_web.corpus import migration
from classla_web.corpus.manifest import (
    BOILERPLATE,
    CATALOGUE,
    CATALOGUE_SUFFIX,
    INDEX,
    MANIFEST,
    REJECTED,
    REJECTED_SUFFIX,
    REPORT,
    REPORT_DATA,
    TAKEDOWNS,
    Counts,
    indexes_in,
    read_manifest,
    shard_path,
)
from classla_web.document import Word
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS, catalogue, reader_of, reader_shown_by
from classla_web.formats.catalogue import Listing
from classla_web.formats.dialects import DIALECTS, SKETCH
from classla_web.formats.schema import ID, Schema
from classla_web.formats.stored import Attributes, StoredTexts, stored_runs
from classla_web.formats.table import VerticalTable
from classla_web.formats.vertical import VerticalReader
from classla_web.io.drafts import FINGERPRINTS
from classla_web.io.files import UTF8, Member, known_encoding, members, name_of, open_raw, readable
from classla_web.languages import language_of_corpus

Parsed = TypeVar("Parsed")

PART_SUFFIXES = {name: output.suffix for name, output in OUTPUT_FORMATS.items()}
PART_SUFFIXES |= {REJECTED: REJECTED_SUFFIX, BOILERPLATE: REJECTED_SUFFIX, CATALOGUE: CATALOGUE_SUFFIX}
_MAX_SHARDS = 10**7
_decode_rows = msgspec.json.Decoder(dict[str, Any]).decode_lines
_REMEDY = "Restore it or build the corpus again."
# JSONL has the most attributes, and CoNLL-U cuts no value.
_BEST_FIRST = ("jsonl", "conllu", *DIALECTS)


class Sentence(NamedTuple):
    id: str
    words: list[Word]
    attributes: Attributes  # those of its text


class Corpus:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        try:
            self.manifest = migration.current_manifest(read_manifest(self.path), (self.path / TAKEDOWNS).exists())
            settings = self.manifest["settings"]
            self.counts = Counts.from_json(self.manifest["counts"])
            self.formats = [name for name in _BEST_FIRST if name in settings["to"]]
            self.language = language_of_corpus(self.manifest)
            self.name = str(self.manifest["name"])
            self.schema = Schema.from_json(self.manifest["schema"])
            self.shards = range(self.manifest["shards"])
            if len(self.formats) != len(settings["to"]) or len(self.shards) > _MAX_SHARDS:
                raise ValueError("unknown formats, or an impossible number of shards")
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise ClasslaWebError(
                f"{self.path / MANIFEST}: damaged, or it describes no corpus ({error!r}). "
                "Restore it, or name a folder that `classla-web build` wrote."
            ) from error

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r})"

    @property
    def batches(self) -> int:
        """How many crawls it holds."""
        return int(self.manifest.get("batches_before", 1)) + len(self.manifest.get("additions", ()))

    @property
    def last_document(self) -> int:
        """The highest number that it, or the corpus that it was built from, has given out."""
        added = [each["last_document"] for each in self.manifest.get("additions", ())]
        return int(max(self.counts.documents, self.manifest.get("documents_before", 0), *added))

    def texts(self) -> Iterator[dict[str, Any]]:
        """The JSONL row of each text, in order."""
        if "jsonl" not in self.formats:
            raise ClasslaWebError(f"{self.path}: it was built without JSONL. Build it again with jsonl in --to.")
        runs = (run for number in self.shards for run in self.stored_runs("jsonl", number))
        return (row for run in runs for row in _decoded(run.file, run.data, _decode_rows))

    def sentences(self) -> Iterator[Sentence]:
        """Each sentence, in order."""
        name = self.token_format()
        return (each for number in self.shards for run in self.runs(name, number) for each in _sentences(run))

    def columns(self, number: int) -> VerticalTable:
        """The tokens of one shard, as `column(name)` and `regions(structure)`."""
        return VerticalTable(b"".join([run.data for run in self.verticals(number)]), self.vertical_reader)

    @property
    def vertical_reader(self) -> VerticalReader:
        """For what `verticals` gives."""
        dialect = next((dialect for name, dialect in DIALECTS.items() if name in self.formats), SKETCH)
        return VerticalReader(dialect, dialect.columns(self.schema), is_ours=True)

    def verticals(self, number: int, run_bytes: int | None = None) -> Iterator[StoredTexts]:
        """A shard as vertical text, in runs of whole texts. That of a corpus without verticals is written anew."""
        reader = self.vertical_reader
        name = reader.dialect.name
        if name in self.formats:
            return self.stored_runs(name, number, run_bytes)
        render = OUTPUT_FORMATS[name].render
        runs = self.stored_runs(self.token_format(), number, run_bytes)
        return (StoredTexts(reader, run.file, render(*run.annotated(), self.schema)) for run in runs)

    def runs(self, format_name: str, number: int, run_bytes: int | None = None) -> Iterator[StoredTexts]:
        """A shard in one format, in runs of whole texts that have all the attributes of the catalogue."""
        rows = {listing.attributes[ID]: listing.attributes for listing in self.listings(number)}
        for run in self.stored_runs(format_name, number, run_bytes):
            ids = [attributes.get(ID, "") for attributes in run.attributes()]
            yield replace(run, rows={each: rows[each] for each in ids if each in rows})

    def stored_runs(self, format_name: str, number: int, run_bytes: int | None = None) -> Iterator[StoredTexts]:
        """Those of `runs`, without the catalogue's attributes."""
        path = self.shard_file(format_name, number)
        with readable(str(path)), gzip_ng.open(path) as stream:
            yield from self.runs_in(path, stream, run_bytes)

    def runs_in(
        self, shard_file: Path, stream: BinaryIO, run_bytes: int | None, whole_texts: bool = True
    ) -> Iterator[StoredTexts]:
        """The same, from a shard's file that is open and unpacked. Texts that need migrating always come whole."""
        format_name, number = shard_file.parent.name, int(shard_file.name.partition(".")[0])
        whole_texts |= migration.has_outdated_texts(self.manifest)
        runs = stored_runs(reader_of(format_name, self.schema), str(shard_file), stream, whole_texts, run_bytes)
        return map(self._migration(format_name, number), runs)

    def _migration(self, format_name: str, number: int) -> Callable[[StoredTexts], StoredTexts]:
        if not migration.has_outdated_texts(self.manifest):
            return lambda stored: stored
        pairs = zip(self.listings(number), self._parsed(CATALOGUE, number, catalogue.parse), strict=True)
        outdated = {new.attributes[ID]: new for new, old in pairs if new.attributes != old.attributes}
        return lambda stored: migration.current_texts(stored, format_name, outdated, self.schema)

    @property
    def fullest_format(self) -> str:
        """One with tokens, if there is any."""
        return next((name for name in self.formats if name != "jsonl"), "jsonl")

    def token_format(self) -> str:
        if self.fullest_format == "jsonl":
            raise ClasslaWebError(f"{self.path}: it has no tokens. Build it again with sketch, cwb or conllu in --to.")
        return self.fullest_format

    def rejected(self) -> Iterator[dict[str, Any]]:
        """The row of each document that was left out, with its reason."""
        return (row for number in self.shards for row in self.rejects(number))

    def rejects(self, number: int) -> list[dict[str, Any]]:
        return [migration.current_reject(row, self.manifest) for row in self.rows(REJECTED, number)]

    def unlisted_copies(self) -> list[dict[str, Any]]:
        """The rejected duplicates of texts that were taken down, where its list of take-downs lacks them."""
        listings = (listing for number in self.shards for listing in self.listings(number))
        rejects = (row for number in self.shards for row in self.rows(REJECTED, number))
        return migration.unlisted_copies(self.manifest, listings, rejects)

    def boilerplate(self) -> Iterator[dict[str, Any]]:
        """The row of each paragraph that was dropped as boilerplate, with its kind."""
        return (row for number in self.shards for row in self.rows(BOILERPLATE, number))

    def files(self) -> list[Path]:
        """All that this tool or the engines' scripts wrote, but the list of take-downs."""
        files = [self.path / name for name in (MANIFEST, REPORT, REPORT_DATA)] + indexes_in(self.path)
        for name in self.formats:
            support_files = OUTPUT_FORMATS[name].support_files(self.name, self.language, self.schema)
            files += [self.path / name / file for file in support_files]
        parts = (*self.formats, REJECTED, BOILERPLATE, CATALOGUE)
        files += [self.shard_file(part, number) for number in self.shards for part in parts]
        return files + sorted([*self.path.glob(f"{FINGERPRINTS}/[0-9]*.npz"), *self.path.glob(f"{INDEX}/[0-9]*.arrow")])

    def shard_file(self, part: str, number: int) -> Path:
        """`part` is a key of `PART_SUFFIXES`."""
        return shard_path(self.path, part, number, PART_SUFFIXES[part])

    def rows(self, part: str, number: int) -> list[dict[str, Any]]:
        """As they are stored."""
        if part == BOILERPLATE and not self.shard_file(part, number).exists():  # the shard has kept its own
            return []
        return self._parsed(part, number, _decode_rows)

    def listings(self, number: int) -> list[Listing]:
        """The attributes and sizes of a shard's texts."""
        listings = self._parsed(CATALOGUE, number, catalogue.parse)
        return [migration.current_listing(listing, self.manifest, self.schema) for listing in listings]

    def stored(self, format_name: str, number: int, listed: int) -> StoredTexts:
        """A shard's texts in one format, of which the catalogue has `listed`."""
        file = str(self.shard_file(format_name, number))
        stored = StoredTexts(reader_of(format_name, self.schema), file, self._parsed(format_name, number, bytes))
        if len(stored.texts) != listed:
            raise ClasslaWebError(f"{file}: it has {len(stored.texts):,} texts in place of {listed:,}. {_REMEDY}")
        return self._migration(format_name, number)(stored)

    def _parsed(self, part: str, number: int, parse: Callable[[bytes], Parsed]) -> Parsed:
        path = self.shard_file(part, number)
        with readable(str(path)):
            data = gzip_ng.decompress(path.read_bytes())
        return _decoded(str(path), data, parse)


def replaced_files(folder: Path) -> list[Path]:
    """Those that go if a new corpus is written into the folder."""
    try:
        return Corpus(folder).files() if (folder / MANIFEST).exists() else []
    except ClasslaWebError as error:
        raise ClasslaWebError(
            f"{folder}: its {MANIFEST} describes no corpus that this tool can replace. Choose another folder."
        ) from error


def _decoded(file: str, data: bytes, parse: Callable[[bytes], Parsed]) -> Parsed:
    try:
        return parse(data)
    except ValueError as error:
        raise ClasslaWebError(f"{file}: damaged ({error}). {_REMEDY}") from error


def write_part(folder: Path, part: str, number: int, content: bytes) -> None:
    """One file of a shard. Its bytes depend on the content alone."""
    from isal import igzip

    (folder / part).mkdir(parents=True, exist_ok=True)
    shard_path(folder, part, number, PART_SUFFIXES[part]).write_bytes(igzip.compress(content, 2, mtime=0))


def _sentences(run: StoredTexts) -> Iterator[Sentence]:
    documents, annotation = run.annotated()
    sizes = np.diff(annotation.tokens.paragraph_ends, prepend=0).tolist()
    per_paragraph = [document.attributes for document in documents for _ in document.paragraphs]
    attributes = (each for each, size in zip(per_paragraph, sizes, strict=True) for _ in range(size))
    return map(Sentence, annotation.sentences.get(ID, ()), annotation.sentences_of_words(), attributes)


def stored_in(
    path: Path, run_bytes: int | None = None, with_tokens: bool = True, encoding: str = UTF8
) -> Iterator[StoredTexts | Member]:
    """The texts of a corpus folder or a file. A file in none of our formats comes as it is."""
    if path.is_dir():
        corpus = Corpus(path)
        for number in corpus.shards:
            yield from corpus.runs(corpus.fullest_format if with_tokens else corpus.formats[0], number, run_bytes)
        return
    with open_raw(path) as raw:
        for member in members(raw, name_of(path), known_encoding(encoding)):
            if reader := reader_shown_by(member.head, member.name):
                yield from stored_runs(reader, member.name, member.utf8(), run_bytes=run_bytes)
            else:
                yield member
