"""Obeliks's own rules, with one put in other words: as written, it takes minutes on a line of hyphens."""

from importlib.util import module_from_spec
from typing import Any

import regex
from obeliks import rules as stock

_PART, _DOT, _JOINT = r"((<w>[0-9A-Za-z]+</w>)|(<c>[~_!*'-]</c>))", r"<c>\.</c>", r"<c>[\.-]</c>"
# The start of a web address. A hyphen fits both a part and a joint, so the first form tries every way to share them.
_AMBIGUOUS, _UNAMBIGUOUS = f"({_PART}+{_JOINT})*", f"(?:{_PART}(?:(?:{_DOT})?{_PART})*{_JOINT})?"

# A copy, so that other users of the library in this process get it unchanged.
rules: Any = module_from_spec(stock.__spec__)
stock.__spec__.loader.exec_module(rules)
rules.TOK_RULES_1 = [
    (regex.compile(search.pattern.replace(_AMBIGUOUS, _UNAMBIGUOUS), search.flags), replacement)
    if _AMBIGUOUS in search.pattern
    else (search, replacement)
    for search, replacement in rules.TOK_RULES_1
]
