"""Runs a network's training for so many epochs or until a deadline, with progress and checkpoints."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from classla_web.errors import writing
from classla_web.run.progress import Progress

SECONDS_BETWEEN_CHECKPOINTS = 60
_PARTS = 1000
_TRIAL_SECONDS, _SECONDS_BETWEEN_TRIALS = 2, 120


def _fastest_threads(most: int) -> Generator[None, int, None]:
    """Is sent each step's tokens. Threads gain on idle cores and lose much on busy ones, so they are timed."""

    def speed(threads: int, seconds: float) -> Generator[None, int, float]:
        torch.set_num_threads(threads)
        start, tokens = time.monotonic(), 0
        while (elapsed := time.monotonic() - start) < seconds:
            tokens += yield
        return tokens / elapsed

    try:
        yield from speed(1, _TRIAL_SECONDS)  # the first steps are slow
        while True:
            alone = yield from speed(1, _TRIAL_SECONDS)
            together = yield from speed(most, _TRIAL_SECONDS)
            yield from speed(most if together > alone else 1, _SECONDS_BETWEEN_TRIALS)
    finally:
        torch.set_num_threads(1)


class Schedule(NamedTuple):
    name: str
    checkpoint: Path
    seconds: float  # for what is left to do
    epochs: float | None  # if the user has chosen
    threads: int  # at most
    shown: bool

    def run(
        self,
        network: nn.Module,
        optimiser: Any,
        epochs: float,
        batches: Callable[[int], Iterator[tuple[float, NDArray[np.intp]]]],
        step: Callable[[NDArray[np.intp], float], int],
    ) -> float:
        """`batches` takes a seed; `step` takes a batch and the share that is done, and counts its tokens.

        Gives the number of epochs that there was time for.
        """
        done, epoch, tokens, epochs = 0.0, 0.0, 0, float(min(epochs, self.epochs or epochs))
        with (
            closing(Progress(_PARTS, "tokens", self.shown)) as progress,
            closing(_fastest_threads(self.threads)) as threads,
        ):
            if self.checkpoint.exists():
                weights, state, done, epoch, tokens = torch.load(self.checkpoint, next(network.parameters()).device)
                network.load_state_dict(weights)
                optimiser.load_state_dict(state)
                progress.show(int(_PARTS * done), tokens, f"{self.name}, epoch {epoch:.1f}", resumed=True)
            network.train()
            torch.manual_seed(tokens)
            earlier, start = done, time.monotonic()
            due = start + SECONDS_BETWEEN_CHECKPOINTS
            next(threads)
            for share, batch in batches(tokens) if done < 1 else ():
                threads.send(count := step(batch, done))
                tokens, epoch, now = tokens + count, epoch + share, time.monotonic()
                done = min(max(epoch / epochs, earlier + (1 - earlier) * (now - start) / max(self.seconds, 1e-3)), 1)
                progress.show(int(_PARTS * done), tokens, f"{self.name}, epoch {epoch:.1f}")
                if done == 1 or now > due:
                    draft = self.checkpoint.with_suffix(".part")
                    with writing(draft), draft.open("wb") as file:
                        torch.save((network.state_dict(), optimiser.state_dict(), done, epoch, tokens), file)
                    draft.replace(self.checkpoint)
                    due = now + max(SECONDS_BETWEEN_CHECKPOINTS, 20 * (time.monotonic() - now))  # a teacher's is large
                if done == 1:
                    break
        network.eval()
        return epoch
