"""The stages of a corpus build, in their order: parse, clean, (survey), sift, (screen), annotate, classify, write."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from classla_web.build import again
from classla_web.build.fields import count_fields
from classla_web.build.screening import STAYS, fingerprints_of
from classla_web.build.takedowns import is_blocked
from classla_web.classify import label_texts
from classla_web.clean import Cleaner, fingerprints
from classla_web.clean.blocklist import BLOCKED, Blocklist
from classla_web.clean.boilerplate.sites import pages_of
from classla_web.clean.length import LENGTH_REASONS, length_fault
from classla_web.corpus.corpus import PART_SUFFIXES
from classla_web.corpus.manifest import CATALOGUE
from classla_web.document import NO_ANNOTATION, Annotation, Document, Paragraph, Rejection
from classla_web.formats import catalogue, left_out, render_each
from classla_web.formats.jsonl import render_rows
from classla_web.formats.schema import BATCH, FIRST_BATCH, ID, Schema, add_year
from classla_web.io.drafts import BOILERPLATE
from classla_web.nlp.serving import Models
from classla_web.read.annotated import read_together
from classla_web.read.pages import parse as parse_saved_page
from classla_web.report import examples, gathering
from classla_web.run.job import Entry, Findings, Fingerprints, Tally
from classla_web.settings import Settings
from classla_web.text.address import public_attributes, without_secrets

LEFT_OUT, FOREIGN_TEXTS = "left out", "foreign texts"  # in the tally, of texts that are annotated again
FOREIGN_DOCUMENTS = "foreign documents"  # in the tally: their paragraphs, by language

_cleaner = cache(Cleaner)


@dataclass(frozen=True)
class CorpusJob:
    models: Models
    schema: Schema
    blocklist: Blocklist
    batch: str
    filters: frozenset[str]  # those of `again.FILTERS` that also apply to annotated texts

    @property
    def suffixes(self) -> dict[str, str]:
        settings = self.models.settings
        parts = (*settings.to, CATALOGUE, *[BOILERPLATE] * (not settings.keep_boilerplate))
        return {part: PART_SUFFIXES[part] for part in parts}

    def load(self) -> None:
        if self.models.settings.annotator != "none":
            self.models.tokeniser()
        if self.models.has_tagger:
            self.models.annotator()
        self.models.classifier()

    def prepare(self, entries: list[Entry], tally: Tally) -> Fingerprints:
        settings = self.models.settings
        with tally.timing("load"):
            cleaner = _cleaner(settings)
        with tally.timing("parse"):
            records = read_together([entry.record for entry in entries], with_tags=not self.models.has_tagger)
            for entry, record in zip(entries, records, strict=True):
                entry.document, entry.fault = record.parse(settings.fields_to_read)
                _hide_secrets(entry.document)
                if entry.fault is None:
                    count_fields(entry.document, settings, tally)
                if is_blocked(self.blocklist, entry, self._id_of(entry), tally):
                    entry.document, entry.fault = None, BLOCKED
                elif source_id := entry.document.attributes.get("source_id"):
                    entry.document.attributes["source_id"] = entry.without_folders(str(source_id))
                entry.record = entry.record.emptied()
        with tally.timing("clean"):
            self._describe([entry for entry in entries if entry.record.is_annotated], tally)
            readable, documents = _alive([entry for entry in entries if not entry.record.is_annotated])
            crawled = [document.paragraphs for document in documents]
            for entry, fault in zip(readable, cleaner.clean(documents), strict=True):
                entry.fault = fault
        with tally.timing("count"):
            for entry, document, paragraphs in zip(readable, documents, crawled, strict=True):
                if self.blocklist.holds(document):
                    entry.document, entry.fault = None, BLOCKED
                elif entry.fault is None:
                    entry.foreign = _lost(paragraphs, document)
                else:
                    if entry.fault.reason == "language":
                        tally.tables[FOREIGN_DOCUMENTS].update(each.lang for each in _lost(paragraphs, document))
                    document.paragraphs = paragraphs  # the report shows a reject as it came
        with tally.timing("boilerplate"):
            return {} if settings.keep_boilerplate else self._pages(readable)

    def _pages(self, entries: list[Entry]) -> Fingerprints:
        """What the survey of sites sees."""
        pages, documents = _alive([entry for entry in entries if _site_of(entry)])
        return {
            "numbers": np.array([entry.number for entry in pages], np.uint32),
            "offsets": np.array([entry.offset for entry in pages], np.uint64),
            **fingerprints.id_columns(map(self._id_of, pages)),
            **pages_of(documents, list(map(_site_of, pages))),
        }

    def sift(self, entries: list[Entry], findings: Findings, tally: Tally) -> Fingerprints:
        settings = self.models.settings
        with tally.timing("load"):
            cleaner = _cleaner(settings)
        with tally.timing("boilerplate"):
            crawled, documents = _alive([entry for entry in entries if not entry.record.is_annotated])
            sifted = cleaner.sift(documents, [findings.get(entry.number, b"") for entry in crawled])
            for entry, document, (fault, boilerplate) in zip(crawled, documents, sifted, strict=True):
                entry.fault, entry.boilerplate = fault, boilerplate
                if boilerplate and self.blocklist.holds(document):
                    entry.document, entry.fault, entry.boilerplate = None, BLOCKED, ()
        with tally.timing("fingerprint"):
            kept, documents = _alive(entries)
            found = fingerprints_of([entry.number for entry in kept], list(map(self._id_of, kept)), documents, settings)
            stays = [entry.record.is_annotated and "drop_duplicates" not in self.filters for entry in kept]
            return found and found | {STAYS: np.array(stays, np.bool_)}

    def _id_of(self, entry: Entry) -> str:
        """A text that is added to a corpus is numbered like any other."""
        own = entry.record.text_id if self.batch == FIRST_BATCH else ""
        return own or again.text_id(self.models.settings, entry.number)

    def _describe(self, entries: list[Entry], tally: Tally) -> None:
        """What stands in for cleaning, for texts that are annotated again."""
        readable, documents = _alive(entries)
        if not readable:
            return
        limits = again.length_limits(self.models.settings, self.filters)
        tally.totals[FOREIGN_TEXTS] += _cleaner(self.models.settings).describe(documents).count(False)
        for entry, document in zip(readable, documents, strict=True):
            entry.fault = length_fault(document, limits)
            if self.blocklist.holds(document):
                entry.document, entry.fault = None, BLOCKED
            elif document.attributes.get(ID) not in (None, "", self._id_of(entry)):
                again.forget_inner_ids(document)

    def write(self, entries: list[Entry], tally: Tally) -> dict[str, bytes]:
        settings = self.models.settings
        for entry, document in zip(*_alive(entries), strict=True):
            document.attributes[ID] = self._id_of(entry)
            add_year(document)
            if self.batch != FIRST_BATCH or not document.attributes.get(BATCH):
                document.attributes[BATCH] = self.batch
            if entry.repeated_paragraphs:
                paragraphs = document.paragraphs
                limits = again.length_limits(settings, self.filters) if entry.record.is_annotated else settings
                entry.fault = _drop_repeated(document, set(entry.repeated_paragraphs), limits)
                lost = _lost(paragraphs, document)
                examples.sample_paragraph(examples.REPEATED_PARAGRAPHS, entry.number, document, lost, tally)
                tally.totals["repeated_paragraphs"] += len(entry.repeated_paragraphs)
        kept, documents = _alive(entries)
        annotation = self._annotate(documents, tally)
        with tally.timing("classify"):
            labels = label_texts(
                self.models.classifier(), [document.text for document in documents], settings.mix_below
            )
            for document, label in zip(documents, labels, strict=True):
                document.attributes.update(again.new_labels(document, label, settings))
        schema = self.schema
        with tally.timing("count"):
            listings = catalogue.listings_of(documents, annotation, schema, [entry.number for entry in kept])
            gathering.count_texts(listings, tally)
            if settings.to != ("jsonl",):  # the report shows no annotation that the corpus lacks
                gathering.note_tokens(listings, annotation, tally)
        with tally.timing("format"):
            if any(entry.record.is_annotated for entry in kept):
                tally.tables[LEFT_OUT].update(self._left_out(documents, annotation))
            return render_each(settings.to, documents, annotation, schema) | {CATALOGUE: catalogue.render(listings)}

    def _annotate(self, documents: list[Document], tally: Tally) -> Annotation:
        if self.models.settings.annotator == "none" and self.models.settings.to == ("jsonl",):
            return NO_ANNOTATION

        def annotate(models: Models, chosen: list[Document]) -> Annotation:
            with tally.timing("tokenise"):
                given = again.tokenised(chosen, models)
            with tally.timing("tag"):
                return models.tagged(given)

        return self.models.by_variety(documents, annotate)

    def _left_out(self, documents: list[Document], annotation: Annotation) -> set[str]:
        names = {name for document in documents for name, value in document.attributes.items() if value != ""}
        lost = {f"{name} of <text>" for name in names.difference(self.schema.json_fields)}
        formats = [name for name in self.models.settings.to if name != "jsonl"]
        return lost.union(*[left_out(name, documents, annotation, self.schema) for name in formats])

    def observe(self, entries: list[Entry], tally: Tally) -> dict[str, bytes] | None:
        with tally.timing("count"):
            for entry in entries:
                if entry.fault and entry.fault.reason not in LENGTH_REASONS:  # it would have gone in any case
                    entry.boilerplate = ()
            gathering.close_shard(entries, tally)
            rows = [row for entry in entries if entry.boilerplate for row in self._boilerplate_rows(entry)]
            return {BOILERPLATE: render_rows(rows)} if rows else None

    def _boilerplate_rows(self, entry: Entry) -> Iterator[dict[str, str]]:
        assert entry.document is not None
        source = {name: str(entry.document.attributes.get(name, "")) for name in ("source_id", "url")}
        for kind, paragraph in entry.boilerplate:
            # A teaser may quote a text that was taken down.
            is_withheld = paragraph.sensitive == "yes" or self.blocklist.is_quoted_by(paragraph.text)
            text = "" if is_withheld else paragraph.text
            yield {ID: "" if entry.fault else self._id_of(entry), **source, "kind": kind, "text": text}


def _hide_secrets(document: Document) -> None:
    document.attributes = public_attributes(document.attributes)
    for paragraph in document.paragraphs:
        paragraph.text = without_secrets(paragraph.text)


def _site_of(entry: Entry) -> str:
    """A saved page that does not state its address belongs with the others in its top folder."""
    if entry.document and (domain := entry.document.attributes.get("domain")):
        return str(domain)
    top, slash, _ = entry.record.path.partition("/")
    return f"/{top if slash else ''}" if entry.record.parser is parse_saved_page else ""


def _lost(before: list[Paragraph], document: Document) -> list[Paragraph]:
    kept = set(map(id, document.paragraphs))
    return [paragraph for paragraph in before if paragraph.text and id(paragraph) not in kept]


def _alive(entries: list[Entry]) -> tuple[list[Entry], list[Document]]:
    alive = [entry for entry in entries if entry.fault is None]
    return alive, [entry.document for entry in alive if entry.document is not None]


def _drop_repeated(document: Document, repeated: set[int], settings: Settings) -> Rejection | None:
    rest = Document([paragraph for index, paragraph in enumerate(document.paragraphs) if index not in repeated])
    if length_fault(rest, settings):
        return Rejection("repeated_paragraphs", "too little is left without the paragraphs that earlier texts have")
    if document.annotation:
        indices = [index for index in range(len(document.paragraphs)) if index not in repeated]
        document.annotation = document.annotation.of_paragraphs(indices)
    document.paragraphs = rest.paragraphs
    return None
