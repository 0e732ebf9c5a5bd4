"""Runs the real Manatee and CWB. With both on PATH, `python tests/engines.py` records what they store."""

import hashlib
import json
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from format_samples import CATS, SOFIA, TREEBANK, hostile_texts, token, write_corpus
from vertical_cases import CASES_BY_DIALECT
from vertical_decoders import Content, decode

import classla_web

RECORD = Path(__file__).with_name("engine_record.json")
PROGRAMS = {
    "sketch": ("compilecorp", "encodevert", "decodevert", "corpquery", "corpconfcheck"),
    "cwb": ("cwb-encode", "cwb-makeall", "cwb-decode", "cwb-s-decode", "cqp"),
}
SCRIPTS = {"sketch": "compile.sh", "cwb": "encode.sh"}
SUFFIXES = {"sketch": "vert", "cwb": "vrt"}
VISIBLE_CASES = {name: pair for name, pair in CASES_BY_DIALECT.items() if pair[1].visible}

_FIRST_HOSTILE, *_OTHER_HOSTILE = hostile_texts(3)
TEXTS = [CATS, SOFIA, _FIRST_HOSTILE, *((attributes, [[[token("a")]]]) for attributes, _ in _OTHER_HOSTILE)]

# By corpus: a query for Manatee, the same for CWB, and the first token of each hit.
QUERIES = {
    "web_bg": [
        ('[lemma="котка"]', '[lemma="котка"]', [0, 4]),
        ('[lempos="аз-p"]', '[lempos="аз-p"]', [3]),
        ('[lempos=".*-z"]', '[lempos=".*-z"]', [2, 6]),
        ('[lc="котките"]', '[word="котките"%c]', [0]),
        ('[lc="КОТКА"]', '[word="КОТКА"%c]', [4]),
        ('[lemma_lc="софия"]', '[lemma="софия"%c]', [5]),
        ('[word="Т."]', '[word="Т."]', [3]),
        ('[feats="Gender=Fem"]', '[feats contains "Gender=Fem"]', [0, 4, 5]),
        ('[upos="PUNCT"] within <text genre="News"/>', '[upos="PUNCT"] :: match.text_genre="News"', [2]),
        ('[upos="PUNCT"] within <text year="2020"/>', '[upos="PUNCT"] :: match.text_year="2020"', [2, 6]),
        ('[] within <s id="web_bg.1.1.2"/>', '[] :: match.s_id="web_bg.1.1.2"', [3]),
    ],
    "treebank": [
        ('[deprel="obj" & head_lemma="beber"]', '[deprel="obj" & head_lemma="beber"]', [11, 17]),
        ('[deprel="nsubj" & head_upos="VERB"]', '[deprel="nsubj" & head_upos="VERB"]', [0, 9]),
        ('[head="0"]', '[head="0"]', [2, 10, 16]),
        ('[head_lemma="<s>"]', '[head_lemma="<s>"]', [18, 20, 21]),
        ('<name type="PER"/>', '<name_type="PER"> []+ </name_type>', [0, 9, 13]),
        ('[] within <name type="ORG"/>', '[_.name_type="ORG"]', [5, 6, 7, 20]),
        ('<mwt form="del"/>', '<mwt_form="del"> []+ </mwt_form>', [3]),
    ],
}


def are_installed(dialect):
    return all(map(shutil.which, PROGRAMS[dialect]))


def run(folder, *command, stdin=b""):
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=True).stdout.decode()


def written(folder, name, dialect):
    """The folder with the registry and script of one of the two corpora, and its vertical text."""
    if name == "web_bg":
        write_corpus(folder, [TEXTS[:1], [], TEXTS[1:]], formats=[dialect])
        return folder / dialect, b"".join(
            run.data for number in range(3) for run in classla_web.Corpus(folder).verticals(number)
        )
    (folder / "in.conllu").write_text(TREEBANK, encoding="utf-8")
    classla_web.export(folder / "in.conllu", vertical := folder / f"{name}.{SUFFIXES[dialect]}", lang="es")
    return folder / f"{name}.{dialect}", vertical.read_bytes()


def index(folder, dialect):
    run(folder.parent.parent, "bash", folder / SCRIPTS[dialect])


def stored(folder, name, dialect):
    if dialect == "sketch":
        return decode("sketch", run(folder, "decodevert", f"./registry/{name}"))
    lines = [line.split() for line in (folder / "registry" / name).read_text().splitlines()]
    columns = [words[1] for words in lines if words[:1] == ["ATTRIBUTE"]]
    attributes = [words[1].replace("_", ".", 1) for words in lines if words[:1] == ["STRUCTURE"] and "_" in words[1]]
    return _decode_cwb(folder, name.upper(), columns, attributes)


def _decode_cwb(folder, name, columns, attributes):
    def lines(program, *options):
        return run(folder, program, "-r", "registry", *options).split("\n")[:-1]

    options = [option for column in columns for option in ("-P", column)]
    content = Content([line.split("\t") for line in lines("cwb-decode", "-C", name, *options)])
    for attribute in attributes:
        for line in lines("cwb-s-decode", name, "-S", attribute.replace(".", "_")):
            start, last, value = line.split("\t")
            content.regions[attribute].append((int(start), int(last) + 1, value))
    return content


def hits(folder, name, dialect, query, *options):
    if dialect == "sketch":
        lines = run(folder, "corpquery", f"./registry/{name}", query, "-c", "0", *options).splitlines()
        return [int(line.split()[0].lstrip("#").split(",")[0]) for line in lines]
    # From elsewhere, since the registry must not depend on the working directory.
    command = "cqp", "-c", "-r", folder / "registry", "-D", name.upper()
    lines = run(folder.parent, *command, stdin=f"A = {query}; dump A;\n".encode()).splitlines()
    return [int(line.split()[0]) for line in lines if line[:1].isdigit()]


def stored_case(folder, dialect, case):
    """None where the engine fails, or stores what cannot even be decoded."""
    case.write(folder, dialect)
    try:
        if dialect == "cwb":
            run(folder, "bash", "-e", "declaration")
            return summary(_decode_cwb(folder, "DEMO", ("word", "lempos", "tag"), case.meant().regions))
        run(folder, "encodevert", "-d", "-m", "10000000", "-c", "./declaration", "demo")
        return summary(decode("sketch", run(folder, "decodevert", "./declaration")))
    except (subprocess.CalledProcessError, UnicodeDecodeError, AssertionError):
        return None


def digest(*contents):
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


def digest_of_corpus(folder, name, dialect, vertical):
    return digest(vertical, (folder / SCRIPTS[dialect]).read_bytes(), (folder / "registry" / name).read_bytes())


def summary(content):
    """Tokens and regions as JSON has them, with each long value as its size and digest."""

    def short(value):
        value = value if isinstance(value, str) else repr(value)
        return value if len(value) <= 120 else f"({len(value.encode())} bytes: {digest(value.encode())})"

    regions = {
        name: [f"{start}-{end} {short(value)}" for start, end, value in each] for name, each in content.regions.items()
    }
    return {"tokens": ["\t".join(map(short, columns)) for columns in content.tokens], **dict(sorted(regions.items()))}


@cache
def recorded():
    return json.loads(RECORD.read_text(encoding="utf-8"))


def record(scratch):
    """Each entry has the digest of the engine's input, so that a change of format cannot go unrecorded."""
    entries = {}
    for dialect in PROGRAMS:
        for name in QUERIES:
            folder, vertical = written(Path(tempfile.mkdtemp(dir=scratch)), name, dialect)
            given = digest_of_corpus(folder, name, dialect, vertical)
            index(folder, dialect)
            entries[f"{dialect}: {name}"] = {"input": given, "stored": summary(stored(folder, name, dialect))}
    for name, (dialect, case) in VISIBLE_CASES.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        given = digest(*map(Path.read_bytes, case.write(folder, dialect)))
        entries[name] = {"input": given, "stored": stored_case(folder, dialect, case)}
    lines = (f"{json.dumps(name)}: {json.dumps(entry, ensure_ascii=False)}" for name, entry in entries.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(scratch)
