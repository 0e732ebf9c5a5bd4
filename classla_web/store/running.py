"""What all PyTorch models share: how work is cut into batches, and how it reaches a device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from classla_web.errors import ClasslaWebError
from classla_web.store.prepared import Ids, first_line, lacks_memory


def usable_device(name: str) -> torch.device:
    """A card that PyTorch has no kernels for is listed and gives memory, so only a computation tells."""
    try:
        device = torch.device(name)
        ones = torch.ones(8, 8, device=device)
        (ones @ ones).tanh().sum().item()
    except Exception as error:  # CUDA reports its faults as any of several types
        raise ClasslaWebError(
            f"PyTorch {torch.__version__} cannot compute on {name} ({first_line(error)}). Check the card and its "
            "driver, install a PyTorch that is built for them (pytorch.org/get-started), or use --device cpu."
        ) from error
    if device.type == "cuda":
        # By default cuDNN's LSTMs round to 10 bits, which changes tags. Its attention is planned anew for each shape.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cuda.enable_cudnn_sdp(False)
    return device


def sent(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """An ordinary copy to a GPU would wait for all the work before it."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums come out the same in the main process as in a worker only with the same number of threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def in_batches(lengths: Ids, budget: int, run: Callable[[Ids], None], shortest_share: float = 0) -> None:
    """Calls `run` with the numbers of items, longest first, that fit `budget` when padded to one length.

    No item is shorter than `shortest_share` of its batch's longest. A batch that does not fit in memory is halved,
    as are those after it.
    """
    order = np.argsort(-lengths, kind="stable")
    done = 0
    with one_thread(), torch.inference_mode():
        while done < len(order):
            longest = int(lengths[order[done]])
            rows = order[done : done + max(budget // longest, 1)]
            rows = rows[lengths[rows] >= shortest_share * longest]
            try:
                run(rows)
            except (MemoryError, RuntimeError) as error:
                if not lacks_memory(error):
                    raise
                if len(rows) == 1:
                    raise ClasslaWebError(
                        "The device has too little memory for even one sentence or text. "
                        "Stop other programs on it, lower --jobs, or use another --device."
                    ) from error
                budget = len(rows) // 2 * longest
            else:
                done += len(rows)
