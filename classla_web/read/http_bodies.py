"""Undoes the transfer and content encodings of an HTTP response."""

import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import brotli

from classla_web.document import Rejection
from classla_web.read.record import MAX_DOCUMENT_CHARS, TOO_LARGE

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LIMIT = MAX_DOCUMENT_CHARS + 1  # no body is expanded further, so a decompression bomb costs little
_MAX_CODINGS, _MAX_STREAMS = 5, 1000
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?(?:\r?\n|(?<=0)\r?\Z)")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def decoded_body(body: bytes, codings: str) -> bytes | Rejection:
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
        return decoded_body(body, "gzip" if body.startswith(_GZIP) else "zstd")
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
