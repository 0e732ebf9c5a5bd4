"""Files with a document in each row: JSONL, a JSON array and Parquet. Each row becomes a line of JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from classla_web.document import Document, Paragraph, Rejection
from classla_web.errors import ClasslaWebError
from classla_web.formats.jsonl import decode_row
from classla_web.io.files import Member
from classla_web.languages import LANGUAGES, unified
from classla_web.read import pages
from classla_web.read.lines import cut_lines
from classla_web.read.markup import without_markup
from classla_web.read.plain import paragraphs_of
from classla_web.read.record import Fields, Parsed, Record, chosen_fields, plain_name, set_dates

NAME = "JSONL, a JSON array or Parquet"

_ARRAY, _PARQUET = re.compile(rb'\s*\[\s*\{\s*"'), b"PAR1"
_STARTS_AS_HTML = re.compile(r"(?i)\s*<(?:!doctype|!--|html|body|article|section|div|p|h[1-6]|[ou]l|table|figure)[\s>]")
_ENDS_AS_HTML = re.compile(r"(?i)(?:</[a-z][a-z\d]*|<br ?/?|--)>\Z")
_ROWS_PER_BATCH = 256
_FIELDS_NAMED = 12
# HPLT's and OSCAR's, by the field that tells of them.
_LINE_LABELS = {
    "seg_langs": "seg_langs",
    "document_lang": "langs",
    "warc_headers": "metadata.sentence_identifications",
    "meta": "meta.sentence_identifications",
}
_JUDGED_BY_US = frozenset(map(unified, LANGUAGES))
_WORD, _LEAST_LABELLED_WORDS = re.compile(r"[^\W\d]{2,}"), 3


def recognises(member: Member) -> bool:
    """JSONL by any of its first lines, as the very first may be a title or be damaged."""
    lines = member.head.lstrip().splitlines()[:5]
    is_jsonl = any(re.match(rb'\{\s*"', line) for line in lines) and not lines[0].startswith((b"<", b"["))
    return is_jsonl or member.head.startswith(_PARQUET) or _ARRAY.match(member.head) is not None


def records(member: Member) -> Iterator[Record]:
    if member.head.startswith(_PARQUET):
        return _parquet_records(member)
    if _ARRAY.match(member.head):
        return _array_records(member)
    return (Record(member.name, number, line, parse) for number, line in cut_lines(member) if not line.isspace())


def parse(record: Record, fields: Fields) -> Parsed:
    (document, fault), text, page, line_labels = unextracted(record, fields)
    set_dates(document, record)
    if _STARTS_AS_HTML.match(text) and _ENDS_AS_HTML.search(text.rstrip()[-20:]):  # as a site's own export has it
        text, page = "", text
    if page and not text:
        return document, pages.extract(page, document)[1] or fault
    if isinstance(line_labels, list) and len(line_labels) == text.count("\n") + 1:
        document.paragraphs = [
            Paragraph(part, _trusted_language(label, line))
            for line, label in zip(text.split("\n"), line_labels, strict=True)
            for part in without_markup(line).splitlines()
        ]
    else:
        document.paragraphs = paragraphs_of(text)
    return document, fault


def _trusted_language(label: Any, line: str) -> str:
    """Crawls label every line, but confuse the South Slavic languages, and guess wildly at a name or two."""
    language = unified(str(label.get("label") if isinstance(label, dict) else label))
    if language in _JUDGED_BY_US:
        return ""
    return language if language == "en" or len(_WORD.findall(line, 0, 200)) >= _LEAST_LABELLED_WORDS else ""


def unextracted(record: Record, fields: Fields) -> tuple[Parsed, str, str, Any]:
    """A document without paragraphs and with its dates as they are spelt; the row's text, HTML and lines' labels."""
    assert isinstance(record.content, str)
    fault = record.not_utf8()
    try:
        row = decode_row(record.content)
    except ValueError as error:
        return (record.blank_document(), fault or Rejection("broken", str(error))), "", "", None
    values = field_values(row, fields)
    text, page = (value if isinstance(value, str) else None for value in (values.pop("text"), values.pop("html")))
    document = Document([], {name: _as_attribute(value) for name, value in values.items()})
    if fault is None and text is None and page is None:
        wanted, names = fields.get("text", "text"), ", ".join(key[:30] for key in list(row)[:_FIELDS_NAMED])
        fault = Rejection("broken", f'it has no string in "{wanted}"; name one of {names} with --field text=NAME')
    if fault:
        return (document, fault), "", "", None
    line_labels = next((_nested(row, path) for key, path in _LINE_LABELS.items() if key in row), None)
    return (document, None), text or "", page or "", line_labels


def field_values(row: dict[str, Any], fields: Fields) -> dict[str, Any]:
    """The row's values under our names; None for those that it lacks."""
    chosen = chosen_fields(tuple(row), tuple(fields.items()))
    values = dict.fromkeys(chosen)
    for name, sources in chosen.items():
        for source in sources:
            if (value := row[source] if source in row else _nested(row, source)) is not None:
                values[name] = value
                break
    return values


def _nested(value: Any, path: str) -> Any:
    for step in map(plain_name, path.split(".")):
        if not isinstance(value, dict):
            return None
        value = next((inner for key, inner in value.items() if plain_name(key) == step), None)
    return value


def _as_attribute(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def as_record(file: str, number: int, row: Any) -> Record:
    return Record(file, number, json.dumps(row, ensure_ascii=False, default=_as_json), parse)


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def _array_records(member: Member) -> Iterator[Record]:
    import ijson

    number = 0
    try:
        for number, row in enumerate(ijson.items(member.utf8(), "item", use_float=True), 1):
            yield as_record(member.name, number, row)
    except (ijson.JSONError, UnicodeError, RecursionError) as error:
        raise ClasslaWebError(
            f"{member.name}: truncated, too deep or not UTF-8 JSON, after item {number}. "
            "Write it again, or name its encoding with --encoding."
        ) from error


def _parquet_records(member: Member) -> Iterator[Record]:
    import pyarrow.parquet

    with member.seekable() as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            batches = table.iter_batches(_ROWS_PER_BATCH, use_threads=False)
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield as_record(member.name, number, row)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise ClasslaWebError(
                f"{member.name}: truncated or damaged ({error}). Download or copy it again."
            ) from error
