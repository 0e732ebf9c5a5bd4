"""Normalises documents, labels their paragraphs, and drops what is garbled, foreign, boilerplate or short.

It works in two halves, since a page's boilerplate is known only once other pages have been seen.
"""

from collections.abc import Sequence
from copy import copy

from classla_web.clean.boilerplate.model import BOILERPLATE_FILE, has_learnt
from classla_web.clean.garbled import GARBLED, GarbleFinder
from classla_web.clean.language import (
    LANGUAGES_FILE,
    TRAINED_LANGUAGES,
    VARIETIES_FILE,
    LanguageLabeller,
    VarietyLabeller,
)
from classla_web.clean.length import length_fault
from classla_web.clean.lost_letters import LETTERS_FILE, LostLetterFinder
from classla_web.clean.sifting import Sifted, Sifter
from classla_web.document import Document, Rejection
from classla_web.settings import Settings
from classla_web.text.address import domain_of, tld_of
from classla_web.text.normalize import normalize


def model_files(settings: Settings) -> list[str]:
    """The bundled files that cleaning uses."""
    language = settings.language
    uses = {
        BOILERPLATE_FILE: has_learnt(language) and not settings.keep_boilerplate,
        LANGUAGES_FILE: language.code in TRAINED_LANGUAGES,
        LETTERS_FILE: language.has_carons,
        VARIETIES_FILE: language.has_varieties,
    }
    return [name for name, is_used in uses.items() if is_used]


class Cleaner:
    def __init__(self, settings: Settings) -> None:
        from classla_web.clean.quality import QualityLabeller  # jusText is slow to import, and only workers need it

        self._settings = settings
        self._garble = GarbleFinder(settings.language)
        self._lost_letters = LostLetterFinder(settings.language)
        self._languages = LanguageLabeller(settings.language)
        self._sifter = Sifter(settings)
        self._quality = QualityLabeller(settings)
        self._varieties = VarietyLabeller() if settings.language.has_varieties else None

    def clean(self, documents: Sequence[Document]) -> list[Rejection | None]:
        """The first half, in place. Gives each document's fault. A paragraph that it drops has the cause as `lang`."""
        faults = []
        for document, (fault, garbled) in zip(documents, self._garble.check(documents), strict=True):
            faults.append(fault)
            if garbled:
                for index in garbled:
                    document.paragraphs[index].lang = GARBLED
                document.paragraphs = [each for index, each in enumerate(document.paragraphs) if index not in garbled]
            _normalize(document)
        legible = [index for index, fault in enumerate(faults) if fault is None]
        whole = {index: Document(documents[index].paragraphs) for index in legible}
        for index, text_language in zip(legible, self._languages.label(list(whole.values())), strict=True):
            faults[index] = self._filter(documents[index], text_language)
        foreign = {at for at in legible if (fault := faults[at]) and fault.reason == "language"}
        ours = [at for at in legible if at not in foreign and documents[at].paragraphs]
        misspelt = dict(zip(ours, self._lost_letters.check([documents[at] for at in ours]), strict=True))
        # Code passes for English, a repeated word for any language, and escapes for lost letters.
        doubtful = [at for at in legible if at in foreign or misspelt.get(at)]
        for at, fault in zip(
            doubtful, self._sifter.faults_in_any_language([whole[at] for at in doubtful]), strict=True
        ):
            faults[at] = fault or misspelt.get(at) or faults[at]
        return faults

    def sift(self, documents: Sequence[Document], marks: Sequence[bytes]) -> list[Sifted]:
        """The second half, in place. `marks` are what the survey of sites found of each document."""
        sifted = list(self._sifter.sift(documents, marks))
        kept = [document for document, each in zip(documents, sifted, strict=True) if each.fault is None]
        self._quality.label(paragraph for document in kept for paragraph in document.paragraphs)
        if self._varieties is not None:
            self._varieties.label(kept)
        return sifted

    def describe(self, documents: Sequence[Document]) -> list[bool]:
        """Gives texts the attributes that they lack, and changes nothing. Says whether each is in our language."""
        copies = [Document(list(map(copy, text.paragraphs)), dict(text.attributes)) for text in documents]
        languages = self._languages.label(copies)
        self._quality.label(paragraph for document in documents for paragraph in document.paragraphs)
        if self._varieties is not None:
            self._varieties.label(copies)
        for document, twin in zip(documents, copies, strict=True):
            for paragraph, labelled in zip(document.paragraphs, twin.paragraphs, strict=True):
                paragraph.lang = paragraph.lang or labelled.lang
            _add_domain(twin)
            found = {"lang": self._settings.lang} | twin.attributes
            document.attributes |= {name: value for name, value in found.items() if not document.attributes.get(name)}
        return list(map(self._languages.is_wanted, languages))

    def _filter(self, document: Document, text_language: str) -> Rejection | None:
        if not document.paragraphs:
            return Rejection("empty", "it holds no text")
        document.paragraphs = [each for each in document.paragraphs if self._languages.is_wanted(each.lang)]
        document.attributes["lang"] = self._settings.lang
        fault = length_fault(document, self._settings)
        if not document.paragraphs or (fault and not self._languages.is_wanted(text_language)):
            return Rejection("language", f"it is in {text_language}, not {self._settings.lang}")
        return fault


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
