"""The tokenisers that CLASSLA-Stanza uses for a language's standard and web text, and the compact models' own."""

from classla_web.annotate import Tokeniser
from classla_web.annotate.tokenisers.learnt import LearntTokeniser
from classla_web.annotate.tokenisers.web import WebTokeniser
from classla_web.packs import Language, Pack


def standard_tokeniser(language: Language, annotator_type: str | None = None) -> Tokeniser:
    # Each library compiles its rules on import.
    if language.tokeniser_library(annotator_type) == "obeliks":
        from classla_web.annotate.tokenisers.obeliks import ObeliksTokeniser

        return ObeliksTokeniser()
    from classla_web.annotate.tokenisers.reldi import ReldiTokeniser

    return ReldiTokeniser(language.classla, nonstandard=annotator_type == "nonstandard")


def compact_tokeniser(pack: Pack) -> Tokeniser:
    if pack.tokeniser:
        return LearntTokeniser.load(pack.path(pack.tokeniser))
    return WebTokeniser(standard_tokeniser(pack.language), pack)
