"""Holds our writers, readers and validator to the record of what the real engines store. It needs no engine."""

from pathlib import Path

import engines
import pytest
from engines import PROGRAMS, QUERIES, TEXTS, VISIBLE_CASES, recorded, summary
from vertical_decoders import Content, decode, promised

from classla_web import validate
from classla_web.formats.dialects import DIALECTS
from classla_web.formats.table import VerticalTable
from classla_web.formats.vertical import VerticalReader

STALE = "The engines' input has changed. With both on PATH, run: python tests/engines.py"


def read(vertical, dialect, structures):
    """By the reader of the package, which takes the bars off CWB's sets."""
    reader = VerticalReader.shown_by(vertical, "in", DIALECTS[dialect])
    table = VerticalTable(vertical, reader)
    columns = [table.column(place).per_token() for place in range(len(reader.columns))]
    content = Content(list(map(list, zip(*columns, strict=True))))
    for structure in structures:
        starts, ends, attributes = table.regions(structure)
        for name, values in attributes.items():
            content.regions[f"{structure}.{name}"] = list(zip(starts, ends, values, strict=True))
    return summary(content)


def with_open_sets(token):
    columns = token.split("\t")
    columns[4] = "|".join(sorted(columns[4].strip("|").split("|"), key=str.lower)) or "_"
    return "\t".join(columns)


@pytest.mark.parametrize("name", QUERIES)
@pytest.mark.parametrize("dialect", PROGRAMS)
def test_our_decoders_read_a_corpus_as_the_engine_stored_it(tmp_path, dialect, name):
    folder, vertical = engines.written(tmp_path, name, dialect)
    given, stored = recorded()[f"{dialect}: {name}"].values()
    assert engines.digest_of_corpus(folder, name, dialect, vertical) == given, STALE
    assert summary(decode(dialect, vertical.decode())) == stored
    opened = stored | {"tokens": list(map(with_open_sets, stored["tokens"]))}
    assert read(vertical, dialect, ["text", "p", "s", "name", "mwt"]) == opened


@pytest.mark.parametrize("dialect", PROGRAMS)
def test_the_engine_stored_what_the_manual_promises(dialect):
    assert recorded()[f"{dialect}: web_bg"]["stored"] == summary(promised(dialect, TEXTS))


@pytest.mark.parametrize("name", VISIBLE_CASES)
def test_the_validator_passes_exactly_what_the_engine_stored_as_meant(tmp_path, name):
    dialect, case = VISIBLE_CASES[name]
    files = case.write(tmp_path, dialect)
    given, stored = recorded()[name].values()
    assert engines.digest(*map(Path.read_bytes, files)) == given, STALE
    assert validate(*files).ok == (stored == summary(case.meant()))
