"""The language of each paragraph.

Most paragraphs are settled by frequent words that the corpus's language has and its neighbours lack. The rest
go to py3langid, which knows 140 languages but is ten times slower.
"""

import re
from collections import Counter
from collections.abc import Sequence

import py3langid

from classla_web.clean.stoplists import stopwords
from classla_web.document import Paragraph
from classla_web.languages import Language

MIN_JUDGED_CHARS = 70  # as in MaCoCu, where shorter paragraphs carry no language
MIN_JUDGED_LETTERS = 35
JUDGED_PREFIX_CHARS = 2000
MIN_OWN_WORDS, MIN_OWN_SHARE, OWN_PER_FOREIGN_WORD = 3, 0.06, 4
DOUBT = 0.5  # a lead in py3langid's score, per root of the length, under which it is often wrong

_UNDETERMINED = {"", "und", "unk", "unknown", "none", "un", "n/a"}
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class LanguageLabeller:
    def __init__(self, language: Language) -> None:
        self._code = language.code
        self._labels = {*language.labels, language.name.lower()}
        own = stopwords(language.stoplists)
        foreign = stopwords(
            name for name in ("Russian", "Macedonian", "Serbian") if name not in language.stoplists
        )
        self._own_words = {word for word in own - foreign if word.isalpha()}
        self._foreign_words = {word for word in foreign - own if word.isalpha()}

    def is_wanted(self, label: str) -> bool:
        """Whether a label such as `bg`, `bul_Cyrl`, `bg-BG` or `hbs_lat` names the corpus's language."""
        return label == self._code or re.split("[-_]", label.lower())[0] in self._labels

    def label(self, paragraphs: Sequence[Paragraph]) -> str:
        """Fills in each missing `lang` of one text, and returns the language of the text."""
        characters: Counter[str] = Counter()
        for paragraph in paragraphs:
            if paragraph.lang.lower() in _UNDETERMINED:
                judgeable = len(paragraph.text) >= MIN_JUDGED_CHARS
                paragraph.lang = self._identify(paragraph.text, DOUBT) if judgeable else ""
            if paragraph.lang:
                characters[self._code if self.is_wanted(paragraph.lang) else paragraph.lang] += len(
                    paragraph.text
                )
        if characters:
            text_language = max(characters, key=characters.__getitem__)
        else:
            text_language = (
                self._identify(" ".join(paragraph.text for paragraph in paragraphs), 0) or self._code
            )
        for paragraph in paragraphs:
            paragraph.lang = paragraph.lang or text_language
        return text_language

    def _identify(self, text: str, doubt: float) -> str:
        """The language's code; empty when it cannot be told."""
        words = set(text.lower().split(" "))
        own, foreign = len(words & self._own_words), len(words & self._foreign_words)
        if own >= max(MIN_OWN_WORDS, MIN_OWN_SHARE * min(len(words), 200), OWN_PER_FOREIGN_WORD * foreign):
            return self._code
        letters = _NOT_LETTERS.sub(" ", text).lower()[:JUDGED_PREFIX_CHARS]
        if len(letters) - letters.count(" ") < MIN_JUDGED_LETTERS:
            return ""
        ranking = py3langid.rank(letters)
        best, best_score = ranking[0]
        if best in self._labels:
            return self._code
        wanted_score = next(score for label, score in ranking if label in self._labels)
        return "" if best_score - wanted_score < doubt * len(letters) ** 0.5 else str(best)
