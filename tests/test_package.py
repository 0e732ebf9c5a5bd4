"""The wheel says truly what it holds."""

import json
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BUNDLED = ("classla_web/store/bundled/", "classla_web/packs/")
OTHER_TERMS = {"Apache-2.0", "Unicode-DFS-2015"}  # of the code, and of the emoji table


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as opened:
        yield opened


def terms_of_bundled_files(wheel):
    pins = json.loads(wheel.read("classla_web/store/models.lock"))["compact"]
    for name in wheel.namelist():
        if name.endswith("/pack.json"):
            pins |= json.loads(wheel.read(name))["pins"]
    paths = [Path(name) for name in wheel.namelist() if name.startswith(BUNDLED)]
    names = [path.name for path in paths if path.suffix not in (".md", ".py") and path.name != "pack.json"]
    return {name: set(pins[name]["licence"].split(" AND ")) for name in names}


def test_it_declares_the_terms_of_every_file_and_holds_their_texts(wheel):
    (path,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    metadata = message_from_bytes(wheel.read(path))
    declared = set(metadata["License-Expression"].split(" AND "))
    assert declared == OTHER_TERMS.union(*terms_of_bundled_files(wheel).values())
    texts = {f"LICENSES/{name}.txt" for name in declared - {"Apache-2.0"}} | {"LICENSE"}
    assert set(metadata.get_all("License-File")) == texts
    assert all(len(wheel.read(path.replace("METADATA", f"licenses/{name}"))) > 2000 for name in texts)


def test_it_holds_every_file_that_the_package_reads(wheel):
    files = (path for path in (ROOT / "classla_web").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT).as_posix() for path in files} <= set(wheel.namelist())


def test_no_file_mixes_the_two_gpls(wheel):
    mixed = {"GPL-2.0-only", "GPL-3.0-only"}
    assert [name for name, terms in terms_of_bundled_files(wheel).items() if mixed <= terms] == []
