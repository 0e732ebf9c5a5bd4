"""Settles the lemma of each form and tag in the treebanks and the tagged text, and learns the lemmatiser's tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from math import log1p
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.diacritics import Diacritics
from classla_web.annotate.compact.guesses import LONGEST_CHANGE, Corrector, GuessTables, tail
from classla_web.annotate.compact.lemmatiser import (
    AS_IN_FORM,
    BY_CLASS,
    BY_TAG,
    LONGEST_ENDING,
    TITLE,
    LemmaTables,
    Lemmatiser,
    Readings,
    tag_group,
    word_class,
)
from classla_web.annotate.compact.letters import Letters
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.document import NO_VALUE
from classla_web.packs import Pack
from classla_web.text.alphabets import without_diacritics
from classla_web.train.bundled.plurals import plural_lemmas
from classla_web.train.bundled.rewrites import learn_rewrites, without_harmful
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
# Rules of endings have more examples without these: all of an adjective's inflection but whether it may be a lemma,
# and a Slovene verb's type and aspect.
_INFLECTION = "(?<=^A..ms)[na].*|(?<=^A..)(?!ms[na]).+"
IGNORED_BY_ENDINGS = {"hr": _INFLECTION, "sr": _INFLECTION, "sl": "(?<=^V).."}
OFTEN = 8  # a word with so many uses in one case should have some in the nominative


def learn_bundled_lemmas(
    pack: Pack, treebanks: Counter[tuple[str, str, str, str, str]], text: Counter[Reading], lexicon: Lexicon
) -> dict[str, Any]:
    """The arrays of a lemmatiser. `treebanks` counts a language, a style, a form, an XPOS and a lemma."""
    language = pack.language.classla
    ignored = IGNORED_BY_ENDINGS.get(language, "")
    gold, capitals = _votes(language, treebanks, text)
    in_text: Counter[Reading] = Counter()
    for (form, xpos), count in text.items():
        in_text[form.lower(), xpos] += count
    uses = Counter({reading: lemmas.total() for reading, lemmas in gold.items()}) + in_text
    cited = _citation_forms(gold, uses)
    in_treebanks = {reading: max(lemmas, key=lemmas.__getitem__) for reading, lemmas in gold.items()}

    def guesser(lemmas: dict[Reading, str]) -> Lemmatiser:
        return Lemmatiser(_ending_rules(lemmas, ignored)[0], lexicon, corrector=Corrector(lexicon, pack.lemma_endings))

    lemmas = dict(_attested(list(uses), gold, cited, guesser(in_treebanks), lexicon))
    guess_tables = _guess_tables(lemmas, lexicon, ignored)
    doubtful = {}
    # The lexicon and the treebanks have slips. A noun in the singular whose lemma no text has is looked at again.
    for (form, xpos), lemma in list(lemmas.items()):
        is_doubtful = xpos[0] == "N" and not cited[lemma, _kin(xpos)] and xpos[3:4] == "s"
        if is_doubtful and (sum(gold.get((form, xpos), {}).values()) <= 1 or uses[form, xpos] >= OFTEN):
            doubtful[form, xpos] = lemmas.pop((form, xpos))
    unknown, by_rule = [reading for reading in uses if reading not in lemmas], guesser(lemmas)
    lemmas = doubtful | lemmas | dict(_found_in_text(unknown, lemmas, cited, by_rule))
    lemmas |= dict(_suppletive(unknown, in_treebanks))
    lemmas |= dict(_standard_verbs(language, lemmas, cited))

    guesses, levels = by_rule.in_lower_case(Readings(*zip(*gold, strict=True)))
    guessed = dict(zip(gold, guesses, strict=True))
    renamed = _renamed({reading: lemmas[reading] for reading in gold}, guessed, cited, lexicon)
    overruled = plural_lemmas(language, lemmas, uses, by_rule) | _verbal_nouns(lexicon)
    for (form, xpos), lemma in lemmas.items():
        if (form, xpos) not in gold:
            lemma = renamed.get((lemma, word_class(xpos)), lemma)
        lemmas[form, xpos] = overruled.get((lemma, word_class(xpos)), lemma)

    corrector = Corrector(lexicon, pack.lemma_endings, guess_tables)
    lemmatiser = partial(Lemmatiser, lexicon=lexicon, corrector=corrector)
    tables = _tables(lemmas, renamed | overruled, uses, ignored, lemmatiser)
    add_rules(tables, *capital_rules(capitals))
    arrays = vars(tables) | guess_tables.arrays()
    if not pack.spelling.diacritics:
        return arrays
    diacritics = Diacritics(pack.spelling.diacritics)
    unlisted = {each: in_treebanks[each] for each in compress(gold, levels < Lemmatiser.UNDER_ITS_TAG)}
    rewrites = learn_rewrites(unlisted, lemmas, in_text, lemmatiser(tables), diacritics)
    own = {(form.lower(), xpos) for source, _, form, xpos, _ in treebanks if source == language}
    checked = {each: in_treebanks[each] for each in compress(gold, levels == Lemmatiser.UNATTESTED) if each in own}
    final = lemmatiser(tables, rewrites=rewrites)
    return arrays | without_harmful(rewrites, checked, guessed, final, diacritics).arrays()


def _votes(
    language: str, treebanks: Counter[tuple[str, str, str, str, str]], text: Counter[Reading]
) -> tuple[Votes, Votes]:
    """On the lemma of each reading, and on its capitals."""
    gold: Votes = defaultdict(Counter)
    capitals: Votes = defaultdict(Counter)
    for (source, style, form, xpos, lemma), count in treebanks.items():
        weight: Any = count * (1 if source == language else SISTER_WEIGHT) * (OTHER_STYLE_WEIGHT if style else 1)
        if style and (xpos[:2] in ("Np", "Y") or not form.isalpha() or (style, xpos[:2]) == ("legal", "Ag")):
            continue  # the guidelines differ most on these
        if lemma == NO_VALUE != form:
            continue
        gold[form.lower(), xpos][lemma.lower()] += weight
        vote_on_capitals(capitals, form, xpos, lemma, weight)
    own = {(form.lower(), xpos) for source, _, form, xpos, _ in treebanks if source == language}
    spelt_out = {(without_diacritics(form), xpos) for form, xpos in own}
    for reading in (spelt_out - own) & gold.keys():  # hoces is left to go with hoćeš, whatever the sister has
        del gold[reading]
    for (form, xpos), count in text.items():
        if xpos[:2] == "Np" and form.isupper():
            if text[form.title(), xpos] > 3 * count + 2:  # no acronym, but a name in a heading
                capitals[form, xpos][TITLE] += count
            elif len(form) <= 4 or count > 2:
                capitals[form, xpos][AS_IN_FORM] += count
    return gold, capitals


def _renamed(
    gold: dict[Reading, str], guessed: dict[Reading, str], cited: Counter[Reading], lexicon: Lexicon
) -> dict[Reading, str]:
    """By a lemma of the lexicon or the endings, and its class: another that the treebanks have in its place."""
    votes: Votes = defaultdict(Counter)
    for (form, xpos), lemma in gold.items():
        if xpos[0] in "NAVR" and not cited[guessed[form, xpos], _kin(xpos)]:
            votes[guessed[form, xpos], word_class(xpos)][lemma] += 1
    in_use = {(lemma, word_class(xpos)) for (_, xpos), lemma in gold.items()}
    listed = lexicon.all_lemmas()
    return {
        key: lemma
        for key, lemmas in votes.items()
        for lemma, count in lemmas.most_common(1)
        if key not in in_use and len(key[0]) > 3 and count > 2 / 3 * lemmas.total()
        if count > 1 or (key[0] not in listed and (lemma in listed or cited[lemma, _kin(key[1])] > 1))
    }


def _verbal_nouns(lexicon: Lexicon) -> dict[Reading, str]:
    """The ekavian lexicon took the je of some for a yat, and has mešane as the lemma of mešanja."""
    suspects = sorted(lemma for lemma in lexicon.all_lemmas() if lemma.endswith("ne"))
    genitives = lexicon.entries(Letters([f"{lemma[:-1]}ja" for lemma in suspects]))
    return {
        (lemma, "Ncn"): f"{lemma[:-1]}je"
        for index, lemma in zip(genitives.words.tolist(), lexicon.lemmas(genitives.stems), strict=True)
        if lemma == suspects[index]
    }


def _guess_tables(lemmas: dict[Reading, str], lexicon: Lexicon, ignored: str) -> GuessTables:
    known = lexicon.all_lemmas()
    pairs = Counter(lemma[-2:] for lemma in known.union(lemmas.values()))
    tails = set(map(tail, known)) | {pair for pair, count in pairs.items() if count >= OFTEN}
    found: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for (form, xpos), lemma in lemmas.items():
        if xpos[0] in "NAV":
            tails.add(tail(lemma))
        start = len(commonprefix([form, lemma])) - 1  # with a letter of the stem
        if _is_verbal(xpos) and start > 0 and len(form) - start <= LONGEST_CHANGE:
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


def _is_verbal(xpos: str) -> bool:
    """A Serbo-Croatian participle is cited as its verb."""
    return xpos[0] == "V" or (xpos[:2] == "Ap" and len(xpos) > 6 and "-" not in xpos)


def _kin(xpos: str) -> str:
    """The class under which a lemma is cited."""
    return "V" if _is_verbal(xpos) else "A" if xpos[0] == "A" else word_class(xpos)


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
        # Names inflect like other nouns. Pronouns and numerals are too few to be told apart.
        return xpos[2:5] if xpos[0] == "N" else "P" if xpos[0] == "P" else xpos[:2] if xpos[0] == "M" else xpos

    edits: Votes = defaultdict(Counter)
    for (form, xpos), lemma in lemmas.items():
        if (kept := len(commonprefix([form, lemma]))) > 1:
            edits[cell(xpos), form[kept:]][lemma[kept:]] += 1
    known = Counter((lemma, _kin(xpos)) for (_, xpos), lemma in lemmas.items())
    guesses = guesser.in_lower_case(Readings(*zip(*readings, strict=True))).lemmas if readings else []
    for (form, xpos), guess in zip(readings, guesses, strict=True):
        if xpos[0] not in "NAVPM" or not form.isalpha():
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


def _suppletive(readings: list[Reading], gold: dict[Reading, str]) -> Iterator[tuple[Reading, str]]:
    """The further forms of a verb's stem that is unlike its lemma: `nočejo` goes with `noče` and `nočem`."""
    stems: Votes = defaultdict(Counter)
    for form, lemma in sorted({(form, lemma) for (form, xpos), lemma in gold.items() if xpos[0] == "V"}):
        stems[form[:4], "V"][lemma] += 1
    for form, xpos in readings:
        if 4 <= len(form) <= 7 and (lemmas := stems.get((form[:4], xpos[0]))) and len(lemmas) == 1:
            yield from (((form, xpos), lemma) for lemma, count in lemmas.items() if count > 1 and lemma[0] != form[0])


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
        more, numbers = tables_of_edits(old, list(renamed.values()), tables.prefixes[:0])
        add_rules(tables, old.lemma_keys(old.words), numbers + len(tables.cuts))
        tables.cuts, tables.additions = np.append(tables.cuts, more.cuts), np.append(tables.additions, more.additions)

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
