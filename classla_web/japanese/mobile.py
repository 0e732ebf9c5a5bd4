"""A mobile page's carrier, emoji and sentences."""

import csv
import re
from collections import Counter, defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import regex

from classla_web.japanese import Unusable
from classla_web.japanese.text import (
    BREAK,
    FIRST_CODE,
    PLACEHOLDERS,
    SHIFT_JIS,
    Placeholders,
    decoded,
    decoding_as,
    encoding_of,
    split_sentences,
    text_of,
)
from classla_web.text.normalize import normalize_widths, single_spaced

# Which emoji each carrier means by a code.

CARRIERS = ("docomo", "au", "softbank")  # in the order that settles ties
_AU_FORM_OFFSET = 0x700  # au's UTF-8 forms send the Shift_JIS code less this

Readings = dict[str, str]  # carrier -> the emoji's id in emoji4unicode


class EmojiTable:
    def __init__(self) -> None:
        lines = files(__package__).joinpath("emoji.tsv").read_text("utf-8").splitlines()
        self.private_use: dict[int, Readings] = defaultdict(dict)
        self.shift_jis: dict[int, Readings] = defaultdict(dict)
        self.au_numbers: dict[int, Readings] = {}
        self.unicode: dict[str, str] = {}
        for row in csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t"):
            self.unicode["".join(chr(int(code, 16)) for code in row["unicode"].split())] = row["id"]
            for carrier in filter(row.get, CARRIERS):
                self.private_use[int(row[carrier], 16)][carrier] = row["id"]
                self.shift_jis[int(row[f"{carrier}_shift_jis"], 16)][carrier] = row["id"]
            if row["au"]:
                self.private_use[int(row["au_shift_jis"], 16) - _AU_FORM_OFFSET]["au"] = row["id"]
                self.au_numbers[int(row["au_number"])] = {"au": row["id"]}


emoji_table = cache(EmojiTable)


# Finds a page's carrier and converts its emoji, before an HTML parser can misread their notations.

_WEB_CODE_PAGES = "GEFOPQ"  # U+E0xx to U+E5xx
_DOCOMO_DECIMALS = range(63647, 63997)
_KANJI_LEAD = 0xFB  # SoftBank's codes under it are also kanji

# Steps character by character, as a trail byte can look like a lead byte.
_UP_TO_CODE = re.compile(rb"(?s)((?:[^\x81-\x9f\xe0-\xfc]++|(?:[\x81-\x9f\xe0-\xef].)++)*+)(..|.?)")
# The two bytes of such a code pass through the decoded text as surrogates, which it cannot hold otherwise.
_RAW = 0xDC00
# One leading character class lets the search skip plain text quickly.
_NOTATION = re.compile(
    f"([\ue000-\uf0fc{PLACEHOLDERS}\udc00-\udcff&\x1b<](?:"
    f"(?<=[\ue000-\uf0fc{PLACEHOLDERS}])"
    "|(?<=[\udc00-\udcff])[\udc00-\udcff]"
    "|(?<=&)#(?:[xX][0-9a-fA-F]{1,20}+|[0-9]{1,20}+);?"
    f"|(?<=\x1b)\\$[{_WEB_CODE_PAGES}][!-z]++\x0f"
    r"|(?<=<)(?ai:img(?=\s)[^<>]*?[\s\"'](?:localsrc|icon)\s*=\s*[\"']?\d{1,9}+(?!\w)[^<>]*+>)"
    "))"
)
_AU_NUMBER = re.compile(r"(?ai)[\s\"'](?:localsrc|icon)\s*=\s*[\"']?(\d{1,9})")


class _Notation(NamedTuple):
    emoji: list[Readings]  # a web code can hold several
    otherwise: str  # what it is if no emoji
    may_be_kanji: bool = False


def _with_placeholders(content: str | bytes, content_type: str, placeholders: Placeholders) -> tuple[str | None, str]:
    """The carrier, if the page has any carrier's emoji, and the page with placeholders for them."""
    pieces = _NOTATION.split(_with_raw_codes(content, content_type))
    frequencies = Counter(pieces[1::2])
    notations = {spelling: _read(spelling) for spelling in frequencies}
    carrier = _winner([(notations[spelling], count) for spelling, count in frequencies.items()])
    converted = {spelling: _converted(each, carrier, placeholders) for spelling, each in notations.items()}
    pieces[1::2] = map(converted.__getitem__, pieces[1::2])
    return carrier, "".join(pieces)


def _with_raw_codes(content: str | bytes, content_type: str) -> str:
    if isinstance(content, str) or encoding_of(content, content_type) != SHIFT_JIS:
        return decoded(content, content_type)
    with decoding_as(SHIFT_JIS):
        return "".join([text.decode(SHIFT_JIS) + _raw(code) for text, code in _UP_TO_CODE.findall(content)])


@lru_cache(1 << 12)
def _raw(code: bytes) -> str:
    is_emoji = int.from_bytes(code) in emoji_table().shift_jis
    return "".join(chr(_RAW + byte) for byte in code) if is_emoji else code.decode(SHIFT_JIS)


@lru_cache(1 << 14)
def _read(spelling: str) -> _Notation:
    table = emoji_table()
    if spelling[0] == "\x1b":
        page = 0xE000 + 0x100 * _WEB_CODE_PAGES.index(spelling[2])
        found = (table.private_use.get(page + ord(byte) - 0x20, {}) for byte in spelling[3:-1])
        return _Notation([{"softbank": each["softbank"]} for each in found if "softbank" in each], "")
    if number := _AU_NUMBER.search(spelling):
        readings = table.au_numbers.get(int(number[1]))
        return _Notation([readings] if readings else [], "")
    if spelling[0] == "&":
        digits = spelling[2:].rstrip(";").lower()
        code = int(digits[1:], 16) if digits[0] == "x" else int(digits)
        if digits[0] != "x" and code in _DOCOMO_DECIMALS and "docomo" in table.shift_jis.get(code, {}):
            return _Notation([{"docomo": table.shift_jis[code]["docomo"]}], spelling)
    elif len(spelling) == 2:
        raw = bytes(ord(half) - _RAW for half in spelling)
        return _Notation([table.shift_jis[int.from_bytes(raw)]], raw.decode(SHIFT_JIS), raw[0] == _KANJI_LEAD)
    else:
        code = ord(spelling)
    readings = table.private_use.get(code)
    # Nothing in the page may pass for a placeholder.
    return _Notation([readings] if readings else [], spelling if code < FIRST_CODE else "\ufffd")


def _winner(notations: list[tuple[_Notation, int]]) -> str | None:
    explained = dict.fromkeys(CARRIERS, 0)
    doubtful = 0
    for notation, count in notations:
        if notation.may_be_kanji:
            doubtful += count
            continue
        for readings in notation.emoji:
            for carrier in readings:
                explained[carrier] += count
    if explained["softbank"]:
        explained["softbank"] += doubtful
    return max(CARRIERS, key=explained.__getitem__) if any(explained.values()) else None


def _converted(notation: _Notation, carrier: str | None, placeholders: Placeholders) -> str:
    if carrier is None or not notation.emoji or (notation.may_be_kanji and carrier != "softbank"):
        return notation.otherwise
    # A table entry lists its carriers in no fixed order.
    ids = (each.get(carrier) or each[min(each, key=CARRIERS.index)] for each in notation.emoji)
    return "".join(map(placeholders.of, ids))


# Today's emoji. Those that the carriers had keep their ids, and later ones are named by their code points.

_ELEMENT = r"\p{Emoji}[\ufe0f\p{Emoji_Modifier}]?"
_UNICODE_EMOJI = regex.compile(
    r"(?V1)[#*0-9]\ufe0f?\u20e3|[©®™]\ufe0f|\p{Regional_Indicator}{2}"
    # Digits and the symbols of every page's footer are emoji only when marked so.
    rf"|[\p{{Emoji}}--[#*0-9©®™]](?!\ufe0e)[\ufe0f\p{{Emoji_Modifier}}]?"
    rf"(?:[\U000e0020-\U000e007f]{{1,9}}|(?:\u200d{_ELEMENT}){{1,9}})?"
)
_VARIATION = regex.compile(r"(?<=.)[\ufe0f\p{Emoji_Modifier}]")  # of style or skin tone


def _id_of(sequence: str) -> str:
    base = _VARIATION.sub("", sequence)
    return emoji_table().unicode.get(base) or "_".join(f"{ord(char):04X}" for char in base)


# A mobile page's carrier and sentences.

UNICODE = "unicode"  # stands for the carrier of a page with only today's emoji
_SENTENCE_ENDS = frozenset(["br", "hr", "title"])


class MobilePage(NamedTuple):
    carrier: str
    sentences: list[str]  # not filtered yet
    emoji_tokens: dict[str, str]  # by placeholder


def read_page(content: str | bytes, content_type: str, is_markup: bool, with_unicode: bool) -> MobilePage:
    placeholders = Placeholders()
    carrier, page = _with_placeholders(content, content_type, placeholders)
    if carrier is None and not with_unicode:
        raise Unusable("no_emoji", "it has no carrier's emoji; for today's emoji, add --unicode-emoji")
    text = text_of(page, frozenset(), _SENTENCE_ENDS) if is_markup else BREAK.join(page.splitlines())
    if with_unicode:
        text = _UNICODE_EMOJI.sub(lambda match: placeholders.of(_id_of(match[0])), text)
    if not placeholders.tokens:
        raise Unusable("no_emoji", "it has no emoji")
    sentences = split_sentences(single_spaced(normalize_widths(text)))
    return MobilePage(carrier or UNICODE, sentences, placeholders.tokens)
