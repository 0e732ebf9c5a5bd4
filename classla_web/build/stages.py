"""The stages of a corpus build, in their order: parse, clean, (screen), annotate, classify, write."""

from dataclasses import dataclass
from functools import cache

from classla_web.build.screening import fingerprints_of
from classla_web.classify import label_texts
from classla_web.clean import Cleaner, length_fault
from classla_web.clean.blocklist import BLOCKED, Blocklist
from classla_web.corpus.corpus import PART_SUFFIXES
from classla_web.corpus.manifest import CATALOGUE
from classla_web.document import NO_ANNOTATION, Annotation, Document, Rejection
from classla_web.formats import OUTPUT_FORMATS, catalogue
from classla_web.formats.schema import BATCH, FIRST_BATCH, ID, Schema, add_year
from classla_web.models.serving import Models
from classla_web.report import examples, gathering
from classla_web.run.job import Entry, Fingerprints
from classla_web.run.tally import Tally
from classla_web.settings import Settings
from classla_web.text.address import public_attributes, without_secrets

_cleaner = cache(Cleaner)


def text_id(settings: Settings, number: int) -> str:
    # By place in the input, so that no worker waits to learn how many texts the others kept.
    return f"{settings.name}.{number}"


@dataclass(frozen=True)
class CorpusJob:
    models: Models
    schema: Schema
    blocklist: Blocklist
    batch: str

    @property
    def suffixes(self) -> dict[str, str]:
        return {part: PART_SUFFIXES[part] for part in (*self.models.settings.to, CATALOGUE)}

    def load(self) -> None:
        if self.models.settings.annotator != "none":
            self.models.tokeniser()
            self.models.annotator()
        self.models.classifier()

    def prepare(self, entries: list[Entry], tally: Tally) -> Fingerprints:
        settings = self.models.settings
        with tally.timing("load"):
            cleaner = _cleaner(settings)
        with tally.timing("parse"):
            for entry in entries:
                entry.document, entry.fault = entry.record.parse(settings.fields_to_read)
                _hide_secrets(entry.document)
                if self.blocklist.blocks(entry.document, text_id(settings, entry.number)):
                    entry.document, entry.fault = None, BLOCKED
                entry.record = entry.record.emptied()
        with tally.timing("clean"):
            readable, documents = _alive(entries)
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
            numbers = [entry.number for entry in kept]
            return fingerprints_of(numbers, [text_id(settings, number) for number in numbers], documents, settings)

    def write(self, entries: list[Entry], tally: Tally) -> dict[str, bytes]:
        settings = self.models.settings
        for entry, document in zip(*_alive(entries), strict=True):
            document.attributes[ID] = text_id(settings, entry.number)
            add_year(document)
            if self.batch != FIRST_BATCH or not document.attributes.get(BATCH):
                document.attributes[BATCH] = self.batch
            if entry.repeated_paragraphs:
                paragraphs = document.paragraphs
                entry.fault = _drop_repeated(document, set(entry.repeated_paragraphs), settings)
                examples.sample_paragraphs(examples.REPEATED_PARAGRAPHS, entry.number, document, paragraphs, tally)
                tally.totals["repeated_paragraphs"] += len(entry.repeated_paragraphs)
        _, documents = _alive(entries)
        annotation = self._annotate(documents, tally)
        with tally.timing("classify"):
            labels = label_texts(
                self.models.classifier(), [document.text for document in documents], settings.mix_below
            )
            for document, label in zip(documents, labels, strict=True):
                document.attributes.update(label)
        schema = self.schema
        with tally.timing("count"):
            listings = catalogue.listings_of(documents, annotation, schema)
            gathering.count_texts(listings, tally)
            if settings.to != ("jsonl",):  # the report shows no annotation that the corpus lacks
                gathering.note_tokens(listings, annotation, tally)
        with tally.timing("format"):
            rendered = {name: OUTPUT_FORMATS[name].render(documents, annotation, schema) for name in settings.to}
            return rendered | {CATALOGUE: catalogue.render(listings)}

    def _annotate(self, documents: list[Document], tally: Tally) -> Annotation:
        if self.models.settings.annotator == "none":
            return NO_ANNOTATION
        with tally.timing("tokenise"):
            paragraphs = [paragraph.text for document in documents for paragraph in document.paragraphs]
            tokens = self.models.tokeniser().tokenise(paragraphs)
        with tally.timing("tag"):
            return self.models.annotator().annotate(tokens)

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
    document.paragraphs = rest.paragraphs
    return None
