"""`models.lock` pins the model files that are in no pack: their source, revision, checksum and licence."""

import json
import os
from functools import cache
from pathlib import Path

from classla_web.errors import ClasslaWebError
from classla_web.packs import Pin as Pin
from classla_web.packs import checksum as checksum

LOCK_FILE = Path(__file__).with_name("models.lock")
BUNDLED = Path(__file__).with_name("bundled")


@cache
def pinned_models() -> dict[str, dict[str, str]]:
    """The pins of the bundled files that serve all languages, by file name."""
    pins: dict[str, dict[str, str]] = json.loads(LOCK_FILE.read_text(encoding="utf-8"))["compact"]
    return pins


def official_pins() -> dict[str, Pin]:
    """The pins of the models that are fetched. Those in the file that CLASSLA_WEB_LOCK names come first."""
    pins: dict[str, Pin] = json.loads(LOCK_FILE.read_text(encoding="utf-8"))["official"]
    if own := os.environ.get("CLASSLA_WEB_LOCK"):
        try:
            for name, changes in json.loads(Path(own).read_text(encoding="utf-8"))["official"].items():
                pins[name] |= changes
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ClasslaWebError(
                f"CLASSLA_WEB_LOCK names {own}, which cannot be used ({error!r}). "
                f"Give it the layout and the model names of {LOCK_FILE}."
            ) from error
    return pins


def bundled_file(name: str) -> Path:
    """The path of a bundled model file, once it is known to be the pinned one."""
    path = BUNDLED / name
    if not path.is_file() or checksum(path) != pinned_models()[name]["sha256"]:
        raise ClasslaWebError(f"{path} is missing or differs from models.lock. Reinstall classla-web.")
    return path
