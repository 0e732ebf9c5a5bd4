"""Decides, as each engine does, whether a line is a token or markup, and checks its bytes and values."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from classla_web.formats.schema import GLUE
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.validate.declaration import Declaration, Structure
from classla_web.validate.faults import Finding, Kind, excerpt

_MAX_INFERRED_STRUCTURES = 100

_NAME = rb"<(?P<slash>/?)(?P<name>[A-Za-z_][\w.:-]{0,99}+)"
_TAG_START = re.compile(_NAME + rb"(?=[ \t/>])")
_SKETCH_TAG = re.compile(_NAME + rb"(?: ++(?P<attributes>.*?))?(?P<empty>/?)>[ \t]*+")
_CWB_TAG = re.compile(_NAME + rb"(?:[ \t]++(?P<attributes>.*?))?(?P<empty>/?)>[ \t]*+")
_SKETCH_ESCAPE = re.compile(rb"""\\([\\"'])""")
_COMMENT = re.compile(rb"<(?:\?[^\t]*\?|!--[^\t]*--|![A-Z][^\t]*)>\s*")
# A value with nothing in it to check. Without such values, most tags of a file are the same line.
_PLAIN_VALUE = re.compile(rb"""="(?! )[^"'\\&\t\n]{1,1000}+(?<! )\"""")

_CONTROL = re.compile(rb"[\x01-\x08\x0b-\x1f]")
_NAMED_ENTITY = re.compile(rb"&(?:amp|lt|gt|quot|apos);")
_NUMERIC_ENTITY = re.compile(rb"&#(?:\d+|x[0-9A-Fa-f]+);")
_OPEN_FEATURE_SET = re.compile(rb"\w+=[\w,]+(?:\|[\w\[\]]+=[\w,]+)+")


class Role(IntEnum):
    TOKEN = 0
    SKIPPED = auto()
    OPENS = auto()
    CLOSES = auto()
    EMPTY = auto()  # <x/>


class Markup(NamedTuple):
    role: Role
    name: str = ""
    findings: tuple[Finding, ...] = ()


def shapes(lines: bytes) -> list[bytes]:
    """The lines less their plain attribute values: lines of one shape read alike."""
    return _PLAIN_VALUE.sub(b'=""', lines).split(b"\n")[:-1]


def looks_like_token(line: bytes) -> bool:
    return bool(line.strip()) and (b"\t" in line or not line.lstrip().startswith(b"<"))


def ignores_glue(declaration: Declaration) -> bool:
    """Whether <g/> is harmless wherever it stands."""
    glue = declaration.structures.get(GLUE)
    return glue is not None and not glue.attributes and not glue.counts_depth


def read_markup(line: bytes, declaration: Declaration) -> Markup | None:
    """None for a line that is meant as a token and read as one."""
    if declaration.strips_spaces and not line.strip(b" "):
        line = b""
    if not line:
        skips = not declaration.is_cwb or declaration.encodes_with("-s")
        return Markup(Role.SKIPPED) if skips else _becomes_token(Kind.BLANK_LINE, "a blank line", declaration)
    if declaration.encodes_with("-B"):
        line = line.lstrip(b" ")
    if line.startswith((b"<!", b"<?")):
        return _read_comment(line, declaration)
    if not (start := _TAG_START.match(line)):
        return None
    name = start["name"].decode()
    tag = (_CWB_TAG if declaration.is_cwb else _SKETCH_TAG).fullmatch(line)
    if name in declaration.structures:
        if tag:
            return _read_tag(tag, name, declaration)
        if declaration.is_cwb:
            return Markup(Role.SKIPPED, findings=(_lost_token(line, f"a <{name}> tag"),))
        return None if b"\t" in line else _becomes_token(Kind.MALFORMED_TAG, excerpt(line), declaration)
    if not tag or b"\t" in line.rstrip():
        return None
    if declaration.inferred and len(declaration.structures) < _MAX_INFERRED_STRUCTURES:
        return _infer_structure(tag, name, declaration)
    if declaration.encodes_with("-9"):
        return Markup(Role.SKIPPED)
    return _becomes_token(Kind.UNDECLARED_STRUCTURE, f"the undeclared tag {excerpt(line)}", declaration)


def _becomes_token(kind: Kind, what: str, declaration: Declaration) -> Markup:
    return Markup(Role.TOKEN, findings=(Finding(kind, f"{declaration.engine} stores {what} as a token"),))


def _lost_token(line: bytes, mistaken_for: str) -> Finding:
    return Finding(Kind.LOST_TOKEN, f"CWB takes {excerpt(line)} for {mistaken_for}, and loses what it holds")


def _read_comment(line: bytes, declaration: Declaration) -> Markup | None:
    is_comment = _COMMENT.fullmatch(line)
    if declaration.encodes_with("-x"):
        return Markup(Role.SKIPPED, findings=() if is_comment else (_lost_token(line, "a comment"),))
    return _becomes_token(Kind.COMMENT, excerpt(line), declaration) if is_comment else None


def _infer_structure(tag: re.Match[bytes], name: str, declaration: Declaration) -> Markup:
    attributes, _ = _parse_attributes(tag["attributes"] or b"", declaration)
    declaration.structures[name] = Structure(tuple(dict(attributes)))
    markup = _read_tag(tag, name, declaration)
    return markup._replace(findings=(*declaration.check_name(name), *markup.findings))


def _read_tag(tag: re.Match[bytes], name: str, declaration: Declaration) -> Markup:
    structure = declaration.structures[name]
    if structure.discarded:
        return Markup(Role.SKIPPED)
    if tag["slash"]:
        finding = Finding(Kind.MALFORMED_TAG, f"{declaration.engine} ignores what follows the name in </{name}>")
        return Markup(Role.CLOSES, name, (finding,) if tag["attributes"] else ())
    findings = tuple(_check_attributes(tag["attributes"] or b"", name, structure, declaration))
    return Markup(Role.EMPTY if tag["empty"] else Role.OPENS, name, findings)


def _parse_attributes(text: bytes, declaration: Declaration) -> tuple[list[tuple[str, bytes]], bytes]:
    """The attributes that the engine reads, and the rest of the text, which it does not."""
    attributes, unread = declaration.dialect.parse_attributes(text)
    if not declaration.is_cwb:
        attributes = [(key, _SKETCH_ESCAPE.sub(rb"\1", value)) for key, value in attributes]
    return attributes, unread


def _check_attributes(text: bytes, name: str, structure: Structure, declaration: Declaration) -> Iterator[Finding]:
    engine = declaration.engine
    if structure.attributes is None:
        yield from check_value(name, text, declaration, decodes=False)
        return
    attributes, unread = _parse_attributes(text, declaration)
    seen = set()
    for key, value in attributes:
        label = f"{name}.{key}"
        if key in seen:
            yield Finding(Kind.REPEATED_ATTRIBUTE, f"`{label}` is given twice, and {engine} keeps the first")
        elif key not in structure.attributes:
            source = f"the first <{name}> lacks" if declaration.inferred else f"{engine} drops the undeclared"
            yield Finding(Kind.UNDECLARED_ATTRIBUTE, f"{source} `{label}`")
        seen.add(key)
        if declaration.strips_spaces and (value.rstrip(b" ") if declaration.is_cwb else value.strip(b" ")) != value:
            yield outer_space(label, declaration)
        yield from check_value(label, value, declaration, decodes=declaration.is_cwb)
    if unread:
        yield Finding(Kind.MALFORMED_TAG, f"{engine} loses the attributes of <{name}> at {excerpt(unread)}")
    elif missing := [key for key in structure.attributes if key not in seen and key not in structure.optional]:
        stored = "an empty string" if declaration.is_cwb else "===NONE==="
        yield Finding(Kind.MISSING_ATTRIBUTE, f"<{name}> lacks `{'`, `'.join(missing)}`; {engine} stores {stored}")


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
