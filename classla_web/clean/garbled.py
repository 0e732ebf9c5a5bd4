"""Finds text that was decoded in the wrong encoding, or is binary.

The characters of a whole batch are counted by class at once. Only a text whose counts are unusual is searched.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Document, Rejection
from classla_web.languages import Language

GARBLED = "garbled"

# Damage condemns a text if it is frequent, or if it has hit a good part of what is not ASCII.
LEAST_SIGNS, SIGNS_PER_WORD, SIGNS_PER_INTACT = 3, 0.02, 0.2
BINARY_CONTROLS_PER_WORD = 0.1
# In a text that is otherwise sound, a paragraph with a garbled word, or thick with damage, is dropped.
SIGNS_PER_WORD_OF_PARAGRAPH, MOST_DROPPED_SHARE = 0.05, 0.25
# Vowels are 35-45% of Cyrillic letters, я aside. Read in another encoding, about 20% or fewer come out as such.
LEAST_VOWEL_SHARE, LEAST_JUDGED_LETTERS, WORDS_PER_PROSE_WORD = 0.23, 50, 40

# _VOWEL is Cyrillic, _AEO the Latin letters that pass for such, and _LETTER any other letter that is not ASCII.
_SPACE, _ASCII, _AEO, _QUESTION, _CONTROL, _CARON, _VOWEL, _LETTER, _ODD, _PLAIN, _CLASS_COUNT = range(11)
REMEDY = "get it again in its true encoding"
_LOST_INSIDE_WORD = re.compile("\ufffd(?<=[^\\W\\d].)[^\\W\\d]")
# That; š and ž as controls; the first byte of a letter in UTF-8; and ours as foreign ones, placed as they seldom are.
_GARBLED_CARON = re.compile(
    "[\x8a\x8e\x9a\x9e\ufffdÄÅèæą¹¾ľð](?:(?<=[\x8a-\x9e])|(?<=[^\\W\\d]\ufffd)[^\\W\\d]|(?<=[a-zšž][ÄÅ])"
    "|(?<=[a-zšž][èæą¹¾])[aeiou]|(?<=[a-z][ľð])[ei]|(?<=[a-z][¹¾])[a-z]|(?<=iæ)\\b)"
)
# An encoding that gives è, æ and ð spares no č, ć or đ. And names are Icelandic, but for those with a usual đ.
_MAY_BE_FOREIGN, _SPARED = re.compile("[èæð]"), re.compile("[čćđ]")
_ICELANDIC = re.compile("^\\W*[A-Z].*[^aeou]ði|.*[þáíóúýö].*ð|.*ð.*[þáíóúýö]")
_PROSE_WORD = re.compile(" (?:и|в|на|да|се|за|от|од|во|са|је) ")  # misread Cyrillic has none
# Windows punctuation, read as Latin-1. Nothing is lost, so it is put back.
_PUNCTUATION = {
    code: bytes([code]).decode("cp1252") for code in b"\x80\x82\x84\x8b\x91\x92\x93\x94\x95\x96\x97\x99\x9b"
}
_STRAY_PUNCTUATION = re.compile(f"[{''.join(map(chr, _PUNCTUATION))}](?<![\x80-\xff].)")
MISREAD_AS = ("cp1250", "cp1251", "cp1252", "latin1", "iso8859_2", "iso8859_5", "koi8_r")


class GarbleFinder:
    def __init__(self, language: Language) -> None:
        self._is_garbled = (_GARBLED_CARON if language.has_carons else _LOST_INSIDE_WORD).search
        self._classes = _character_classes()

    def check(self, documents: Sequence[Document]) -> Iterator[tuple[Rejection | None, set[int]]]:
        """Before normalisation: each text's fault, and else the indices of its garbled paragraphs.

        It mends punctuation that has become control characters.
        """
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
            if is_scrambled and _lacks_words(document.text):
                yield garbled_fault("its letters form no words", document.text.split()), set()
                continue
            signs, dropped = [], []
            for index in suspect[start:end].nonzero()[0].tolist():
                paragraph = document.paragraphs[index]
                controls, question_marks = by_paragraph[start + index, [_CONTROL, _QUESTION]].tolist()
                if controls:
                    paragraph.text = _STRAY_PUNCTUATION.sub(lambda sign: _PUNCTUATION[ord(sign[0])], paragraph.text)
                text = paragraph.text
                found, words = _damage(text, controls, question_marks), self._garbled_words(text)
                signs += words + found
                is_thick = len(found) >= max(LEAST_SIGNS, SIGNS_PER_WORD_OF_PARAGRAPH * text.count(" "))
                is_thick = is_thick or (scrambled[start + index] and _lacks_words(text))
                if is_thick or words or any(sign[1:] and "?" not in sign for sign in found):
                    dropped.append(index)
            intact = counts[_CARON] + counts[_VOWEL]
            is_frequent = len(signs) >= max(LEAST_SIGNS, SIGNS_PER_WORD * counts[_SPACE])
            is_stray = signs == ["\ufffd"] and not re.search(r"\w\ufffd|\ufffd\w", document.text)
            lost = sum(len(document.paragraphs[at].text) for at in dropped)
            if is_frequent or (len(signs) > SIGNS_PER_INTACT * intact and not is_stray):
                yield garbled_fault("it has characters that only a wrong encoding gives", signs), set()
            elif lost and lost >= (MOST_DROPPED_SHARE if len(dropped) > 1 else 1) * document.size():
                yield (
                    garbled_fault("much of it is unreadable", signs or document.paragraphs[dropped[0]].text.split()),
                    set(),
                )
            else:
                yield None, set(dropped)

    def _garbled_words(self, text: str) -> list[str]:
        if not self._is_garbled(text):
            return []
        words = [word for word in text.split(" ") if self._is_garbled(word) and not _ICELANDIC.match(word[:50])]
        if _SPARED.search(text):
            return [word for word in words if self._is_garbled(_MAY_BE_FOREIGN.sub("e", word))]
        return words

    def _counts(self, texts: list[str]) -> NDArray[np.intp]:
        """[text, class]"""
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        cells = np.repeat(np.arange(len(texts)) * _CLASS_COUNT, list(map(len, texts)))
        cells += self._classes.take(codes, mode="clip")
        return np.bincount(cells, minlength=len(texts) * _CLASS_COUNT).reshape(-1, _CLASS_COUNT)


def garbled_fault(problem: str, examples: list[str]) -> Rejection:
    shown = ", ".join(repr(example[:20]) for example in list(dict.fromkeys(examples))[:3])
    return Rejection(GARBLED, f"{problem}: {shown}; {REMEDY}")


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
        _VOWEL: "аеиоуъыіАЕИОУЫІ",  # a capital Ъ is common in misread text
        _PLAIN: "\xa0\xad„“”‘’‚«»‹›–—…•·°§´×",
    }.items():
        classes[list(map(ord, characters))] = kind
    return classes


def _is_scrambled(counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether it is Cyrillic in the wrong encoding: most letters are not ASCII, and few are Cyrillic vowels."""
    letters, vowels = counts[:, _VOWEL] + counts[:, _LETTER], counts[:, _VOWEL] + counts[:, _AEO]
    return (letters >= np.maximum(LEAST_JUDGED_LETTERS, counts[:, _ASCII])) & (vowels < LEAST_VOWEL_SHARE * letters)


def _lacks_words(text: str) -> bool:
    """Acronyms have few vowels too."""
    return len(_PROSE_WORD.findall(text)) * WORDS_PER_PROSE_WORD <= text.count(" ")


def _damage(text: str, controls: int, question_marks: int) -> list[str]:
    """What is wrong in any language."""
    found = _misread_utf8().findall(text)
    if controls:
        found += re.findall("[\x80-\x9f\ufffd]", text)
        # Word processors and PDF files leave a few of the others, which normalisation removes.
        if controls >= max(LEAST_SIGNS, BINARY_CONTROLS_PER_WORD * text.count(" ")):
            found += re.findall("[\x00-\x08\x0e-\x1b\x7f]", text)
    if question_marks > LEAST_SIGNS and len(lost_words := re.findall(r"\?(?<= .)\?++(?= \?)", text)) >= LEAST_SIGNS:
        found += lost_words
    return found


@cache
def _misread_utf8() -> re.Pattern[str]:
    """Our Latin letters, punctuation and the replacement character, as UTF-8 that was read a byte at a time."""
    images = {
        image
        for character in "čćđšžČĆĐŠŽäöüé„“”‘’–—…€\ufffd"
        for encoding in (*MISREAD_AS, "cp437", "mac_roman")
        if "\ufffd" not in (image := character.encode().decode(encoding, "replace"))
    }
    # Two characters could be a Cyrillic word's, or a capital's before a quotation mark, but not among Latin letters.
    pairs, triples = ("|".join(sorted(re.escape(each) for each in images if len(each) == size)) for size in (2, 3))
    starts = re.escape("".join(sorted({image[0] for image in images})))
    return re.compile(f"(?=[Â{starts}])(?:{triples}|(?:{pairs})(?:(?<=[a-z]..)|(?=[a-z]))|Â[\xa0-\xbfˇ])")
