"""What the tagger knows of a word out of context. Training and tagging share this."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lexicon import Entry

BUCKET_BITS = 21
SUFFIXES, PREFIXES, INNER_GRAMS, INNER_GRAM_LENGTH = 7, 6, 6, 4
# The columns of `WordFeatures.buckets`; affixes and inner n-grams follow these.
FORM, LEMMA, SHAPE = 0, 1, 2

# Treebanks have few kinds of quote and dash, the web has many.
_FOLDED = np.arange(0x2200, dtype=np.uint32)
for _plain, _variants in {'"': "„“”«»‹›‟‚‘", "-": "‐‑‒–—―•·", "'": "’`´", ".": "…"}.items():
    _FOLDED[[ord(variant) for variant in _variants]] = ord(_plain)

_ODD_MULTIPLIERS = np.random.RandomState(0).randint(0, 2**32, 32, dtype=np.uint32) | 1


class WordFeatures(NamedTuple):
    buckets: NDArray[np.uint32]  # [word, feature]: hashes; 0 where the word is too short for one
    hints: NDArray[np.uint8]  # [word, hint]: 1 where the lexicon allows that tag or tag part


def word_features(forms: Sequence[str], entries: Sequence[list[Entry]], hint_count: int) -> WordFeatures:
    lowered = [form.lower() for form in forms]
    ends = np.cumsum([len(form) + 1 for form in lowered])[:, None]
    starts = np.vstack([[0], ends[:-1]])
    # Each word stands between two spaces, at `starts` and `ends`, which mark its edges in its n-grams.
    characters = np.frombuffer(f" {' '.join(lowered)} ".encode("utf-32-le"), np.uint32)
    characters = np.where(characters < len(_FOLDED), _FOLDED.take(characters, mode="clip"), characters)

    def running_hash(positions: NDArray[np.int64]) -> NDArray[np.uint32]:
        weighted = characters.take(positions, mode="clip") * _ODD_MULTIPLIERS[: positions.shape[-1]]
        return weighted.cumsum(axis=-1, dtype=np.uint32)

    backwards, forwards = ends - 1 - np.arange(SUFFIXES), starts + 1 + np.arange(PREFIXES)
    inner = (starts + 2 + np.arange(INNER_GRAMS))[:, :, None] + np.arange(INNER_GRAM_LENGTH)
    whole = [
        (crc32(low.encode()), crc32(found[0].lemma.encode()) if found else 0, _shape(form))
        for form, low, found in zip(forms, lowered, entries, strict=True)
    ]
    hashes = np.hstack([
        np.array(whole, np.uint32) * _ODD_MULTIPLIERS[-3:],
        (running_hash(backwards) + 1) * (backwards >= starts),
        (running_hash(forwards) + 2) * (forwards <= ends),
        (running_hash(inner)[:, :, -1] + 3) * (inner[:, :, -1] < ends),
    ])  # fmt: skip
    hashes ^= hashes >> 15
    return WordFeatures((hashes * _ODD_MULTIPLIERS[-4]) >> (32 - BUCKET_BITS), _hints(entries, hint_count))


def _shape(form: str) -> int:
    if form.isalpha():
        kind = 1 + (form[0] > "ɏ")  # Latin or not
    elif form.isdigit():
        kind = 3 + min(len(form), 5)
    else:
        kind = 9 + form[0].isdigit() + 2 * form[0].isalpha() + 3 * form[-1].isalpha() + 6 * (form[-1] == ".")
    return 4 * kind + form[0].isupper() + 2 * form[1:].isupper()


def _hints(entries: Sequence[list[Entry]], hint_count: int) -> NDArray[np.uint8]:
    size = -(-hint_count // 8)
    packed = bytearray()
    for found in entries:
        bits = 0
        for entry in found:
            bits |= entry.cell.hints
        packed += bits.to_bytes(size, "little")
    rows = np.frombuffer(packed, np.uint8).reshape(-1, size)
    return np.unpackbits(rows, axis=1, count=hint_count, bitorder="little")
