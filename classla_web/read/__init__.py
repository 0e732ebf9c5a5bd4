"""Input files -> records -> documents. A format is a module with `NAME`, `recognises` and `records`."""

import json
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Protocol

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.io.files import STDIN, UTF8, Member, files_under, known_encoding, members, name_of, open_raw
from classla_web.read import annotated, feeds, markdown, memory, pages, plain, prevert, rows, tables, warc
from classla_web.read.memory import Rows as Rows
from classla_web.read.record import Parsed, Record

log = logging.getLogger(__name__)

Inputs = str | PathLike[str] | Iterable[str | PathLike[str]]


class InputFormat(Protocol):
    NAME: str

    def recognises(self, member: Member) -> bool: ...

    def records(self, member: Member) -> Iterator[Record]: ...


# The first that recognises a file reads it. A table or Markdown may hold markup, so they come before that.
FORMATS: Sequence[InputFormat] = (warc, annotated, rows, tables, markdown, feeds, prevert, pages, plain)

_SKIPPED_FILES_NAMED, _FILES_TO_LOOK_INTO = 5, 10
_CHARS_TO_GAUGE_BY = 1 << 24  # so much more than any read-ahead that the position in the file is a fair measure


class Crawl:
    """The records of all inputs, in order, and how far reading has come."""

    def __init__(
        self,
        inputs: Inputs | Rows,
        outside: Iterable[Path] = (),
        limit: int | None = None,
        formats: Sequence[InputFormat] = FORMATS,
        encoding: str = UTF8,
    ) -> None:
        """The paths in `outside` are passed over in folders, so that a corpus is not read as its own input."""
        given, self._rows = memory.paths_or_rows(inputs)
        paths = as_paths(given)
        if not paths and self._rows is None:
            raise SettingsError("No input is given. Name a crawl file or folder.")
        if limit is not None and limit < 1:
            raise SettingsError(f"limit cannot be {limit}. Give 1 or more.")
        self.paths, self.limit, self._formats = paths, limit, formats
        self._encoding = known_encoding(encoding)
        self._files: dict[Path, list[Path]] = {}
        self._shards = {path: each for path in paths if annotated in formats and (each := annotated.Shards.of(path))}
        self.corpora = [each.corpus for each in self._shards.values()]
        named: set[Path] = set()
        for path in paths:
            shards = self._shards.get(path)
            files = shards.files() if shards else _without_outputs(path, files_under(path, outside))
            new = [file for file in files if file.resolve() not in named]
            named.update(file.resolve() for file in new)
            if new or not files:  # a file that is named twice is read once
                self._files[path] = new
        self.sizes = {name_of(path): _size(*files) for path, files in self._files.items()}
        self.total_bytes = _size(*(file for files in self._files.values() for file in files))
        if self._rows is not None:
            self.sizes, self.total_bytes = {memory.NAME: None}, None
        self.adjust: Callable[[Iterator[Record]], Iterator[Record]] = iter  # sees all records, in order
        self.bytes_read = 0
        self.share_read: float | None = None  # of the whole, if `limit` cut reading short
        self.summary: list[dict[str, str | int | None]] = []

    @property
    def files(self) -> Iterator[Path]:
        """Those that are no part of a corpus."""
        return (file for path, files in self._files.items() if path not in self._shards for file in files)

    def paragraph_fields(self, sources: Collection[str]) -> dict[str, bool]:
        """Those of these fields that the first files give to paragraphs, each with whether texts may have it too."""
        found: dict[str, bool] = {}
        has_others = False
        for file in islice(self.files, _FILES_TO_LOOK_INTO) if sources else ():
            for names in self._attribute_names(file):
                of_texts, of_paragraphs = names or ((), set())
                has_others |= names is None
                for source in of_paragraphs.intersection(sources):
                    found[source] = found.get(source, False) or source in of_texts
        return {source: of_texts or has_others for source, of_texts in found.items()}

    def _attribute_names(self, file: Path) -> Iterator[tuple[Collection[str], set[str]] | None]:
        """For each member in prevert, those of its texts and paragraphs; None for a member in another format."""
        if not file.is_file():  # a pipe can be read only once
            yield from (None, ((), {prevert.HEADING}))
            return
        with suppress(ClasslaWebError), open_raw(file) as raw:  # a fault is told when the file is read
            for member in islice(members(raw, name_of(file), self._encoding), _FILES_TO_LOOK_INTO):
                is_prevert = next((each for each in self._formats if each.recognises(member)), None) is prevert
                yield prevert.attribute_names(member) if is_prevert else None

    def __iter__(self) -> Iterator[Record]:
        taken = seen = 0
        for number, record in enumerate(self.adjust(self._all_records())):
            seen += record.size()
            if self.limit is None or number < self.limit:
                taken = seen
                self.summary[-1]["documents"] = number + 1 - self._documents_before
                yield record
            elif not self.total_bytes or seen > max(_CHARS_TO_GAUGE_BY, taken):
                break
        if taken < seen and self.total_bytes:
            self.share_read = taken / seen * self.bytes_read / self.total_bytes

    def _all_records(self) -> Iterator[Record]:
        documents = self._documents_before = 0
        if self._rows is not None:
            self.summary.append({"path": memory.NAME, "bytes": None, "documents": 0})
            yield from memory.records(self._rows)
        for path, files in self._files.items():
            self._documents_before = documents
            self.summary.append({"path": name_of(path), "bytes": self.sizes[name_of(path)], "documents": 0})
            skipped: list[str] = []
            for file in files:
                for record in self._records(path, file, skipped):
                    documents += 1
                    yield record
            if documents == self._documents_before:
                expected = "; ".join(each.NAME for each in self._formats)
                raise ClasslaWebError(
                    f"{name_of(path)}: no documents found. Give one of these, in UTF-8 or with --encoding: {expected}."
                )
            if skipped:
                named = ", ".join(skipped[:_SKIPPED_FILES_NAMED]) + ", ..." * (len(skipped) > _SKIPPED_FILES_NAMED)
                log.warning("Skipped %d file(s) with no documents in a known format: %s", len(skipped), named)

    def _records(self, given: Path, file: Path, skipped: list[str]) -> Iterator[Record]:
        size, start = _size(file), self.bytes_read
        with open_raw(file) as raw:
            for member in members(raw, name_of(file), self._encoding):
                formats = [self._shards[given]] if given in self._shards else self._formats
                reader = next((reader for reader in formats if reader.recognises(member)), None)
                if reader is None:
                    skipped.append(member.name)
                    continue
                inside = member.name.removeprefix(name_of(given)).lstrip("/\\") if given != Path() else member.name
                path = Path(inside or Path(member.name).name).as_posix()
                for record in reader.records(member):
                    self.bytes_read = start + raw.tell() if size else start
                    yield record._replace(path=path)
        self.bytes_read = start + (size or 0)


def _without_outputs(path: Path, files: list[Path]) -> list[Path]:
    """A corpus or n-gram folder that lies inside an input folder is no part of the crawl."""
    outputs = [file.parent for file in files if file.name == "manifest.json" and file.parent != path and _is_ours(file)]
    for folder in outputs:
        log.warning("Skipped %s, which classla-web wrote. To read it, name it as an input.", name_of(folder))
    return [file for file in files if not any(map(file.is_relative_to, outputs))] if outputs else files


def _is_ours(manifest: Path) -> bool:
    try:
        return "classla-web" in json.loads(manifest.read_bytes())["tools"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def as_paths(given: Inputs) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [Path(path) for path in given]


def read_documents(inputs: Inputs | Rows, *, encoding: str = UTF8) -> Iterator[Parsed]:
    """Each document as the crawl has it, uncleaned, with its fault if it is unusable and otherwise None."""
    return (record.parse() for record in Crawl(inputs, encoding=encoding))


def _size(*files: Path) -> int | None:
    if all(file != STDIN and file.is_file() for file in files):
        return sum(file.stat().st_size for file in files)
    return None
