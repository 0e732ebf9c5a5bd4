"""The languages of CLASSLA-web, one row each."""

from dataclasses import dataclass

from classla_web.errors import SettingsError


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    tagset: str  # of the XPOS column: "BulTreeBank" or "MULTEXT-East"
    stoplist: str  # its name in jusText


LANGUAGES = {
    language.code: language
    for language in (
        Language("bg", "Bulgarian", "BulTreeBank", "Bulgarian"),
        Language("bs", "Bosnian", "MULTEXT-East", "Bosnian"),
        Language("cnr", "Montenegrin", "MULTEXT-East", "Serbo_Croatian"),
        Language("hr", "Croatian", "MULTEXT-East", "Croatian"),
        Language("mk", "Macedonian", "MULTEXT-East", "Macedonian"),
        Language("sl", "Slovene", "MULTEXT-East", "Slovenian"),
        Language("sr", "Serbian", "MULTEXT-East", "Serbian"),
    )
}


def find_language(code_or_name: str) -> Language:
    wanted = code_or_name.strip().lower()
    for language in LANGUAGES.values():
        if wanted in (language.code, language.name.lower()):
            return language
    raise SettingsError(f"Unknown language {code_or_name!r}. Choose one of: {', '.join(LANGUAGES)}.")
