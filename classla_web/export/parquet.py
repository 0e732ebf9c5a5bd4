"""Writes JSONL rows as Parquet."""

from pathlib import Path

import msgspec
import pyarrow
import pyarrow.parquet

from classla_web.formats.schema import NUMERIC_FIELDS
from classla_web.formats.stored import as_string

_ROW_GROUP_BYTES = 1 << 25


class ParquetFile:
    def __init__(self, path: Path, fields: tuple[str, ...]) -> None:
        self._schema = pyarrow.schema(
            (name, pyarrow.float64() if name in NUMERIC_FIELDS else pyarrow.string()) for name in fields
        )
        self._writer = pyarrow.parquet.ParquetWriter(path, self._schema, compression="zstd")
        self._lines = bytearray()

    def write(self, lines: bytes, /) -> None:
        self._lines += lines
        if len(self._lines) >= _ROW_GROUP_BYTES:
            self._write_row_group()

    def close(self) -> None:
        if self._lines:
            self._write_row_group()
        self._writer.close()

    def _write_row_group(self) -> None:
        rows = msgspec.json.Decoder().decode_lines(self._lines)
        self._lines.clear()
        columns = {name: [row.get(name) for row in rows] for name in self._schema.names}
        for name in columns.keys() - NUMERIC_FIELDS:
            columns[name] = [None if value is None else as_string(value) for value in columns[name]]
        self._writer.write_table(pyarrow.table(columns, self._schema))
