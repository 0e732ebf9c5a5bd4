"""The pinned models, and which of them are here."""

from typing import NamedTuple

from classla_web.models.choice import store_folder
from classla_web.models.lock import BUNDLED, official_pins, pinned_models


class ListedModel(NamedTuple):
    model_set: str
    name: str
    state: str  # bundled, fetched or missing
    licence: str
    source: str


def list_models() -> list[ListedModel]:
    """A model is listed by whether it is there. Its checksum is compared when it is used."""
    sets = (("compact", pinned_models(), BUNDLED, "bundled"), ("official", official_pins(), store_folder(), "fetched"))
    return [
        ListedModel(model_set, name, state if (folder / name).exists() else "missing", pin["licence"], pin["source"])
        for model_set, pins, folder, state in sets
        for name, pin in pins.items()
    ]
