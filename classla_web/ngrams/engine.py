"""Blocks in, sorted count files out."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from classla_web.ngrams import Plan
from classla_web.ngrams.blocks import read_blocks
from classla_web.ngrams.database import Columns, Database, Vocabulary, open_database
from classla_web.ngrams.lines import LineWriter, SliceLines
from classla_web.ngrams.windows import (
    COUNT,
    SLICE,
    Counted,
    count_runs,
    in_order,
    token_columns,
    windows_of,
)


@dataclass
class Written:
    lines: Counter[str] = field(default_factory=Counter)  # by file name
    known_tokens: int = 0  # the distinct ones that reach the vocabulary threshold
    has_words: bool = False  # whether any of those is in the files
    spilled_bytes: int = 0


def count(
    files: Sequence[Path],
    plan: Plan,
    folder: Path,
    scratch: Path,
    memory: int,
    cores: int,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Written:
    """Appends the n-grams of the blocks in `files` to the files that `plan` names in `folder`."""
    written = Written()
    with open_database(scratch, memory, cores) as database:
        slice_sizes = _gather_types(files, scratch / "types", database)
        if not slice_sizes:
            return written
        slices = sorted(slice_sizes)  # the order of code points is that of UTF-8 bytes
        slice_ids = {name: number for number, name in enumerate(slices)}
        vocabulary = Vocabulary(database, scratch / "types", plan.min_vocabulary_count)
        windows = (
            windows_of(block, vocabulary.next_ids(len(block.frequencies)), slice_ids, plan)
            for block in read_blocks(files)
        )
        batches = in_order(database, windows, len(slices), vocabulary.size, plan)
        batches = _reported(batches, slice_sizes.total(), on_progress)
        counted = count_runs(batches, np.array([plan.min_count(name) for name in slices]), plan)
        counted = _noting_words(counted, vocabulary.special_ids, written)
        if plan.most_frequent_first:
            counted = _by_frequency(database, counted)
        writer = LineWriter(vocabulary.tokens(), slices, [slice_sizes[name] for name in slices], plan)
        for order, parts in _spelt(writer, counted, database.threads):
            for slice_id, line_count, lines in parts:
                name = plan.file_name(slices[slice_id], order)
                written.lines[name] += line_count
                with (folder / name).open("ab") as file:
                    file.writelines(lines)
        written.known_tokens, written.spilled_bytes = vocabulary.known_tokens, database.spilled_bytes
    return written


def _gather_types(files: Sequence[Path], types: Path, database: Database) -> Counter[str]:
    """Stores the types of all blocks and their frequencies, and returns the number of tokens in each slice."""
    sizes: Counter[str] = Counter()
    with types.open("wb") as file:
        file.write(b"token\n")
        for block in read_blocks(files):
            file.write(block.types)
            database.append("frequencies", {"frequency": block.frequencies})
            for name, size in zip(block.slices, block.sizes, strict=True):
                sizes[name] += size
    return sizes


def _reported(batches: Iterable[Columns], total: int, on_progress: Callable[[float], None]) -> Iterator[Columns]:
    done = 0
    for batch in batches:
        yield batch
        done += len(batch[SLICE])
        on_progress(done / total)


def _noting_words(counted: Iterable[Counted], special_ids: list[int], written: Written) -> Iterator[Counted]:
    (first,) = token_columns(1)
    for each in counted:
        written.has_words = written.has_words or not np.isin(each.columns[first], special_ids).all()
        yield each


def _by_frequency(database: Database, counted: Iterable[Counted]) -> Iterator[Counted]:
    orders = set()
    for order, columns in counted:
        database.append(f"counted{order}", columns)
        orders.add(order)
    for order in sorted(orders):
        keys = ", ".join([SLICE, f"{COUNT} DESC", *token_columns(order)])
        database.derive(f"ranked{order}", f"FROM counted{order} ORDER BY {keys}", dropping=f"counted{order}")
        yield from (Counted(order, columns) for columns in database.batches(f"ranked{order}"))


def _spelt(writer: LineWriter, counted: Iterable[Counted], threads: int) -> Iterator[tuple[int, list[SliceLines]]]:
    """In order, on threads: NumPy copies without the interpreter's lock."""
    pending: deque[Future[tuple[int, list[SliceLines]]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for each in counted:
            pending.append(pool.submit(lambda each: (each.order, writer.lines(each)), each))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
