"""Reads the texts that the compact classifier is trained and scored on."""

import json
import lzma
from pathlib import Path
from typing import NamedTuple

from classla_web.labels import GENRES


class Example(NamedTuple):
    text: str
    labels: dict[str, str]  # by attribute; only the HPLT texts have a topic
    source: str  # the file's name without its split: "hplt-bg", "ginco-sl"


def read_examples(folder: Path, *patterns: str) -> list[Example]:
    """The rows of the files `PATTERN.jsonl.xz`."""
    examples = []
    for pattern in patterns:
        paths = sorted(folder.glob(f"{pattern}.jsonl.xz"))
        if not paths:
            raise SystemExit(f"{folder} has no {pattern}.jsonl.xz.")
        for path in paths:
            with lzma.open(path, "rt", encoding="utf-8") as file:
                for row in map(json.loads, file):
                    # The MaCoCu sample carries its author's check of each predicted label.
                    genre = row.get("human_label", row["label"])
                    labels = {"genre": genre} | ({"topic": row["topic"]} if "topic" in row else {})
                    if genre in GENRES:
                        examples.append(Example(row["text"], labels, path.name.split(".")[0]))
    return examples
