"""What a build does differently for texts that are annotated again: they keep their ids, attributes and tokens."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from itertools import groupby, islice
from typing import Any

from classla_web.corpus.corpus import Corpus
from classla_web.document import DEPS, EMPTY_NODES, ENTITIES, SYNTAX, Annotation, Document, joined
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats.schema import ID, VARIETY_ATTRIBUTES, Schema, schema_for
from classla_web.io.files import members, name_of, open_raw
from classla_web.nlp.serving import Models
from classla_web.read import FORMATS, Crawl, annotated
from classla_web.read.record import Record
from classla_web.settings import ModelOptions, Settings

log = logging.getLogger(__name__)

# They apply to such texts only if they are named.
FILTERS = frozenset({"min_words", "min_paragraph_chars", "drop_duplicates"})

_OF_CLEANING = {each.name for each in fields(Settings)}.difference(
    ModelOptions.__annotations__, ("lang", "name", "to", "attributes", "genre_mix_below", "topic_mix_below")
)
_FILES_TO_LOOK_INTO, _MEMBERS_TO_LOOK_INTO = 50, 5
_SUFFIXES = {".vert", ".vrt", ".conllu"}
_MAX_ID_DIGITS = 9
_PAGE_BITS = 1 << 10


def text_id(settings: Settings, number: int) -> str:
    # By position in the input, so that no worker waits to learn how many texts the others kept.
    return f"{settings.name}.{number}"


def are_annotated(crawl: Crawl, encoding: str) -> bool:
    """Whether all inputs come with tokens, as far as their first files show."""
    if not crawl.paths or any(corpus.fullest_format == "jsonl" for corpus in crawl.corpora):
        return False
    for file in islice(crawl.files, _FILES_TO_LOOK_INTO):
        if not file.is_file():  # a pipe can be read only once
            return False
        with suppress(ClasslaWebError), open_raw(file) as raw:  # a fault is told when the file is read
            for member in islice(members(raw, name_of(file), encoding), _MEMBERS_TO_LOOK_INTO):
                if next((each for each in FORMATS if each.recognises(member)), annotated) is not annotated:
                    return False
    return True


def carried_attributes(corpus: Corpus) -> tuple[str, ...]:
    """Those that it has beyond the usual ones."""
    usual = {*schema_for(corpus.language).json_fields, *VARIETY_ATTRIBUTES}
    further = (name for name in corpus.schema.text_attributes if name not in usual)
    return tuple(dict.fromkeys([*corpus.manifest["settings"]["attributes"], *further]))


def with_inherited(given: dict[str, Any], crawl: Crawl) -> dict[str, Any]:
    """The given settings, and from corpora among the inputs what the new texts must have in common with theirs."""
    if not (corpora := crawl.corpora):
        return given
    inherited: dict[str, Any] = {"lang": corpora[0].language.code}
    if len({corpus.name for corpus in corpora}) == 1 and given.get("lang", inherited["lang"]) == inherited["lang"]:
        inherited["name"] = corpora[0].name
    attributes = [*(name for corpus in corpora for name in carried_attributes(corpus)), *given.get("attributes", ())]
    # A text that lacks its neighbours' layer would seem to have no names. Where all have it, they keep their own.
    layers = [layer for corpus in corpora for layer in corpus.manifest["settings"].get("layers", ())]
    shared = set() if any(crawl.files) else set(layers).intersection(*(corpus.schema.layers for corpus in corpora))
    if set(layers) - shared and given.get("annotator") != "none" and given.get("to") != ("jsonl",):
        wanted = {*set(layers) - shared, *given.get("layers", ())}
        given = given | {"layers": tuple(name for name in (SYNTAX, ENTITIES) if name in wanted)}
    return inherited | given | {"attributes": tuple(dict.fromkeys(attributes))}


def settings_for_adding(given: Collection[str], crawl: Crawl, schema: Schema) -> dict[str, Any]:
    """For the manifest: how the texts were read and cleaned, as `add` is to do it. This build does none of it."""
    if not crawl.corpora or any(crawl.files):
        return {}
    first, *others = (corpus.manifest["settings"] for corpus in crawl.corpora)
    kept = {key: value for key, value in first.items() if key in _OF_CLEANING}
    kept["drop_repeated_paragraphs"] |= any(each["drop_repeated_paragraphs"] for each in others)
    kept = {key: value for key, value in kept.items() if key not in given}
    return kept | ({"layers": schema.layers} if first.get("layers") and "layers" not in given else {})


def schema_with_inputs(schema: Schema, crawl: Crawl, settings: Settings, has_tagger: bool) -> Schema | None:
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
    if settings.to == ("jsonl",) and settings.annotator == "none" and schemas:
        log.warning("JSONL has no tokens, so the input's own annotation is left out.")
    elif has_tagger and (kept := [layer for layer in schema.layers if layer not in settings.layers]):
        log.warning(
            "The input keeps its own %s. To annotate anew, add --layers %s.", " and ".join(kept), ",".join(kept)
        )
    return schema if schemas else None


def _check_language(corpus: Corpus, settings: Settings) -> None:
    own, wanted = corpus.language, settings.language
    if (own.macrolanguage or own.code) != (wanted.macrolanguage or wanted.code):
        raise SettingsError(f"{corpus.path}: this corpus is {own.name}. Give --lang {own.code}.")


def with_distinct_ids(records: Iterator[Record], settings: Settings) -> Iterator[Record]:
    """A text whose id an earlier one has gets that id, `~` and its position in the input."""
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


def new_labels(document: Document, labels: Mapping[str, str | float], settings: Settings) -> Mapping[str, str | float]:
    """Without an annotator, an annotated text keeps its own genre and topic, and their confidences."""
    if settings.annotator != "none" or document.annotation is None:
        return labels
    given = {name for name, value in document.attributes.items() if value != ""}
    return {name: value for name, value in labels.items() if name.removesuffix("_confidence") not in given}


def tokenised(documents: Sequence[Document], models: Models) -> Annotation:
    """The tokens of all the documents, with the layers of those that brought their own."""
    parts = []
    for is_raw, group in groupby(documents, lambda document: document.annotation is None):
        if is_raw:
            if models.settings.annotator == "none":
                raise ClasslaWebError(
                    "Some of the input has no tokens, and this corpus has no annotator to give it any. "
                    "Give only verticals or CoNLL-U, or build the corpus again without --annotator none."
                )
            parts.append(models.tokenised([paragraph.text for document in group for paragraph in document.paragraphs]))
        else:
            parts += [document.annotation for document in group if document.annotation]
    return joined(parts)
