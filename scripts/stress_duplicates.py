"""Runs the serial duplicate decisions on random fingerprints, of which 1% repeat the first shard's.

python scripts/stress_duplicates.py TEXTS SCRATCH_FOLDER

Memory is capped at 1 GB, not counting the mapped files, which the system drops when it needs the room.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

from classla_web.clean.duplicates import SeenTexts
from classla_web.clean.fingerprints import BANDS, HASHES, id_columns, rows_of

TEXTS_PER_SHARD, COPIES_PER_SHARD = 3000, 30
PAIRS_PER_TEXT = 20  # real texts have more, but those are only appended to a file


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    shards, folder = max(int(float(sys.argv[1])) // TEXTS_PER_SHARD, 2), Path(sys.argv[2])
    chance, seen = np.random.default_rng(0), SeenTexts(folder, 0.7)
    layout = {"bands": (BANDS, np.uint32), "signatures": (HASHES, np.uint8), "pairs": (PAIRS_PER_TEXT, np.uint16)}
    found, seconds, first = 0, 0.0, {}
    for shard in range(shards):
        prints = {
            name: np.frombuffer(bytearray(chance.bytes(TEXTS_PER_SHARD * width * kind().itemsize)), kind).reshape(
                -1, width
            )
            for name, (width, kind) in layout.items()
        }
        first = first or dict(prints)
        for name in layout:
            prints[name][:COPIES_PER_SHARD] = first[name][:COPIES_PER_SHARD]
        prints["pairs"] = prints["pairs"].ravel()
        prints["pair_counts"] = np.full(TEXTS_PER_SHARD, PAIRS_PER_TEXT, np.uint32)
        prints |= id_columns(f"web.{shard * TEXTS_PER_SHARD + place}" for place in range(TEXTS_PER_SHARD))
        start = time.process_time()
        copies = list(seen.duplicates(prints))
        seen.remember(rows_of(prints, ~np.isin(np.arange(TEXTS_PER_SHARD), copies)))
        found += len(copies)
        seconds += time.process_time() - start
    texts, disk = shards * TEXTS_PER_SHARD, sum(path.stat().st_size for path in folder.iterdir())
    print(
        f"Duplicate decisions on {texts:,} texts under a 1 GB cap: {texts / seconds:,.0f} texts/s, "
        f"{found:,} of {(shards - 1) * COPIES_PER_SHARD:,} copies found, {disk / 1e9:.1f} GB of scratch files."
    )


if __name__ == "__main__":
    main()
