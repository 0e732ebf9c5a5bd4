import json

import pytest
from crawls import EXAMPLE, run, saved

import classla_web

RECIPE = list(classla_web.read_documents(EXAMPLE))[1][0].text


def labelled(content, *options):
    return [
        json.loads(line) for line in run("classify", "-", "--lang", "bg", *options, stdin=content).stdout.splitlines()
    ]


def test_rows_come_back_with_their_labels():
    given = {"id": 7, "text": RECIPE, "nested": {"half": "\ud83d"}}
    (row,) = labelled(f"\ufeff{json.dumps(given)}\r\n\r\n")
    assert row == given | classla_web.classify_texts([RECIPE], "bg")[0]
    assert row["genre"] == "Instruction"


def test_mix_can_be_turned_off():
    assert labelled('{"text": ""}')[0]["genre"] == "Mix"
    assert labelled('{"text": ""}', "--no-mix")[0]["genre"] != "Mix"


@pytest.mark.parametrize(
    ("line", "problem"), [("{", "not JSON"), ("[]", "not a JSON object"), ('{"text": 1}', 'no string in "text"')]
)
def test_a_bad_row_is_named(tmp_path, line, problem):
    result = run("classify", saved(tmp_path / "rows.jsonl", '{"text": "a"}\n' + line), "--lang", "bg")
    assert result.exit_code == 1
    assert "rows.jsonl:2: " in result.stderr
    assert problem in result.stderr
