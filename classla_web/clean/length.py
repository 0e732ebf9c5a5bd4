"""CLASSLA-web's length filter."""

from classla_web.document import Document, Rejection
from classla_web.settings import Settings

TOO_SHORT, SHORT_PARAGRAPHS = LENGTH_REASONS = "too_short", "short_paragraphs"


def length_fault(document: Document, settings: Settings) -> Rejection | None:
    words = sum(paragraph.text.count(" ") + 1 for paragraph in document.paragraphs)
    if words < settings.min_words or not words:
        return Rejection(TOO_SHORT, f"{words} words, under min_words = {max(settings.min_words, 1)}")
    longest = max(len(paragraph.text) for paragraph in document.paragraphs)
    if longest < settings.min_paragraph_chars:
        limit = f"min_paragraph_chars = {settings.min_paragraph_chars}"
        return Rejection(SHORT_PARAGRAPHS, f"its longest paragraph has {longest} characters, under {limit}")
    return None
