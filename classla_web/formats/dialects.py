"""How the vertical files of Sketch Engine (Manatee) and CWB differ, and telling what a vertical file holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from statistics import mode

from classla_web.formats.columns import in_latin
from classla_web.formats.schema import KNOWN_COLUMNS, LATIN, LEMMA, SIX_COLUMNS, SYNTAX_COLUMNS, Column, Schema
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.io.files import HEAD_BYTES

Escapes = tuple[tuple[str, str], ...]  # applied in order

_MAX_ATTRIBUTES = 1000


@dataclass(frozen=True)
class Dialect:
    name: str
    suffix: str
    token_escapes: Escapes
    value_escapes: Escapes
    max_value_bytes: int
    max_line_bytes: int | None
    attribute: re.Pattern[bytes]  # a name and its value, as the engine reads them
    stores_lemma: bool = False  # it cannot derive one column from another
    encloses_sets: bool = False  # `|a|b|` and `|` in place of `a|b` and `_`

    def columns(self, schema: Schema) -> tuple[Column, ...]:
        index = sum(column in SIX_COLUMNS + SYNTAX_COLUMNS for column in schema.columns)
        has_lemmas = any(column.source == "lempos" for column in schema.columns)
        return schema.columns[:index] + (LEMMA,) * (self.stores_lemma and has_lemmas) + schema.columns[index:]

    def parse_attributes(self, text: bytes) -> tuple[list[tuple[str, bytes]], bytes]:
        """The attributes that the engine reads in a tag, still escaped, and the rest, which it does not."""
        attributes: list[tuple[str, bytes]] = []
        position = 0
        while len(attributes) < _MAX_ATTRIBUTES and (match := self.attribute.match(text, position)):
            name, value = match.groups()
            attributes.append((name.decode(), value[1:-1] if value[0] in b"\"'" else value))
            position = match.end()
        return attributes, text[position:]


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

# Tokens need no escape here: a tab after a tag's name keeps a line from passing for that tag.
SKETCH = Dialect(
    name="sketch",
    suffix=".vert.gz",
    token_escapes=(),
    value_escapes=(("\\", "\\\\"), ('"', '\\"')),
    max_value_bytes=32_766,
    max_line_bytes=None,
    attribute=re.compile(rb"""(\w++)\s*=\s*("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|\w++)\s*"""),
)
CWB = Dialect(
    name="cwb",
    suffix=".vrt.gz",
    token_escapes=_ENTITIES,
    value_escapes=(*_ENTITIES, ('"', "&quot;")),
    max_value_bytes=4_095,
    max_line_bytes=65_534,
    attribute=re.compile(rb"""([\w.-]++)\s*=\s*("[^"]*+"|'[^']*+'|[\w.\x80-\xff-]++(?=\s|$))\s*"""),
    stores_lemma=True,
    # Older versions of CWB replace any other form by the empty set.
    encloses_sets=True,
)
DIALECTS = {dialect.name: dialect for dialect in (SKETCH, CWB)}

# Lines that are no tokens.
MARKUP = re.compile(rb" *(?:<(?=[/!?A-Za-z_])(?P<slash>/?)(?P<name>[\w.:-]*+)[^\t\n]*?(?P<empty>/?)>)?[ \t]*")

_SAMPLE_LINES = 500
_MAX_COLUMNS = 1000
_STRUCTURE = re.compile(rb"^<(text|doc|p|s)[ >]", re.MULTILINE)
_DECLARED = re.compile(rb"<!-- #vrt positional-attributes: (.+?) -->")
_CWB_TOKEN = re.compile(rb"^(?:[^\t\n]*\t){4}\|[^\t\n]*\t\d+\t[^\t\n]", re.MULTILINE)
_TOKEN = re.compile(rb"[^\t ]++(?: [^\t ]++){0,2}\t.*|(?!.*</)[^\t ]{1,100}\s*")
_HEAD, _RELATION, _UPOS = re.compile(r"\d+|_"), re.compile(r"[a-zA-Z:_]+"), re.compile(r"[A-Z+_]+")
# The last two columns of CoNLL-U.
_SHAPES = {"deps": re.compile(r"_|[\d.]+:.+"), "misc": re.compile(r"_|[^=|]+=.*")}
_OTHER_NAMES = {"xpos": "tag", "pos": "tag", "form": "word"}


def dialect_shown_by(head: bytes, file: str) -> Dialect | None:
    """By the first lines of a vertical file, or else by its name."""
    if _CWB_TOKEN.search(head):
        return CWB
    suffixes = PurePath(file.lower()).suffixes
    return next((each for each in DIALECTS.values() if each.suffix.removesuffix(".gz") in suffixes), None)


def is_vertical(head: bytes, file: str) -> bool:
    """Prevertical text, TEI and tables also have tags or tabs, but not a word to each line."""
    lines = _token_lines(head)
    tokens = [line for line in lines if _TOKEN.fullmatch(line)]
    if 100 * head.count(b"\0") > len(head):
        return False
    if dialect_shown_by(b"", file):
        return 2 * len(tokens) >= len(lines)
    tags = len(_STRUCTURE.findall(b"\n".join(head.splitlines()[:_SAMPLE_LINES])))
    has_columns = 2 * sum(b"\t" in line for line in tokens) > len(tokens)
    return tags > 0 and len(tokens) >= 0.8 * len(lines) and (has_columns or len(tokens) > tags)


def is_bare_vertical(head: bytes) -> bool:
    """One without tags has as many columns in each line, and hardly a space. Text with a few tabs has neither."""
    lines = [line for line in head.split(b"\n")[: -1 if len(head) >= HEAD_BYTES else None] if line.strip()]
    widths = Counter(line.count(b"\t") for line in lines if line.count(b" ") < 3)
    return any(tabs and count >= 0.8 * len(lines) for tabs, count in widths.items())


def text_structure_shown_by(head: bytes) -> str | None:
    return next((name.decode() for name in _STRUCTURE.findall(head) if name in (b"text", b"doc")), None)


def columns_shown_by(head: bytes, dialect: Dialect, declared: Sequence[str] = ()) -> tuple[Column, ...]:
    """Named as declared, by a registry or a VRT comment; or else by their values, or by their indices."""
    rows = [line.decode(errors="replace").rstrip().split("\t") for line in _token_lines(head)]
    width = min(mode(map(len, rows)), _MAX_COLUMNS) if rows else len(declared) or len(SIX_COLUMNS)
    columns = [[row[index] for row in rows if len(row) == width] for index in range(width)]
    if not declared and (comment := _DECLARED.search(head)):
        declared = [name.removesuffix("/") for name in comment[1].decode(errors="replace").split()]
    names = [name.lower() for name in declared] if len(declared) == width else _names_by_values(columns, dialect)
    named = []
    for name, values in zip(names, columns, strict=True):
        known = KNOWN_COLUMNS.get(name if _OTHER_NAMES.get(name) in names else _OTHER_NAMES.get(name, name))
        is_set = dialect.encloses_sets and all(value[:1] == value[-1:] == "|" for value in values)
        if known and not _follows_from_others(known, values, columns[0], names):
            name, known = f"own_{name}", None
        named.append(known._replace(name=name) if known else Column(name, is_set=is_set))
    return tuple(named)


def _follows_from_others(column: Column, values: list[str], words: list[str], names: list[str]) -> bool:
    """False for another corpus's column that only has the name of one that our writers work out."""
    if column.source in ("number", "head"):
        return 2 * sum(bool(_HEAD.fullmatch(value)) for value in values) >= len(values)
    if column.source == "latin":
        return values == list(map(in_latin, words))
    return "head" in names or not column.source.startswith("head_")


def _token_lines(head: bytes) -> list[bytes]:
    lines = head.splitlines()[:_SAMPLE_LINES]
    return [line for line in lines if not MARKUP.fullmatch(line)]


def _names_by_values(columns: list[list[str]], dialect: Dialect) -> list[str]:
    def all_match(index: int, shape: re.Pattern[str]) -> bool:
        return index < len(columns) and all(map(shape.fullmatch, columns[index]))

    names = [column.name for column in SIX_COLUMNS]
    numbers = columns[len(names) - 1] if len(columns) >= len(names) else [""]
    if 2 * sum(map(str.isdigit, numbers)) < len(numbers):
        return ["word", *(f"column{index}" for index in range(2, len(columns) + 1))]
    if all_match(6, _HEAD) and all_match(7, _RELATION):
        names += [column.name for column in SYNTAX_COLUMNS[: 4 if all_match(9, _UPOS) else 2]]
    copies = {LEMMA.name: [lempos[:-SUFFIX_BYTES] for lempos in columns[1]]} if dialect.stores_lemma else {}
    copies[LATIN.name] = list(map(in_latin, columns[0]))
    for index in range(len(names), len(columns)):
        fitting = [name for name, values in copies.items() if values == columns[index]]
        if set(columns[index]) != {"_"}:
            fitting += [name for name, shape in _SHAPES.items() if all_match(index, shape)]
        names.append(next((name for name in fitting if name not in names), f"column{index + 1}"))
    return names
