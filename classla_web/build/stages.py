"""The stages of a corpus build, in their order: parse, clean, (screen), annotate, classify, write."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from classla_web.build import again
from classla_web.build.fields import count_fields
from classla_web.build.screening import STAYS, fingerprints_of
from classla_web.build.takedowns import is_blocked
from classla_web.classify import label_texts
from classla_web.clean import Cleaner, length_fault
from classla_web.clean.blocklist import BLOCKED, Blocklist
from classla_web.corpus.corpus import PART_SUFFIXES
from classla_web.corpus.manifest import CATALOGUE
from classla_web.document import NO_ANNOTATION, Annotation, Document, Rejection
from classla_web.formats import OUTPUT_FORMATS, catalogue, left_out
from classla_web.formats.schema import BATCH, FIRST_BATCH, ID, Schema, add_year
from classla_web.nlp.serving import Models
from classla_web.read.annotated import read_together
from classla_web.report import examples, gathering
from classla_web.run.job import Entry, Fingerprints, Tally
from classla_web.settings import Settings
from classla_web.text.address import public_attributes, without_secrets

LEFT_OUT, FOREIGN_TEXTS = "left out", "foreign texts"  # in the tally, of texts that are annotated again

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
        return {part: PART_SUFFIXES[part] for part in (*self.models.settings.to, CATALOGUE)}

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
            for entry, fault in zip(
                readable, cleaner.clean(documents, tally.tables["foreign_paragraphs"]), strict=True
            ):
                entry.fault = fault
        with tally.timing("count"):
            for entry, document, paragraphs in zip(readable, documents, crawled, strict=True):
                if self.blocklist.holds(document):
                    entry.document, entry.fault = None, BLOCKED
                elif entry.fault is None:
                    examples.sample_paragraphs(examples.FOREIGN_PARAGRAPHS, entry.number, document, paragraphs, tally)
                else:
                    document.paragraphs = paragraphs  # the report shows a reject as it came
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
                examples.sample_paragraphs(examples.REPEATED_PARAGRAPHS, entry.number, document, paragraphs, tally)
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
            rendered = {name: OUTPUT_FORMATS[name].render(documents, annotation, schema) for name in settings.to}
            return rendered | {CATALOGUE: catalogue.render(listings)}

    def _annotate(self, documents: list[Document], tally: Tally) -> Annotation:
        if self.models.settings.annotator == "none" and self.models.settings.to == ("jsonl",):
            return NO_ANNOTATION
        with tally.timing("tokenise"):
            given = again.tokenised(documents, self.models)
        with tally.timing("tag"):
            return self.models.tagged(given)

    def _left_out(self, documents: list[Document], annotation: Annotation) -> set[str]:
        names = {name for document in documents for name, value in document.attributes.items() if value != ""}
        lost = {f"{name} of <text>" for name in names.difference(self.schema.json_fields)}
        formats = [name for name in self.models.settings.to if name != "jsonl"]
        return lost.union(*[left_out(name, documents, annotation, self.schema) for name in formats])

    def observe(self, entries: list[Entry], tally: Tally) -> None:
        with tally.timing("count"):
            gathering.close_shard(entries, tally)


def _hide_secrets(document: Document) -> None:
    document.attributes = public_attributes(document.attributes)
    for paragraph in document.paragraphs:
        paragraph.text = without_secrets(paragraph.text)


def _alive(entries: list[Entry]) -> tuple[list[Entry], list[Document]]:
    alive = [entry for entry in entries if entry.fault is None]
    return alive, [entry.document for entry in alive if entry.document is not None]


def _drop_repeated(document: Document, repeated: set[int], settings: Settings) -> Rejection | None:
    rest = Document([paragraph for place, paragraph in enumerate(document.paragraphs) if place not in repeated])
    if not rest.paragraphs or length_fault(rest, settings):
        return Rejection("repeated_paragraphs", "too little is left without the paragraphs that earlier texts have")
    if document.annotation:
        places = [place for place in range(len(document.paragraphs)) if place not in repeated]
        document.annotation = document.annotation.of_paragraphs(places)
    document.paragraphs = rest.paragraphs
    return None
