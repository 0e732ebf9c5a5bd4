"""Remembers the texts and paragraphs kept so far, and says which new ones repeat them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.duplicates.fingerprints import BANDS, HASHES
from classla_web.clean.duplicates.key_store import KeyStore
from classla_web.clean.duplicates.passages import adds_to

REPEATED_SHARE = 0.9  # of a paragraph's 5-grams, as MaCoCu runs Onion
_CANDIDATES_PER_BAND = 8  # a site's template puts thousands of distinct texts in one band
_ROW = np.dtype(
    [("number", np.uint32), ("signature", np.uint8, HASHES), ("first_pair", np.uint64), ("pair_count", np.uint32)]
)
_HALF = np.uint64(32)

Matches = dict[int, tuple[int, int]]  # a text's place in its shard -> its original's number, and the agreeing hashes


class _Texts:
    """The fingerprints of one shard."""

    def __init__(self, fingerprints: Mapping[str, NDArray[Any]]) -> None:
        self.numbers, self.bands, self.signatures, self.pair_counts, self.pairs = (
            fingerprints[name] for name in ("numbers", "bands", "signatures", "pair_counts", "pairs")
        )
        self._edges = [0, *np.cumsum(self.pair_counts).tolist()]

    def pairs_of(self, place: int) -> NDArray[np.uint16]:
        return self.pairs[self._edges[place] : self._edges[place + 1]]


class SeenTexts:
    def __init__(self, folder: Path, similarity: float) -> None:
        self._least_agreement = similarity * HASHES
        self._bands = KeyStore(folder)  # a key is a band's hash, then its text's row in `_rows`
        self._rows, self._pairs = folder / "texts", folder / "pairs"
        self._row_count = self._pair_count = 0

    def duplicates(self, fingerprints: Mapping[str, NDArray[Any]]) -> dict[int, tuple[int, float]]:
        """By text number: the kept text that it is most like, and how alike they are. The rest are remembered."""
        texts = _Texts(fingerprints)
        found = self._among_earlier(texts) if self._row_count else {}
        self._among_these(texts, found)
        kept = np.ones(len(texts.numbers), np.bool_)
        kept[list(found)] = False
        self._remember(texts, kept)
        return {
            int(texts.numbers[place]): (original, agreement / HASHES) for place, (original, agreement) in found.items()
        }

    def _remember(self, texts: _Texts, kept: NDArray[np.bool_]) -> None:
        counts = texts.pair_counts[kept]
        rows = np.empty(len(counts), _ROW)
        rows["number"], rows["signature"], rows["pair_count"] = texts.numbers[kept], texts.signatures[kept], counts
        rows["first_pair"] = self._pair_count + np.cumsum(counts, dtype=np.int64) - counts
        for path, content in ((self._rows, rows), (self._pairs, texts.pairs[np.repeat(kept, texts.pair_counts)])):
            with path.open("ab") as file:
                file.write(content.tobytes())
        row_numbers = np.arange(self._row_count, self._row_count + len(rows), dtype=np.uint64)
        self._bands.add((texts.bands[kept].astype(np.uint64) << _HALF | row_numbers[:, None]).ravel())
        self._row_count += len(rows)
        self._pair_count += int(counts.sum())

    def _among_earlier(self, texts: _Texts) -> Matches:
        queries = texts.bands.ravel().astype(np.uint64) << _HALF
        asked, keys = self._bands.starting_with(queries, 32, _CANDIDATES_PER_BAND)
        candidates = np.unique(keys << _HALF | (asked // BANDS).astype(np.uint64))
        places = candidates.astype(np.uint32)
        rows = np.memmap(self._rows, _ROW, "r")[candidates >> _HALF]
        agreements = (rows["signature"] == texts.signatures[places]).sum(axis=1)
        close = np.flatnonzero(agreements >= self._least_agreement)[::-1]
        best_last = close[np.argsort(agreements[close], kind="stable")]
        stored_pairs = np.asarray(np.memmap(self._pairs, np.uint16, "r"))
        found = {}
        for place, best in dict(zip(places[best_last].tolist(), best_last.tolist(), strict=True)).items():
            number, _, first, count = rows[best].item()
            if not adds_to(texts.pairs_of(place), stored_pairs[first : first + count]):
                found[place] = number, int(agreements[best])
        return found

    def _among_these(self, texts: _Texts, found: Matches) -> None:
        values, counts = np.unique(texts.bands, return_counts=True)
        kept_by_band: dict[int, list[int]] = defaultdict(list)
        for place in np.flatnonzero(np.isin(texts.bands, values[counts > 1]).any(axis=1)).tolist():
            if place in found:
                continue
            buckets = [kept_by_band[band] for band in texts.bands[place].tolist()]
            earlier = sorted({other for bucket in buckets for other in bucket[:_CANDIDATES_PER_BAND]})
            agreements = (texts.signatures[earlier] == texts.signatures[place]).sum(axis=1)
            if earlier and agreements.max() >= self._least_agreement:
                best = earlier[agreements.argmax()]
                if not adds_to(texts.pairs_of(place), texts.pairs_of(best)):
                    found[place] = int(texts.numbers[best]), int(agreements.max())
                    continue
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
