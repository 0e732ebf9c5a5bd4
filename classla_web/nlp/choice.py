"""Which models the settings ask for, and where each is on disk."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from classla_web.classify.languages import LEARNT_LANGUAGES
from classla_web.document import ENTITIES, SYNTAX
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.languages import LANGUAGES, Language
from classla_web.packs import DESCRIPTION, MODEL_SETS, Pack, bundled_packs, is_pack, read_pack
from classla_web.settings import Settings
from classla_web.store.installed import Model, store_folder
from classla_web.store.lock import Pin, official_pins, pinned_models

Stage = Literal["annotate", "classify"]
STAGES: tuple[Stage, ...] = ("annotate", "classify")

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class AnnotatorChoice:
    kind: str  # compact, classla, stanza, none, or unicode for tokens without tags
    language: Language
    type: str = ""  # CLASSLA-Stanza's
    models: tuple[Model, ...] = ()
    layers: tuple[str, ...] = ()
    pack: Pack | None = None  # of the compact annotator
    varieties: tuple[Pack, ...] = ()  # in a mixed crawl, those that are annotated otherwise than the rest

    @property
    def stanza_folder(self) -> Path:
        """The one that holds resources.json."""
        model = self.models[0]
        return model.path.parent if model.is_own else model.path


@dataclass(frozen=True)
class Choice:
    annotator: AnnotatorChoice
    compact_attributes: tuple[str, ...]  # of genre and topic, those that the compact classifier gives
    transformers: tuple[tuple[str, Model], ...]  # the others, each with its model
    unlabelled: tuple[str, ...] = ()  # those whose classifier has not learnt the language

    @property
    def models(self) -> list[Model]:
        return [*self.annotator.models, *(model for _, model in self.transformers)]

    @property
    def compact_pins(self) -> dict[str, Pin]:
        pins = {"classifier.npz": pinned_models()["classifier.npz"]} if self.compact_attributes else {}
        if pack := self.annotator.pack:
            for each in (pack, *self.annotator.varieties):
                pins |= {name: each.pins.get(name, {}) for name in each.files(bool(self.annotator.layers))}
            pins |= {} if pack.is_bundled else {DESCRIPTION: pack.pin()}
        return pins


def choose(settings: Settings, stages: Collection[Stage]) -> Choice:
    language, is_trained = settings.language, is_pack(settings.models)
    is_compact = is_trained or settings.models == "compact"
    own = None if is_compact or settings.models == "official" else Path(settings.models).expanduser().absolute()
    if own and not own.is_dir():
        raise SettingsError(f"models cannot be {settings.models!r}. Give compact, official or a folder.")
    annotator = _annotator(settings, is_compact, own) if "annotate" in stages else AnnotatorChoice("none", language)
    wanted = {"genre": settings.genre_model, "topic": settings.topic_model} if "classify" in stages else {}
    compact, transformers, unlabelled = [], [], []
    for attribute, given in wanted.items():
        name = given or ("compact" if is_compact else settings.models)
        if name in MODEL_SETS and language.code not in LEARNT_LANGUAGES[name]:
            if given:
                raise SettingsError(unlearnt_language(settings, [attribute]))
            unlabelled.append(attribute)
        elif name == "compact":
            compact.append(attribute)
        elif name != "none":
            transformers.append((attribute, _named_classifier(attribute, given) if given else _located(attribute, own)))
    return Choice(annotator, tuple(compact), tuple(transformers), tuple(unlabelled))


def unlearnt_language(settings: Settings, attributes: Sequence[str]) -> str:
    language = settings.language
    other = "official" if language.code in LEARNT_LANGUAGES["official"] else "FOLDER"
    remedy = " ".join(f"--{attribute}-model {other}" for attribute in attributes)
    return (
        f"The classifier has not learnt {language.name}, so it gives no {' or '.join(attributes)}. "
        f"For labels, name a model that has, as in {remedy}."
    )


def _located(name: str, own: Path | None) -> Model:
    return Model(name, (own or store_folder()) / name, own is not None)


def _annotator(settings: Settings, is_compact: bool, own: Path | None) -> AnnotatorChoice:
    language = settings.language
    kind = settings.annotator or ("compact" if is_compact else "classla" if language.classla else "stanza")
    if settings.annotator_type and kind != "classla":
        raise SettingsError("Only CLASSLA-Stanza has types. Drop --annotator-type, or add --annotator classla.")
    if kind == "compact":
        return _compact(settings)
    if kind == "classla" and not language.classla:
        raise SettingsError(f"CLASSLA-Stanza has no tagger for {language.name}. Use --annotator stanza.")
    if kind == "classla":
        return _classla(language, settings.annotator_type, settings.layers, own)
    if kind == "stanza" and settings.layers:
        remedy = "Add --annotator compact or classla, or drop" if language.code in LANGUAGES else "Drop"
        raise SettingsError(f"Only the compact models and CLASSLA-Stanza give layers. {remedy} --layers.")
    if kind == "stanza" and own:
        folder = own / "stanza" if (own / "stanza").is_dir() else own
        parts = (language.code, "resources.json")
        return AnnotatorChoice(kind, language, "", tuple(Model(f"stanza/{p}", folder / p, True) for p in parts))
    if kind == "stanza":
        return AnnotatorChoice(kind, language, "", (_located(f"stanza/{language.code}", None),))
    return AnnotatorChoice(kind, language, layers=settings.layers)


def _compact(settings: Settings) -> AnnotatorChoice:
    language = settings.language
    pack = read_pack(settings.models, language.code) if is_pack(settings.models) else bundled_packs().get(language.code)
    if pack is None and (settings.annotator or settings.layers):
        raise SettingsError(
            f"No pack for {language.name} is bundled. Train one with `classla-web train` and name it with --models, "
            f"or drop {'--layers' if settings.layers else '--annotator'} for word forms without tags."
        )
    if pack is None:
        return AnnotatorChoice("unicode", language)
    if lacking := " or ".join(layer for layer in settings.layers if layer not in pack.layers):
        raise SettingsError(
            f"The pack {pack.folder} has learnt no {lacking}. Train it on data with that, or drop it from --layers."
        )
    is_mixed = language.code == language.macrolanguage
    varieties = [read_pack(pack.folder, code) for code in pack.varieties if is_mixed]
    differing = tuple(each for each in varieties if (each.files(), each.variety) != (pack.files(), pack.variety))
    return AnnotatorChoice("compact", language, layers=settings.layers, pack=pack, varieties=differing)


def _classla(language: Language, wanted: str | None, layers: tuple[str, ...], own: Path | None) -> AnnotatorChoice:
    # The web type is the standard tokeniser with the non-standard models. CLASSLA-web prefers it.
    packages = {"web": "nonstandard", "standard": "standard", "nonstandard": "nonstandard", "spoken": "spoken"}
    pins = official_pins()
    types = [name for name, package in packages.items() if f"{language.classla}/pos/{package}.pt" in pins]
    chosen = wanted or types[0]
    if chosen not in types:
        raise SettingsError(f"CLASSLA-Stanza has no {chosen} type for {language.name}. Use {' or '.join(types)}.")
    package = packages[chosen]
    files = ["pretrain/standard", f"pos/{package}", f"lemma/{package}"]
    # As in classla's list of resources, there is no non-standard parser and no spoken entity recogniser.
    by_layer = {
        SYNTAX: f"depparse/{'spoken' if package == 'spoken' else 'standard'}",
        ENTITIES: f"ner/{'standard' if package == 'standard' else 'nonstandard'}",
    }
    for layer in layers:
        if f"{language.classla}/{by_layer[layer]}.pt" not in pins:
            raise SettingsError(
                f"CLASSLA-Stanza has no {layer} model for {language.name}. "
                f"Use the compact model with --annotator compact, or drop {layer} from --layers."
            )
        files.append(by_layer[layer])
    models = tuple(_located(f"{language.classla}/{file}.pt", own) for file in files)
    return AnnotatorChoice("classla", language, chosen, models, layers)


def _named_classifier(attribute: str, name: str) -> Model:
    if name == "official":
        return _located(attribute, None)
    folder = Path(name).expanduser().absolute()
    if folder.is_dir():
        return Model(attribute, folder, is_own=True)
    if _HUB_NAME.fullmatch(name):
        return _located(f"hub/{name}", None)
    raise ClasslaWebError(
        f"There is no folder {name} with a {attribute} model. "
        "Give compact, official, none, a folder, or a hub name such as owner/model."
    )
