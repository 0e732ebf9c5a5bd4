"""What a token's spelling alone decides: the form in which it is tagged, and whether a rule tags it.

Punctuation, addresses and emoticons are tagged by rule, as in CLASSLA-Stanza.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from reldi_tokeniser import tokeniser as stock

from classla_web.packs import Spelling
from classla_web.text.alphabets import repaired, to_latin

_KINDS = ("url", "mail", "mention", "hashtag", "emoticon")
_BY_PATTERN = re.compile("|".join(f"(?P<{kind}>{stock.langs['bg'][kind]})" for kind in _KINDS))
_LONGEST_MATCH = 1000  # the patterns take quadratic time
_READ_AS_WORDS = "#%&@§‰"
# Pictures, with the joiners, selectors and keycaps that emoji sequences have.
_EMOJI = re.compile(
    "(?:[\u231a-\u23fa\u2600-\u27bf\u2b00-\u2b55\u200d\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f]|.\ufe0f?\u20e3|.\ufe0f)++"
).fullmatch


def sign_kind(form: str) -> str | None:
    """A key of a pack's `rule_tags`, or None for a token that the tagger decides on."""
    if form.isalnum() or len(form) > _LONGEST_MATCH:
        return None
    if match := _BY_PATTERN.fullmatch(form):
        return match.lastgroup
    if all(unicodedata.category(each)[0] == "P" and each not in _READ_AS_WORDS for each in form):
        return "punctuation"
    return "emoticon" if _EMOJI(form) else None


_URL = re.compile(r"(?:[A-Za-z]+://)?([\w-]++(?:\.[\w-]++)++)(?:[/?#:].*)?").fullmatch


def sign_lemma(form: str, spelling: Spelling) -> str:
    """Of a token that is tagged by rule."""
    if not form.strip(spelling.repeated_marks) and form not in spelling.whole_marks:
        return form[0]
    return url[1] if spelling.url_as_host and (url := _URL(form)) else form


_STRESS_MARKS = "\u0300\u0301\u0302\u0304\u030f\u0311"
_STRESSED = {
    letter: vowel
    for vowel in "aeiourеи"
    for mark in _STRESS_MARKS
    if len(letter := unicodedata.normalize("NFC", vowel + mark)) == 1
}
_HAS_STRESS = re.compile(f"[{_STRESS_MARKS}{''.join(_STRESSED)}]").search
_NO_MARKS = dict.fromkeys(map(ord, _STRESS_MARKS))
_NO_STRESS = _NO_MARKS | str.maketrans(_STRESSED)
_NO_CYRILLIC_STRESS = _NO_MARKS | str.maketrans("ѐѝ", "еи")
_LENGTHENED = re.compile(r"(.)\1\1+", re.IGNORECASE)
_LAUGHTER = re.compile(r"[aeiаеи]*+[hх]*([hх]([aeiаеи]))(?=\2*+[hх]++\2)(?:\2|[hх]){3,}", re.IGNORECASE).fullmatch
_MAY_BE_LONG = re.compile(r"(.)\1\1|[hH][aeiAEI][hH]|[хХ][аеиАЕИ][хХ]").search
# An acronym, perhaps with an ending; a Roman numeral; an address that has lost its dots.
_IS_MEANT = re.compile(r"[A-ZČĆŠŽĐА-Я]{3,5}[a-zа-я]{0,3}|(?i:m{0,3}d?c{0,3}l?x{0,3}(?:v?i{0,3}|i[vx])|www.*)").fullmatch


def tagging_spelling(spelling: Spelling) -> Callable[[str], str]:
    """The spelling in which a language's words are tagged and its lemmas written. The corpus keeps the original."""
    if not spelling.unstressed:
        return to_latin if spelling.in_latin else str
    return _in_latin if spelling.in_latin else partial(_in_own_script, spelling)


def _in_latin(form: str) -> str:
    return _shortened(form if form.isascii() else to_latin(repaired(_unstressed(form))))


def _in_own_script(spelling: Spelling, form: str) -> str:
    if form.isascii():
        return _shortened(form)
    form = _shortened(repaired(form))
    if spelling.kept and form.lower() in spelling.kept:
        return form
    return spelling.replaced.get(form) or _unstressed(form)


def _shortened(form: str) -> str:
    """Without the letters that draw a word out, as in jaaako and hahahaha."""
    if not (form.isalpha() and _MAY_BE_LONG(form)) or _IS_MEANT(form):
        return form
    if laughter := _LAUGHTER(form):
        return laughter[1] * 2
    short = _LENGTHENED.sub(r"\1", form)
    return short if len(short) > 1 else form


def _unstressed(form: str) -> str:
    if not _HAS_STRESS(form):
        return form
    # In a name, an accented Latin letter is most likely its proper spelling.
    return form.translate(_NO_STRESS if form[0].islower() else _NO_CYRILLIC_STRESS) or form
