"""A shard is a run of input documents that one worker turns into one file per format."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from classla_web.pipeline.batches import batches
from classla_web.read import Crawl
from classla_web.read.record import Record

# Shards grow, so that a small crawl is spread over the cores and a huge one does not end in a million files.
FIRST_SHARD_CHARS = 1 << 18
SHARDS_PER_DOUBLING = 16
DOUBLINGS = 5


class Shard(NamedTuple):
    number: int
    first_document: int  # the place of its first record in the whole input, from 1
    records: list[Record]
    bytes_read: int  # how far into the input files it ends


def shards(crawl: Crawl) -> Iterator[Shard]:
    sizes = (FIRST_SHARD_CHARS << min(number // SHARDS_PER_DOUBLING, DOUBLINGS) for number in count())
    first_document = 1
    for number, records in enumerate(batches(crawl, Record.size, sizes)):
        yield Shard(number, first_document, records, crawl.bytes_read)
        first_document += len(records)
