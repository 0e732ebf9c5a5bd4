"""CLASSLA-web's length filter."""

from classla_web.document import Document, Rejection
from classla_web.settings import Settings


def length_fault(document: Document, settings: Settings) -> Rejection | None:
    words = sum(paragraph.text.count(" ") + 1 for paragraph in document.paragraphs)
    if words < settings.min_words:
        return Rejection("too_short", f"{words} words, under min_words = {settings.min_words}")
    longest = max(len(paragraph.text) for paragraph in document.paragraphs)
    if longest < settings.min_paragraph_chars:
        limit = f"min_paragraph_chars = {settings.min_paragraph_chars}"
        return Rejection("short_paragraphs", f"its longest paragraph has {longest} characters, under {limit}")
    return None
