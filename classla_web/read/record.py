"""A record is one document cut from its file but not parsed yet: cutting is serial, parsing is not."""

import logging
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import NamedTuple, Self

from classla_web.document import Document, Rejection
from classla_web.io.files import Member
from classla_web.text.dates import iso_date, year_of_partial

log = logging.getLogger(__name__)

MAX_DOCUMENT_CHARS = 10_000_000
TOO_LARGE = Rejection("too_large", f"it has over {MAX_DOCUMENT_CHARS:,} characters; split it")


def _in_oscar(header: str) -> tuple[str, ...]:
    """As it is released, and as Hugging Face serves its versions."""
    return tuple(f"{parent}.warc-{header}" for parent in ("warc_headers", "meta.warc_headers", "meta.headers"))


# Our name for a field, and what crawls and people call it. `ts` is HPLT's, and `timestamp` mC4's.
USUAL_NAMES = {
    "source_id": ("id", *_in_oscar("record-id")),
    "title": ("title", "naslov", "наслов", "заглавие"),
    "url": ("url", "u", "link", "metadata.url", "meta.url", *_in_oscar("target-uri")),
    "domain": ("domain",),
    "date": (
        *("date", "published", "date_published", "publication_date", "pub_date", "pubdate", "created_at"),
        *("datum", "датум", "дата"),
    ),
    "crawl_date": (
        *("crawl_date", "crawled", "crawl_year", "ts", "timestamp", "date_download", "metadata.date"),
        *_in_oscar("date"),
    ),
    "text": ("text", "tekst", "besedilo", "текст", "content"),
    "html": ("html",),
}
CONTENT_FIELDS = ("text", "html")
_LABELS = ("genre", "topic")  # as in CLASSLA-web; they stay unless a model replaces them
_BYTES_PER_ANNOTATED_CHAR = 10
_COMPRESSED = re.compile(r"(?i)\.(gz|xz|bz2|zst)$")
_AMBIGUOUS_DATE = re.compile(r"\d\d?([-/])\d\d?\1((?:1\d|20)\d\d)(?!\d)")

_warned_of_dates: set[str] = set()

Fields = Mapping[str, str]  # our name for a field -> the crawl's
Asked = tuple[tuple[str, str], ...]  # the same, as a key
# What could be read of a document, and why it is unusable if it is.
Parsed = tuple[Document, Rejection | None]


class Record(NamedTuple):
    file: str
    line: int  # or the number of the record or row, in a format without lines
    content: str | bytes  # bytes for a page, whose encoding is found when it is parsed
    parser: Callable[["Record", Fields], Parsed]
    url: str = ""
    content_type: str = ""  # as in HTTP
    source_id: str = ""
    fault: Rejection | None = None  # found while cutting
    crawl_date: str = ""
    path: str = ""  # of its file, inside the folder or archive that was named
    is_annotated: bool = False  # it comes from a corpus, and keeps its paragraphs and tokens
    text_id: str = ""  # if it is not to be numbered

    def size(self) -> int:
        if self.is_annotated:
            return len(self.content) // _BYTES_PER_ANNOTATED_CHAR + 50
        # Markup is most of a page, and each record costs some memory and time however small it is.
        return len(self.content) // (4 if isinstance(self.content, bytes) else 1) + 50

    def parse(self, fields: Fields = MappingProxyType({})) -> Parsed:
        fault = self.fault or (TOO_LARGE if len(self.content) > MAX_DOCUMENT_CHARS and not self.is_annotated else None)
        document, fault = (self.blank_document(), fault) if fault else self.parser(self, fields)
        for name, source in fields.items():
            if source in ("path", "folder") and not document.attributes.get(name):
                document.attributes[name] = self.path if source == "path" else self.path.rpartition("/")[0]
        return document, fault

    def blank_document(self) -> Document:
        dated = {"crawl_date": self.crawl_date} if self.crawl_date else {}
        return Document([], {"source_id": self.source_id, "url": self.url, **dated})

    def emptied(self) -> Self:
        """Only where it came from."""
        return self._replace(content="", url="", source_id="")

    def not_utf8(self) -> Rejection | None:
        assert isinstance(self.content, str)
        if (undecoded := first_undecoded(self.content)) is None:
            return None
        line = self.line + self.content.count("\n", 0, undecoded)
        return Rejection("broken", f"line {line} is not UTF-8; name the encoding, as in --encoding cp1250")


def suffix_of(member: Member) -> str:
    """In lower case, and without that of its compression."""
    return PurePosixPath(_COMPRESSED.sub("", member.name)).suffix.lower()


def plain_name(name: str) -> str:
    """A field's name, however it is capitalised and spaced."""
    return re.sub("[ -]", "_", name.strip().lower())


@lru_cache(maxsize=256)
def chosen_fields(keys: tuple[str, ...], fields: Asked) -> dict[str, tuple[str, ...]]:
    """For each of our names: those of `keys` that may hold it, best first. One may be a path such as `metadata.url`."""
    usual = USUAL_NAMES | {name: (name,) for name in _LABELS if name in map(plain_name, keys)}
    if "dump" in keys:  # FineWeb, whose date is the crawl's
        usual["date"], usual["crawl_date"] = (), ("date", *usual["crawl_date"])
    # Inputs mix, so a field that this one lacks under its mapped name may be here under ours.
    wanted = usual | {name: (source, *usual.get(name, [name])) for name, source in fields}
    spelt = {plain_name(key): key for key in reversed(keys)} | {key: key for key in keys}
    return {
        name: tuple(
            key
            for source in sources
            if (key := spelt.get(source) or spelt.get(plain_name(source)))
            or ("." in source and plain_name(source.partition(".")[0]) in spelt and (key := source))
        )
        for name, sources in wanted.items()
    }


def set_dates(document: Document, record: Record) -> None:
    """Makes its dates ISO dates, or empty. One whose day is missing or ambiguous still gives the `year`."""
    attributes, is_dated = document.attributes, False
    for name in ("date", "crawl_date"):
        if spelling := str(attributes.get(name, "")).strip():
            attributes[name] = date = iso_date(spelling)
            if date:
                is_dated = True
                continue
            partial, ambiguous = year_of_partial(spelling), _AMBIGUOUS_DATE.match(spelling)
            year = ambiguous[2] if ambiguous else partial
            if year and not is_dated and not attributes.get("year"):
                attributes["year"] = year
            if not partial and record.file not in _warned_of_dates:
                _warned_of_dates.add(record.file)
                log.warning(
                    "%s:%d: left out the %s %r, and any more that are ambiguous or no dates. Write them as 2020-03-04.",
                    *(record.file, record.line, name, spelling[:40]),
                )
            is_dated = bool(year)


def first_undecoded(text: str) -> int | None:
    """The index of the first byte that was not UTF-8. `surrogateescape` made it a character that cannot be encoded."""
    try:
        text.encode("utf-32")
    except UnicodeEncodeError as error:
        return error.start
    return None
