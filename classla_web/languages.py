"""The languages of CLASSLA-web, one row each; and the others that jusText and Stanza both know."""

from dataclasses import dataclass

from classla_web.errors import SettingsError


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    tagset: str  # of the XPOS column: "BulTreeBank", "MULTEXT-East", or "treebank" for whichever Stanza learnt
    labels: tuple[str, ...]  # what crawls call a paragraph that belongs in its corpus
    stoplists: tuple[str, ...]  # its jusText stoplists
    classla: str = ""  # whose tokeniser and official models CLASSLA-web uses for it
    tagger: str = ""  # its compact tagger
    lexicon: str = ""

    @property
    def is_serbo_croatian(self) -> bool:
        return "hbs" in self.labels

    @property
    def tagger_files(self) -> tuple[str, str]:
        return f"tagger-{self.tagger}.zip", f"lexicon-{self.lexicon}.json.gz"


_BTB, _MTE = "BulTreeBank", "MULTEXT-East"
# One language when paragraphs are dropped, as in MaCoCu.
_HBS = (
    "hbs",
    "sh",
    "bs",
    "bos",
    "bosnian",
    "cnr",
    "me",
    "montenegrin",
    "hr",
    "hrv",
    "croatian",
    "sr",
    "srp",
    "serbian",
)

# jusText's Serbian list is Cyrillic, so each of the four has it beside a Latin one.
LANGUAGES = {
    language.code: language
    for language in (
        Language("bg", "Bulgarian", _BTB, ("bul",), ("Bulgarian",), "bg", "bg", "bg"),
        Language("bs", "Bosnian", _MTE, _HBS, ("Bosnian", "Serbian"), "hr", "hbs", "hbs"),
        Language("cnr", "Montenegrin", _MTE, _HBS, ("Serbo_Croatian", "Serbian"), "hr", "hbs", "hbs"),
        Language("hr", "Croatian", _MTE, _HBS, ("Croatian", "Serbian"), "hr", "hbs", "hbs"),
        Language("mk", "Macedonian", _MTE, ("mkd",), ("Macedonian",), "mk", "mk", "mk"),
        Language("sl", "Slovene", _MTE, ("slv", "slovenian"), ("Slovenian",), "sl", "sl", "sl"),
        Language("sr", "Serbian", _MTE, _HBS, ("Serbo_Croatian", "Serbian"), "sr", "hbs", "hbs"),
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
    code: Language(code, stoplist.replace("_", " "), "treebank", (long_code,), (stoplist,))
    for code, long_code, stoplist in map(str.split, _OTHERS.split(";"))
}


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
    known = LANGUAGES.get(label) or OTHER_LANGUAGES.get(label)
    name = "Bosnian, Croatian, Montenegrin or Serbian" if label.startswith("hbs") else known and known.name
    return f"{name} ({label})" if name else label
