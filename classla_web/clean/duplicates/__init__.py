"""Duplicate texts and repeated paragraphs. Workers take fingerprints; one process compares them, in order."""

from classla_web.clean.duplicates.fingerprints import fingerprints
from classla_web.clean.duplicates.seen import SeenParagraphs, SeenTexts

__all__ = ["SeenParagraphs", "SeenTexts", "fingerprints"]
