"""Checks the chosen models and hands them to the workers. Each is loaded once per process."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from classla_web.annotate import Annotator, Tokeniser
from classla_web.classify import GENERATED, Classifier
from classla_web.classify.combined import CombinedClassifier
from classla_web.document import Annotation, Tokens
from classla_web.errors import SettingsError
from classla_web.models.choice import AnnotatorChoice, Choice, Model, choose
from classla_web.models.choice import Stage as Stage
from classla_web.models.devices import Servers, granted_device, served_devices, start_servers
from classla_web.models.loading import load_annotator, load_network, load_services, load_tokeniser
from classla_web.models.lock import Pin, pinned_models
from classla_web.models.store import checked_pins
from classla_web.settings import DEVICES, Settings

_KEPT_LOADED = 8  # enough for the compact models of all languages


@dataclass(frozen=True)
class Models:
    """A small handle that travels to the workers with each task."""

    settings: Settings
    pins: dict[str, Pin]  # for the manifest
    choice: Choice
    servers: Servers | None
    device: str  # what a worker without servers is to use: cpu, or on a cluster what the user asked for

    @property
    def are_compact(self) -> bool:
        return not self.choice.models

    def tokeniser(self) -> Tokeniser:
        return _tokeniser(self.choice.annotator, self._version(self.choice.annotator.models))

    def annotator(self) -> Annotator:
        choice = self.choice.annotator
        if self.servers and choice.models:
            return _ServedAnnotator(partial(self.servers.call, "annotate"))
        return _annotator(choice, self.device if choice.models else "cpu", self._version(choice.models))

    def classifier(self) -> Classifier:
        parts = {attribute: _compact_classifier() for attribute in self.choice.compact_attributes}
        if parts:  # the score comes at no cost with either compact label
            parts[GENERATED] = _compact_classifier()
        for attribute, model in self.choice.transformers:
            threshold = self.settings.mix_below.get(attribute)
            place = self.servers or self.device
            parts[attribute] = _transformer(attribute, model, threshold, place, self._version([model]))
        return CombinedClassifier(dict(sorted(parts.items())))

    def _version(self, models: Collection[Model]) -> str:
        """Changes with the files, so that a long-lived process does not keep weights that were replaced."""
        return repr([self.pins[model.name] for model in models])


class _ServedAnnotator(NamedTuple):
    annotate: Callable[[Tokens], Annotation]


@contextmanager
def open_models(
    settings: Settings, stages: Collection[Stage], device: str, executor: str = "local"
) -> Iterator[Models]:
    """Fails before any work if a model of these stages is missing."""
    choice, pins = checked_choice(settings, stages, device)
    with ExitStack() as stack:
        servers = None
        # A cluster's workers are on other machines, out of the reach of a server here.
        is_local = executor == "local"
        if is_local and choice.models and (devices := served_devices(device)):
            servers = stack.enter_context(start_servers(partial(load_services, choice), devices))
        yield Models(settings, pins, choice, servers, "cpu" if is_local else device)


def checked_choice(settings: Settings, stages: Collection[Stage], device: str) -> tuple[Choice, dict[str, Pin]]:
    if device not in DEVICES:
        raise SettingsError(f"device cannot be {device!r}. Give {' or '.join(DEVICES)}.")
    choice = choose(settings, stages)
    for model in choice.models:
        # To name a model on the hub is to ask for it. The official ones wait for `models fetch`.
        if model.name.startswith("hub/") and not model.path.exists():
            from classla_web.models.fetch import fetch

            fetch(model, progress=True)
    bundled = {name: pinned_models()[name] for name in choice.bundled_files}
    return choice, bundled | checked_pins(choice, settings)


@lru_cache(_KEPT_LOADED)
def _tokeniser(choice: AnnotatorChoice, version: str) -> Tokeniser:
    return load_tokeniser(choice)


@lru_cache(_KEPT_LOADED)
def _annotator(choice: AnnotatorChoice, device: str, version: str) -> Annotator:
    return load_annotator(choice, granted_device(device))


@lru_cache(1)
def _compact_classifier() -> Classifier:
    from classla_web.classify.compact.classifier import CompactClassifier

    return CompactClassifier()


@lru_cache(2)  # genre and topic
def _transformer(
    attribute: str, model: Model, mix_below: float | None, place: Servers | str, version: str
) -> Classifier:
    from classla_web.classify.transformer import TransformerClassifier

    network = (
        load_network(model.path, granted_device(place)) if isinstance(place, str) else partial(place.call, attribute)
    )
    return TransformerClassifier(attribute, model.path, network, mix_below)
