"""Progress on stderr: a bar on a terminal, plain lines in a log."""

import sys
import time
from collections import Counter

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, total_bytes: int | None, shown: bool) -> None:
        self._total_bytes = total_bytes
        self._start = self._last_line = time.monotonic()
        self._resumed_bytes = self._resumed_tokens = 0
        self._in_lines = shown and not sys.stderr.isatty()
        layout = "{percentage:3.0f}%|{bar}| {desc}" if total_bytes else "{desc}"
        self._bar = tqdm(total=total_bytes, bar_format=layout, leave=False, disable=self._in_lines or not shown)

    def show(self, bytes_read: int, totals: Counter[str], resumed: bool = False) -> None:
        now = time.monotonic()
        status = f"{totals['documents']:,} documents, {totals['tokens']:,} tokens"
        if resumed:  # an earlier run's work says nothing of this one's speed
            self._start, self._resumed_bytes, self._resumed_tokens = now, bytes_read, totals["tokens"]
            status += ", finished earlier"
        else:
            elapsed = max(now - self._start, 1e-3)
            status += f", {(totals['tokens'] - self._resumed_tokens) / elapsed:,.0f} tokens/s"
            if self._total_bytes and bytes_read > self._resumed_bytes:
                left = elapsed * (self._total_bytes - bytes_read) / (bytes_read - self._resumed_bytes)
                status += f", {tqdm.format_interval(left)} left"
        self._bar.n = bytes_read
        self._bar.set_description_str(status)
        if self._in_lines and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            share = f"{bytes_read / self._total_bytes:.0%}: " if self._total_bytes else ""
            print(share + status, file=sys.stderr, flush=True)

    def close(self) -> None:
        self._bar.close()
