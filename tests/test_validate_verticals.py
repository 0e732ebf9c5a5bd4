import bz2
import gzip
import lzma
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vertical_cases import CASES_BY_DIALECT, DECLARATIONS, VERTICAL, Case

from classla_web import validate
from classla_web.errors import ClasslaWebError
from classla_web.validate import cwb_registry, sketch_registry

ODD_BYTES = b"\x80\xa0\xbf\xc0\xc1\xc2\xcc\xd0\xe0\xed\xf0\xff"


def found(findings):
    return [(finding.kind, finding.line) for finding in findings]


def write(path, data):
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(("dialect", "case"), CASES_BY_DIALECT.values(), ids=CASES_BY_DIALECT)
def test_verdict(tmp_path, dialect, case):
    validation = validate(*case.write(tmp_path, dialect))
    if kind := getattr(case, dialect):
        assert (kind, case.line) in found(validation.faults)
        assert not validation.ok
    else:
        assert (validation.faults, validation.ok, validation.tokens, validation.texts) == ([], True, 6, 2)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("sketch: control character", "control_character"),
        ("sketch: decomposed", "not_nfc"),
        ("sketch: empty column", "empty_column"),
        ("sketch: literal entity", "literal_entity"),
        ("cwb: numeric entity", "literal_entity"),
    ],
)
def test_what_is_suspect_but_stored_as_written_is_a_warning(tmp_path, name, kind):
    dialect, case = CASES_BY_DIALECT[name]
    assert found(validate(*case.write(tmp_path, dialect)).warnings) == [(kind, 4)]


def test_a_fault_is_one_line_with_place_problem_and_remedy(tmp_path):
    path = write(tmp_path / "a.vert", VERTICAL.replace(b"tea\ttea-n", b"te\x1b[2Ja"))
    (fault,) = validate(path).faults
    assert str(fault) == (
        f"{path}:4: the token `te\\x1b[2Ja` has 2 of 3 columns."
        " Give every token one tab-separated value for each declared column."
    )


@pytest.mark.parametrize(
    ("dialect", "declared", "faults", "warnings"),
    [
        ("cwb", ("", ""), [("unsearchable_set", 4)], []),
        ("cwb", ("-P tag", "-P tag/"), [], []),
        ("sketch", ("", ""), [], [("unsplit_set", 4)]),
        ("sketch", ("ATTRIBUTE tag", 'ATTRIBUTE tag {\nMULTIVALUE yes\nMULTISEP "|"\n}'), [], []),
    ],
)
def test_features_must_be_declared_as_a_set(tmp_path, dialect, declared, faults, warnings):
    case = Case("features", b"\tN", b"\tCase=Nom|Number=Sing", None, None, declared=declared)
    validation = validate(*case.write(tmp_path, dialect))
    assert (found(validation.faults), found(validation.warnings)) == (faults, warnings)


@pytest.mark.parametrize(
    ("dialect", "declared"), [("sketch", ("STRUCTURE s {", "STRUCTURE s {\nNESTED yes")), ("cwb", ("s:0", "s:1"))]
)
def test_declared_nesting_is_sound(tmp_path, dialect, declared):
    _, case = CASES_BY_DIALECT[f"{dialect}: nesting"]
    assert validate(*case._replace(declared=declared).write(tmp_path, dialect)).faults == []


def test_cwb_can_discard_undeclared_tags(tmp_path):
    _, case = CASES_BY_DIALECT["cwb: undeclared tag"]
    validation = validate(*case._replace(declared=("-xsB", "-xsB9")).write(tmp_path, "cwb"))
    assert (validation.faults, validation.tokens) == ([], 6)


def test_manatee_keeps_an_empty_structure_unless_another_opens_there(tmp_path):
    vertical = b"<doc>\na\n<note>\n</note>\nb\n</doc>\n"
    assert validate(write(tmp_path / "a.vert", vertical)).faults == []
    assert found(validate(write(tmp_path / "a.vrt", vertical)).faults) == [("empty_structure", 3)]


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        (b"", b"", []),
        (b"Hot\thot-a\tA", b"Hot\thot-a", [("column_count", 3)]),
        (b' title="End"', b"", [("missing_attribute", 14)]),
        (b"<g/>", b"<size/>", [("name", 8)]),
        (b"tea\t", b"<s>\t", [("lost_token", 4)]),
    ],
)
def test_without_a_registry_the_file_must_agree_with_itself(tmp_path, old, new, faults):
    assert found(validate(write(tmp_path / "a.vrt", VERTICAL.replace(old, new, 1))).faults) == faults


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_compressed_files_whole_and_truncated(tmp_path, suffix, module):
    data = module.compress(VERTICAL)
    whole = validate(write(tmp_path / f"a.vert.{suffix}", data))
    assert (whole.faults, whole.tokens) == ([], 6)
    assert ("unreadable", 0) in found(validate(write(tmp_path / f"b.vert.{suffix}", data[:-6])).faults)


@pytest.mark.parametrize("data", [VERTICAL, gzip.compress(VERTICAL)], ids=["plain", "gzip"])
def test_standard_input(data):
    code = "from classla_web import validate; print(validate('-', dialect='cwb').tokens)"
    assert subprocess.check_output([sys.executable, "-c", code], input=data).strip() == b"6"


def test_line_numbers_and_counts_hold_across_a_large_file(tmp_path):
    validation = validate(write(tmp_path / "a.vert", VERTICAL * 8000 + b"a\tb\n" * 500 + b"</s>"))
    assert (validation.tokens, validation.texts) == (48_500, 16_000)
    assert validation.fault_counts == {"column_count": 500, "unopened_structure": 1}
    kept = [("column_count", 144_001 + index) for index in range(20)]
    assert found(validation.faults) == [*kept, ("unopened_structure", 144_501)]


@given(st.integers(0, 11), st.sampled_from(["a\n</s>\n", "<s>\na\n", "<s>\n</s>\n", "<s>\na\n</s>\n"]))
def test_one_faulty_region_among_sound_ones_is_found(tmp_path_factory, place, odd):
    sound = "<s>\na\n</s>\n"
    path = write(tmp_path_factory.getbasetemp() / "a.vrt", (sound * place + odd + sound * (11 - place)).encode())
    kind, offset = {"a\n</s>\n": ("unopened", 2), "<s>\na\n": ("unclosed", 1)}.get(odd, ("empty", 1))
    assert found(validate(path).faults) == [(f"{kind}_structure", 3 * place + offset)] * (odd != sound)


def test_an_endless_line_is_cut_and_the_rest_is_still_read(tmp_path):
    validation = validate(write(tmp_path / "a.vert", b"a\n" + b"x" * 6_000_000 + b"\n</s>\n"))
    assert found(validation.faults) == [("long_line", 2), ("long_value", 2), ("unopened_structure", 3)]


def test_a_file_without_tokens_fails(tmp_path):
    assert found(validate(write(tmp_path / "a.vert", b"")).faults) == [("no_tokens", 0)]


def test_the_declared_encoding_counts(tmp_path):
    registry = write(tmp_path / "demo", b'PATH "./index"\nENCODING "iso8859-2"\nATTRIBUTE word\n')
    assert validate(write(tmp_path / "a.vert", "čaj\n".encode("iso8859-2")), registry).faults == []
    assert found(validate(write(tmp_path / "a.vert", "čaj\n".encode()), registry).faults) == [("encoding", 0)]


@pytest.mark.parametrize(
    ("dialect", "module", "limit"),
    [("sketch", sketch_registry, "MAX_TOKENS_OF_DEFAULT_TYPE"), ("cwb", cwb_registry, "MAX_INT32")],
)
def test_more_tokens_than_the_engine_holds(tmp_path, monkeypatch, dialect, module, limit):
    monkeypatch.setattr(module, limit, 5)
    _, case = CASES_BY_DIALECT[f"{dialect}: unchanged"]
    assert found(validate(*case.write(tmp_path, dialect)).faults) == [("corpus_size", 0)]


def test_unusable_arguments(tmp_path):
    vertical, registry = CASES_BY_DIALECT["sketch: unchanged"][1].write(tmp_path, "sketch")
    for arguments, message in [
        ((tmp_path / "absent.vert",), "no such file"),
        ((vertical,), "neither .vert nor .vrt"),
        ((vertical, None, "tei"), "sketch, cwb"),
        ((vertical, tmp_path / "absent"), "readable registry"),
        ((vertical, registry, "cwb"), "another dialect"),
        ((tmp_path,), "no manifest.json"),
        ((tmp_path, registry), "its own registries"),
    ]:
        with pytest.raises(ClasslaWebError, match=message):
            validate(*arguments)


def damaged(data):
    """The data with a few stretches replaced by odd bytes."""
    odd = st.binary(max_size=4) | st.sampled_from([bytes([byte]) for byte in b"<>/\"'\\\t\n\r {}=&\0\xff"])
    edits = st.lists(st.tuples(st.integers(0, len(data)), st.integers(0, 30), odd), max_size=5)

    def apply(edits):
        result = data
        for start, length, new in edits:
            result = result[:start] + new + result[start + length :]
        return result

    return edits.map(apply)


@settings(max_examples=150)
@given(damaged(VERTICAL) | st.binary(), st.one_of([damaged(text.encode()) for text in DECLARATIONS.values()]))
def test_any_bytes_get_a_verdict(tmp_path, data, declaration):
    vertical = write(tmp_path / "demo", data)
    for arguments in ((write(tmp_path / "registry", declaration),), (None, "sketch"), (None, "cwb")):
        validation = validate(vertical, *arguments)
        assert validation.ok == (validation.fault_counts.total() == 0)
        assert all(str(fault).isprintable() for fault in validation.faults)


@given(st.lists(st.sampled_from([b"a", "я".encode(), "„".encode(), *(bytes([byte]) for byte in ODD_BYTES)])))
def test_exactly_the_invalid_utf8_is_found(tmp_path, parts):
    line = b"".join(parts)
    is_valid = line.decode(errors="ignore").encode() == line
    validation = validate(write(tmp_path / "a.vert", line + b"\nb\n"))
    assert found(validation.faults) == ([] if is_valid else [("encoding", 1)])
