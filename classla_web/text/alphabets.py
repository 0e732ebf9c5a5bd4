"""Latin and Cyrillic: telling them apart, transliterating, and repairing words that mix them."""

import re

import numpy as np

_SERBIAN = dict(
    zip("абвгдђежзијклљмнњопрстћуфхцчџш", [*"abvgdđežzijkl", "lj", *"mn", "nj", *"oprstćufhcč", "dž", "š"], strict=True)
)
_TO_LATIN = str.maketrans(_SERBIAN | {letter.upper(): latin.title() for letter, latin in _SERBIAN.items()})
_LONG_TEXT_CHARS = 150
_STEPS_TO_LATIN = np.array([ord(_TO_LATIN.get(code, chr(code))[0]) - code for code in range(0x461)], np.int32)
_FROM_LATIN = {
    spelling(latin): spelling(letter)
    for letter, latin in _SERBIAN.items()
    for spelling in (str.lower, str.title, str.upper)
}
_LATIN_LETTER = re.compile("|".join(sorted(_FROM_LATIN, key=len, reverse=True)))
_NO_DIACRITICS = dict(zip("čćšžđČĆŠŽĐ", [*"ccsz", "dj", *"CCSZ", "Dj"], strict=True))

# Latin and Greek homoglyphs of Cyrillic letters, and Cyrillic ones of Latin letters.
_HOMOGLYPHS = "aceopxyjkèéÈĸABCEHKMOPTXYJοκΑΒΓΕΗΚΜΟΠΡΤΦΧ"
_AS_CYRILLIC = str.maketrans(_HOMOGLYPHS, "асеорхујкѐѐЀкАВСЕНКМОРТХУЈокАВГЕНКМОПРТФХ")
_AS_LATIN = str.maketrans("асеорхујѕіАВСЕНКМОРТХУЈЅІ", "aceopxyjsiABCEHKMOPTXYJSI")
_CYRILLIC = "\u0400-\u04ff"
_HAS_CYRILLIC = re.compile(f"[{_CYRILLIC}]").search
_LOOKS_CYRILLIC = re.compile(f"[{_CYRILLIC}ĸ]").search  # no language writes kra any more
_LOOKS_LATIN = re.compile(f"[A-Za-zÀ-ɏ{_HOMOGLYPHS}]").search
_CYRILLIC_RUN = re.compile(f"[{_CYRILLIC}]+")
_LATIN_RUN = re.compile("[A-Za-zÀ-ɏ]+")
_LETTERS = re.compile(r"[^\W\d_]+")


def script_of(text: str) -> str:
    """`Cyrillic` or `Latin`, whichever has more letters."""
    cyrillic = text.encode("utf-16-be", "replace")[::2].count(4)  # U+0400 to U+04FF
    others = len(text) - cyrillic - text.count(" ")
    is_cyrillic = cyrillic > others or (cyrillic > 0 and cyrillic > sum(map(len, _LATIN_RUN.findall(text))))
    return "Cyrillic" if is_cyrillic else "Latin"


def to_latin(text: str) -> str:
    """Serbian Cyrillic in the Latin alphabet."""
    if not _HAS_CYRILLIC(text):
        return text
    latin = text.translate(_TO_LATIN) if len(text) < _LONG_TEXT_CHARS else _long_to_latin(text)
    return latin.upper() if len(text) > 1 and text.isupper() else latin


def _long_to_latin(text: str) -> str:
    """`str.translate` takes ten times as long for each letter."""
    for letter in "љњџЉЊЏ":
        text = text.replace(letter, _TO_LATIN[ord(letter)])
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    return (codes + _STEPS_TO_LATIN.take(codes, mode="clip")).tobytes().decode("utf-32-le", "surrogatepass")


def to_cyrillic(text: str) -> str:
    return _LATIN_LETTER.sub(lambda letter: _FROM_LATIN[letter[0]], text)


def without_diacritics(text: str) -> str:
    for letter, plain in _NO_DIACRITICS.items():  # several times as fast as `str.translate`
        text = text.replace(letter, plain)
    return text


def repaired(word: str) -> str:
    """The word in one alphabet, where homoglyphs are all that it has of another. `PC-то` stays as it is."""
    return _LETTERS.sub(_repaired_letters, word) if _LOOKS_CYRILLIC(word) and _LOOKS_LATIN(word) else word


def _repaired_letters(letters: re.Match[str]) -> str:
    if not _LOOKS_CYRILLIC(letters[0]):
        return letters[0]
    if _CYRILLIC_RUN.fullmatch(cyrillic := letters[0].translate(_AS_CYRILLIC)):
        return cyrillic
    return latin if _LATIN_RUN.fullmatch(latin := letters[0].translate(_AS_LATIN)) else letters[0]
