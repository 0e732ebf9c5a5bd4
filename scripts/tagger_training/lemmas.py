"""Learns the lemmatiser's tables from a treebank."""

import re
from collections import Counter, defaultdict
from itertools import chain
from os.path import commonprefix

from classla_web.annotate.compact.lemmatiser import LONGEST_ENDING, Edit, LemmaTables
from classla_web.annotate.compact.lexicon import Lexicon

from .treebanks import Treebank

DEGREE_PREFIXES = ("най-", "по-", "нај", "по", "naj")
LONGEST_CUT = 6
SISTER_WEIGHT, UNLIKE_WEIGHT = 0.00001, 0.1
SAFE_SHARE = 0.6  # of the words with an ending, counting one unseen word against the edit
_REFLEXIVE_MARK = re.compile(r"(-\(?(се|си|ми|ме)\)?)+$")


def _weighted_words(language: str, treebanks: list[Treebank]) -> Counter[tuple[str, str, str]]:
    counts: Counter[tuple[str, str, str]] = Counter()
    for treebank in treebanks:
        is_sister = treebank.language != language
        weight = (SISTER_WEIGHT if is_sister else 1) * (UNLIKE_WEIGHT if treebank.convention else 1)
        for form, lemma, xpos, *_ in chain.from_iterable(treebank.sentences):
            added = lemma[len(commonprefix([form.lower(), lemma.lower()])) :]
            if is_sister and "e" in added:
                continue  # it may be a yat, which the sister spells in another way
            if treebank.convention and (xpos[0] == "A" or xpos[:2] == "Np" or not form.isalpha()):
                continue  # the guidelines differ most on these
            counts[form, lemma, xpos] += weight
    return counts


def learn_lemmas(language: str, treebanks: list[Treebank], lexicon: Lexicon) -> LemmaTables:
    counts = _weighted_words(language, treebanks)
    readings: Counter[tuple[str, str, str]] = Counter()
    spelt: Counter[str] = Counter()
    capitals: dict[str, Counter[bool]] = defaultdict(Counter)
    for (form, lemma, xpos), count in counts.items():
        readings[form.lower(), lemma, xpos] += count
        if count >= UNLIKE_WEIGHT or "e" not in lemma:
            spelt[xpos[0] + lemma] += count
        if not form.islower() and form[0].isupper():
            capitals[xpos[:2]][lemma[0].isupper()] += 1

    seen: dict[str, dict[str, str]] = defaultdict(dict)
    for (form, lemma, xpos), _ in readings.most_common():
        seen[form].setdefault(xpos, lemma)
    spellings: dict[str, str] = {}
    for key, _ in spelt.most_common():
        spellings.setdefault(key[0] + _bare(key[1:]), key[1:].lower())
    pairs = [(form, _bare(lemma), xpos) for form, lemmas in seen.items() for xpos, lemma in lemmas.items()]
    prefixes = _prefixes(pairs)
    return LemmaTables(
        seen=dict(seen),
        spellings=spellings,
        endings=_endings(pairs, prefixes),
        prefixes=prefixes,
        hyphened_endings=_hyphened_endings(pairs),
        cased_tags=sorted(tag for tag, kept in capitals.items() if kept[True] > kept[False]),
        relisted_tags=_relisted_tags(pairs, lexicon),
        ijekavian=language == "hr",
    )


def _relisted_tags(pairs: list[tuple[str, str, str]], lexicon: Lexicon) -> list[str]:
    agreement: Counter[str] = Counter()
    for form, lemma, xpos in pairs:
        if listed := {entry.lemma for entry in lexicon.entries(form) if entry.cell.tags[0][0] == xpos[0]}:
            agreement[xpos] += 1 if lemma in listed else -1
    return sorted(xpos for xpos, votes in agreement.items() if votes < -1)


def _bare(lemma: str) -> str:
    return _REFLEXIVE_MARK.sub("", lemma).lower()


def _hyphened_endings(pairs: list[tuple[str, str, str]]) -> list[str]:
    parts = {(*form.rpartition("-")[::2], lemma) for form, lemma, xpos in pairs if xpos[0] == "N"}
    counts = Counter(ending for head, ending, lemma in parts if head == lemma and ending.isalpha())
    return sorted(ending for ending, count in counts.items() if count > 1)


def _prefixes(pairs: list[tuple[str, str, str]]) -> dict[str, list[str]]:
    dropped: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
    for form, lemma, xpos in pairs:
        for prefix in DEGREE_PREFIXES:
            if form.startswith(prefix):
                dropped[xpos, prefix][not lemma.startswith(prefix)] += 1
    prefixes = defaultdict(list)
    for (xpos, prefix), votes in sorted(dropped.items(), key=lambda item: -len(item[0][1])):
        if votes[True] > votes[False]:
            prefixes[xpos].append(prefix)
    return dict(prefixes)


def _endings(
    pairs: list[tuple[str, str, str]], prefixes: dict[str, list[str]]
) -> dict[str, dict[str, tuple[bool, list[Edit]]]]:
    votes: dict[str, dict[str, Counter[Edit]]] = defaultdict(lambda: defaultdict(Counter))
    for form, lemma, xpos in pairs:
        for prefix in prefixes.get(xpos, ()):
            form = form.removeprefix(prefix)
        kept = len(commonprefix([form, lemma]))
        cut, added = len(form) - kept, lemma[kept:]
        # Abbreviations and suppletive forms teach nothing about other words.
        if form.isalpha() and lemma.isalpha() and kept >= 2 and cut <= LONGEST_CUT and len(added) <= cut + 3:
            for length in range(max(cut, 1), min(LONGEST_ENDING, len(form)) + 1):
                votes[xpos][form[-length:]][cut, added] += 1
    # An edit that only one word shows is as likely a slip in the treebank.
    uses: Counter[Edit] = Counter()
    for by_ending in votes.values():
        for ending, counts in by_ending.items():
            uses.update({edit: count for edit, count in counts.items() if len(ending) == max(edit[0], 1)})
    for by_ending in votes.values():
        for ending, counts in list(by_ending.items()):
            by_ending[ending] = Counter({edit: count for edit, count in counts.items() if uses[edit] > 1})
    return {xpos: _needed_edits(by_ending) for xpos, by_ending in votes.items()}


def _needed_edits(votes: dict[str, Counter[Edit]]) -> dict[str, tuple[bool, list[Edit]]]:
    """Keeps an ending only where it adds to what the shorter ones say."""
    kept: dict[str, tuple[bool, list[Edit]]] = {}
    for ending in sorted(filter(votes.get, votes), key=len):
        counts = votes[ending]
        shorter = [kept[ending[at:]] for at in range(1, len(ending)) if ending[at:] in kept]
        was_safe, usual = (shorter[0][0], shorter[0][1][0]) if shorter else (False, None)
        best = max(counts, key=lambda edit: (counts[edit], edit == usual))
        safe = counts[best] >= SAFE_SHARE * (counts.total() + 1) or (
            was_safe and best == usual and counts[best] >= SAFE_SHARE * counts.total()
        )
        listed = {best, *(edit for _, edits in shorter for edit in edits)}
        new = [edit for edit, _ in counts.most_common() if edit not in listed]
        if new or (safe, best) != (was_safe, usual):
            kept[ending] = safe, [best, *new]
    return kept
