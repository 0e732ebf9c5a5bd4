"""WARC archives of pages, with the transfer and content encodings of their responses; and WET archives of text."""

import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import brotli

from classla_web.document import Paragraph, Rejection
from classla_web.errors import ClasslaWebError
from classla_web.io.files import Member, zstd
from classla_web.read import pages
from classla_web.read.record import MAX_DOCUMENT_CHARS, TOO_LARGE, Fields, Parsed, Record
from classla_web.text.dates import iso_date

NAME = "WARC or WET"

_DOCUMENT_TYPES = ("response", "conversion", "resource", "revisit")
_CODING_HEADERS = ("content-encoding", "transfer-encoding")
_BINARY_TYPES = ("image/", "audio/", "video/", "font/")

_LIMIT = MAX_DOCUMENT_CHARS + 1  # no body is expanded further, so a decompression bomb costs little
_MAX_CODINGS, _MAX_STREAMS = 5, 1000
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?(?:\r?\n|(?<=0)\r?\Z)")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def recognises(member: Member) -> bool:
    return member.head.lstrip().startswith(b"WARC/")


def records(member: Member) -> Iterator[Record]:
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    number = 0
    archive = WARCIterator(member.stream)
    try:
        for number, entry in enumerate(archive, 1):
            record = _record(entry, member.name, number)
            while entry.raw_stream.read(1 << 20):
                pass
            if entry.length is None or entry.raw_stream.limit > 0:  # warcio takes a cut-off record for a whole one
                raise EOFError
            if record is not None:
                yield record
    except (ArchiveLoadFailed, EOFError, AttributeError) as error:
        raise ClasslaWebError(
            f"{member.name}: truncated or damaged at or after record {number}. Download or copy it again."
        ) from error


def _record(entry: Any, file: str, number: int) -> Record | None:
    """None for what is no document: requests, logs, DNS answers."""
    url = (entry.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")
    if entry.rec_type not in _DOCUMENT_TYPES or not url.lower().startswith(("http:", "https:", "ftp:", "file:")):
        return None
    http = entry.http_headers
    content_type = (http.get_header("Content-Type") if http else entry.content_type) or ""
    if entry.rec_type == "revisit":
        fault = Rejection("no_page", "the archive only notes that it was fetched before")
    elif http and not http.get_statuscode().startswith("2"):
        fault = Rejection("no_page", f"the server answered {http.get_statuscode()}")
    elif content_type.lower().startswith(_BINARY_TYPES):
        fault = _not_text(content_type)
    else:
        fault = None
    body = fault or _body(entry)
    content, fault = (b"", body) if isinstance(body, Rejection) else (body, None)
    source_id = (entry.rec_headers.get_header("WARC-Record-ID") or "").strip("<>")
    crawl_date = iso_date(entry.rec_headers.get_header("WARC-Date"))
    return Record(file, number, content, parse, url, content_type, source_id, fault, crawl_date=crawl_date)


def _body(entry: Any) -> bytes | Rejection:
    body: bytes = entry.raw_stream.read(MAX_DOCUMENT_CHARS + 1)
    headers = entry.http_headers.headers if entry.http_headers else ()
    codings = (value for each in _CODING_HEADERS for name, value in headers if name.lower() == each)
    return _decoded_body(body, ",".join(codings))


def parse(record: Record, fields: Fields) -> Parsed:
    media_type = record.content_type.partition(";")[0].strip().lower()
    if "html" in media_type or not media_type:
        return pages.parse(record, fields)
    document = record.blank_document()
    if media_type != "text/plain":
        return document, _not_text(media_type)
    if fault := pages.other_file_type(record):
        return document, fault
    document.paragraphs = list(map(Paragraph, pages.decoded(record).splitlines()))
    return document, None


def _not_text(content_type: str) -> Rejection:
    return Rejection("no_page", f"it is {content_type}, not HTML or plain text")


def _decoded_body(body: bytes, codings: str) -> bytes | Rejection:
    """`codings` joins the values of Content-Encoding and Transfer-Encoding, in this order."""
    names = re.findall(r"[\w-]+", codings.lower().replace("x-", ""))[-_MAX_CODINGS:]
    for name in reversed(names):
        if len(body) >= _LIMIT:
            return TOO_LARGE
        try:
            body = _DECODERS.get(name, bytes)(body)
        except (EOFError, zlib.error, brotli.error, zstd.ZstdError):
            # Many crawlers store the decoded body under the server's own headers.
            if name == "chunked" or not _is_text(body):
                return Rejection("broken", f"its {name} encoding is damaged or cut off; fetch it again")
    if body.startswith((_GZIP, _ZSTD)) and not {"gzip", "zstd"} & set(names):
        return _decoded_body(body, "gzip" if body.startswith(_GZIP) else "zstd")
    unknown = [name for name in names if name not in _DECODERS and name != "identity"]
    if unknown and not _is_text(body):
        return Rejection("broken", f"its encoding {unknown[0][:30]} is unknown; fetch it again without")
    return body


def _is_text(body: bytes) -> bool:
    return body.startswith((b"\xff\xfe", b"\xfe\xff")) or not _BINARY.search(body, 0, 1024)


def _unchunked(body: bytes) -> bytes:
    if not _CHUNK_SIZE.match(body):
        return body
    chunks, end = list[bytes](), 0
    while header := _CHUNK_SIZE.match(body, end):
        if not (size := int(header[1], 16)):
            return b"".join(chunks)
        if (end := header.end() + size) > len(body):
            raise EOFError
        chunks.append(body[header.end() : end])
    if body[end:].strip():
        raise EOFError
    return b"".join(chunks)


def _expanded(decompressor: Callable[[], Any], start: bytes, body: bytes) -> bytes:
    """A body may consist of several streams, each of which begins with `start`."""
    expanded = bytearray()
    for _ in range(_MAX_STREAMS):
        stream = decompressor()
        expanded += stream.decompress(body, _LIMIT - len(expanded))
        if len(expanded) < _LIMIT and not stream.eof:
            break
        if len(expanded) >= _LIMIT or not (body := stream.unused_data).startswith(start):
            return bytes(expanded)
    raise EOFError


def _inflated(body: bytes) -> bytes:
    """Servers mix up gzip, zlib's format and bare deflate."""
    has_header = body.startswith(_GZIP) or (int.from_bytes(body[:2]) % 31 == 0 and body[:1] and body[0] & 15 == 8)
    return _expanded(partial(zlib.decompressobj, 32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS), _GZIP, body)


def _from_brotli(body: bytes) -> bytes:
    stream = brotli.Decompressor()
    expanded: bytes = stream.process(body, output_buffer_limit=_LIMIT)
    if len(expanded) < _LIMIT and not stream.is_finished():
        raise EOFError
    return expanded


_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "chunked": _unchunked,
    "gzip": _inflated,
    "deflate": _inflated,
    "br": _from_brotli,
    "zstd": partial(_expanded, zstd.ZstdDecompressor, _ZSTD),
}
