"""The formats of a subset, and the file names that stand for them."""

import re
from collections.abc import Collection
from typing import NamedTuple

from classla_web.errors import SettingsError

# The longer suffix comes first.
SUFFIXES = {
    "anno": (".anno.jsonl",),
    "jsonl": (".jsonl", ".ndjson"),
    "conllu": (".conllu",),
    "parquet": (".parquet",),
    "text": (".txt",),
    "sketch": (".vert",),
    "cwb": (".vrt",),
}
CORPUS = "corpus"  # the format that is a folder
WITH_TOKENS = ("anno", "conllu", "sketch", "cwb")
WITH_ROWS = ("anno", "jsonl", "parquet")
UNPACKERS = {".gz": "gzip -dc", ".xz": "xz -dc", ".bz2": "bzip2 -dc", ".zst": "zstd -dcf", "": "cat"}
_MOST_GROUPS = 200


class FileName(NamedTuple):
    stem: str
    suffix: str
    compression: str
    format: str


def group_name(value: str) -> str:
    """Names the file or folder of the texts that have this value in the attribute that an export is split by."""
    return re.sub(r"\W", "_", value.lower())[:60] or "none"


def check_groups(groups: Collection[str]) -> None:
    if len(groups) > _MOST_GROUPS:
        raise SettingsError(f"The attribute of --split-by has over {_MOST_GROUPS} values. Choose some with --where.")


def parse_name(name: str, chosen_format: str | None) -> FileName:
    compression = next(suffix for suffix in UNPACKERS if name.lower().endswith(suffix))
    bare = name[: len(name) - len(compression)]
    known = (
        (key, suffix) for key, suffixes in SUFFIXES.items() for suffix in suffixes if bare.lower().endswith(suffix)
    )
    shown_format, suffix = next(known, ("jsonl" if name == "-" else "", ""))
    format_name = (chosen_format or shown_format).lower()
    if format_name not in SUFFIXES:
        choices = ", ".join(f"{key} ({suffixes[0]})" for key, suffixes in SUFFIXES.items())
        problem = f"Unknown format {chosen_format!r}" if chosen_format else f"{name}: the suffix names no format"
        raise SettingsError(f"{problem}. Give --format or a suffix: {choices}, or {CORPUS} (a folder).")
    if format_name == "parquet" and (compression or name == "-"):
        raise SettingsError("Parquet is compressed inside, and needs a file. Give a name that ends in .parquet.")
    cut = len(bare) - len(suffix)
    return FileName(bare[:cut], name[cut:], compression, format_name)
