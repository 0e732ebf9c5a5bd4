"""Finds text in which a wrong encoding has replaced or deleted some letters of the alphabet.

A question mark or an è is no proof: people leave out spaces, and names are foreign. The proof is that the lost letters
are missing, and that putting them back gives common words.
"""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import compress

from classla_web.clean.garbled import GARBLED, MISREAD_AS, REMEDY, garbled_fault
from classla_web.clean.language import Identifier
from classla_web.document import Document, Rejection
from classla_web.languages import Language, stopwords_of
from classla_web.store.lock import bundled_file
from classla_web.text.alphabets import script_of

LETTERS_FILE = "letters.npz"

# Č, ć or đ is in some 8% of words, and so is š or ž. A text with under a third of that may have lost them.
FEW_PER_WORD, SURELY_LOST = 0.025, 0.99
LEAST_JUDGED_WORDS = 20
# Without common words, it takes this many different odd ones.
LEAST_ODD_WORDS, ODD_PER_WORD = 4, 0.03

_CARONS, _BEYOND_RUSSIAN = ("čćđ", "šž"), "јљњћђџѓќѕ"  # the letters of a group are lost together
_QUESTIONED = re.compile(r"(?<!\S)(?:[^\W\d_]*+\?){1,3}[^\W\d_]++(?=[,.]?(?!\S))")
# Latin words with a Cyrillic letter; not with a look-alike, which typists do mix in.
_ALIEN = re.compile(r"(?<!\w)[a-z]++(?:(?![аеорсухј])[\u0400-\u04ff])+[a-z]+")


class LostLetterFinder:
    def __init__(self, language: Language) -> None:
        self._language = language

    def check(self, documents: Sequence[Document]) -> list[Rejection | None]:
        """After foreign paragraphs are gone, in which è or ą would be right."""
        faults: list[Rejection | None] = [None] * len(documents)
        bare = {}  # the texts that lack a group of letters altogether
        for index, document in enumerate(documents if self._language.scripts else ()):
            text = document.text
            groups = (
                _CARONS * self._language.has_carons
                if script_of(text) == "Latin"
                else (_BEYOND_RUSSIAN,) * ("?" in text)
            )
            words = text.count(" ") + 1
            left = {letters: sum(map(text.count, letters)) for letters in groups}
            if few := {letters: count for letters, count in left.items() if count <= FEW_PER_WORD * words}:
                faults[index] = self._replaced(text, words, few)
                is_bare = not faults[index] and 0 in map(few.get, _CARONS)
                if is_bare and (judged := distinct_words(text)).count(" ") >= LEAST_JUDGED_WORDS:
                    bare[index] = judged
        if bare:
            identifier = _letters_identifier()
            chances = identifier.probabilities(list(bare.values()))[0][:, identifier.labels.index("lost")]
            for index in compress(bare, chances >= SURELY_LOST):
                faults[index] = Rejection(GARBLED, f"its words have lost their č, ć, đ, š or ž; {REMEDY}")
        return faults

    def _replaced(self, text: str, words: int, few: dict[str, int]) -> Rejection | None:
        many = max(LEAST_ODD_WORDS, ODD_PER_WORD * words)
        questioned = _QUESTIONED.findall(text) if "?" in text else []
        for letters, left in few.items():
            odd = _stand_ins(letters).findall(text) if letters in _CARONS else []
            if len(found := odd + questioned) > left:
                common = [word for word in dict.fromkeys(found) if self._is_common(word, letters)]
                if common and len(found) > ("?" in common[0]):
                    return garbled_fault(f"other characters stand for its {', '.join(letters)}", common + found)
                # Who types the other group of letters would not leave this one out.
                is_missed = not left and any(letter in text for letter in "".join(_CARONS))
                if len({word for word in odd if word[0].islower() and word[-1] != "è"}) >= (2 if is_missed else many):
                    return garbled_fault(f"other characters stand for its {', '.join(letters)}", odd)
        if self._language.has_carons and len(set(found := _ALIEN.findall(text))) >= many:
            return garbled_fault("its words have letters of another alphabet", found)
        return None

    def _is_common(self, word: str, letters: str) -> bool:
        """Whether it is a common word with some of these letters replaced."""
        odd = r"\?" if letters == _BEYOND_RUSSIAN else f"[^a-z{''.join(_CARONS).replace(letters, '')}]"
        return re.sub(odd, "?", word.lower()) in self._masked[letters]

    @cached_property
    def _masked(self) -> dict[str, set[str]]:
        """By group: the common words that have its letters, with `?` in their place."""
        common = stopwords_of(self._language)
        return {
            letters: {re.sub(f"[{letters}]", "?", word) for word in common} - common
            for letters in (*_CARONS, _BEYOND_RUSSIAN)
        }


def distinct_words(text: str) -> str:
    """What the model of lost letters reads: an odd word counts once, however often it is repeated."""
    return " ".join(dict.fromkeys(text.lower().split()))


@cache
def _stand_ins(letters: str) -> re.Pattern[str]:
    """Words with what one of `letters` becomes when its byte is read in another encoding."""
    images = {
        letter.encode(true).decode(wrong, "ignore")
        for letter in letters + letters.upper()
        for true in ("cp1250", "iso8859_2")
        for wrong in MISREAD_AS
    } - {*"čćđšžČĆĐŠŽ\xa0"}
    # ® and » do follow words, so of the signs only those inside a word count.
    any_image, letter = ("".join(sorted(each)) for each in (images, filter(str.isalpha, images)))
    small = "a-z" + "".join(_CARONS)
    return re.compile(
        rf"(?<!\w)(?:[A-Z{small}]++[{any_image}][A-Z{small}{letter}]+|[{small}]++[{letter}]|[{letter}][{small}]+)"
    )


@cache
def _letters_identifier() -> Identifier:
    return Identifier(bundled_file(LETTERS_FILE))
