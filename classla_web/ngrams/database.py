"""DuckDB, which groups and sorts on all cores and spills to disk what does not fit in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

from classla_web.errors import ClasslaWebError

Columns = Mapping[str, NDArray[Any]]

ROWS_PER_FETCH = 122_880  # one of DuckDB's row groups
_DATABASE_SHARE = 0.3  # of the memory; the rest is for Python, the vocabulary and the rows on their way
_MEMORY_PER_THREAD = 250 * 10**6  # with less, DuckDB's threads starve each other


class Database:
    def __init__(self, scratch: Path, memory: int, cores: int) -> None:
        self.threads = max(1, min(cores, memory // _MEMORY_PER_THREAD))
        self.spilled_bytes = 0
        self._connection = duckdb.connect(
            config={
                "threads": self.threads,
                "memory_limit": f"{int(memory * _DATABASE_SHARE)}B",
                "temp_directory": str(scratch / "spilled"),
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        # In a notebook without ipywidgets the bar is off, and setting it to anything is an error.
        if self.run("SELECT current_setting('enable_progress_bar')")[0][0]:
            self.run("SET enable_progress_bar = false")

    def run(self, statement: str, *parameters: object) -> list[Any]:
        return self._connection.execute(statement, parameters).fetchall()

    def append(self, table: str, columns: Columns) -> None:
        self._connection.register("incoming", dict(columns))
        self.run(f"CREATE TABLE IF NOT EXISTS {table} AS FROM incoming LIMIT 0")
        self.run(f"INSERT INTO {table} FROM incoming")
        self._connection.unregister("incoming")

    def derive(self, table: str, query: str, dropping: str = "") -> None:
        self.run(f"CREATE TABLE {table} AS {query}")
        ((spilled,),) = self.run("SELECT coalesce(sum(size), 0) FROM duckdb_temporary_files()")
        self.spilled_bytes = max(self.spilled_bytes, spilled)
        if dropping:
            self.run(f"DROP TABLE {dropping}")

    def size(self, table: str) -> int:
        return int(self.run(f"SELECT count(*) FROM {table}")[0][0])

    def rows(self, table: str, start: int, stop: int) -> Columns:
        return self._connection.execute(f"FROM {table} WHERE rowid >= {start} AND rowid < {stop}").fetchnumpy()

    def batches(self, table: str) -> Iterator[Columns]:
        for start in range(0, self.size(table), ROWS_PER_FETCH):
            yield self.rows(table, start, start + ROWS_PER_FETCH)

    def close(self) -> None:
        self._connection.close()


@contextmanager
def open_database(scratch: Path, memory: int, cores: int) -> Iterator[Database]:
    database = Database(scratch, memory, cores)
    try:
        yield database
    except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
        raise ClasslaWebError(
            f"Counting ran out of memory or disk ({str(error).splitlines()[0]}). "
            "Raise --memory or make room; the same command goes on from the finished shards."
        ) from error
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # as DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise
    finally:
        database.close()
