"""Finds the edits that turn words into their lemmas or syntactic words, and learns to rank them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from classla_web.annotate.compact.edits import (
    ANY_LETTER,
    KEEP_STRESS,
    Edit,
    EditRanker,
    EditTables,
    Stress,
    without_acute,
)
from classla_web.annotate.compact.letters import Letters, salted
from classla_web.annotate.compact.linear import Feature, both
from classla_web.document import Indices
from classla_web.train.linear import fit_choices

LONGEST_WORD, LONGEST_BACK = 40, 16
LONGEST_SINGLE_BACK = 3  # an edit that only one word shows must be as small as this
MOST_EDITS_OF_AN_ENDING, MOST_EXAMPLES = 40, 40_000
_FARTHEST_STRESS = 4


class Example(NamedTuple):
    word: str
    word_class: str
    result: str


def learn_edits(
    examples: Sequence[Example],
    context: Callable[[Indices], Sequence[Feature]],
    attested: Iterable[str],
    needed: Collection[str] = (),
) -> EditTables:
    """All is in lower case. `context` is of the examples with these indices; `needed` words keep their edits."""
    usable = [index for index, each in enumerate(examples) if max(len(each.word), len(each.result)) <= LONGEST_WORD]
    distinct = list(dict.fromkeys(map(examples.__getitem__, usable)))
    letters = {letter for each in distinct for letter in each.word + each.result}
    vowels = sorted(letter for letter in letters if len(plain := without_acute(letter)) == 1 and plain != letter)
    stress = Stress("".join(vowels))
    found = {each: _edit_between(each.word, each.result, stress) for each in distinct}
    main_words = [_main_word(each, edit) for each, edit in found.items()]
    results = Counter(zip((each.word_class for each in distinct), main_words, strict=True))
    tables = EditTables(
        np.array([("", *Edit()), *_useful(found, needed)], str),
        np.array(vowels, str),
        np.array(list(results), str).reshape(-1, 2),
        np.array(list(results.values()), np.int32),
        np.unique(salted(Letters(stress.removed(list(attested))).whole(), 0)),
        np.zeros(0, np.int8),
    )

    def hashes(words: Sequence[str]) -> Feature:
        return Letters(stress.removed(words)).whole()

    chosen = np.sort(np.random.default_rng(0).permutation(usable)[:MOST_EXAMPLES])
    words, classes, wanted = zip(*map(examples.__getitem__, chosen.tolist()), strict=True)
    ranker = EditRanker(tables)
    candidates = ranker.candidates(words, Letters(classes).whole())
    keys = both(Letters(words).whole()[candidates.words], candidates.classes[candidates.words])
    all_words, all_classes, _ = zip(*distinct, strict=True)
    own_keys = both(Letters(all_words).whole(), Letters(all_classes).whole(), hashes(main_words))
    is_own = np.isin(both(keys, ranker.results(candidates)), own_keys)
    is_right = np.zeros_like(is_own)
    is_right[is_own] = [
        ranker.applied(words[word], ranker.edits[edit]) == wanted[word]
        for word, edit in zip(candidates.words[is_own].tolist(), candidates.edits[is_own].tolist(), strict=True)
    ]
    tables.weights = fit_choices(
        ranker.features(words, candidates, context(chosen), is_own), candidates.words, is_right
    )
    return tables


def _edit_between(word: str, result: str, stress: Stress) -> Edit:
    """The stem is their longest common stretch."""
    if word == result:
        return Edit()
    plain, plain_result = stress.removed([word, result])
    start, new_start, size = 0, 0, len(commonprefix([plain, plain_result]))
    if 2 * size < min(len(word), len(result)):
        longest = SequenceMatcher(None, plain, plain_result, autojunk=False).find_longest_match()
        start, new_start, size = longest if longest.size > size + 1 else (0, 0, size)
    stem, new_stem = word[start : start + size], result[new_start : new_start + size]
    for vowel in range(KEEP_STRESS, _FARTHEST_STRESS + 1) if size else ():
        if stress.moved(stem, vowel) == new_stem:
            if result == word[:size]:  # a chain of suffixes is seldom seen twice, so any may be cut
                return Edit(back=ANY_LETTER * (len(word) - size))
            return Edit(plain[:start], result[:new_start], plain[start + size :], result[new_start + size :], vowel)
    return Edit(back=f" {plain}", new_back=result)


def _main_word(example: Example, edit: Edit) -> str:
    """The word of the result that holds the stem."""
    return example.result.split(" ")[min(edit.new_front.count(" "), example.result.count(" "))]


def _useful(found: dict[Example, Edit], needed: Collection[str]) -> Iterable[tuple[str | int, ...]]:
    uses: Counter[tuple[str, Edit]] = Counter()
    for example, edit in found.items():
        uses[example.word_class, edit] += 1 + (example.word in needed) * len(found)
    kept: Counter[tuple[str, str]] = Counter()
    for (word_class, edit), count in uses.most_common():
        is_small = len(edit.back) <= LONGEST_SINGLE_BACK and not (edit.front or edit.new_front)
        if edit != Edit() and len(edit.back) <= LONGEST_BACK and (count > 1 or is_small):
            kept[word_class, edit.back] += 1
            if kept[word_class, edit.back] <= MOST_EDITS_OF_AN_ENDING:
                yield word_class, *edit
