"""A growing set of evenly spread 64-bit keys on disk, asked and added to in bulk.

It is a few sorted files, merged as they grow. All writing is sequential, and memory does not grow with the set.
"""

from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

_GROWTH = 4  # a file is merged into the one before it until that is this many times larger
_KEYS_PER_MERGE_STEP = 1 << 21


class KeyStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._paths = (folder / f"{number}.keys" for number in count())
        self._runs: list[tuple[Path, Keys]] = []

    def add(self, keys: Keys) -> None:
        if not len(keys):
            return
        merging, spent = [np.sort(keys)], []
        while self._runs and len(self._runs[-1][1]) < _GROWTH * sum(map(len, merging)):
            spent.append(self._runs[-1][0])
            merging.append(self._runs.pop()[1])
        steps = sum(map(len, merging)) // _KEYS_PER_MERGE_STEP + 1
        edges = np.array([2**64 * step // steps for step in range(1, steps)], np.uint64)
        path = next(self._paths)
        with path.open("wb") as file:
            for slices in zip(*(np.split(run, run.searchsorted(edges)) for run in merging), strict=True):
                file.write(np.sort(np.concatenate(slices), kind="stable").data)  # stable merges sorted stretches
        del merging, slices  # Windows cannot delete a file that is mapped
        for old in spent:
            old.unlink()
        self._runs.append((path, np.asarray(np.memmap(path, np.uint64, "r"))))

    def starting_with(self, queries: Keys, bits: int, most: int) -> tuple[NDArray[np.intp], Keys]:
        """The stored keys whose top `bits` are a query's, each with the query's place.

        A query gets at most `most`: the lowest, if keys that begin alike are added in rising order.
        """
        shift = np.uint64(64 - bits)
        order = np.argsort(queries)  # sorted look-ups touch fewer pages
        floors = queries[order] >> shift << shift
        places, found = [np.empty(0, np.intp)], [np.empty(0, np.uint64)]
        room = np.full(len(floors), most)
        for _, run in self._runs:
            asking, at = np.arange(len(floors)), run.searchsorted(floors)
            while len(asking):
                keys = run.take(at, mode="clip")
                matching = (at < len(run)) & (keys >> shift == floors[asking] >> shift) & (room[asking] > 0)
                asking, at = asking[matching], at[matching] + 1
                room[asking] -= 1
                places.append(order[asking])
                found.append(keys[matching])
        return np.concatenate(places), np.concatenate(found)
