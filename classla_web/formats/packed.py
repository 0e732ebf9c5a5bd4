"""Strings as Arrow arrays of bytes, which are joined and copied without a Python object for each.

pyarrow is slow to import, and `pyarrow.array` would import pandas too. So it is imported late and given buffers.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from classla_web.document import Indices

Packed: TypeAlias = Any  # an array of the type large_binary that is no slice of another


def _pool() -> Any:
    """Arrow's own would hold further memory beside NumPy's, and map it anew for each batch."""
    import pyarrow as pa

    return pa.system_memory_pool()


def between(data: bytes | NDArray[np.uint8], edges: Indices) -> Packed:
    """The bytes from each edge to the next, without a copy."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(np.ascontiguousarray(edges, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def taken(values: Packed, indices: Indices) -> Packed:
    import pyarrow as pa
    import pyarrow.compute as pc

    buffer = pa.py_buffer(np.ascontiguousarray(indices, np.int64))
    return pc.take(values, pa.Array.from_buffers(pa.int64(), len(indices), [None, buffer]), memory_pool=_pool())


def ranges(data: bytes | NDArray[np.uint8], starts: Indices, ends: Indices) -> Packed:
    """They are in ascending order and do not overlap."""
    edges = np.zeros(2 * len(starts) + 1, np.int64)
    edges[1::2], edges[2::2] = starts, ends
    return taken(between(data, edges), np.arange(1, len(edges) - 1, 2))


def packed_columns(cells: Iterable[str], width: int) -> list[Packed]:
    """Of a table of at least one row, given cell by cell. No cell holds a null character."""
    data = "\0".join(cells).encode()
    edges = np.concatenate(([-1], np.flatnonzero(np.frombuffer(data, np.uint8) == 0), [len(data)]))
    return [ranges(data, edges[index:-1:width] + 1, edges[index + 1 :: width]) for index in range(width)]


def packed(values: Iterable[str]) -> Packed:
    encoded = list(map(str.encode, values))
    return between(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


def distinct(values: Packed) -> tuple[list[bytes], Indices]:
    """Also gives each value's index among them."""
    encoded = values.dictionary_encode()
    ids = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(values))
    return encoded.dictionary.to_pylist(), ids.astype(np.intp)


def mapped(function: Callable[[str], str], values: Packed) -> Packed:
    """For values that repeat."""
    kinds, ids = distinct(values)
    return taken(packed(map(function, map(bytes.decode, kinds))), ids)


def side_by_side(columns: Sequence[Packed | str], separator: str = "") -> Packed:
    """Joins the values of each row. A string stands for a column that has it in every row."""
    import pyarrow.compute as pc

    parts = [packed([each])[0] if isinstance(each, str) else each for each in (*columns, separator)]
    return pc.binary_join_element_wise(*parts, memory_pool=_pool())


def edges_of(values: Packed) -> Indices:
    """Where each begins in `concatenated`, and where the last ends."""
    return np.frombuffer(values.buffers()[1], np.int64, len(values) + 1)


def regrouped(values: Packed, ends: Indices) -> Packed:
    """The runs of values up to each of these numbers, each as one value, without a copy."""
    return between(values.buffers()[2], edges_of(values)[np.append(0, ends)])


def concatenated(values: Packed) -> bytes:
    data = values.buffers()[2]
    return bytes(data[: edges_of(values)[-1]]) if len(values) and data else b""


def interleaved(
    columns: Sequence[tuple[Packed, Indices]], insertions: Sequence[tuple[Packed, Indices, Indices]]
) -> Packed:
    """Row by row, the value that each column's ids choose. An insertion's values go before the rows that it names last.

    Insertions before the same row keep their order.
    """
    import pyarrow as pa

    parts = [*columns, *insertions]
    shifts = np.cumsum([0, *(len(part[0]) for part in parts)])
    ids = [part[1] + shift for part, shift in zip(parts, shifts, strict=False)]
    order = np.stack(ids[: len(columns)], axis=1).ravel()
    before = np.concatenate([rows for _, _, rows in insertions]) * len(columns)
    order = np.insert(order, before, np.concatenate(ids[len(columns) :]))
    return taken(pa.concat_arrays([part[0] for part in parts], _pool()), order)
