"""`models.lock` pins every model file: its source, revision, checksum and licence."""

import hashlib
import json
from functools import cache
from pathlib import Path

from classla_web.errors import ClasslaWebError

LOCK_FILE = Path(__file__).with_name("models.lock")
BUNDLED = Path(__file__).with_name("bundled")


@cache
def pinned_models() -> dict[str, dict[str, str]]:
    """The pins of the bundled files, by file name."""
    pins: dict[str, dict[str, str]] = json.loads(LOCK_FILE.read_text(encoding="utf-8"))["compact"]
    return pins


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def bundled_file(name: str) -> Path:
    """The path of a bundled model file, once it is known to be the pinned one."""
    path = BUNDLED / name
    if not path.is_file() or checksum(path) != pinned_models()[name]["sha256"]:
        raise ClasslaWebError(f"{path} is missing or differs from models.lock. Reinstall classla-web.")
    return path
