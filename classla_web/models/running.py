"""What all PyTorch models share: how they are loaded, and how work is cut into batches for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from classla_web.errors import ClasslaWebError

Rows = NDArray[np.intp]


@contextmanager
def loading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise ClasslaWebError(f"There is not enough memory to load {path}. Free some, or lower --jobs.") from error
    except Exception as error:  # unpickling a wrong file can raise anything
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise ClasslaWebError(f"{path} cannot be loaded as {what} ({cause}). Replace it with one.") from error


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums come out the same in the main process as in a worker only with the same number of threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def in_batches(lengths: NDArray[np.intp], budget: int, run: Callable[[Rows], None]) -> None:
    """Calls `run` with the numbers of items, longest first, that fit `budget` when padded to one length.

    A batch that does not fit in memory is halved, as are those after it.
    """
    order = np.argsort(-lengths, kind="stable")
    done = 0
    with one_thread(), torch.inference_mode():
        while done < len(order):
            longest = int(lengths[order[done]])
            rows = order[done : done + max(budget // longest, 1)]
            try:
                run(rows)
            except (MemoryError, torch.OutOfMemoryError) as error:
                if len(rows) == 1:
                    raise ClasslaWebError(
                        "The device has too little memory for even one sentence or text. "
                        "Stop other programs on it, or use --device cpu."
                    ) from error
                budget = len(rows) // 2 * longest
            else:
                done += len(rows)
