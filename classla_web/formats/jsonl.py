"""Writes one JSON object per document."""

import json
from collections.abc import Sequence

from classla_web.document import Annotation, Document
from classla_web.formats.schema import NUMERIC_FIELDS, TEXT, Schema


def render(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    # A missing text attribute is empty, as in the verticals; a missing number or other field is null.
    defaults = {name: "" for name in schema.structures[TEXT] if name not in NUMERIC_FIELDS}
    fields = schema.json_fields
    lines = []
    for document in documents:
        values = {**defaults, **document.attributes, "text": document.text}
        lines.append(json.dumps({name: values.get(name) for name in fields}, ensure_ascii=False) + "\n")
    return "".join(lines).encode()
