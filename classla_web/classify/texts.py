"""Genre and topic on their own, without cleaning or a corpus."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Unpack

from classla_web.classify import label_texts
from classla_web.models.serving import Models, open_models
from classla_web.read.jsonl import row_and_text
from classla_web.read.lines import Line, lines_of
from classla_web.run.batches import BATCH_CHARS, batches
from classla_web.run.executor import in_order, worker_count
from classla_web.settings import ModelOptions, load_settings
from classla_web.text.normalize import normalize


def classify_texts(
    texts: Iterable[str], lang: str, *, mix: bool = True, device: str = "auto", **options: Unpack[ModelOptions]
) -> list[dict[str, str | float]]:
    """Each text's genre and topic with their confidences. Without `mix`, the likeliest label always stands."""
    with _open(lang, mix, device, options) as models:
        return _labels(models, [texts] if isinstance(texts, str) else texts)


def classify_file(
    path: str | PathLike[str],
    lang: str,
    *,
    mix: bool = True,
    jobs: int | None = None,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> Iterator[bytes]:
    """The rows of a JSONL file with their labels added, in pieces. `-` is stdin."""
    workers = worker_count(jobs)
    with _open(lang, mix, device, options) as models:
        # The compact model is done with less before a worker has started.
        task_chars = BATCH_CHARS * (10 if models.are_compact else 1)
        lines = (line for line in lines_of(Path(path)) if line.text.strip())
        yield from in_order(partial(_label_rows, models), batches(lines, Line.size, repeat(task_chars)), workers)


def _open(lang: str, mix: bool, device: str, options: ModelOptions) -> AbstractContextManager[Models]:
    thresholds = {} if mix else {"genre_mix_below": 0, "topic_mix_below": 0}
    return open_models(load_settings(None, {"lang": lang, **thresholds, **options}), ["classify"], device)


def _labels(models: Models, texts: Iterable[str]) -> list[dict[str, str | float]]:
    normalised = ("\n".join(filter(None, map(normalize, text.splitlines()))) for text in texts)
    return [
        labels
        for batch in batches(normalised, len, repeat(BATCH_CHARS))
        for labels in label_texts(models.classifier(), batch, models.settings.mix_below)
    ]


def _label_rows(models: Models, lines: list[Line]) -> bytes:
    rows, texts = zip(*map(row_and_text, lines), strict=True)
    labelled = (row | labels for row, labels in zip(rows, _labels(models, texts), strict=True))
    # Half of a surrogate pair cannot be UTF-8, and goes back to the JSON escape that it came from.
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in labelled).encode(errors="backslashreplace")
