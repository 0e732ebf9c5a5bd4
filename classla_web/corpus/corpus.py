"""A built corpus, from Python."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from isal import igzip

from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import REJECTED, REJECTED_SUFFIX, read_manifest, shard_path
from classla_web.errors import ClasslaWebError
from classla_web.formats import OUTPUT_FORMATS
from classla_web.read.files import readable


class Corpus:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.manifest = read_manifest(self.path)
        self.counts = Counts.from_json(self.manifest["counts"])

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r})"

    def texts(self) -> Iterator[dict[str, Any]]:
        """The JSONL row of each text, in order."""
        if "jsonl" not in self.manifest["settings"]["to"]:
            raise ClasslaWebError(f"{self.path}: it was built without JSONL. Build it again with jsonl in --to.")
        return self._rows("jsonl", OUTPUT_FORMATS["jsonl"].suffix)

    def rejected(self) -> Iterator[dict[str, Any]]:
        """The row of each document that was left out, with its reason."""
        return self._rows(REJECTED, REJECTED_SUFFIX)

    def _rows(self, part: str, suffix: str) -> Iterator[dict[str, Any]]:
        for number in range(self.manifest["shards"]):
            path = shard_path(self.path, part, number, suffix)
            with readable(str(path)), igzip.open(path) as lines:
                yield from map(json.loads, lines)
