"""From a page's bytes to its morphemes: the steps that both methods share."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from lxml import etree
from resiliparse.parse.encoding import bytes_to_str
from w3lib.encoding import html_encoding

from classla_web.errors import SettingsError, needing_extra
from classla_web.io.files import MARK
from classla_web.japanese import MAX_CHARS, MIN_CHARS, MIN_HIRAGANA, MIN_JAPANESE, Unusable

# Bytes to text. A page that cannot be decoded is dropped.

SHIFT_JIS = "cp932"
# Python's codecs keep EUC-JP's wave dash, which a browser's do not. These supersets add ① and half-width kana.
_SUPERSETS = {"euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}
_USUAL = ("utf-8", "euc_jis_2004", SHIFT_JIS)  # a later one accepts many bytes of an earlier one
_LIKE_ASCII = ("iso2022", "utf-16")  # these would pass as UTF-8
_JAPANESE_SITE = "http://example.jp/"  # tells w3lib which language an undeclared page is in


def encoding_of(content: bytes, content_type: str) -> str:
    encoding = html_encoding(content_type, content, url=_JAPANESE_SITE)
    return _SUPERSETS.get(encoding, encoding)


@contextmanager
def decoding_as(encoding: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        raise Unusable("broken", f"it is not valid {encoding}; correct its declared encoding") from error


def decoded(content: str | bytes, content_type: str) -> str:
    if isinstance(content, str):  # from JSON, which may hold half of a surrogate pair
        return content.encode(errors="replace").decode().removeprefix(MARK)
    encoding = encoding_of(content, content_type)
    first = encoding if encoding.startswith(_LIKE_ASCII) else "utf-8"
    with decoding_as(encoding):
        return bytes_to_str(content, first, "strict", [encoding, *_USUAL] if encoding in _USUAL else _USUAL)


# The text of HTML: its text nodes joined without separators, less scripts, styles and comments.

BREAK = "\ufdd0"  # a noncharacter, so no text has a use for it
_HIDDEN = ("script", "style")


class _Collector:
    """Takes the parser's events. A tree would lose all that follows some 250 unclosed tags."""

    def __init__(self, before: frozenset[str], after: frozenset[str]) -> None:
        self._before, self._after = before, after
        self._parts: list[str] = []
        self._shown = 0
        self.data = self._parts.append

    def start(self, tag: str, attributes: Any) -> None:
        if tag in self._before:
            self._parts.append(BREAK)
        elif tag in _HIDDEN:
            self._shown = len(self._parts)

    def end(self, tag: str) -> None:
        if tag in self._after:
            self._parts.append(BREAK)
        elif tag in _HIDDEN:
            del self._parts[self._shown :]

    def close(self) -> str:
        text = "".join(self._parts)
        self._parts.clear()
        return text


@cache
def _parser(before: frozenset[str], after: frozenset[str]) -> Any:
    return etree.HTMLParser(target=_Collector(before, after), encoding="utf-8", huge_tree=True)


def text_of(html: str, before: frozenset[str], after: frozenset[str]) -> str:
    """With a `BREAK` before and after the elements that these name."""
    if "<" not in html and "&" not in html:
        return html
    try:
        # The parser would turn NUL into a visible character.
        return str(etree.fromstring(html.replace("\0", "").encode(), _parser(before, after)))
    except etree.LxmlError as error:
        raise Unusable("broken", f"its HTML cannot be parsed ({error})") from error


# Between conversion and segmentation, an emoji is one private-use character.

FIRST_CODE = 0xF0000
PLACEHOLDERS = "\U000f0000-\U0010ffff"  # for a character class
AROUND_PLACEHOLDER = re.compile(f"([{PLACEHOLDERS}])")


class Placeholders:
    """Those of one page."""

    def __init__(self) -> None:
        self.tokens: dict[str, str] = {}
        self._by_id: dict[str, str] = {}

    def of(self, emoji_id: str) -> str:
        if emoji_id not in self._by_id:
            self._by_id[emoji_id] = placeholder = chr(FIRST_CODE + len(self._by_id))
            self.tokens[placeholder] = f"<EMOJI_{emoji_id}>"
        return self._by_id[emoji_id]


# Splits normalised text into sentences, and keeps those that read as Japanese.

_SENTENCE = re.compile(f"[^.!?。{BREAK}]*+[.!?。]*+")
_HIRAGANA = f"\u3040-\u309f{PLACEHOLDERS}"  # an emoji counts as one
_NOT_HIRAGANA = re.compile(f"[^{_HIRAGANA}]+")
# By `extension_a`. The published range ends at U+34BF, probably a slip for the end of that block.
_NOT_JAPANESE = {
    whole: re.compile(f"[^{_HIRAGANA}\u30a0-\u30ff\u31f0-\u31ff\u3400-{last}\u4e00-\u9fff\uf900-\ufaff]+")
    for whole, last in ((False, "\u34bf"), (True, "\u4dbf"))
}


def split_sentences(text: str) -> list[str]:
    return [sentence for found in _SENTENCE.findall(text) if (sentence := found.strip(" "))]


@dataclass(frozen=True)
class SentenceFilter:
    min_chars: int = MIN_CHARS
    max_chars: int = MAX_CHARS
    min_hiragana: float = MIN_HIRAGANA
    min_japanese: float = MIN_JAPANESE
    extension_a: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.min_hiragana <= 1 and 0 <= self.min_japanese <= 1):
            raise SettingsError("min_hiragana and min_japanese are shares. Give numbers from 0 to 1.")
        if not 1 <= self.min_chars <= self.max_chars:
            raise SettingsError(f"min_chars cannot be {self.min_chars}. Give a number from 1 to max_chars.")

    def fault(self, sentence: str) -> str | None:
        length = len(sentence)
        if not self.min_chars <= length <= self.max_chars:
            return "sentences_too_short" if length < self.min_chars else "sentences_too_long"
        if len(_NOT_HIRAGANA.sub("", sentence)) / length < self.min_hiragana:
            return "sentences_with_few_hiragana"
        if len(_NOT_JAPANESE[self.extension_a].sub("", sentence)) / length < self.min_japanese:
            return "sentences_with_few_Japanese_characters"
        return None


# MeCab with IPADIC.


@cache
def mecab() -> Callable[[str], str]:
    with needing_extra("ja", "Segmenting Japanese"):
        import fugashi
        import ipadic
    # Like -Owakati, but with a closing mark, as fugashi would strip a final U+3000.
    parse: Callable[[str], str] = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -F '%m ' -U '%m ' -E .").parse
    return parse


def morphemes(sentence: str, emoji_tokens: Mapping[str, str]) -> list[str]:
    """The text between emoji is segmented piece by piece, as MeCab would merge their placeholders."""
    parse = mecab()
    found = []
    for piece in AROUND_PLACEHOLDER.split(sentence) if emoji_tokens else [sentence]:
        if piece in emoji_tokens:
            found.append(emoji_tokens[piece])
        elif piece:
            found += parse(piece).split(" ")
            found.pop()
    return found
