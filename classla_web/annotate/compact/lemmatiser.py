"""The lemma of a form with a tag: a learnt exception, else the lexicon's, else a guess from its longest known ending.

A pack that has no lexicon ranks the edits that fit the form instead of the last two steps.
Every step casings at the tag, so a lemma agrees with it. Exceptions and endings are learnt, and held as hashes.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.edits import EditRanker, EditTables
from classla_web.annotate.compact.guesses import Guess, corrected
from classla_web.annotate.compact.letters import Hashes, HashIndex, Letters, salted
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.linear import Feature
from classla_web.document import Indices, numbered
from classla_web.packs import LemmaEndings, Tag

LONGEST_ENDING = 7
# What a key is made of: a word and its tag, a word and its tag's class, an ending and a tag; and the same for capitals.
BY_TAG, BY_CLASS, BY_ENDING, CAPITALS_BY_WORD, CAPITALS_BY_CLASS = range(5)
LOWER, AS_IN_FORM, TITLE, UPPER = range(4)  # the capitals of a lemma
NO_VALUE = -1
_LONGEST_HYPHENED_ENDING = 4
_RANKED_FEATURES = ("Gender", "Number", "Case", "Tense", "Voice", "Aspect")
# In Turkish, I is the capital of ı and İ that of i. With stand-ins for the first pair, Python's case rules fit.
_FROM_DOTLESS, _TO_DOTLESS = (("I", "Ɨ"), ("ı", "ɨ"), ("İ", "I")), (("I", "İ"), ("Ɨ", "I"), ("ɨ", "ı"))


@dataclass
class LemmaTables:
    keys: Hashes  # in ascending order
    values: NDArray[np.int32]  # the number of an edit, or a kind of capitals
    cuts: NDArray[np.int32]  # per edit: the letters to cut from the end. Edit 0 changes nothing
    additions: NDArray[np.str_]
    prefixes: NDArray[np.str_]  # rows of a tag and a degree prefix that its lemmas lack


def tag_key(tag: Tag, is_positional: bool) -> str:
    """UPOS, features and any XPOS. A positional XPOS says all three, and is what a lexicon has."""
    xpos, upos, feats = tag
    return xpos if is_positional else f"{upos} {feats} {xpos}"


def word_class(key: str) -> str:
    """The tags under which a form has one lemma. A name is not a common noun, nor a woman's name a man's."""
    if " " in key:
        return key.partition(" ")[0]
    return key[:3] if key[0] in "NH" else key[:2] if key[0] == "A" else key[0]


def part_of_speech(xpos: str) -> str:
    """Of a positional tag. Proper nouns are apart from common ones."""
    return xpos[:2] if xpos[0] == "N" else xpos[0]


def with_plain_case(words: Sequence[str], swaps: Sequence[tuple[str, str]] = _FROM_DOTLESS) -> list[str]:
    joined = "\n".join(words)
    for letter, stand_in in swaps:
        joined = joined.replace(letter, stand_in)
    return joined.split("\n")


class Readings:
    """Forms with their tags, and the keys under which the tables may know them."""

    def __init__(self, forms: Sequence[str], tag_keys: Sequence[str]) -> None:
        self.forms, self.words = forms, [form.lower() for form in forms]
        self.letters = Letters(self.words)
        self.tags, self.tag_numbers = numbered(tag_keys)
        self._by_tag = Letters(self.tags).whole()[self.tag_numbers]
        self._by_class = Letters(list(map(word_class, self.tags))).whole()[self.tag_numbers]

    def word_keys(self, kind: int) -> Hashes:
        return salted(salted(self.letters.whole(), kind) + (self._by_tag if kind == BY_TAG else self._by_class), 0)

    def ending_keys(self) -> Hashes:
        """[reading, letters of its ending]"""
        return salted(salted(self.letters.endings(LONGEST_ENDING + 1), BY_ENDING) + self._by_tag[:, None], 0)

    def capital_keys(self) -> tuple[Hashes, Hashes]:
        by_class = salted(self._by_class, np.array(list(map(_casing, self.forms))) * 8 + CAPITALS_BY_CLASS)
        return salted(by_class + self.letters.whole(), CAPITALS_BY_WORD), by_class

    def classes(self, chosen: Indices) -> list[str]:
        return list(map(list(map(word_class, self.tags)).__getitem__, self.tag_numbers[chosen].tolist()))

    def context(self, chosen: Indices) -> list[Feature]:
        """What the ranker of edits knows besides the word."""
        feats = [dict(each.partition("=")[::2] for each in key.split(" ")[1].split("|")) for key in self.tags]
        values = (Letters([each.get(name, "") for each in feats]).whole() for name in _RANKED_FEATURES)
        casings = np.array([_casing(self.forms[index]) for index in chosen.tolist()])
        return [self._by_tag[chosen], casings, *(each[self.tag_numbers[chosen]] for each in values)]

    def prefix_lengths(self, prefixes: NDArray[np.str_]) -> Indices:
        lengths = np.zeros(len(self.words), np.intp)
        for prefix in sorted(set(prefixes[:, 1].tolist()), key=len):
            has_degrees = np.isin(self.tags, prefixes[prefixes[:, 1] == prefix, 0])[self.tag_numbers]
            lengths[has_degrees & self.letters.begin_with(prefix) & (self.letters.lengths > len(prefix) + 1)] = len(
                prefix
            )
        return lengths


def _casing(form: str) -> int:
    """Lower case, title case, short upper case, long upper case, or mixed."""
    if form.islower():
        return 0
    return 1 if form.istitle() else 2 + (len(form) > 4) if form.isupper() else 4


class Lemmatiser:
    UNATTESTED, UNDER_ITS_CLASS, UNDER_ITS_TAG, AS_EXCEPTION = range(4)

    def __init__(
        self,
        tables: LemmaTables,
        lexicon: Lexicon,
        edits: EditTables | None = None,
        has_dotless_i: bool = False,
        endings: LemmaEndings | None = None,
    ) -> None:
        self._tables, self._lexicon, self._has_dotless_i = tables, lexicon, has_dotless_i
        self._endings = endings or LemmaEndings()
        self._ranker = EditRanker(edits) if edits else None
        self._additions: list[str] = tables.additions.tolist()
        self._keys = HashIndex(tables.keys)
        self._tag_columns = {xpos: number for number, xpos in enumerate(lexicon.tags)}
        self._cell_parts = np.array([part_of_speech(cell[0]) if cell else "" for cell in lexicon.cells])

    @classmethod
    def load(cls, path: Path, lexicon: Lexicon, endings: LemmaEndings) -> "Lemmatiser":
        with np.load(path) as arrays:
            tables = LemmaTables(*(arrays[field.name] for field in fields(LemmaTables)))
            return cls(tables, lexicon, EditTables.among(arrays), bool(arrays.get("has_dotless_i")), endings)

    def _find(self, keys: Hashes) -> Indices:
        indices = self._keys.find(keys)
        return np.where(indices < 0, NO_VALUE, self._tables.values.take(indices))

    def lemmas(self, forms: Sequence[str], tag_keys: Sequence[str]) -> list[str]:
        readings = Readings(with_plain_case(forms) if self._has_dotless_i else forms, tag_keys)
        by_word, by_class = map(self._find, readings.capital_keys())
        capitals = np.where(by_word == NO_VALUE, by_class, by_word)
        lemmas = self.in_lower_case(readings)
        for index in np.flatnonzero(capitals > LOWER).tolist():
            form = readings.forms[index]
            lemma = with_capitals(lemmas[index], form, capitals[index])
            # The last letter of an acronym is no ending, whatever its tag: that of NASA makes no genitive of NAS.
            lemmas[index] = form if lemma.isupper() and form.isupper() and form[:-1] == lemma else lemma
        if self._has_dotless_i:
            lemmas = with_plain_case(lemmas, _TO_DOTLESS)
        # A change of case can separate a letter from its mark, as with İ.
        return [unicodedata.normalize("NFC", lemma) for lemma in lemmas]

    def attestation(self, forms: Sequence[str], tag_keys: Sequence[str]) -> Indices:
        """How well the exceptions or the lexicon know each form with its tag."""
        readings = Readings(forms, tag_keys)
        levels = np.where(self._exceptions(readings) == NO_VALUE, self.UNATTESTED, self.AS_EXCEPTION)
        indices, _, has_tag = self._entries(readings)
        np.maximum.at(levels, indices, np.where(has_tag, self.UNDER_ITS_TAG, self.UNDER_ITS_CLASS))
        return levels

    def _exceptions(self, readings: Readings) -> Indices:
        by_tag, by_class = (self._find(readings.word_keys(kind)) for kind in (BY_TAG, BY_CLASS))
        return np.where(by_tag == NO_VALUE, by_class, by_tag)

    def in_lower_case(self, readings: Readings) -> list[str]:
        exceptions = self._exceptions(readings)
        if self._ranker:
            return self._by_ranking(self._ranker, readings, exceptions)
        lemmas = self.by_ending(readings, exceptions)
        under_tag, under_class = self._listed(readings, exceptions == NO_VALUE)
        guesses = {}
        for index in np.flatnonzero(exceptions == NO_VALUE).tolist():
            if index not in under_tag:
                xpos = readings.tags[readings.tag_numbers[index]]
                guesses[index] = Guess(readings.forms[index], xpos, lemmas[index], under_class.get(index, ()))
            elif lemmas[index] not in under_tag[index]:
                lemmas[index] = under_tag[index][0]
        for index, lemma in zip(guesses, corrected(list(guesses.values()), self._lexicon, self._endings), strict=True):
            lemmas[index] = lemma
        compounds = [index for index, word in enumerate(readings.words) if "-" in word and exceptions[index] < 0]
        self._lemmatise_compounds(readings, compounds, lemmas)
        return lemmas

    def _by_ranking(self, ranker: EditRanker, readings: Readings, exceptions: Indices) -> list[str]:
        lemmas = self._edited(readings, np.zeros_like(exceptions), exceptions.clip(0))
        if len(unknown := np.flatnonzero(exceptions == NO_VALUE)):
            words = [readings.words[index] for index in unknown.tolist()]
            found = ranker.rewritten(words, readings.classes(unknown), readings.context(unknown))
            for index, lemma in zip(unknown.tolist(), found, strict=True):
                lemmas[index] = lemma
        return lemmas

    def _lemmatise_compounds(self, readings: Readings, indices: list[int], lemmas: list[str]) -> None:
        """A compound noun's last part inflects as it does alone, and an ending after a hyphen goes with its hyphen."""
        nouns = []
        for index in indices:
            head, _, last = readings.words[index].rpartition("-")
            xpos = readings.tags[readings.tag_numbers[index]]
            if head and last and lemmas[index] == f"{head}-":
                lemmas[index] = head
            elif xpos[:2] == "Nc" and last.isalpha() and len(last) > _LONGEST_HYPHENED_ENDING:
                nouns.append((index, head, last, xpos))
        if nouns:
            chosen, heads, lasts, tags = zip(*nouns, strict=True)
            for index, head, lemma in zip(chosen, heads, self.in_lower_case(Readings(lasts, tags)), strict=True):
                lemmas[index] = f"{head}-{lemma}"

    def by_ending(self, readings: Readings, exceptions: Indices | int = NO_VALUE) -> list[str]:
        tables = self._tables
        starts, lengths = readings.prefix_lengths(tables.prefixes), readings.letters.lengths
        found = self._find(readings.ending_keys())
        found[tables.cuts[found] >= (lengths - starts)[:, None]] = NO_VALUE  # a stem must be left
        longest = ((found != NO_VALUE) * np.arange(LONGEST_ENDING + 1)).argmax(axis=1)
        edits = np.where(exceptions == NO_VALUE, found[np.arange(len(longest)), longest].clip(0), exceptions)
        return self._edited(readings, starts, edits)

    def _edited(self, readings: Readings, starts: Indices, edits: Indices) -> list[str]:
        ends = readings.letters.lengths - self._tables.cuts[edits]
        return [
            word[start:end] + self._additions[edit] or word
            for word, start, end, edit in zip(
                readings.words, starts.tolist(), ends.tolist(), edits.tolist(), strict=True
            )
        ]

    def _entries(self, readings: Readings) -> tuple[Indices, Indices, NDArray[np.bool_]]:
        """The lexicon's entries in a reading's part of speech: the reading, the stem, and whether the tag fits."""
        columns = np.array([self._tag_columns.get(xpos, -1) for xpos in readings.tags])[readings.tag_numbers]
        parts = np.array(list(map(part_of_speech, readings.tags)))[readings.tag_numbers]
        indices, stems, cells = self._lexicon.entries(readings.letters)
        has_tag = self._lexicon.has_tag[cells, columns[indices]]
        fits = has_tag | (self._cell_parts[cells] == parts[indices])
        return indices[fits], stems[fits], has_tag[fits]

    def _listed(
        self, readings: Readings, wanted: NDArray[np.bool_]
    ) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
        """The lexicon's lemmas of each wanted form under its tag; or else under another of its part of speech."""
        indices, stems, has_tag = self._entries(readings)
        groups: tuple[dict[int, list[str]], dict[int, list[str]]] = {}, {}
        for found, entries in zip(groups, (has_tag, ~np.isin(indices, indices[has_tag])), strict=True):
            fits = entries & wanted[indices]
            for index, lemma in zip(indices[fits].tolist(), self._lexicon.lemmas(stems[fits]), strict=True):
                found.setdefault(index, []).append(lemma)
        return groups


def with_capitals(lemma: str, form: str, kind: int) -> str:
    if kind == TITLE:
        return lemma[:1].upper() + lemma[1:]
    if kind == UPPER or (kind == AS_IN_FORM and form.isupper()):
        return lemma.upper()
    if kind == LOWER or form.islower():
        return lemma
    return "".join([a if a.lower() == b else b for a, b in zip(form.ljust(len(lemma)), lemma, strict=False)])
