"""The lemmas that keep the same company as another, by Sketch Engine's measure."""

from typing import NamedTuple, Unpack

import numpy as np
import pyarrow.compute as pc

from classla_web.document import Indices
from classla_web.index.arrays import Coded, Strings, as_mask, combined, indices_among
from classla_web.index.relations import inverse
from classla_web.index.whole import Source
from classla_web.ngrams import checked_count
from classla_web.search.collocations import Scores
from classla_web.search.subcorpus import TextFilters
from classla_web.search.totals import best_first
from classla_web.search.triples import Headword, Trees, Triples

# To sketch every word would take as long as to index the corpus. So the words that share the headword's best collocates
# are ranked roughly, and the first of them are scored in full. These are the tokens that each step may visit.
_CONTEXT_TOKENS, _CANDIDATE_TOKENS = 200_000, 400_000
_MOST_LEMMAS = 5_000  # in either step
_TRIPLES_GROWTH = 0.6  # a word's distinct triples grow as about this power of its frequency


class SimilarWord(NamedTuple):
    lemma: str
    score: float  # from 0 to 1
    count: int  # type: ignore[assignment]  # its frequency in the chosen texts, in any part of speech
    shared: int  # pairs of a relation and a collocate
    headword: str
    pos: str


def thesaurus(
    corpus: Source,
    lemma: str,
    *,
    pos: str | None = None,
    limit: int = 20,
    jobs: int | None = None,
    **filters: Unpack[TextFilters],
) -> list[SimilarWord]:
    """The lemmas of the same part of speech whose word sketches are most like this one's."""
    checked_count("limit", limit)
    trees = Trees(corpus, filters, jobs)
    if not (headword := trees.headword(lemma, pos)):
        return []
    own, own_scores = _associated(trees, trees.condition(headword))
    if not (candidates := _candidates(trees, headword, own, own_scores, limit)):
        return []
    others, scores = _associated(trees, trees.any_of(candidates, headword.pos))
    (lemmas, ids), shared = others.headwords, indices_among(others.contexts(), own.contexts())
    first, second = own_scores[shared], scores
    overlaps = np.bincount(ids, (first + second - (first - second) ** 2 / 50) * (shared >= 0))
    similarities = overlaps / (own_scores.sum() + np.bincount(ids, scores))
    rows = best_first(similarities, lemmas, limit)
    rows = rows[similarities[rows] > 0]
    counts, contexts = trees.subcorpus.frequencies(trees.index.lemma, lemmas.take(rows)), np.bincount(ids[shared >= 0])
    columns = lemmas.take(rows).to_pylist(), similarities[rows].tolist(), counts.tolist(), contexts[rows].tolist()
    return [SimilarWord._make((*row, *headword)) for row in zip(*columns, strict=True)]


def _associated(trees: Trees, condition: str) -> tuple[Triples, Scores]:
    triples = trees.counted(condition)[0]
    scores = trees.scores(triples)
    return triples.only(scores > 0), scores[scores > 0]


def _candidates(trees: Trees, headword: Headword, own: Triples, scores: Scores, least: int) -> list[str]:
    name, collocates = trees.index.lemma, own.collocates.values
    worth = np.bincount(own.collocates.ids, scores * np.log1p(own.counts), len(collocates))
    frequencies = trees.subcorpus.frequencies(name, collocates)
    if not (chosen := _affordable(collocates, worth / np.sqrt(frequencies), frequencies, _CONTEXT_TOKENS, 1)):
        return []
    found = trees.counted(trees.any_of(chosen))[0]
    seen_from_there = Coded(inverse(found.relations.values), found.relations.ids)
    shared = indices_among(combined([seen_from_there, found.headwords]).spelt(), own.contexts())
    is_alike = as_mask(
        pc.and_(pc.equal(found.collocate_tags, headword.pos), pc.not_equal(found.collocates.spelt(), headword.lemma))
    )
    is_alike &= shared >= 0
    lemmas, ids = found.collocates.only(np.flatnonzero(is_alike))
    overlaps, frequencies = np.bincount(ids, scores[shared[is_alike]]), trees.subcorpus.frequencies(name, lemmas)
    sizes = 1 + (frequencies / own.counts.sum()) ** _TRIPLES_GROWTH
    return _affordable(lemmas, overlaps / sizes, frequencies, _CANDIDATE_TOKENS, least)


def _affordable(lemmas: Strings, worth: Scores, frequencies: Indices, tokens: int, least: int) -> list[str]:
    order = best_first(worth, lemmas, _MOST_LEMMAS)
    chosen: list[str] = lemmas.take(
        order[: max(least, int(frequencies[order].cumsum().searchsorted(tokens)))]
    ).to_pylist()
    return chosen
