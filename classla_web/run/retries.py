"""What to do when a worker dies or hangs: try again, then go one document at a time to find the cause."""

import logging
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from classla_web.errors import ClasslaWebError
from classla_web.run.shards import Shard
from classla_web.run.tasks import Attempt
from classla_web.run.workers import WorkerLost
from classla_web.run.workers.pool import Pool

log = logging.getLogger(__name__)
Result = TypeVar("Result")

WHOLE_TRIES = 3
STRIKES = 2  # a document is rejected when a worker is lost this often with it alone in hand
# Past these, the fault lies with the machine and not with a document.
MOST_UNEXPLAINED_LOSSES = 6
MOST_CRASHED_PER_SHARD = 5


def persevere(
    pool: Pool, task: Callable[[Attempt], Result], shard: Shard, source: Path, timeout: float
) -> tuple[Result, Path]:
    """The task's result, and the folder that holds its files."""
    losses = 0
    strikes: Counter[int] = Counter()
    while True:
        folder = Path(tempfile.mkdtemp(dir=source.parent))
        attempt = Attempt(shard, source, folder, one_by_one=losses >= WHOLE_TRIES)
        pulse = _Pulse(attempt.heartbeat, timeout)
        try:
            return pool.run(partial(task, attempt), pulse.has_stopped), folder
        except WorkerLost as loss:
            losses += 1
            log.warning("Shard %d lost its worker: %s. Trying again.", shard.number, loss)
            if attempt.one_by_one and (suspect := pulse.entry_in_hand()):
                strikes[suspect] += 1
                if strikes[suspect] == STRIKES:
                    shard.crashed[suspect] = str(loss)
            explained = sum(count for count in strikes.values() if count >= STRIKES)
            if losses - explained >= MOST_UNEXPLAINED_LOSSES or len(shard.crashed) > MOST_CRASHED_PER_SHARD:
                raise ClasslaWebError(
                    f"Workers keep failing on shard {shard.number}: {loss}. If memory ran out, lower --jobs. "
                    "The same command goes on from the finished shards."
                ) from loss


class _Pulse:
    def __init__(self, heartbeat: Path, timeout: float) -> None:
        self._heartbeat, self._timeout = heartbeat, timeout
        self._last: str | None = None
        self._changed = time.monotonic()  # by our clock: a cluster's clocks differ

    def _read(self) -> str | None:
        return self._heartbeat.read_text() if self._heartbeat.exists() else None

    def entry_in_hand(self) -> int:
        return int(self._read() or 0)

    def has_stopped(self) -> bool:
        beat = self._read()
        if beat is None or beat != self._last:  # None while the task waits in a cluster's queue
            self._last, self._changed = beat, time.monotonic()
        return time.monotonic() - self._changed > self._timeout
