"""The output formats of a corpus, all derived from one schema."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from classla_web.document import Annotation, Document
from classla_web.formats import conllu, jsonl, registry, vertical
from classla_web.formats.dialects import CWB, SKETCH
from classla_web.formats.schema import Schema
from classla_web.languages import Language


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
    "jsonl": OutputFormat(".jsonl.gz", jsonl.render),
    "conllu": OutputFormat(".conllu.gz", conllu.render),
}
