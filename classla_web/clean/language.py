"""The language of each paragraph and text; and of a Serbo-Croatian text, its script and likeliest standard."""

from collections import Counter
from collections.abc import Sequence

from classla_web.clean.identifier import JUDGED_PREFIX_CHARS, Identifier, StoplistVote
from classla_web.document import Document
from classla_web.languages import LANGUAGES, SERBO_CROATIAN, Language, unified
from classla_web.models.lock import bundled_file
from classla_web.text.alphabets import script_of, to_latin

LANGUAGES_FILE, VARIETIES_FILE = "languages.npz", "varieties.npz"
TRAINED_LANGUAGES = {*LANGUAGES, "cs", "de", "el", "en", "hu", "it", "pl", "ro", "ru", "sk", "sq", "tr", "uk"}
MIN_JUDGED_CHARS = 70  # as in MaCoCu, where shorter paragraphs carry no language
MIN_JUDGED_LETTERS = 40
# A paragraph whose chance of being in the corpus's language lies between these follows its text.
SURELY_FOREIGN, LIKELY_WANTED = 0.1, 0.5
SURE_OF_VARIETY, NO_VARIETY = 0.8, "none"


class LanguageLabeller:
    def __init__(self, language: Language) -> None:
        self._names = {"hbs_lat", "hbs_cyr"} if language.is_serbo_croatian else {language.code}
        self._identifier = (
            Identifier(bundled_file(LANGUAGES_FILE)) if language.code in TRAINED_LANGUAGES else StoplistVote()
        )
        self._wanted = [self.is_wanted(label) for label in self._identifier.labels]

    def is_wanted(self, label: str) -> bool:
        return label in self._names

    def label(self, documents: Sequence[Document]) -> list[str]:
        """Gives each paragraph its `lang`: the crawl's in our spelling, or else the model's. Returns each text's."""
        judgeable = []
        for document in documents:
            for paragraph in document.paragraphs:
                if paragraph.lang:
                    paragraph.lang = unified(paragraph.lang)
                if paragraph.lang == SERBO_CROATIAN:
                    paragraph.lang = "hbs_cyr" if script_of(paragraph.text) == "Cyrillic" else "hbs_lat"
                if not paragraph.lang and len(paragraph.text) >= MIN_JUDGED_CHARS:
                    judgeable.append(paragraph)
        for paragraph, label in zip(judgeable, self._identify([p.text for p in judgeable]), strict=True):
            paragraph.lang = label
        languages = list(map(self._of_most, documents))
        # Such as a poem or a list, whose one long paragraph, if any, may be a foreign notice.
        unclear = [place for place, language in enumerate(languages) if not language]
        for place, label in zip(unclear, self._identify([documents[at].text for at in unclear], True), strict=True):
            languages[place] = label
        for document, language in zip(documents, languages, strict=True):
            for paragraph in document.paragraphs:
                paragraph.lang = paragraph.lang or language
        return languages

    def _of_most(self, document: Document) -> str:
        """The language of most of the labelled paragraphs; empty if they say too little."""
        if len(document.paragraphs) == 1 and document.paragraphs[0].text:
            return document.paragraphs[0].lang
        characters: Counter[str] = Counter()
        for paragraph in document.paragraphs:
            characters[paragraph.lang] += len(paragraph.text)
        unjudged = characters.pop("", 0)
        wanted = Counter({label: count for label, count in characters.items() if self.is_wanted(label)})
        if 2 * wanted.total() >= characters.total() > 0:
            return max(wanted, key=wanted.__getitem__)
        return max(characters - wanted, key=characters.__getitem__) if characters.total() > unjudged else ""

    def _identify(self, texts: list[str], forced: bool = False) -> list[str]:
        """Each text's language; empty when it cannot be told, unless an answer is `forced`."""
        probabilities, letters = self._identifier.probabilities(texts)
        wanted = probabilities * self._wanted
        labels = []
        for chance, best_wanted, best, evidence in zip(
            wanted.sum(axis=1).tolist(), wanted.argmax(axis=1), probabilities.argmax(axis=1), letters, strict=True
        ):
            if forced or (evidence >= MIN_JUDGED_LETTERS and not SURELY_FOREIGN < chance < LIKELY_WANTED):
                labels.append(self._identifier.labels[best_wanted if chance >= LIKELY_WANTED else best])
            else:
                labels.append("")
        return labels


class VarietyLabeller:
    def __init__(self) -> None:
        self._identifier = Identifier(bundled_file(VARIETIES_FILE))

    def label(self, documents: Sequence[Document]) -> None:
        texts = [document.text for document in documents]
        probabilities, _ = self._identifier.probabilities([to_latin(text[:JUDGED_PREFIX_CHARS]) for text in texts])
        for document, text, chances in zip(documents, texts, probabilities, strict=True):
            variety = self._identifier.labels[chances.argmax()] if chances.max() >= SURE_OF_VARIETY else NO_VARIETY
            document.attributes.update(script=script_of(text), variety=variety)
