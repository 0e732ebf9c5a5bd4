import pytest
from vertical_cases import CWB_SCRIPT, SKETCH_REGISTRY, VERTICAL

from classla_web import validate

CWB_REGISTRY = """\
NAME ""
ID demo
HOME "/corpora/a demo"
##:: charset  = "utf8" # of the data
ATTRIBUTE word
ATTRIBUTE lempos
ATTRIBUTE tag
STRUCTURE text
STRUCTURE text_id      # [annotations]
STRUCTURE text_title   # [annotations]
STRUCTURE s
STRUCTURE s_id
"""


def check(folder, text, old="", new="", name="demo", vertical=VERTICAL):
    assert old in text
    (folder / "registry").mkdir(exist_ok=True)
    (folder / "registry" / name).write_text(text.replace(old, new, 1))
    (folder / "demo.vert").write_bytes(vertical)
    return validate(folder / "demo.vert", folder / "registry" / name)


def found(findings):
    return [(finding.file.name, finding.line, finding.kind) for finding in findings]


@pytest.mark.parametrize(
    ("old", "new", "line", "kind", "words"),
    [
        ('"UTF-8"', "UTF-8", 2, "registry_syntax", "ENCODING UTF-8"),
        ("ATTRIBUTE tag", "ATTRIBUTE UPOS", 6, "registry_syntax", "UPOS"),
        ("", 'INFO "a \\"b\\""\n', 1, "registry_syntax", "INFO"),
        ("STRUCTURE g", "STRUCTURE g { DISPLAYTAG 0 }", 21, "registry_syntax", "DISPLAYTAG"),
        ("STRUCTURE g", "STRUCTURE g {", 21, "registry_syntax", "never closed"),
        ("STRUCTURE g", "STRUCTURE g\n}", 22, "registry_syntax", "closes no block"),
        ("", "SUBCORPATTR text.id\n", 1, "misspelt_key", "SUBCORPATTRS"),
        ('PATH "./index/"\n', "", 0, "registry_setting", "PATH"),
        ('ENCODING "UTF-8"\n', "", 0, "registry_setting", "ENCODING"),
        ("DOCSTRUCTURE text\n", "", 0, "registry_setting", "DOCSTRUCTURE"),
        ("ATTRIBUTE word\nATTRIBUTE lempos\nATTRIBUTE tag\n", "", 0, "registry_setting", "no ATTRIBUTE"),
        ("ATTRIBUTE tag", "ATTRIBUTE word", 6, "registry_setting", "twice"),
        ("FROMATTR lempos", "FROMATTR lem", 12, "registry_setting", "FROMATTR"),
        ("    DYNLIB internal\n", "", 8, "registry_setting", "DYNLIB"),
        ("striplastn", "lowercase", 8, "registry_setting", "utf8lowercase"),
        ("ATTRIBUTE tag", 'ATTRIBUTE tag {\nMULTIVALUE y\nMULTISEP "||"\n}', 8, "registry_setting", "MULTISEP"),
        ("", 'WPOSLIST ",noun,N.*,verb"\n', 1, "registry_setting", "WPOSLIST"),
        ("", 'LPOSLIST "noun,-n"\n', 1, "registry_setting", "LPOSLIST"),
        ("", 'SUBCORPATTRS "text.id,text.title|p.lang"\n', 1, "registry_setting", "p.lang"),
        ("", 'SUBCDEF "./absent.txt"\n', 1, "registry_setting", "absent.txt"),
        ("ATTRIBUTE tag", "ATTRIBUTE pos-tag", 6, "name", "pos-tag"),
        ("./index/", "..", 1, "dangerous_path", "demo.vert"),
        ("./index/", "./", 1, "dangerous_path", "registry"),
        ("DOCSTRUCTURE", 'VERTICAL "./index/a.vert"\nDOCSTRUCTURE', 1, "dangerous_path", "a.vert"),
    ],
)
def test_sketch_registry_fault(tmp_path, old, new, line, kind, words):
    faults = check(tmp_path, SKETCH_REGISTRY, old, new).faults
    assert any(found([fault]) == [("demo", line, kind)] and words in fault.problem for fault in faults), faults


def test_sketch_registry_with_comments_and_unusual_but_legal_values(tmp_path):
    more = """# a comment\nINFO 'a "b" # c'  # another\r\nNAME demo-1.0\nWPOSLIST "|noun|N.*"\n"""
    validation = check(tmp_path, more + SKETCH_REGISTRY, "ATTRIBUTE tag", 'ATTRIBUTE "UPOS"')
    assert validation.faults + validation.warnings == []


def test_unknown_keys_and_locales_only_warn(tmp_path):
    validation = check(tmp_path, 'COLOUR red\nDEFAULTLOCALE "xx_XX.UTF-8"\n' + SKETCH_REGISTRY)
    assert validation.ok
    assert found(validation.warnings) == [("demo", 1, "unknown_key"), ("demo", 2, "locale")]


def test_a_vertical_command_is_never_run(tmp_path):
    assert check(tmp_path, f'VERTICAL "| touch {tmp_path}/ran"\n' + SKETCH_REGISTRY).ok
    assert not (tmp_path / "ran").exists()


def test_subcorpus_definitions(tmp_path):
    (tmp_path / "sub.txt").write_text(
        '*FREQLISTATTRS word\n=fine\n  text\n  title="genre=x" | id!="1"\n=first\n-CQL-\n[#0-9]\n'
        '=short\ntext\n=structure\ndoc\nid="1"\n=attribute\ntext\ngenre="News"\n'
    )
    faults = check(tmp_path, 'SUBCDEF "../sub.txt"\n' + SKETCH_REGISTRY).faults
    assert found(faults) == [("sub.txt", line, "subcorpus") for line in (8, 10, 13)]


def test_cwb_registry_alone_assumes_the_usual_flags(tmp_path):
    validation = check(tmp_path, CWB_REGISTRY)
    assert (validation.faults, validation.tokens) == ([], 6)


def test_cwb_registry_declares_nesting_by_numbered_copies(tmp_path):
    nested = VERTICAL.replace(b"tea\ttea-n\tN", b'<s id="in">\ntea\ttea-n\tN\n</s>')
    assert check(tmp_path, CWB_REGISTRY + "STRUCTURE s1\nSTRUCTURE s_id1\n", vertical=nested).faults == []
    assert ("demo.vert", 2, "unclosed_structure") in found(check(tmp_path, CWB_REGISTRY, vertical=nested).faults)


@pytest.mark.parametrize(
    ("text", "old", "new", "fault"),
    [
        (CWB_REGISTRY, '"/corpora/a demo"', "/corpora/a demo", ("demo", 3, "registry_syntax")),
        (CWB_REGISTRY, "ID demo\n", "", ("demo", 0, "registry_setting")),
        (CWB_REGISTRY, "##::", "#", ("demo", 0, "registry_setting")),
        (CWB_REGISTRY, "ATTRIBUTE word", "ATTRIBUTE form", ("demo", 0, "registry_setting")),
        (CWB_REGISTRY, "ATTRIBUTE tag", "ATTRIBUTE word", ("demo", 0, "registry_setting")),
        *(
            (CWB_REGISTRY, "ATTRIBUTE tag", f"ATTRIBUTE {name}", ("demo", 7, "name"))
            for name in ("ID", "size", "a.b", "2nd")
        ),
        (CWB_REGISTRY, "ATTRIBUTE tag\n", "", ("demo.vert", 3, "column_count")),
        (CWB_REGISTRY, "STRUCTURE s_id\n", "", ("demo.vert", 2, "undeclared_attribute")),
        (CWB_REGISTRY, "STRUCTURE s\n", "", ("demo.vert", 2, "undeclared_structure")),
        (CWB_SCRIPT, "-c utf8 ", "", ("demo", 2, "registry_setting")),
        (CWB_SCRIPT, "-xsB", "-xsBZ", ("demo", 2, "registry_setting")),
        (CWB_SCRIPT, "-P tag", "-P cat", ("demo", 2, "name")),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) and value else None,
)
def test_cwb_declaration_fault(tmp_path, text, old, new, fault):
    assert fault in found(check(tmp_path, text, old, new).faults)


def test_cwb_registry_needs_a_lowercase_name(tmp_path):
    assert found(check(tmp_path, CWB_REGISTRY, name="Demo").faults) == [("Demo", 0, "registry_setting")]


def test_the_script_beside_a_cwb_registry_must_agree_with_it(tmp_path):
    (tmp_path / "encode.sh").write_text(CWB_SCRIPT)
    assert check(tmp_path, CWB_REGISTRY).faults == []
    assert found(check(tmp_path, CWB_REGISTRY, "STRUCTURE s_id\n").faults) == [("demo", 0, "script_mismatch")]
