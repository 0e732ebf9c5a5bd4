"""Our output in the real Manatee and CWB, where these are on PATH."""

import re
from functools import cache

import engines
import pytest
from engines import PROGRAMS, QUERIES, TEXTS, VISIBLE_CASES, hits, recorded, run
from format_samples import TREEBANK

import classla_web
from classla_web import validate

BOTH = pytest.mark.parametrize("dialect", PROGRAMS)


def require(dialect):
    if not engines.are_installed(dialect):
        pytest.skip(f"needs {', '.join(PROGRAMS[dialect])}")


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    @cache
    def folder_of(name, dialect):
        """Moved to an awkward path, and there indexed twice from another directory."""
        require(dialect)
        built, _ = engines.written(tmp_path_factory.mktemp("built"), name, dialect)
        moved = built.parent.rename(tmp_path_factory.mktemp("server") / "my corpora' корпус") / built.name
        for _ in range(2):
            engines.index(moved, dialect)
        return moved

    return folder_of


@BOTH
@pytest.mark.parametrize("name", QUERIES)
def test_the_engine_stores_a_corpus_as_recorded(indexed, dialect, name):
    stored = engines.stored(indexed(name, dialect), name, dialect)
    assert engines.summary(stored) == recorded()[f"{dialect}: {name}"]["stored"]


@pytest.mark.parametrize("name", VISIBLE_CASES)
def test_the_engine_stores_a_case_as_recorded(tmp_path, name):
    dialect, case = VISIBLE_CASES[name]
    require(dialect)
    assert engines.stored_case(tmp_path, dialect, case) == recorded()[name]["stored"]


@BOTH
def test_an_indexed_corpus_is_still_whole(indexed, dialect):
    assert validate(indexed("web_bg", dialect).parent).faults == []


@pytest.mark.parametrize(("name", "texts"), [("web_bg", len(TEXTS)), ("treebank", 2)])
def test_manatee_accepts_the_registry_and_counts_documents(indexed, name, texts):
    folder = indexed(name, "sketch")
    run(folder.parent.parent, "corpconfcheck", folder / "registry" / name)
    assert f"doccount {texts}\n" in (folder / "index" / "sizes").read_text()


@BOTH
def test_a_structure_that_never_occurs_is_indexed(tmp_path, dialect):
    require(dialect)
    (tmp_path / "in.conllu").write_text(TREEBANK)
    classla_web.export(tmp_path / "in.conllu", vertical := tmp_path / f"a.{engines.SUFFIXES[dialect]}", lang="es")
    vertical.write_text(re.sub("</?name.*\n", "", vertical.read_text()))
    engines.index(tmp_path / f"a.{dialect}", dialect)
    assert hits(tmp_path / f"a.{dialect}", "a", dialect, '[head="0"]') == [2, 10, 16]


def test_manatee_finds_the_index_through_a_link_to_the_registry(indexed, tmp_path):
    (tmp_path / "registry").mkdir()
    (tmp_path / "registry" / "web_bg").symlink_to(indexed("web_bg", "sketch") / "registry" / "web_bg")
    assert hits(tmp_path, "web_bg", "sketch", '[lemma="котка"]') == [0, 4]


@BOTH
@pytest.mark.parametrize(
    ("name", "sketch", "cwb", "expected"), [(name, *row) for name in QUERIES for row in QUERIES[name]]
)
def test_query(indexed, dialect, name, sketch, cwb, expected):
    assert hits(indexed(name, dialect), name, dialect, sketch if dialect == "sketch" else cwb) == expected


@pytest.mark.parametrize(("name", "expected"), [("news", [2]), ("information_explanation", [6])])
def test_manatee_subcorpus(indexed, name, expected):
    subcorpus = f"index/subcorp/{name}.subc"
    assert hits(indexed("web_bg", "sketch"), "web_bg", "sketch", '[upos="PUNCT"]', "-u", subcorpus) == expected
