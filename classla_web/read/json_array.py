"""One JSON array of objects, which are read like the rows of JSONL."""

import codecs
import json
import re
from collections.abc import Iterator

from classla_web.errors import ClasslaWebError
from classla_web.io.files import Member
from classla_web.read import jsonl
from classla_web.read.record import Record

NAME = "a JSON array"


def recognises(member: Member) -> bool:
    return re.match(rb'\s*\[\s*\{\s*"', member.head.removeprefix(codecs.BOM_UTF8)) is not None


def records(member: Member) -> Iterator[Record]:
    import ijson

    member.stream.read(member.head.index(b"["))
    number = 0
    try:
        for number, row in enumerate(ijson.items(member.stream, "item", use_float=True), 1):
            yield Record(member.name, number, json.dumps(row, ensure_ascii=False), jsonl.parse)
    except (ijson.JSONError, UnicodeError, RecursionError) as error:
        raise ClasslaWebError(
            f"{member.name}: truncated, too deep or not UTF-8 JSON, after item {number}. Write it again."
        ) from error
