"""The files of a subset. They are written aside and get their names only when all are whole."""

import re
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from xopen import xopen

from classla_web.errors import ClasslaWebError, SettingsError, needing_extra, writing
from classla_web.export.formats import UNPACKERS, FileName
from classla_web.export.layouts import Layout
from classla_web.formats import registry
from classla_web.formats.dialects import CWB, SKETCH
from classla_web.languages import Language

STDOUT = Path("-")
_SUPPORT_FILES = {SKETCH.name: registry.sketch_files, CWB.name: registry.cwb_files}


class _Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...


@dataclass(frozen=True)
class Target:
    path: Path
    name: FileName
    layout: Layout
    language: Language | None
    per_genre: bool
    overwrite: bool

    def __post_init__(self) -> None:
        if self.per_genre and self.path == STDOUT:
            raise SettingsError("Several files cannot go to standard output. Give -o a file name.")
        if self.path != STDOUT and self.path.is_dir():
            raise SettingsError(f"{self.path}: it is a folder. Give -o a file name, or add --per-genre.")
        if self.has_registry and self.language is None:
            raise SettingsError("The registry needs the language, which the texts do not name. Add --lang.")
        if self.has_registry and not (self.path.name.isprintable() and set("\"'\\").isdisjoint(self.path.name)):
            raise SettingsError("A registry cannot name a file that has quotes or backslashes. Choose another name.")

    @property
    def has_registry(self) -> bool:
        return self.layout.format in _SUPPORT_FILES and self.path != STDOUT


class Outputs:
    def __init__(self, target: Target, drafts: Path, stack: ExitStack) -> None:
        self._target, self._drafts, self._stack = target, drafts, stack
        self._sinks: dict[str, _Sink] = {}  # by stem
        self.files: list[Path] = []  # the data, and the folders of registries

    def write(self, genre: str, data: bytes) -> None:
        stem = self._target.name.stem
        if self._target.per_genre:
            stem += ("." if stem else "") + (registry.subcorpus_name(genre)[:60] or "none")
        if stem not in self._sinks:
            self._sinks[stem] = sys.stdout.buffer if self._target.path == STDOUT else self._open(stem)
        self._sinks[stem].write(data)

    def _open(self, stem: str) -> _Sink:
        name, layout, language = self._target.name, self._target.layout, self._target.language
        draft = self._claim(stem + name.suffix, Path.is_file)
        if self._target.has_registry and language:
            corpus = re.sub("[^a-z0-9]+", "_", stem.lower()).strip("_")
            corpus = (corpus if corpus[:1].isalpha() else f"subset_{corpus}").rstrip("_")[:64]
            unpack = f"{UNPACKERS[name.compression]} {shlex.quote(f'../{draft.name}')}"
            files = _SUPPORT_FILES[layout.format](corpus, language, layout.schema, unpack)
            registry.write_files(self._claim(f"{stem}.{layout.format}", Path.is_dir), files)
        if layout.format == "parquet":
            with needing_extra("parquet", "Writing Parquet"):
                from classla_web.export.parquet import ParquetFile
            return self._stack.enter_context(closing(ParquetFile(draft, layout.fields or layout.schema.json_fields)))
        compression = name.compression.lstrip(".") or None
        return self._stack.enter_context(xopen(draft, "wb", threads=0, format=compression))

    def _claim(self, name: str, is_replaceable: Callable[[Path], bool]) -> Path:
        path = self._target.path.with_name(name)
        if path.exists() and not is_replaceable(path):
            raise ClasslaWebError(f"{path}: something else of this name is in the way. Choose another name.")
        if path.exists() and not self._target.overwrite:
            raise ClasslaWebError(f"{path}: it exists already. Choose another name, or add --overwrite.")
        self.files.append(path)
        return self._drafts / name


@contextmanager
def open_outputs(target: Target) -> Iterator[Outputs]:
    folder = target.path.parent
    with writing(target.path):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=None if target.path == STDOUT else folder) as name:
            drafts = Path(name)
            with ExitStack() as stack:
                outputs = Outputs(target, drafts, stack)
                if not target.per_genre:
                    outputs.write("", b"")  # refuses a taken name before any work
                yield outputs
            sys.stdout.flush()
            for draft in sorted(path for path in drafts.rglob("*") if path.is_file()):
                final = folder / draft.relative_to(drafts)
                final.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(final)
