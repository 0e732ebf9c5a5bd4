"""DuckDB, which groups and sorts on all cores and spills to disk, and the vocabulary that it numbers."""

import glob
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from classla_web.errors import ClasslaWebError
from classla_web.ngrams import END, START, UNKNOWN

Columns = Mapping[str, NDArray[Any]]

NO_TOKEN = 0  # fills a window past the end of its sentence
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
            "Raise --memory or make room; the same command resumes from the finished shards."
        ) from error
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # as DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise
    finally:
        database.close()


class Vocabulary:
    """Numbers the tokens of all blocks in byte order, from 1, so that sorting ids sorts n-grams."""

    def __init__(self, database: Database, types: Path, min_count: int) -> None:
        """`types` holds those of all blocks, in order, under a header, and the table `frequencies` their counts."""
        self._database = database
        self._taken = 0
        database.run(
            """CREATE TABLE types AS FROM read_csv(?, columns = {token: VARCHAR},
                delim = '\t', quote = '', escape = '', nullstr = ' ', header = true, auto_detect = false,
                hive_partitioning = false, max_line_size = 262144, buffer_size = 4194304)""",
            glob.escape(str(types)),
        )
        database.derive(
            "vocabulary",
            f"""SELECT token FROM types POSITIONAL JOIN frequencies GROUP BY token
                HAVING sum(frequency) >= {min_count} OR token IN ('{START}', '{END}')
                UNION ALL SELECT '{UNKNOWN}' ORDER BY token""",
            dropping="frequencies",
        )
        special = dict(
            database.run("SELECT token, rowid + 1 FROM vocabulary WHERE token IN (?, ?, ?)", START, END, UNKNOWN)
        )
        database.derive(
            "ids",
            f"""SELECT coalesce(vocabulary.rowid + 1, {special[UNKNOWN]})::UINTEGER AS id
                FROM types LEFT JOIN vocabulary USING (token) ORDER BY types.rowid""",
            dropping="types",
        )
        self.special_ids = list(special.values())
        self.size = database.size("vocabulary")
        self.known_tokens = self.size - len(special)

    def next_ids(self, type_count: int) -> NDArray[np.uint32]:
        """The ids of the next block's types."""
        self._taken += type_count
        return self._database.rows("ids", self._taken - type_count, self._taken)["id"]

    def tokens(self) -> Iterator[list[str]]:
        """In the order of their ids, a part at a time."""
        return (batch["token"].tolist() for batch in self._database.batches("vocabulary"))
