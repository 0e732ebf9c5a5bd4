"""A record is one document cut from its file but not parsed yet: cutting is serial, parsing is not."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple, Self

from classla_web.document import Document, Rejection

MAX_DOCUMENT_CHARS = 10_000_000
TOO_LARGE = Rejection("too_large", f"it has over {MAX_DOCUMENT_CHARS:,} characters; split it")

Fields = Mapping[str, str]  # our name for a field -> the crawl's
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

    def size(self) -> int:
        # Markup is most of a page, and each record costs some memory and time however small it is.
        return len(self.content) // (4 if isinstance(self.content, bytes) else 1) + 50

    def parse(self, fields: Fields = MappingProxyType({})) -> Parsed:
        fault = self.fault or (TOO_LARGE if len(self.content) > MAX_DOCUMENT_CHARS else None)
        return (self.blank_document(), fault) if fault else self.parser(self, fields)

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
        return Rejection("broken", f"line {line} is not UTF-8; convert the file, for example with iconv")


def first_undecoded(text: str) -> int | None:
    """The place of the first byte that was not UTF-8. `surrogateescape` made it a character that cannot be encoded."""
    try:
        text.encode("utf-32-le")
    except UnicodeEncodeError as error:
        return error.start
    return None
