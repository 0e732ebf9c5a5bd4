"""Settles the lemma of each form and tag in the treebanks and the tagged text, and learns the lemmatiser's tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log1p
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lemmatiser import (
    AS_IN_FORM,
    BY_CLASS,
    BY_TAG,
    LONGEST_ENDING,
    TITLE,
    LemmaTables,
    Lemmatiser,
    Readings,
    word_class,
)
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.train.lemmas import (
    Reading,
    Votes,
    add_rules,
    capital_rules,
    commonest,
    tables_of_edits,
    vote_on_capitals,
)

DEGREE_PREFIXES = ("най-", "по-", "нај", "по", "naj")
# What speaks for a lemma: that a treebank or the lexicon gives it to the form, under this tag or another of its
# class; that the treebank has it at all; and how often the text has it as a form.
IN_TREEBANK, IN_TREEBANK_UNDER_OTHER_TAG, IN_LEXICON, IN_LEXICON_UNDER_OTHER_TAG = 1.5, 0.9, 0.8, 0.3
A_TREEBANK_LEMMA, IN_TEXT, BY_ENDING = 0.35, 0.06, 0.3
SISTER_WEIGHT, OTHER_STYLE_WEIGHT = 0.02, 0.2
OFTEN = 8  # a word with so many uses in one case should have some in the nominative


def learn_lemmas_by_endings(
    language: str, treebanks: Counter[tuple[str, str, str, str, str]], text: Counter[Reading], lexicon: Lexicon
) -> LemmaTables:
    """`treebanks` counts a language, a style, a form, an XPOS and a lemma."""
    gold: Votes = defaultdict(Counter)
    capitals: Votes = defaultdict(Counter)
    for (source, style, form, xpos, lemma), count in treebanks.items():
        weight: Any = count * (1 if source == language else SISTER_WEIGHT) * (OTHER_STYLE_WEIGHT if style else 1)
        if style and (xpos[:2] in ("Np", "Y") or not form.isalpha() or (style, xpos[:2]) == ("legal", "Ag")):
            continue  # the guidelines differ most on these
        gold[form.lower(), xpos][lemma.lower()] += weight
        vote_on_capitals(capitals, form, xpos, lemma, weight)
    uses = Counter({reading: lemmas.total() for reading, lemmas in gold.items()})
    for (form, xpos), count in text.items():
        uses[form.lower(), xpos] += count
        if xpos[:2] == "Np" and form.isupper():
            if text[form.title(), xpos] > 3 * count + 2:  # no acronym, but a name in a heading
                capitals[form, xpos][TITLE] += count
            elif len(form) <= 4 or count > 2:
                capitals[form, xpos][AS_IN_FORM] += count

    def tables_of(lemmas: dict[Reading, str]) -> LemmaTables:
        return _tables(lemmas, np.array([uses[reading] for reading in lemmas]), lexicon)

    cited = _citation_forms(gold, uses)
    by_treebank = tables_of({reading: max(lemmas, key=lemmas.__getitem__) for reading, lemmas in gold.items()})
    lemmas = dict(_attested(list(uses), gold, cited, Lemmatiser(by_treebank, lexicon), lexicon))
    doubtful = {}
    # The lexicon and the treebanks have slips. A noun in the singular whose lemma no text has is looked at again.
    for (form, xpos), lemma in list(lemmas.items()):
        is_doubtful = xpos[0] == "N" and not cited[lemma, _kin(xpos)] and xpos[3:4] == "s"
        if is_doubtful and (sum(gold.get((form, xpos), {}).values()) <= 1 or uses[form, xpos] >= OFTEN):
            doubtful[form, xpos] = lemmas.pop((form, xpos))
    unknown = [reading for reading in uses if reading not in lemmas]
    lemmas |= dict(_found_in_text(unknown, lemmas, cited, Lemmatiser(tables_of(lemmas), lexicon)))
    lemmas = doubtful | lemmas
    tables = tables_of(lemmas | dict(_standard_verbs(language, lemmas, cited)))
    add_rules(tables, *capital_rules(capitals))
    return tables


def _kin(xpos: str) -> str:
    """The class under which a lemma is cited. A Serbo-Croatian participle is cited as its verb."""
    return (
        "V"
        if xpos[:2] == "Ap" and len(xpos) > 6 and "-" not in xpos
        else xpos[0]
        if xpos[0] == "A"
        else word_class(xpos)
    )


def _citation_forms(gold: Votes, uses: Counter[Reading]) -> Counter[Reading]:
    """How often the text has each form under a tag whose forms are mostly their own lemma, by class."""
    balance: Counter[str] = Counter()
    for (form, xpos), lemmas in gold.items():
        balance[xpos] += 1 if form in lemmas else -2
    cited: Counter[Reading] = Counter()
    for (form, xpos), count in uses.items():
        if balance[xpos] > 0:
            cited[form, _kin(xpos)] += count
    return cited


def _attested(
    readings: list[Reading], gold: Votes, cited: Counter[Reading], guesser: Lemmatiser, lexicon: Lexicon
) -> Iterator[tuple[Reading, str]]:
    """The readings that a treebank or the lexicon has a lemma for."""
    by_class: Votes = defaultdict(Counter)
    known: Counter[Reading] = Counter()
    for (form, xpos), lemmas in gold.items():
        by_class[form, word_class(xpos)].update(lemmas)
        known.update({(lemma, _kin(xpos)): weight for lemma, weight in lemmas.items()})
    all_readings = Readings(*zip(*readings, strict=True))
    listed: dict[int, dict[str, float]] = defaultdict(dict)
    indices, stems, cells = lexicon.entries(all_readings.letters)
    classes = [set(map(word_class, cell)) for cell in lexicon.cells]
    for index, lemma, cell in zip(indices.tolist(), lexicon.lemmas(stems), cells.tolist(), strict=True):
        if word_class(xpos := readings[index][1]) in classes[cell]:
            value = IN_LEXICON if xpos in lexicon.cells[cell] else IN_LEXICON_UNDER_OTHER_TAG
            listed[index][lemma] = max(value, listed[index].get(lemma, 0))

    for index, ((form, xpos), guess) in enumerate(zip(readings, guesser.by_ending(all_readings), strict=True)):
        worth = dict(listed.get(index, ()))
        for votes, weight in (
            (gold.get((form, xpos)), IN_TREEBANK),
            (by_class.get((form, word_class(xpos))), IN_TREEBANK_UNDER_OTHER_TAG),
        ):
            for lemma, count in (votes := votes or Counter()).items():
                worth[lemma] = worth.get(lemma, 0) + weight * count / (votes.total() + 0.3)
        if worth:
            kin = _kin(xpos)
            worth[guess] = worth.get(guess, 0) + BY_ENDING
            for lemma in worth:
                worth[lemma] += A_TREEBANK_LEMMA * min(known[lemma, kin], 1) + IN_TEXT * log1p(cited[lemma, kin])
            yield (form, xpos), max(worth, key=worth.__getitem__)


def _found_in_text(
    readings: list[Reading], lemmas: dict[Reading, str], cited: Counter[Reading], guesser: Lemmatiser
) -> Iterator[tuple[Reading, str]]:
    """The readings for which the edit of some known word gives a lemma that the text has, as with a fleeting vowel."""

    def cell(xpos: str) -> str:
        return xpos[2:5] if xpos[0] == "N" else xpos  # names inflect like other nouns

    edits: Votes = defaultdict(Counter)
    for (form, xpos), lemma in lemmas.items():
        if (kept := len(commonprefix([form, lemma]))) > 1:
            edits[cell(xpos), form[kept:]][lemma[kept:]] += 1
    known = Counter((lemma, _kin(xpos)) for (_, xpos), lemma in lemmas.items())
    guesses = guesser.in_lower_case(Readings(*zip(*readings, strict=True))) if readings else []
    for (form, xpos), guess in zip(readings, guesses, strict=True):
        if xpos[0] not in "NAV" or not form.isalpha():
            continue
        kin, worth = _kin(xpos), {}
        for size in range(min(6, len(form) - 1)):
            for added, count in edits.get((cell(xpos), form[len(form) - size :]), {}).items():
                lemma = form[: len(form) - size] + added
                if (
                    (count > 1 or size > 2)
                    and (seen := cited[lemma, kin] + known[lemma, kin])
                    and (size or lemma == guess)
                ):
                    worth[lemma] = log1p(seen) + 0.3 * log1p(count) + 2 * (lemma == guess)
        if worth:
            yield (form, xpos), max(worth, key=worth.__getitem__)


def _standard_verbs(
    language: str, lemmas: dict[Reading, str], cited: Counter[Reading]
) -> Iterator[tuple[Reading, str]]:
    """Serbo-Croatian verbs whose form hides their yat: in Serbian, `vidite` is of `videti` and of no other."""
    known = set(lemmas.values())
    for (form, xpos), lemma in lemmas.items() if language in ("hr", "sr") else ():
        if _kin(xpos) != "V" or not (parts := re.fullmatch("(..+?)(i?je|i)ti", lemma)):
            continue
        stem, vowel = parts.groups()
        standard = stem + ("eti" if language == "sr" else "jeti")
        if vowel == "i":
            uses = cited[f"{stem}eti", "V"] * (language == "sr") + cited[f"{stem}jeti", "V"]
            if uses > 10 * cited[lemma, "V"] + 2 and form != lemma:
                yield (form, xpos), standard
        elif language == "sr" and standard in known and not re.match("i?je|io", form[len(stem) :]):
            yield (form, xpos), standard


def _tables(lemmas: dict[Reading, str], uses: NDArray[Any], lexicon: Lexicon) -> LemmaTables:
    readings, wanted = Readings(*zip(*lemmas, strict=True)), list(lemmas.values())
    tables, edits = tables_of_edits(readings, wanted, _prefixes(lemmas))

    # A longer ending gets a rule of its own where that is right for more words than the shorter one's.
    guessed, ending_keys = np.zeros_like(edits), readings.ending_keys()
    for size in range(LONGEST_ENDING + 1):
        keys, groups = np.unique(ending_keys[:, size], return_inverse=True)
        fits = (tables.cuts[edits] <= size) & (readings.letters.lengths > size)
        best, support = commonest(groups, edits, fits)
        is_new = support > np.bincount(groups, guessed == edits) + 1
        add_rules(tables, keys[is_new], best[is_new])
        guessed = np.where(is_new[groups], best[groups], guessed)

    for kind in (BY_CLASS, BY_TAG):
        is_wrong = np.array(Lemmatiser(tables, lexicon).in_lower_case(readings), object) != np.array(wanted, object)
        keys, groups = np.unique(readings.word_keys(kind), return_inverse=True)
        best, _ = commonest(groups, edits, uses)
        is_new = np.bincount(groups, is_wrong & (best[groups] == edits)) > 0
        if kind == BY_CLASS:  # a frequent word keeps its lemma under a tag that the teacher never gave it
            is_new |= np.bincount(groups, uses) >= 50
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
