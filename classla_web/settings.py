"""Everything that decides what a corpus holds, filled from `corpus.toml` and options."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from classla_web.errors import SettingsError
from classla_web.languages import Language, find_language

FORMAT_NAMES = ("sketch", "cwb", "jsonl", "conllu")
CHOICES = {
    "annotator": ("compact", "classla", "stanza", "none"),
    "annotator_type": ("standard", "nonstandard", "web", "spoken"),
}
DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Settings:
    lang: str
    name: str
    to: tuple[str, ...] = ("sketch", "cwb", "jsonl")
    models: str = "compact"  # or "official", or a folder; the next three overrule it for one stage
    annotator: str | None = None
    genre_model: str | None = None
    topic_model: str | None = None
    annotator_type: str | None = None
    min_words: int = 75
    min_paragraph_chars: int = 70
    # jusText's thresholds, as the MaCoCu crawler sets them for large crawls
    length_low: int = 70
    length_high: int = 140
    stopwords_low: float = 0.2
    stopwords_high: float = 0.3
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


class ModelOptions(TypedDict, total=False):
    """The settings that choose models, as keyword arguments."""

    models: str | PathLike[str] | None
    annotator: str | None
    genre_model: str | PathLike[str] | None
    topic_model: str | PathLike[str] | None
    annotator_type: str | None


class Options(ModelOptions, total=False):
    """All settings as keyword arguments."""

    lang: str | None
    name: str | None
    to: str | Sequence[str] | None
    min_words: int | None
    min_paragraph_chars: int | None
    length_low: int | None
    length_high: int | None
    stopwords_low: float | None
    stopwords_high: float | None
    genre_mix_below: float | None
    topic_mix_below: float | None


def load_settings(config: Path | None, options: Mapping[str, Any]) -> Settings:
    """Options win over the file; one that is None counts as not given."""
    values = {}
    if config is not None:
        try:
            values = _checked(tomllib.loads(config.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise SettingsError(
                f"{config}: {error.strerror}. Check the path of the settings file."
            ) from error
        except ValueError as error:
            raise SettingsError(f"{config}: {error}. Write UTF-8 TOML, such as min_words = 50.") from error
        except SettingsError as error:
            raise SettingsError(f"{config}: {error}") from None
    values |= _checked({key: value for key, value in options.items() if value is not None})
    if "lang" not in values:
        raise SettingsError("No language is given. Add --lang, or lang in the settings file.")
    if values.get("annotator") == "none" and values.setdefault("to", ("jsonl",)) != ("jsonl",):
        raise SettingsError(
            "Without an annotator there are no tokens, so only jsonl can be written. Drop --to."
        )
    return Settings(**{"name": f"web_{values['lang']}", **values})


def _checked(values: Mapping[str, Any]) -> dict[str, Any]:
    kinds = {field.name: field.type for field in fields(Settings)}
    checked = {}
    for spelling, value in values.items():
        key = spelling.lower().replace("-", "_")
        if key not in kinds:
            likely = get_close_matches(key, kinds, 1) or kinds
            raise SettingsError(f"Unknown setting {spelling!r}. Use {' or '.join(likely)}.")
        checked[key] = _checked_value(key, kinds[key], value)
    return checked


def _checked_value(key: str, kind: object, value: Any) -> Any:
    if key == "lang":
        return find_language(str(value)).code
    if key == "to":
        return _formats(value)
    if key == "name":
        # CWB wants its registry's name in lower case, and both engines want a plain identifier.
        valid = isinstance(value, str) and re.fullmatch("[a-z][a-z0-9_]{0,63}", value) is not None
        wanted = "up to 64 lower-case letters, digits and _, starting with a letter"
    elif key in CHOICES:
        value = str(value).lower()
        valid, wanted = value in CHOICES[key], " or ".join(CHOICES[key])
    elif kind in (str, str | None):
        value = str(value) if isinstance(value, PathLike) else value
        valid, wanted = isinstance(value, str) and value != "", "a name or a path"
    elif kind is int:
        valid, wanted = type(value) is int and value >= 0, "a whole number, 0 or more"
    else:
        valid, wanted = type(value) in (int, float) and 0 <= value <= 1, "a number from 0 to 1"
    if not valid:
        raise SettingsError(f"{key} cannot be {value!r}. Give {wanted}.")
    return value


def _formats(value: Any) -> tuple[str, ...]:
    listed = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    names = set(re.findall(r"[^\s,;]+", listed.lower()))
    if not names or not names.issubset(FORMAT_NAMES):
        raise SettingsError(f"to cannot be {value!r}. Choose from {', '.join(FORMAT_NAMES)}.")
    return tuple(name for name in FORMAT_NAMES if name in names)
