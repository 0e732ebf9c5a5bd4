"""`Settings` decide what a corpus holds, and come from `corpus.toml` and options. `Run` decides only how."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, get_args

import msgspec
from msgspec import Meta

from classla_web.errors import SettingsError
from classla_web.languages import Language, any_language, language_of

Format = Literal["sketch", "cwb", "jsonl", "conllu"]
Layer = Literal["syntax", "entities"]
FORMAT_NAMES: tuple[Format, ...] = get_args(Format)
NAME_PATTERN = re.compile("[a-z][a-z0-9_]{0,63}")  # of an attribute or a corpus; it suits both engines
READ_FIELDS = ("source_id", "title", "url", "domain", "date", "crawl_date", "text", "html")

# A description completes the message "... cannot be X. Give ...".
Count = Annotated[int, Meta(ge=0, description="a whole number, 0 or more")]
Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Switch = Annotated[bool, Meta(description="true or false")]
NameOrPath = Annotated[str, Meta(min_length=1, description="a name or a path")]
Identifier = Annotated[
    str,
    Meta(
        pattern=rf"^{NAME_PATTERN.pattern}\Z",
        description="up to 64 lower-case letters, digits and _, starting with a letter",
    ),
]
FieldMap = Annotated[tuple[tuple[str, str], ...], Meta(description='a table such as { text = "body" }')]


@dataclass(frozen=True)
class Settings:
    """A field here is a key of `corpus.toml` and a keyword of `build`, and is checked against its type."""

    lang: str
    name: Identifier
    to: Annotated[tuple[Format, ...], Meta(min_length=1)] = FORMAT_NAMES[:3]
    attributes: tuple[str, ...] = ()  # carried over from the crawl
    fields: FieldMap = ()  # our name for a field, and the crawl's
    layers: tuple[Layer, ...] = ()
    encoding: str = "utf-8"  # of text files; pages and files with a byte-order mark show their own
    models: NameOrPath = "compact"  # or "official", a pack or a folder; the next three overrule it for one stage
    annotator: Literal["compact", "classla", "stanza", "none"] | None = None
    genre_model: NameOrPath | None = None
    topic_model: NameOrPath | None = None
    annotator_type: Literal["standard", "nonstandard", "web", "spoken"] | None = None
    keep_boilerplate: Switch = False
    min_words: Count = 75
    min_paragraph_chars: Count = 70
    drop_duplicates: Switch = True
    duplicate_similarity: Share = 0.7  # shared word pairs, out of all that either text has
    drop_repeated_paragraphs: Switch = False
    # jusText's thresholds, as the MaCoCu crawler sets them for large crawls
    length_low: Count = 70
    length_high: Count = 140
    stopwords_low: Share = 0.2
    stopwords_high: Share = 0.3
    max_link_density: Share = 0.4
    # None leaves the choice to the classifier
    genre_mix_below: Share | None = None
    topic_mix_below: Share | None = None

    @property
    def language(self) -> Language:
        return language_of(self.lang, self.models)

    @property
    def mix_below(self) -> dict[str, float]:
        chosen = {"genre": self.genre_mix_below, "topic": self.topic_mix_below}
        return {attribute: threshold for attribute, threshold in chosen.items() if threshold is not None}

    @property
    def fields_to_read(self) -> dict[str, str]:
        """Beyond the usual fields under their usual names."""
        return {name: name for name in self.attributes if name not in READ_FIELDS} | dict(self.fields)


@dataclass(frozen=True)
class Run:
    """A field here is a keyword of `build`, `add` and the n-gram functions."""

    jobs: Annotated[int, Meta(ge=1, description="1 or more, or leave it out to use all cores")] | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    executor: Literal["local", "ray", "slurm"] = "local"
    executor_options: Annotated[dict[str, Any], Meta(description="a dict")] = field(default_factory=dict)
    # On one batch, after which a worker counts as hung.
    worker_timeout: Annotated[float, Meta(gt=0, description="a number of seconds")] = 1800
    overwrite: Switch = False
    progress: Switch = False


class ModelOptions(TypedDict, total=False):
    """The settings that choose models, as keyword arguments."""

    models: str | PathLike[str] | None
    annotator: str | None
    genre_model: str | PathLike[str] | None
    topic_model: str | PathLike[str] | None
    annotator_type: str | None
    layers: str | Sequence[str] | None


def _parts(kind: Any) -> list[Any]:
    """A type and all that it is made of."""
    return [kind, *(part for inner in get_args(kind) for part in _parts(inner))]


_KINDS: dict[str, Any] = {each.name: each.type for holder in (Settings, Run) for each in fields(holder)}
_RUN_KEYS = {each.name for each in fields(Run)}
# The words that a setting allows, if it is a choice.
CHOICES = {key: tuple(part for part in _parts(kind) if isinstance(part, str)) for key, kind in _KINDS.items()}
DEVICES = CHOICES["device"]


def check_jobs(jobs: int | None) -> None:
    _checked_value("jobs", jobs)


def take_run(options: Mapping[str, Any]) -> tuple[Run, dict[str, Any]]:
    """Separates the options that say how to run from the others."""
    given = {key: value for key, value in options.items() if key in _RUN_KEYS and value is not None}
    run = Run(**{key: _checked_value(key, value) for key, value in given.items()})
    if run.executor_options and run.executor == "local":
        raise SettingsError("Executor options are for Ray and Slurm. Add --executor, or drop them.")
    return run, {key: value for key, value in options.items() if key not in _RUN_KEYS}


def given_settings(config: Path | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options win over the file; one that is None counts as not given."""
    values = {}
    if config is not None:
        try:
            values = _checked(tomllib.loads(config.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise SettingsError(f"{config}: {error.strerror}. Check the path of the settings file.") from error
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"{config}: {error}. Write UTF-8 TOML, such as min_words = 50.") from error
        except SettingsError as error:
            raise SettingsError(f"{config}: {error}") from None
    return values | _checked({key: value for key, value in options.items() if value is not None})


def load_settings(config: Path | None, options: Mapping[str, Any]) -> Settings:
    return settings_of(given_settings(config, options))


def settings_of(given: Mapping[str, Any], has_tokens: bool = False) -> Settings:
    """With the defaults for all else. `has_tokens` says that all input is annotated already."""
    values = dict(given)
    if "lang" not in values:
        raise SettingsError("No language is given. Add --lang, or lang in the settings file.")
    if values.get("annotator") == "none" and not has_tokens and values.setdefault("to", ("jsonl",)) != ("jsonl",):
        raise SettingsError("Without an annotator a crawl gets no tokens, so only jsonl can be written. Drop --to.")
    if values.get("layers") and values.get("to") == ("jsonl",):
        raise SettingsError(
            "JSONL has no tokens to hold the layers. Add sketch, cwb or conllu to --to, or drop --layers."
        )
    settings = Settings(**{"name": f"web_{values['lang']}", **values})
    language_of(settings.lang, settings.models)  # refuses one that neither we nor the pack know
    for name, _ in settings.fields:
        if name not in (*READ_FIELDS, *settings.attributes):
            raise SettingsError(f"Nothing reads a field {name!r}. Map {', '.join(READ_FIELDS)} or an --attribute.")
    return settings


def _checked(values: Mapping[str, Any]) -> dict[str, Any]:
    known = [key for key in _KINDS if key not in _RUN_KEYS]
    checked = {}
    for spelling, value in values.items():
        key = spelling.lower().replace("-", "_")
        if key not in known:
            likely = get_close_matches(key, known, 1) or known
            raise SettingsError(f"Unknown setting {spelling!r}. Use {' or '.join(likely)}.")
        checked[key] = _checked_value(key, value)
    if "lang" in checked:
        checked["lang"] = any_language(checked["lang"]).code
    return checked


def _checked_value(key: str, given: Any) -> Any:
    kind, choices = _KINDS[key], CHOICES[key]
    parts = _parts(kind)
    value = _as_meant(given, parts, choices)
    try:
        # A setting may be a number or a truth value in quotes. In Python, overwrite="no" is a mistake.
        return msgspec.convert(value, kind, strict=key in _RUN_KEYS)
    except msgspec.ValidationError:
        described = [part.description for part in parts if isinstance(part, Meta) and part.description]
        listed = f"some of {', '.join(choices)}" if ... in parts else " or ".join(choices)
        wanted = described[0] if described else listed if choices else "text"
        raise SettingsError(f"{key} cannot be {given!r}. Give {wanted}.") from None


def _as_meant(given: Any, parts: list[Any], choices: tuple[str, ...]) -> Any:
    """Evens out how people write a value: its letter case, a list as one string, a path as an object."""
    if FieldMap in parts:
        if not isinstance(given, Mapping):
            return given
        return sorted((("source_id" if name == "id" else name, source) for name, source in given.items()), key=str)
    if ... in parts:  # a list of names
        listed = [given] if isinstance(given, str) else given
        if not isinstance(listed, list | tuple) or not all(isinstance(name, str) for name in listed):
            return given
        names = dict.fromkeys(re.findall(r"[^\s,;]+", " ".join(listed).lower()))
        return list(dict.fromkeys([*(name for name in choices if name in names), *names]))
    if isinstance(given, str) and (choices or bool in parts):
        return given.lower()
    if isinstance(given, PathLike):
        return os.fspath(given)
    return given.item() if isinstance(given, Number) and hasattr(given, "item") else given  # numpy's numbers
