"""Reads and checks a Sketch Engine (Manatee) registry."""

import locale
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from classla_web.formats.dialects import SKETCH
from classla_web.formats.tagsets import SUFFIX_BYTES
from classla_web.validate.declaration import MAX_INT32, Declaration, Structure, read_small_file
from classla_web.validate.faults import Finding, Kind, Validation

MAX_TOKENS_OF_DEFAULT_TYPE = 250_000_000
_LARGE_COLUMN_TYPES = ("FD_FGD", "MD_MGD", "NoMem")
_LARGE_STRUCTURE_TYPES = ("map64", "file64")
_MAX_NESTING = 100
_MISSPELLING_SIMILARITY = 0.88

_KNOWN_KEYS = """
    ALIGNDEF ALIGNED ALIGNSTRUCT ARG1 ARG2 ATTRDOC ATTRDOCLABEL ATTRIBUTE ATTRLIST BIDICTATTR DEFAULTATTR
    DEFAULTLOCALE DEFAULTSTRUCTS DEFAULTVALUE DIACHRONIC DIAPOSATTRS DISPLAYBEGIN DISPLAYCLASS DISPLAYEND
    DISPLAYTAG DOCSTRUCTURE DYNAMIC DYNLIB DYNTYPE ENCODING ERRSETDOC FREQTTATTRS FROMATTR FULLREF FUNTYPE
    GDEXDEFAULTCONF HARDCUT HIERARCHICAL INFO INFOHREF LABEL LANGUAGE LEXICONSIZE LOCALE LPOSLIST MAINTAINER
    MAPTO MAXCONTEXT MAXDETAIL MAXKWIC MAXLISTSIZE MULTISEP MULTIVALUE NAME NESTED NEWVERSION NOLETTERCASE
    NONWORDRE NOREGEXOPT NUMERIC PATH PROCESS REBUILDUSER REFCORPUS RIGHTTOLEFT SHORTREF SIMPLEQUERY STARATTR
    STRUCTATTRLIST STRUCTCTX STRUCTLIST STRUCTURE SUBCBASE SUBCDEF SUBCORPATTRS SUBCPATH TAGSETDOC TERMBASE
    TERMDEF TRANSQUERY TYPE VERTICAL VIRTUAL WPOSLIST WSATTR WSBASE WSDEF WSDIFFSTEP WSHIST WSMINHITS
    WSOLDSCORES WSPOSLIST WSSTRIP WSTHES
"""
_STATEMENT = re.compile(
    r"""(?:(?P<key>[A-Z][A-Za-z0-9]*+)\s*+(?P<value>"[^"]*"|'[^']*'|[a-z0-9/.][\w/.-]*+)\s*+(?P<opens>\{)?)?"""
    r"\s*+(?P<closes>(?:\}\s*+)*+)(?:#.*)?",
    re.ASCII,
)

Located = tuple[int, Finding]


@dataclass
class _Block:
    name: str
    line: int
    settings: dict[str, str] = field(default_factory=dict)
    setting_lines: dict[str, int] = field(default_factory=dict)
    attributes: list["_Block"] = field(default_factory=list)
    structures: list["_Block"] = field(default_factory=list)

    def __getitem__(self, key: str) -> str:
        return self.settings.get(key, "")

    def is_on(self, key: str) -> bool:
        return self[key] in ("y", "yes", "t", "true", "1")

    def fault(self, key: str, problem: str, kind: Kind = Kind.REGISTRY_SETTING) -> Located:
        return self.setting_lines.get(key, self.line), Finding(kind, problem)

    @property
    def columns(self) -> list["_Block"]:
        return [attribute for attribute in self.attributes if not attribute["DYNAMIC"]]


def read_sketch_registry(path: Path, text: str, vertical: Path, validation: Validation) -> Declaration:
    root = _Block("", 0)
    findings = list(_parse(text, root))
    declaration = _declare(root)
    findings += _check_settings(root, declaration)
    for block in (root, *root.structures):
        findings += _check_attributes(block, declaration)
    findings += _check_paths(root, path, vertical)
    for line, finding in findings:
        validation.add(path, line, finding)
    if root["SUBCDEF"]:
        subcorpora = _resolve(root["SUBCDEF"], path)
        try:
            for line, finding in _check_subcorpora(read_small_file(subcorpora), root):
                validation.add(subcorpora, line, finding)
        except OSError as error:
            validation.add(path, *root.fault("SUBCDEF", f"the SUBCDEF file cannot be read: {error}"))
    return declaration


def _parse(text: str, root: _Block) -> Iterator[Located]:
    open_blocks = [root]
    for number, line in enumerate(text.split("\n"), 1):
        statement = _STATEMENT.fullmatch(line.strip())
        if not statement or (statement["opens"] and statement["closes"]):
            yield number, Finding(Kind.REGISTRY_SYNTAX, f"Manatee cannot parse `{line.strip()[:80]}`")
            if line.rstrip().endswith("{"):
                open_blocks.append(_Block("", number))
            continue
        if key := statement["key"]:
            value = statement["value"][1:-1] if statement["value"][0] in "\"'" else statement["value"]
            parent, block = open_blocks[-1], _Block(value, number)
            if key == "ATTRIBUTE":
                parent.attributes.append(block)
            elif key == "STRUCTURE":
                parent.structures.append(block)
            else:
                parent.settings[key], parent.setting_lines[key] = value, number
                yield from ((number, finding) for finding in _check_key(key))
            if statement["opens"]:
                open_blocks.append(block)
        for _ in range(statement["closes"].count("}")):
            if len(open_blocks) == 1:
                yield number, Finding(Kind.REGISTRY_SYNTAX, "this brace closes no block")
            else:
                open_blocks.pop()
    for block in open_blocks[1:]:
        yield block.line, Finding(Kind.REGISTRY_SYNTAX, "this block is never closed")


def _check_key(key: str) -> Iterator[Finding]:
    known = _KNOWN_KEYS.split()
    if key in known:
        return
    if similar := get_close_matches(key.upper(), known, n=1, cutoff=_MISSPELLING_SIMILARITY):
        yield Finding(Kind.MISSPELT_KEY, f"Manatee ignores {key}, which resembles {similar[0]}")
    else:
        yield Finding(Kind.UNKNOWN_KEY, f"{key} is not a known key", is_warning=True)


def _declare(root: _Block) -> Declaration:
    declaration = Declaration(
        SKETCH,
        columns=[column.name for column in root.columns],
        text_structure=root["DOCSTRUCTURE"] or "doc",
        set_columns={column.name for column in root.columns if column.is_on("MULTIVALUE")},
        is_utf8=root["ENCODING"].lower() in ("utf-8", "utf8", ""),
    )
    for structure in root.structures:
        names = tuple(attribute.name for attribute in structure.columns)
        declaration.structures[structure.name] = Structure(
            # A lone `val` stores whatever the tag holds.
            attributes=None if names == ("val",) else names,
            optional=frozenset(attribute.name for attribute in structure.columns if attribute["DEFAULTVALUE"]),
            max_depth=_MAX_NESTING if structure.is_on("NESTED") else 1,
        )
    stripping = ("striplastn", "lempos", str(SUFFIX_BYTES))
    if any((block["DYNAMIC"], block["FROMATTR"], block["ARG1"]) == stripping for block in root.attributes):
        declaration.suffixed_column = "lempos" if "lempos" in declaration.columns else None
    if any(column["TYPE"] not in _LARGE_COLUMN_TYPES for column in root.columns):
        declaration.max_tokens = MAX_TOKENS_OF_DEFAULT_TYPE
    elif any(structure["TYPE"] not in _LARGE_STRUCTURE_TYPES for structure in root.structures):
        declaration.max_tokens = MAX_INT32
    return declaration


def _check_settings(root: _Block, declaration: Declaration) -> Iterator[Located]:
    if not root["PATH"]:
        yield root.fault("PATH", "PATH, the directory of the index, is not set")
    if not root.columns:
        yield root.fault("ATTRIBUTE", "no ATTRIBUTE declares a column")
    if not root["ENCODING"]:
        yield root.fault("ENCODING", 'without ENCODING "UTF-8", `.` in a query misses non-ASCII letters')
    text = declaration.text_structure
    if text not in declaration.structures and (root["DOCSTRUCTURE"] or "text" in declaration.structures):
        yield root.fault("DOCSTRUCTURE", f"DOCSTRUCTURE is the undeclared `{text}`, so no documents are counted")
    for key in ("WPOSLIST", "LPOSLIST"):
        items = root[key][1:].split(root[key][0]) if root[key] else []
        if len(items) % 2 or "" in items:
            yield root.fault(key, f"{key} must be a separator, then pairs of label and value")
    declared = {f"{block.name}.{attribute.name}" for block in root.structures for attribute in block.attributes}
    for name in re.findall(r"[^,|]+", root["SUBCORPATTRS"]):
        if name not in declared:
            yield root.fault("SUBCORPATTRS", f"SUBCORPATTRS names the undeclared `{name}`")
    if (wanted := root["DEFAULTLOCALE"]) and not _is_installed(wanted):
        # The corpus may be meant for another machine.
        finding = Finding(Kind.LOCALE, f"the locale {wanted} is not installed here", is_warning=True)
        yield root.setting_lines["DEFAULTLOCALE"], finding


def _is_installed(name: str) -> bool:
    previous = locale.setlocale(locale.LC_MONETARY)
    try:
        locale.setlocale(locale.LC_MONETARY, name)
    except (locale.Error, ValueError):
        return False
    locale.setlocale(locale.LC_MONETARY, previous)
    return True


def _check_attributes(parent: _Block, declaration: Declaration) -> Iterator[Located]:
    seen = set()
    for block in parent.attributes + parent.structures:
        yield from ((block.line, finding) for finding in declaration.check_name(block.name))
    names = {attribute.name for attribute in parent.attributes}
    for block in parent.attributes:
        if block.name in seen:
            yield block.fault("ATTRIBUTE", f"`{block.name}` is declared twice")
        seen.add(block.name)
        if block.is_on("MULTIVALUE") and len(block["MULTISEP"].encode()) > 1:
            yield block.fault("MULTISEP", "Manatee uses only the first byte of MULTISEP")
        if not block["DYNAMIC"]:
            continue
        if block["FROMATTR"] not in names - {block.name}:
            yield block.fault("FROMATTR", f"the FROMATTR of `{block.name}` names no other attribute")
        if not block["DYNLIB"]:
            yield block.fault("DYNAMIC", f'`{block.name}` lacks a DYNLIB, such as "internal"')
        if block["DYNAMIC"] == "lowercase" and declaration.is_utf8:
            yield block.fault("DYNAMIC", "`lowercase` misses non-ASCII letters; UTF-8 needs `utf8lowercase`")


def _resolve(value: str, registry: Path) -> Path:
    """Manatee takes a path that begins with a dot from the registry's directory."""
    start = registry.resolve().parent if value.startswith(".") else Path()
    return Path(os.path.realpath(start / value.replace("\0", "")))


def _check_paths(root: _Block, registry: Path, vertical: Path) -> Iterator[Located]:
    if not root["PATH"]:
        return
    index = _resolve(root["PATH"], registry)
    named = [root[key] for key in ("VERTICAL", "SUBCDEF") if root[key] and not root[key].startswith("|")]
    for source in (vertical.resolve(), registry.resolve(), *(_resolve(value, registry) for value in named)):
        if source.is_relative_to(index):
            yield root.fault("PATH", f"recompiling empties PATH, which holds {source}", Kind.DANGEROUS_PATH)
            return


def _check_subcorpora(text: str, root: _Block) -> Iterator[Located]:
    attributes = {block.name: {attribute.name for attribute in block.attributes} for block in root.structures}
    definitions: list[tuple[int, list[str]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith(("#", "*")):
            continue
        if line.startswith("=") or not definitions:
            definitions.append((number, []))
        definitions[-1][1].append(line)
    for number, lines in definitions:
        if len(lines) != 3 or not lines[0].startswith("="):
            yield number, Finding(Kind.SUBCORPUS, f"the definition that begins `{lines[0]}` is malformed")
        elif lines[1] != "-CQL-":
            _, structure, query = lines
            used = set(re.findall(r"\b(\w++)\s*!?=", re.sub(r'"(?:[^"\\]|\\.)*+"', "", query)))
            if structure not in attributes:
                yield number, Finding(Kind.SUBCORPUS, f"the structure `{structure}` is not declared")
            elif unknown := sorted(used - attributes[structure]):
                yield number, Finding(Kind.SUBCORPUS, f"`{structure}.{unknown[0]}` is not declared")
