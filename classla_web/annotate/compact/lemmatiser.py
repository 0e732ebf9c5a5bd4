"""The lemma of a form with a tag: as the treebank has it, else as the lexicon does, else by its ending.

A guess by ending is taken only if it is a known lemma, or if the treebank hardly ever contradicts the edit.
Otherwise the word is its own lemma: an inflected form is better than one that does not exist.
"""

import unicodedata
from dataclasses import dataclass
from operator import eq

from classla_web.annotate.compact.lexicon import Entry, Lexicon

LONGEST_ENDING = 7
SHORTEST_STEM = 2

Edit = tuple[int, str]  # how many letters to cut from the end, and what to add


@dataclass
class LemmaTables:
    """What a treebank teaches about lemmas. Keys are in lower case."""

    seen: dict[str, dict[str, str]]  # form -> XPOS -> lemma, the commonest first
    spellings: dict[str, str]  # word class + bare lemma -> the treebank's spelling of it, such as видя-(се)
    endings: dict[str, dict[str, tuple[bool, list[Edit]]]]  # XPOS -> ending -> is the first edit safe, edits
    prefixes: dict[str, list[str]]  # XPOS -> the degree prefixes that its lemmas lack
    hyphened_endings: list[str]  # the endings that nouns take after a hyphen, as in UEFA-e
    cased_tags: list[str]  # the first two letters of the tags whose lemmas keep the form's capitals
    relisted_tags: list[str]  # the tags under which the lexicon has other lemmas than the treebank
    ijekavian: bool  # whether vrijeme is preferred to vreme where a form fits both


class Lemmatiser:
    def __init__(self, tables: LemmaTables, lexicon: Lexicon) -> None:
        self._tables, self._lexicon = tables, lexicon

    def lemma(self, form: str, xpos: str, entries: list[Entry]) -> str:
        lowered = form.lower()
        lemma = self._seen(lowered, xpos) or self._unseen(lowered, xpos, entries)
        if xpos[:2] in self._tables.cased_tags and lemma.islower():
            lemma = _with_capitals_of(form, lemma)
        return unicodedata.normalize("NFC", lemma)  # a change of case can part a letter from its mark, as with İ

    def _seen(self, word: str, xpos: str) -> str | None:
        seen = self._tables.seen.get(word)
        if seen is None or xpos in seen:
            return seen[xpos] if seen else None
        return next((lemma for tag, lemma in seen.items() if _word_class(tag) == _word_class(xpos)), None)

    def _unseen(self, word: str, xpos: str, entries: list[Entry]) -> str:
        spellings, word_class = self._tables.spellings, xpos[0]
        relisted = xpos in self._tables.relisted_tags
        entries = [] if relisted else entries
        listed = {lemma for lemma, cell in entries if xpos in cell.tags}
        if len(listed) == 1 and (spelling := spellings.get(word_class + min(listed))):
            return spelling
        for prefix in self._tables.prefixes.get(xpos, ()):
            if word.startswith(prefix) and len(word) > len(prefix) + SHORTEST_STEM:
                word = word[len(prefix) :]
                break
        # Only the last part of a compound inflects, and only a word of letters does.
        head, hyphen, last = word.rpartition("-")
        if head and word_class == "N" and last in self._tables.hyphened_endings:
            return head
        if not listed and (not last.isalpha() or len(last) <= SHORTEST_STEM + len(hyphen)):
            return word
        if hyphen and not listed:
            return head + hyphen + self.lemma(last, xpos, self._lexicon.entries(last))

        guesses, sure = self._guesses(word, xpos)
        listed = listed or _nearest(xpos, entries)
        ijekavian = self._tables.ijekavian
        ranked = dict.fromkeys([guess for guess in guesses if guess in listed] + sorted(listed))
        candidates = sorted(ranked, key=lambda lemma: ("je" in lemma) != ijekavian)
        for candidate in candidates + guesses:
            if spelling := spellings.get(word_class + candidate):
                return spelling
        if listed:
            # The lexicon may cite an adjective by another of its forms than the treebank does.
            cited = guesses[:1] if word_class == "A" and guesses[:1] != candidates[:1] else []
            forms = (guess for guess in cited if any(entry.lemma in listed for entry in self._lexicon.entries(guess)))
            return next(forms, candidates[0])
        for guess in guesses:
            for lemma, cell in self._lexicon.entries(guess):
                if lemma == guess and (relisted or cell.tags[0][0] == word_class):
                    return guess
        return guesses[0] if sure and len(guesses[0]) > SHORTEST_STEM + 1 else word

    def _guesses(self, word: str, xpos: str) -> tuple[list[str], bool]:
        """What the treebank's edits for this tag make of the word, likeliest first; and if the first is safe."""
        by_ending = self._tables.endings.get(xpos, {})
        guesses: list[str] = []
        sure = False
        for start in range(max(0, len(word) - LONGEST_ENDING), len(word)):
            if found := by_ending.get(word[start:]):
                fitting = [
                    word[: len(word) - cut] + added for cut, added in found[1] if len(word) - cut >= SHORTEST_STEM
                ]
                if not guesses:
                    sure = found[0] and len(fitting) == len(found[1])
                guesses += fitting
        return guesses, sure


def _word_class(xpos: str) -> str:
    """A name that looks like a form of a common noun is not that noun."""
    return "Np" if xpos.startswith("Np") else xpos[0]


def _nearest(xpos: str, entries: list[Entry]) -> set[str]:
    """The lemmas under the tags of the same word class that are most like `xpos`."""
    likeness = [
        (sum(map(eq, tag, xpos)), lemma)
        for lemma, cell in entries
        for tag in cell.tags
        if _word_class(tag) == _word_class(xpos)
    ]
    most = max(likeness, default=(0,))[0]
    return {lemma for shared, lemma in likeness if shared == most}


def _with_capitals_of(form: str, lemma: str) -> str:
    if form.isupper():
        return lemma.upper()
    shared = next((at for at, (a, b) in enumerate(zip(form, lemma, strict=False)) if a.lower() != b), None)
    shared = min(len(form), len(lemma)) if shared is None else shared
    return form[:shared] + lemma[shared:]
