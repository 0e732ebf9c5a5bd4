"""Compiles lemma and paradigm tables into the files that `Lexicon` reads."""

import gzip
import json
import lzma
from collections import defaultdict
from collections.abc import Collection, Iterator
from os.path import commonprefix
from pathlib import Path

from classla_web.errors import ClasslaWebError
from classla_web.train.recipes import PackRecipe


def compile_lexicon(folder: Path, recipe: PackRecipe, target: Path) -> None:
    paradigms: dict[tuple[str, str], int] = {}
    tags: dict[tuple[str, str, int], set[str]] = defaultdict(set)
    files: dict[str, dict[str, object]] = {}
    for file, names in recipe.lexicons.items():
        classes: dict[tuple[int, int, str], set[str]] = defaultdict(set)
        for name in names:
            for paradigm, prefix, suffix, xpos in _rows(folder / f"{name}.paradigms.tsv.xz"):
                tags[prefix, suffix.lower(), paradigms.setdefault((name, paradigm), len(paradigms))].add(xpos)
            for lemma, stem, paradigm in _rows(folder / f"{name}.lemmas.tsv.xz"):
                lemma, stem = lemma.lower(), stem.lower()
                shared = len(commonprefix([lemma, stem]))
                if " " not in stem:
                    classes[paradigms[name, paradigm], len(stem) - shared, lemma[shared:]].add(stem)
        files[file] = {"classes": [(*key, " ".join(sorted(stems))) for key, stems in sorted(classes.items())]}

    prefixes = sorted({prefix for prefix, _, _ in tags})
    affixes: dict[tuple[int, str], int] = {}
    cells: dict[tuple[str, ...], int] = {}
    rows = [
        (
            paradigm,
            affixes.setdefault((prefixes.index(prefix), suffix), len(affixes)),
            cells.setdefault(tuple(sorted(cell)), len(cells)),
        )
        for (prefix, suffix, paradigm), cell in sorted(tags.items())
    ]
    next(iter(files.values())).update(
        cells=list(cells), prefixes=prefixes, affixes=list(affixes), paradigms=list(zip(*rows, strict=True))
    )
    for file, stored in files.items():
        content = json.dumps(stored, ensure_ascii=False, separators=(",", ":")).encode()
        (target / file).write_bytes(gzip.compress(content, mtime=0))


def inflections(folder: Path, recipe: PackRecipe, lemmas: Collection[str]) -> dict[str, dict[str, list[str]]]:
    """lemma -> XPOS -> forms"""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in (name for names in recipe.lexicons.values() for name in names):
        affixes = defaultdict(list)
        for paradigm, *cell in _rows(folder / f"{name}.paradigms.tsv.xz"):
            affixes[paradigm].append(cell)
        for lemma, stem, paradigm in _rows(folder / f"{name}.lemmas.tsv.xz"):
            for prefix, suffix, xpos in affixes[paradigm] if lemma in lemmas else ():
                found[lemma][xpos].append(prefix + stem + suffix)
    return found


def _rows(path: Path) -> Iterator[list[str]]:
    if not path.is_file():
        raise ClasslaWebError(f"{path}: the recipe needs this table. Give its data folder with --data.")
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            yield line.rstrip("\n").split("\t")
