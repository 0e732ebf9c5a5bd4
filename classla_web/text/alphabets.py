"""Latin and Cyrillic: telling them apart, transliterating, and repairing words that mix them."""

import re

_SERBIAN = dict(
    zip("абвгдђежзијклљмнњопрстћуфхцчџш", [*"abvgdđežzijkl", "lj", *"mn", "nj", *"oprstćufhcč", "dž", "š"], strict=True)
)
_TO_LATIN = str.maketrans(_SERBIAN | {letter.upper(): latin.title() for letter, latin in _SERBIAN.items()})
_FROM_LATIN = {
    spelling(latin): spelling(letter)
    for letter, latin in _SERBIAN.items()
    for spelling in (str.lower, str.title, str.upper)
}
_LATIN_LETTER = re.compile("|".join(sorted(_FROM_LATIN, key=len, reverse=True)))
_NO_DIACRITICS = str.maketrans(dict(zip("čćšžČĆŠŽ", "ccszCCSZ", strict=True)) | {"đ": "dj", "Đ": "Dj"})

_LATIN_LOOK_ALIKES, _THEIR_CYRILLIC = "aceopxyjkèABCEHKMOPTXYJ", "асеорхујкѐАВСЕНКМОРТХУЈ"
_REPAIRED = str.maketrans(_LATIN_LOOK_ALIKES, _THEIR_CYRILLIC)
_CYRILLIC = "\u0400-\u04ff"
_HAS_CYRILLIC = re.compile(f"[{_CYRILLIC}]").search
_HAS_LOOK_ALIKE = re.compile(f"[{_LATIN_LOOK_ALIKES}]").search
_CYRILLIC_RUN = re.compile(f"[{_CYRILLIC}]+")
_LATIN_RUN = re.compile("[A-Za-zÀ-ɏ]+")
_LETTERS = re.compile(r"[^\W\d_]+")


def script_of(text: str) -> str:
    """`Cyrillic` or `Latin`, whichever has more letters."""
    cyrillic, latin = (sum(map(len, runs.findall(text))) for runs in (_CYRILLIC_RUN, _LATIN_RUN))
    return "Cyrillic" if cyrillic > latin else "Latin"


def to_latin(text: str) -> str:
    """Serbian Cyrillic in the Latin alphabet."""
    if not _HAS_CYRILLIC(text):
        return text
    return text.translate(_TO_LATIN).upper() if len(text) > 1 and text.isupper() else text.translate(_TO_LATIN)


def to_cyrillic(text: str) -> str:
    return _LATIN_LETTER.sub(lambda letter: _FROM_LATIN[letter[0]], text)


def without_diacritics(text: str) -> str:
    return text.translate(_NO_DIACRITICS)


def repaired(word: str) -> str:
    """The word with the Latin look-alikes among its Cyrillic letters replaced. In `PC-то` nothing is."""
    return _LETTERS.sub(_repaired_letters, word) if _HAS_LOOK_ALIKE(word) and _HAS_CYRILLIC(word) else word


def _repaired_letters(letters: re.Match[str]) -> str:
    cyrillic = letters[0].translate(_REPAIRED)
    return cyrillic if _HAS_CYRILLIC(letters[0]) and _CYRILLIC_RUN.fullmatch(cyrillic) else letters[0]
