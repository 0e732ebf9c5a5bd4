"""All segments of a corpus or a file, end to end. Positions count its tokens from 0."""

import logging
import mmap
import os
import shlex
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from classla_web.corpus.corpus import Corpus, stored_in
from classla_web.corpus.manifest import INDEX, MANIFEST
from classla_web.document import Indices
from classla_web.errors import ClasslaWebError, SettingsError, writing
from classla_web.formats import vertical
from classla_web.formats.dialects import SKETCH
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.schema import ID, Schema
from classla_web.formats.stored import StoredTexts, as_text_attributes
from classla_web.formats.table import column_names
from classla_web.index.arrays import Coded, Numbers, Strings, firsts_of, indices_among, strings
from classla_web.index.encoding import WORDS, Piece, arrays_of, piece_of
from classla_web.index.files import Arrays, encoded, missing_runs, sound_segments, write_arrays
from classla_web.index.segment import LEMMA, Segment
from classla_web.io.drafts import settle, unchanged
from classla_web.run.executor import batches, worker_count
from classla_web.run.progress import Progress
from classla_web.settings import check_jobs
from classla_web.text.address import public_attributes
from classla_web.text.alphabets import to_latin

log = logging.getLogger(__name__)

PASSING_SEGMENT_BYTES = 1 << 25  # of packed shards; small, so that the first hits come soon
PASSING_SEGMENT_TOKENS = 2_000_000
_WORTH_AN_INDEX = 5_000_000  # tokens
_KEPT_OPEN = 16

_kept: dict[tuple[Path, Path], tuple[Any, "Index | None"]] = {}
_opening = threading.Lock()


class Index:
    """What has no stored segment is encoded when a query first reaches it, into a file that has no name."""

    def __init__(self, name: str, schema: Schema, segments: Iterator[Segment], corpus: Corpus | None = None) -> None:
        self.name, self.schema, self.corpus = name, schema, corpus
        self.columns = column_names(schema.columns)
        self.lemma = LEMMA if LEMMA in self.columns else "lc"  # the column that stands for a word
        self.has_latin_lemmas = corpus.language.has_varieties if corpus else "latin" in self.columns
        self.subcorpora: dict[str, Any] = {}  # those in use, which go with it
        self.failure: Exception | None = None
        self._later, self._lock = segments, threading.Lock()
        self._progress: Progress | None = None
        self._segments: list[Segment] = []
        self._ends: list[int] = []

    def _load(self) -> bool:
        """One more segment, if there is any."""
        with self._lock:
            known = len(self._segments)
            if self.failure:  # the generator is spent, and must not pass for the corpus's end
                raise self.failure
            try:
                segment = next((each for each in self._later if each.size), None)
            except BaseException as error:
                self.failure = error if isinstance(error, Exception) else ClasslaWebError("Run the query again.")
                raise
            if segment:
                segment.start = self._ends[-1] if known else 0
                self._segments.append(segment)
                self._ends.append(segment.start + segment.size)
                if self._progress:
                    self._progress.show(self._ends[-1], self._ends[-1], "Reading")
            return bool(segment)

    @contextmanager
    def showing_progress(self, shown: bool) -> Iterator[None]:
        """Of reading what has no stored segment."""
        total = self.corpus.counts.tokens if self.corpus else None
        with closing(Progress(total, "tokens", shown)) as self._progress:
            yield
        self._progress = None

    def spellings(self, word: str) -> list[str]:
        """As it is typed, and then in Latin script if the lemmas are and that differs."""
        return list(dict.fromkeys([word, to_latin(word) if self.has_latin_lemmas else word]))

    def require_column(self, name: str, option: str) -> str:
        if name not in self.columns:
            raise SettingsError(
                f"{self.name}: it has no column {name!r}. Give {option} one of {', '.join(self.columns)}."
            )
        return name

    @property
    def how_to_add_syntax(self) -> str:
        lang = f"{self.corpus.language.code} --name {self.corpus.name}" if self.corpus else "CODE"
        return f"To add them, run: classla-web build {shlex.quote(self.name)} --lang {lang} --layers syntax -o NEW"

    def segments(self, start: int = 0, end: int | None = None) -> Iterator[Segment]:
        """Those that hold any of these positions."""
        for number in count(bisect_right(self._ends, start)):
            if end is not None and (self._ends[number - 1] if number else 0) >= end:
                return
            if number == len(self._segments) and not self._load() and number == len(self._segments):
                return
            if self._ends[number] > start:
                yield self._segments[number]

    @property
    def size(self) -> int:
        return sum(segment.size for segment in self.segments())

    def clipped(self, end: int) -> int:
        """The lesser of this and the size."""
        return min(end, max((each.start + each.size for each in self.segments(end - 1, end)), default=0) or self.size)

    def split(self, positions: Indices) -> Iterator[tuple[Segment, Indices, Indices | slice]]:
        """Each segment with its own positions, and their indices among all. Those outside the corpus are left out."""
        if not len(positions):
            return
        least, most = int(positions.min()), int(positions.max())
        segments = list(self.segments(least, most + 1))
        if len(segments) == 1 and 0 <= least - segments[0].start <= most - segments[0].start < segments[0].size:
            yield segments[0], positions - segments[0].start, slice(None)
        elif segments:
            edges = np.array([*(each.start for each in segments), segments[-1].start + segments[-1].size])
            numbers = edges.searchsorted(positions, "right")
            order = numbers.argsort(kind="stable")
            for indices in np.split(order, firsts_of(numbers.take(order))[1:]):
                if 0 < (number := numbers[indices[0]]) <= len(segments):
                    yield segments[number - 1], positions.take(indices) - edges[number - 1], indices

    def ask(self, positions: Indices, question: Callable[[Segment, Indices], Numbers], outside: bool | int) -> Numbers:
        """The answer for each position, from its segment."""
        answers = None
        for segment, own, indices in self.split(positions):
            if isinstance(indices, slice):
                return question(segment, own)
            answers = np.full(len(positions), outside) if answers is None else answers
            answers[indices] = question(segment, own)
        return np.full(len(positions), outside) if answers is None else answers

    def coded(self, positions: Indices, read: Callable[[Segment, Indices], tuple[Strings, Indices]]) -> Coded:
        """`read` gives values, which may repeat, and the index of each position's. Outside the corpus it is empty."""
        values, ids, done = [strings([""])], np.zeros(len(positions), np.intp), 1
        for segment, own, indices in self.split(positions):
            found, found_ids = read(segment, own)
            values.append(found)
            ids[indices] = found_ids + done
            done += len(found)
        merged = Coded.of(pa.concat_arrays(values))
        return Coded(merged.values, merged.ids.take(ids))

    def column(self, name: str, positions: Indices) -> Coded:
        return self.coded(positions, lambda segment, own: segment.column(name).present(own))

    def spelt(self, name: str, positions: Indices) -> Strings:
        """A column's value at each position. They must be in the corpus."""
        parts, order = [strings([])], np.empty(len(positions), np.intp)
        for segment, own, indices in self.split(positions):
            column = segment.column(name)
            order[indices] = np.arange(len(own)) + sum(map(len, parts))
            parts.append(column.spelt(column.ids_at(own)))
        return parts[-1] if len(parts) <= 2 else pa.concat_arrays(parts).take(order)

    def lookup(self, name: str, values: Strings) -> Iterator[tuple[Segment, Indices, Indices]]:
        """For each segment, pairs of the index of a value and an id that has it in this column."""
        keys = order = None
        for segment in self.segments():
            if not segment.is_of_types(name):
                indices = indices_among(segment.column(name).spelt(), values)
                yield segment, indices[indices >= 0], np.flatnonzero(indices >= 0)
                continue
            if keys is None or order is None:  # in the order of their keys, the lexicon is read from end to end once
                keys = segment.type_column(name).keys_of(values)
                keys, values = keys.take(order := keys.argsort()), values.take(order)
            indices, ids = segment.type_column(name).lookup(values, keys)
            yield segment, order.take(indices), ids

    def attribute(self, structure: str, name: str, positions: Indices) -> Coded:
        """Empty outside the structure."""

        def read(segment: Segment, own: Indices) -> tuple[Strings, Indices]:
            regions = segment.regions(structure)
            numbers = regions.around(own)
            values, indices = regions.present(name, numbers[numbers >= 0])
            ids = np.full(len(own), len(values))
            ids[numbers >= 0] = indices
            return pa.concat_arrays([values, strings([""])]), ids

        return self.coded(positions, read)

    def bounds(self, structure: str, positions: Indices) -> tuple[Indices, Indices]:
        """The start and end of the region around each position; 0 and 0 where there is none."""
        starts, ends = np.zeros((2, len(positions)), np.intp)
        for segment, own, indices in self.split(positions):
            regions = segment.regions(structure)
            if len(regions.starts):
                numbers = regions.around(own)
                starts[indices] = (regions.starts.take(numbers).astype(np.intp) + segment.start) * (numbers >= 0)
                ends[indices] = (regions.ends.take(numbers).astype(np.intp) + segment.start) * (numbers >= 0)
        return starts, ends


Source = str | os.PathLike[str] | Corpus | Index  # a corpus, a vertical or a CoNLL-U file


def open_index(source: Source, jobs: int | None = None) -> Index:
    """It is kept open for the next query, until any of its files changes."""
    if isinstance(source, Index):
        return source
    path = source.path if isinstance(source, Corpus) else Path(source)
    check_jobs(jobs)
    if not path.is_dir() and not path.is_file():  # a pipe can be read once
        return _of_file(path)
    if path.is_dir():
        settle(path)
    key, state = (path, Path.cwd()), _state(path)
    with _opening:
        known_state, index = _kept.pop(key, (None, None))
        if index is None or known_state != state or index.failure:
            index = _of_corpus(path, state, jobs) if path.is_dir() else _of_file(path)
        _kept[key] = state, index
        for oldest in list(_kept)[:-_KEPT_OPEN]:
            del _kept[oldest]
    return index


def _state(path: Path) -> tuple[Any, ...]:
    files: list[Any] = [path] if path.is_file() else [path / MANIFEST]
    for part in (INDEX, "sketch", "cwb", "conllu"):
        with suppress(OSError):
            files += os.scandir(path / part)
    states = []
    for file in files:
        with suppress(OSError):
            status = file.stat()
            states.append((status.st_ino, status.st_size, status.st_ctime_ns))
    return tuple(states)


def _of_corpus(name: Path, state: tuple[Any, ...], jobs: int | None) -> Index:
    path = name.absolute()
    with unchanged(path):
        corpus = Corpus(name)
        corpus.token_format()
        stored = sound_segments(corpus)
        missing = missing_runs(corpus, stored, PASSING_SEGMENT_BYTES)
    if missing and ((path / INDEX).exists() or corpus.counts.tokens >= _WORTH_AN_INDEX):
        problem = "its index is stale or damaged" if (path / INDEX).exists() else "it has no index"
        log.warning("%s: %s, so its shards are read, which is slow. Run: classla-web index %s", name, problem, name)
    by_shard = {each.shards: each.arrays for each in stored}

    def segment_of(shards: range) -> Segment:
        if shards in by_shard:
            return Segment(by_shard[shards])
        segment = _passing(encoded(corpus, shards, worker_count(jobs) if len(shards) > 1 else 1))
        settle(path)
        if _state(path) != state:
            raise ClasslaWebError(f"{name}: another command changed it meanwhile. Run this one again.")
        return segment

    runs = sorted([*by_shard, *missing], key=lambda shards: shards.start)
    return Index(str(name), corpus.schema, map(segment_of, runs), corpus)


def _passing(arrays: dict[str, Any]) -> Segment:
    with writing(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        write_arrays(arrays, file)
        file.flush()
        return Segment(Arrays(pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))))


def _of_file(path: Path) -> Index:
    """Its texts are written anew as our own vertical. The first few megabytes say what they have."""
    runs = (run for run in stored_in(path) if isinstance(run, StoredTexts) and run.texts)
    first = next(runs, None)
    if first is None or isinstance(first.reader, JsonlReader):
        raise ClasslaWebError(f"{path}: it has no tokens. Name a corpus folder, a vertical or a CoNLL-U file.")
    schema = replace(first.schema(), leading_json_fields=())
    reader = vertical.VerticalReader(SKETCH, SKETCH.columns(schema), is_ours=True)

    def piece(number: int, run: StoredTexts) -> Piece:
        documents, annotation = run.annotated()
        for index, document in enumerate(documents, 1):
            document.attributes = as_text_attributes(public_attributes(document.attributes))
            document.attributes[ID] = document.attributes.get(ID) or f"text.{number}.{index}"
        documents = [document for document in documents if document.paragraphs]
        rows = [document.attributes | {WORDS: len(document.text.split())} for document in documents]
        data = vertical.render(SKETCH, documents, annotation, schema)
        return piece_of(StoredTexts(reader, run.file, data), rows, schema)

    pieces = map(piece, count(1), chain([first], runs))
    groups = batches(pieces, lambda each: len(each["glue"]), repeat(PASSING_SEGMENT_TOKENS))
    return Index(str(path), schema, (_passing(arrays_of(group, schema, reader)) for group in groups))
