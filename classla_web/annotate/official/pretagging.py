"""The tags and lemmas that CLASSLA-Stanza's tokenisers assign, and that overrule its models.

They are for punctuation, symbols, addresses, mentions, hashtags and emoticons, and follow from the form.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from obeliks import rules
from obeliks.tokenizer import parse_attribs, token_regex, unescape_xml_chars
from reldi_tokeniser.tokeniser import ReldiTokeniser

from classla_web.annotate.tokenisers.runs import MAX_RUN_CHARS
from classla_web.packs import Language

# Obeliks joins these from several tokens in the same step that tags them.
_JOINED = re.compile(r"(?P<Xh>#[^<]+)|(?P<Xa>@[^<]+)|(?P<Xe>[:;=]+-*(?:[)($*\\/|]+|[pPDO]+)|<+3+)")
# Of its first rules, those that mark up punctuation and words. The later ones join tokens.
_MARKING_RULES = rules.TOK_RULES_1[:14]


class Pretag(NamedTuple):
    lemma: str  # empty if it is left to the lemmatiser
    xpos: str
    upos: str


Pretagger = Callable[[Sequence[str]], list[Pretag | None]]


def pretagger(language: Language, annotator_type: str) -> Pretagger:
    if language.tokeniser_library(annotator_type) == "obeliks":
        return lambda forms: list(map(_by_obeliks, forms))
    reldi = ReldiTokeniser(language.classla, tag=True)

    def by_reldi(forms: Sequence[str]) -> list[Pretag | None]:
        sentences = reldi.represent_tomaz([[(form, 0, 0)] for form in forms], 0, "object")
        return [_pretag(sentence["sentence"][0]) if sentence["sentence"] else None for sentence in sentences]

    return by_reldi


def _by_obeliks(form: str) -> Pretag | None:
    if joined := _JOINED.fullmatch(form):
        return Pretag(form, str(joined.lastgroup), "SYM")
    # Obeliks splits a run of punctuation, but a CoNLL-U file may have it as one token.
    if len(form) > 1 and all(unicodedata.category(character)[0] == "P" for character in form):
        return Pretag(form, "Z", "PUNCT")
    if len(form) > MAX_RUN_CHARS or (len(form) > 1 and "." not in form):  # it can be no address
        return None
    is_punctuation = len(form) == 1 and "<c>" in (marked := rules.exec_rules(form, _MARKING_RULES))
    markup = marked if is_punctuation else f"<w>{form.replace('<', '&lt;').replace('>', '&gt;')}</w>"
    token = token_regex.search(rules.exec_rules(markup, rules.TOK_RULES_3))
    attributes = parse_attribs(token[2]) if token else {}
    return _pretag({name: unescape_xml_chars(value) for name, value in attributes.items()})


def _pretag(token: dict[str, str]) -> Pretag | None:
    if token.get("upos", "_") == "_":
        return None
    return Pretag("" if token["lemma"] == "_" else token["lemma"], token["xpos"], token["upos"])
