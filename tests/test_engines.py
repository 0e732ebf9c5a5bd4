"""Our output and the validator's verdicts against the real Manatee and CWB, where these are on PATH."""

import shutil
import subprocess

import pytest
from format_samples import CATS, SOFIA, hostile_texts, write_corpus
from vertical_cases import CASES_BY_DIALECT
from vertical_decoders import Content, decode, promised

from classla_web.validate import validate

PROGRAMS = {
    "sketch": ("compilecorp", "encodevert", "decodevert", "corpquery", "corpconfcheck"),
    "cwb": ("cwb-encode", "cwb-makeall", "cwb-decode", "cwb-s-decode", "cqp"),
}
SCRIPTS = {"sketch": "compile.sh", "cwb": "encode.sh"}
CWB_COLUMNS = ("word", "lempos", "tag", "upos", "feats", "id", "lemma")
TEXTS = [CATS, SOFIA, *hostile_texts(3)]


def require(dialect):
    if not all(map(shutil.which, PROGRAMS[dialect])):
        pytest.skip(f"needs {', '.join(PROGRAMS[dialect])}")


def run(folder, *command, stdin=b""):
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=True).stdout.decode()


def decode_cwb(folder, name, columns, attributes):
    def lines(program, *options):
        return run(folder, program, "-r", "registry", *options).split("\n")[:-1]

    options = [option for column in columns for option in ("-P", column)]
    content = Content([line.split("\t") for line in lines("cwb-decode", "-C", name, *options)])
    for attribute in attributes:
        for line in lines("cwb-s-decode", name, "-S", attribute.replace(".", "_")):
            start, last, value = line.split("\t")
            content.regions[attribute].append((int(start), int(last) + 1, value))
    return content


def indexed(dialect, tmp_path_factory):
    """A corpus moved to an awkward path, and there indexed twice from another directory."""
    require(dialect)
    built = write_corpus(tmp_path_factory.mktemp("built"), [TEXTS[:1], [], TEXTS[1:]])
    moved = built.rename(tmp_path_factory.mktemp("server") / "my corpora' корпус")
    for _ in range(2):
        run(moved.parent, "bash", moved / dialect / SCRIPTS[dialect])
    return moved / dialect


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    return indexed("sketch", tmp_path_factory)


@pytest.fixture(scope="module")
def cwb(tmp_path_factory):
    return indexed("cwb", tmp_path_factory)


def test_manatee_holds_what_was_written(sketch):
    assert decode("sketch", run(sketch, "decodevert", "./registry/web_bg")) == promised("sketch", TEXTS)


def test_cwb_holds_what_was_written(cwb):
    expected = promised("cwb", TEXTS)
    stored = decode_cwb(cwb, "WEB_BG", CWB_COLUMNS, expected.regions)
    assert (stored.tokens, stored.regions) == (expected.tokens, expected.regions)


@pytest.mark.parametrize("dialect", PROGRAMS)
def test_an_indexed_corpus_is_still_whole(request, dialect):
    assert validate(request.getfixturevalue(dialect).parent).faults == []


def test_manatee_accepts_the_registry_and_counts_documents(sketch):
    run(sketch, "corpconfcheck", "./registry/web_bg")
    assert f"doccount {len(TEXTS)}\n" in (sketch / "index" / "sizes").read_text()


def test_manatee_finds_the_index_through_a_link_to_the_registry(sketch, tmp_path):
    (tmp_path / "registry").mkdir()
    (tmp_path / "registry" / "web_bg").symlink_to(sketch / "registry" / "web_bg")
    assert manatee_hits(tmp_path, '[lemma="котка"]') == [0, 4]


def manatee_hits(folder, query, *options):
    lines = run(folder, "corpquery", "./registry/web_bg", query, "-c", "0", *options).splitlines()
    return [int(line.split()[0].lstrip("#").split(",")[0]) for line in lines]


def cwb_hits(folder, query):
    # From elsewhere, since the registry must not depend on the working directory.
    command = "cqp", "-c", "-r", folder / "registry", "-D", "WEB_BG"
    lines = run(folder.parent, *command, stdin=f"A = {query}; dump A;\n".encode()).splitlines()
    return [int(line.split()[0]) for line in lines if line[:1].isdigit()]


QUERIES = [
    ('[lemma="котка"]', '[lemma="котка"]', [0, 4]),
    ('[lempos="аз-p"]', '[lempos="аз-p"]', [3]),
    ('[lempos=".*-z"]', '[lempos=".*-z"]', [2, 6]),
    ('[lc="котките"]', '[word="котките"%c]', [0]),
    ('[lc="КОТКА"]', '[word="КОТКА"%c]', [4]),
    ('[lemma_lc="софия"]', '[lemma="софия"%c]', [5]),
    ('[word="Т."]', '[word="Т."]', [3]),
    ('[feats="Gender=Fem"]', '[feats contains "Gender=Fem"]', [0, 4, 5]),
    ('[upos="PUNCT"] within <text genre="News"/>', '[upos="PUNCT"] :: match.text_genre="News"', [2]),
    ('[] within <s id="web_bg.1.1.2"/>', '[] :: match.s_id="web_bg.1.1.2"', [3]),
]


@pytest.mark.parametrize(("query", "hits"), [(query, hits) for query, _, hits in QUERIES])
def test_manatee_query(sketch, query, hits):
    assert manatee_hits(sketch, query) == hits


@pytest.mark.parametrize(("query", "hits"), [(query, hits) for _, query, hits in QUERIES])
def test_cwb_query(cwb, query, hits):
    assert cwb_hits(cwb, query) == hits


@pytest.mark.parametrize(("name", "hits"), [("news", [2]), ("information_explanation", [6])])
def test_manatee_subcorpus(sketch, name, hits):
    assert manatee_hits(sketch, '[upos="PUNCT"]', "-u", f"index/subcorp/{name}.subc") == hits


def stored_by_engine(folder, dialect, meant):
    if dialect == "cwb":
        run(folder, "bash", "-e", "declaration")
        return decode_cwb(folder, "DEMO", CWB_COLUMNS[:3], meant.regions)
    run(folder, "encodevert", "-d", "-m", "10000000", "-c", "./declaration", "demo")
    return decode("sketch", run(folder, "decodevert", "./declaration"))


VISIBLE_CASES = {name: pair for name, pair in CASES_BY_DIALECT.items() if pair[1].visible}


@pytest.mark.parametrize(("dialect", "case"), VISIBLE_CASES.values(), ids=VISIBLE_CASES)
def test_the_validator_passes_exactly_what_the_engine_stores_as_meant(tmp_path, dialect, case):
    require(dialect)
    validation = validate(*case.write(tmp_path, dialect))
    meant = case.meant()
    try:
        stored = stored_by_engine(tmp_path, dialect, meant)
    except (subprocess.CalledProcessError, UnicodeDecodeError, AssertionError):  # not even decodable
        assert not validation.ok
    else:
        assert validation.ok == ((stored.tokens, stored.regions) == (meant.tokens, meant.regions))
