"""The lines of takedowns.txt. The file only grows, and passes to every corpus that is made from this one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from classla_web.corpus.manifest import TAKEDOWNS
from classla_web.text.address import without_secrets

_HEADING = "# Taken down. `classla-web build --blocklist` reads this file."


def lines_in(folders: Iterable[Path]) -> list[str]:
    """Of the lists of these folders together."""
    lines: list[str] = []
    for file in (file for folder in folders for file in folder.glob(TAKEDOWNS)):
        own = without_secrets(file.read_text("utf-8-sig", "surrogateescape")).rstrip().splitlines()
        lines = extended_list(lines, own) if lines else own
    return lines


def extended_list(lines: Sequence[str], more: Iterable[str], comment: str = "") -> list[str]:
    """With those of `more` that it lacks."""
    known = {"", *lines}
    new = [line for line in dict.fromkeys(more) if line not in known]
    return [*(lines or [_HEADING]), "", *[f"# {comment}"] * bool(comment), *new] if new else list(lines)


def write_list(folder: Path, lines: Sequence[str]) -> None:
    (folder / TAKEDOWNS).write_text("\n".join([*lines, ""]), "utf-8", "surrogateescape")
