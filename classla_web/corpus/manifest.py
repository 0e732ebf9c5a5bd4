"""`manifest.json` says what a corpus was built from and holds. It is written last: it marks the corpus whole."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from classla_web.corpus.migration import FORMAT_VERSION as FORMAT_VERSION
from classla_web.corpus.migration import resume_takedown
from classla_web.errors import ClasslaWebError
from classla_web.formats.dialects import DIALECTS
from classla_web.formats.registry import INDEX_FOLDER
from classla_web.io.drafts import BOILERPLATE as BOILERPLATE
from classla_web.io.drafts import MANIFEST as MANIFEST
from classla_web.io.drafts import REJECTED as REJECTED
from classla_web.io.drafts import REJECTED_SUFFIX as REJECTED_SUFFIX
from classla_web.io.drafts import UNFINISHED as UNFINISHED
from classla_web.io.drafts import settle
from classla_web.io.drafts import shard_path as shard_path
from classla_web.run.job import Tally
from classla_web.settings import FORMAT_NAMES

CATALOGUE, CATALOGUE_SUFFIX = "catalogue", ".jsonl.gz"
INDEX = "index"
REPORT, REPORT_DATA, TAKEDOWNS = "report.html", "report.json", "takedowns.txt"
# What a new build replaces. The list of take-downs outlives it.
CORPUS_PARTS = (REJECTED, CATALOGUE, INDEX, *FORMAT_NAMES, REPORT, REPORT_DATA)


def read_manifest(folder: Path) -> dict[str, Any]:
    resume_takedown(folder)
    settle(folder)
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / UNFINISHED).exists():
            raise ClasslaWebError(f"{folder}: the corpus is unfinished. Run its build again.")
        raise ClasslaWebError(f"{folder}: no {MANIFEST} here. Name a folder that `classla-web build` wrote.")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = int(manifest["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise ClasslaWebError(f"{path}: damaged ({error}). Restore it or build the corpus again.") from error
    if version > FORMAT_VERSION:
        raise ClasslaWebError(f"{path}: format version {version} is newer than this tool. Upgrade classla-web.")
    return manifest


def indexes_in(folder: Path) -> list[Path]:
    """What the concordancers compiled from the corpus. They hold its texts, so they go when those change."""
    indexes = (folder / dialect / INDEX_FOLDER for dialect in DIALECTS)
    return [index for index in indexes if index.is_dir() and not index.is_symlink()]


@dataclass
class Counts:
    documents: int = 0  # in the input: always the texts plus the rejected
    texts: int = 0
    paragraphs: int = 0
    sentences: int = 0
    tokens: int = 0
    repeated_paragraphs: int = 0  # dropped
    boilerplate_words: int = 0  # dropped
    boilerplate: Counter[str] = field(default_factory=Counter)  # dropped paragraphs, by kind
    rejected: Counter[str] = field(default_factory=Counter)  # documents, by reason
    foreign_paragraphs: Counter[str] = field(default_factory=Counter)  # dropped, by language
    qualities: Counter[str] = field(default_factory=Counter)  # kept paragraphs
    genres: Counter[str] = field(default_factory=Counter)
    topics: Counter[str] = field(default_factory=Counter)

    def to_json(self) -> dict[str, Any]:
        return {
            name: dict(sorted(value.items(), key=lambda item: (-item[1], item[0])))
            if isinstance(value, Counter)
            else value
            for name, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        counts = cls()
        for name in vars(counts).keys() & stored.keys():
            setattr(counts, name, type(getattr(counts, name))(stored[name]))
        return counts

    def add_dropped_paragraphs_to(self, tally: Tally) -> None:
        """What the filters dropped from within texts is not known per text, so it cannot be counted again."""
        tally.totals.update(repeated_paragraphs=self.repeated_paragraphs, boilerplate_words=self.boilerplate_words)
        tally.tables["foreign_paragraphs"].update(self.foreign_paragraphs)
        tally.tables["boilerplate"].update(self.boilerplate)

    @classmethod
    def from_tally(cls, tally: Tally) -> Self:
        return cls.from_json({**tally.totals, **tally.tables})
