"""Gives a word in web spelling the lemma of its standard spelling, if the lemmatiser knows that one with its tag."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.common_words import (
    FORM_MADE_BARE,
    LEMMA,
    LEMMA_MADE_BARE,
    USUAL_LEMMA_MADE_BARE,
    CommonWords,
    parts_of_speech,
)
from classla_web.annotate.compact.diacritics import Diacritics
from classla_web.annotate.compact.lemmatiser import Lemmas, Lemmatiser
from classla_web.annotate.compact.letters import Letters
from classla_web.annotate.compact.rewrites import Rewriter, Rewritten, budgets_of

IS_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|'){2,29}").fullmatch  # an apostrophe stands for dropped letters
_SHORTEST_AMONG_DIACRITICS = 4  # where other words have theirs, a shorter one is likelier to be meant
_COST_OF_ANOTHER_TAG = 12  # of a spelling that the lexicon has only under another tag of its part of speech


class Respeller:
    def __init__(self, diacritics: Diacritics, lemmatiser: Lemmatiser) -> None:
        self._diacritics, self._lemmatiser = diacritics, lemmatiser
        self._rewriter = Rewriter(lemmatiser.rewrites) if lemmatiser.rewrites else None

    def lemmas(self, forms: Sequence[str], tags: Sequence[str], is_bare: NDArray[np.bool_]) -> Lemmas:
        """`is_bare` marks the forms that may lack diacritics, in a sentence that has none."""
        found = self._lemmatiser.lemmas(forms, tags)
        if respelt := self.respelt(forms, tags, found, is_bare):
            standard = [_in_case_of(forms[index], each.word) for index, each in respelt.items()]
            lemmas, found.attestation[list(respelt)] = self._lemmatiser.lemmas(standard, [tags[at] for at in respelt])
            for index, lemma in zip(respelt, lemmas, strict=True):
                found.lemmas[index] = lemma
        if self._rewriter:
            self._restore_lemmas(self._rewriter.common, forms, tags, found, is_bare)
        return found

    def respelt(
        self, forms: Sequence[str], tags: Sequence[str], found: Lemmas, is_bare: NDArray[np.bool_]
    ) -> dict[int, Rewritten]:
        """By the index of a form: its likeliest spelling among those that are better attested than its own."""
        spellings = [
            (each, word)
            for each in self._candidates(forms, tags, found, is_bare)
            for word in self._diacritics.variants(each.word)[not each.cost :]
        ]
        if not spellings:
            return {}
        indices, costs = np.array([(each.at, each.cost) for each, _ in spellings]).T
        levels = self._lemmatiser.attestation([word for _, word in spellings], [tags[each.at] for each, _ in spellings])
        costs += _COST_OF_ANOTHER_TAG * (levels == Lemmatiser.UNDER_ITS_CLASS)
        lengths = np.array([len(forms[each.at]) for each, _ in spellings])
        fits = (levels > found.attestation[indices]) & (costs <= budgets_of(lengths))
        is_rare = np.zeros_like(fits)
        rivals = np.flatnonzero(fits & (np.bincount(indices, fits)[indices] > 1)).tolist()
        if rivals and self._rewriter:  # vracam is of vraćati, and hardly of vračati
            rival_words, rival_tags = [spellings[at][1] for at in rivals], [tags[at] for at in indices[rivals]]
            lemmas = self._lemmatiser.lemmas(rival_words, rival_tags).lemmas
            is_rare[rivals] = ~self._rewriter.common.has(Letters(lemmas).whole(), LEMMA)
        order = np.lexsort((is_rare, -levels, costs))
        best: dict[int, Rewritten] = {}
        for each, word in map(spellings.__getitem__, order[fits[order]].tolist()):
            best.setdefault(each.at, each._replace(word=word))
        return best

    def _candidates(
        self, forms: Sequence[str], tags: Sequence[str], found: Lemmas, is_bare: NDArray[np.bool_]
    ) -> Iterator[Rewritten]:
        """Spellings that may still lack diacritics."""
        is_doubtful = found.attestation < Lemmatiser.UNDER_ITS_TAG
        for index in np.flatnonzero(is_doubtful & is_bare).tolist():
            yield Rewritten(index, forms[index].lower(), 0, ())
        if not self._rewriter:
            return
        chosen = [index for index in np.flatnonzero(is_doubtful).tolist() if _may_be_respelt(forms[index], tags[index])]
        if not chosen:
            return
        common, words = self._rewriter.common, [forms[index].lower() for index in chosen]
        bare, parts = self._diacritics.removed(words), parts_of_speech([tags[index] for index in chosen])
        letters = Letters(bare)
        hashes, single = letters.whole(), Letters(self._diacritics.without_digraphs(bare)).whole()
        may_lack = common.has(hashes, FORM_MADE_BARE, parts) | common.has(single, FORM_MADE_BARE, parts)
        for at in np.flatnonzero(
            may_lack & ~is_bare[chosen] & (letters.lengths >= _SHORTEST_AMONG_DIACRITICS)
        ).tolist():
            yield Rewritten(chosen[at], words[at], 0, ())

        lemmas = Letters(self._diacritics.removed([found.lemmas[index].lower() for index in chosen])).whole()
        is_common = common.has_form(hashes, parts) | common.has_form(lemmas, parts)
        if rare := np.flatnonzero(~is_common & (found.attestation[chosen] == Lemmatiser.UNATTESTED)).tolist():
            rare_words, rare_letters = [words[at] for at in rare], Letters([bare[at] for at in rare])
            for each in self._rewriter.rewritten(rare_words, rare_letters, parts[rare]):
                yield each._replace(at=chosen[rare[each.at]])

    def _restore_lemmas(
        self, common: CommonWords, forms: Sequence[str], tags: Sequence[str], found: Lemmas, is_bare: NDArray[np.bool_]
    ) -> None:
        """Where the form is unknown with its diacritics too, or is a rare word without them, its lemma may tell."""
        is_guessed = found.attestation == Lemmatiser.UNATTESTED
        chosen = np.flatnonzero(is_guessed | is_bare).tolist()
        lemmas = [found.lemmas[index].lower() for index in chosen]
        hashes = Letters(lemmas).whole()
        single = Letters(self._diacritics.without_digraphs(lemmas)).whole()
        may_lack = common.has(hashes, LEMMA_MADE_BARE) | common.has(single, LEMMA_MADE_BARE)
        may_lack &= is_guessed[chosen] | common.has(hashes, USUAL_LEMMA_MADE_BARE)
        variants = [
            (index, variant)
            for index, lemma in compress(zip(chosen, lemmas, strict=True), may_lack.tolist())
            if tags[index][0] in "NAVR" and len(lemma) >= _SHORTEST_AMONG_DIACRITICS
            if is_bare[index] or _may_be_respelt(forms[index], tags[index])
            for variant in reversed(self._diacritics.variants(lemma)[1:])
        ]
        is_lemma = common.has(Letters([variant for _, variant in variants]).whole(), LEMMA)
        for index, variant in compress(variants, is_lemma.tolist()):
            found.lemmas[index] = _in_case_of(found.lemmas[index], variant)


def _may_be_respelt(form: str, xpos: str) -> bool:
    """A name, an abbreviation or a foreign word is as likely to be meant as any word that it resembles."""
    if xpos[0] in "XY" or (xpos.startswith(("N", "As")) and not form.islower()):
        return False
    return IS_WORD(form) is not None and len(form.lower()) == len(form)


def _in_case_of(form: str, word: str) -> str:
    if len(form) == len(word):
        return "".join([new.upper() if old.isupper() else new for old, new in zip(form, word, strict=True)])
    return word.upper() if form.isupper() else word.capitalize() if form[0].isupper() else word
