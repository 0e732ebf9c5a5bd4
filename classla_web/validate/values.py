"""Checks the bytes of one line, and the values of a token or an attribute."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.validate.declaration import Declaration
from classla_web.validate.faults import Finding, Kind, excerpt

_CONTROL = re.compile(rb"[\x01-\x08\x0b-\x1f]")
_NAMED_ENTITY = re.compile(rb"&(?:amp|lt|gt|quot|apos);")
_NUMERIC_ENTITY = re.compile(rb"&#(?:\d+|x[0-9A-Fa-f]+);")
_OPEN_FEATURE_SET = re.compile(rb"\w+=[\w,]+(?:\|[\w\[\]]+=[\w,]+)+")


def check_bytes(line: bytes, declaration: Declaration) -> Iterator[Finding]:
    limit = declaration.dialect.max_line_bytes
    if limit and len(line) >= limit:
        yield Finding(Kind.LONG_LINE, f"CWB stops at a line of over {limit:,} bytes")
    if b"\0" in line:
        yield Finding(Kind.NUL, f"{declaration.engine} loses the rest of the line after a NUL byte")
    if control := _CONTROL.search(line):
        problem = f"the line holds the control character U+{ord(control[0]):04X}"
        yield Finding(Kind.CONTROL_CHARACTER, problem, is_warning=not declaration.encodes_with("-C"))
    if not declaration.is_utf8:
        return
    try:
        text = line.decode()
    except UnicodeDecodeError as error:
        yield Finding(Kind.ENCODING, f"byte {error.start + 1} of the line is not valid UTF-8")
        return
    if not unicodedata.is_normalized("NFC", text):
        outcome = "CWB changes it" if declaration.is_cwb else "queries in NFC miss it"
        problem = f"{excerpt(line)} is not in NFC, so {outcome}"
        yield Finding(Kind.NOT_NFC, problem, is_warning=not declaration.is_cwb)


def check_token(line: bytes, declaration: Declaration) -> Iterator[Finding]:
    columns = declaration.columns
    values = line.split(b"\t", len(columns))
    # Empty columns after the last declared one hold nothing to lose.
    if len(values) < len(columns) or (len(values) > len(columns) and values[-1].strip()):
        count = line.count(b"\t") + 1
        yield Finding(Kind.COLUMN_COUNT, f"the token {excerpt(values[0])} has {count} of {len(columns)} columns")
    for column, value in zip(columns, values, strict=False):
        if not value:
            outcome = ", which CWB stores as __UNDEF__" if declaration.is_cwb else ""
            yield Finding(Kind.EMPTY_COLUMN, f"`{column}` is empty{outcome}", is_warning=not declaration.is_cwb)
        if declaration.strips_spaces and value.strip(b" ") != value:
            yield outer_space(column, declaration)
        if column == declaration.suffixed_column and value.rstrip(b" ")[-SUFFIX_BYTES:-1] != b"-":
            yield Finding(Kind.LEMPOS_SUFFIX, f"{excerpt(value)} has no suffix, so its lemma comes out cut")
        yield from check_value(column, value, declaration, decodes=declaration.encodes_with("-x"))


def outer_space(name: str, declaration: Declaration) -> Finding:
    return Finding(Kind.OUTER_SPACE, f"{declaration.engine} strips the spaces around `{name}`")


def check_value(name: str, value: bytes, declaration: Declaration, decodes: bool) -> Iterator[Finding]:
    if entity := _NUMERIC_ENTITY.search(value) or (not decodes and _NAMED_ENTITY.search(value)):
        problem = f"{declaration.engine} stores {excerpt(entity[0])} in `{name}` as it is written"
        yield Finding(Kind.LITERAL_ENTITY, problem, is_warning=True)
    size = len(_NAMED_ENTITY.sub(b"&", value) if decodes else value)
    if size > (limit := declaration.dialect.max_value_bytes):
        problem = f"`{name}` has {size:,} bytes, and {declaration.engine} cuts or corrupts it beyond {limit:,}"
        yield Finding(Kind.LONG_VALUE, problem)


def check_sets(lines: Sequence[bytes], declaration: Declaration) -> Iterator[tuple[int, Finding]]:
    """Per column, the first sample line with features whose members cannot be searched for."""
    settled = set(declaration.set_columns)
    for index, line in enumerate(lines):
        for column, value in zip(declaration.columns, line.split(b"\t"), strict=False):
            if column not in settled and _OPEN_FEATURE_SET.fullmatch(value):
                settled.add(column)
                problem = f"a query for one member of {excerpt(value)} in `{column}` finds nothing"
                if declaration.flags is not None:
                    yield index, Finding(Kind.UNSEARCHABLE_SET, problem)
                elif declaration.is_cwb or not declaration.inferred:
                    yield (
                        index,
                        Finding(Kind.UNSPLIT_SET, problem.replace("finds", "may find"), is_warning=True),
                    )
