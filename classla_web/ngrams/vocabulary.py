"""Numbers the tokens of all blocks in byte order, from 1, so that sorting ids sorts n-grams."""

import glob
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classla_web.ngrams.database import Database
from classla_web.ngrams.plan import END, START, UNKNOWN

NO_TOKEN = 0  # fills a window past the end of its sentence


class Vocabulary:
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
