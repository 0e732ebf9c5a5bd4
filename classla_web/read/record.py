"""A record is one document cut from its file but not parsed yet: cutting is serial, parsing is not."""

import re
from collections.abc import Callable
from typing import NamedTuple

from classla_web.document import Document, Rejection

MAX_DOCUMENT_CHARS = 10_000_000
UNREADABLE = ("broken", "too_large")  # the reasons that a parser gives
UNDECODED = re.compile("[\udc80-\udcff]")  # what `surrogateescape` makes of bytes that are not UTF-8

# What could be read of a document, and why it is unusable if it is.
Parsed = tuple[Document, Rejection | None]


class Record(NamedTuple):
    file: str
    line: int
    content: str
    parser: Callable[["Record"], Parsed]

    def size(self) -> int:
        return len(self.content)

    def parse(self) -> Parsed:
        return self.parser(self)
