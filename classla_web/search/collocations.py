"""The words that stand near a query's hits, with Sketch Engine's association scores."""

from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from classla_web.document import Indices
from classla_web.errors import SettingsError
from classla_web.index.arrays import as_mask
from classla_web.index.whole import Source
from classla_web.ngrams import checked_count
from classla_web.search.hits import DEFAULT_WINDOW, HitFilters, Query, Window, sides_of
from classla_web.search.totals import Totals, best_first
from classla_web.search.values import quoted

Scores = NDArray[np.float64]
Measure = Literal["logdice", "mi", "t-score", "log-likelihood", "count"]

MEASURES = ("logdice", "mi", "t-score", "log-likelihood", "count")
_TOKENS_AT_ONCE = 1 << 22
_FIRST_LOOKED_UP = 200


class Collocate(NamedTuple):
    collocate: str
    count: int  # type: ignore[assignment]  # of the hits that have it in their window
    frequency: int  # in the chosen texts
    logdice: float
    mi: float
    t_score: float
    log_likelihood: float
    near: str  # gives its lines, as `search(corpus, query, near=near, within_tokens=window)`


def log_dice(together: NDArray[Any], first: NDArray[Any] | int, second: NDArray[Any]) -> Scores:
    return np.asarray(14 + np.log2(2 * together / (first + second)))


def _scores(together: Indices, hits: int, frequencies: Indices, size: int) -> dict[str, Scores]:
    def entropy(count: Any) -> Any:
        return np.maximum(count, 0) * np.log(np.maximum(count, 1))

    both, other = together.astype(float), np.maximum(frequencies, 1).astype(float)
    expected = hits * other / size
    gained = entropy(both) + entropy(hits - both) + entropy(other - both) + entropy(size + both - hits - other)
    lost = entropy(hits) + entropy(other) + entropy(size - hits) + entropy(size - other) - entropy(size)
    measures = (
        log_dice(both, hits, other),
        np.log2(both / expected),
        (both - expected) / np.sqrt(both),
        2 * (gained - lost),
    )
    return dict(zip(MEASURES, (*measures, both), strict=True))


def collocations(
    corpus: Source,
    query: str,
    *,
    window: Window = DEFAULT_WINDOW,
    attr: str | None = None,
    min_count: int = 2,
    sort: Measure = "logdice",
    limit: int | None = 50,
    jobs: int | None = None,
    **filters: Unpack[HitFilters],
) -> list[Collocate]:
    """The lemmas, or values of `attr`, in a window around the hits. Each counts once for a hit."""
    for option, number in (("min_count", min_count), ("limit", 1 if limit is None else limit)):
        checked_count(option, number)
    if sort not in MEASURES:
        raise SettingsError(f"sort cannot be {sort!r}. Give one of {', '.join(MEASURES)}.")
    found, (left, right), totals, size = Query(corpus, query, filters, jobs), sides_of(window), Totals(), 0
    index, subcorpus = found.index, found.subcorpus
    name = index.require_column(attr or index.lemma, "--attr")
    for hits in found.in_batches(_TOKENS_AT_ONCE // (left + right)):
        around = np.c_[hits.starts[:, None] - np.arange(left, 0, -1), hits.ends[:, None] + np.arange(right)]
        if subcorpus.cuts_texts:
            around[~subcorpus.holds(around.ravel(), around.ravel() + 1).reshape(around.shape)] = -1
        values, ids = index.column(name, around.ravel())
        totals.add(values, _rows_with_each(ids.reshape(around.shape), len(values)))
        size += hits.size
    values, counts = totals.result()
    chosen = np.flatnonzero((counts >= min_count) & as_mask(pc.not_equal(values, "")))
    values, counts = values.take(chosen), counts[chosen]
    if limit is not None and sort in ("logdice", "count") and len(counts) > max(limit, _FIRST_LOOKED_UP):
        # No logDice is above that of a word which occurs nowhere else, so most frequencies need no looking up.
        likely = best_first(counts, values, max(limit, _FIRST_LOOKED_UP))
        known = _scores(counts[likely], size, subcorpus.frequencies(name, values.take(likely)), subcorpus.size)[sort]
        at_best = log_dice(counts, size, np.ones(1)) if sort == "logdice" else counts
        chosen = np.flatnonzero(at_best >= np.sort(known)[-limit])
        values, counts = values.take(chosen), counts[chosen]
    frequencies = subcorpus.frequencies(name, values)
    scores = _scores(counts, size, frequencies, max(subcorpus.size, 1))
    rows = best_first(scores[sort], values, limit)
    words = values.take(rows).to_pylist()
    columns = (each[rows].tolist() for each in (counts, frequencies, *map(scores.__getitem__, MEASURES[:4])))
    return list(map(Collocate, words, *columns, (f"[{name}=={quoted(word)}]" for word in words)))


def _rows_with_each(ids: Indices, size: int) -> Indices:
    """How many rows hold each id."""
    ordered = np.sort(ids.astype(np.int32), axis=1)
    repeats = ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]]
    return np.bincount(ids.ravel(), minlength=size) - np.bincount(repeats, minlength=size)
