"""Groups a stream into lists. The cuts depend on the input alone, never on the number of workers."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

BATCH_CHARS = 200_000  # about 30,000 tokens: enough to work in arrays, little enough to keep memory low


def batches(items: Iterable[Item], size_of: Callable[[Item], int], sizes: Iterator[int]) -> Iterator[list[Item]]:
    """A list is closed as soon as it reaches its size, the next in `sizes`."""
    batch: list[Item] = []
    room = next(sizes)
    for item in items:
        batch.append(item)
        room -= size_of(item)
        if room <= 0:
            yield batch
            batch, room = [], next(sizes)
    if batch:
        yield batch
