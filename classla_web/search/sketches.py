"""Word sketches: a lemma's collocates by grammatical relation, and how those of two lemmas differ."""

from itertools import islice
from typing import NamedTuple, Unpack

import numpy as np
import pyarrow.compute as pc

from classla_web.document import DEPREL, Indices
from classla_web.index.arrays import Mask, as_mask, indices_among, ranks_in_runs, strings
from classla_web.index.relations import ADPOSITION, CASE, COORDINATION, OF, WITH_PREPOSITION
from classla_web.index.segment import UPOS
from classla_web.index.whole import Source
from classla_web.ngrams import checked_count
from classla_web.search.collocations import Scores
from classla_web.search.phrases import typical_phrases
from classla_web.search.subcorpus import TextFilters
from classla_web.search.triples import Headword, Trees, Triples
from classla_web.search.values import quoted

_CONTENT_WORDS = ("ADJ", "ADV", "NOUN", "PROPN", "VERB")
_GRAMMATICAL = r"^(aux|cop|mark|expl|det|clf)(:|$)"  # what governs such a word is as arbitrary
_OF_CLAUSES = r"^((advcl|appos)(:.*|_of)?|ccomp|csubj_of)$"  # they join statements, whose words are no collocation


class SketchRow(NamedTuple):
    relation: str
    collocate: str
    count: int  # type: ignore[assignment]
    logdice: float
    phrase: str  # the commonest short one that holds both words
    query: str  # gives a line for each instance
    relation_count: int  # of the headword in this relation, with any collocate
    collocate_pos: str
    headword: str
    pos: str


class SketchDifference(NamedTuple):
    relation: str
    collocate: str
    count: int  # type: ignore[assignment]
    logdice: float  # 0 without instances
    other_count: int
    other_logdice: float
    difference: float  # above 0 where it is more typical of the headword
    query: str
    other_query: str
    headword: str
    other_headword: str
    pos: str


def word_sketch(
    corpus: Source,
    lemma: str,
    *,
    pos: str | None = None,
    min_count: int = 2,
    limit: int | None = 10,
    unfiltered: bool = False,
    jobs: int | None = None,
    **filters: Unpack[TextFilters],
) -> list[SketchRow]:
    """The best `limit` collocates in each relation, by logDice. The commonest relation comes first.

    An `unfiltered` sketch also has function words, and the relations between clauses.
    """
    _check(min_count, limit)
    trees = Trees(corpus, filters, jobs)
    if not (headword := trees.headword(lemma, pos)):
        return []
    triples, instances = trees.counted(trees.condition(headword))
    triples = triples.only((triples.counts >= min_count) & _are_lexical(triples, headword, unfiltered))
    scores = trees.scores(triples)
    rows = _best_of_each_relation(triples, scores, triples.totals, limit)
    shown = triples.only(rows)
    relations, collocates = (each.spelt().to_pylist() for each in (shown.relations, shown.collocates))
    queries = [_query(trees, headword, *context) for context in zip(relations, collocates, strict=True)]
    phrases = typical_phrases(trees.index, shown, instances)
    later = islice(trees.instances(trees.condition(headword)), 1, None)
    while not all(phrases):
        phrases = [a or b for a, b in zip(phrases, typical_phrases(trees.index, shown, next(later)), strict=True)]
    columns = (shown.counts.tolist(), scores[rows].tolist(), phrases, queries)
    details = (shown.totals.tolist(), shown.collocate_tags.to_pylist())
    return [SketchRow._make((*row, *headword)) for row in zip(relations, collocates, *columns, *details, strict=True)]


def sketch_difference(
    corpus: Source,
    lemma: str,
    against: str,
    *,
    pos: str | None = None,
    min_count: int = 2,
    limit: int | None = 12,
    unfiltered: bool = False,
    jobs: int | None = None,
    **filters: Unpack[TextFilters],
) -> list[SketchDifference]:
    """In each relation, the best collocates of either lemma, from those typical of `lemma` to those of `against`."""
    _check(min_count, limit)
    trees = Trees(corpus, filters, jobs)
    first = trees.headword(lemma, pos)
    if not first or not (second := trees.headword(against, first.pos)):
        return []
    triples = trees.counted(trees.any_of([first.lemma, second.lemma], first.pos))[0]
    is_listed = (triples.counts >= min_count) & _are_lexical(triples, first, unfiltered)
    triples = triples.only(indices_among(triples.contexts(), triples.only(is_listed).contexts()) >= 0)
    scores, totals = trees.scores(triples), np.zeros(len(triples.relations.values), np.intp)
    np.maximum.at(totals, triples.relations.ids, triples.totals)
    spellings = (each.spelt().to_pylist() for each in triples[:3])
    known = dict(
        zip(zip(*spellings, strict=True), zip(triples.counts.tolist(), scores.tolist(), strict=True), strict=True)
    )
    keys, best = list(known), dict[str, dict[str, None]]()
    for row in _best_of_each_relation(triples, scores, totals[triples.relations.ids], None).tolist():
        best.setdefault(keys[row][1], {})[keys[row][2]] = None
    found: list[SketchDifference] = []
    for relation, collocates in best.items():
        rows = []
        for collocate in list(collocates)[:limit]:
            own, other = (known.get((each.lemma, relation, collocate), (0, 0.0)) for each in (first, second))
            queries = (_query(trees, each, relation, collocate) for each in (first, second))
            cells = (relation, collocate, *own, *other, own[1] - other[1], *queries, first.lemma, *second)
            rows.append(SketchDifference._make(cells))
        found += sorted(rows, key=lambda row: -row.difference)
    return found


def _check(min_count: int, limit: int | None) -> None:
    checked_count("min_count", min_count)
    checked_count("limit", 1 if limit is None else limit)


def _are_lexical(triples: Triples, headword: Headword, unfiltered: bool) -> Mask:
    """Content words other than the headword, and the prepositions that govern it."""
    relations, collocates = triples.relations.spelt(), triples.collocates.spelt()
    is_repeated = as_mask(pc.equal(collocates, triples.headwords.spelt()))
    if unfiltered:  # such an arc would count from both of its ends
        return ~(is_repeated & as_mask(pc.equal(relations, COORDINATION)))
    is_content = as_mask(pc.is_in(triples.collocate_tags, strings(_CONTENT_WORDS)))
    is_content &= ~as_mask(pc.match_substring_regex(relations, _OF_CLAUSES))
    if headword.pos in _CONTENT_WORDS:
        is_content &= ~as_mask(pc.match_substring_regex(pc.replace_substring(relations, OF, ""), _GRAMMATICAL))
    is_preposition = as_mask(pc.and_(pc.equal(relations, CASE), pc.equal(triples.collocate_tags, ADPOSITION)))
    is_word = as_mask(pc.match_substring_regex(collocates, r"^\pL"))
    return (is_content | is_preposition) & is_word & ~is_repeated


def _best_of_each_relation(triples: Triples, scores: Scores, totals: Indices, limit: int | None) -> Indices:
    relations, collocates = (
        pc.rank(each.values).to_numpy()[each.ids] for each in (triples.relations, triples.collocates)
    )
    order = np.lexsort((collocates, -scores, relations, -totals))
    return order if limit is None else order[ranks_in_runs(relations[order]) < limit]


def _query(trees: Trees, headword: Headword, relation: str, collocate: str) -> str:
    """Its hit is the dependent, so that there is one line for each arc."""
    own, other = trees.condition(headword), f"{trees.index.lemma}=={quoted(collocate)}"
    if relation == COORDINATION:
        return f'[{DEPREL}=="{relation}" & ({own} & head({other}) | {other} & head({own}))]'
    dependent, head = (own, other) if relation.endswith(OF) else (other, own)
    name, case = relation.removesuffix(OF), f'{DEPREL}=="{CASE}" & {UPOS}=="{ADPOSITION}"'
    plain, _, preposition = name.partition(":")
    if plain in WITH_PREPOSITION and name not in trees.relation_names:
        name, dependent = plain, f"{dependent} & child({case} & {trees.index.lemma}=={quoted(preposition)})"
    elif name in WITH_PREPOSITION:
        dependent += f" & !child({case})"
    return f"[{DEPREL}=={quoted(name)} & {dependent} & head({head})]"
