"""What each engine needs beside the verticals: a registry, and a script that builds the index."""

import re
from pathlib import Path

from classla_web.document import SYNTAX
from classla_web.formats.dialects import CWB, SKETCH, Dialect
from classla_web.formats.schema import CRAWL_DATE, DATE, GLUE, ID, LATIN, PARAGRAPH, SENTENCE, TEXT, Column, Schema
from classla_web.formats.tagsets import PARTS_OF_SPEECH_BY_UPOS, SUFFIX_BYTES, lempos_suffix
from classla_web.labels import GENRES, MIX
from classla_web.languages import Language

REGISTRY_FOLDER = "registry"
SUBCORPORA_FILE = "subcorpora.txt"
COMPILE_SCRIPT = "compile.sh"
ENCODE_SCRIPT = "encode.sh"
# CWB stops at 2**31 - 1 tokens. The rest is room for the text that crosses this mark.
MAX_TOKENS_PER_CWB_CORPUS = 2_100_000_000
CWB_SPLIT_VARIABLE = "CWB_MAX_TOKENS"  # moves that mark
# A folder of its own, because indexing again empties it.
INDEX_FOLDER = "index"
# Their values seldom repeat, so they make no text types.
_FREE_TEXT_ATTRIBUTES = ("title", "url", "source_id", DATE, CRAWL_DATE)
# Sketch Engine takes the relations from the columns id, head and deprel if WSDEF ends in .conll, and writes that file.
_RELATIONS_FILE = f"{INDEX_FOLDER}/relations.conll"
_WORD_SKETCHES = {"WSDEF": f"../{_RELATIONS_FILE}", "WSATTR": "lempos"}
_STORED_COLUMN = re.compile(r'^ATTRIBUTE "?(\w+)"?(?: \{\s+TYPE.*)?$', re.MULTILINE)

_SCRIPT_START = """\
#!/usr/bin/env bash
# Index this corpus for {engine}, wherever the folder lies. Replaces ./{index}.
set -euo pipefail
cd -- "$(dirname -- "$0")"
"""


def write_files(folder: Path, files: dict[str, str]) -> None:
    for relative, content in files.items():
        path = folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o777 if path.suffix == ".sh" else 0o666)
        path.write_bytes(content.encode())


def columns_declared_beside(vertical: Path, dialect: Dialect) -> list[str]:
    """By the registry that we write beside the shards of a corpus, or beside an exported file."""
    stem = re.sub(r"\.(?:vert|vrt)(?:\.\w+)?$", "", vertical.name, flags=re.IGNORECASE)
    folders = [vertical.parent / f"{stem}.{dialect.name}", *[vertical.parent] * stem.isdigit()]
    for registry in (path for folder in folders for path in sorted(folder.glob(f"{REGISTRY_FOLDER}/*"))):
        if registry.is_file():
            return _STORED_COLUMN.findall(registry.read_text(encoding="utf-8", errors="replace"))
    return []


def subcorpus_name(genre: str) -> str:
    return re.sub(r"\W", "_", genre.lower())


def sketch_files(name: str, language: Language, schema: Schema, unpack: str = "") -> dict[str, str]:
    """`unpack` is the command that prints the vertical, if that is not the shards beside the script."""
    return {
        f"{REGISTRY_FOLDER}/{name}": _sketch_registry(name, language, schema, unpack or _unpack_command(SKETCH)),
        SUBCORPORA_FILE: "\n".join(f'={subcorpus_name(genre)}\n{TEXT}\ngenre="{genre}"\n' for genre in (*GENRES, MIX)),
        COMPILE_SCRIPT: _SCRIPT_START.format(engine="Sketch Engine", index=INDEX_FOLDER)
        + _sketch_commands(name, schema),
    }


def cwb_files(name: str, language: Language, schema: Schema, unpack: str = "") -> dict[str, str]:
    return {
        f"{REGISTRY_FOLDER}/{name}": _cwb_registry(name, language, schema),
        ENCODE_SCRIPT: _SCRIPT_START.format(engine="CWB", index=INDEX_FOLDER)
        + _cwb_commands(name, schema, unpack or _unpack_command(CWB)),
    }


def _unpack_command(dialect: Dialect) -> str:
    # Through xargs, since a large corpus has more shards than one command line holds.
    return f"printf '%s\\n' [0-9]*{dialect.suffix} | sort -n | xargs gzip -dc"


def _sketch_registry(name: str, language: Language, schema: Schema, unpack: str) -> str:
    sources = {column.source for column in schema.columns}
    tags = "".join(f",{label},{start}.*" for label, start in language.parts_of_speech)
    classes = language.parts_of_speech or PARTS_OF_SPEECH_BY_UPOS
    suffixes = "".join(f",{label},{lempos_suffix(start)}" for label, start in classes)
    has_lemmas = "lempos" in sources
    text_types = [f"{TEXT}.{key}" for key in schema.text_attributes if key not in _FREE_TEXT_ATTRIBUTES]
    text_types += [f"{PARAGRAPH}.{key}" for key in schema.paragraph_attributes]
    header = _settings(
        NAME=name,
        INFO=f"{language.name} web corpus" + f", tagged with the {language.tagset} tagset" * ("xpos" in sources),
        LANGUAGE=language.name,
        ENCODING="UTF-8",
        DEFAULTLOCALE="C.UTF-8",
        PATH=f"../{INDEX_FOLDER}/",
        VERTICAL=f"| {unpack}",
        **({"SUBCDEF": f"../{SUBCORPORA_FILE}"} if "genre" in schema.text_attributes else {}),
        DOCSTRUCTURE=TEXT,
        SHORTREF=f"={TEXT}.{'domain' if 'domain' in schema.text_attributes else ID}",
        SUBCORPATTRS=",".join(text_types),
        **({"WPOSLIST": tags} if tags else {}),
        **({"LPOSLIST": suffixes} if has_lemmas else {}),
        **(_WORD_SKETCHES | ({} if has_lemmas else {"WSATTR": "word"}) if SYNTAX in schema.layers else {}),
    )
    lowercase = {"DYNAMIC": "utf8lowercase", "FUNTYPE": "s", "ARG1": "C", "TRANSQUERY": "yes"}
    blocks = [
        header,
        *map(_sketch_column, schema.columns),
        *[_derived("lemma", "lempos", DYNAMIC="striplastn", FUNTYPE="i", ARG1=str(SUFFIX_BYTES))] * has_lemmas,
        _derived("lc", "word", LABEL="word (lowercase)", **lowercase),
        *[_derived("lemma_lc", "lemma", LABEL="lemma (lowercase)", **lowercase)] * has_lemmas,
        *[_derived("latin_lc", LATIN.name, LABEL="word in Latin script (lowercase)", **lowercase)]
        * (LATIN in schema.columns),
        *(_sketch_structure(structure, keys) for structure, keys in schema.structures.items()),
        _block("STRUCTURE", GLUE, _settings(TYPE="map64", DISPLAYTAG="0", DISPLAYBEGIN="_EMPTY_")),
    ]
    note = f"# {COMPILE_SCRIPT} builds the index. VERTICAL must run in the folder that holds that script.\n"
    return note + "\n".join("\n".join(block) + "\n" for block in blocks)


def _sketch_commands(name: str, schema: Schema) -> str:
    # Manatee's last check fails on a structure that never occurs, such as names in a small subset.
    options = f'{"--no-check " * bool(schema.spans)}--recompile-corpus "$@" ./{name}_relative'
    registry, has_syntax = f"{REGISTRY_FOLDER}/{name}", SYNTAX in schema.layers
    sets_wsdef = f"""\
set_wsdef() {{
  WSDEF="$1" awk '/^WSDEF / {{ $0 = "WSDEF \\"" ENVIRON["WSDEF"] "\\"" }} 1' {registry} > {name}_relative.old
  cat {name}_relative.old > {registry}
}}
set_wsdef ../{_RELATIONS_FILE}
"""
    drops_wsdef = f"""\
  # The open Manatee has no word sketches, and its last check fails on a registry that asks for them.
  sed -i.old '/^WSDEF /d' {name}_relative
"""
    resolves_wsdef = f"""\
  # It also takes a relative WSDEF from the working directory, and not from the registry's.
  touch {_RELATIONS_FILE}
  [[ $PWD == *[\\"\\\\[:cntrl:]]* ]] || set_wsdef "$PWD/{_RELATIONS_FILE}"
"""
    return f"""\
trap 'rm -f {name}_relative {name}_relative.old' EXIT
{sets_wsdef * has_syntax}\
# Manatee's own scripts break on paths with spaces, so they get a registry whose paths stay relative.
sed 's|"[.][.]/|"|' {registry} > {name}_relative
if command -v sconll2sketch > /dev/null; then # only a licensed Sketch Engine has it
  compilecorp {options}
else
{drops_wsdef * has_syntax}\
  compilecorp --no-ske {options}
{resolves_wsdef * has_syntax}\
fi
"""


def _sketch_column(column: Column) -> list[str]:
    # The types here and on structures are those for billions of tokens; small corpora work with them too.
    members = _settings(MULTIVALUE="yes", MULTISEP="|") if column.is_set else []
    return _block("ATTRIBUTE", column.name, _settings(TYPE="FD_FGD") + members)


def _derived(name: str, source: str, **function: str) -> list[str]:
    return _block("ATTRIBUTE", name, _settings(**function, DYNLIB="internal", DYNTYPE="index", FROMATTR=source))


def _sketch_structure(name: str, attributes: tuple[str, ...]) -> list[str]:
    body = _settings(TYPE="map64")
    for attribute in attributes:
        is_unique = attribute == ID and name in (TEXT, PARAGRAPH, SENTENCE)
        body += _block("ATTRIBUTE", attribute, _settings(TYPE="UNIQUE") if is_unique else [])
    return _block("STRUCTURE", name, body)


def _settings(**values: str) -> list[str]:
    return [f'{key} "{value}"' for key, value in values.items()]


def _block(keyword: str, name: str, body: list[str]) -> list[str]:
    if not body:
        return [f'{keyword} "{name}"']
    return [f'{keyword} "{name}" {{', *(f"    {line}" for line in body), "}"]


def _cwb_registry(name: str, language: Language, schema: Schema) -> str:
    lines = [
        f"# {ENCODE_SCRIPT} builds the index, and writes this file again with an absolute HOME.",
        f'NAME "{language.name} web corpus"',
        f"ID {name}",
        f'HOME "./{INDEX_FOLDER}"',
        f'INFO "./{INDEX_FOLDER}/.info"',
        "",
        '##:: charset = "utf8"',
        f'##:: language = "{language.code}"',
        "",
        *(f"ATTRIBUTE {column.name}" for column in CWB.columns(schema)),
    ]
    for structure, attributes in schema.structures.items():
        lines += ["", f"STRUCTURE {structure}", *(f"STRUCTURE {structure}_{key}" for key in attributes)]
    return "\n".join(lines) + "\n"


def _cwb_commands(name: str, schema: Schema, unpack: str) -> str:
    # The first column is `word` without being declared.
    columns = [f"-P {column.name}{'/' if column.is_set else ''}" for column in CWB.columns(schema)[1:]]
    structures = ["+".join([f"-S {structure}:0", *keys]) for structure, keys in schema.structures.items()]
    return f"""\

# Encodes standard input as one corpus. The second argument is empty, or such as _part2.
if [[ ${{1-}} == --part ]]; then
  mkdir -p "{INDEX_FOLDER}/$2" {REGISTRY_FOLDER}
  cwb-encode -c utf8 -xsB -d "$PWD/{INDEX_FOLDER}${{2:+/$2}}" -R "{REGISTRY_FOLDER}/{name}$2" \\
    {" ".join(columns)} \\
    {" ".join(structures)} -0 {GLUE}
  cwb-makeall -r {REGISTRY_FOLDER} "{name.upper()}${{2/part/PART}}"
  exit
fi

# One CWB corpus holds under 2^31 tokens, so a new one begins with the first text past {CWB_SPLIT_VARIABLE}.
rm -rf {INDEX_FOLDER} {REGISTRY_FOLDER}/{name}_part[0-9]*
{unpack} |
  LC_ALL=C awk -v most="${{{CWB_SPLIT_VARIABLE}:-{MAX_TOKENS_PER_CWB_CORPUS}}}" '
    function begin(suffix) {{ encoder = "bash ./{ENCODE_SCRIPT} --part " suffix; printf "" | encoder; tokens = 0 }}
    BEGIN {{ begin("\\"\\"") }}
    tokens >= most + 0 && /^<{TEXT} / {{ if (failed = close(encoder)) exit; begin("_part" (++later + 1)) }}
    !/^</ {{ tokens++ }}
    {{ print | encoder }}
    END {{ exit (failed || close(encoder)) }}'
"""
