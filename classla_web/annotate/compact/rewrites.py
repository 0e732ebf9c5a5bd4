"""Finds the common words that one or two learnt rewrites make of a colloquial spelling, such as dobla for dobila.

Words are compared without their diacritics. Results are hashed, and only those that are common are spelt out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.common_words import CommonWords, parts_of_speech
from classla_web.annotate.compact.letters import HashIndex, Letters, powers, salted
from classla_web.document import Indices, indices_of_runs

# A long word is less likely to turn into another by chance, so its rewrites may cost more.
BASE_BUDGET, BUDGET_PER_LETTER, MOST_BUDGET = 5, 5, 45


class Rule(NamedTuple):
    """Replaces `old` between its neighbours. A space is the edge of the word."""

    part_of_speech: str  # the first letter of a tag; empty for any
    before: str
    old: str
    after: str
    new: str


@dataclass
class RewriteTables:
    rules: NDArray[np.str_]  # rows of the fields of a rule
    costs: NDArray[np.int32]  # per rule: ten times the negative logarithm of its probability
    common: NDArray[np.uint8]  # the packed set of common words

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"rewrite_{name}": value for name, value in vars(self).items()}

    @classmethod
    def among(cls, arrays: Mapping[str, NDArray[Any]]) -> Self | None:
        return cls(*(arrays[f"rewrite_{field.name}"] for field in fields(cls))) if "rewrite_rules" in arrays else None


class Rewritten(NamedTuple):
    at: int  # the index of the word
    word: str
    cost: int
    rules: tuple[int, ...]


def budgets_of(lengths: Indices) -> Indices:
    return (BASE_BUDGET + BUDGET_PER_LETTER * lengths).clip(max=MOST_BUDGET)


class Rewriter:
    def __init__(self, tables: RewriteTables) -> None:
        self.common = CommonWords(tables.common)
        # The last rule changes nothing. It stands for the second of a single rewrite.
        rules = [*map(Rule._make, tables.rules.tolist()), Rule("", "", "", "", "")]
        self._costs = np.append(tables.costs, 0)
        self._parts = parts_of_speech([rule.part_of_speech for rule in rules])
        self._offsets, self._cuts = np.array([(len(rule.before), len(rule.old)) for rule in rules]).T
        self._new = [rule.new for rule in rules]
        self._new_hashes, self._new_lengths = Letters(self._new).whole(), Letters(self._new).lengths
        patterns = Letters([rule.before + rule.old + rule.after for rule in rules[:-1]])
        self._sizes, keys = np.unique(patterns.lengths), salted(patterns.whole(), 0)
        self._by_pattern = keys.argsort(kind="stable")
        distinct, firsts = np.unique(keys[self._by_pattern], return_index=True)
        self._patterns, self._bounds = HashIndex(distinct), np.append(firsts, len(keys))

    def rewritten(self, words: Sequence[str], plain: Letters, parts: Indices) -> Iterator[Rewritten]:
        """`plain` has the words without their diacritics."""
        budgets = budgets_of(plain.lengths)
        word, rule, starts = self._sites(plain, parts, budgets)
        ends, order = starts + self._cuts[rule], np.arange(len(word))
        later = np.searchsorted(word, word, "right") - order - 1
        first, second = order.repeat(later), indices_of_runs(order + 1, later)
        costs = self._costs[rule[first]] + self._costs[rule[second]]
        fits = (ends[first] <= starts[second]) & (costs <= budgets[word[first]])
        first, second, costs = first[fits], second[fits], costs[fits]

        index = word[first]
        hashes = plain.hashes(ends[second], plain.ends[index])
        for site, kept_from in ((second, ends[first]), (first, plain.starts[index])):
            hashes = self._new_hashes[rule[site]] + powers(self._new_lengths[rule[site]]) * hashes
            hashes = plain.hashes(kept_from, starts[site]) + powers(starts[site] - kept_from) * hashes
        found = self.common.has_form(hashes, parts[index])

        sites = np.column_stack([rule, starts - plain.starts[word], ends - plain.starts[word]])
        columns = index[found], costs[found], sites[first[found]], sites[second[found]]
        for at, cost, (one, start, end), (other, next_start, next_end) in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            old = words[at]
            new = old[:start] + self._new[one] + old[end:next_start] + self._new[other] + old[next_end:]
            yield Rewritten(at, new, cost, (one, other))

    def _sites(self, plain: Letters, parts: Indices, budgets: Indices) -> tuple[Indices, Indices, Indices]:
        """Where rules apply, from left to right: the word, the rule, and the offset of what it replaces."""
        own = np.arange(len(parts))
        word, at = own.repeat(plain.lengths + 1), indices_of_runs(plain.starts - 1, plain.lengths + 1)
        place, size = np.nonzero(at[:, None] + self._sizes <= plain.ends[word, None] + 1)
        group = self._patterns.find(salted(plain.hashes(at[place], at[place] + self._sizes[size]), 0))
        place, group = place[group >= 0], group[group >= 0]
        counts = self._bounds[group + 1] - self._bounds[group]
        place, rule = place.repeat(counts), self._by_pattern[indices_of_runs(self._bounds[group], counts)]
        word = word[place]
        fits = ((self._parts[rule] == 0) | (self._parts[rule] == parts[word])) & (self._costs[rule] <= budgets[word])
        word, rule, starts = word[fits], rule[fits], at[place[fits]] + self._offsets[rule[fits]]

        # Of the rules that make one change, the cheapest counts.
        order = self._costs[rule].argsort(kind="stable")
        changes = salted(self._new_hashes[rule], starts * 8 + self._cuts[rule])
        kept = order[np.unique(changes[order], return_index=True)[1]]
        word, starts = np.append(word[kept], own), np.append(starts[kept], plain.ends)
        rule = np.append(rule[kept], np.full_like(own, len(self._new) - 1))
        order = np.lexsort((rule, self._cuts[rule], starts))
        return word[order], rule[order], starts[order]
