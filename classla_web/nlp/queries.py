"""Tokenises a query as a corpus was tokenised, with no tagger loaded."""

from contextlib import suppress

from classla_web.annotate import Tokeniser
from classla_web.annotate.tokenisers import compact_tokeniser, standard_tokeniser
from classla_web.corpus.corpus import Corpus
from classla_web.errors import ClasslaWebError
from classla_web.packs import DESCRIPTION, bundled_packs, read_pack
from classla_web.text.normalize import normalize


def tokenise_query(text: str, corpus: Corpus) -> list[str]:
    """Unicode's word boundaries stand in for Stanza's tokeniser, and for that of a pack that is not found."""
    text = normalize(text)
    return _tokeniser_of(corpus).tokenise([text]).forms if text else []


def _tokeniser_of(corpus: Corpus) -> Tokeniser:
    settings, language = corpus.manifest["settings"], corpus.language
    kind = settings.get("annotator") or ("compact" if settings.get("models") == "compact" else "classla")
    if pin := corpus.manifest.get("models", {}).get(DESCRIPTION):
        # A manifest keeps no absolute path, so the pack is also looked for here and beside the corpus.
        for folder in (settings["models"], pin["source"], corpus.path.absolute().parent / pin["source"]):
            with suppress(ClasslaWebError):
                pack = read_pack(folder, language.code)
                if pack.pin()["sha256"] == pin["sha256"]:
                    return compact_tokeniser(pack)
    elif language.classla and kind == "classla":
        return standard_tokeniser(language, settings.get("annotator_type"))
    elif language.classla and kind != "stanza":
        return compact_tokeniser(bundled_packs()[language.code])
    from classla_web.annotate.tokenisers.unicode import UnicodeTokeniser

    return UnicodeTokeniser(language.code)
