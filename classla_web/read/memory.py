"""Rows that a program holds: dicts, strings, or a data frame of pandas, Polars or Arrow."""

import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, Protocol, runtime_checkable

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.read.record import Record
from classla_web.read.rows import as_record

NAME = "<rows>"

_ITEMS_TO_JUDGE_BY = 100
_ROWS_PER_BATCH = 1000
_FILE_SUFFIX = re.compile(r"\.\w{1,8}\Z")
_SENTENCE_END = re.compile(r"[.!?…][\"'”“»«)]?\s*\Z")
_LEAST_WORDS = 5


@runtime_checkable
class Table(Protocol):
    def to_batches(self, most_rows: int, /) -> Any: ...


Rows = Iterable[Any] | Table


def paths_or_rows(given: Any) -> tuple[list[Any], Iterator[Any] | None]:
    """One string is a path. Several are paths too, unless one of the first reads as a text and names no file."""
    if isinstance(given, str | os.PathLike):
        return [given], None
    if isinstance(given, Mapping | bytes):
        raise SettingsError(f"inputs cannot be {reprlib.repr(given)}. Give paths, a list of rows or a data frame.")
    items = _items(given)
    first = list(islice(items, _ITEMS_TO_JUDGE_BY))
    if any(map(_is_row, first)):
        return [], chain(first, items)
    paths = [*first, *items]
    for number, path in enumerate(paths, 1):
        if not isinstance(path, str | os.PathLike):
            raise SettingsError(f"Item {number} of the inputs is {reprlib.repr(path)}. Give a path, a text or a dict.")
    return paths, None


def _is_row(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, Mapping)
    words = len(item.split(maxsplit=_LEAST_WORDS))
    is_text = (words > 1 and _SENTENCE_END.search(item)) or (words >= _LEAST_WORDS and not _FILE_SUFFIX.search(item))
    return bool(is_text or "\n" in item.strip()) and not os.path.exists(item)  # noqa: PTH110 (Path raises if it is long)


def _items(given: Any) -> Iterator[Any]:
    """Iterating over a data frame would give its columns."""
    if hasattr(given, "iter_rows"):
        yield from given.iter_rows(named=True)
    elif isinstance(given, Table):
        for batch in given.to_batches(_ROWS_PER_BATCH):
            yield from batch.to_pylist()
    elif hasattr(given, "itertuples"):
        for start in range(0, len(given), _ROWS_PER_BATCH):
            batch = given.iloc[start : start + _ROWS_PER_BATCH].astype(object)
            yield from batch.where(batch.notna(), None).to_dict("records")
    else:
        yield from given


def records(rows: Iterable[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows, 1):
        if isinstance(row, str):
            yield as_record(NAME, number, {"text": row})
        elif isinstance(row, Mapping):
            yield as_record(NAME, number, {str(name): value for name, value in row.items()})
        else:
            raise ClasslaWebError(
                f"{NAME}:{number}: this item is {reprlib.repr(row)}, not a text or a dict. Leave it out or replace it."
            )
