"""Reads and checks a CWB registry, and the `cwb-encode` command that holds the rest of the declaration."""

import getopt
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from classla_web.formats.dialects import CWB
from classla_web.formats.registry import CWB_SPLIT_VARIABLE, ENCODE_SCRIPT
from classla_web.validate.declaration import MAX_INT32, Declaration, Structure, read_small_file
from classla_web.validate.faults import Finding, Kind, Validation

# Outside comments, with its continuation lines.
_COMMAND = re.compile(r"^[^#\n]*?\bcwb-encode[ \t]((?:\\\r?\n|.)*+)", re.MULTILINE)
_OPTIONS = "p:P:S:V:0:N:n:f:t:F:d:R:U:b:c:9BCDhqsvx"
_STRUCTURE_OPTION = re.compile(r"(?P<name>[^:+/]*)/?(?::(?P<depth>\d{1,3}))?(?P<attributes>.*)", re.DOTALL)
_SETTING = re.compile(r'(?P<key>[A-Z]+)\s+(?P<value>"(?:[^"\\]|\\.)*+"|[^\s"]++)\s*+(?P<rest>.*)')
_CHARSET = re.compile(r'^[ \t]*##::[ \t]*charset[ \t]*=[ \t]*"?([\w-]+)', re.MULTILINE)


def is_cwb_declaration(text: str) -> bool:
    return bool(_COMMAND.search(text) or re.search(r"^[ \t]*(ID|HOME)[ \t]", text, re.MULTILINE))


def read_cwb_registry(path: Path, text: str, validation: Validation) -> Declaration:
    """`path` is a registry, or a script that calls cwb-encode."""
    if command := _COMMAND.search(text):
        return _read_command(path, command, validation)
    declaration = _read_registry(path, text, validation)
    script = path.resolve().parent.parent / ENCODE_SCRIPT
    if not script.is_file() or not (command := _COMMAND.search(read_small_file(script))):
        return declaration
    if not re.search(rf"/{re.escape(path.name)}\b", command[1]):
        return declaration  # the script writes another registry
    encoded = _read_command(script, command, validation)
    if (encoded.columns, _stored(encoded)) != (declaration.columns, _stored(declaration)):
        problem = f"{ENCODE_SCRIPT} declares other columns or structures than this registry"
        validation.add(path, 0, Finding(Kind.SCRIPT_MISMATCH, problem))
    return encoded


def _stored(declaration: Declaration) -> dict[str, set[str]]:
    structures = declaration.structures.items()
    return {name: set(structure.attributes or ()) for name, structure in structures if not structure.discarded}


def _read_registry(path: Path, text: str, validation: Validation) -> Declaration:
    charset = _CHARSET.search(text)
    is_utf8 = not charset or charset[1].lower() in ("utf8", "utf-8")
    declaration = Declaration(CWB, max_tokens=MAX_INT32, is_utf8=is_utf8)
    keys = set()
    annotated: dict[str, bool] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        setting = _SETTING.fullmatch(line)
        if not setting or (setting["key"] in ("NAME", "HOME", "INFO") and setting["rest"][:1] not in ("", "#")):
            validation.add(path, number, Finding(Kind.REGISTRY_SYNTAX, f"CWB cannot parse `{line[:80]}`"))
            continue
        key, value = setting["key"], setting["value"]
        keys.add(key)
        if key == "ATTRIBUTE":
            declaration.columns.append(value)
        elif key == "STRUCTURE":
            annotated[value] = "[annotations]" in setting["rest"]
        if key in ("ATTRIBUTE", "STRUCTURE"):
            for finding in declaration.check_name(value):
                validation.add(path, number, finding)
    declaration.structures = _group_structures(annotated)
    declaration.assume_glue()
    problems = [f"{key} is not set" for key in ("ID", "HOME") if key not in keys]
    if not charset:
        problems.append('without the line ##:: charset = "utf8", CWB assumes Latin-1')
    if path.name != path.name.lower():
        problems.append("CWB finds a registry only under a lowercase file name")
    for finding in (
        *(Finding(Kind.REGISTRY_SETTING, problem) for problem in problems),
        *_check_columns(declaration),
    ):
        validation.add(path, 0, finding)
    return declaration


def _group_structures(annotated: dict[str, bool]) -> dict[str, Structure]:
    """Undo CWB's flat naming: `s_id` is an attribute of `s`, and `s1` and `s_id1` are their nested copies."""
    structures: dict[str, Structure] = {}
    for name in sorted(annotated, key=len):
        outer = name[:-1] if name[-1].isdigit() and name[:-1] in annotated else None
        prefixes = [name[: match.start()] for match in re.finditer("_", name[:100])]
        owner = next((prefix for prefix in prefixes if prefix in structures), None)
        if outer in structures:
            structures[outer].max_depth += 1
        elif outer is None and owner is not None:
            structure = structures[owner]
            structure.attributes = (*(structure.attributes or ()), name.removeprefix(f"{owner}_"))
        elif outer is None:
            structures[name] = Structure(None if annotated[name] else ())
    return structures


def _read_command(path: Path, command: re.Match[str], validation: Validation) -> Declaration:
    line = command.string.count("\n", 0, command.start()) + 1
    try:
        words = shlex.split(re.sub(r"\\\r?\n", " ", command[1]), comments=True)
        arguments = list(takewhile(lambda word: word not in ("|", "&&", "||", ";"), words))
        options, _ = getopt.gnu_getopt(arguments, _OPTIONS)
    except (ValueError, getopt.GetoptError) as error:
        validation.add(path, line, Finding(Kind.REGISTRY_SETTING, f"the cwb-encode command is broken: {error}"))
        return Declaration(CWB, inferred=True).assume_glue()
    declaration = _declare(options)
    if CWB_SPLIT_VARIABLE in command.string:  # our script, which begins another corpus in time
        declaration.max_tokens = None
    findings = list(_check_columns(declaration))
    for name in (*declaration.columns, *_stored(declaration)):
        findings += declaration.check_name(name)
    if "-c" not in dict(options):
        findings.append(Finding(Kind.REGISTRY_SETTING, "without -c utf8, cwb-encode assumes Latin-1"))
    for finding in findings:
        validation.add(path, line, finding)
    return declaration


def _declare(options: list[tuple[str, str]]) -> Declaration:
    last = dict(options)
    columns = [last.get("-p", "word"), *(value for flag, value in options if flag == "-P")]
    declaration = Declaration(
        CWB,
        columns=[column.removesuffix("/") for column in columns if column != "-"],
        set_columns={column.removesuffix("/") for column in columns if column.endswith("/")},
        is_utf8=last.get("-c", "utf8").lower() in ("utf8", "utf-8"),
        max_tokens=MAX_INT32,
        flags=frozenset(last),
    )
    for flag, value in options:
        if flag == "-0":
            declaration.structures[value] = Structure(None, discarded=True)
        elif flag in ("-S", "-V") and (option := _STRUCTURE_OPTION.fullmatch(value)):
            attributes = tuple(re.findall(r"[^+/]+", option["attributes"]))
            declaration.structures[option["name"]] = Structure(
                attributes=None if flag == "-V" and not attributes else attributes,
                max_depth=int(option["depth"] or 0) + 1,
                counts_depth=option["depth"] is not None,
            )
    return declaration


def _check_columns(declaration: Declaration) -> Iterator[Finding]:
    if "word" not in declaration.columns:
        yield Finding(Kind.REGISTRY_SETTING, "CQP needs a column named `word`")
    if len(set(declaration.columns)) < len(declaration.columns):
        yield Finding(Kind.REGISTRY_SETTING, "a column is declared twice")
