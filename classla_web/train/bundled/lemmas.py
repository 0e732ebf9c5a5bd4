"""Learns a bundled lemmatiser's tables from the lemmas that the evidence gives to the treebanks and the tagged text."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import compress
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.diacritics import Diacritics
from classla_web.annotate.compact.guesses import LONGEST_CHANGE, Corrector, GuessTables, tail
from classla_web.annotate.compact.lemmatiser import (
    BY_CLASS,
    BY_TAG,
    LONGEST_ENDING,
    LemmaTables,
    Lemmatiser,
    Readings,
    tag_group,
    word_class,
)
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.respelling import Respeller
from classla_web.packs import Pack
from classla_web.train.bundled import evidence
from classla_web.train.bundled.plurals import plural_lemmas
from classla_web.train.bundled.rewrites import learn_rewrites, without_harmful
from classla_web.train.lemmas import Reading, add_rules, capital_rules, commonest, tables_of_edits

DEGREE_PREFIXES = ("най-", "по-", "нај", "по", "naj")
# Rules of endings have more examples without these: all of an adjective's inflection but whether it may be a lemma,
# and a Slovene verb's type and aspect.
_INFLECTION = "(?<=^A..ms)[na].*|(?<=^A..)(?!ms[na]).+"
IGNORED_BY_ENDINGS = {"hr": _INFLECTION, "sr": _INFLECTION, "sl": "(?<=^V).."}


def learn_bundled_lemmas(
    pack: Pack, treebanks: Counter[tuple[str, str, str, str, str]], text: Counter[Reading], lexicon: Lexicon
) -> dict[str, Any]:
    """The arrays of a lemmatiser. `treebanks` counts a language, a style, a form, an XPOS and a lemma."""
    language = pack.language.classla
    ignored = IGNORED_BY_ENDINGS.get(language, "")
    own = {(form.lower(), xpos) for source, _, form, xpos, _ in treebanks if source == language}
    gold, capitals = evidence.treebank_votes(language, treebanks, own, text)
    in_text: Counter[Reading] = Counter()
    for (form, xpos), count in text.items():
        in_text[form.lower(), xpos] += count
    uses = Counter({reading: lemmas.total() for reading, lemmas in gold.items()}) + in_text
    cited = evidence.citation_forms(gold, uses)
    in_treebanks = {reading: max(lemmas, key=lemmas.__getitem__) for reading, lemmas in gold.items()}

    def guesser(lemmas: dict[Reading, str]) -> Lemmatiser:
        return Lemmatiser(_ending_rules(lemmas, ignored)[0], lexicon, corrector=Corrector(lexicon, pack.lemma_endings))

    lemmas = dict(evidence.attested(language, list(uses), gold, cited, guesser(in_treebanks), lexicon))
    guess_tables = _guess_tables(lemmas, lexicon, ignored)
    slips = list(evidence.doubtful_readings(lemmas, gold, uses, cited, lexicon))
    doubtful = {reading: lemmas.pop(reading) for reading in slips}
    unknown, by_rule = [reading for reading in uses if reading not in lemmas], guesser(lemmas)
    found = dict(evidence.found_in_text(unknown, lemmas, cited, by_rule))
    words = {*lexicon.all_lemmas, *(lemma for each, lemma in in_treebanks.items() if gold[each][lemma] > 2)}
    lemmas = doubtful | lemmas | dict(evidence.of_another_gender(unknown, words, cited, by_rule, lexicon)) | found
    lemmas |= dict(evidence.long_pronouns(unknown, lemmas))
    lemmas |= dict(evidence.suppletive(unknown, in_treebanks))
    lemmas |= dict(evidence.standard_verbs(language, lemmas, cited))

    guesses, levels = by_rule.in_lower_case(Readings(*zip(*gold, strict=True)))
    guessed = dict(zip(gold, guesses, strict=True))
    renamed = evidence.renamed_lemmas({reading: lemmas[reading] for reading in gold}, guessed, cited, lexicon)
    overruled = plural_lemmas(language, lemmas, uses, by_rule) | evidence.verbal_nouns(lexicon)
    for (form, xpos), lemma in lemmas.items():
        if (form, xpos) not in gold:
            lemma = renamed.get((lemma, word_class(xpos)), lemma)
        lemmas[form, xpos] = overruled.get((lemma, word_class(xpos)), lemma)

    corrector = Corrector(lexicon, pack.lemma_endings, guess_tables)
    lemmatiser = partial(Lemmatiser, lexicon=lexicon, corrector=corrector)
    tables = _tables(lemmas, renamed | overruled, uses, ignored, lemmatiser)
    add_rules(tables, *capital_rules(capitals))
    if not pack.spelling.diacritics:
        return vars(tables) | guess_tables.arrays()
    diacritics = Diacritics(pack.spelling.diacritics)
    unlisted = {each: in_treebanks[each] for each in compress(gold, levels < Lemmatiser.UNDER_ITS_TAG)}
    rewrites = learn_rewrites(unlisted, lemmas, in_text, lemmatiser(tables), diacritics)
    checked = {each: in_treebanks[each] for each in compress(gold, levels == Lemmatiser.UNATTESTED) if each in own}
    final = lemmatiser(tables, rewrites=rewrites)
    rewrites = without_harmful(rewrites, checked, guessed, final, diacritics)
    respeller = Respeller(diacritics, lemmatiser(tables, rewrites=rewrites))
    _keep_from_respelling(tables, {each: lemmas[each] for each in gold if each in own and uses[each] > 2}, respeller)
    return vars(tables) | guess_tables.arrays() | rewrites.arrays()


def _keep_from_respelling(tables: LemmaTables, lemmas: dict[Reading, str], respeller: Respeller) -> None:
    """A word of the treebanks that would be taken for another, as `chata` for `ćata`, becomes an exception."""
    if not lemmas:
        return
    forms, tags = zip(*lemmas, strict=True)
    found = respeller.lemmas(forms, tags, np.ones(len(forms), np.bool_)).lemmas
    wrong = {
        reading: lemma for (reading, lemma), each in zip(lemmas.items(), found, strict=True) if each.lower() != lemma
    }
    if wrong:
        readings = Readings(*zip(*wrong, strict=True))
        _add_edits(tables, readings.word_keys(BY_TAG), readings, list(wrong.values()), tables.prefixes)


def _add_edits(
    tables: LemmaTables, keys: NDArray[Any], readings: Readings, lemmas: list[str], prefixes: NDArray[np.str_]
) -> None:
    more, numbers = tables_of_edits(readings, lemmas, prefixes)
    add_rules(tables, keys, numbers + len(tables.cuts))
    tables.cuts, tables.additions = np.append(tables.cuts, more.cuts), np.append(tables.additions, more.additions)


def _guess_tables(lemmas: dict[Reading, str], lexicon: Lexicon, ignored: str) -> GuessTables:
    known = lexicon.all_lemmas
    pairs = Counter(lemma[-2:] for lemma in known.union(lemmas.values()))
    tails = set(map(tail, known)) | {pair for pair, count in pairs.items() if count >= evidence.OFTEN}
    found: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for (form, xpos), lemma in lemmas.items():
        if xpos[0] in "NAV":
            tails.add(tail(lemma))
        start = len(commonprefix([form, lemma])) - 1  # with a letter of the stem
        if evidence.is_verbal(xpos) and start > 0 and len(form) - start <= LONGEST_CHANGE:
            found[tag_group(xpos, ignored)][form[start:]][lemma[start:]] += 1
    changes = {
        group: {
            ending: " ".join(others)
            for ending, counts in votes.items()
            if (others := [other for other, count in counts.most_common() if count > 1])
        }
        for group, votes in found.items()
    }
    return GuessTables(" ".join(sorted(tails)), changes)


def _ending_rules(lemmas: dict[Reading, str], ignored: str) -> tuple[LemmaTables, Readings, NDArray[np.intp]]:
    """Tables without exceptions as yet, the readings, and the edit of each."""
    readings = Readings(*zip(*lemmas, strict=True))
    tables, edits = tables_of_edits(readings, list(lemmas.values()), _prefixes(lemmas))

    # A longer ending gets a rule of its own where that is right for more words than the shorter one's.
    tables.ignored, guessed = ignored, np.zeros_like(edits)
    ending_keys = readings.ending_keys([tag_group(xpos, ignored) for xpos in readings.tags])
    for size in range(LONGEST_ENDING + 1):
        keys, groups = np.unique(ending_keys[:, size], return_inverse=True)
        fits = (tables.cuts[edits] <= size) & (readings.letters.lengths > size)
        best, support = commonest(groups, edits, fits)
        is_new = support > np.bincount(groups, guessed == edits) + 1
        add_rules(tables, keys[is_new], best[is_new])
        guessed = np.where(is_new[groups], best[groups], guessed)
    return tables, readings, edits


def _tables(
    lemmas: dict[Reading, str],
    renamed: dict[Reading, str],
    uses: Counter[Reading],
    ignored: str,
    lemmatiser: Callable[[LemmaTables], Lemmatiser],
) -> LemmaTables:
    tables, readings, edits = _ending_rules(lemmas, ignored)
    if renamed:
        old = Readings(*zip(*renamed, strict=True))
        _add_edits(tables, old.lemma_keys(old.words), old, list(renamed.values()), tables.prefixes[:0])

    wanted, counts = np.array(list(lemmas.values()), object), np.array([uses[reading] for reading in lemmas])
    for kind in (BY_CLASS, BY_TAG):
        is_wrong = np.array(lemmatiser(tables).in_lower_case(readings).lemmas, object) != wanted
        keys, groups = np.unique(readings.word_keys(kind), return_inverse=True)
        best, _ = commonest(groups, edits, counts)
        is_new = np.bincount(groups, is_wrong & (best[groups] == edits)) > 0
        if kind == BY_CLASS:  # a frequent word keeps its lemma under a tag that the teacher never gave it
            is_new |= np.bincount(groups, counts) >= 50
        add_rules(tables, keys[is_new], best[is_new])
    used, numbers = np.unique(tables.values, return_inverse=True)
    tables.values = numbers.astype(np.int32)
    tables.cuts, tables.additions = tables.cuts[used], tables.additions[used]
    return tables


def _prefixes(lemmas: dict[Reading, str]) -> NDArray[np.str_]:
    balance: Counter[tuple[str, str]] = Counter()
    for (form, xpos), lemma in lemmas.items():
        for prefix in DEGREE_PREFIXES if form.startswith(DEGREE_PREFIXES) else ():
            if form.startswith(prefix) and not form.startswith(f"{prefix}-"):
                balance[xpos, prefix] += -1 if lemma.startswith(prefix[:2]) and prefix[-1] != "-" else 1
    return np.array(sorted(key for key, votes in balance.items() if votes > 0 and key[0][0] in "ARDMVP"), str).reshape(
        -1, 2
    )
