"""Learns how colloquial spellings differ from standard ones, from the forms that share a lemma and a tag."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import compress
from math import log
from string import ascii_lowercase

import numpy as np

from classla_web.annotate.compact.common_words import (
    FORM_AS_IT_IS,
    FORM_MADE_BARE,
    LEMMA,
    LEMMA_MADE_BARE,
    USUAL_LEMMA_MADE_BARE,
    packed,
    parts_of_speech,
)
from classla_web.annotate.compact.diacritics import Diacritics
from classla_web.annotate.compact.lemmatiser import Lemmas, Lemmatiser, Readings
from classla_web.annotate.compact.letters import Letters
from classla_web.annotate.compact.respelling import IS_WORD, Respeller
from classla_web.annotate.compact.rewrites import MOST_BUDGET, Rewriter, RewriteTables, Rule
from classla_web.train.lemmas import Reading

_Entry = tuple[str, int, str]  # of the common words: a word, its kind, and its part of speech

FAR_COMMONER = 25
FEWEST_USES_OF_A_COMMON_WORD, FEWEST_WORDS_OF_A_RULE, FEWEST_WORDS_OF_A_CHANGE = 2, 2, 4
LONGEST_CHANGE, MOST_CHANGES = 2, 3
_WEIGHT_OF_AN_ERROR = 2
_UNSEEN_PLACES = 3  # are counted against every rule, so that a rare one is trusted less
# Habits that the treebanks show too seldom to learn: foreign letters, l for lj, ije for je, and a doubled letter.
_HABITS = [
    *(Rule("", "", old, "", new) for old, new in ("wv", "yj", "yi", "qk", ("q", "ku"), ("x", "ks"))),
    *(Rule("", "l", "", vowel, "j") for vowel in "ei"),
    Rule("", "", "i", "je", ""),
    *(Rule("", letter, letter, "", "") for letter in ascii_lowercase),
]
_COST_OF_A_HABIT = 30


def learn_rewrites(
    unlisted: Mapping[Reading, str],
    lemmas: Mapping[Reading, str],
    uses: Counter[Reading],
    final: Lemmatiser,
    diacritics: Diacritics,
) -> RewriteTables:
    """`unlisted` has the treebanks' readings that the lexicon lacks, and `lemmas` all that are settled."""
    usual: dict[Reading, str] = {}
    for form, xpos in sorted(lemmas, key=lambda reading: uses[reading] + 2 * (reading not in unlisted)):
        usual[lemmas[form, xpos], xpos] = form
    readings = [(form, xpos) for form, xpos in unlisted if IS_WORD(form) and xpos[0] not in "XY" and xpos[:2] != "Np"]
    written = diacritics.removed([form for form, _ in readings])
    standard = diacritics.removed([usual.get((unlisted[reading], reading[1]), reading[0]) for reading in readings])
    parts = [xpos[0] for _, xpos in readings]

    pairs = {each for each in zip(written, standard, parts, strict=True) if each[0] != each[1]}
    found = [list(_rules_between(*pair)) for pair in sorted(pairs)]
    counts = Counter(rule for rules in found for rule in rules)
    places = Counter(
        (part, pattern)
        for word, own in set(zip(written, parts, strict=True))
        for pattern in _substrings(f" {word} ", LONGEST_CHANGE + 2)
        for part in (own, "")
    )
    costs = {
        rule: round(-10 * log(count / (places[rule.part_of_speech, "".join(rule[1:4])] + _UNSEEN_PLACES)))
        for rule, count in counts.items()
        if count >= FEWEST_WORDS_OF_A_RULE
    }
    changes = Counter(each for rules in found for each in {(rule.old, rule.new) for rule in rules})
    costs = {
        rule: max(cost, 1)
        for rule, cost in costs.items()
        if cost <= MOST_BUDGET and changes[rule.old, rule.new] >= FEWEST_WORDS_OF_A_CHANGE
    }
    costs = dict.fromkeys(_HABITS, _COST_OF_A_HABIT) | costs
    forms = _common_forms(uses, {(word, part) for word, _, part in pairs}, diacritics)
    tables = RewriteTables(np.array(list(costs), str), np.array(list(costs.values()), np.int32), packed(forms))

    found_lemmas, levels = final.in_lower_case(Readings(*zip(*uses, strict=True)))
    lemma_uses: Counter[str] = Counter()
    for lemma, ((_, xpos), count) in zip(found_lemmas, uses.items(), strict=True):
        lemma_uses[lemma] += count * (xpos[0] in "NAVR")
    unknown = list(compress(uses, levels == Lemmatiser.UNATTESTED))
    bare = diacritics.removed([form for form, _ in unknown])
    misspelt = set(_misspelt(tables, forms, {(word, xpos[0]) for word, (_, xpos) in zip(bare, unknown, strict=True)}))
    return replace(tables, common=packed([*forms.keys() - misspelt, *_common_lemmas(lemma_uses, diacritics)]))


def without_harmful(
    tables: RewriteTables,
    gold: Mapping[Reading, str],
    guessed: Mapping[Reading, str],
    final: Lemmatiser,
    diacritics: Diacritics,
) -> RewriteTables:
    """Without the rules and the changes that often lead to a wrong lemma, as Croatian ones may in Serbian."""
    forms, tags, guesses = [form for form, _ in gold], [xpos for _, xpos in gold], [guessed[each] for each in gold]
    unattested = Lemmas(guesses, np.full(len(forms), Lemmatiser.UNATTESTED))
    respelt = Respeller(diacritics, final).respelt(forms, tags, unattested, np.zeros(len(forms), np.bool_))
    if not respelt:
        return tables
    lemmas = final.lemmas([each.word for each in respelt.values()], [tags[index] for index in respelt]).lemmas
    changes = [(rule.old, rule.new) for rule in map(Rule._make, tables.rules.tolist())]
    balance: Counter[int | tuple[str, str]] = Counter()
    for (index, each), lemma in zip(respelt.items(), lemmas, strict=True):
        for rule in each.rules if lemma.lower() != guesses[index] else ():
            if rule < len(changes):
                for key in (rule, changes[rule]):
                    balance[key] += 1 if lemma.lower() == gold[forms[index], tags[index]] else -_WEIGHT_OF_AN_ERROR
    kept = [min(balance[change], balance[rule]) >= -_WEIGHT_OF_AN_ERROR for rule, change in enumerate(changes)]
    return replace(tables, rules=tables.rules[kept], costs=tables.costs[kept])


def _common_forms(uses: Counter[Reading], colloquial: Collection[Reading], diacritics: Diacritics) -> Counter[_Entry]:
    """`colloquial` has words without their diacritics, and their parts of speech."""
    totals: Counter[_Entry] = Counter()
    for ((form, xpos), count), bare in zip(uses.items(), diacritics.removed([form for form, _ in uses]), strict=True):
        if xpos[0] not in "XY" and form.isalpha() and (bare, xpos[0]) not in colloquial:
            totals[bare, FORM_AS_IT_IS if bare == form else FORM_MADE_BARE, xpos[0]] += count
    return Counter({entry: count for entry, count in totals.items() if count >= FEWEST_USES_OF_A_COMMON_WORD})


def _misspelt(tables: RewriteTables, forms: Counter[_Entry], unattested: Collection[Reading]) -> Iterator[_Entry]:
    """The common forms that are only a slip away from a far commoner one."""
    entries = [entry for entry in forms if entry[::2] in unattested]
    words, parts = [entry[0] for entry in entries], [entry[2] for entry in entries]
    for at, word, cost, _ in Rewriter(tables).rewritten(words, Letters(words), parts_of_speech(parts)):
        uses = forms[word, FORM_AS_IT_IS, parts[at]] + forms[word, FORM_MADE_BARE, parts[at]]
        if cost <= _COST_OF_A_HABIT and uses >= FAR_COMMONER * forms[entries[at]]:
            yield entries[at]


def _common_lemmas(uses: Counter[str], diacritics: Diacritics) -> Iterator[_Entry]:
    """Of those that differ only in their diacritics, the commonest."""
    ordered = [lemma for lemma, count in uses.most_common() if count >= FEWEST_USES_OF_A_COMMON_WORD]
    commonest = dict(zip(diacritics.removed(ordered[::-1]), ordered[::-1], strict=True))
    for bare, lemma in commonest.items():
        if uses[lemma] > 2 * uses[bare]:
            yield from ((lemma, LEMMA, ""), (bare, LEMMA_MADE_BARE, ""))
        if uses[lemma] >= FAR_COMMONER * (uses[bare] + 1):
            yield bare, USUAL_LEMMA_MADE_BARE, ""


def _substrings(text: str, longest: int) -> Iterator[str]:
    return (text[start : start + size] for size in range(1, longest + 1) for start in range(len(text) - size + 1))


def _rules_between(word: str, standard: str, part: str) -> Iterator[Rule]:
    """Each change with one neighbour, the other, both and none. One in the ending is tied to the part of speech."""
    steps = SequenceMatcher(None, word, standard, autojunk=False).get_opcodes()
    changes = [(start, end, standard[first:last]) for kind, start, end, first, last in steps if kind != "equal"]
    if len(changes) > MOST_CHANGES or any(max(end - start, len(new)) > LONGEST_CHANGE for start, end, new in changes):
        return
    edged = f" {word} "
    for start, end, new in changes:
        for before in (edged[start], "") if new else ():  # letters are dropped by habit, but added by a slip
            for after in (edged[end + 1], ""):
                if (before + word[start:end] + after).strip():
                    yield Rule(part if after == " " else "", before, word[start:end], after, new)
