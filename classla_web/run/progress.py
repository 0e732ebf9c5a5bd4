"""Progress on stderr, with its rate and the time left: a bar on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any, TypeVar

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 10


class Progress:
    """`total` is in any measure, such as bytes. The rate is of something else that is counted, in `unit`."""

    def __init__(self, total: int | None, unit: str, shown: bool) -> None:
        self._total, self._unit, self._shown = total, unit, shown
        self._start = self._last_line = time.monotonic()
        self._resumed_done = self._resumed_count = 0
        self._bar: Any = None
        if shown and sys.stderr.isatty():
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar}| {desc}" if total else "{desc}"
            bar = type("Bar", (tqdm,), {"monitor_interval": 0})  # its thread would keep workers from being forked
            self._bar = bar(total=total, bar_format=layout, leave=False)

    def show(self, done: int, count: int, lead: str, resumed: bool = False) -> None:
        now = time.monotonic()
        status = f"{lead}, {count:,} {self._unit}"
        if resumed:  # an earlier run's work says nothing of this one's speed
            self._start, self._resumed_done, self._resumed_count = now, done, count
            status += ", finished earlier"
        else:
            elapsed = max(now - self._start, 1e-3)
            status += f", {(count - self._resumed_count) / elapsed:,.0f} {self._unit}/s"
            if self._total and done > self._resumed_done:
                left = elapsed * max(self._total - done, 0) / (done - self._resumed_done)
                status += f", {timedelta(seconds=round(left))} left"
        if self._bar is not None:
            self._bar.n = done
            self._bar.set_description_str(status)
        elif self._shown and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            print((f"{done / self._total:.0%}: " if self._total else "") + status, file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def steps(shards: Iterable[Item], total: int | None, doing: str, shown: bool) -> Iterator[Item]:
    with closing(Progress(total, "shards", shown)) as progress:
        for done, shard in enumerate(shards, 1):
            yield shard
            progress.show(done, done, doing)
