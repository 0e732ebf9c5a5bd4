import re
import subprocess
import sys
from pathlib import Path

import pytest
from crawls import saved
from format_samples import CATS, render

from classla_web import export, validate
from classla_web.formats.schema import schema_for
from classla_web.labels import GENRES
from classla_web.languages import LANGUAGES

ROOT = Path(__file__).parent.parent
REGISTRIES = ROOT / "registry"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pairs(code, key):
    registry = (REGISTRIES / "sketch" / f"web_{code}").read_text(encoding="utf-8")
    items = re.search(rf'^{key} ",(.*)"$', registry, re.MULTILINE)[1].split(",")
    return dict(zip(items[::2], items[1::2], strict=True))


def test_ready_made_registries_are_those_that_the_script_generates(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "generate_registries.py", tmp_path], check=True)
    assert contents(REGISTRIES) == contents(tmp_path), "Run scripts/generate_registries.py"


@pytest.mark.parametrize("code", LANGUAGES)
@pytest.mark.parametrize("dialect", ["sketch", "cwb"])
def test_each_registry_fits_our_verticals(tmp_path, dialect, code):
    vertical = tmp_path / "vertical"
    vertical.write_text(render(dialect, CATS, schema=schema_for(LANGUAGES[code])), encoding="utf-8")
    validation = validate(vertical, REGISTRIES / dialect / f"web_{code}")
    assert (validation.faults, validation.tokens, validation.texts) == ([], 5, 1)


@pytest.mark.parametrize(
    ("code", "adverb", "preposition", "punctuation"), [("bg", "D.*", "R.*", "punct.*"), ("hr", "R.*", "S.*", "Z.*")]
)
def test_parts_of_speech_follow_the_tagset(code, adverb, preposition, punctuation):
    tags, suffixes = pairs(code, "WPOSLIST"), pairs(code, "LPOSLIST")
    assert (tags["adverb"], tags["preposition"], tags["punctuation"]) == (adverb, preposition, punctuation)
    assert (suffixes["pronoun"], suffixes["punctuation"]) == ("-p", "-z")
    assert len(set(suffixes.values())) == len(tags)


def test_a_subcorpus_per_genre():
    definitions = (REGISTRIES / "subcorpora.txt").read_text(encoding="utf-8")
    assert re.findall('genre="(.*)"', definitions) == [*GENRES, "Mix"]
    assert '=prose_lyrical\ntext\ngenre="Prose/Lyrical"\n' in definitions


@pytest.mark.parametrize("is_licensed", [True, False])
@pytest.mark.parametrize("corpus", ["format-1", "format-2"])  # without syntax, and with it
def test_the_compile_script_suits_the_engines_edition(tmp_path, corpus, is_licensed):
    export(ROOT / "tests" / corpus / "corpus", tmp_path / "my set/a.vert")
    folder, programs = tmp_path / "my set/a.sketch", tmp_path / "bin"
    for name in ["compilecorp", *["sconll2sketch"] * is_licensed]:
        saved(programs / name, '#!/bin/sh\nmkdir -p index\necho "$@"\ncat a_relative\n').chmod(0o755)
    path = {"PATH": f"{programs}:/usr/bin:/bin"}
    given = subprocess.run([folder / "compile.sh"], env=path, capture_output=True, check=True, text=True).stdout
    assert ("--no-ske" in given) != is_licensed
    assert ('WSDEF "index/relations.conll"' in given) == (is_licensed and corpus == "format-2")
    # The licensed engine takes a path that begins with a dot from the registry's folder. The open one does not.
    expected = "../index/relations.conll" if is_licensed else f"{folder}/index/relations.conll"
    assert re.findall('WSDEF "(.*)"', (folder / "registry/a").read_text()) == [expected] * (corpus == "format-2")
