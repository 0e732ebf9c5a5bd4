"""Normalises documents, labels their paragraphs, and drops what is garbled, off-language or short."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from classla_web.clean.garbled import GARBLED, LETTERS_FILE, GarbleFinder
from classla_web.clean.language import (
    LANGUAGES_FILE,
    TRAINED_LANGUAGES,
    VARIETIES_FILE,
    LanguageLabeller,
    VarietyLabeller,
)
from classla_web.document import Document, Rejection
from classla_web.languages import Language
from classla_web.settings import Settings
from classla_web.text.address import domain_of, tld_of
from classla_web.text.normalize import normalize


def model_files(language: Language) -> list[str]:
    """The bundled files that cleaning uses."""
    uses = {
        LANGUAGES_FILE: language.code in TRAINED_LANGUAGES,
        LETTERS_FILE: language.has_carons,
        VARIETIES_FILE: language.is_serbo_croatian,
    }
    return [name for name, is_used in uses.items() if is_used]


class Cleaner:
    def __init__(self, settings: Settings) -> None:
        from classla_web.clean.quality import QualityLabeller  # jusText is slow to import, and only workers need it

        self._settings = settings
        self._garble = GarbleFinder(settings.language)
        self._languages = LanguageLabeller(settings.language)
        self._quality = QualityLabeller(settings)
        self._varieties = VarietyLabeller() if settings.language.is_serbo_croatian else None

    def clean(self, documents: Sequence[Document], dropped_paragraphs: Counter[str]) -> list[Rejection | None]:
        """Cleans in place. Gives each document's fault, if any; counts dropped paragraphs by language."""
        faults = []
        for document, (fault, garbled) in zip(documents, self._garble.check(documents), strict=True):
            faults.append(fault)
            if garbled:
                dropped_paragraphs[GARBLED] += len(garbled)
                document.paragraphs = [each for place, each in enumerate(document.paragraphs) if place not in garbled]
            _normalize(document)
        legible = [place for place, fault in enumerate(faults) if fault is None]
        for place, text_language in zip(legible, self._languages.label([documents[at] for at in legible]), strict=True):
            faults[place] = self._filter(documents[place], text_language, dropped_paragraphs)
        ours = [at for at in legible if not ((fault := faults[at]) and fault.reason in ("empty", "language"))]
        for place, misspelt in zip(ours, self._garble.check_spelling([documents[at] for at in ours]), strict=True):
            faults[place] = misspelt or faults[place]
        kept = [document for document, fault in zip(documents, faults, strict=True) if fault is None]
        self._quality.label(paragraph for document in kept for paragraph in document.paragraphs)
        if self._varieties is not None:
            self._varieties.label(kept)
        return faults

    def describe(self, documents: Sequence[Document]) -> list[bool]:
        """Gives texts the attributes that they lack, and changes nothing. Says whether each is in our language."""
        copies = [Document([replace(each) for each in text.paragraphs], dict(text.attributes)) for text in documents]
        languages = self._languages.label(copies)
        self._quality.label(paragraph for document in documents for paragraph in document.paragraphs)
        if self._varieties is not None:
            self._varieties.label(copies)
        for document, copy in zip(documents, copies, strict=True):
            for paragraph, labelled in zip(document.paragraphs, copy.paragraphs, strict=True):
                paragraph.lang = paragraph.lang or labelled.lang
            _add_domain(copy)
            found = {"lang": self._settings.lang} | copy.attributes
            document.attributes |= {name: value for name, value in found.items() if not document.attributes.get(name)}
        return list(map(self._languages.is_wanted, languages))

    def _filter(self, document: Document, text_language: str, dropped_paragraphs: Counter[str]) -> Rejection | None:
        if not document.paragraphs:
            return Rejection("empty", "it holds no text")
        wanted = []
        for paragraph in document.paragraphs:
            if self._languages.is_wanted(paragraph.lang):
                wanted.append(paragraph)
            else:
                dropped_paragraphs[paragraph.lang] += 1
        document.paragraphs = wanted
        document.attributes["lang"] = self._settings.lang
        fault = length_fault(document, self._settings) if document.paragraphs else None
        if not document.paragraphs or (fault and not self._languages.is_wanted(text_language)):
            return Rejection("language", f"it is in {text_language}, not {self._settings.lang}")
        return fault


def length_fault(document: Document, settings: Settings) -> Rejection | None:
    """CLASSLA-web's length filter."""
    words = sum(paragraph.text.count(" ") + 1 for paragraph in document.paragraphs)
    if words < settings.min_words:
        return Rejection("too_short", f"{words} words, under min_words = {settings.min_words}")
    longest = max(len(paragraph.text) for paragraph in document.paragraphs)
    if longest < settings.min_paragraph_chars:
        limit = f"min_paragraph_chars = {settings.min_paragraph_chars}"
        return Rejection("short_paragraphs", f"its longest paragraph has {longest} characters, under {limit}")
    return None


def _normalize(document: Document) -> None:
    for paragraph in document.paragraphs:
        paragraph.text = normalize(paragraph.text)
        paragraph.lang = paragraph.lang and normalize(paragraph.lang)
        paragraph.quality = paragraph.quality and normalize(paragraph.quality)
    document.paragraphs = [paragraph for paragraph in document.paragraphs if paragraph.text]
    document.attributes = {
        name: normalize(str(value)) if value != "" else "" for name, value in document.attributes.items()
    }
    _add_domain(document)


def _add_domain(document: Document) -> None:
    attributes = document.attributes
    domain = domain_of(str(attributes.get("url", ""))) or domain_of(str(attributes.get("domain", "")))
    attributes.update(domain=domain, tld=tld_of(domain))
