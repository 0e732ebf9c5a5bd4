"""Checks the chosen models and passes them to the workers. Each is loaded once per process.

Each loader imports its own library, so that a command pays only for the models that it runs.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from classla_web.annotate import Annotator, Tokeniser
from classla_web.classify import GENERATED, Classifier
from classla_web.classify.combined import CombinedClassifier
from classla_web.document import FORM, MULTIWORD, Annotation, Document, Tokens, joined, numbered
from classla_web.errors import SettingsError
from classla_web.formats.schema import Schema, Span
from classla_web.nlp.choice import AnnotatorChoice, Choice, choose, unlearnt_language
from classla_web.nlp.choice import Stage as Stage
from classla_web.nlp.preparing import checked, prepare
from classla_web.packs import bundled_packs
from classla_web.run.executor import worker_count
from classla_web.settings import DEVICES, Settings
from classla_web.store.installed import Model
from classla_web.store.lock import Pin
from classla_web.text.alphabets import to_latin

if TYPE_CHECKING:
    from classla_web.classify.transformer import TransformerClassifier
    from classla_web.nlp.devices import Networks, Servers
    from classla_web.store.prepared import Prepared

log = logging.getLogger(__name__)

_KEPT_LOADED = 8  # enough for the compact models of all languages
# In MB, what a worker needs beside the prepared models, which all workers share.
_WORKER_MB, _TORCH_MB, _TOKENISER_MB = 450, 250, 350
_RUNNING_MB = {"pos": 350, "depparse": 350, "ner": 50, "classifier": 200, "stanza": 1000}


@dataclass(frozen=True)
class Models:
    """A small handle that travels to the workers with each task."""

    settings: Settings
    pins: dict[str, Pin]  # for the manifest
    choice: Choice
    location: "Servers | str"  # of the networks: servers, cpu, or on a cluster the device that the user asked for
    is_local: bool = True

    @property
    def are_compact(self) -> bool:
        return not self.choice.models

    def tokeniser(self) -> Tokeniser:
        return load_tokeniser(self.choice.annotator)

    def annotator(self) -> Annotator:
        return _annotator(self.choice.annotator, self.location if self.choice.annotator.models else "cpu")

    @property
    def has_tagger(self) -> bool:
        return self.choice.annotator.kind not in ("unicode", "none")

    def tokenised(self, paragraphs: Iterable[str]) -> Annotation:
        """For `tagged`, which gives it its analyses."""
        tokens = self.tokeniser().tokenise(paragraphs)
        if self.has_tagger:
            return Annotation(tokens, [], np.zeros(len(tokens.forms), np.intp))
        return Annotation.untagged(tokens)

    def tagged(self, given: Annotation) -> Annotation:
        """Keeps what the models do not replace: without a tagger, everything."""
        return self.annotator().annotate(given.tokens).with_layers_of(given) if self.has_tagger else given

    def by_variety(
        self, documents: list[Document], annotate: Callable[["Models", list[Document]], Annotation]
    ) -> Annotation:
        """In a mixed crawl, a text is annotated as it would be in a build of its own variety."""
        annotator = self.choice.annotator
        packs = {pack.language.code: pack for pack in annotator.varieties}
        codes = [str(document.attributes.get("variety")) for document in documents] if packs else []
        if packs.keys().isdisjoint(codes):
            return annotate(self, documents)
        distinct, groups = numbered([code if code in packs else "" for code in codes])
        parts = []
        for group, code in enumerate(distinct):
            own = replace(annotator, pack=packs[code], language=packs[code].language) if code else annotator
            models = replace(self, choice=replace(self.choice, annotator=own))
            parts.append(annotate(models, list(compress(documents, groups == group))))
        grouped = groups.repeat([len(document.paragraphs) for document in documents]).argsort(kind="stable")
        return joined(parts).of_paragraphs(grouped.argsort())

    def fitted(self, schema: Schema) -> Schema:
        """The schema of a new corpus, without the columns that the annotator leaves empty, and with its spans."""
        annotator = self.choice.annotator
        pack, empty = annotator.pack, set[str]()
        if annotator.kind == "unicode":
            empty = {"lempos", "xpos", "upos", "feats"}
        elif pack and not pack.lemmas:
            empty = {"lempos", "head_lemma"}
        spans = schema.spans + (Span(MULTIWORD, (FORM,)),) * bool(pack and pack.has_multiword_tokens)
        return replace(schema, columns=tuple(each for each in schema.columns if each.source not in empty), spans=spans)

    def tools(self, has_tokens: bool) -> list[str]:
        """The libraries that run, for the manifest and the report to cite."""
        annotator = self.choice.annotator
        tools = {"compact": ["onnxruntime"], "classla": ["torch"], "stanza": ["stanza", "torch"]}.get(
            annotator.kind, []
        )
        if annotator.kind == "unicode" and not has_tokens:
            tools.append("icu4py")
        elif annotator.kind == "classla" or (annotator.pack and not annotator.pack.tokeniser):
            tools += [] if has_tokens else [annotator.language.tokeniser_library(annotator.type)]
        return tools + ["tokenizers", "torch", "transformers"] * bool(self.choice.transformers)

    def classifier(self) -> Classifier:
        parts = {attribute: _compact_classifier() for attribute in self.choice.compact_attributes}
        if parts:  # the score comes at no cost with either compact label
            parts[GENERATED] = _compact_classifier()
        for attribute, model in self.choice.transformers:
            parts[attribute] = _transformer(attribute, model, self.settings.mix_below.get(attribute), self.location)
        return CombinedClassifier(dict(sorted(parts.items())))

    def jobs(self, asked: int | None) -> int | None:
        """What was asked for; or else fewer workers than cores, if the free memory holds no more."""
        if asked is not None or self.are_compact or not self.is_local:
            return asked
        from classla_web.nlp.devices import free_memory

        each, shared = _WORKER_MB + _TOKENISER_MB * len(self.choice.transformers), 0
        if self.location == "cpu" or self.choice.annotator.kind == "stanza":
            each += _TORCH_MB
        for model in self.choice.models if self.location == "cpu" else ():
            folder = model.path if model.kind == "stanza" else model.prepared
            size = sum(path.stat().st_size for path in folder.rglob("*")) >> 20
            each += _RUNNING_MB.get(model.kind, 0) + (size if model.kind == "stanza" else 0)
            shared += 0 if model.kind == "stanza" else size
        cores, room = worker_count(None), max(((free_memory() >> 20) - shared) // each, 1)
        if room < cores:
            log.warning(
                "The free memory holds %d workers of about %d MB, not %d. --jobs overrules this.", room, each, cores
            )
        return min(cores, room)


@contextmanager
def open_models(
    settings: Settings, stages: Collection[Stage], device: str, executor: str = "local"
) -> Iterator[Models]:
    """Fails before any work if a model of these stages is missing."""
    choice, pins = checked_choice(settings, stages, device)
    _tell_what_is_lacking(settings, choice)
    # A cluster's workers are on other machines, out of the reach of a server here.
    is_local = executor == "local"
    location: Servers | str = "cpu" if is_local else device
    with ExitStack() as stack:
        if is_local and choice.models:
            from classla_web.nlp.devices import served_devices, start_servers

            if devices := served_devices(device):
                location = stack.enter_context(start_servers(partial(_all_networks, choice), devices))
        yield Models(settings, pins, choice, location, is_local)


def _tell_what_is_lacking(settings: Settings, choice: Choice) -> None:
    if choice.annotator.kind == "unicode":
        log.warning(
            "No pack for %s is bundled, so its words get no tags or lemmas. For those, train one with "
            "`classla-web train` and name it with --models, or add --annotator stanza.",
            settings.language.name,
        )
    if choice.unlabelled:
        log.warning("%s", unlearnt_language(settings, choice.unlabelled))


def checked_choice(settings: Settings, stages: Collection[Stage], device: str) -> tuple[Choice, dict[str, Pin]]:
    if device not in DEVICES:
        raise SettingsError(f"device cannot be {device!r}. Give {' or '.join(DEVICES)}.")
    choice = choose(settings, stages)
    if device == "cuda" and not choice.models:
        raise SettingsError("The compact models run on the CPU alone. Drop --device cuda, or add --models official.")
    for model in choice.models:
        # To name a model on the hub is to ask for it. The official ones wait for `models fetch`.
        if model.name.startswith("hub/") and not model.path.exists():
            from classla_web.store.fetch import fetch

            fetch(model, progress=True)
    choice, pins = checked(choice, settings)
    prepare(choice.models)
    return choice, choice.compact_pins | pins


@lru_cache(_KEPT_LOADED)
def load_tokeniser(choice: AnnotatorChoice) -> Tokeniser:
    if choice.kind == "stanza":
        from classla_web.annotate.official.stanza import StanzaTokeniser

        return StanzaTokeniser(choice.stanza_folder, choice.language.code)
    if choice.kind == "unicode":
        from classla_web.annotate.tokenisers.unicode import UnicodeTokeniser

        return UnicodeTokeniser(choice.language.code)
    from classla_web.annotate.tokenisers import compact_tokeniser, standard_tokeniser

    return compact_tokeniser(choice.pack) if choice.pack else standard_tokeniser(choice.language, choice.type)


def annotator_networks(choice: AnnotatorChoice, device: str) -> "Networks":
    from classla_web.store.running import usable_device

    if choice.kind == "stanza":
        from classla_web.annotate.official.stanza import StanzaAnnotator

        return {"stanza": StanzaAnnotator(choice.stanza_folder, choice.language.code, usable_device(device)).annotate}
    from classla_web.annotate.official.networks import load_networks

    return load_networks({model.kind: _prepared(model) for model in choice.models}, usable_device(device))


def official_annotator(choice: AnnotatorChoice, networks: "Networks") -> Annotator:
    if choice.kind == "stanza":
        return _Delegating(networks["stanza"])
    from classla_web.annotate.official.classla import ClasslaAnnotator
    from classla_web.annotate.official.pretagging import pretagger

    models = {model.kind: _prepared(model) for model in choice.models}
    return ClasslaAnnotator(models, networks, pretagger(choice.language, choice.type), official_spelling(choice))


def official_spelling(choice: AnnotatorChoice) -> Callable[[str], str]:
    """CLASSLA-Stanza has learnt Serbian from text in Latin script alone."""
    return to_latin if choice.kind == "classla" and bundled_packs()[choice.language.classla].spelling.in_latin else str


class _Delegating(NamedTuple):
    annotate: Callable[[Tokens], Annotation]


def classifier_network(model: Model, device: str) -> Callable[..., Any]:
    from classla_web.classify.transformer_network import TransformerNetwork
    from classla_web.store.running import usable_device

    return TransformerNetwork(model.path, _prepared(model), usable_device(device)).probabilities


def official_classifier(
    attribute: str, model: Model, network: Callable[..., Any], mix_below: float | None = None
) -> "TransformerClassifier":
    from classla_web.classify.transformer import TransformerClassifier

    return TransformerClassifier(attribute, model.path, _prepared(model), network, mix_below)


def _prepared(model: Model) -> "Prepared":
    from classla_web.store.prepared import Prepared

    prepare([model])  # a cluster's node may have a cache of its own
    return Prepared(model.prepared)


def _all_networks(choice: Choice, device: str) -> "Networks":
    classifiers = {attribute: classifier_network(model, device) for attribute, model in choice.transformers}
    return {**classifiers, **(annotator_networks(choice.annotator, device) if choice.annotator.models else {})}


@lru_cache(_KEPT_LOADED)
def _annotator(choice: AnnotatorChoice, location: "Servers | str") -> Annotator:
    if choice.kind == "unicode":
        return _Delegating(Annotation.untagged)
    if choice.pack:
        from classla_web.annotate.compact.annotator import CompactAnnotator

        return CompactAnnotator(choice.pack, choice.layers)
    from classla_web.nlp.devices import granted_device

    if isinstance(location, str):
        return official_annotator(choice, annotator_networks(choice, granted_device(location)))
    return official_annotator(choice, {model.kind: partial(location.call, model.kind) for model in choice.models})


@lru_cache(1)
def _compact_classifier() -> Classifier:
    from classla_web.classify.compact.classifier import CompactClassifier

    return CompactClassifier()


@lru_cache(2)  # genre and topic
def _transformer(attribute: str, model: Model, mix_below: float | None, location: "Servers | str") -> Classifier:
    from classla_web.nlp.devices import granted_device

    network = (
        classifier_network(model, granted_device(location))
        if isinstance(location, str)
        else partial(location.call, attribute)
    )
    return official_classifier(attribute, model, network, mix_below)
