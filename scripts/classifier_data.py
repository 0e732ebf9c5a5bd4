"""Reads the texts that the compact classifier is trained and scored on."""

import json
import lzma
from pathlib import Path
from typing import NamedTuple

from classla_web.classify import GENERATED
from classla_web.labels import GENRES

# The `flag` of a machine-made text.
MACHINE_MADE = "mt"


class Example(NamedTuple):
    text: str
    labels: dict[str, str]  # by attribute; only the HPLT texts have a topic and a flag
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
                    given = {"genre": genre, "topic": row.get("topic"), GENERATED: row.get("flag")}
                    labels = {attribute: label for attribute, label in given.items() if label}
                    if genre in GENRES:
                        examples.append(Example(row["text"], labels, path.name.split(".")[0]))
    return examples


def read_ginco_translations(path: Path) -> list[str]:
    """The texts of GINCO's `nonsuitable.json.xz` that its annotators marked as machine translation."""
    with lzma.open(path, "rt", encoding="utf-8") as file:
        rows = [row for row in json.load(file) if row["primary_level_1"] == "Machine Translation"]
    return ["\n".join(paragraph["text"] for paragraph in row["paragraphs"]) for row in rows]
