"""`manifest.json` says what a corpus was built from and holds. It is written last: it marks the corpus whole."""

import json
from pathlib import Path
from typing import Any

from classla_web.errors import ClasslaWebError
from classla_web.settings import FORMAT_NAMES

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
UNFINISHED = ".unfinished"  # the folder in which a build gathers its files
DECIDED_TAKEDOWN = ".takedown"  # holds the new files of a take-down until all are in place
REJECTED, REJECTED_SUFFIX = "rejected", ".jsonl.gz"
CATALOGUE, CATALOGUE_SUFFIX = "catalogue", ".jsonl.gz"
REPORT, REPORT_DATA, TAKEDOWNS = "report.html", "report.json", "takedowns.txt"
# What a new build replaces. The list of take-downs outlives it.
CORPUS_PARTS = (REJECTED, CATALOGUE, *FORMAT_NAMES, REPORT, REPORT_DATA)


def shard_path(corpus: Path, part: str, number: int, suffix: str) -> Path:
    return corpus / part / f"{number:05d}{suffix}"


def refuse_if_half_taken_down(folder: Path) -> None:
    if (folder / DECIDED_TAKEDOWN).exists():
        raise ClasslaWebError(f"{folder}: a take-down is unfinished. Run `classla-web takedown` again.")


def read_manifest(folder: Path) -> dict[str, Any]:
    refuse_if_half_taken_down(folder)
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / UNFINISHED).exists():
            raise ClasslaWebError(f"{folder}: the corpus is unfinished. Run its build again.")
        raise ClasslaWebError(f"{folder}: no {MANIFEST} here. Name a folder that `classla-web build` wrote.")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = int(manifest["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise ClasslaWebError(f"{path}: damaged ({error}). Restore it or build the corpus again.") from error
    if version > FORMAT_VERSION:
        raise ClasslaWebError(f"{path}: format version {version} is newer than this tool. Upgrade classla-web.")
    return manifest
