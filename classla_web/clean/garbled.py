"""Finds text that was decoded in the wrong encoding, has lost letters, or is binary.

The characters of a whole batch are counted by class at once. Only a text whose counts are unusual is searched.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from classla_web.clean.language import Identifier
from classla_web.document import Document, Rejection
from classla_web.languages import Language
from classla_web.store.lock import bundled_file
from classla_web.text.alphabets import script_of

GARBLED = "garbled"
LETTERS_FILE = "letters.npz"

# Damage condemns a text if it is frequent, or if it has hit a good part of what is not ASCII.
LEAST_SIGNS, SIGNS_PER_WORD, SIGNS_PER_INTACT = 3, 0.02, 0.2
BINARY_CONTROLS_PER_WORD = 0.1
# In a text that is otherwise sound, a paragraph with a garbled word, or thick with damage, is dropped.
SIGNS_PER_WORD_OF_PARAGRAPH, MOST_DROPPED_SHARE = 0.05, 0.25
# Vowels are 35-45% of Cyrillic letters. Read in another encoding, under 20% of the letters come out as such.
LEAST_VOWEL_SHARE, LEAST_JUDGED_LETTERS = 0.23, 50
# Č, ć or đ is in some 8% of words, and so is š or ž. A text with under a third of that may have lost them.
FEW_PER_WORD, ALIEN_PER_WORD, SURELY_LOST = 0.025, 0.03, 0.99
LEAST_JUDGED_WORDS = 20

# _VOWEL is Cyrillic, _AEO the Latin letters that pass for such, and _LETTER any other letter that is not ASCII.
_SPACE, _ASCII, _AEO, _QUESTION, _CONTROL, _CARON, _VOWEL, _LETTER, _ODD, _PLAIN, _CLASS_COUNT = range(11)
_REMEDY = "get it again in its true encoding"
_LOST_INSIDE_WORD = re.compile("\ufffd(?<=[^\\W\\d].)[^\\W\\d]")
# That; š and ž as controls; and our letters as foreign ones, placed as they seldom are in names.
_GARBLED_CARON = re.compile(
    "[\x8a\x8e\x9a\x9e\ufffdèæą¹¾ľð](?:(?<=[\x8a-\x9e])|(?<=[^\\W\\d]\ufffd)[^\\W\\d]"
    "|(?<=[a-zšž][èæą¹¾])[aeiou]|(?<=[a-z][ľð])[ei]|(?<=[a-z][¹¾])[a-z]|(?<=iæ)\\b)"
)
_MISREAD_AS = ("cp1250", "cp1251", "cp1252", "latin1", "iso8859_2", "iso8859_5", "koi8_r")


class GarbleFinder:
    def __init__(self, language: Language) -> None:
        self._has_carons = language.has_carons
        self._is_garbled = (_GARBLED_CARON if language.has_carons else _LOST_INSIDE_WORD).search
        self._classes = _character_classes()

    def check(self, documents: Sequence[Document]) -> Iterator[tuple[Rejection | None, set[int]]]:
        """Before normalisation: each text's fault, and else the places of its garbled paragraphs."""
        by_paragraph = self._counts([paragraph.text for document in documents for paragraph in document.paragraphs])
        edges = np.cumsum([0, *(len(document.paragraphs) for document in documents)])
        by_text = np.diff(np.vstack([np.zeros((1, _CLASS_COUNT), np.intp), by_paragraph.cumsum(axis=0)])[edges], axis=0)
        scrambled = _is_scrambled(by_paragraph)
        suspect = scrambled | (by_paragraph[:, _CONTROL] + by_paragraph[:, _ODD] + by_paragraph[:, _QUESTION] > 0)
        # Ĺˇ and Дќ are made of letters alone.
        suspect |= (by_paragraph[:, _LETTER] > 0) & (by_paragraph[:, _ASCII] > by_paragraph[:, _VOWEL])
        for document, (start, end), counts, is_scrambled in zip(
            documents, pairwise(edges.tolist()), by_text.tolist(), _is_scrambled(by_text).tolist(), strict=True
        ):
            if is_scrambled:
                yield _fault("its letters form no words", document.text.split()), set()
                continue
            signs, dropped = [], []
            for place in suspect[start:end].nonzero()[0].tolist():
                text = document.paragraphs[place].text
                found = _damage(text, *by_paragraph[start + place, [_CONTROL, _QUESTION]].tolist())
                words = list(filter(self._is_garbled, text.split(" "))) if self._is_garbled(text) else []
                signs += words + found
                is_thick = len(found) >= max(LEAST_SIGNS, SIGNS_PER_WORD_OF_PARAGRAPH * text.count(" "))
                if scrambled[start + place] or is_thick or words or any(sign[1:] and "?" not in sign for sign in found):
                    dropped.append(place)
            intact = counts[_CARON] + counts[_VOWEL]
            is_frequent = len(signs) >= max(LEAST_SIGNS, SIGNS_PER_WORD * counts[_SPACE])
            if is_frequent or len(signs) > SIGNS_PER_INTACT * intact:
                yield _fault("it has characters that only a wrong encoding gives", signs), set()
            elif sum(len(document.paragraphs[at].text) for at in dropped) > MOST_DROPPED_SHARE * document.size():
                yield _fault("much of it is unreadable", signs or document.paragraphs[dropped[0]].text.split()), set()
            else:
                yield None, set(dropped)

    def check_spelling(self, documents: Sequence[Document]) -> list[Rejection | None]:
        """After foreign paragraphs are gone, in which è or ą would be right."""
        faults: list[Rejection | None] = [None] * len(documents)
        bare = {}  # the texts that lack some of these letters altogether
        for place, document in enumerate(documents if self._has_carons else ()):
            text = document.text
            words = text.count(" ") + 1
            left = {letters: sum(map(text.count, letters)) for letters in ("čćđ", "šž")}
            if min(left.values()) <= FEW_PER_WORD * words and script_of(text) == "Latin":
                faults[place] = _misspelt(text, words, left)
                if (
                    not faults[place]
                    and min(left.values()) == 0
                    and (judged := distinct_words(text)).count(" ") >= LEAST_JUDGED_WORDS
                ):
                    bare[place] = judged
        if bare:
            identifier = _letters_identifier()
            chances = identifier.probabilities(list(bare.values()))[0][:, identifier.labels.index("lost")]
            for place in compress(bare, chances >= SURELY_LOST):
                faults[place] = Rejection(GARBLED, f"its words have lost their č, ć, đ, š or ž; {_REMEDY}")
        return faults

    def _counts(self, texts: list[str]) -> NDArray[np.intp]:
        """[text, class]"""
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        cells = np.repeat(np.arange(len(texts)) * _CLASS_COUNT, list(map(len, texts)))
        cells += self._classes.take(codes, mode="clip")
        return np.bincount(cells, minlength=len(texts) * _CLASS_COUNT).reshape(-1, _CLASS_COUNT)


def distinct_words(text: str) -> str:
    """What the model of lost letters reads: an odd word counts once, however often it is repeated."""
    return " ".join(dict.fromkeys(text.lower().split()))


def _misspelt(text: str, words: int, left: dict[str, int]) -> Rejection | None:
    for letters, count in left.items():
        found = _stand_ins(letters).findall(text) if count <= FEW_PER_WORD * words else []
        # One foreign name proves nothing.
        if len(found) > count and (len(set(found)) > 1 or (found[0].islower() and "?" not in found[0])):
            return _fault(f"other characters stand for its {', '.join(letters)}", found)
    if len(found := _alien().findall(text)) > max(LEAST_SIGNS, ALIEN_PER_WORD * words):
        return _fault("its words have letters of another alphabet", found)
    return None


def _fault(problem: str, examples: list[str]) -> Rejection:
    shown = ", ".join(repr(example[:20]) for example in list(dict.fromkeys(examples))[:3])
    return Rejection(GARBLED, f"{problem}: {shown}; {_REMEDY}")


def _character_classes() -> NDArray[np.uint8]:
    classes = np.full(0x10000, _PLAIN, np.uint8)
    classes[0xA0:0x300] = classes[0x2010:0x2600] = _ODD
    classes[0xC0:0x180] = classes[0x400:0x460] = _LETTER
    classes[:9] = classes[0x0E:0x1C] = classes[0x7F:0xA0] = classes[0xFFFD] = _CONTROL
    classes[0x41:0x5B] = classes[0x61:0x7B] = _ASCII
    for kind, characters in {
        _SPACE: " \n",
        _QUESTION: "?",
        _AEO: "aeo",
        _CARON: "čćđšžČĆĐŠŽ",
        _VOWEL: "аеиоуыіАЕИОУЫІ",
        _PLAIN: "\xa0\xad„“”‘’‚«»‹›–—…•·°§´×",
    }.items():
        classes[list(map(ord, characters))] = kind
    return classes


def _is_scrambled(counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether it is Cyrillic in the wrong encoding: most letters are not ASCII, and few are Cyrillic vowels."""
    letters, vowels = counts[:, _VOWEL] + counts[:, _LETTER], counts[:, _VOWEL] + counts[:, _AEO]
    return (letters >= np.maximum(LEAST_JUDGED_LETTERS, counts[:, _ASCII])) & (vowels < LEAST_VOWEL_SHARE * letters)


def _damage(text: str, controls: int, question_marks: int) -> list[str]:
    """What is wrong in any language."""
    found = _misread_utf8().findall(text)
    if controls:
        found += re.findall("[\x80-\x9f\ufffd]", text)
        # Word processors and PDF files leave a few of the others, which normalisation removes.
        if controls >= max(LEAST_SIGNS, BINARY_CONTROLS_PER_WORD * text.count(" ")):
            found += re.findall("[\x00-\x08\x0e-\x1b\x7f]", text)
    if question_marks > 1:
        found += re.findall(r"\?(?:(?<=[а-я].)[а-я]|(?<= .)\?+(?= \?))", text)
    return found


@cache
def _misread_utf8() -> re.Pattern[str]:
    """Our Latin letters, punctuation and the replacement character, as UTF-8 that was read a byte at a time."""
    images = {
        image
        for character in "čćđšžČĆĐŠŽäöüé„“”‘’–—…€\ufffd"
        for encoding in (*_MISREAD_AS, "cp437", "mac_roman")
        if "\ufffd" not in (image := character.encode().decode(encoding, "replace"))
    }
    # Two characters could be a Cyrillic word's, or a capital's before a quotation mark, but not among Latin letters.
    pairs, triples = ("|".join(sorted(re.escape(each) for each in images if len(each) == size)) for size in (2, 3))
    starts = re.escape("".join(sorted({image[0] for image in images})))
    return re.compile(f"(?=[Â{starts}])(?:{triples}|(?:{pairs})(?:(?<=[a-z]..)|(?=[a-z]))|Â[\xa0-\xbfˇ])")


@cache
def _stand_ins(letters: str) -> re.Pattern[str]:
    """Words with a question mark, or with what one of `letters` becomes when its byte is read in another encoding."""
    images = {
        letter.encode(true).decode(wrong, "ignore")
        for letter in letters + letters.upper()
        for true in ("cp1250", "iso8859_2")
        for wrong in _MISREAD_AS
    } - {*"čćđšžČĆĐŠŽ\xa0"}
    # ® and » do follow words, so of the signs only those inside a word count.
    any_image, letter = ("".join(sorted(each)) for each in (images, filter(str.isalpha, images)))
    inside = f"[A-Za-z]++[{any_image}][A-Za-z{letter}]+|[a-z]++[{letter}]|[{letter}][a-z]+"
    return re.compile(rf"(?<!\w)(?:{inside}|(?<!\S)(?:[A-Z]?[a-z]*+\?){{1,3}}[a-z]++(?=[,.]?(?!\S)))")


@cache
def _alien() -> re.Pattern[str]:
    """Latin words in lower case with a foreign letter; not a Cyrillic look-alike, which typists do mix in."""
    return re.compile(r"(?<!\w)[a-z]++[^\W\x00-\x7fčćđšžČĆĐŠŽаеорсухј]+[a-z]+")


@cache
def _letters_identifier() -> Identifier:
    return Identifier(bundled_file(LETTERS_FILE))
