"""Remembers the texts and paragraphs kept so far, and says which new ones repeat them.

No verdict depends on where shards end, so adding a crawl to a corpus keeps the same texts as building both together.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.fingerprints import BANDS, HASHES, Table, ids_in

REPEATED_SHARE = 0.9  # of a paragraph's 5-grams, as MaCoCu runs Onion
# A passage is a stretch of word pairs of which most are new. Scattered changes make none.
PASSAGE_PAIRS, NEW_PAIRS_IN_PASSAGE = 16, 13
MOST_OWN_SHARE = 0.07  # a copy may still differ by a byline or a footer

_CANDIDATES_PER_BAND = 16  # the earliest; a site's template puts thousands of distinct texts in one band
_SPAN = [("start", np.uint64), ("count", np.uint32)]
_ROW = np.dtype([("signature", np.uint8, HASHES), ("pairs", _SPAN), ("ids", _SPAN)])
_HALF = np.uint64(32)
_GROWTH = 4  # a file is merged into the one before it until that is this many times larger
_KEYS_PER_MERGE_STEP = 1 << 21

Keys = NDArray[np.uint64]


class KeyStore:
    """A growing set of evenly spread 64-bit keys on disk, asked and added to in bulk.

    It is a few sorted files, merged as they grow. All writing is sequential, and memory does not grow with the set.
    """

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

    def counts(self, queries: Keys) -> NDArray[np.intp]:
        """How often each was added. Sorted queries touch fewer pages."""
        found = np.zeros(len(queries), np.intp)
        for _, run in self._runs:
            found += run.searchsorted(queries, "right") - run.searchsorted(queries)
        return found

    def starting_with(self, queries: Keys, bits: int, most: int) -> tuple[NDArray[np.intp], Keys]:
        """The stored keys whose top `bits` are a query's, each with the query's index.

        A query gets at most `most`: the lowest, if keys that begin alike are added in rising order.
        """
        shift = np.uint64(64 - bits)
        order = np.argsort(queries)  # sorted look-ups touch fewer pages
        floors = queries[order] >> shift << shift
        indices, found = [np.empty(0, np.intp)], [np.empty(0, np.uint64)]
        room = np.full(len(floors), most)
        for _, run in self._runs:
            asking, at = np.arange(len(floors)), run.searchsorted(floors)
            while len(asking):
                keys = run.take(at, mode="clip")
                matching = (at < len(run)) & (keys >> shift == floors[asking] >> shift) & (room[asking] > 0)
                asking, at = asking[matching], at[matching] + 1
                room[asking] -= 1
                indices.append(order[asking])
                found.append(keys[matching])
        return np.concatenate(indices), np.concatenate(found)


class SeenTexts:
    def __init__(self, folder: Path, similarity: float) -> None:
        self._least_agreement = similarity * HASHES
        self._bands = KeyStore(folder)  # a key is a band's hash, then its text's row in the file `rows`
        self._folder = folder
        self._lengths = dict.fromkeys(("rows", "pairs", "ids"), 0)

    def remember(self, texts: Table) -> None:
        rows = np.empty(len(texts["bands"]), _ROW)
        rows["signature"] = texts["signatures"]
        for name, counts in (("pairs", texts["pair_counts"]), ("ids", texts["id_lengths"])):
            rows[name]["start"] = self._lengths[name] + np.cumsum(counts, dtype=np.int64) - counts
            rows[name]["count"] = counts
        indices = np.arange(self._lengths["rows"], self._lengths["rows"] + len(rows), dtype=np.uint64)
        self._bands.add((texts["bands"].astype(np.uint64) << _HALF | indices[:, None]).ravel())
        for name, content in (("rows", rows), ("pairs", texts["pairs"]), ("ids", texts["ids"])):
            with (self._folder / name).open("ab") as file:
                file.write(content.tobytes())
            self._lengths[name] += len(content)

    def duplicates(self, texts: Table) -> dict[int, tuple[str, float]]:
        """By index: the id of the kept text that it copies, and how alike they are. That one may be among these."""
        bands, signatures, ids = texts["bands"], texts["signatures"], ids_in(texts)
        edges = [0, *np.cumsum(texts["pair_counts"]).tolist()]
        closest, taken = self._closest_remembered(bands, signatures)
        old_pairs, old_ids = self._mapped("pairs", np.uint16), self._mapped("ids", np.uint8)
        values, counts = np.unique(bands, return_counts=True)
        sharing = set(np.flatnonzero(np.isin(bands, values[counts > 1]).any(axis=1)).tolist())
        kept_by_band: dict[int, list[int]] = defaultdict(list)
        found = {}
        for index in sorted(sharing | closest.keys()):
            agreement, original_id, original = -1, "", old_pairs[:0]
            if index in closest:
                agreement, (start, length), (id_start, id_length) = closest[index]
                original = old_pairs[start : start + length]
                original_id = old_ids[id_start : id_start + id_length].tobytes().decode()
            buckets = [kept_by_band[band] for band in bands[index].tolist()] if index in sharing else []
            if others := sorted({other for bucket in buckets for other in bucket}):
                agreements = (signatures[others] == signatures[index]).sum(axis=1)
                if agreements.max() > agreement:
                    agreement, best = int(agreements.max()), others[agreements.argmax()]
                    original_id, original = ids[best], texts["pairs"][edges[best] : edges[best + 1]]
            pairs = texts["pairs"][edges[index] : edges[index + 1]]
            if agreement >= self._least_agreement and not _adds_to(pairs, original):
                found[index] = original_id, agreement / HASHES
                continue
            for bucket, earlier in zip(buckets, taken[index].tolist(), strict=False):
                if earlier + len(bucket) < _CANDIDATES_PER_BAND:
                    bucket.append(index)
        return found

    def _closest_remembered(
        self, bands: NDArray[np.uint32], signatures: NDArray[np.uint8]
    ) -> tuple[dict[int, tuple[Any, ...]], NDArray[np.intp]]:
        """By index: the agreeing hashes, and the spans of that text's pairs and id. Also each band's candidates."""
        asked, keys = self._bands.starting_with(bands.ravel().astype(np.uint64) << _HALF, 32, _CANDIDATES_PER_BAND)
        candidates = np.unique(keys << _HALF | (asked // BANDS).astype(np.uint64))
        indices = candidates.astype(np.uint32)
        rows = self._mapped("rows", _ROW)[candidates >> _HALF]
        agreements = (rows["signature"] == signatures[indices]).sum(axis=1)
        close = np.flatnonzero(agreements >= self._least_agreement)[::-1]
        best_last = close[np.argsort(agreements[close], kind="stable")]
        closest = {
            index: (int(agreements[best]), *rows[best].item()[1:])
            for index, best in dict(zip(indices[best_last].tolist(), best_last.tolist(), strict=True)).items()
        }
        return closest, np.bincount(asked, minlength=bands.size).reshape(bands.shape)

    def _mapped(self, name: str, kind: Any) -> NDArray[Any]:
        return np.asarray(np.memmap(self._folder / name, kind, "r")) if self._lengths[name] else np.empty(0, kind)


def _adds_to(pairs: NDArray[np.uint16], original: NDArray[np.uint16]) -> bool:
    """Tells a text that shares a site's boilerplate but has a passage of its own from a copy with small changes.

    Each text is given as the hashes of its word pairs, in order.
    """
    unseen = np.ones(1 << 16, np.bool_)
    unseen[original] = False
    new = unseen[pairs]
    if np.count_nonzero(new) <= max(MOST_OWN_SHARE * len(pairs), NEW_PAIRS_IN_PASSAGE):
        return False
    window = np.ones(PASSAGE_PAIRS)
    in_passage = np.convolve(np.convolve(new, window) >= NEW_PAIRS_IN_PASSAGE, window, "valid") > 0
    return bool(np.count_nonzero(new & in_passage) > MOST_OWN_SHARE * len(pairs))


class SeenParagraphs:
    def __init__(self, folder: Path) -> None:
        self._grams = KeyStore(folder)

    def remember(self, grams: Keys) -> None:
        self._grams.add(grams)

    def repeated(
        self, fingerprints: Mapping[str, NDArray[Any]], gone: Sequence[int]
    ) -> tuple[dict[int, list[int]], Keys, NDArray[np.uint32]]:
        """By text number: the indices of its repeated paragraphs. The texts in `gone` do not count.

        Also the grams that are new, each with the number of the first text that has it, in the order of the texts.
        """
        paragraphs, counts = fingerprints["paragraphs"], fingerprints["gram_counts"]
        owners = np.repeat(np.arange(len(paragraphs)), counts)
        counted = ~np.isin(paragraphs[:, 0], gone)[owners]
        owners = owners[counted]
        grams, first_indices, kinds = np.unique(fingerprints["grams"][counted], return_index=True, return_inverse=True)
        stored = np.zeros(len(grams), np.bool_)
        stored[self._grams.starting_with(grams, 64, 1)[0]] = True
        seen = stored[kinds] | (owners[first_indices][kinds] < owners)
        repeated: dict[int, list[int]] = defaultdict(list)
        for number, index in paragraphs[np.bincount(owners, seen, len(paragraphs)) > REPEATED_SHARE * counts].tolist():
            repeated[number].append(index)
        new = np.sort(first_indices[~stored])
        return repeated, fingerprints["grams"][counted][new], paragraphs[owners[new], 0]
