import pytest
from click.testing import CliRunner
from toy_language import write_treebank

from classla_web.cli import main


@pytest.fixture(scope="session")
def treebanks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("treebanks")
    for seed, (split, count) in enumerate({"train": 300, "dev": 200, "test": 50}.items()):
        write_treebank(folder / f"qaa_toy-{split}.conllu", count, seed)
    (folder / "README.md").write_text("License: CC BY-SA 4.0\n")
    return folder


@pytest.fixture(scope="session")
def trained(treebanks, tmp_path_factory):
    """The pack's folder, and what the command printed."""
    pack = tmp_path_factory.mktemp("packs") / "qaa_toy"
    files = [treebanks / "qaa_toy-train.conllu", "--dev", treebanks / "qaa_toy-dev.conllu"]
    options = ["--lang", "qaa", "--name", "Toy", "-o", pack, "--epochs", 8, "--jobs", 1]
    result = CliRunner().invoke(main, ["train", *map(str, files + options)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return pack, result
