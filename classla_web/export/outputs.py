"""Writes the chosen texts in each format. Files have no names until all are whole, so a kill leaves no text."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import msgspec

from classla_web.corpus.manifest import CORPUS_PARTS, MANIFEST, TAKEDOWNS
from classla_web.errors import ClasslaWebError, SettingsError, writing
from classla_web.export.editing import Edited
from classla_web.export.file_names import UNPACKERS, FileName, check_groups
from classla_web.formats import OUTPUT_FORMATS, left_out, reader_of, registry
from classla_web.formats.dialects import CWB, SKETCH
from classla_web.formats.lines import collector_paused
from classla_web.formats.schema import CONLLU_FIELD, MACOCU_GENRE_FIELDS, NUMERIC_FIELDS, TEXT, Schema
from classla_web.formats.stored import as_string, as_text_attributes
from classla_web.io.drafts import Draft, drafting
from classla_web.languages import Language


@dataclass(frozen=True)
class Layout:
    format: str
    schema: Schema
    fields: tuple[str, ...]  # of a row, if not all

    def render(self, part: Edited, indices: Sequence[int]) -> dict[int, bytes]:
        """The texts by their indices. A format with tokens passes over a text that has none."""
        texts = {} if self.fields else part.verbatim("jsonl" if self.format == "parquet" else self.format, indices)
        if rest := [index for index in indices if index not in texts]:
            texts = dict(sorted((texts | _RENDERERS[self.format](self, part, rest)).items()))
        return texts

    def rows(self, part: Edited, indices: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        texts = part.texts(indices) if not self.fields or TEXT in self.fields else [""] * len(indices)
        for index, text in zip(indices, texts, strict=True):
            row = dict.fromkeys(MACOCU_GENRE_FIELDS, "") | part.row(index) | {TEXT: text}
            yield index, {name: row.get(name) for name in self.fields} or row


STDOUT = Path("-")
_SUPPORT_FILES = {SKETCH.name: registry.sketch_files, CWB.name: registry.cwb_files}
_OWN = (*CORPUS_PARTS, MANIFEST, TAKEDOWNS)
_ROW_GROUP_BYTES = 1 << 25


def _jsonl(layout: Layout, part: Edited, indices: Sequence[int]) -> dict[int, bytes]:
    return {index: _line(row) for index, row in layout.rows(part, indices)}


def _annotated_jsonl(layout: Layout, part: Edited, indices: Sequence[int]) -> dict[int, bytes]:
    conllu = Layout("conllu", layout.schema, ()).render(part, indices)
    rows = layout.rows(part, indices)
    return {index: _line(row | {CONLLU_FIELD: conllu.get(index, b"").decode()}) for index, row in rows}


def _line(row: dict[str, Any]) -> bytes:
    return msgspec.json.encode(row) + b"\n"


def _plain(layout: Layout, part: Edited, indices: Sequence[int]) -> dict[int, bytes]:
    # A blank line ends a text, so none may stand inside one.
    texts = ("\n".join(filter(str.strip, text.splitlines())) for text in part.texts(indices))
    return {index: f"{text}\n\n".encode() for index, text in zip(indices, texts, strict=True)}


@collector_paused()
def _tokens(layout: Layout, part: Edited, indices: Sequence[int]) -> dict[int, bytes]:
    documents, annotation = part.annotated(indices)
    filled = {index: document for index, document in zip(indices, documents, strict=True) if document.paragraphs}
    for index, document in filled.items():
        document.attributes = as_text_attributes(part.row(index))
    part.left_out |= left_out(layout.format, documents, annotation, layout.schema)
    if not filled:
        return {}
    rendered = OUTPUT_FORMATS[layout.format].render(list(filled.values()), annotation, layout.schema)
    return dict(zip(filled, reader_of(layout.format, layout.schema).split(rendered), strict=True))


# Parquet travels as JSONL, and becomes columns where it is written.
_RENDERERS: dict[str, Callable[[Layout, Edited, Sequence[int]], dict[int, bytes]]] = {
    "jsonl": _jsonl,
    "anno": _annotated_jsonl,
    "parquet": _jsonl,
    "text": _plain,
    "conllu": _tokens,
    "sketch": _tokens,
    "cwb": _tokens,
}


class _Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...


@dataclass(frozen=True)
class Target:
    source: Path
    path: Path
    name: FileName
    layout: Layout
    language: Language | None
    is_split: bool
    overwrite: bool

    def __post_init__(self) -> None:
        if self.is_split and self.path == STDOUT:
            raise SettingsError("Several files cannot go to standard output. Give -o a file name.")
        if self.path != STDOUT and self.path.is_dir():
            raise SettingsError(f"{self.path}: it is a folder. Give -o a file name, or add --format corpus.")
        if self.has_registry and self.language is None:
            raise SettingsError("The registry needs the language, which the texts do not name. Add --lang.")
        if self.has_registry and not (self.path.name.isprintable() and set("\"'\\").isdisjoint(self.path.name)):
            raise SettingsError("A registry cannot name a file that has quotes or backslashes. Choose another name.")

    @property
    def has_registry(self) -> bool:
        return self.layout.format in _SUPPORT_FILES and self.path != STDOUT


class Outputs:
    def __init__(self, target: Target, draft: Draft | None, stack: ExitStack) -> None:
        self._target, self._draft, self._stack = target, draft, stack
        self._sinks: dict[str, _Sink] = {}  # by stem
        self.files: list[Path] = []  # the data, and the folders of registries

    def write(self, group: str, data: bytes) -> None:
        stem = self._target.name.stem
        if self._target.is_split:
            stem += ("." if stem else "") + group
        if stem not in self._sinks:
            check_groups([*self._sinks, stem])
            self._sinks[stem] = self._open(stem, self._draft) if self._draft else sys.stdout.buffer
        self._sinks[stem].write(data)

    def _open(self, stem: str, draft: Draft) -> _Sink:
        name, layout, language = self._target.name, self._target.layout, self._target.language
        file = draft.nameless(self._claim(stem + name.suffix, Path.is_file))
        self._stack.enter_context(file)
        if self._target.has_registry and language:
            corpus = re.sub("[^a-z0-9]+", "_", stem.lower()).strip("_")
            corpus = (corpus if corpus[:1].isalpha() else f"subset_{corpus}").rstrip("_")[:64]
            unpack = f"{UNPACKERS[name.compression]} {shlex.quote(f'../{stem}{name.suffix}')}"
            files = _SUPPORT_FILES[layout.format](corpus, language, layout.schema, unpack)
            registry.write_files(draft.path / self._claim(f"{stem}.{layout.format}", Path.is_dir), files)
        if layout.format == "parquet":
            return self._stack.enter_context(closing(_ParquetFile(file, layout.fields or layout.schema.json_fields)))
        if compression := name.compression.lstrip("."):
            from xopen import xopen  # slow to import

            return self._stack.enter_context(xopen(file, "wb", threads=0, format=compression))
        return file

    def _claim(self, name: str, is_replaceable: Callable[[Path], bool]) -> str:
        path, source = self._target.path.with_name(name), self._target.source
        if any(path.resolve().is_relative_to(own.resolve()) for own in (source / part for part in _OWN)) or (
            source != STDOUT and path.exists() and path.samefile(source)
        ):
            raise ClasslaWebError(f"{path}: it belongs to the input. Choose another name.")
        if path.exists() and not is_replaceable(path):
            raise ClasslaWebError(f"{path}: something else of this name is in the way. Choose another name.")
        if path.exists() and not self._target.overwrite:
            raise ClasslaWebError(f"{path}: it exists already. Choose another name, or add --overwrite.")
        self.files.append(path)
        return name


@contextmanager
def open_outputs(target: Target) -> Iterator[Outputs]:
    with writing(target.path), ExitStack() as lock:
        draft = (
            None if target.path == STDOUT else lock.enter_context(drafting(target.path.parent, only=target.path.name))
        )
        with ExitStack() as stack:
            outputs = Outputs(target, draft, stack)
            if not target.is_split:
                outputs.write("", b"")  # refuses a taken name before any work
            yield outputs
        sys.stdout.flush()
        if draft:
            draft.commit()


class _ParquetFile:
    """Takes JSONL rows."""

    def __init__(self, file: BinaryIO, fields: tuple[str, ...]) -> None:
        import pyarrow.parquet  # slow to import

        self._table = pyarrow.table
        self._schema = pyarrow.schema(
            (name, pyarrow.float64() if name in NUMERIC_FIELDS else pyarrow.string()) for name in fields
        )
        self._writer = pyarrow.parquet.ParquetWriter(file, self._schema, compression="zstd")
        self._lines = bytearray()

    def write(self, lines: bytes, /) -> None:
        self._lines += lines
        if len(self._lines) >= _ROW_GROUP_BYTES:
            self._write_row_group()

    def close(self) -> None:
        if self._lines:
            self._write_row_group()
        self._writer.close()

    def _write_row_group(self) -> None:
        rows = msgspec.json.Decoder().decode_lines(self._lines)
        self._lines.clear()
        columns = {name: [row.get(name) for row in rows] for name in self._schema.names}
        for name in columns.keys() - NUMERIC_FIELDS:
            columns[name] = [None if value is None else as_string(value) for value in columns[name]]
        self._writer.write_table(self._table(columns, self._schema))
