"""MinHash signatures of texts and hashed 5-grams of paragraphs, with numbers, punctuation and links masked.

A corpus stores those of each shard, so that a later crawl is compared without reading its texts. They hold no text. A
file that is missing, damaged or outdated is made again from the shard.
"""

import re
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Document
from classla_web.io.drafts import FINGERPRINTS as FINGERPRINTS
from classla_web.io.drafts import shard_path
from classla_web.settings import Settings
from classla_web.text.alphabets import to_latin, without_diacritics

# With 5% of its words changed a text keeps a similarity of 0.82, and shares one of these bands 99.6% of the time.
BANDS, BAND_WIDTH, HASHES = 12, 5, 128
PARAGRAPH_GRAM = 5
_ROWS_PER_STEP = 4096

_LINK = re.compile(r"(?:https?://|www\.)\S+")
# A word is a run of letters. Blanking all else and splitting is several times as fast as a pattern for it.
_RARE_SIGN = re.compile(r"[^\0-\x7f\u0400-\u0481](?<![^\W\d])")
_WITHOUT_ASCII_SIGNS = bytes(code if code > 127 or chr(code).isalpha() else ord(" ") for code in range(256))
_FEWEST_WORDS = 20  # with fewer, as in a table of results, the numbers are what tells texts apart
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PERMUTATIONS = np.random.RandomState(0).randint(0, 2**32, HASHES, dtype=np.uint32) | 1

# Columns with a row per text. One that has many values per text goes with a column of their counts.
Table = dict[str, NDArray[Any]]
_COUNTS = {"ids": "id_lengths", "pairs": "pair_counts", "grams": "gram_counts", "keys": "key_counts"}
_METHOD = "method"


def of_texts(numbers: Sequence[int], documents: Sequence[Document], settings: Settings) -> dict[str, NDArray[Any]]:
    found: dict[str, NDArray[Any]] = {}
    spelt = _plainly_spelt if settings.language.has_carons else str.lower
    if settings.drop_duplicates:
        pairs = [_word_pairs(spelt(document.text)) for document in documents]
        minima = np.array(list(map(_minima, pairs)), np.uint32).reshape(-1, HASHES)
        banded = minima[:, : BANDS * BAND_WIDTH].reshape(-1, BANDS, BAND_WIDTH)
        bands = np.broadcast_to(np.arange(BANDS, dtype=np.uint64), banded.shape[:2])
        for column in range(BAND_WIDTH):
            bands = _mixed(bands, banded[:, :, column])
        found.update(
            numbers=np.array(numbers, np.uint32),
            pair_counts=np.array(list(map(len, pairs)), np.uint32),
            pairs=np.concatenate([np.empty(0, np.uint32), *pairs]).astype(np.uint16),
            bands=(bands >> np.uint64(32)).astype(np.uint32),
            signatures=(_mixed(np.uint64(0), minima) >> np.uint64(56)).astype(np.uint8),
        )
    if settings.drop_repeated_paragraphs:
        grams = [_grams(_words(spelt(p.text)), PARAGRAPH_GRAM) for document in documents for p in document.paragraphs]
        indices = [
            (n, index)
            for n, document in zip(numbers, documents, strict=True)
            for index in range(len(document.paragraphs))
        ]
        found.update(
            paragraphs=np.array(indices, np.uint32).reshape(-1, 2),
            gram_counts=np.array([len(each) for each in grams], np.intp),
            grams=np.concatenate([np.empty(0, np.uint64), *grams]),
        )
    return found


def _plainly_spelt(text: str) -> str:
    """A text is the same in either script, and typed without diacritics, where đ becomes dj or d."""
    return without_diacritics(to_latin(text).lower()).replace("dj", "d")


def _words(lowered: str, fewest: int = 1) -> list[bytes]:
    unlinked = _LINK.sub("", lowered) if "://" in lowered or "www." in lowered else lowered
    words = _RARE_SIGN.sub(" ", unlinked).encode().translate(_WITHOUT_ASCII_SIGNS).split()
    return words if len(words) >= fewest else list(map(str.encode, lowered.split()))


def _grams(words: list[bytes], size: int) -> NDArray[np.uint64]:
    hashes = np.fromiter(map(crc32, words), np.uint64, len(words))
    size = min(size, len(words))
    grams = np.zeros(len(words) - size + 1, np.uint64)
    for offset in range(size):
        grams = _mixed(grams, hashes[offset : offset + len(grams)])
    return grams


def _word_pairs(text: str) -> NDArray[np.uint32]:
    return (_grams(_words(text, _FEWEST_WORDS), 2) >> np.uint64(32)).astype(np.uint32)


def _minima(pairs: NDArray[np.uint32]) -> NDArray[np.uint32]:
    minima = np.full(HASHES, 2**32 - 1, np.uint32)
    for start in range(0, len(pairs), _ROWS_PER_STEP):
        np.minimum(minima, (pairs[start : start + _ROWS_PER_STEP, None] * _PERMUTATIONS).min(axis=0), out=minima)
    return minima


def _mixed(state: Any, values: NDArray[Any]) -> NDArray[np.uint64]:
    mixed: NDArray[np.uint64] = ((state ^ (state >> np.uint64(29))) + values.astype(np.uint64)) * _MIXER
    return mixed


def fingerprint_file(corpus: Path, number: int) -> Path:
    return shard_path(corpus, FINGERPRINTS, number, ".npz")


def page_file(corpus: Path, number: int) -> Path:
    """It holds a hash of each paragraph of each page, by which a site's boilerplate is known."""
    return shard_path(corpus, FINGERPRINTS, number, ".pages.npz")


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
    for path in filter(Path.exists, (fingerprint_file(corpus, number), page_file(corpus, number))):
        table, method = load(path)
        kept = rows_of(table, np.array([each in ids for each in ids_in(table)], np.bool_)) if table else {}
        save(draft / FINGERPRINTS / path.name, kept, method or 0)
