"""Chooses the models that the settings ask for. Each is loaded once per process."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal

from classla_web.annotate import Annotator, Tokeniser
from classla_web.classify import Classifier
from classla_web.errors import SettingsError
from classla_web.languages import Language
from classla_web.models.lock import pinned_models
from classla_web.settings import Settings

Stage = Literal["annotate", "classify"]


@dataclass(frozen=True)
class Models:
    """A small handle that travels to the workers with each task."""

    settings: Settings
    pins: dict[str, dict[str, str]]  # for the manifest

    def tokeniser(self) -> Tokeniser:
        return _tokeniser(self.settings.language)

    def annotator(self) -> Annotator:
        return _annotator(self.settings.language)

    def classifier(self) -> Classifier:
        return _classifier()


@contextmanager
def open_models(settings: Settings, stages: Collection[Stage], device: str) -> Iterator[Models]:
    """Fails before any work if a model of these stages is missing."""
    files = ["classifier.npz"] if "classify" in stages else []
    if "annotate" in stages:
        if not settings.language.tagger:
            raise SettingsError(f"There is no compact tagger for {settings.language.name}.")
        files += settings.language.tagger_files
    yield Models(settings, {name: pinned_models()[name] for name in files})


# Each loader imports its own library, so that a command pays only for the models that it runs.


@cache
def _tokeniser(language: Language) -> Tokeniser:
    from classla_web.annotate.tokenisers import standard_tokeniser

    return standard_tokeniser(language)


@cache
def _annotator(language: Language) -> Annotator:
    from classla_web.annotate.compact import bundled_annotator

    return bundled_annotator(language)


@cache
def _classifier() -> Classifier:
    from classla_web.classify.compact import CompactClassifier

    return CompactClassifier()
