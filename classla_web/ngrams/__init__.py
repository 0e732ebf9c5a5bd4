"""Exact n-gram counts for any language: `blocks.pack` takes sentences, and `engine.count` writes what a `Plan` asks."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from classla_web.errors import SettingsError

START, END, UNKNOWN = "<S>", "</S>", "<UNK>"
MAX_ORDER = 16
DEFAULT_MEMORY = "2GB"
_LEAST_MEMORY = 256 * 10**6
_UNITS = {"M": 10**6, "G": 10**9, "T": 10**12}


@dataclass(frozen=True)
class Plan:
    order: int  # n-grams of 1 to this many tokens
    file_name: Callable[[str, int], str]  # from the slice and the order
    min_count: Callable[[str], int]  # from the slice
    min_vocabulary_count: int = 1  # over all slices; a rarer token becomes <UNK>
    slice_column: bool = False  # for slices that share a file
    text_frequency: bool = False
    per_million: bool = False
    most_frequent_first: bool = False
    guard_formulas: bool = False


def checked_count(name: str, value: object, most: int = 2**62) -> int:
    if type(value) is not int or not 1 <= value <= most:
        limit = f"from 1 to {most}" if most < 2**62 else "of 1 or more"
        raise SettingsError(f"{name} cannot be {value!r}. Give a whole number {limit}.")
    return value


def memory_bytes(given: str | int) -> int:
    size = given if isinstance(given, int) else 0
    if match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([MGT])(?:I?B)?", str(given).strip().upper()):
        size = int(float(match[1]) * _UNITS[match[2]])
    if size < _LEAST_MEMORY:
        raise SettingsError(f"memory cannot be {given!r}. Give a size of 256MB or more, such as 4GB.")
    return size
