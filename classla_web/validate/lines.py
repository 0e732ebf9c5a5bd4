"""Reads any file in bounded pieces."""

import errno
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from xopen import xopen

from classla_web.validate.faults import Finding, Kind, Validation

_BLOCK_BYTES = 1 << 19
# Once it has freed a buffer this large, malloc stops handing each block's arrays back to the system.
_READ_BYTES = 1 << 22
_MAX_SMALL_FILE_BYTES = 1 << 20


def read_blocks(path: Path, max_line_bytes: int, validation: Validation) -> Iterator[tuple[int, bytes]]:
    """Blocks of whole lines, each with the number of its first line. Overlong lines are cut and reported."""
    number = 1
    rest = b""
    for data in _read(path, validation):
        if len(rest) > max_line_bytes:
            rest = rest[: max_line_bytes + 1]
            if (end := data.find(b"\n")) < 0:
                continue
            data = data[end:]
            validation.add(path, number, Finding(Kind.LONG_LINE, f"the line exceeds {max_line_bytes:,} bytes"))
        end = data.rfind(b"\n") + 1
        if end:
            block, rest = rest + memoryview(data)[:end], data[end:]
            yield number, block
            number += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # faster than bytes.count
        else:
            rest += data


def _read(path: Path, validation: Validation) -> Iterator[bytes]:
    """The file's content, with a final line feed."""
    last = b"\n"
    try:
        with xopen(str(path), "rb", threads=0) as stream:
            while data := stream.read(_READ_BYTES):
                for start in range(0, len(data), _BLOCK_BYTES):
                    yield (last := data[start : start + _BLOCK_BYTES])
    except Exception as error:  # each decompressor raises classes of its own
        validation.add(path, 0, Finding(Kind.UNREADABLE, f"the file is damaged or cut short ({error})"))
        return
    if not last.endswith(b"\n"):
        yield b"\n"


def read_small_file(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(errno.ENOENT, "No such file", str(path))
    if path.stat().st_size > _MAX_SMALL_FILE_BYTES:
        raise OSError(errno.EFBIG, "Too large to be a registry or definition file", str(path))
    return path.read_text(encoding="utf-8", errors="replace")
