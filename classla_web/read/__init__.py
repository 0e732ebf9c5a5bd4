"""Input files -> documents. Each format is a module with `recognises(head)` and `records(stream, file)`."""

import logging
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from classla_web.errors import ClasslaWebError
from classla_web.read import prevert
from classla_web.read.files import STDIN, files_under, members, name_of, open_raw
from classla_web.read.record import Parsed, Record

log = logging.getLogger(__name__)

Inputs = str | PathLike[str] | Iterable[str | PathLike[str]]

FORMATS = (prevert,)
_EXPECTED = "Expected UTF-8 MaCoCu XML or prevert: <doc> or <text> elements that hold <p> elements."


class Crawl:
    """The records of all inputs, in order, and how far reading has come."""

    def __init__(self, inputs: Inputs, outside: Iterable[Path] = ()) -> None:
        """The paths in `outside` are passed over in folders, so that a corpus is not read as its own input."""
        paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else [Path(path) for path in inputs]
        if not paths:
            raise ClasslaWebError("No input is given. Name a crawl file or folder.")
        self._files = {path: files_under(path, outside) for path in paths}
        sizes = [_size(file) for files in self._files.values() for file in files]
        self.total_bytes = None if None in sizes else sum(filter(None, sizes))
        self.bytes_read = 0
        self.summary: list[dict[str, str | int | None]] = []

    def __iter__(self) -> Iterator[Record]:
        seen: set[Path] = set()
        for path, files in self._files.items():
            unread = [file for file in files if file.resolve() not in seen]
            seen.update(file.resolve() for file in files)
            if files and not unread:
                continue
            skipped: list[str] = []
            documents = 0
            for file in unread:
                for record in self._records(file, skipped):
                    documents += 1
                    yield record
            if not documents and len(unread) == len(files):
                raise ClasslaWebError(f"{name_of(path)}: no documents found. {_EXPECTED}")
            for name in skipped:
                log.warning("%s: skipped, as it holds no documents.", name)

    def _records(self, file: Path, skipped: list[str]) -> Iterator[Record]:
        size, start, documents = _size(file), self.bytes_read, 0
        with open_raw(file) as raw:
            for member in members(raw, name_of(file)):
                reader = next((reader for reader in FORMATS if reader.recognises(member.head)), None)
                if reader is None:
                    skipped.append(member.name)
                    continue
                for record in reader.records(member.stream, member.name):
                    documents += 1
                    self.bytes_read = start + raw.tell() if size else start
                    yield record
        self.bytes_read = start + (size or 0)
        self.summary.append({"file": name_of(file), "bytes": size, "documents": documents})


def read_documents(inputs: Inputs) -> Iterator[Parsed]:
    """Each document as the crawl has it, uncleaned, with its fault if it is broken and otherwise None."""
    return map(Record.parse, Crawl(inputs))


def _size(file: Path) -> int | None:
    return file.stat().st_size if file != STDIN and file.is_file() else None
