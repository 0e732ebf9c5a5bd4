"""Writes one JSON object per document."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from classla_web.document import Annotation, Document
from classla_web.formats.schema import NUMERIC_FIELDS, TEXT, Schema


def render(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    fields = schema.json_fields
    return render_rows(row_of({**document.attributes, TEXT: document.text}, fields, schema) for document in documents)


def render_rows(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join([json.dumps(row, ensure_ascii=False) + "\n" for row in rows]).encode()


def row_of(values: Mapping[str, Any], fields: Iterable[str], schema: Schema) -> dict[str, Any]:
    """A missing text attribute is empty, as in the verticals; a missing number or other field is null."""
    strings = set(schema.text_attributes).difference(NUMERIC_FIELDS)
    return {name: values.get(name, "" if name in strings else None) for name in fields}
