"""What the model sees of a paragraph: its wording, and then its shape, its position and its neighbours.

All are whole numbers or their quotients, so that a page gets the same ones in any batch.
"""

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.words import DIGIT, Words, hashed, sums_of_runs

BUCKET_BITS = 17
SCORE_STEPS = 16  # a score is a log-odds in these steps

_STEM, _LONG_CHARS, _NEAR_END_CHARS = 5, 80, 30
_COOKIE_STEMS = Words(["piškot kolači бисквитки колаче cookie"]).prefixes(_STEM)
_SHIFT = np.uint64(64 - BUCKET_BITS)

Numbers = NDArray[np.intp]


def buckets_of(words: Words) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The hashes of each word's beginnings, ending and pair; and those of each paragraph's edges."""
    stems, firsts = words.prefixes(_STEM), words.counts.cumsum() - words.counts
    previous = np.roll(hashed(stems, 0), 1)
    previous[firsts[words.counts > 0]] = 0
    of_words = (
        hashed(words.prefixes(4), 1 << 56),
        hashed(words.prefixes(6), 2 << 56),
        hashed(words.prefixes(8), 3),
        hashed(words.before(words.ends + 1, 4), 4 << 56),
        hashed(stems, previous + np.uint64(5)),
    )
    starts, ends = words.paragraph_ends - words.sizes, words.paragraph_ends
    of_paragraphs = [hashed(words.before(ends, size), 6 << 56) for size in (1, 2)]
    of_paragraphs.append(hashed(words.before(starts + 1, 1), 7 << 56))
    return (np.stack(of_words) >> _SHIFT).astype(np.intp), (np.stack(of_paragraphs) >> _SHIFT).astype(np.intp)


def weights_of(words: Words) -> NDArray[np.float64]:
    """What each hash of a paragraph counts for."""
    return 1 / np.sqrt(words.counts + 1.0)


def context_of(words: Words, page_sizes: Numbers, scores: Numbers) -> NDArray[np.float32]:
    """[feature, paragraph]. `scores` is [paragraph, kind], and its first column is that of any boilerplate."""
    page = _Pages(page_sizes)
    chars, count = words.sizes, np.maximum(words.counts, 1)
    is_long = chars >= _LONG_CHARS
    anything, cookies = scores[:, 0], scores[:, 1]
    own_chars = chars * np.clip(SCORE_STEPS - anything, 0, 4 * SCORE_STEPS) // (4 * SCORE_STEPS)
    ending, is_cut = _endings(words)
    elsewhere, in_own_text, in_previous, in_next = _shared_stems(words, page, own_chars * is_long)
    all_chars, all_own = page.total(chars), page.total(own_chars)
    own_before = page.before(own_chars)
    own_after = all_own - own_before - own_chars
    # In an article about cookies, the own text names them too, and so does the headline.
    names_cookies = words.per_paragraph(np.isin(words.prefixes(_STEM), _COOKIE_STEMS)) > 0
    own_on_cookies = own_chars * names_cookies
    features = [
        *scores.T,
        chars,
        ending,
        is_cut,
        words.per_paragraph(words.are_capitalised()) / count,
        words.per_paragraph(words.folded[words.starts] == DIGIT) / count,
        words.folded[words.paragraph_ends - chars] == ord("-"),  # a line of dialogue, or of a list
        words.signs("."),
        words.signs(",") / count,
        words.signs('"'),
        elsewhere,
        in_own_text,
        in_previous,
        in_next,
        page.before(np.ones_like(chars)),
        page.total(np.ones_like(chars)) - page.before(np.ones_like(chars)),
        chars / all_chars,
        all_own,
        all_own / all_chars,
        own_before,
        own_after,
        own_before / (own_before + own_after + 1),
        page.total(chars * (cookies > 0)) / all_chars,
        page.total(chars * (cookies > -2 * SCORE_STEPS)) / all_chars,
        page.total(is_long & is_cut) / (page.total(is_long) + 1),
        names_cookies,
        (page.total(own_on_cookies) - own_on_cookies) / (all_own - own_chars + 1),
        page.before(names_cookies & (page.before(np.ones_like(chars)) == 0) & (cookies < 0)),
        page.before(anything > 0),
        (page.total(elsewhere * chars) - elsewhere * chars) / (all_chars - chars + 1),
    ]
    for step in (-2, -1, 1, 2):
        features += [page.neighbour(each, step) for each in (anything, chars)]
    for step in (-1, 1):
        features += [page.neighbour(each, step) for each in (cookies, ending)]
        indices = page.nearest(is_long, step)
        features += [np.where(indices < 0, -999, each[indices]) for each in (anything, is_cut, in_own_text)]
        features.append(np.where(indices < 0, 1, np.abs(chars[indices] - chars) / (chars[indices] + chars)))
    for reach in (2, 6):
        near = page.around(chars, reach) + 1
        features += [page.around(each * chars, reach) / near for each in (anything, is_cut, elsewhere)]
    return np.array(features, np.float32)


class _Pages:
    """Sums and neighbours that stay within each paragraph's page."""

    def __init__(self, sizes: Numbers) -> None:
        self.numbers = np.repeat(np.arange(len(sizes)), sizes)
        self._ends = np.repeat(sizes.cumsum(), sizes)
        self._starts = self._ends - np.repeat(sizes, sizes)
        self._indices = np.arange(len(self.numbers))

    def total(self, values: NDArray[np.bool_] | Numbers) -> Numbers:
        return self._between(values, self._starts, self._ends)

    def before(self, values: NDArray[np.bool_] | Numbers) -> Numbers:
        return self._between(values, self._starts, self._indices)

    def around(self, values: Numbers, reach: int) -> Numbers:
        starts, ends = (
            np.maximum(self._indices - reach, self._starts),
            np.minimum(self._indices + reach + 1, self._ends),
        )
        return self._between(values, starts, ends) - values

    def neighbour(self, values: Numbers, step: int) -> Numbers:
        indices = self._within(self._indices + step)
        return np.where(indices < 0, -999, values[indices])

    def nearest(self, chosen: NDArray[np.bool_], step: int) -> Numbers:
        """The index of the next or the previous chosen paragraph, or -1."""
        indices = np.append(np.flatnonzero(chosen), -1)
        return self._within(
            indices[indices[:-1].searchsorted(self._indices, "right" if step > 0 else "left") - (step < 0)]
        )

    def _within(self, indices: Numbers) -> Numbers:
        return np.where((indices >= self._starts) & (indices < self._ends), indices, -1)

    def _between(self, values: NDArray[np.bool_] | Numbers, starts: Numbers, ends: Numbers) -> Numbers:
        totals = np.concatenate(([0], np.cumsum(values)))
        sums: Numbers = totals[ends] - totals[starts]
        return sums


def _endings(words: Words) -> tuple[Numbers, NDArray[np.bool_]]:
    """How each paragraph ends, from a full stop to an ellipsis; and whether one stands near its end, as in teasers."""
    folded, ends = words.folded, words.paragraph_ends
    dots = np.flatnonzero(folded == ord("."))
    ellipses = np.sort(np.concatenate((dots[2:][dots[2:] - dots[:-2] == 2], np.flatnonzero(folded == ord("~")), [0])))
    distance = ends - ellipses[ellipses.searchsorted(ends) - 1]
    kinds = np.full(256, 5, np.intp)
    for kind, signs in enumerate((".", "!?", '")', ",;", ":")):
        kinds[list(signs.encode())] = kind
    kinds[ord("a") : ord("z") + 1] = 6
    last = folded[ends - 1]
    is_cut = distance <= np.minimum(words.sizes, _NEAR_END_CHARS)
    # An author's ellipsis touches its word, while a site often sets its own apart.
    before = folded[ends - distance - np.where(folded[ends - distance] == ord("~"), 1, 3)]
    return np.where(is_cut, 7 + np.isin(before, list(b" [(")) + 2 * (distance > 1), kinds[last]), is_cut


def _shared_stems(words: Words, page: _Pages, own_chars: Numbers) -> list[Numbers]:
    """The percentage of a paragraph's longer words that are in another, in the own text, and in each neighbour."""
    is_content = (words.lengths >= _STEM) & (words.folded[words.starts] != DIGIT)
    # A stem takes five bytes, which leaves three for its paragraph in one sorted number.
    keys = np.sort(words.prefixes(_STEM)[is_content] << np.uint64(24) | words.owners[is_content].astype(np.uint64))
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    owners, stems = (keys & np.uint64(0xFFFFFF)).astype(np.intp), keys >> np.uint64(24)
    continues = np.zeros(len(keys) + 1, np.bool_)  # the one before has the same stem and page
    continues[1:-1] = (stems[1:] == stems[:-1]) & (np.diff(page.numbers[owners]) == 0)
    runs = np.diff(np.flatnonzero(~continues))
    is_own = own_chars[owners] >= _LONG_CHARS // 2
    is_adjacent = continues.copy()
    is_adjacent[1:-1] &= np.diff(owners) == 1
    shared = (
        continues[:-1] | continues[1:],
        np.repeat(sums_of_runs(is_own, runs), runs) > is_own,
        is_adjacent[:-1],
        is_adjacent[1:],
    )
    size = len(words.sizes)
    stem_counts = np.bincount(owners, minlength=size)
    return [100 * np.bincount(owners[each], minlength=size) // (stem_counts + 1) for each in shared]
