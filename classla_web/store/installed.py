"""The store holds fetched models under their names in models.lock, and the prepared form of every model in use."""

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from classla_web.errors import ClasslaWebError
from classla_web.packs import bundled_packs
from classla_web.store.lock import BUNDLED, Pin, checksum, official_pins, pinned_models

# In a fetched folder: its pin, and what arrived. No checksums are published for these models as a whole.
RECORD = "fetched.json"
_PREPARED = "prepared"
_PREPARED_LAYOUT = 1  # a new number has every model prepared again


class Model(NamedTuple):
    """A file or folder of weights outside the package."""

    name: str  # its path in the store
    path: Path
    is_own: bool = False  # the user named its folder, so nothing pins it
    prepared: Path = Path()  # named by its checksum, so known once it has been checked

    @property
    def kind(self) -> str:
        """classifier, stanza, or the processor of CLASSLA-Stanza that it is for."""
        if self.name.startswith("stanza/"):
            return "stanza"
        return self.path.parent.name if self.name.endswith(".pt") and not self.name.startswith("hub/") else "classifier"


class ListedModel(NamedTuple):
    model_set: str
    name: str
    state: str  # bundled, fetched or missing
    licence: str
    source: str


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "classla-web").expanduser().absolute()


def store_folder() -> Path:
    """Where `models fetch` keeps the models."""
    return Path(os.environ.get("CLASSLA_WEB_MODELS") or cache_folder()).expanduser().absolute()


def list_models() -> list[ListedModel]:
    """A model is listed by whether it is there. Its checksum is compared when it is used."""
    in_packs = {(pack.folder, name): pin for pack in bundled_packs().values() for name, pin in pack.pins.items()}
    sets = (
        ("compact", {(BUNDLED, name): pin for name, pin in pinned_models().items()} | in_packs, "bundled"),
        ("official", {(store_folder(), name): pin for name, pin in official_pins().items()}, "fetched"),
    )
    return [
        ListedModel(model_set, name, state if (folder / name).exists() else "missing", pin["licence"], pin["source"])
        for model_set, pins, state in sets
        for (folder, name), pin in pins.items()
    ]


def pin_of(model: Model) -> Pin:
    kind, _, rest = model.name.partition("/")
    if kind == "hub":
        return {"source": rest, "revision": "main", "licence": f"see https://huggingface.co/{rest}"}
    return official_pins()[kind if kind == "stanza" else model.name]


def content_checksum(path: Path) -> str:
    """Of a file; or of the names and checksums of a folder's files, other than hidden ones and its record."""
    if path.is_file():
        return checksum(path)
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    lines = [f"{checksum(path / name)}  {name}\n" for name in names if name != RECORD and name[0] != "."]
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()


def verified_pin(model: Model) -> Pin | None:
    """What the manifest says of the model; None if it is missing, or is not what was pinned."""
    try:
        if model.is_own:
            return {"source": model.path.name, "sha256": content_checksum(model.path)} if model.path.exists() else None
        pin = pin_of(model)
        if "md5" in pin:
            return pin if checksum(model.path, "md5") == pin["md5"] else None
        record = json.loads((model.path / RECORD).read_text(encoding="utf-8"))
        intact = record["pin"] == pin and record["found"]["sha256"] == content_checksum(model.path)
        return pin | record["found"] if intact else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError):
        return None
    except OSError as error:
        raise ClasslaWebError(f"{error.filename}: {error.strerror}. Make the model readable.") from error


def prepared_folder(model: Model, pin: Pin) -> Path:
    """In the store; or in the user's cache, if the store is read-only and lacks it."""
    digest = pin.get("md5") or pin["sha256"]
    name, store = f"{model.kind}-{digest[:32]}-{_PREPARED_LAYOUT}", store_folder()
    is_read_only = store.exists() and not os.access(store, os.W_OK)
    return (cache_folder() if is_read_only and not (store / _PREPARED / name).exists() else store) / _PREPARED / name
