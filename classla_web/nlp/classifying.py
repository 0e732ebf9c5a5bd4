"""Genre and topic on their own, without cleaning or a corpus."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import repeat, starmap
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from classla_web.classify import label_texts
from classla_web.corpus.corpus import stored_in
from classla_web.errors import SettingsError
from classla_web.formats.jsonl import JsonlReader, render_rows, row_and_text
from classla_web.formats.schema import TEXT
from classla_web.formats.stored import StoredTexts, stored_runs
from classla_web.io.files import UTF8
from classla_web.nlp.choice import choose, unlearnt_language
from classla_web.nlp.pipeline import checked_text, each_of
from classla_web.nlp.serving import Models, open_models
from classla_web.run.executor import BATCH_CHARS, batches, in_order, worker_count
from classla_web.settings import ModelOptions, load_settings
from classla_web.text.normalize import normalize


def classify_texts(
    texts: Iterable[str], lang: str, *, mix: bool = True, device: str = "auto", **options: Unpack[ModelOptions]
) -> list[dict[str, str | float]]:
    """Each text's genre and topic with their confidences. Without `mix`, the likeliest label always stands."""
    with _open(lang, mix, device, options) as models:
        return _labels(models, [texts] if isinstance(texts, str) else starmap(checked_text, each_of(texts)))


def classify_file(
    path: str | PathLike[str],
    lang: str,
    *,
    mix: bool = True,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> Iterator[bytes]:
    """JSONL rows with labels, in pieces, for JSONL, a vertical, CoNLL-U or a corpus folder. `-` is stdin."""
    with _open(lang, mix, device, options) as models:
        # The compact model is done with less before a worker has started.
        runs = texts_in(Path(path), BATCH_CHARS * (15 if models.are_compact else 2), encoding or UTF8)
        yield from in_order(partial(_label_rows, models), runs, worker_count(models.jobs(jobs)))


def texts_in(path: Path, run_bytes: int, encoding: str = UTF8) -> Iterator[StoredTexts]:
    for found in stored_in(path, run_bytes, with_tokens=False, encoding=encoding):
        if isinstance(found, StoredTexts):
            yield found
        else:  # to name the first line that is no JSON
            yield from stored_runs(JsonlReader(), found.name, found.utf8(), run_bytes=run_bytes)


def rows_and_texts(run: StoredTexts) -> list[tuple[dict[str, Any], str]]:
    if isinstance(run.reader, JsonlReader):
        return [run.located(row_and_text, line) for line in run.texts]
    return [({**each.attributes, TEXT: each.text}, each.text) for each in run.annotated()[0]]


def _open(lang: str, mix: bool, device: str, options: ModelOptions) -> AbstractContextManager[Models]:
    thresholds = {} if mix else {"genre_mix_below": 0, "topic_mix_below": 0}
    settings = load_settings(None, {"lang": lang, **thresholds, **options})
    choice = choose(settings, ["classify"])
    if choice.unlabelled and not choice.compact_attributes and not choice.transformers:
        raise SettingsError(unlearnt_language(settings, choice.unlabelled))
    return open_models(settings, ["classify"], device)


def _labels(models: Models, texts: Iterable[str]) -> list[dict[str, str | float]]:
    normalised = ("\n".join(filter(None, map(normalize, text.splitlines()))) for text in texts)
    return [
        labels
        for batch in batches(normalised, len, repeat(BATCH_CHARS * (1 if models.are_compact else 3)))
        for labels in label_texts(models.classifier(), batch, models.settings.mix_below)
    ]


def _label_rows(models: Models, run: StoredTexts) -> bytes:
    pairs = rows_and_texts(run)
    labels = _labels(models, [text for _, text in pairs])
    return render_rows(row | each for (row, _), each in zip(pairs, labels, strict=True))
