"""Reads JSONL with a `text` in each row. CLASSLA-web's `.anno.jsonl` has its CoNLL-U in `conll` too."""

import io
import json
from contextlib import suppress
from typing import Any

import msgspec

from classla_web.document import Document
from classla_web.formats.builder import Builder
from classla_web.formats.conllu_reader import add_conllu
from classla_web.formats.schema import CONLLU_FIELD, TEXT
from classla_web.formats.stored import Attributes, Malformed

_UNDECODED_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class JsonlReader:
    def split(self, data: bytes) -> list[bytes]:
        return io.BytesIO(data).readlines()

    def is_text(self, piece: bytes) -> bool:
        return not piece.isspace()

    def attributes(self, text: bytes) -> Attributes:
        # Decoding the text would take most of the time, and most texts are not wanted.
        with suppress(ValueError, RecursionError, KeyError):
            fields = _UNDECODED_FIELDS.decode(text)
            if memoryview(fields[TEXT])[0] == ord('"'):
                return msgspec.json.decode(msgspec.json.encode(_without_content(fields)), type=Attributes)
        return _without_content(_read_row(text))

    def plain(self, text: bytes) -> str:
        return str(_read_row(text)[TEXT])

    def add_tokens(self, text: bytes, builder: Builder) -> Document:
        row = _read_row(text)
        try:
            return Document(add_conllu(str(row.get(CONLLU_FIELD) or ""), builder), _without_content(row))
        except Malformed as error:
            raise Malformed(f'in "{CONLLU_FIELD}", {error}') from error


def _read_row(line: bytes) -> dict[str, Any]:
    try:
        row = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        row = _lenient(line.decode())
    if not isinstance(row, dict) or not isinstance(row.get(TEXT), str):
        raise Malformed(f'this is not a JSON object with a string in "{TEXT}". Write one such object per line')
    return row


def _lenient(line: str) -> Any:
    """Python's own writer lets through NaN and halves of surrogate pairs, so published files can hold them."""
    try:
        row = json.loads(line, parse_constant=lambda _: None, strict=False)
        return json.loads(json.dumps(row, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _without_content(row: dict[str, Any]) -> Attributes:
    del row[TEXT]
    row.pop(CONLLU_FIELD, None)
    return row
