"""The fingerprints that a corpus keeps of each shard's texts, so that a later crawl is compared without reading them.

They hold no text. A file that is missing, damaged or outdated is made again from the shard.
"""

import zipfile
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.io.drafts import shard_path

FINGERPRINTS = "fingerprints"
# Columns with a row per text. One that has many values per text goes with a column of their counts.
Table = dict[str, NDArray[Any]]
_COUNTS = {"ids": "id_lengths", "pairs": "pair_counts", "grams": "gram_counts"}
_METHOD = "method"


def fingerprint_file(corpus: Path, number: int) -> Path:
    return shard_path(corpus, FINGERPRINTS, number, ".npz")


def id_columns(ids: Iterable[str]) -> Table:
    encoded = [each.encode() for each in ids]
    return {
        "ids": np.frombuffer(b"".join(encoded), np.uint8),
        "id_lengths": np.array(list(map(len, encoded)), np.uint32),
    }


def ids_in(table: Mapping[str, NDArray[Any]]) -> list[str]:
    joined, edges = table["ids"].tobytes(), [0, *np.cumsum(table["id_lengths"]).tolist()]
    return [joined[start:end].decode() for start, end in pairwise(edges)]


def rows_of(table: Mapping[str, NDArray[Any]], wanted: NDArray[np.bool_]) -> Table:
    return {
        name: column[np.repeat(wanted, table[_COUNTS[name]]) if name in _COUNTS else wanted]
        for name, column in table.items()
    }


def save(path: Path, table: Table, method: int) -> None:
    """`method` changes with the way in which fingerprints are taken."""
    path.parent.mkdir(exist_ok=True)
    np.savez(path, **table, **{_METHOD: np.array(method, np.uint32)})  # type: ignore[arg-type]


def load(path: Path) -> tuple[Table, int | None]:
    try:
        with np.load(path) as file:
            table = dict(file)
        return table, int(table.pop(_METHOD))
    except (FileNotFoundError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return {}, None


def keep_only(corpus: Path, number: int, ids: Collection[str], draft: Path) -> None:
    """Drafts a shard's fingerprints without those of any other text or document."""
    if (path := fingerprint_file(corpus, number)).exists():
        table, method = load(path)
        kept = rows_of(table, np.array([each in ids for each in ids_in(table)], np.bool_)) if table else {}
        save(fingerprint_file(draft, number), kept, method or 0)
