"""A mobile page's carrier and sentences."""

from typing import NamedTuple

from classla_web.japanese import Unusable, carriers
from classla_web.japanese.markup import BREAK, text_of
from classla_web.japanese.placeholders import Placeholders
from classla_web.japanese.sentences import split_sentences
from classla_web.text.normalize import normalize_widths, single_spaced

UNICODE = "unicode"  # stands for the carrier of a page with only today's emoji
_SENTENCE_ENDS = frozenset(["br", "hr", "title"])


class MobilePage(NamedTuple):
    carrier: str
    sentences: list[str]  # not filtered yet
    emoji_tokens: dict[str, str]  # by placeholder


def read_page(content: str | bytes, content_type: str, is_markup: bool, with_unicode: bool) -> MobilePage:
    placeholders = Placeholders()
    carrier, page = carriers.convert(content, content_type, placeholders)
    if carrier is None and not with_unicode:
        raise Unusable("no_emoji", "it has no carrier's emoji; for today's emoji, add --unicode-emoji")
    text = text_of(page, frozenset(), _SENTENCE_ENDS) if is_markup else BREAK.join(page.splitlines())
    if with_unicode:
        from classla_web.japanese import unicode_emoji

        text = unicode_emoji.convert(text, placeholders)
    if not placeholders.tokens:
        raise Unusable("no_emoji", "it has no emoji")
    sentences = split_sentences(single_spaced(normalize_widths(text)))
    return MobilePage(carrier or UNICODE, sentences, placeholders.tokens)
