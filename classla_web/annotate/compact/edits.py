"""Rewrites a word by the likeliest of the edits seen in training: into its lemma, or into its syntactic words."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Hashes, HashIndex, Letters, powers, replaced, salted
from classla_web.annotate.compact.linear import Feature, Weights, both, scores
from classla_web.document import Indices, indices_of_runs

ACUTE = "\u0301"
KEEP_STRESS = -1
ANY_LETTER = "\t"  # in the `back` of an edit
_ENDINGS = 7


class Edit(NamedTuple):
    """Replaces both ends of a word. `front` and `back` have no stress marks; a space before `back` is the edge."""

    front: str = ""
    new_front: str = ""
    back: str = ""
    new_back: str = ""
    stress: int = KEEP_STRESS  # the vowel of the stem that gets the acute, from its end; 0 for none


class Stress:
    """Where an acute marks the stress, as in Greek, inflection moves it along the stem."""

    def __init__(self, stressed_vowels: str) -> None:
        self._stressed = {without_acute(vowel): vowel for vowel in stressed_vowels}
        self._plain = {ord(stressed): plain for plain, stressed in self._stressed.items()}

    def removed(self, words: Sequence[str]) -> Sequence[str]:
        swaps = ((stressed, plain) for plain, stressed in self._stressed.items())
        return replaced(words, swaps) if self._plain else words

    def moved(self, stem: str, vowel: int) -> str:
        if vowel == KEEP_STRESS:
            return stem
        stem = stem.translate(self._plain)
        vowels = [index for index, letter in enumerate(stem) if letter in self._stressed]
        if not (vowel and vowels):
            return stem
        index = vowels[-min(vowel, len(vowels))]
        return stem[:index] + self._stressed[stem[index]] + stem[index + 1 :]


def without_acute(letter: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", letter).replace(ACUTE, ""))


@dataclass
class EditTables:
    edits: NDArray[np.str_]  # rows of a word class and the fields of an edit. The first changes nothing
    stressed_vowels: NDArray[np.str_]
    results: NDArray[np.str_]  # rows of a word class and a known result: a lemma, or the main word of a token
    result_counts: NDArray[np.int32]  # the distinct words that gave each
    attested: Hashes  # of the words that training saw, without stress marks, in ascending order
    weights: Weights

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"edit_{name}": value for name, value in vars(self).items()}

    @classmethod
    def among(cls, arrays: Mapping[str, NDArray[Any]]) -> Self | None:
        return cls(*(arrays[f"edit_{field.name}"] for field in fields(cls))) if "edit_weights" in arrays else None


class Candidates(NamedTuple):
    """Each edit that fits a word. Those that change nothing come first, one for each word."""

    words: Indices
    edits: Indices
    letters: Letters  # of the words, without stress marks
    classes: Hashes  # per word


class _Counts:
    def __init__(self, keys: Hashes, counts: NDArray[Any]) -> None:
        distinct, groups = np.unique(keys, return_inverse=True)
        self._index, self._counts = HashIndex(distinct), np.append(np.bincount(groups, counts), 0).astype(np.intp)

    def of(self, keys: Hashes) -> Indices:
        return self._counts[self._index.find(keys)]


class EditRanker:
    def __init__(self, tables: EditTables) -> None:
        self._weights, self._stress = tables.weights, Stress("".join(tables.stressed_vowels.tolist()))
        classes, fronts, new_fronts, backs, new_backs, stresses = tables.edits.T.tolist()
        self.edits = list(map(Edit, fronts, new_fronts, backs, new_backs, map(int, stresses)))
        self._fronts, self._backs = Letters(fronts), Letters(backs)
        # What joins the stem in the result's main word.
        self._before = Letters(self._stress.removed([each.rpartition(" ")[2] for each in new_fronts]))
        self._after = Letters(self._stress.removed([each.partition(" ")[0] for each in new_backs]))
        self._additions = both(Letters(new_fronts).whole(), Letters(new_backs).whole())
        self._stresses = np.array([edit.stress - KEEP_STRESS for edit in self.edits])
        self._adds_stress = Letters(self._stress.removed(new_backs)).whole() != Letters(new_backs).whole()

        required = Letters([back.strip(ANY_LETTER) for back in backs])
        keys = salted(both(Letters(classes).whole(), required.whole()), 0)[1:]
        self._by_back = keys.argsort(kind="stable") + 1
        distinct, firsts = np.unique(keys[self._by_back - 1], return_index=True)
        self._back_index, self._bounds = HashIndex(distinct), np.append(firsts, len(keys))

        classes, results = tables.results.T.tolist()
        unstressed = self._stress.removed(results)
        hashes = Letters(unstressed).whole()
        self._in_class = _Counts(salted(both(Letters(classes).whole(), hashes), 0), tables.result_counts)
        self._in_any_class = _Counts(salted(hashes, 0), tables.result_counts)
        self._attested = HashIndex(tables.attested)
        self._known = set(results)
        self._stressed = dict(zip(zip(classes, unstressed, strict=True), results, strict=True))

    def candidates(self, words: Sequence[str], classes: Hashes) -> Candidates:
        """`words` are in lower case."""
        letters = Letters(self._stress.removed(words))
        endings = letters.endings(int(self._backs.lengths.max()) + 1)
        word, size = np.nonzero(np.arange(endings.shape[1]) <= letters.lengths[:, None] + 1)
        group = self._back_index.find(salted(both(classes[word], endings[word, size]), 0))
        word, group = word[group >= 0], group[group >= 0]
        counts = self._bounds[group + 1] - self._bounds[group]
        word, edit = word.repeat(counts), self._by_back[indices_of_runs(self._bounds[group], counts)]
        starts, fronts = letters.starts[word], self._fronts.lengths[edit]
        # Some stem must be left, unless the edit is of the whole word and its edge.
        stems = letters.lengths[word] - fronts - self._backs.lengths[edit]
        fits = ((stems > 0) | ((stems == -1) & (fronts == 0))) & (
            letters.hashes(starts, starts + fronts) == self._fronts.whole()[edit]
        )
        own = np.arange(len(words))
        return Candidates(np.append(own, word[fits]), np.append(np.zeros_like(own), edit[fits]), letters, classes)

    def results(self, candidates: Candidates) -> Hashes:
        """The hash of the main word that each gives, without stress marks."""
        edit, (starts, ends) = candidates.edits, self._stems(candidates)
        rest = candidates.letters.hashes(starts, ends) + powers(ends - starts) * self._after.whole()[edit]
        results: Hashes = self._before.whole()[edit] + powers(self._before.lengths[edit]) * rest
        return results

    def _stems(self, candidates: Candidates) -> tuple[Indices, Indices]:
        word, edit, letters, _ = candidates
        starts = letters.starts[word] + self._fronts.lengths[edit]
        return starts, np.maximum(letters.ends[word] - self._backs.lengths[edit], starts)

    def features(
        self, words: Sequence[str], candidates: Candidates, context: Sequence[Feature], own: Feature | int = 0
    ) -> Iterator[Feature]:
        """`context` is per word. In training, `own` marks the results that a word must not know from itself."""
        word, edit, letters, classes = candidates
        word_class, tag, (starts, ends) = classes[word], context[0][word], self._stems(candidates)
        addition, stress, word_ends = self._additions[edit], self._stresses[edit], letters.ends[word]
        change = both(word_class, self._fronts.whole()[edit], letters.hashes(ends, word_ends), addition)
        results, changes_nothing = self.results(candidates), edit == 0
        in_class = (self._in_class.of(salted(both(word_class, results), 0)) - own).clip(0, 3)
        in_any_class = (self._in_any_class.of(salted(results, 0)) - own).clip(0, 2)
        is_attested = (self._attested.find(salted(results, 0)) >= 0) & ~changes_nothing
        evidence = both(word_class, in_class > 0, in_any_class > 0, is_attested)
        length, cut = (ends - starts).clip(max=9), self._backs.lengths[edit]
        yield from (change, both(change, length), both(word_class, cut), both(change, in_class > 0))
        yield from (in_class, both(in_any_class, changes_nothing), evidence, both(evidence, length))
        yield from (both(word_class, in_class, cut), both(evidence, addition))

        endings, with_tag = letters.endings(_ENDINGS + 1), both(change, tag)
        yield from (both(change, endings[word, size]) for size in range(1, _ENDINGS + 1))
        yield from (both(with_tag, endings[word, size]) for size in range(2, 5))
        yield both(change, letters.whole()[word])
        yield both(change, letters.hashes(letters.starts, letters.starts + 2)[word])
        for size in range(1, 5):
            stem_ending = letters.hashes(np.maximum(ends - size, starts), ends)
            cut_start = letters.hashes(ends, np.minimum(ends + size, word_ends))
            yield from (both(word_class, addition, stem_ending), both(word_class, addition, cut_start, in_class > 0))
            if size < 3:
                yield from (both(addition, stem_ending, cut_start), both(addition, tag, cut_start))
        for feature in context:
            yield from (both(change, feature[word]), both(word_class, addition, feature[word]))

        # The form's own stress shows in its ending.
        stressed = Letters(words)
        stressed_endings = stressed.endings(6)[word]
        has_stress = np.where(stress == 0, stressed.hashes(starts, ends) != letters.hashes(starts, ends), stress > 1)
        yield both(has_stress, self._adds_stress[edit], changes_nothing)
        yield from (both(stress, word_class), both(stress, change), both(stress, with_tag), both(stress, addition))
        yield from (both(stress, change, stressed_endings[:, size]) for size in (3, 4, 5))

    def rewritten(self, words: Sequence[str], classes: Sequence[str], context: Sequence[Feature]) -> list[str]:
        candidates = self.candidates(words, Letters(classes).whole())
        found = scores(self._weights, self.features(words, candidates, context)).astype(np.int64)
        best = np.full(len(words), np.iinfo(np.int64).min)
        np.maximum.at(best, candidates.words, (found << 32) - candidates.edits)
        results = list(map(self.applied, words, map(self.edits.__getitem__, (-best & 0xFFFFFFFF).tolist())))
        return [
            result if result in self._known else self._stressed.get(key, result)
            for result, key in zip(results, zip(classes, self._stress.removed(results), strict=True), strict=True)
        ]

    def applied(self, word: str, edit: Edit) -> str:
        stem = word[len(edit.front) : max(len(word) - len(edit.back), 0)]
        return edit.new_front + self._stress.moved(stem, edit.stress) + edit.new_back
