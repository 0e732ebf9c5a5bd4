"""Learns the lemmatiser's tables: the lemmas of known words, their capitals, and a ranker of edits for the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lemmatiser import (
    AS_IN_FORM,
    BY_CLASS,
    BY_TAG,
    TITLE,
    LemmaTables,
    Readings,
    with_capitals,
    with_plain_case,
    word_class,
)
from classla_web.annotate.compact.letters import Hashes
from classla_web.document import Indices, numbered
from classla_web.train.edits import Example, learn_edits

Reading = tuple[str, str]  # a form and the key of its tag
Votes = dict[Reading, Counter[Any]]
_DOTLESS_SHARE = 0.02


def learn_lemmas(treebank: Mapping[tuple[str, str, str], int], attested: Iterable[str]) -> dict[str, Any]:
    """The arrays of a lemmatiser. `treebank` counts a form, a tag's key and a lemma; `attested` are further forms."""
    forms, keys, lemmas = map(list, zip(*treebank, strict=True))
    attested = [*forms, *attested]
    if has_dotless_i := sum("ı" in form for form in forms) > _DOTLESS_SHARE * len(forms):
        forms, lemmas, attested = map(with_plain_case, (forms, lemmas, attested))
    votes: Votes = defaultdict(Counter)
    capitals: Votes = defaultdict(Counter)
    for form, key, lemma, count in zip(forms, keys, lemmas, treebank.values(), strict=True):
        votes[form.lower(), key][lemma.lower()] += count
        vote_on_capitals(capitals, form, key, lemma, count)

    readings, wanted = Readings(*zip(*votes, strict=True)), [each.most_common(1)[0][0] for each in votes.values()]
    tables, edits = tables_of_edits(readings, wanted, np.empty((0, 2), str))
    uses = np.array([each.total() for each in votes.values()])
    for kind in (BY_CLASS, BY_TAG):
        word_keys, groups = np.unique(readings.word_keys(kind), return_inverse=True)
        add_rules(tables, word_keys, commonest(groups, edits, uses)[0])
    if capitals:
        add_rules(tables, *capital_rules(capitals))
    examples = [Example(word, word_class(key), lemma) for (word, key), lemma in zip(votes, wanted, strict=True)]
    ranker = learn_edits(examples, readings.context, map(str.lower, attested))
    return vars(tables) | ranker.arrays() | {"has_dotless_i": has_dotless_i}


def vote_on_capitals(votes: Votes, form: str, key: str, lemma: str, weight: Any) -> None:
    for kind in [kind for kind in range(4) if with_capitals(lemma.lower(), form, kind) == lemma][:1]:
        is_mixed = not (form.islower() or form.isupper() or form.istitle())  # as an acronym with an ending is
        votes[form, key][AS_IN_FORM if is_mixed and kind == TITLE else kind] += weight


def tables_of_edits(readings: Readings, lemmas: list[str], prefixes: NDArray[np.str_]) -> tuple[LemmaTables, Indices]:
    """Tables without rules as yet, and the edit that gives each reading its lemma."""
    found = [(0, "")]
    for word, start, lemma in zip(readings.words, readings.prefix_lengths(prefixes).tolist(), lemmas, strict=True):
        kept = len(commonprefix([word[start:], lemma]))
        found.append((len(word) - start - kept, lemma[kept:]))
    distinct, numbers = numbered(found)
    cuts, additions = zip(*distinct, strict=True)
    keys, values = np.zeros(1, np.uint64), np.zeros(1, np.int32)
    return LemmaTables(keys, values, np.array(cuts, np.int32), np.array(additions), prefixes), numbers[1:]


def capital_rules(votes: Votes) -> tuple[Hashes, NDArray[np.intp]]:
    rows = [(*reading, *counts.most_common(1)[0]) for reading, counts in votes.items() if counts]
    forms, keys, kinds, uses = zip(*rows, strict=True)
    word_keys, class_keys = Readings(forms, keys).capital_keys()
    classes, class_numbers = np.unique(class_keys, return_inverse=True)
    usual, _ = commonest(class_numbers, np.array(kinds), np.ones(len(kinds)))
    words, word_numbers = np.unique(word_keys, return_inverse=True)
    own, _ = commonest(word_numbers, np.array(kinds), np.array(uses))
    is_new = np.bincount(word_numbers, own[word_numbers] != usual[class_numbers]) > 0
    return np.concatenate([classes, words[is_new]]), np.concatenate([usual, own[is_new]])


def commonest(
    groups: NDArray[np.intp], values: NDArray[np.intp], weights: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """For each group: the value with the most weight, and that weight."""
    pairs, inverse = np.unique(groups << 32 | values, return_inverse=True)
    totals = np.bincount(inverse, weights)
    order = np.lexsort((-totals, pairs >> 32))
    firsts = order[np.unique(pairs[order] >> 32, return_index=True)[1]]
    return pairs[firsts] & 0xFFFFFFFF, totals[firsts]


def add_rules(tables: LemmaTables, keys: Hashes, values: NDArray[np.intp]) -> None:
    tables.keys, firsts = np.unique(np.concatenate([keys, tables.keys]), return_index=True)
    tables.values = np.concatenate([values, tables.values])[firsts].astype(np.int32)
