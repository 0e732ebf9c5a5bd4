"""JSON Lines: one object per text. CLASSLA-web's `.anno.jsonl` has the text's CoNLL-U in `conll` too."""

import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from classla_web.document import Annotation, Document
from classla_web.formats.conllu import ConlluReader
from classla_web.formats.lines import Malformed
from classla_web.formats.schema import CONLLU_FIELD, ID, NUMERIC_FIELDS, TEXT, Column, Schema
from classla_web.formats.stored import Attributes
from classla_web.io.files import MARGIN
from classla_web.languages import Language

_REMEDY = 'write one object per line, such as {"text": "..."}'
_UNDECODED_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_SURROGATE = re.compile(rb"\\u[dD]")
# CLASSLA-Stanza numbers the paragraphs and sentences of each text from 1.
_LOCAL_ID = re.compile(r"^# (?:newpar id|sent_id) = (?=[\d.]+\s*$)", re.MULTILINE)


def render(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    fields = schema.json_fields
    return render_rows(row_of({**document.attributes, TEXT: document.text}, fields) for document in documents)


def render_rows(rows: Iterable[Mapping[str, Any]]) -> bytes:
    # Half of a surrogate pair cannot be UTF-8, and goes back to the JSON escape that it came from.
    return "".join([json.dumps(row, ensure_ascii=False) + "\n" for row in rows]).encode(errors="backslashreplace")


def row_of(values: Mapping[str, Any], fields: Iterable[str]) -> dict[str, Any]:
    """Each field has one type: a missing string is empty, as in the verticals, and a missing number is null."""
    return {name: values.get(name, None if name in NUMERIC_FIELDS else "") for name in fields}


def dataset_files(name: str, language: Language, schema: Schema) -> dict[str, str]:
    """Tells Hugging Face `datasets` the types. It would take them from the first shard, where dates pass for times."""
    types = {field: "float64" if field in NUMERIC_FIELDS else "string" for field in schema.json_fields}
    features = "".join(f'  - name: "{field}"\n    dtype: {kind}\n' for field, kind in types.items())
    return {".huggingface.yaml": f"dataset_info:\n  features:\n{features}"}


def decode_row(line: str | bytes) -> dict[str, Any]:
    """Also takes what Python's own writer lets through: NaN, which becomes None, and halves of surrogate pairs."""
    try:
        row = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        text = line if isinstance(line, str) else line.decode()
        try:
            row = json.loads(text.lstrip(MARGIN), parse_constant=lambda _: None, strict=False)
        except (ValueError, RecursionError) as error:
            raise Malformed(f"it is not JSON ({getattr(error, 'msg', 'too deep or too long')}); {_REMEDY}") from error
    if not isinstance(row, dict):
        raise Malformed(f"it is not a JSON object; {_REMEDY}")
    return row


def row_and_text(line: bytes) -> tuple[dict[str, Any], str]:
    row = decode_row(line)
    if not isinstance(text := row.get(_text_key(row)), str):
        raise Malformed(f'it has no string in "{TEXT}"; {_REMEDY}')
    return row, text


def _text_key(row: Mapping[str, Any]) -> str:
    return TEXT if TEXT in row else next((key for key in row if key.strip().lower() == TEXT), TEXT)


@dataclass(frozen=True)
class JsonlReader:
    columns: tuple[Column, ...] = ()

    def split(self, data: bytes) -> list[bytes]:
        return io.BytesIO(data).readlines()

    def last_cut(self, data: bytes, whole_texts: bool) -> int:
        return data.rfind(b"\n") + 1

    def is_text(self, piece: bytes) -> bool:
        return not piece.isspace()

    def attributes(self, text: bytes) -> Attributes:
        # Decoding the text would take most of the time, and most texts are not wanted.
        with suppress(ValueError, RecursionError, KeyError):
            fields = _UNDECODED_FIELDS.decode(text)
            if memoryview(fields[TEXT])[0] == ord('"'):
                return msgspec.json.decode(msgspec.json.encode(_without_content(fields)), type=Attributes)
        return _without_content(_encodable_row(text))

    def plain(self, text: bytes) -> str:
        row = _encodable_row(text)
        return str(row[_text_key(row)])

    def annotated(self, texts: Sequence[bytes]) -> tuple[list[Document], Annotation]:
        rows = list(map(_encodable_row, texts))
        try:
            return ConlluReader().annotated(list(map(_conllu_in, rows)))
        except Malformed as error:
            raise Malformed(f'in "{CONLLU_FIELD}", {error}') from error


def _conllu_in(row: dict[str, Any]) -> bytes:
    conllu = str(row.get(CONLLU_FIELD) or "")
    return (_LOCAL_ID.sub(lambda start: f"{start[0]}{row[ID]}.", conllu) if row.get(ID) else conllu).encode() + b"\n"


def _encodable_row(line: bytes) -> dict[str, Any]:
    row, _ = row_and_text(line)
    return decode_row(json.dumps(row, ensure_ascii=False).encode(errors="replace")) if _SURROGATE.search(line) else row


def _without_content(row: dict[str, Any]) -> Attributes:
    del row[_text_key(row)]
    row.pop(CONLLU_FIELD, None)
    return row
