"""The formats of a subset, and the file names that stand for them."""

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
WITH_TOKENS = ("anno", "conllu", "sketch", "cwb")
WITH_ROWS = ("anno", "jsonl", "parquet")
UNPACKERS = {".gz": "gzip -dc", ".xz": "xz -dc", ".bz2": "bzip2 -dc", ".zst": "zstd -dcf", "": "cat"}


class FileName(NamedTuple):
    stem: str
    suffix: str
    compression: str
    format: str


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
        raise SettingsError(f"{problem}. Give --format or a suffix: {choices}.")
    if format_name == "parquet" and (compression or name == "-"):
        raise SettingsError("Parquet is compressed inside, and needs a file. Give a name that ends in .parquet.")
    cut = len(bare) - len(suffix)
    return FileName(bare[:cut], name[cut:], compression, format_name)
