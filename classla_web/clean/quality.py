"""jusText's context-free class for each paragraph: good, neargood, short or bad."""

from collections.abc import Iterable

from justext.core import classify_paragraphs
from justext.paragraph import Paragraph as JustextParagraph

from classla_web.document import Paragraph
from classla_web.languages import stopwords_of
from classla_web.settings import Settings


class _PlainParagraph(JustextParagraph):  # type: ignore[misc]
    """A paragraph that has no HTML around it and is normalised already, so that jusText need not do it again."""

    dom_path = text = ""
    is_heading = False

    def __init__(self, paragraph: Paragraph, stopwords: frozenset[str], shortest_judged: int) -> None:
        self._stopwords, self._shortest_judged = stopwords, shortest_judged
        self.text, self.chars_count_in_links = paragraph.text, paragraph.link_chars

    def stopwords_density(self, stoplist: frozenset[str]) -> float:
        if len(self.text) < self._shortest_judged:  # jusText asks, but does not use the answer
            return 0.0
        words = self.text.lower().split(" ")
        return sum(map(self._stopwords.__contains__, words)) / len(words)


class QualityLabeller:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stopwords = frozenset(word.strip().lower() for word in stopwords_of(settings.language))

    def label(self, paragraphs: Iterable[Paragraph]) -> None:
        unlabelled = [paragraph for paragraph in paragraphs if not paragraph.quality]
        classified = [_PlainParagraph(each, self._stopwords, self._settings.length_low) for each in unlabelled]
        classify_paragraphs(
            classified,
            (),  # the paragraphs have the stoplist, which jusText would prepare anew on each call
            length_low=self._settings.length_low,
            length_high=self._settings.length_high,
            max_link_density=self._settings.max_link_density,
            stopwords_low=self._settings.stopwords_low,
            stopwords_high=self._settings.stopwords_high,
        )
        for paragraph, result in zip(unlabelled, classified, strict=True):
            paragraph.quality = result.cf_class
