"""What happens to one shard: read, clean, annotate, classify, write."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import repeat
from pathlib import Path

from isal import igzip

from classla_web.classify import label_texts
from classla_web.clean import Cleaner
from classla_web.corpus.counts import Counts
from classla_web.corpus.manifest import REJECTED, REJECTED_SUFFIX, shard_path
from classla_web.document import NO_ANNOTATION, Annotation, Document, Rejection
from classla_web.formats import OUTPUT_FORMATS
from classla_web.formats.schema import DEFAULT_SCHEMA
from classla_web.pipeline.batches import BATCH_CHARS, batches
from classla_web.pipeline.models import Models
from classla_web.pipeline.shards import Shard
from classla_web.read.record import Record
from classla_web.settings import Settings

_GZIP_LEVEL = 2

_cleaner = cache(Cleaner)


@dataclass
class ShardResult:
    bytes_read: int
    counts: Counts = field(default_factory=Counts)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # of CPU, by stage
    first_unreadable: str = ""

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds[stage] += time.process_time() - start


def build_shard(models: Models, folder: Path, shard: Shard) -> ShardResult:
    settings = models.settings
    result = ShardResult(shard.bytes_read)
    suffixes = {name: OUTPUT_FORMATS[name].suffix for name in settings.to} | {REJECTED: REJECTED_SUFFIX}
    with ExitStack() as stack:
        # With no time in its header, a file's bytes depend on its content alone.
        files = {
            name: stack.enter_context(
                igzip.IGzipFile(shard_path(folder, name, shard.number, suffix), "wb", _GZIP_LEVEL, mtime=0)
            )
            for name, suffix in suffixes.items()
        }
        for records in batches(shard.records, Record.size, repeat(BATCH_CHARS)):
            kept, rejects = _select(settings, records, shard.first_document + result.counts.documents, result)
            annotation = _enrich(models, kept, result)
            with result.timing("write"):
                files[REJECTED].write(rejects)
                for name in settings.to:
                    files[name].write(OUTPUT_FORMATS[name].render(kept, annotation, DEFAULT_SCHEMA))
    return result


def _select(
    settings: Settings, records: list[Record], first_number: int, result: ShardResult
) -> tuple[list[Document], bytes]:
    """The documents to keep, and a JSON line for each of the others."""
    with result.timing("read"):
        parsed = [record.parse() for record in records]
    with result.timing("clean"):
        readable = [document for document, fault in parsed if fault is None]
        faults = iter(_cleaner(settings).clean(readable, result.counts.foreign_paragraphs))
    kept, rejects = [], []
    for number, (record, (document, unreadable)) in enumerate(
        zip(records, parsed, strict=True), first_number
    ):
        if fault := unreadable or next(faults):
            rejects.append(_reject_line(record, document, fault))
            result.counts.rejected[fault.reason] += 1
        else:
            # By place in the input, so that no worker waits to learn how many texts the others kept.
            document.attributes["id"] = f"{settings.name}.{number}"
            kept.append(document)
        if unreadable and not result.first_unreadable:
            result.first_unreadable = f"{record.file}:{record.line}: {unreadable.detail}"
    result.counts.documents += len(records)
    return kept, "".join(rejects).encode()


def _reject_line(record: Record, document: Document, fault: Rejection) -> str:
    origin = {name: document.attributes.get(name, "") for name in ("source_id", "url")}
    row = {**origin, **fault._asdict(), "file": record.file, "line": record.line}
    return json.dumps(row, ensure_ascii=False) + "\n"


def _enrich(models: Models, documents: list[Document], result: ShardResult) -> Annotation:
    paragraphs = [paragraph for document in documents for paragraph in document.paragraphs]
    annotation = NO_ANNOTATION
    if models.settings.annotator != "none":
        with result.timing("tokenise"):
            tokens = models.tokeniser().tokenise(paragraph.text for paragraph in paragraphs)
        with result.timing("tag"):
            annotation = models.annotator().annotate(tokens)
    with result.timing("classify"):
        labels = label_texts(
            models.classifier(), [document.text for document in documents], models.settings.mix_below
        )
    counts = result.counts
    for document, label in zip(documents, labels, strict=True):
        document.attributes.update(label)
    counts.genres.update(str(label["genre"]) for label in labels if "genre" in label)
    counts.topics.update(str(label["topic"]) for label in labels if "topic" in label)
    counts.texts += len(documents)
    counts.paragraphs += len(paragraphs)
    counts.sentences += len(annotation.tokens.sentence_ends)
    counts.tokens += len(annotation.tokens.forms)
    counts.qualities.update(paragraph.quality for paragraph in paragraphs)
    return annotation
