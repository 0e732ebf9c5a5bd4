"""Corrects lemmas that were guessed from a word's ending, where the guess is unlikely to be a word."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.packs import LemmaEndings

LONGEST_CHANGE = 6
_INFINITIVE_ENDINGS = "ti", "ći"
_IS_TOO_SHORT = re.compile("[^\\W\\d]|[^\\W\\daeiouyаеиоуъюя]{2}").fullmatch  # one letter, or two consonants


class Guess(NamedTuple):
    form: str
    xpos: str
    lemma: str
    listed: Sequence[str]  # the form's lemmas in the lexicon, under other tags of its part of speech
    elsewhere: Sequence[str]  # and under other parts of speech


@dataclass
class GuessTables:
    tails: str = ""  # of all known lemmas, separated by spaces
    # By a verb's tag and the ending of its form: those that lemmas have in its place, the commonest first.
    changes: dict[str, dict[str, str]] = field(default_factory=dict)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"guesses": np.frombuffer(json.dumps(vars(self), ensure_ascii=False).encode(), np.uint8)}

    @classmethod
    def among(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**json.loads(arrays["guesses"].tobytes())) if "guesses" in arrays else cls()


def tail(lemma: str) -> str:
    """How a lemma ends. Infinitives end alike, so they need a letter more."""
    return lemma[-4 if lemma.endswith("ti") else -3 :]


class Corrector:
    def __init__(self, lexicon: Lexicon, endings: LemmaEndings, tables: GuessTables | None = None) -> None:
        tables = tables or GuessTables()
        self._lexicon, self._endings = lexicon, endings
        self._tails, self._changes = frozenset(tables.tails.split()), tables.changes

    def corrected(self, guesses: list[Guess], groups: Mapping[str, str]) -> list[str]:
        """A guess stands if the lexicon has that lemma. Else the first alternative that the lexicon has replaces it.

        `groups` has the name under which the tables know each tag.
        """
        lemmas = list(map(self._fallback, guesses))
        suspect = tuple(self._endings.alternatives)
        doubtful = [
            index
            for index, ((_, xpos, guess, listed, _), lemma) in enumerate(zip(guesses, lemmas, strict=True))
            # Most unknown nouns are new words or names, and the lexicons' genders are unsure.
            if lemma != guess
            or (xpos[0] in "AVR" and (listed or groups[xpos] in self._changes or guess.endswith(suspect)))
        ]
        known = self._lexicon.lemmas_among([guesses[index].lemma for index in doubtful])
        choices = {}
        for index in doubtful:
            if (guess := guesses[index]).lemma in known:
                lemmas[index] = guess.lemma
                continue
            elsewhere = guess.elsewhere if lemmas[index] != guess.lemma else ()  # then the tag is likely wrong
            choices[index] = [*self._alternatives(guess), *self._changed(guess, groups[guess.xpos]), *elsewhere]
        known = self._lexicon.lemmas_among(list(chain.from_iterable(choices.values())))
        for index, each in choices.items():
            lemmas[index] = next(filter(known.__contains__, each), lemmas[index])
        return lemmas

    def _alternatives(self, guess: Guess) -> Iterator[str]:
        if guess.xpos[0] in "AVR":
            for ending, others in self._endings.alternatives.items():
                if guess.lemma.endswith(ending):
                    yield from (guess.lemma.removesuffix(ending) + other for other in others)
        if guess.xpos[0] in "AV":
            # A participle is listed under its verb, but one that is tagged as a general adjective is its own lemma.
            verbs = _INFINITIVE_ENDINGS if guess.xpos[:2] == "Ag" else ()
            listed = (lemma for lemma in guess.listed if not lemma.endswith(verbs))
            yield from (lemma for lemma in listed if lemma[:-1] != guess.lemma)  # that is its definite form

    def _changed(self, guess: Guess, group: str) -> Iterator[str]:
        """The lemmas that the form would have, if it went like a known verb. A longer ending says more."""
        if changes := self._changes.get(group):
            word = guess.form.lower()
            for start in range(max(len(word) - LONGEST_CHANGE, 1), len(word)):
                if endings := changes.get(word[start:]):
                    yield from (word[:start] + ending for ending in endings.split(" "))

    def _fallback(self, guess: Guess) -> str:
        """The guess, unless no word is like it."""
        form, xpos, lemma = guess[:3]
        if xpos[0] not in "NAV" or (word := form.lower()) == lemma:
            return lemma
        if len(lemma) < 3 and _IS_TOO_SHORT(lemma) and form.isalpha() and (form[1:].islower() or form.isupper()):
            return word
        if word.startswith(lemma):
            return lemma
        if xpos[0] == "A" and form[0].isdigit() and "-" in form:
            for ending, other in self._endings.after_number.items():
                if lemma.endswith(ending):
                    return lemma.removesuffix(ending) + other
            return lemma
        keeps_stem = xpos[0] == "N" and word.startswith(lemma[:-1])  # and a new noun may have any
        is_possible = not self._tails or (lemma[-2:] if keeps_stem else tail(lemma)) in self._tails
        return lemma if is_possible else word
