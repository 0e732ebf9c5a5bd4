"""Weighs what the treebanks, the lexicon and the tagged text say of the lemma of each form and tag."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log1p
from os.path import commonprefix
from typing import Any

from classla_web.annotate.compact.lemmatiser import AS_IN_FORM, TITLE, Lemmatiser, Readings, word_class
from classla_web.annotate.compact.letters import Letters
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.document import NO_VALUE
from classla_web.text.alphabets import without_diacritics
from classla_web.train.lemmas import Reading, Votes, vote_on_capitals

# What speaks for a lemma: that a treebank or the lexicon gives it to the form, under this tag or another of its
# class; that the treebank has it at all; and how often the text has it as a form.
IN_TREEBANK, IN_TREEBANK_UNDER_OTHER_TAG, IN_LEXICON, IN_LEXICON_UNDER_OTHER_TAG = 1.5, 0.9, 0.8, 0.3
A_TREEBANK_LEMMA, IN_TEXT, BY_ENDING = 0.35, 0.06, 0.3
SISTER_WEIGHT, OTHER_STYLE_WEIGHT = 0.02, 0.2
_YAT = re.compile("i?je")
OFTEN = 8  # a word with so many uses in one case should have some in the nominative


def treebank_votes(
    language: str, treebanks: Counter[tuple[str, str, str, str, str]], own: set[Reading], text: Counter[Reading]
) -> tuple[Votes, Votes]:
    """On the lemma of each reading, and on its capitals. `own` has the readings of this language's treebanks."""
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


def is_verbal(xpos: str) -> bool:
    """A Serbo-Croatian participle is cited as its verb."""
    return xpos[0] == "V" or (xpos[:2] == "Ap" and len(xpos) > 6 and "-" not in xpos)


def _kin(xpos: str) -> str:
    """The class under which a lemma is cited."""
    return "V" if is_verbal(xpos) else "A" if xpos[0] == "A" else word_class(xpos)


def citation_forms(gold: Votes, uses: Counter[Reading]) -> Counter[Reading]:
    """How often the text has each form under a tag whose forms are mostly their own lemma, by class."""
    balance: Counter[str] = Counter()
    for (form, xpos), lemmas in gold.items():
        balance[xpos] += 1 if form in lemmas else -2
    cited: Counter[Reading] = Counter()
    for (form, xpos), count in uses.items():
        if balance[xpos] > 0:
            cited[form, _kin(xpos)] += count
    return cited


def attested(
    language: str, readings: list[Reading], gold: Votes, cited: Counter[Reading], guesser: Lemmatiser, lexicon: Lexicon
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
            if language == "hr" or (language == "sr" and "ije" in form):  # one lexicon has both reflexes of yat
                words = [each for each in worth if each in listed[index] or known[each, kin] or cited[each, kin]]
                for lemma in [_YAT.sub("e", each, 1) for each in words if _YAT.search(each)]:
                    if not form.startswith(lemma[:-1]) and gold.get((form, xpos), Counter())[lemma] < 1:
                        worth.pop(lemma, None)
            yield (form, xpos), max(worth, key=worth.__getitem__)


def doubtful_readings(
    lemmas: dict[Reading, str], gold: Votes, uses: Counter[Reading], cited: Counter[Reading], lexicon: Lexicon
) -> Iterator[Reading]:
    """The lexicon and the treebanks have slips, so a noun or a verb whose lemma no text has is looked at again."""
    listed = lexicon.all_lemmas
    for (form, xpos), lemma in lemmas.items():
        if xpos[0] not in "NV" or cited[lemma, _kin(xpos)]:
            continue
        votes = sum(gold.get((form, xpos), {}).values())
        if xpos[0] == "V":
            is_doubtful = votes <= 1 and lemma not in listed and lemma.endswith("ti")  # an infinitive
        elif xpos[3:4] == "s":
            is_doubtful = votes <= 1 or uses[form, xpos] >= OFTEN
        else:  # the treebanks may cite it in the plural
            is_doubtful = not votes and xpos[:3] == "Ncm" and uses[form, xpos] > 2
        if is_doubtful:
            yield form, xpos


def found_in_text(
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
                    (count > 1 or size > 2 or (kin == "V" and form.endswith("de")))  # few aorists go like postade
                    and (seen := cited[lemma, kin] + known[lemma, kin])
                    and (size or lemma == guess)
                ):
                    worth[lemma] = log1p(seen) + 0.3 * log1p(count) + 2 * (lemma == guess)
        if worth:
            yield (form, xpos), max(worth, key=worth.__getitem__)


def of_another_gender(
    readings: list[Reading], known: set[str], cited: Counter[Reading], guesser: Lemmatiser, lexicon: Lexicon
) -> Iterator[tuple[Reading, str]]:
    """The common nouns that make no word in the gender of their tag: `kinu` is of `kino`, and not of `kin`."""
    nouns = [(form, xpos) for form, xpos in readings if xpos[:2] == "Nc" and xpos[3:5] != "sn"]
    if not nouns:
        return
    all_readings = Readings(*zip(*nouns, strict=True))
    guesses = guesser.in_lower_case(all_readings).lemmas
    indices, stems, cells = lexicon.entries(all_readings.letters)
    worth: dict[Reading, dict[str, tuple[int, int]]] = defaultdict(dict)
    for index, lemma, cell in zip(indices.tolist(), lexicon.lemmas(stems), cells.tolist(), strict=True):
        uses = max((cited[lemma, word_class(xpos)] for xpos in lexicon.cells[cell] if xpos[:2] == "Nc"), default=0)
        if uses and guesses[index] not in known:
            worth[nouns[index]][lemma] = len(commonprefix([nouns[index][0], lemma])), uses
    yield from ((reading, max(lemmas, key=lemmas.__getitem__)) for reading, lemmas in worth.items())


def long_pronouns(readings: list[Reading], lemmas: dict[Reading, str]) -> Iterator[tuple[Reading, str]]:
    """The forms with a movable vowel: `ovime` goes with `ovim`."""
    pronouns = {form: lemma for (form, xpos), lemma in lemmas.items() if xpos[0] == "P" and lemma != form}
    for form, xpos in readings:
        if xpos[0] == "P" and form.endswith(("me", "mu", "ma", "ga")) and form[:-1] in pronouns:
            yield (form, xpos), pronouns[form[:-1]]


def suppletive(readings: list[Reading], gold: dict[Reading, str]) -> Iterator[tuple[Reading, str]]:
    """The further forms of a verb's stem that is unlike its lemma: `nočejo` goes with `noče` and `nočem`."""
    stems: Votes = defaultdict(Counter)
    for form, lemma in sorted({(form, lemma) for (form, xpos), lemma in gold.items() if xpos[0] == "V"}):
        stems[form[:4], "V"][lemma] += 1
    for form, xpos in readings:
        if 4 <= len(form) <= 7 and (lemmas := stems.get((form[:4], xpos[0]))) and len(lemmas) == 1:
            yield from (((form, xpos), lemma) for lemma, count in lemmas.items() if count > 1 and lemma[0] != form[0])


def standard_verbs(language: str, lemmas: dict[Reading, str], cited: Counter[Reading]) -> Iterator[tuple[Reading, str]]:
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


def renamed_lemmas(
    gold: dict[Reading, str], guessed: dict[Reading, str], cited: Counter[Reading], lexicon: Lexicon
) -> dict[Reading, str]:
    """By a lemma of the lexicon or the endings, and its class: another that the treebanks have in its place."""
    votes: Votes = defaultdict(Counter)
    for (form, xpos), lemma in gold.items():
        if xpos[0] in "NAVR" and not cited[guessed[form, xpos], _kin(xpos)]:
            votes[guessed[form, xpos], word_class(xpos)][lemma] += 1
    in_use = {(lemma, word_class(xpos)) for (_, xpos), lemma in gold.items()}
    listed = lexicon.all_lemmas
    return {
        key: lemma
        for key, lemmas in votes.items()
        for lemma, count in lemmas.most_common(1)
        if key not in in_use and len(key[0]) > 3 and count > 2 / 3 * lemmas.total()
        if key[0] not in listed or without_diacritics(key[0]) != without_diacritics(lemma)
        if count > 1 or (key[0] not in listed and (lemma in listed or cited[lemma, _kin(key[1])] > 1))
    }


def verbal_nouns(lexicon: Lexicon) -> dict[Reading, str]:
    """The ekavian lexicon took the je of some for a yat, and has mešane as the lemma of mešanja."""
    suspects = sorted(lemma for lemma in lexicon.all_lemmas if lemma.endswith("ne"))
    genitives = lexicon.entries(Letters([f"{lemma[:-1]}ja" for lemma in suspects]))
    return {
        (lemma, "Ncn"): f"{lemma[:-1]}je"
        for index, lemma in zip(genitives.words.tolist(), lexicon.lemmas(genitives.stems), strict=True)
        if lemma == suspects[index]
    }
