"""Compiles lemma and paradigm tables into the file that `Lexicon` reads."""

import gzip
import json
import lzma
from collections import defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from pathlib import Path


def tag_parts(xpos: str) -> list[str]:
    """What a positional tag shares with others: its word class, and each value at its place."""
    return [f"{xpos[0]}*", *(f"{xpos[0]}{place}{value}" for place, value in enumerate(xpos[1:], 1))]


def compile_lexicon(folder: Path, names: Sequence[str], target: Path) -> None:
    paradigm_ids: dict[tuple[str, str], int] = {}
    tags: dict[tuple[str, str, int], set[str]] = defaultdict(set)
    stems: dict[str, dict[tuple[int, int, str], None]] = defaultdict(dict)
    for name in names:
        for paradigm, prefix, suffix, xpos in _rows(folder / f"{name}.paradigms.tsv.xz"):
            number = paradigm_ids.setdefault((name, paradigm), len(paradigm_ids))
            tags[prefix, suffix.lower(), number].add(xpos)
        for lemma, stem, paradigm in _rows(folder / f"{name}.lemmas.tsv.xz"):
            lemma, stem = lemma.lower(), stem.lower()
            shared = len(commonprefix([lemma, stem]))
            stems[stem][paradigm_ids[name, paradigm], len(stem) - shared, lemma[shared:]] = None

    hints = sorted({hint for cell in tags.values() for xpos in cell for hint in (xpos, *tag_parts(xpos))})
    bits = {hint: 1 << place for place, hint in enumerate(hints)}
    cells: dict[tuple[str, ...], int] = {}
    affixes: dict[str, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for (prefix, suffix, paradigm), cell in sorted(tags.items()):
        affixes[prefix][suffix].append((paradigm, cells.setdefault(tuple(sorted(cell)), len(cells))))
    groups: dict[tuple[tuple[int, int, str], ...], int] = {}
    stored = {
        "hints": hints,
        "cells": [
            (cell, hex(sum({bits[hint] for xpos in cell for hint in (xpos, *tag_parts(xpos))}))) for cell in cells
        ],
        "affixes": affixes,
        "stems": "\n".join(sorted(stems)),
        "stem_groups": [groups.setdefault(tuple(stems[stem]), len(groups)) for stem in sorted(stems)],
        "groups": list(groups),
    }
    target.write_bytes(gzip.compress(json.dumps(stored, ensure_ascii=False, separators=(",", ":")).encode(), mtime=0))


def _rows(path: Path) -> Iterator[list[str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            yield line.rstrip("\n").split("\t")
