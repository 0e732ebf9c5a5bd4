"""Where the compact models depart from the stock tokens: stress marks, emoji, abbreviations and ordinals."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from classla_web.annotate import Tokeniser
from classla_web.annotate.tokenisers.abbreviations import OrdinalRules, abbreviations_of
from classla_web.annotate.tokenisers.runs import MAX_RUN_CHARS
from classla_web.document import Tokens
from classla_web.packs import Pack

# What follows a token. The end of a paragraph is that of a sentence too.
_SPACE, _GLUE, _SENTENCE_END, _PARAGRAPH_END = 0, 1, 2, 4
_MARKS = "\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff"
_UNUSUAL = re.compile("[^\0-\u02ff\u0400-\u0482\u2010-\u20ac]")  # several times quicker to look for than the next
_MAY_BE_SPECIAL = re.compile(f"[{_MARKS}\u20e3\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b55\ufe0f\U0001f000-\U0001faff]")
_ACCENT = re.compile(rf"(?<=[^\W\d_])[{_MARKS}]+")
# To both stock tokenisers, a letter that is in no abbreviation, and a symbol that ends no sentence.
_LETTER, _SYMBOL = "ŋ", "☺"

_NUMERALS = "123456789IVXL"

_Edit = tuple[int, int, list[str], bytes]  # the tokens from and up to, and the forms and flags that replace them


class WebTokeniser:
    def __init__(self, stock: Tokeniser, pack: Pack) -> None:
        self._stock = stock
        self._never_final, self._abbreviations = abbreviations_of(pack)
        self._stems = {word[:-1] for word in self._abbreviations}
        self._ordinals = pack.ordinals and OrdinalRules(pack.ordinals)

    def tokenise(self, paragraphs: Iterable[str]) -> Tokens:
        texts = list(paragraphs)
        special = {
            position: text
            for position, text in enumerate(texts)
            if _UNUSUAL.search(text) and _MAY_BE_SPECIAL.search(text)
        }
        for position, text in special.items():
            texts[position] = _disguised(text)
        tokens = self._stock.tokenise(texts)
        if not texts:
            return tokens
        marked = tokens.glued.astype(np.uint8)
        marked[tokens.sentence_ends - 1] |= _SENTENCE_END
        edges = tokens.sentence_ends[tokens.paragraph_ends - 1]
        marked[edges - 1] |= _PARAGRAPH_END
        forms, flags, starts = tokens.forms, marked.tobytes(), [0, *edges.tolist()]
        restored = (
            _restored(text, forms, flags, starts[position], starts[position + 1]) for position, text in special.items()
        )
        forms, flags = _edited(forms, flags, restored)
        forms, flags = _edited(forms, flags, self._full_stops(forms, flags))
        marked = np.frombuffer(flags, np.uint8)
        ends = np.flatnonzero(marked & _SENTENCE_END)
        return Tokens(forms, marked & _GLUE > 0, ends + 1, np.flatnonzero(marked[ends] & _PARAGRAPH_END) + 1)

    def _full_stops(self, forms: list[str], flags: bytes) -> Iterator[_Edit]:
        """Joins an abbreviation or ordinal to its full stop, and takes away a sentence's end after it."""
        marked, stems = np.frombuffer(flags, np.uint8), self._stems
        after_glue = np.concatenate(([False], marked[:-1] & _GLUE > 0))
        for last in np.flatnonzero(after_glue | (marked & _SENTENCE_END > 0)).tolist():
            form = forms[last]
            if form[-1] != "." or (
                form == "." and forms[last - 1] not in stems and forms[last - 1][0] not in _NUMERALS
            ):
                continue
            first = last - (form == "." and last > 0 and flags[last - 1] == _GLUE)
            word, flag = forms[first] + "." if first < last else form, flags[last]
            following = "" if flag & _PARAGRAPH_END else forms[last + 1]
            if word in self._abbreviations:
                # Not the start of ..., nor the end of a compound or an address.
                if following == "." or (first and flags[first - 1] == _GLUE and forms[first - 1] in "-./"):
                    continue
                counts = first > 0 and forms[first - 1][-1].isdigit()  # 5 min. ends as a unit does
                continues = word in self._never_final or (following[:1].isdigit() and not counts)
            elif flag == _SENTENCE_END and word[0] in _NUMERALS and self._ordinals:
                before = forms[max(first - 2, 0) : first] if first and flags[first - 1] < _SENTENCE_END else []
                if not (continues := self._ordinals.is_before_name(before, word, following)):
                    continue
            else:
                continue
            yield first, last + 1, [word], bytes([flag & _GLUE if continues and following else flag])


def _edited(forms: list[str], flags: bytes, edits: Iterable[_Edit]) -> tuple[list[str], bytes]:
    new_forms: list[str] = []
    new_flags, done = bytearray(), 0
    for start, end, its_forms, its_flags in edits:
        if start >= done:
            new_forms += forms[done:start] + its_forms
            new_flags += flags[done:start] + its_flags
            done = end
    return (new_forms + forms[done:], bytes(new_flags) + flags[done:]) if done else (forms, flags)


def _disguised(text: str) -> str:
    """Of the same length, with a letter for each accent and a plain symbol for each character of an emoji."""
    text = _emoji().sub(lambda emoji: _SYMBOL * len(emoji[0]), text)
    return _ACCENT.sub(lambda marks: _LETTER * len(marks[0]), text)


def _restored(text: str, forms: list[str], flags: bytes, start: int, end: int) -> _Edit:
    """Cuts the real text where its disguise was cut, but around each emoji and never inside one."""
    gaps = [flag & _GLUE == 0 for flag in flags[start:end]]
    after = accumulate(len(form) + gap for form, gap in zip(forms[start:end], gaps, strict=True))
    cuts = {position - gap: flag for position, gap, flag in zip(after, gaps, flags[start:end], strict=True)}
    for emoji in _emoji().finditer(text):
        for position in range(emoji.start() + 1, emoji.end()):
            cuts.pop(position, None)
        cuts.setdefault(emoji.end(), _GLUE)
        if emoji.start() and text[emoji.start() - 1] != " ":
            cuts.setdefault(emoji.start(), _GLUE)
    positions = sorted(cuts)
    return (
        start,
        end,
        [text[a:b].lstrip(" ") for a, b in pairwise([0, *positions])],
        bytes(map(cuts.__getitem__, positions)),
    )


@cache
def _emoji() -> Any:
    """A flag, a keycap, or pictures with their modifiers and joiners (Unicode's UTS #51); and its repeats."""
    import regex

    picture = r"(?:[\p{ExtPict}--[©®™‼⁉]]|[©®™‼⁉](?=\ufe0f))[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]{0,9}+"
    one = rf"\p{{Regional_Indicator}}{{2}}|[0-9#*]\ufe0f?\u20e3|{picture}(?:\u200d{picture}){{0,9}}+"
    repeats = rf"(?:\1(?![\u200d\ufe0f\p{{Emoji_Modifier}}])){{0,{MAX_RUN_CHARS // 110}}}"
    return regex.compile(f"({one}){repeats}", regex.VERSION1)
