"""The lemma of a form with a tag: a learnt exception, else the lexicon's, else a guess from its longest known ending.

A pack that has no lexicon ranks the edits that fit the form instead of the last two steps.
Every step looks at the tag, so a lemma agrees with it. Exceptions and endings are learnt, and held as hashes.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from operator import eq, ne
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.edits import EditRanker, EditTables
from classla_web.annotate.compact.guesses import Corrector, Guess, GuessTables
from classla_web.annotate.compact.letters import Hashes, HashIndex, Letters, replaced, salted
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.linear import Feature
from classla_web.annotate.compact.rewrites import RewriteTables
from classla_web.document import Indices, numbered
from classla_web.packs import LemmaEndings, Tag

LONGEST_ENDING = 7
# What a key is made of: a word and its tag, a word and its tag's class, an ending and a tag; the same for capitals;
# and a lemma that is to be renamed, with a class.
BY_TAG, BY_CLASS, BY_ENDING, CAPITALS_BY_WORD, CAPITALS_BY_CLASS, BY_LEMMA = range(6)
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
    ignored: str = ""  # a pattern for the parts of a tag that have no bearing on the rules of endings


class Lemmas(NamedTuple):
    lemmas: list[str]
    attestation: Indices  # how well the exceptions or the lexicon know each form with its tag


class _Entries(NamedTuple):
    """The lexicon's, for some readings."""

    readings: Indices
    stems: Indices
    has_tag: NDArray[np.bool_]
    in_class: NDArray[np.bool_]  # it has the reading's part of speech


def tag_key(tag: Tag, is_positional: bool) -> str:
    """UPOS, features and any XPOS. A positional XPOS says all three, and is what a lexicon has."""
    xpos, upos, feats = tag
    return xpos if is_positional else f"{upos} {feats} {xpos}"


@cache
def word_class(key: str) -> str:
    """The tags under which a form has one lemma. A name is not a common noun, nor a woman's name a man's."""
    if " " in key:
        return key.partition(" ")[0]
    return key[:3] if key[0] in "NH" else key[:2] if key[0] == "A" else key[0]


@cache
def tag_group(xpos: str, ignored: str) -> str:
    return re.sub(ignored, "", xpos)


@cache
def part_of_speech(xpos: str) -> str:
    """Of a positional tag. Proper nouns are apart from common ones."""
    return xpos[:2] if xpos[0] == "N" else xpos[0]


def with_plain_case(words: Sequence[str]) -> list[str]:
    return replaced(words, _FROM_DOTLESS)


class Readings:
    """Forms with their tags, and the keys under which the tables may know them."""

    def __init__(self, forms: Sequence[str], tag_keys: Sequence[str]) -> None:
        self.forms, self.words = forms, list(map(str.lower, forms))
        self.letters = Letters(self.words)
        self.tags, self.tag_numbers = numbered(tag_keys)
        self._hashes, self._by_tag = self.letters.whole(), Letters(self.tags).whole()[self.tag_numbers]
        self._by_class = Letters(list(map(word_class, self.tags))).whole()[self.tag_numbers]

    def word_keys(self, kind: int) -> Hashes:
        return salted(salted(self._hashes, kind) + (self._by_tag if kind == BY_TAG else self._by_class), 0)

    def lemma_keys(self, lemmas: Sequence[str]) -> Hashes:
        return salted(salted(Letters(lemmas).whole(), BY_LEMMA) + self._by_class, 0)

    def ending_keys(self, groups: Sequence[str]) -> Hashes:
        """[reading, letters of its ending]. `groups` has the name under which the rules know each tag."""
        by_group = Letters(groups).whole()[self.tag_numbers]
        return salted(salted(self.letters.endings(LONGEST_ENDING + 1), BY_ENDING) + by_group[:, None], 0)

    def capital_keys(self) -> tuple[Hashes, Hashes]:
        casings = np.zeros(len(self.forms), np.intp)
        others = np.flatnonzero(~np.fromiter(map(str.islower, self.forms), np.bool_)).tolist()
        casings[others] = [_casing(self.forms[index]) for index in others]
        by_class = salted(self._by_class, casings * 8 + CAPITALS_BY_CLASS)
        return salted(by_class + self._hashes, CAPITALS_BY_WORD), by_class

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
        corrector: Corrector | None = None,
        rewrites: RewriteTables | None = None,
    ) -> None:
        self._tables, self._lexicon, self._has_dotless_i = tables, lexicon, has_dotless_i
        self._corrector, self.rewrites = corrector or Corrector(lexicon, LemmaEndings()), rewrites
        self._ranker = EditRanker(edits) if edits else None
        self._additions: list[str] = tables.additions.tolist()
        self._keys = HashIndex(tables.keys)
        self._tag_columns = {xpos: number for number, xpos in enumerate(lexicon.tags)}
        self._cell_parts = np.array([part_of_speech(cell[0]) if cell else "" for cell in lexicon.cells])

    @classmethod
    def load(cls, path: Path, lexicon: Lexicon, endings: LemmaEndings) -> "Lemmatiser":
        with np.load(path) as arrays:
            tables = LemmaTables(*(arrays[field.name] for field in fields(LemmaTables)[:-1]))
            tables.ignored = str(arrays.get("ignored", ""))
            corrector = Corrector(lexicon, endings, GuessTables.among(arrays))
            has_dotless_i = bool(arrays.get("has_dotless_i"))
            return cls(tables, lexicon, EditTables.among(arrays), has_dotless_i, corrector, RewriteTables.among(arrays))

    def _find(self, keys: Hashes) -> Indices:
        indices = self._keys.find(keys)
        return np.where(indices < 0, NO_VALUE, self._tables.values.take(indices))

    def lemmas(self, forms: Sequence[str], tag_keys: Sequence[str]) -> Lemmas:
        readings = Readings(with_plain_case(forms) if self._has_dotless_i else forms, tag_keys)
        by_word, by_class = map(self._find, readings.capital_keys())
        capitals = np.where(by_word == NO_VALUE, by_class, by_word)
        lemmas, levels = self.in_lower_case(readings)
        # A short common noun in capitals is taken for an acronym, unless the lexicon has it.
        is_common = np.array([tag[:2] == "Nc" for tag in readings.tags], np.bool_)[readings.tag_numbers]
        is_doubtful = is_common & (by_word == NO_VALUE) & (capitals > LOWER) & (readings.letters.lengths > 2)
        shouted = [index for index in np.flatnonzero(is_doubtful).tolist() if readings.forms[index].isupper()]
        listed = self._lexicon.lemmas_among([lemmas[index] for index in shouted])
        capitals[[index for index in shouted if lemmas[index] in listed and levels[index]]] = LOWER
        for index in np.flatnonzero(capitals > LOWER).tolist():
            form = readings.forms[index]
            lemma = with_capitals(lemmas[index], form, capitals[index])
            # The last letter of an acronym is no ending, whatever its tag: that of NASA makes no genitive of NAS.
            lemmas[index] = form if lemma.isupper() and form.isupper() and form[:-1] == lemma else lemma
        if self._has_dotless_i:
            lemmas = replaced(lemmas, _TO_DOTLESS)
        # A change of case can separate a letter from its mark, as with İ.
        if not unicodedata.is_normalized("NFC", " ".join(lemmas)):
            lemmas = [unicodedata.normalize("NFC", lemma) for lemma in lemmas]
        return Lemmas(lemmas, levels)

    def attestation(self, forms: Sequence[str], tag_keys: Sequence[str]) -> Indices:
        readings = Readings(forms, tag_keys)
        return self._levels(self._exceptions(readings), self._entries(readings))

    def _levels(self, exceptions: Indices, entries: _Entries | None = None) -> Indices:
        levels = np.full(len(exceptions), self.UNATTESTED)
        if entries:
            levels[entries.readings[entries.in_class]] = self.UNDER_ITS_CLASS
            levels[entries.readings[entries.has_tag]] = self.UNDER_ITS_TAG
        levels[exceptions != NO_VALUE] = self.AS_EXCEPTION
        return levels

    def _exceptions(self, readings: Readings) -> Indices:
        by_tag, by_class = (self._find(readings.word_keys(kind)) for kind in (BY_TAG, BY_CLASS))
        return np.where(by_tag == NO_VALUE, by_class, by_tag)

    def in_lower_case(self, readings: Readings) -> Lemmas:
        exceptions = self._exceptions(readings)
        if self._ranker:
            return Lemmas(self._by_ranking(self._ranker, readings, exceptions), self._levels(exceptions))
        lemmas, entries = self.by_ending(readings, exceptions), self._entries(readings)
        levels = self._levels(exceptions, entries)
        self._follow_lexicon(entries, entries.has_tag & (levels == self.UNDER_ITS_TAG)[entries.readings], lemmas)
        self._correct_guesses(readings, entries, levels, lemmas)
        self._rename(readings, np.flatnonzero(exceptions == NO_VALUE), lemmas)
        compounds = [index for index, word in enumerate(readings.words) if "-" in word and exceptions[index] < 0]
        self._lemmatise_compounds(readings, compounds, lemmas)
        return Lemmas(lemmas, levels)

    def _follow_lexicon(self, entries: _Entries, chosen: NDArray[np.bool_], lemmas: list[str]) -> None:
        """A lemma that none of its reading's entries has gives way to that of the first."""
        indices, listed = entries.readings[chosen], self._lexicon.lemmas(entries.stems[chosen])
        is_listed = np.zeros(len(lemmas), np.bool_)
        is_listed[indices[np.fromiter(map(eq, listed, map(lemmas.__getitem__, indices.tolist())), np.bool_)]] = True
        for at in np.flatnonzero((np.diff(indices, prepend=-1) > 0) & ~is_listed[indices]).tolist():
            lemmas[indices[at]] = listed[at]

    def _correct_guesses(self, readings: Readings, entries: _Entries, levels: Indices, lemmas: list[str]) -> None:
        is_changed = np.fromiter(map(ne, lemmas, readings.words), np.bool_)
        may_change = np.array([xpos[0] in "AVR" for xpos in readings.tags], np.bool_)[readings.tag_numbers]
        is_guessed = (levels < self.UNDER_ITS_TAG) & (is_changed | may_change)
        of_guesses = is_guessed[entries.readings]
        in_class, elsewhere = (self._listed(entries, of_guesses & (entries.in_class == each)) for each in (True, False))
        indices, forms, tags = np.flatnonzero(is_guessed).tolist(), readings.forms, readings.tags
        guesses = [
            Guess(forms[index], tags[tag], lemmas[index], in_class.get(index, ()), elsewhere.get(index, ()))
            for index, tag in zip(indices, readings.tag_numbers[is_guessed].tolist(), strict=True)
        ]
        groups = dict(zip(tags, self._groups(readings), strict=True))
        for index, lemma in zip(indices, self._corrector.corrected(guesses, groups), strict=True):
            lemmas[index] = lemma

    def _groups(self, readings: Readings) -> list[str]:
        return [tag_group(xpos, self._tables.ignored) for xpos in readings.tags]

    def _rename(self, readings: Readings, chosen: Indices, lemmas: list[str]) -> None:
        """Where the treebanks cite a word otherwise than the lexicon or the endings do, all its forms follow them."""
        edits = self._find(readings.lemma_keys(lemmas)[chosen])
        for index, edit in zip(chosen[edits >= 0].tolist(), edits[edits >= 0].tolist(), strict=True):
            lemmas[index] = lemmas[index][: len(lemmas[index]) - self._tables.cuts[edit]] + self._additions[edit]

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
            found = self.in_lower_case(Readings(lasts, tags)).lemmas
            for index, head, lemma in zip(chosen, heads, found, strict=True):
                lemmas[index] = f"{head}-{lemma}"

    def by_ending(self, readings: Readings, exceptions: Indices | int = NO_VALUE) -> list[str]:
        tables = self._tables
        starts, lengths = readings.prefix_lengths(tables.prefixes), readings.letters.lengths
        found = self._find(readings.ending_keys(self._groups(readings)))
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

    def _entries(self, readings: Readings) -> _Entries:
        columns = np.array([self._tag_columns.get(xpos, -1) for xpos in readings.tags])[readings.tag_numbers]
        parts = np.array(list(map(part_of_speech, readings.tags)))[readings.tag_numbers]
        indices, stems, cells = self._lexicon.entries(readings.letters)
        has_tag = self._lexicon.has_tag[cells, columns[indices]]
        return _Entries(indices, stems, has_tag, has_tag | (self._cell_parts[cells] == parts[indices]))

    def _listed(self, entries: _Entries, chosen: NDArray[np.bool_]) -> dict[int, list[str]]:
        """The lemmas of some entries, by reading."""
        found: dict[int, list[str]] = {}
        lemmas = self._lexicon.lemmas(entries.stems[chosen])
        for index, lemma in zip(entries.readings[chosen].tolist(), lemmas, strict=True):
            found.setdefault(index, []).append(lemma)
        return found


def with_capitals(lemma: str, form: str, kind: int) -> str:
    if kind == TITLE:
        return lemma[:1].upper() + lemma[1:]
    if kind == UPPER or (kind == AS_IN_FORM and form.isupper()):
        return lemma.upper()
    if kind == LOWER or form.islower():
        return lemma
    return "".join([a if a.lower() == b else b for a, b in zip(form.ljust(len(lemma)), lemma, strict=False)])
