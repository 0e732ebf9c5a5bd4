"""Gathers the texts that the classifier's teacher learns from and labels, and that the student is scored on."""

import json
import lzma
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from classla_web.labels import GENRES

TRAINING_FILES = ("hplt-*.train", "ginco-sl.train", "macocu-parallel-sl.sample", "ftd-en.train")
DEV_FILES = ("hplt-*.dev", "ginco-sl.dev")
# English texts teach only the teacher, and their starts are enough.
ENGLISH, ENGLISH_CHARACTERS = "ftd-en", 1200
# Unlabelled texts must not share a run of words with these, which are kept for evaluation.
RESERVED_FILES = ("crawl/*.xz", "genre/*-sl.dev.*", "genre/*-sl.test.*", "langid/macocu.test.*")
RUN_WORDS = 8
TREEBANKS = (
    *("treebanks/sl/*", "treebanks/hr/hr500k", "treebanks/hr/reldi", "treebanks/hr/sethrwebnews", "treebanks/sr/reldi"),
    *("treebanks/sr/comtext", "treebanks/sr/set", "treebanks/bg/*", "treebanks/mk/*", "entities/bg/*"),
)
# Of the sources that are not like the web, this many pieces each.
PIECES_PER_SOURCE = 1200
WEB_LIKE = re.compile(r"web|blog|senticoref|janes|reldi|suk|ssj|hr500k|btb")
TEXT_CHARACTERS, PIECE_CHARACTERS, SENTENCE_CHARACTERS, MIN_CHARACTERS = 2400, 450, 100, 40

# `source`, `text`, `use` (train, dev, crop or raw), `rank` (lower is labelled sooner), and any labels by attribute.
Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def read_labelled(data: Path, *patterns: str) -> list[Row]:
    """The texts of the files `genre/PATTERN.jsonl.xz`. Only the HPLT texts have `topic` and `generated`."""
    rows = []
    for pattern in patterns:
        paths = sorted(data.glob(f"genre/{pattern}.jsonl.xz"))
        if not paths:
            raise SystemExit(f"{data} has no genre/{pattern}.jsonl.xz.")
        for path in paths:
            for row in read_rows(path):
                # The MaCoCu sample carries its author's check of each predicted label.
                labels = {"genre": row.get("human_label", row["label"])}
                if "topic" in row:
                    labels |= {"topic": row["topic"], "generated": "yes" if row["flag"] == "mt" else "no"}
                if labels["genre"] in GENRES:
                    rows.append({"source": path.name.split(".")[0], "text": row["text"], **labels})
    return rows


def _pieces(text: str, characters: int) -> list[str]:
    """The text, cut at the first end of a sentence after each `characters`."""
    found = re.findall(
        rf"(?s)\S.{{{characters},{2 * characters + 200}}}?(?:[.!?](?=\s)|\n)|\S.{{0,{2 * characters}}}(?!\S)", text
    )
    return [piece.strip() for piece in found if len(piece) >= MIN_CHARACTERS]


def _word_runs(text: str) -> Iterator[int]:
    words = re.findall(r"\w+", text.lower())
    return map(hash, zip(*(words[start:] for start in range(RUN_WORDS)), strict=False))


def _treebank_documents(path: Path) -> list[str]:
    content = lzma.decompress(path.read_bytes()).decode()
    documents = []
    for document in content.split("# newdoc"):
        tokens = re.findall(r"(?m)^\d+\t([^\t]+)\t.*?(SpaceAfter=No)?$", document)
        text = "".join(form if joined else f"{form} " for form, joined in tokens)
        # Some treebanks do not record their spaces.
        documents.append(re.sub(r" (?=[.,:;!?)])|(?<=\() ", "", text))
    return documents


def _unlabelled_sources(data: Path, paragraphs: Path) -> Iterator[tuple[str, list[str]]]:
    for path in sorted(data.glob("text/*.jsonl.xz")):
        if "tatoeba" not in path.name:
            yield path.name.removesuffix(".jsonl.xz"), [row["text"] for row in read_rows(path)]
    for pattern in TREEBANKS:
        for path in sorted(data.glob(f"{pattern}-train.conllu.xz")):
            yield f"{path.parent.name}.{path.name.split('-')[0]}", _treebank_documents(path)
    for path in sorted(data.glob("langid/dslcc*.train.jsonl.xz")):
        yield path.name.split(".")[0], [row["text"] for row in read_rows(path) if row["lang"] not in ("cs", "sk")]
    for language in ("bg", "bs", "cnr", "hr", "mk", "sl", "sr"):
        paths = sorted(paragraphs.glob(f"annotator?_with_info.tsv.shuf.{language}"))
        lines = [line for path in paths for line in path.read_text(encoding="utf-8").split("\n")]
        yield f"{language}.web-paragraphs", [line.split("\t")[0] for line in lines]


def gather(data: Path, paragraphs: Path) -> list[Row]:
    """The labelled texts, each followed by its crops, and then pieces of unlabelled text."""
    chance = random.Random(0)
    rows = [
        row | {"text": row["text"][:TEXT_CHARACTERS], "use": "dev", "rank": 0}
        for row in read_labelled(data, *DEV_FILES)
    ]
    seen = set()

    def add(source: str, texts: list[str], use: str, rank: int) -> None:
        for text in texts:
            if text not in seen:
                seen.add(text)
                rows.append({"source": source, "text": text, "use": use, "rank": round(rank + chance.random(), 2)})

    for row in read_labelled(data, *TRAINING_FILES):
        source, text = row["source"], row["text"]
        if source == ENGLISH:
            rows.append(row | {"text": text[:ENGLISH_CHARACTERS], "use": "train", "rank": 9})
            continue
        rows.append(row | {"text": text[:TEXT_CHARACTERS], "use": "train", "rank": round(1 + chance.random(), 2)})
        add(source, _pieces(text[:12_000], PIECE_CHARACTERS * 2 // 3), "crop", 1)
        add(source, _pieces(text[:TEXT_CHARACTERS], SENTENCE_CHARACTERS), "crop", 2)

    reserved: set[int] = set()
    for path in (path for pattern in RESERVED_FILES for path in data.glob(pattern)):
        reserved.update(_word_runs(lzma.decompress(path.read_bytes()).decode().replace("\\n", " ")))
    for source, documents in _unlabelled_sources(data, paragraphs):
        pieces = [piece for document in documents for piece in _pieces(document, PIECE_CHARACTERS)]
        web_like = bool(WEB_LIKE.search(source))
        if not web_like:
            pieces = chance.sample(pieces, min(len(pieces), PIECES_PER_SOURCE))
        clear = [piece for piece in pieces if (runs := set(_word_runs(piece))) and reserved.isdisjoint(runs)]
        add(source, clear, "raw", 1 if web_like else 2 if source.startswith("sl.") else 3)
    return rows


def write_rows(rows: list[Row], path: Path) -> None:
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_bytes(lzma.compress(lines.encode(), preset=2))
