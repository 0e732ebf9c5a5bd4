"""`Settings` decide what a corpus holds, and come from `corpus.toml` and options. `Run` decides only how."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from classla_web.errors import SettingsError
from classla_web.languages import Language, find_language

FORMAT_NAMES = ("sketch", "cwb", "jsonl", "conllu")
DEVICES = ("auto", "cpu", "cuda")
CHOICES = {
    "annotator": ("compact", "classla", "stanza", "none"),
    "annotator_type": ("standard", "nonstandard", "web", "spoken"),
    "device": DEVICES,
    "executor": ("local", "ray", "slurm"),
}
NAME_PATTERN = re.compile("[a-z][a-z0-9_]{0,63}")  # of an attribute or a corpus; it suits both engines
READ_FIELDS = ("source_id", "title", "url", "domain", "date", "text", "html")


@dataclass(frozen=True)
class Settings:
    lang: str
    name: str
    to: tuple[str, ...] = ("sketch", "cwb", "jsonl")
    attributes: tuple[str, ...] = ()  # carried over from the crawl
    fields: tuple[tuple[str, str], ...] = ()  # our name for a field, and the crawl's
    models: str = "compact"  # or "official", or a folder; the next three overrule it for one stage
    annotator: str | None = None
    genre_model: str | None = None
    topic_model: str | None = None
    annotator_type: str | None = None
    min_words: int = 75
    min_paragraph_chars: int = 70
    drop_duplicates: bool = True
    duplicate_similarity: float = 0.7  # shared word pairs, out of all that either text has
    drop_repeated_paragraphs: bool = False
    # jusText's thresholds, as the MaCoCu crawler sets them for large crawls
    length_low: int = 70
    length_high: int = 140
    stopwords_low: float = 0.2
    stopwords_high: float = 0.3
    max_link_density: float = 0.4
    # None leaves the choice to the classifier
    genre_mix_below: float | None = None
    topic_mix_below: float | None = None

    @property
    def language(self) -> Language:
        return find_language(self.lang)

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
    jobs: int | None = None
    device: str = "auto"
    executor: str = "local"
    executor_options: Mapping[str, Any] = field(default_factory=dict)
    worker_timeout: float = 1800  # seconds on one batch, after which a worker counts as hung
    overwrite: bool = False
    progress: bool = False


class RunOptions(TypedDict, total=False):
    """The fields of `Run`, as keyword arguments."""

    jobs: int | None
    device: str
    executor: str
    executor_options: Mapping[str, Any]
    worker_timeout: float
    overwrite: bool
    progress: bool


class ModelOptions(TypedDict, total=False):
    """The settings that choose models, as keyword arguments."""

    models: str | PathLike[str] | None
    annotator: str | None
    genre_model: str | PathLike[str] | None
    topic_model: str | PathLike[str] | None
    annotator_type: str | None


class BuildOptions(RunOptions, ModelOptions, total=False):
    lang: str
    name: str
    to: str | Sequence[str]
    attributes: str | Sequence[str]
    fields: Mapping[str, str]
    min_words: int
    min_paragraph_chars: int
    drop_duplicates: bool
    duplicate_similarity: float
    drop_repeated_paragraphs: bool
    length_low: int
    length_high: int
    stopwords_low: float
    stopwords_high: float
    max_link_density: float
    genre_mix_below: float
    topic_mix_below: float


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise SettingsError(f"jobs cannot be {jobs}. Give 1 or more, or leave it out to use all cores.")


def take_run(options: Mapping[str, Any]) -> tuple[Run, dict[str, Any]]:
    """Parts the options that say how to run from the others."""
    names = {each.name for each in fields(Run)}
    run = Run(**{key: value for key, value in options.items() if key in names and value is not None})
    for key in ("device", "executor"):
        if getattr(run, key) not in CHOICES[key]:
            raise SettingsError(f"{key} cannot be {getattr(run, key)!r}. Give {' or '.join(CHOICES[key])}.")
    check_jobs(run.jobs)
    if run.executor_options and run.executor == "local":
        raise SettingsError("Executor options are for Ray and Slurm. Add --executor, or drop them.")
    return run, {key: value for key, value in options.items() if key not in names}


def load_settings(config: Path | None, options: Mapping[str, Any]) -> Settings:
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
    values |= _checked({key: value for key, value in options.items() if value is not None})
    if "lang" not in values:
        raise SettingsError("No language is given. Add --lang, or lang in the settings file.")
    if values.get("annotator") == "none" and values.setdefault("to", ("jsonl",)) != ("jsonl",):
        raise SettingsError("Without an annotator there are no tokens, so only jsonl can be written. Drop --to.")
    settings = Settings(**{"name": f"web_{values['lang']}", **values})
    for name, _ in settings.fields:
        if name not in (*READ_FIELDS, *settings.attributes):
            raise SettingsError(f"Nothing reads a field {name!r}. Map {', '.join(READ_FIELDS)} or an --attribute.")
    return settings


def _checked(values: Mapping[str, Any]) -> dict[str, Any]:
    kinds = {each.name: each.type for each in fields(Settings)}
    checked = {}
    for spelling, value in values.items():
        key = spelling.lower().replace("-", "_")
        if key not in kinds:
            likely = get_close_matches(key, kinds, 1) or kinds
            raise SettingsError(f"Unknown setting {spelling!r}. Use {' or '.join(likely)}.")
        checked[key] = _checked_value(key, kinds[key], value)
    return checked


def _checked_value(key: str, kind: object, given: Any) -> Any:
    if isinstance(given, str) and kind not in (str, str | None) and key not in ("attributes", "to"):
        with suppress(ValueError):
            given = json.loads(given.lower())  # a number, true or false in quotes
    value = given
    if key == "lang":
        return find_language(str(given)).code
    if key == "attributes":
        return tuple(dict.fromkeys(_names(given)))
    if key == "to":
        value = tuple(name for name in FORMAT_NAMES if name in _names(given))
        valid, wanted = set(_names(given)) == set(value) != set(), f"some of {', '.join(FORMAT_NAMES)}"
    elif key == "fields":
        valid = isinstance(given, Mapping) and all(isinstance(source, str) for source in given.values())
        wanted = 'a table such as { text = "body" }'
        value = valid and tuple(
            sorted(("source_id" if name == "id" else name, source) for name, source in given.items())
        )
    elif key == "name":
        # CWB wants its registry's name in lower case, and both engines want a plain identifier.
        valid = isinstance(given, str) and NAME_PATTERN.fullmatch(given) is not None
        wanted = "up to 64 lower-case letters, digits and _, starting with a letter"
    elif key in CHOICES:
        value = str(given).lower()
        valid, wanted = value in CHOICES[key], " or ".join(CHOICES[key])
    elif kind in (str, str | None):
        value = str(given) if isinstance(given, PathLike) else given
        valid, wanted = isinstance(value, str) and value != "", "a name or a path"
    elif kind is bool:
        valid, wanted = isinstance(given, bool), "true or false"
    elif kind is int:
        valid, wanted = type(given) is int and given >= 0, "a whole number, 0 or more"
    else:
        valid, wanted = type(given) in (int, float) and 0 <= given <= 1, "a number from 0 to 1"
    if not valid:
        raise SettingsError(f"{key} cannot be {given!r}. Give {wanted}.")
    return value


def _names(listed: Any) -> list[str]:
    text = " ".join(map(str, listed)) if isinstance(listed, list | tuple) else str(listed)
    return re.findall(r"[^\s,;]+", text.lower())
