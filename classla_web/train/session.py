"""What the steps of one training share: the work folder, the time that is left, and progress."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from classla_web.run.progress import Progress
from classla_web.train.schedule import Schedule
from classla_web.train.text import Text


@dataclass(frozen=True)
class Session:
    work: Path
    deadline: float  # by `time.monotonic`; may be infinite
    epochs: float | None
    threads: int
    shown: bool

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def say(self, message: str) -> None:
        if self.shown:
            print(message, file=sys.stderr, flush=True)

    def progress(self, tokens: int) -> closing[Progress]:
        return closing(Progress(tokens, "tokens", self.shown))

    def schedule(self, name: str, share: float = 1, reserved_seconds: float = 0) -> Schedule:
        """For a network that may take this share of the time left, less what later steps need."""
        left, checkpoint = self.seconds_left(), self.work / f"{name}.pt"
        if checkpoint.exists():
            self.say(f"Resuming {name} from its checkpoint.")
        seconds = math.inf if left == math.inf else share * left - min(reserved_seconds, left / 2)
        return Schedule(name, checkpoint, seconds, self.epochs, self.threads, self.shown)

    def kept(self, name: str, make: Callable[[], Text]) -> Text:
        """Made once, however often training is resumed."""
        if not (path := self.work / f"{name}.npz").exists():
            make().save(draft := self.work / f"{name}.part.npz")
            draft.replace(path)
        return Text.load(path)
