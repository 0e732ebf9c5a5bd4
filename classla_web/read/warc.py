"""WARC archives of pages, and WET archives of their text."""

from collections.abc import Iterator
from typing import Any

from classla_web.document import Paragraph, Rejection
from classla_web.errors import ClasslaWebError
from classla_web.io.files import Member
from classla_web.read import pages
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record
from classla_web.text.dates import iso_date

NAME = "WARC or WET"

_DOCUMENT_TYPES = ("response", "conversion", "resource", "revisit")
_CODING_HEADERS = ("content-encoding", "transfer-encoding")
_BINARY_TYPES = ("image/", "audio/", "video/", "font/")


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
    from classla_web.read.http_bodies import decoded_body

    body: bytes = entry.raw_stream.read(MAX_DOCUMENT_CHARS + 1)
    headers = entry.http_headers.headers if entry.http_headers else ()
    codings = (value for each in _CODING_HEADERS for name, value in headers if name.lower() == each)
    return decoded_body(body, ",".join(codings))


def parse(record: Record, fields: Fields) -> Parsed:
    media_type = record.content_type.partition(";")[0].strip().lower()
    if "html" in media_type or not media_type:
        return pages.parse(record, fields)
    document = record.blank_document()
    if media_type != "text/plain":
        return document, _not_text(media_type)
    document.paragraphs = list(map(Paragraph, pages.decoded(record).splitlines()))
    return document, None


def _not_text(content_type: str) -> Rejection:
    return Rejection("no_page", f"it is {content_type}, not HTML or plain text")
