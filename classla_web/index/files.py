"""The folder `index/` of a corpus: a file for each segment, which names the shards that it was made from."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby, repeat
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
from zlib_ng import zlib_ng

from classla_web.corpus.corpus import Corpus
from classla_web.corpus.manifest import CATALOGUE, INDEX, MANIFEST, read_manifest
from classla_web.errors import ClasslaWebError
from classla_web.index.encoding import WORDS, Piece, arrays_of, piece_of
from classla_web.io.drafts import delete, drafting
from classla_web.run.executor import batches, in_order, worker_count
from classla_web.run.progress import steps

LAYOUT = 1  # of a segment's arrays. A file of another layout counts as stale.
# Of packed shards. It makes about 15 million tokens: fewer would repeat more of the lexicon, and more need more memory.
SEGMENT_BYTES = 200 << 20
_SYNTAX_FACTOR = 1.3  # how much larger a token is in a shard with trees
RUN_BYTES = 1 << 24
_BYTES_PER_WORKER = 3 << 30  # twice what a segment needs
_ALWAYS_CHECKED_BYTES = 1 << 28  # a smaller index is read whole in a few hundredths of a second
_NAME = re.compile(r"(\d+)\.(\d+)\.([0-9a-f]{8})\.arrow")  # its first and last shard, and its checksum


@dataclass(frozen=True)
class IndexResult:
    segments: int
    written: int  # the others were sound
    disk_bytes: int
    tokens: int


class Stored(NamedTuple):
    path: Path
    shards: range
    arrays: Mapping[str, Any]


def build_index(corpus: str | os.PathLike[str], *, jobs: int | None = None, progress: bool = False) -> IndexResult:
    """Check every byte of a corpus's index, and write what is missing, stale or damaged."""
    folder = Path(corpus)
    read_manifest(folder)
    with drafting(folder) as draft:
        opened = Corpus(folder)
        opened.token_format()
        sound = sound_segments(opened, thorough=True)
        for each in sound:
            _stamp(each.path, opened, each.shards)
        written = _write_missing(opened, sound, draft.path, jobs, progress)
        draft.commit(remove=_others(folder, sound))
    files = segment_files(folder)
    return IndexResult(len(files), written, sum(path.stat().st_size for path in files), opened.counts.tokens)


class _Drafted(Corpus):
    """A corpus as it will be once a draft, which has its manifest and its new shards, is committed."""

    def __init__(self, draft: Path, folder: Path) -> None:
        super().__init__(draft)
        self._draft, self.path = draft, folder

    def shard_file(self, part: str, number: int) -> Path:
        old = super().shard_file(part, number)
        return new if (new := self._draft / old.relative_to(self.path)).exists() else old


def write_index(draft: Path, jobs: int | None, progress: bool, is_wanted: bool = True) -> None:
    """For a new corpus, whose draft is whole but for this."""
    delete(draft / INDEX)  # what an interrupted run left
    if is_wanted and (corpus := Corpus(draft)).fullest_format != "jsonl":
        _write_missing(corpus, [], draft, jobs, progress)


def update_index(folder: Path, draft: Path, jobs: int | None, progress: bool) -> list[Path]:
    """For a draft that adds or replaces shards, if the corpus has an index. Gives the files that must go with it."""
    delete(draft / INDEX)
    if not segment_files(folder) or not (draft / MANIFEST).exists():
        return []
    sound = sound_segments(corpus := _Drafted(draft, folder))
    _write_missing(corpus, sound, draft, jobs, progress)
    return _others(folder, sound)


def segment_files(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / INDEX).glob("*.arrow") if _NAME.fullmatch(path.name))


def _others(folder: Path, kept: Sequence[Stored]) -> list[Path]:
    return sorted(set(segment_files(folder)).difference(each.path for each in kept))


def sound_segments(corpus: Corpus, thorough: bool = False) -> list[Stored]:
    """Those that hold just what their shards hold now, in order.

    A file is given the time of its last shard. Any later write changes that, so a file of a large index that still has
    it is trusted without its checksum.
    """
    found: list[Stored] = []
    paths = segment_files(corpus.path)
    with suppress(OSError):
        thorough = thorough or sum(path.stat().st_size for path in paths) <= _ALWAYS_CHECKED_BYTES
    for path in paths:
        first, last, checksum = path.name.split(".")[:3]
        shards = range(int(first), int(last) + 1)
        if not shards or shards.stop > len(corpus.shards) or any(each.shards.stop > shards.start for each in found):
            continue
        with suppress(OSError, ValueError, LookupError, TypeError), pa.memory_map(str(path)) as file:
            data = file.read_buffer()
            is_untouched = path.stat().st_mtime_ns == _source(corpus, shards[-1]).stat().st_mtime_ns
            if (is_untouched and not thorough) or _checksum(data) == checksum:
                arrays = Arrays(data)
                if arrays.origin == _origin(corpus, shards):
                    found.append(Stored(path, shards, arrays))
    return found


def _source(corpus: Corpus, shard: int) -> Path:
    dialect = corpus.vertical_reader.dialect.name
    return corpus.shard_file(dialect if dialect in corpus.formats else corpus.fullest_format, shard)


def _origin(corpus: Corpus, shards: range) -> bytes:
    """All that a segment depends on. A gzip file ends in the checksum and size of its content."""
    endings = []
    for path in (each for shard in shards for each in (_source(corpus, shard), corpus.shard_file(CATALOGUE, shard))):
        with path.open("rb") as file:
            file.seek(-8, os.SEEK_END)
            endings.append(file.read().hex())
    return json.dumps([LAYOUT, corpus.schema.to_json(), endings]).encode()


def _checksum(data: Any) -> str:
    return f"{zlib_ng.crc32(data):08x}"


def _stamp(path: Path, corpus: Corpus, shards: range) -> None:
    os.utime(path, ns=(_source(corpus, shards[-1]).stat().st_mtime_ns,) * 2)


def missing_runs(corpus: Corpus, sound: Sequence[Stored], most_bytes: int) -> list[range]:
    """The shards that no segment holds, cut into those of new segments."""
    held, runs = {shard for each in sound for shard in each.shards}, []
    most_bytes = int(most_bytes * (_SYNTAX_FACTOR if "syntax" in corpus.schema.layers else 1))

    def size_of(shard: int) -> int:
        path = _source(corpus, shard)
        return path.stat().st_size if path.exists() else 0  # reading it says what is wrong

    for is_held, shards in groupby(corpus.shards, held.__contains__):
        if not is_held:
            runs += [range(run[0], run[-1] + 1) for run in batches(shards, size_of, repeat(most_bytes))]
    return runs


def _write_missing(corpus: Corpus, sound: Sequence[Stored], draft: Path, jobs: int | None, progress: bool) -> int:
    runs, cores = missing_runs(corpus, sound, SEGMENT_BYTES), worker_count(jobs)
    (draft / INDEX).mkdir(exist_ok=True)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 0
    workers = max(min(cores, len(runs), memory // _BYTES_PER_WORKER), 1)  # the other cores serve as their threads
    write = partial(_write_segment, corpus, draft / INDEX, cores // workers)
    return sum(1 for _ in steps(in_order(write, runs, workers), len(runs), "Indexing", progress))


def _write_segment(corpus: Corpus, folder: Path, threads: int, shards: range) -> None:
    arrays = encoded(corpus, shards, threads)
    path = folder / f"{shards[0]:05d}.{shards[-1]:05d}.{0:08x}.arrow"
    with path.open("wb") as file:
        write_arrays(arrays, file, _origin(corpus, shards))
    with pa.memory_map(str(path)) as written:
        checksum = _checksum(written.read_buffer())
    _stamp(path.rename(path.with_name(path.name.replace(f"{0:08x}.arrow", f"{checksum}.arrow"))), corpus, shards)


def encoded(corpus: Corpus, shards: range, threads: int) -> dict[str, Any]:
    """The arrays of a segment. Threads are enough, as unpacking, NumPy and Arrow work outside Python's lock."""

    def pieces_of(shard: int) -> list[Piece]:
        rows = (listing.attributes | {WORDS: listing.words} for listing in corpus.listings(shard))
        pieces = [piece_of(run, rows, corpus.schema) for run in corpus.verticals(shard, RUN_BYTES)]
        if next(rows, None):
            raise ClasslaWebError(f"{_source(corpus, shard)}: it lacks texts of its catalogue. Restore it.")
        return pieces

    if threads == 1:
        pieces = [piece for shard in shards for piece in pieces_of(shard)]
    else:
        with ThreadPoolExecutor(threads) as pool:
            pieces = [piece for each in pool.map(pieces_of, shards) for piece in each]
    return arrays_of(pieces, corpus.schema, corpus.vertical_reader)


def write_arrays(arrays: Mapping[str, Any], file: BinaryIO, origin: bytes = b"") -> None:
    """As an Arrow file of one row, with a list for each array."""
    lists = {name: pa.LargeListArray.from_arrays([0, len(each)], pa.array(each)) for name, each in arrays.items()}
    row = pa.record_batch(lists, metadata={"origin": origin})
    with pa.ipc.new_file(file, row.schema) as writer:
        writer.write_batch(row)


class Arrays(dict[str, Any]):
    """Those of a mapped file. Each is unwrapped when it is first asked for."""

    def __init__(self, data: Any) -> None:
        self._row = pa.ipc.open_file(data, options=pa.ipc.IpcReadOptions(use_threads=False)).get_batch(0)
        self._names = set(self._row.schema.names)
        self.origin: bytes = self._row.schema.metadata[b"origin"]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __missing__(self, name: str) -> Any:
        values = self._row.column(name).values
        self[name] = values if pa.types.is_string(values.type) else values.to_numpy()
        return self[name]
