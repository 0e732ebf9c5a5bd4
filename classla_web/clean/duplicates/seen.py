"""Remembers the texts and paragraphs kept so far, and says which new ones repeat them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.duplicates.fingerprints import BANDS, HASHES
from classla_web.clean.duplicates.key_store import KeyStore

REPEATED_SHARE = 0.9  # of a paragraph's 5-grams, as MaCoCu runs Onion
_CANDIDATES_PER_BAND = 8  # a site's template puts thousands of distinct texts in one band
_ROW = np.dtype([("number", np.uint32), ("signature", np.uint8, HASHES)])
_HALF = np.uint64(32)


class SeenTexts:
    def __init__(self, folder: Path, similarity: float) -> None:
        self._least_agreement = similarity * HASHES
        self._bands = KeyStore(folder)  # a key is a band's hash, then its text's row in `_rows`
        self._rows = folder / "texts"
        self._row_count = 0

    def duplicates(self, fingerprints: Mapping[str, NDArray[Any]]) -> dict[int, tuple[int, float]]:
        """By text number: the kept text that it is most like, and how alike they are. The rest are remembered."""
        numbers, bands, signatures = (fingerprints[name] for name in ("numbers", "bands", "signatures"))
        found = self._among_earlier(bands, signatures)
        self._among_these(numbers, bands, signatures, found)
        kept = np.setdiff1d(np.arange(len(numbers)), np.array(list(found), np.intp))
        rows = np.empty(len(kept), _ROW)
        rows["number"], rows["signature"] = numbers[kept], signatures[kept]
        with self._rows.open("ab") as file:
            file.write(rows.tobytes())
        row_numbers = np.arange(self._row_count, self._row_count + len(kept), dtype=np.uint64)
        self._bands.add((bands[kept].astype(np.uint64) << _HALF | row_numbers[:, None]).ravel())
        self._row_count += len(kept)
        return {int(numbers[place]): (original, agreement / HASHES) for place, (original, agreement) in found.items()}

    def _among_earlier(self, bands: NDArray[np.uint32], signatures: NDArray[np.uint8]) -> dict[int, tuple[int, int]]:
        if not self._row_count:
            return {}
        asked, keys = self._bands.starting_with(bands.ravel().astype(np.uint64) << _HALF, 32, _CANDIDATES_PER_BAND)
        pairs = np.unique(keys << _HALF | (asked // BANDS).astype(np.uint64))
        places = pairs.astype(np.uint32)
        rows = np.memmap(self._rows, _ROW, "r")[pairs >> _HALF]
        agreements = (rows["signature"] == signatures[places]).sum(axis=1)
        close = np.flatnonzero(agreements >= self._least_agreement)[::-1]
        best_last = close[np.argsort(agreements[close], kind="stable")]
        matches = zip(rows["number"][best_last].tolist(), agreements[best_last].tolist(), strict=True)
        return dict(zip(places[best_last].tolist(), matches, strict=True))

    def _among_these(
        self,
        numbers: NDArray[np.uint32],
        bands: NDArray[np.uint32],
        signatures: NDArray[np.uint8],
        found: dict[int, tuple[int, int]],
    ) -> None:
        values, counts = np.unique(bands, return_counts=True)
        kept_by_band: dict[int, list[int]] = defaultdict(list)
        for place in np.flatnonzero(np.isin(bands, values[counts > 1]).any(axis=1)).tolist():
            if place in found:
                continue
            buckets = [kept_by_band[band] for band in bands[place].tolist()]
            earlier = sorted({other for bucket in buckets for other in bucket[:_CANDIDATES_PER_BAND]})
            agreements = (signatures[earlier] == signatures[place]).sum(axis=1)
            if earlier and agreements.max() >= self._least_agreement:
                found[place] = int(numbers[earlier[agreements.argmax()]]), int(agreements.max())
            else:
                for bucket in buckets:
                    bucket.append(place)


class SeenParagraphs:
    def __init__(self, folder: Path) -> None:
        self._grams = KeyStore(folder)

    def repeated(self, fingerprints: Mapping[str, NDArray[Any]], gone: Sequence[int]) -> dict[int, list[int]]:
        """By text number: the places of its repeated paragraphs. The texts in `gone` do not count."""
        paragraphs, counts = fingerprints["paragraphs"], fingerprints["gram_counts"]
        owners = np.repeat(np.arange(len(paragraphs)), counts)
        counted = ~np.isin(paragraphs[:, 0], gone)[owners]
        owners = owners[counted]
        grams, first_places, kinds = np.unique(fingerprints["grams"][counted], return_index=True, return_inverse=True)
        stored = np.zeros(len(grams), np.bool_)
        stored[self._grams.starting_with(grams, 64, 1)[0]] = True
        self._grams.add(grams[~stored])
        seen = stored[kinds] | (owners[first_places][kinds] < owners)
        repeated: dict[int, list[int]] = defaultdict(list)
        for number, place in paragraphs[np.bincount(owners, seen, len(paragraphs)) > REPEATED_SHARE * counts].tolist():
            repeated[number].append(place)
        return repeated
