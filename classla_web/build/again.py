"""What a build does differently for texts that are annotated again: they keep their ids, attributes and tokens."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from classla_web.annotate import Tokeniser
from classla_web.corpus.corpus import Corpus
from classla_web.document import DEPS, EMPTY_NODES, SYNTAX, Annotation, Document, joined
from classla_web.errors import SettingsError
from classla_web.formats.schema import ID, Schema
from classla_web.read import Crawl, annotated
from classla_web.read.record import Record
from classla_web.settings import Settings
from classla_web.text.address import without_secrets

log = logging.getLogger(__name__)

# They apply to such texts only if they are named.
FILTERS = frozenset({"min_words", "min_paragraph_chars", "drop_duplicates"})

_FILES_TO_LOOK_INTO = 50
_SUFFIXES = {".vert", ".vrt", ".conllu"}
_MAX_ID_DIGITS = 9
_PAGE_BITS = 1 << 10


def text_id(settings: Settings, number: int) -> str:
    # By place in the input, so that no worker waits to learn how many texts the others kept.
    return f"{settings.name}.{number}"


def schema_with_inputs(schema: Schema, crawl: Crawl, settings: Settings) -> Schema | None:
    """Also declares what the inputs' own texts hold. None if no input is known to be annotated."""
    for corpus in crawl.corpora:
        _check_language(corpus, settings)
    files = (file for file in crawl.files if file in crawl.paths or not _SUFFIXES.isdisjoint(file.suffixes))
    shown = (
        annotated.schema_shown_by(file, settings.encoding)
        for file in islice(files, _FILES_TO_LOOK_INTO)
        if file.is_file()
    )
    schemas = [corpus.schema for corpus in crawl.corpora] + [each for each in shown if each]
    for each in schemas:
        schema = schema.including(each)
    if SYNTAX in settings.layers:  # these belong to the earlier trees
        columns = tuple(column for column in schema.columns if column.name != DEPS)
        attributes = tuple(name for name in schema.sentence_attributes if name != EMPTY_NODES)
        schema = replace(schema, columns=columns, sentence_attributes=attributes)
    if kept := [layer for layer in schema.layers if layer not in settings.layers]:
        log.warning(
            "The input keeps its own %s. To annotate anew, add --layers %s.", " and ".join(kept), ",".join(kept)
        )
    return schema if schemas else None


def _check_language(corpus: Corpus, settings: Settings) -> None:
    own, wanted = corpus.language, settings.language
    if (own.macrolanguage or own.code) != (wanted.macrolanguage or wanted.code):
        raise SettingsError(f"{corpus.path}: this corpus is {own.name}. Give --lang {own.code}.")


def with_distinct_ids(records: Iterator[Record], settings: Settings) -> Iterator[Record]:
    """A text whose id an earlier one has gets that id, `~` and its place in the input."""
    taken, has_warned = _Ids(), False
    for number, record in enumerate(records, 1):
        wanted = record.text_id or text_id(settings, number)
        if not taken.add(wanted):
            record = record._replace(text_id=f"{wanted}~{number}")
            if not has_warned:
                has_warned = True
                log.warning(
                    "%s:%d: the id %s is taken, so this text is %s; likewise any later ones.",
                    *(record.file, record.line, wanted, record.text_id),
                )
        yield record


class _Ids:
    """A set that needs a bit for each id, where ids end in numbers that lie close together."""

    def __init__(self) -> None:
        self._pages: dict[tuple[str, int, int], int] = {}

    def add(self, text_id: str) -> bool:
        """Whether it is new."""
        size = min(len(text_id) - len(text_id.rstrip("0123456789")), _MAX_ID_DIGITS)
        stem = text_id[: len(text_id) - size]
        page, bit = divmod(int(text_id[len(stem) :] or 0), _PAGE_BITS)
        bits = self._pages.get((stem, size, page), 0)
        self._pages[stem, size, page] = bits | 1 << bit
        return not bits >> bit & 1


def forget_inner_ids(document: Document) -> None:
    """For a text that gets another id than it came with."""
    for paragraph in document.paragraphs:
        paragraph.given = {name: value for name, value in (paragraph.given or {}).items() if name != ID}
    if document.annotation:
        document.annotation.sentences.pop(ID, None)


def length_limits(settings: Settings, asked: Collection[str]) -> Settings:
    return replace(
        settings,
        min_words=settings.min_words if "min_words" in asked else 0,
        min_paragraph_chars=settings.min_paragraph_chars if "min_paragraph_chars" in asked else 0,
    )


def hide_secrets_in_tokens(annotation: Annotation) -> None:
    forms = annotation.tokens.forms
    forms[:] = [without_secrets(form) if "/" in form else form for form in forms]


def tokenised(documents: Sequence[Document], tokeniser: Tokeniser) -> Annotation:
    """The tokens of all the documents, with the layers of those that brought their own, and no analyses."""
    parts = []
    for is_raw, group in groupby(documents, lambda document: document.annotation is None):
        if is_raw:
            tokens = tokeniser.tokenise([paragraph.text for document in group for paragraph in document.paragraphs])
            parts.append(Annotation(tokens, [], np.zeros(len(tokens.forms), np.intp)))
        else:
            parts += [document.annotation for document in group if document.annotation]
    return joined(parts)
