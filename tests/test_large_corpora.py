"""The engines' size limits. Scripts that record their arguments and input stand in for CWB's programs."""

import os
import subprocess

import pytest
from crawls import saved, unpacked
from format_samples import CATS, SOFIA, write_corpus

from classla_web import export, validate
from classla_web.validate import cwb_registry, sketch_registry

ENCODER = """#!/usr/bin/env bash
while (($#)); do case $1 in -d) data=$2;; -R) registry=$2;; esac; shift; done
cat > "$data/input"
echo "$data" > "$registry"
[[ $registry != "$FAILING" ]]
"""


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "my corpus", [[CATS, SOFIA], [], [SOFIA, CATS, SOFIA]])  # 5 and 2 tokens


def encode(folder, tmp_path, **variables):
    """The exit code, and the input of each corpus by its name."""
    for name, script in {"cwb-encode": ENCODER, "cwb-makeall": '#!/bin/sh\necho "$3"\n'}.items():
        saved(tmp_path / "bin" / name, script).chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}", **variables}
    done = subprocess.run(["bash", folder / "encode.sh"], env=environment, capture_output=True, text=True)
    homes = {name: (folder / "registry" / name.lower()).read_text().strip() for name in done.stdout.split()}
    return done.returncode, {name: (folder / home / "input").read_text() for name, home in homes.items()}


def test_past_its_limit_cwb_gets_several_corpora_of_whole_texts(corpus, tmp_path):
    code, parts = encode(corpus / "cwb", tmp_path, CWB_MAX_TOKENS="6")
    texts = {name: vertical.count("<text ") for name, vertical in parts.items()}
    assert (code, texts) == (0, {"WEB_BG": 2, "WEB_BG_PART2": 2, "WEB_BG_PART3": 1})
    assert "".join(parts.values()) == unpacked(corpus, "cwb")
    assert all(vertical.endswith("</text>\n") for vertical in parts.values())

    assert encode(corpus / "cwb", tmp_path) == (0, {"WEB_BG": unpacked(corpus, "cwb")})
    assert [path.name for path in (corpus / "cwb/registry").iterdir()] == ["web_bg"]


@pytest.mark.parametrize("failing", ["web_bg", "web_bg_part3"])
def test_a_failing_encoder_fails_the_script(corpus, tmp_path, failing):
    code, parts = encode(corpus / "cwb", tmp_path, CWB_MAX_TOKENS="6", FAILING=f"registry/{failing}")
    assert code != 0 and failing.upper() not in parts


def test_an_exported_vertical_is_split_too(corpus, tmp_path):
    export(saved(tmp_path / "all", unpacked(corpus, "cwb")), tmp_path / "my $set.vrt.gz")
    code, parts = encode(tmp_path / "my $set.cwb", tmp_path, CWB_MAX_TOKENS="9")
    assert (code, list(parts)) == (0, ["MY_SET", "MY_SET_PART2"])
    assert "".join(parts.values()) == unpacked(corpus, "cwb")


def test_validate_knows_which_declarations_have_no_limit(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(cwb_registry, "MAX_INT32", 3)
    monkeypatch.setattr(sketch_registry, "MAX_INT32", 3)
    monkeypatch.setattr(sketch_registry, "MAX_TOKENS_OF_DEFAULT_TYPE", 3)
    assert validate(corpus).faults == []
    script, registry = corpus / "cwb/encode.sh", corpus / "sketch/registry/web_bg"
    script.write_text(script.read_text().partition("# One CWB corpus")[0])
    registry.write_text(registry.read_text().replace('TYPE "FD_FGD"', ""))
    assert [fault.kind for fault in validate(corpus).faults] == ["corpus_size"] * 2
