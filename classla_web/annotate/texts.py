"""Annotation on its own, without cleaning or a corpus."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice, pairwise, repeat
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np

from classla_web.document import Analysis, Annotation, Tokens
from classla_web.errors import SettingsError
from classla_web.formats.conllu import render_annotation
from classla_web.models.serving import Models, open_models
from classla_web.read import conllu
from classla_web.read.lines import lines_of
from classla_web.run.batches import BATCH_CHARS, batches
from classla_web.run.executor import in_order, worker_count
from classla_web.settings import ModelOptions, load_settings
from classla_web.text.normalize import normalize

_LINES_TO_RECOGNISE_BY = 20


def annotate_text(
    text: str, lang: str, *, device: str = "auto", **options: Unpack[ModelOptions]
) -> list[list[Analysis]]:
    """The sentences of a text with one paragraph per line."""
    with _open(lang, device, options) as models:
        annotation = _annotate(models, list(_paragraphs(text.splitlines())))
    words = [annotation.analyses[number] for number in annotation.analysis_ids.tolist()]
    return [words[start:end] for start, end in pairwise([0, *annotation.tokens.sentence_ends.tolist()])]


def annotate_file(
    path: str | PathLike[str],
    lang: str,
    *,
    jobs: int | None = None,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> Iterator[bytes]:
    """CoNLL-U, in pieces, for a file of text with one paragraph per line or of CoNLL-U. `-` is stdin."""
    workers = worker_count(jobs)
    with _open(lang, device, options) as models:
        lines = lines_of(Path(path))
        head = list(islice(lines, _LINES_TO_RECOGNISE_BY))
        if conllu.recognises(head):
            sentences = batches(conllu.sentences(chain(head, lines)), conllu.Sentence.size, repeat(BATCH_CHARS))
            yield from in_order(partial(_retag, models), sentences, workers)
        else:
            paragraphs = enumerate(_paragraphs(line.text for line in chain(head, lines)), 1)
            numbered = batches(paragraphs, lambda paragraph: len(paragraph[1]), repeat(BATCH_CHARS))
            yield from in_order(partial(_as_conllu, models), numbered, workers)


def _open(lang: str, device: str, options: ModelOptions) -> AbstractContextManager[Models]:
    settings = load_settings(None, {"lang": lang, **options})
    if settings.annotator == "none":
        raise SettingsError("There is nothing to annotate with. Choose another --annotator.")
    return open_models(settings, ["annotate"], device)


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    return filter(None, map(normalize, lines))


def _annotate(models: Models, paragraphs: list[str]) -> Annotation:
    return models.annotator().annotate(models.tokeniser().tokenise(paragraphs))


def _as_conllu(models: Models, numbered: list[tuple[int, str]]) -> bytes:
    return render_annotation(_annotate(models, [text for _, text in numbered]), numbered[0][0])


def _retag(models: Models, sentences: list[conllu.Sentence]) -> bytes:
    words = [word for sentence in sentences for word in sentence.words]
    forms = [normalize(word[conllu.FORM]) or word[conllu.FORM] for word in words]
    ends = np.cumsum([len(sentence.words) for sentence in sentences if sentence.words], dtype=np.int64)
    tokens = Tokens(forms, np.zeros(len(forms), np.bool_), ends, np.array([len(ends)]))
    annotation = models.annotator().annotate(tokens)
    for word, number in zip(words, annotation.analysis_ids.tolist(), strict=True):
        _, word[conllu.LEMMA], word[conllu.XPOS], word[conllu.UPOS], word[conllu.FEATS] = annotation.analyses[number]
    return "".join(map(conllu.Sentence.text, sentences)).encode()
