"""Compares each shard's texts with all before them. This is the one step that cannot run in parallel."""

from pathlib import Path

from classla_web.build.stages import text_id
from classla_web.clean.duplicates import SeenParagraphs, SeenTexts
from classla_web.document import Rejection
from classla_web.run.job import Fingerprints, Verdict
from classla_web.settings import Settings


class DuplicateScreen:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings = settings
        self._texts = SeenTexts(scratch / "seen-texts", settings.duplicate_similarity)
        self._paragraphs = SeenParagraphs(scratch / "seen-paragraphs")

    def __call__(self, fingerprints: Fingerprints) -> dict[int, Verdict]:
        verdicts = {}
        if self._settings.drop_duplicates:
            for number, (original, similarity) in self._texts.duplicates(fingerprints).items():
                original_id = text_id(self._settings, original)
                detail = f"about {similarity:.0%} of its word pairs are those of {original_id}"
                verdicts[number] = Verdict(Rejection("duplicate", detail, original_id))
        if self._settings.drop_repeated_paragraphs:
            for number, places in self._paragraphs.repeated(fingerprints, list(verdicts)).items():
                verdicts[number] = Verdict(repeated_paragraphs=places)
        return verdicts
