"""The spelling in which a language's words are tagged and its lemmas written. The corpus keeps the original."""

from collections.abc import Callable

from classla_web.languages import Language
from classla_web.text.alphabets import repaired, to_latin


def tagging_spelling(language: Language) -> Callable[[str], str]:
    return _in_latin if language.is_serbo_croatian else repaired


def _in_latin(form: str) -> str:
    return form if form.isascii() else to_latin(repaired(form))
