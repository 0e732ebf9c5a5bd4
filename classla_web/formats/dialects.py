"""How the vertical files of Sketch Engine (Manatee) and CWB differ."""

import re
from dataclasses import dataclass

from classla_web.formats.schema import Column, Schema

Escapes = tuple[tuple[str, str], ...]  # applied in order


@dataclass(frozen=True)
class Dialect:
    name: str
    suffix: str
    token_escapes: Escapes
    value_escapes: Escapes
    max_value_bytes: int
    max_line_bytes: int | None
    extra_columns: tuple[Column, ...] = ()
    encloses_sets: bool = False  # `|a|b|` and `|` in place of `a|b` and `_`

    def columns(self, schema: Schema) -> tuple[Column, ...]:
        return schema.columns + self.extra_columns


def escape(text: str, escapes: Escapes) -> str:
    for raw, escaped in escapes:
        text = text.replace(raw, escaped)
    return text


def unescape(text: str, escapes: Escapes) -> str:
    # Every escape begins with the character that is escaped first.
    if not escapes or escapes[0][0] not in text:
        return text
    raw = {escaped: raw for raw, escaped in escapes}
    return re.sub("|".join(map(re.escape, raw)), lambda match: raw[match[0]], text)


_ENTITIES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"))

# Tokens need no escape here: a line that ends in the token's number cannot pass for a tag.
SKETCH = Dialect(
    name="sketch",
    suffix=".vert.gz",
    token_escapes=(),
    value_escapes=(("\\", "\\\\"), ('"', '\\"')),
    max_value_bytes=32_766,
    max_line_bytes=None,
)
CWB = Dialect(
    name="cwb",
    suffix=".vrt.gz",
    token_escapes=_ENTITIES,
    value_escapes=(*_ENTITIES, ('"', "&quot;")),
    max_value_bytes=4_095,
    max_line_bytes=65_534,
    # CWB cannot derive one attribute from another.
    extra_columns=(Column("lemma", "lemma"),),
    # Older versions of CWB replace any other form by the empty set.
    encloses_sets=True,
)
DIALECTS = {dialect.name: dialect for dialect in (SKETCH, CWB)}
