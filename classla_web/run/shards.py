"""A shard is a run of input documents that a worker turns into one file per format."""

import io
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from isal import isal_zlib

from classla_web.read.record import Record
from classla_web.run.batches import batches

# Shards grow, so that a small crawl is spread over the cores and a huge one does not end in a million files.
FIRST_SHARD_CHARS = 1 << 18
SHARDS_PER_DOUBLING = 16
DOUBLINGS = 5


@dataclass
class Shard:
    number: int
    first_entry: int
    digest: str  # of its records, to know it again in a later run
    crashed: dict[int, str] = field(default_factory=dict)  # the entries that kill a worker, and how


def shards(records: Iterable[Record]) -> Iterator[tuple[Shard, bytes]]:
    """Each shard with its pickled records."""
    sizes = (FIRST_SHARD_CHARS << min(number // SHARDS_PER_DOUBLING, DOUBLINGS) for number in count())
    first_entry = 1
    for number, batch in enumerate(batches(records, Record.size, sizes)):
        buffer = io.BytesIO()
        pickler = pickle.Pickler(buffer, protocol=5)
        pickler.fast = True  # no back-references, so equal records give equal bytes
        pickler.dump(batch)
        pickled = buffer.getvalue()
        yield Shard(number, first_entry, f"{len(pickled)}:{isal_zlib.crc32(pickled):08x}"), pickled
        first_entry += len(batch)
