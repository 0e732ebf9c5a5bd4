"""Progress on stderr: a bar on a terminal, plain lines in a log."""

import sys
import time

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, total_bytes: int | None, shown: bool) -> None:
        self._total_bytes = total_bytes
        self._start = self._last_line = time.monotonic()
        self._layout = (
            "{percentage:3.0f}%{bar} {elapsed}, {remaining} left{postfix}"
            if total_bytes
            else "{elapsed}{postfix}"
        )
        on_terminal = shown and sys.stderr.isatty()
        self._bar = (
            tqdm(total=total_bytes, bar_format=self._layout, leave=False, smoothing=0)
            if on_terminal
            else None
        )
        self._in_lines = shown and not on_terminal

    def show(self, bytes_read: int, documents: int, tokens: int) -> None:
        now = time.monotonic()
        elapsed = now - self._start
        status = f"{documents:,} documents, {tokens:,} tokens, {tokens / elapsed:,.0f} tokens/s"
        if self._bar is not None:
            self._bar.n = bytes_read
            self._bar.set_postfix_str(status)
        elif self._in_lines and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            layout = self._layout.replace("{bar}", "")
            print(
                tqdm.format_meter(bytes_read, self._total_bytes, elapsed, bar_format=layout, postfix=status),
                file=sys.stderr,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
