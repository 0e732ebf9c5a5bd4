"""The languages of CLASSLA-web, one row each; and the others that jusText and Stanza both know."""

import re
from dataclasses import dataclass
from functools import lru_cache

from classla_web.errors import SettingsError


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    tagset: str  # of the XPOS column: "BulTreeBank", "MULTEXT-East", or "treebank" for whichever Stanza learnt
    labels: str  # what else crawls call it
    stoplists: tuple[str, ...]  # its jusText stoplists
    classla: str = ""  # whose tokeniser and official models CLASSLA-web uses for it
    tagger: str = ""  # its compact tagger

    @property
    def is_serbo_croatian(self) -> bool:
        return self.labels == _HBS

    @property
    def has_two_scripts(self) -> bool:
        return self.is_serbo_croatian and self.code != "hr"

    @property
    def has_carons(self) -> bool:
        return self.is_serbo_croatian or self.code == "sl"

    @property
    def tagger_files(self) -> tuple[str, ...]:
        """Its network, its lemma tables and its lexicon. Bulgarian's has two sources, under different terms."""
        lexicons = ("bg-apertium", "bg-bgoffice") if self.tagger == "bg" else (self.tagger,)
        return f"tagger-{self.tagger}.zip", f"lemmas-{self.classla}.npz", *(f"lexicon-{n}.json.gz" for n in lexicons)

    @property
    def layers_file(self) -> str:
        return f"layers-{self.tagger}.zip"


_BTB, _MTE = "BulTreeBank", "MULTEXT-East"
# One language when paragraphs are dropped, as in MaCoCu.
SERBO_CROATIAN = "hbs"
_HBS = """hbs sh shr bcs bcms bhs serbo serbocroatian bos bosanski босански me montenegrin crnogorski црногорски hrv scr
hrvatski srp scc srpski српски"""

# jusText's Serbian list is Cyrillic, so each of the four has it beside a Latin one.
LANGUAGES = {
    language.code: language
    for language in (
        Language("bg", "Bulgarian", _BTB, "bul български balgarski", ("Bulgarian",), "bg", "bg"),
        Language("bs", "Bosnian", _MTE, _HBS, ("Bosnian", "Serbian"), "hr", "hbs"),
        Language("cnr", "Montenegrin", _MTE, _HBS, ("Serbo_Croatian", "Serbian"), "hr", "hbs"),
        Language("hbs", "Serbo-Croatian", _MTE, _HBS, ("Serbo_Croatian", "Serbian"), "hr", "hbs"),
        Language("hr", "Croatian", _MTE, _HBS, ("Croatian", "Serbian"), "hr", "hbs"),
        Language("mk", "Macedonian", _MTE, "mkd mac македонски makedonski", ("Macedonian",), "mk", "mk"),
        Language("sl", "Slovene", _MTE, "slv slovenian slovenščina slovenski", ("Slovenian",), "sl", "sl"),
        Language("sr", "Serbian", _MTE, _HBS, ("Serbo_Croatian", "Serbian"), "sr", "hbs"),
    )
}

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
    code: Language(code, stoplist.replace("_", " "), "treebank", long_code, (stoplist,))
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
    label: SERBO_CROATIAN if language.is_serbo_croatian else language.code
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
    return f"{code}_lat" if code in ("bg", "mk") and {"lat", "latn", "latin"} & set(subtags) else code


def find_language(code_or_name: str) -> Language:
    wanted = code_or_name.strip().lower()
    for language in (*LANGUAGES.values(), *OTHER_LANGUAGES.values()):
        if wanted in (language.code, language.name.lower()):
            return language
    raise SettingsError(
        f"Unknown language {code_or_name!r}. Choose one of {', '.join(LANGUAGES)}; "
        f"or, with --annotator stanza or none, one of {', '.join(OTHER_LANGUAGES)}."
    )


def described(label: str) -> str:
    """A paragraph's language label, with the language's name if it is known."""
    if label in ("bg_lat", "mk_lat"):
        return f"{LANGUAGES[label[:2]].name} in Latin letters ({label})"
    known = LANGUAGES.get(label) or OTHER_LANGUAGES.get(label)
    name = "Bosnian, Croatian, Montenegrin or Serbian" if label.startswith("hbs") else known and known.name
    return f"{name} ({label})" if name else label
