"""JSON Lines, with the field names of CLASSLA-web, MaCoCu-Genre, HPLT and FineWeb."""

import json
import re
from collections.abc import Iterator
from typing import Any

from classla_web.document import Document, Paragraph, Rejection
from classla_web.io.files import Member
from classla_web.read import pages
from classla_web.read.lines import Line
from classla_web.read.record import MAX_DOCUMENT_CHARS, Fields, Parsed, Record

NAME = "JSONL"

_USUAL_NAMES = {
    "source_id": ("id",),
    "title": ("title",),
    "url": ("url", "u", "metadata.url"),
    "domain": ("domain",),
    "date": ("date", "ts", "metadata.date"),
    "text": ("text",),
    "html": ("html",),
}
_REMEDY = 'write one object per line, such as {"text": "..."}'


def recognises(member: Member) -> bool:
    """By any of the first lines, as the very first may be a title or be damaged."""
    lines = member.head.lstrip(b"\xef\xbb\xbf \t\r\n").splitlines()[:5]
    is_json = any(re.match(rb'\{\s*"', line) for line in lines)
    return is_json and not lines[0].startswith((b"<", b"["))


def records(member: Member) -> Iterator[Record]:
    text, number = member.text(), 0
    while line := text.readline(MAX_DOCUMENT_CHARS + 1):
        number += 1
        if line.strip():
            yield Record(member.name, number, line, parse)
        while len(line) > MAX_DOCUMENT_CHARS and not line.endswith("\n"):
            line = text.readline(MAX_DOCUMENT_CHARS + 1)


def parse(record: Record, fields: Fields) -> Parsed:
    (document, fault), text, page = unextracted(record, fields)
    if page and not text:
        return document, pages.extract(page, document)[1] or fault
    document.paragraphs = list(map(Paragraph, text.splitlines()))
    return document, fault


def unextracted(record: Record, fields: Fields) -> tuple[Parsed, str, str]:
    """A document without paragraphs, and the row's text and HTML."""
    assert isinstance(record.content, str)
    try:
        values = field_values(_row(record.content), fields)
    except ValueError as error:
        return (record.blank_document(), Rejection("broken", str(error))), "", ""
    text, page = (value if isinstance(value, str) else None for value in (values.pop("text"), values.pop("html")))
    document = Document([], {name: _as_attribute(value) for name, value in values.items()})
    fault = record.not_utf8()
    if fault is None and text is None and page is None:
        wanted = fields.get("text", "text")
        fault = Rejection("broken", f'it has no string in "{wanted}"; name the field with --field text=NAME')
    return ((document, fault), "", "") if fault else ((document, None), text or "", page or "")


def field_values(row: dict[str, Any], fields: Fields) -> dict[str, Any]:
    """The row's values under our names; None for those that it lacks."""
    names = _USUAL_NAMES | {name: (source, *_USUAL_NAMES.get(name, [name])) for name, source in fields.items()}
    found = {name: (_value(row, source) for source in sources) for name, sources in names.items()}
    return {name: next((value for value in values if value is not None), None) for name, values in found.items()}


def row_and_text(line: Line) -> tuple[dict[str, Any], str]:
    """For commands that pass every row on, and so stop at a bad one."""
    try:
        row = _row(line.text)
    except ValueError as error:
        raise line.error(f"{error}.") from error
    if not isinstance(text := _value(row, "text"), str):
        raise line.error(f'it has no string in "text"; {_REMEDY}.')
    return row, text


def _row(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON ({getattr(error, 'msg', 'too deep or too long')}); {_REMEDY}") from error
    if not isinstance(row, dict):
        raise ValueError(f"it is not a JSON object; {_REMEDY}")
    return row


def _value(row: Any, name: str) -> Any:
    """`name` may be in another letter case, or be a path such as `metadata.url`."""
    if not isinstance(row, dict):
        return None
    if name in row:
        return row[name]
    for key, value in row.items():
        if key.strip().lower() == name.lower():
            return value
    outer, dot, inner = name.partition(".")
    return _value(_value(row, outer), inner) if dot else None


def _as_attribute(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
