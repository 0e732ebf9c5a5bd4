"""The languages with a bundled pack, the others that we can identify, and what crawls call them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from classla_web.errors import SettingsError
from classla_web.packs import CODE_PATTERN, DESCRIPTION, bundled_packs, is_pack, read_pack
from classla_web.packs import Language as Language

LANGUAGES = {code: pack.language for code, pack in bundled_packs().items()}
# Each is one language when paragraphs are dropped, as in MaCoCu.
MACROLANGUAGES = {code: language for code, language in LANGUAGES.items() if language.macrolanguage == code}

# Two-letter code, three-letter code, and the name of the jusText stoplist.
_OTHERS = """
    af afr Afrikaans; ar ara Arabic; be bel Belarusian; ca cat Catalan; cs ces Czech; cy cym Welsh; da dan Danish;
    de deu German; el ell Greek; en eng English; es spa Spanish; et est Estonian; eu eus Basque; fa fas Persian;
    fi fin Finnish; fr fra French; ga gle Irish; gl glg Galician; he heb Hebrew; hi hin Hindi; hu hun Hungarian;
    hy hye Armenian; id ind Indonesian; is isl Icelandic; it ita Italian; ka kat Georgian; kk kaz Kazakh;
    ko kor Korean; ky kir Kyrgyz; la lat Latin; lt lit Lithuanian; lv lav Latvian; mr mar Marathi; mt mlt Maltese;
    nb nob Norwegian_Bokmal; nl nld Dutch; nn nno Norwegian_Nynorsk; pl pol Polish; pt por Portuguese;
    ro ron Romanian; ru rus Russian; sk slk Slovak; sq sqi Albanian; sv swe Swedish; ta tam Tamil; te tel Telugu;
    tr tur Turkish; uk ukr Ukrainian; ur urd Urdu; vi vie Vietnamese
"""
OTHER_LANGUAGES = {
    code: Language(code, stoplist.replace("_", " "), long_code, stoplists=(stoplist,))
    for code, long_code, stoplist in map(str.split, _OTHERS.split(";"))
}

# Codes for further languages: the rest of ISO 639-1, and three-letter ones that crawls often hold.
_FURTHER_CODES = """aa ab ak am an as av ay az ba bh bi bm bn bo br ce ch co cr cu cv dv dz ee eo ff fj fo fy gd gn gu
gv ha ht ia ie ig ik io iu iw ja jv jw kg ki kl km kn ks ku kv kw lb lg li ln lo mg mh mi ml mn ms my na ne no nr nv ny
oc om or os pa ps qu rm rn rw sa sc sd se sg si sm sn so ss st su sw tg th ti tk tl tn to ts tt tw ug uz ve vo wa wo xh
yi yo za zh zu"""
_FURTHER_LABELS = """jpn:ja japanese:ja zho:zh chi:zh cmn:zh chinese:zh nor:no norwegian:no alb:sq als:sq cze:cs dut:nl
fre:fr ger:de gre:el rum:ro slo:sk per:fa arb:ar"""
_CODES = {code: code for code in _FURTHER_CODES.split()} | {
    name: code for name, _, code in (pair.partition(":") for pair in _FURTHER_LABELS.split())
}
_CODES |= {
    label: language.macrolanguage or language.code
    for language in (*LANGUAGES.values(), *OTHER_LANGUAGES.values())
    for label in (language.code, language.name.lower(), *language.labels.split())
}


@lru_cache(maxsize=1024)
def unified(label: str) -> str:
    """Our code for a crawl's label, such as `BG`, `bul_Cyrl` or `__label__bg`; empty if it names no one language."""
    label = label.strip(" []'\"").lower().removeprefix("__label__")
    if re.search("[,;|/+]", label):
        codes = set(map(unified, re.split("[,;|/+]", label)))
        return codes.pop() if len(codes) == 1 else ""
    name, *subtags = re.split("[-_ @.]", label)
    code = _CODES.get(label) or _CODES.get(name, "")
    is_cyrillic = code in LANGUAGES and LANGUAGES[code].scripts == ("Cyrillic",)
    return f"{code}_lat" if is_cyrillic and {"lat", "latn", "latin"} & set(subtags) else code


def _known(code_or_name: str) -> Language | None:
    wanted = code_or_name.strip().lower()
    known = (*LANGUAGES.values(), *OTHER_LANGUAGES.values())
    return next((language for language in known if wanted in (language.code, language.name.lower())), None)


def find_language(code_or_name: str) -> Language:
    if language := _known(code_or_name):
        return language
    raise SettingsError(
        f"Unknown language {code_or_name!r}. Choose one of {', '.join(LANGUAGES)}; or, for word forms without tags, "
        f"one of {', '.join(OTHER_LANGUAGES)}. For any other, train a pack and name it with --models."
    )


def any_language(code_or_name: str) -> Language:
    """Also for a code that we do not know, as a trained pack may have. It is then the language's name too."""
    code = code_or_name.strip().lower().replace("-", "_")
    if language := _known(code_or_name):
        return language
    if not re.fullmatch(CODE_PATTERN, code):
        raise SettingsError(f"{code_or_name!r} is no language code. Give its two or three letters in ISO 639.")
    return Language(code, code)


def language_of(code: str, models: str) -> Language:
    """That of the pack which `models` names, if it names one."""
    return read_pack(models, code).language if is_pack(models) else find_language(code)


def language_of_corpus(manifest: Mapping[str, Any]) -> Language:
    """It needs no pack's folder, since the manifest has what the formats ask for."""
    language, pin = any_language(manifest["settings"]["lang"]), manifest.get("models", {}).get(DESCRIPTION, {})
    if pin.get("tagset", language.tagset) != language.tagset:
        language = replace(language, tagset=pin["tagset"], parts_of_speech=())
    return replace(language, name=pin.get("language", language.name))


def stopwords_of(language: Language) -> frozenset[str]:
    from justext import get_stoplist

    return frozenset(map(str.lower, language.stopwords)).union(*map(get_stoplist, language.stoplists))


def described(label: str) -> str:
    """A paragraph's language label, with the language's name if it is known."""
    code, _, script = label.partition("_")
    known = LANGUAGES.get(code) or OTHER_LANGUAGES.get(code)
    if known and known.macrolanguage == code:
        *others, last = sorted(LANGUAGES[variety].name for variety in bundled_packs()[code].varieties)
        return f"{', '.join(others)} or {last} ({label})"
    return f"{known.name}{' in Latin letters' * (script == 'lat')} ({label})" if known else label
