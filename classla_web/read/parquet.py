"""Parquet tables, whose rows are read like those of JSONL."""

import json
from collections.abc import Iterator

from classla_web.errors import ClasslaWebError, needing_extra
from classla_web.io.files import Member
from classla_web.read import jsonl
from classla_web.read.record import Record

NAME = "Parquet"
_ROWS_PER_BATCH = 256


def recognises(member: Member) -> bool:
    return member.head.startswith(b"PAR1")


def records(member: Member) -> Iterator[Record]:
    with needing_extra("parquet", f"{member.name}: reading Parquet"):
        import pyarrow.parquet

    with member.seekable() as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            rows = (
                row for batch in table.iter_batches(_ROWS_PER_BATCH, use_threads=False) for row in batch.to_pylist()
            )
            for number, row in enumerate(rows, 1):
                yield Record(member.name, number, json.dumps(row, ensure_ascii=False, default=_as_text), jsonl.parse)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise ClasslaWebError(
                f"{member.name}: truncated or damaged ({error}). Download or copy it again."
            ) from error


def _as_text(value: object) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
