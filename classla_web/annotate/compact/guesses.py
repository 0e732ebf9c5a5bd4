"""Corrects lemmas that were guessed from a word's ending, where the guess is unlikely to be a word."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.packs import LemmaEndings

_IS_TOO_SHORT = re.compile("[^\\W\\d]|[^\\W\\daeiouyаеиоуъюя]{2}").fullmatch  # one letter, or two consonants


class Guess(NamedTuple):
    form: str
    xpos: str
    lemma: str
    listed: Sequence[str]  # the form's lemmas in the lexicon, under other tags of its part of speech


def corrected(guesses: list[Guess], lexicon: Lexicon, endings: LemmaEndings) -> list[str]:
    """A guess stands if the lexicon has that lemma. Else the first alternative that the lexicon has replaces it."""
    suspect_endings, choices = tuple(endings.alternatives), {}
    lemmas = [_fallback(guess, endings) for guess in guesses]
    for index, guess in enumerate(guesses):
        if guess.listed or guess.lemma.endswith(suspect_endings) or lemmas[index] != guess.lemma:
            choices[index] = [guess.lemma, *_alternatives(guess, endings)]
    known = lexicon.lemmas_among([lemma for each in choices.values() for lemma in each])
    for index, each in choices.items():
        lemmas[index] = next(filter(known.__contains__, each), lemmas[index])
    return lemmas


def _alternatives(guess: Guess, endings: LemmaEndings) -> Iterator[str]:
    # Nouns are left alone: most unknown ones are new words or names, and the lexicons' genders are unsure.
    if guess.xpos[0] in "AVR":
        for ending, others in endings.alternatives.items():
            if guess.lemma.endswith(ending):
                yield from (guess.lemma.removesuffix(ending) + other for other in others)
    if guess.xpos[0] in "AV":
        yield from (lemma for lemma in guess.listed if lemma[:-1] != guess.lemma)  # that is its definite form


def _fallback(guess: Guess, endings: LemmaEndings) -> str:
    form, xpos, lemma, _ = guess
    if xpos[0] in "NAV" and _IS_TOO_SHORT(lemma) and form.isalpha() and (form[1:].islower() or form.isupper()):
        return form.lower()
    if xpos[0] == "A" and form[0].isdigit() and "-" in form and not form.lower().startswith(lemma):
        for ending, other in endings.after_number.items():
            if lemma.endswith(ending):
                return lemma.removesuffix(ending) + other
    return lemma
