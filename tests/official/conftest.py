import pytest
import torch
from stand_ins.tiny import write_tiny_models


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of tiny stand-ins in the official formats."""
    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("models")
    write_tiny_models(folder)
    return folder


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    return tmp_path_factory.mktemp("prepared")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch, prepared):
    """An empty one, but for the prepared forms, which take seconds to make."""
    (folder := tmp_path / "store").mkdir()
    (folder / "prepared").symlink_to(prepared)
    monkeypatch.setenv("CLASSLA_WEB_MODELS", str(folder))
    return folder
