"""A model in the form that workers map into memory, so that a machine holds it once and loads it at once.

It is a folder of arrays, string tables and a description, made once from the published files.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from marisa_trie import Trie
from numpy.typing import ArrayLike, NDArray

from classla_web.errors import ClasslaWebError

Ids = NDArray[np.intp]

_DESCRIPTION = "description.json"


def lacks_memory(error: BaseException) -> bool:
    """PyTorch has a class for this only on GPUs. Its CPU allocator and CUDA's libraries raise a RuntimeError."""
    phrases = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc", "alloc_failed")
    is_torch = isinstance(error, RuntimeError) and any(phrase in str(error).lower() for phrase in phrases)
    return is_torch or isinstance(error, MemoryError)


def first_line(error: BaseException) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0]


@contextmanager
def loading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except ClasslaWebError:
        raise
    except Exception as error:  # unpickling a wrong file can raise anything
        if lacks_memory(error):
            raise ClasslaWebError(f"There is not enough memory to load {path}. Free some, or lower --jobs.") from error
        raise ClasslaWebError(
            f"{path} cannot be loaded as {what} ({first_line(error)}). Replace it with one."
        ) from error


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, RuntimeError) as error:
        raise ClasslaWebError(f"{folder} cannot be read ({error}). Delete it, and it is made again.") from error


class Table:
    """Numbers by string."""

    def __init__(self, keys: Any, numbers: NDArray[np.int32]) -> None:
        self._keys, self._numbers = keys, numbers

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, keys: Collection[str]) -> Ids:
        """-1 for a key that it lacks."""
        indices = np.fromiter(map(self._keys.get, keys, repeat(-1)), np.intp, len(keys))
        return np.array(self._numbers[indices], np.intp)


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with _reading(folder):
            self.description: dict[str, Any] = json.loads((folder / _DESCRIPTION).read_text(encoding="utf-8"))

    def array(self, name: str) -> NDArray[Any]:
        # Copy-on-write, since PyTorch refuses read-only memory. Nothing writes to it.
        with _reading(self.folder):
            return np.asarray(np.load(self.folder / f"{name}.npy", "c"))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: self.array(name) for name in self.description["arrays"]}

    def table(self, name: str) -> Table:
        return Table(self.strings(name), self.array(f"{name}.table"))

    def strings(self, name: str) -> Any:
        """Its `restore_key` gives the string of a number."""
        with _reading(self.folder):
            return Trie().mmap(str(self.folder / f"{name}.trie"))


def write_prepared(folder: Path, description: Mapping[str, Any], arrays: Mapping[str, ArrayLike]) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(array))
    (folder / _DESCRIPTION).write_text(json.dumps({**description, "arrays": list(arrays)}), encoding="utf-8")


def write_strings(folder: Path, name: str, strings: Sequence[str]) -> Ids:
    """Returns the number that each has there."""
    trie = Trie(strings, num_tries=1)
    trie.save(str(folder / f"{name}.trie"))
    return np.fromiter(map(trie.__getitem__, strings), np.intp, len(strings))


def write_table(folder: Path, name: str, keys: Sequence[str], numbers: Iterable[int]) -> None:
    """Of a repeated key, the first number stands."""
    _, firsts = np.unique(write_strings(folder, name, keys), return_index=True)
    np.save(folder / f"{name}.table.npy", np.append(np.fromiter(numbers, np.int32)[firsts], np.int32(-1)))
