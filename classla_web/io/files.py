"""Opens what the user names: files, folders and stdin, compressed or archived or not.

This is the one place that deals with byte-order marks and a given encoding.
"""

import codecs
import io
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple, cast

from isal import isal_zlib
from zlib_ng import zlib_ng

from classla_web.errors import ClasslaWebError, SettingsError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

STDIN = Path("-")
HEAD_BYTES = 1 << 16
MAX_ARCHIVE_DEPTH = 3
# Text shrinks some tenfold. A file that grows past both of these is a decompression bomb.
MAX_EXPANSION, ALWAYS_ALLOWED_BYTES = 1000, 1 << 28
UTF8 = "utf-8"

MARK = "\ufeff"
MARGIN = f" \t{MARK}"  # what may precede a line's content: files that were joined with cat keep their marks
# Longer marks first, as UTF-32's begins like UTF-16's.
_MARKED = {MARK.encode(name): name for name in ("utf-32-le", "utf-32-be", UTF8, "utf-16-le", "utf-16-be")}
_UNREADABLE: tuple[Any, ...] = (
    EOFError, OSError, lzma.LZMAError, zlib.error, isal_zlib.error, zlib_ng.error, zstd.ZstdError,
    zipfile.BadZipFile, tarfile.TarError
)  # fmt: skip


class Member(NamedTuple):
    """One decompressed file, without its byte-order mark. UTF-16 and UTF-32 have been made UTF-8."""

    name: str
    head: bytes  # its first bytes, to recognise the format by; `stream` still starts with them
    stream: BinaryIO
    on_disk: BinaryIO | None  # the same bytes, if they lie uncompressed in a file of their own
    encoding: str = UTF8  # of `stream`, if it is a text file that does not name its own
    mark: bytes = b""

    @property
    def is_longer_than_head(self) -> bool:
        return len(self.mark + self.head) >= HEAD_BYTES

    def page(self, most_bytes: int) -> bytes:
        """With its mark, which overrules a page's own declaration."""
        return self.mark + self.stream.read(most_bytes)

    def utf8(self) -> BinaryIO:
        return self.stream if self.encoding == UTF8 else _in_utf8(self.stream, self.encoding)

    def text(self) -> io.TextIOWrapper:
        """Bytes that are not UTF-8 become surrogates, so that they cost one document and not the file."""
        return io.TextIOWrapper(self.utf8(), encoding=UTF8, errors="surrogateescape")

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """For formats whose index is at their end. What comes through a pipe is saved first."""
        if self.on_disk is not None:
            yield self.on_disk
            return
        with tempfile.TemporaryFile() as saved:
            shutil.copyfileobj(self.stream, saved)
            yield saved


def name_of(path: Path) -> str:
    # A file name need not be valid UTF-8, but the reports that quote it must.
    return "<stdin>" if path == STDIN else str(path).encode(errors="replace").decode()


def files_under(path: Path, outside: Iterable[Path]) -> list[Path]:
    if path == STDIN or (path.exists() and not path.is_dir()):
        return [path]
    if not path.exists():
        raise ClasslaWebError(f"{path}: no such file or folder. Check the path.")
    found = (file for file in path.rglob("*") if not _is_hidden(file.relative_to(path).as_posix()))
    excluded = [index.resolve() for index in outside]
    return sorted(file for file in found if not file.is_dir() and not any(map(file.resolve().is_relative_to, excluded)))


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") and part != ".." for part in PurePosixPath(name).parts)


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Turns a failure to read or decompress into a message for the user."""
    try:
        yield
    except _UNREADABLE as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise ClasslaWebError(f"{name}: {error.strerror}. Check the path and its permissions.") from error
        raise ClasslaWebError(f"{name}: truncated or damaged ({error}). Download or copy it again.") from error


@contextmanager
def open_raw(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        with readable(name_of(path)):
            raw = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        yield raw


def members(raw: BinaryIO, name: str, encoding: str = UTF8) -> Iterator[Member]:
    """The file itself, or the files in it if it is an archive. Each is open until the next is asked for."""
    return (_unmarked(member, encoding) for member in _members(raw, name, 0, _Growth(name)))


def known_encoding(name: str) -> str:
    """Python's name for it."""
    try:
        "a".encode(name).decode(name, "replace")
    except (LookupError, ValueError):
        raise SettingsError(f"Unknown encoding {name!r}. Give one such as cp1250, cp1251 or iso-8859-2.") from None
    usual = codecs.lookup(name).name
    return {"utf-8-sig": UTF8, "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(usual, usual)


def _unmarked(member: Member, encoding: str) -> Member:
    mark = next((mark for mark in _MARKED if member.head.startswith(mark)), b"")
    encoding = _MARKED.get(mark, encoding)
    member.stream.read(len(mark))
    if encoding.startswith(("utf-16", "utf-32")):
        stream = _in_utf8(member.stream, encoding)
        return Member(member.name, stream.peek(HEAD_BYTES), stream, None, mark=codecs.BOM_UTF8)
    if mark:
        return member._replace(head=member.head[len(mark) :], on_disk=None, mark=mark)
    return member._replace(encoding=encoding)


def _in_utf8(stream: BinaryIO, encoding: str) -> io.BufferedReader:
    return io.BufferedReader(_Recoded(io.TextIOWrapper(stream, encoding, "replace", newline="")), HEAD_BYTES)


class _Recoded(io.RawIOBase):
    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self._rest = text, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or self._text.read(len(buffer)).encode(errors="replace")
        size = min(len(data), len(buffer))
        buffer[:size], self._rest = data[:size], data[size:]
        return size


class _Growth:
    """Compares the bytes that come out of one file, at all depths, with those that went in."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._stored = self._expanded = 0

    def count_stored(self, size: int) -> None:
        self._stored += size

    def count_expanded(self, size: int) -> None:
        self._expanded += size
        if self._expanded > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * self._stored):
            raise ClasslaWebError(
                f"{self._name}: it expands over {MAX_EXPANSION} times, which no crawl does. If it is sound, unpack it."
            )


def _members(raw: BinaryIO, name: str, depth: int, growth: _Growth) -> Iterator[Member]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise ClasslaWebError(f"{name}: archives nest more than {MAX_ARCHIVE_DEPTH} deep. Unpack them first.")
    with readable(name):
        raw_head, stream = _peek(raw, name, growth.count_expanded if depth else growth.count_stored)
        from xopen import xopen  # slow to import

        head, stream = _peek(xopen(stream, "rb", threads=0), name, growth.count_expanded)
        member = Member(name, head, stream, raw if not depth and head == raw_head and raw.seekable() else None)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            inner = _zipped(member, growth)
        elif head[257:262] == b"ustar":
            inner = _tarred(stream)
        else:
            yield member
            return
        for inner_name, inner_stream in inner:
            if not _is_hidden(inner_name):
                yield from _members(inner_stream, f"{name}/{name_of(Path(inner_name))}", depth + 1, growth)


def _zipped(member: Member, growth: _Growth) -> Iterator[tuple[str, BinaryIO]]:
    try:
        with member.seekable() as file, zipfile.ZipFile(file) as archive:
            if member.on_disk:
                growth.count_stored(file.seek(0, io.SEEK_END))
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if not entry.filename.endswith("/"):
                    yield entry.filename, cast(BinaryIO, archive.open(entry))
    except RuntimeError as error:  # a password, or a method or version that zipfile lacks
        raise ClasslaWebError(f"{member.name}: {error}. Unpack the archive first.") from error
    except ValueError as error:
        raise zipfile.BadZipFile(error) from error


def _tarred(stream: BinaryIO) -> Iterator[tuple[str, BinaryIO]]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile():
                yield entry.name, cast(BinaryIO, archive.extractfile(entry))


def _peek(stream: BinaryIO, name: str, count: Callable[[int], None]) -> tuple[bytes, BinaryIO]:
    buffered = io.BufferedReader(_Guarded(stream, name, count), HEAD_BYTES)
    return buffered.peek(HEAD_BYTES), buffered


class _Guarded(io.RawIOBase):
    """Fills each buffer even from a slow pipe, and names the file when a read fails."""

    def __init__(self, stream: BinaryIO, name: str, count: Callable[[int], None]) -> None:
        self._stream, self._name, self._count = stream, name, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with readable(self._name):
            data = self._stream.read(len(buffer))
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)
