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


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSLA_WEB_MODELS", str(tmp_path / "store"))
    return tmp_path / "store"
