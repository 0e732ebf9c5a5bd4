"""Annotation on its own, without cleaning or a corpus."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import count, repeat
from os import PathLike
from pathlib import Path
from typing import Unpack

from classla_web.corpus.corpus import stored_in
from classla_web.document import Word
from classla_web.formats import conllu, left_out
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.schema import ID
from classla_web.formats.stored import StoredTexts, as_text_attributes, schema_of
from classla_web.io.files import UTF8
from classla_web.nlp.pipeline import annotated, open_annotator, paragraphs_of
from classla_web.nlp.serving import Models
from classla_web.read.lines import lines_in
from classla_web.run.executor import BATCH_CHARS, batches, in_order, worker_count
from classla_web.settings import ModelOptions
from classla_web.text.normalize import normalize

log = logging.getLogger(__name__)

RUN_BYTES = 1 << 21  # about as many tokens as a batch of text has

_Numbered = list[tuple[int, str]]  # paragraphs


def annotate_text(text: str, lang: str, *, device: str = "auto", **options: Unpack[ModelOptions]) -> list[list[Word]]:
    """The sentences of a text with one paragraph per line. For many texts, `load` is faster."""
    with open_annotator(lang, device, options) as models:
        return annotated(models, paragraphs_of(text)).sentences_of_words()


def annotate_file(
    path: str | PathLike[str],
    lang: str,
    *,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> Iterator[bytes]:
    """CoNLL-U, in pieces, for text with one paragraph per line, JSONL, a vertical, CoNLL-U or a corpus folder.

    The last three keep their tokens. `-` is stdin.
    """
    source, lost = Path(path), set[str]()
    with open_annotator(lang, device, options) as models:
        workers = worker_count(models.jobs(jobs))
        for piece, not_held in in_order(partial(_as_conllu, models), _work_in(source, encoding or UTF8), workers):
            lost |= not_held
            yield piece
    if lost:
        log.warning("Left out, as CoNLL-U cannot hold them: %s.", "; ".join(sorted(lost)))


def _work_in(path: Path, encoding: str) -> Iterator[StoredTexts | _Numbered]:
    numbers = count(1)
    for found in stored_in(path, RUN_BYTES, encoding=encoding):
        if isinstance(found, StoredTexts):
            yield found
        else:
            paragraphs = (
                (next(numbers), text) for text in filter(None, (normalize(line.text) for line in lines_in(found)))
            )
            yield from batches(paragraphs, lambda paragraph: len(paragraph[1]), repeat(BATCH_CHARS))


def _as_conllu(models: Models, work: StoredTexts | _Numbered) -> tuple[bytes, set[str]]:
    """Also gives what is left out."""
    if not isinstance(work, StoredTexts):
        return conllu.render_annotation(annotated(models, [text for _, text in work]), work[0][0]), set()
    if isinstance(work.reader, conllu.ConlluReader) and models.has_tagger:
        return work.located(partial(conllu.retagged, annotate=models.annotator().annotate), work.data), set()
    if isinstance(work.reader, JsonlReader):
        documents = work.untokenised()
        annotation = annotated(models, [paragraph.text for each in documents for paragraph in each.paragraphs])
    else:
        documents, given = work.annotated()
        annotation = models.tagged(given)
    for document, line in zip(documents, work.first_lines(), strict=True):
        document.attributes = as_text_attributes(document.attributes)
        document.attributes[ID] = document.attributes.get(ID) or f"text.{line}"
    schema = schema_of(documents, annotation)
    lost = {f"{name} of <text>" for each in documents for name in each.attributes} - {
        f"{name} of <text>" for name in (ID, *schema.text_attributes)
    }
    return conllu.render(documents, annotation, schema), lost | left_out("conllu", documents, annotation, schema)
