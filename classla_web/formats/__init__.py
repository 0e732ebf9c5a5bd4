"""The formats of a corpus, all derived from one schema. Each has one writer and one reader."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from classla_web.document import FORM, MULTIWORD, TYPE, Annotation, Document
from classla_web.formats import conllu, jsonl, registry, vertical
from classla_web.formats.conllu_table import MISC
from classla_web.formats.dialects import CWB, DIALECTS, SKETCH, is_vertical
from classla_web.formats.schema import PARAGRAPH, SENTENCE, Schema
from classla_web.formats.stored import Reader
from classla_web.languages import Language

_ROW = re.compile(rb'\s*\{\s*"')


def _no_files(name: str, language: Language, schema: Schema) -> dict[str, str]:
    return {}


@dataclass(frozen=True)
class OutputFormat:
    suffix: str
    # Uncompressed UTF-8. The annotation covers all paragraphs of the documents, in order.
    render: Callable[[Sequence[Document], Annotation, Schema], bytes]
    # From the corpus's name: the content of each file, by its path in the format's folder.
    support_files: Callable[[str, Language, Schema], dict[str, str]] = _no_files


# The keys are also the names of the folders in a corpus.
OUTPUT_FORMATS = {
    SKETCH.name: OutputFormat(SKETCH.suffix, partial(vertical.render, SKETCH), registry.sketch_files),
    CWB.name: OutputFormat(CWB.suffix, partial(vertical.render, CWB), registry.cwb_files),
    "jsonl": OutputFormat(".jsonl.gz", jsonl.render, jsonl.dataset_files),
    "conllu": OutputFormat(".conllu.gz", conllu.render),
}


def render_each(
    names: Sequence[str], documents: Sequence[Document], annotation: Annotation, schema: Schema
) -> dict[str, bytes]:
    """In each of these formats."""
    writer = vertical.Writer(documents, annotation, schema)
    return {
        name: writer.render(DIALECTS[name])
        if name in DIALECTS
        else OUTPUT_FORMATS[name].render(documents, annotation, schema)
        for name in names
    }


def reader_of(format_name: str, schema: Schema) -> Reader:
    """For what we wrote with this schema."""
    if dialect := DIALECTS.get(format_name):
        return vertical.VerticalReader(dialect, dialect.columns(schema), is_ours=True)
    if format_name == "jsonl":
        return jsonl.JsonlReader()
    return conllu.ConlluReader(tuple(span.name for span in schema.spans))


def reader_shown_by(head: bytes, file: str) -> Reader | None:
    """For any file that begins with these bytes, such as a treebank or a published CLASSLA-web release."""
    if _ROW.match(head):
        return jsonl.JsonlReader()
    if conllu.is_conllu(head, file):
        return conllu.ConlluReader()
    return vertical.VerticalReader.shown_by(head, file) if is_vertical(head, file) else None


def left_out(format_name: str, documents: Sequence[Document], annotation: Annotation, schema: Schema) -> set[str]:
    """What a vertical or CoNLL-U with this schema cannot hold of the paragraphs and tokens."""
    structures = schema.structures
    given = {PARAGRAPH: {name for each in documents for paragraph in each.paragraphs for name in paragraph.given or ()}}
    given |= {name: set(spans.attributes) for name, spans in annotation.spans.items() if len(spans.starts)}
    lost = set(annotation.unread)
    if format_name in DIALECTS:
        given[SENTENCE] = set(annotation.sentences)
        columns = [*annotation.columns, *["head"] * (annotation.heads is not None)]
        lost |= {f"the column {name}" for name in set(columns).difference(column.name for column in schema.columns)}
    else:
        structures |= dict.fromkeys(annotation.spans, (TYPE,)) | {MULTIWORD: (FORM, MISC)}
    for name, attributes in given.items():
        if name in structures:
            lost |= {f"{key} of <{name}>" for key in attributes.difference(structures[name])}
        else:
            lost.add(f"<{name}>")
    return lost
