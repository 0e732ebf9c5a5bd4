"""Progress on stderr for work that goes shard by shard: a bar on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_SECONDS_BEFORE_BAR, _SECONDS_BETWEEN_LINES = 1, 10


def steps(items: Iterable[Item], total: int | None, doing: str, shown: bool) -> Iterator[Item]:
    if not shown:
        yield from items
        return
    from tqdm import tqdm

    if sys.stderr.isatty():
        yield from tqdm(items, doing, total, leave=False, unit=" shards", delay=_SECONDS_BEFORE_BAR)
        return
    start = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = now
            line = tqdm.format_meter(done, total or 0, now - start, ncols=0, prefix=doing, unit=" shards")
            print(line, file=sys.stderr, flush=True)
