"""A built corpus, from Python."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from isal import igzip

from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import (
    CATALOGUE,
    CATALOGUE_SUFFIX,
    MANIFEST,
    REJECTED,
    REJECTED_SUFFIX,
    read_manifest,
    shard_path,
)
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS, catalogue
from classla_web.formats.catalogue import Listing
from classla_web.formats.reading import READERS
from classla_web.formats.schema import schema_for
from classla_web.formats.stored import StoredTexts
from classla_web.io.files import readable
from classla_web.languages import find_language

Parsed = TypeVar("Parsed")

PART_SUFFIXES = {name: output.suffix for name, output in OUTPUT_FORMATS.items()}
PART_SUFFIXES |= {REJECTED: REJECTED_SUFFIX, CATALOGUE: CATALOGUE_SUFFIX}
_REMEDY = "Restore it or build the corpus again."


class Corpus:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.manifest = read_manifest(self.path)
        try:
            settings = self.manifest["settings"]
            self.counts = Counts.from_json(self.manifest["counts"])
            self.formats = [name for name in READERS if name in settings["to"]]
            self.language = find_language(settings["lang"])
            self.schema = schema_for(self.language, settings["attributes"])
            self.shards = range(self.manifest["shards"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise ClasslaWebError(
                f"{self.path / MANIFEST}: it describes no corpus ({error!r}). "
                "Name a folder that `classla-web build` wrote."
            ) from error

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r})"

    def texts(self) -> Iterator[dict[str, Any]]:
        """The JSONL row of each text, in order."""
        if "jsonl" not in self.formats:
            raise ClasslaWebError(f"{self.path}: it was built without JSONL. Build it again with jsonl in --to.")
        return (row for number in self.shards for row in self.rows("jsonl", number))

    def rejected(self) -> Iterator[dict[str, Any]]:
        """The row of each document that was left out, with its reason."""
        return (row for number in self.shards for row in self.rows(REJECTED, number))

    def shard_file(self, part: str, number: int) -> Path:
        """`part` is a format, `rejected` or `catalogue`."""
        return shard_path(self.path, part, number, PART_SUFFIXES[part])

    def rows(self, part: str, number: int) -> list[dict[str, Any]]:
        return self._parsed(part, number, msgspec.json.Decoder(dict[str, Any]).decode_lines)

    def listings(self, number: int) -> list[Listing]:
        """The attributes and sizes of a shard's texts."""
        return self._parsed(CATALOGUE, number, catalogue.parse)

    def stored(self, format_name: str, number: int, listed: int) -> StoredTexts:
        """A shard's texts in one format, of which the catalogue has `listed`."""
        file = str(self.shard_file(format_name, number))
        stored = StoredTexts(READERS[format_name], file, self._parsed(format_name, number, bytes))
        if len(stored.texts) != listed:
            raise ClasslaWebError(f"{file}: it has {len(stored.texts):,} texts in place of {listed:,}. {_REMEDY}")
        return stored

    def _parsed(self, part: str, number: int, parse: Callable[[bytes], Parsed]) -> Parsed:
        path = self.shard_file(part, number)
        with readable(str(path)):
            data = igzip.decompress(path.read_bytes())
        try:
            return parse(data)
        except ValueError as error:
            raise ClasslaWebError(f"{path}: damaged ({error}). {_REMEDY}") from error
