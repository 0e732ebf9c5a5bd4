"""The tokeniser that CLASSLA-Stanza uses for a language's standard and web text."""

from classla_web.annotate import Tokeniser
from classla_web.annotate.tokenisers.reldi import ReldiTokeniser
from classla_web.languages import Language


def standard_tokeniser(language: Language) -> Tokeniser:
    if language.classla == "sl":
        from classla_web.annotate.tokenisers.obeliks import ObeliksTokeniser

        return ObeliksTokeniser()
    return ReldiTokeniser(language.classla)
