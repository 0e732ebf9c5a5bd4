"""Writes documents as vertical text: a token or a tag per line."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import add

from classla_web.document import Analysis, Annotation, Document, Tokens
from classla_web.formats.assembly import (
    Pieces,
    assemble,
    by_glue,
    pieces,
    sentences_per_paragraph,
    token_numbers,
)
from classla_web.formats.dialects import DIALECTS, Dialect, escape
from classla_web.formats.schema import GLUE, ID, PARAGRAPH, SENTENCE, TEXT, Schema
from classla_web.formats.tagsets import SUFFIX_BYTES, lempos_suffix, upos_suffix

# The stricter engine's limit holds for both, so that both get the same values.
MAX_VALUE_BYTES = min(dialect.max_value_bytes for dialect in DIALECTS.values())
_MAX_CHARACTER_BYTES = 4


def render(dialect: Dialect, documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    if not documents:
        return b""
    tokens = annotation.tokens
    line_ends = by_glue(tokens, b"\n", f"\n<{GLUE}/>\n".encode())
    boundaries = list(_boundaries(dialect, documents, tokens, schema))
    return assemble(tokens, [*_token_pieces(dialect, annotation, schema), line_ends], boundaries)


def _token_pieces(dialect: Dialect, annotation: Annotation, schema: Schema) -> Iterator[Pieces]:
    """The columns on either side of the token number are formatted once per analysis."""
    values = _column_values(annotation.analyses, schema)
    columns = dialect.columns(schema)
    for column in columns:
        if column.is_set and dialect.encloses_sets:
            values[column.source] = list(map(_enclosed_set, values[column.source]))
    for is_number, group in groupby(columns, lambda column: column.source == "number"):
        if is_number:
            yield token_numbers(annotation.tokens)
            continue
        run = list(group)
        before = "" if run[0] == columns[0] else "\t"
        after = "" if run[-1] == columns[-1] else "\t"
        rows = map("\t".join, zip(*[values[column.source] for column in run], strict=True))
        lines = escape(before + f"{after}\n{before}".join(rows) + after, dialect.token_escapes)
        yield pieces(lines.encode().split(b"\n"))[annotation.analysis_ids]


def _column_values(analyses: Sequence[Analysis], schema: Schema) -> dict[str, Sequence[str]]:
    values: dict[str, Sequence[str]] = dict(zip(Analysis._fields, zip(*analyses, strict=True), strict=True))
    values["form"] = _cut_all(values["form"], MAX_VALUE_BYTES)
    values["lemma"] = _cut_all(values["lemma"], MAX_VALUE_BYTES - SUFFIX_BYTES)
    suffix = upos_suffix if schema.suffix_source == "upos" else lempos_suffix
    values["lempos"] = list(map(add, values["lemma"], map(suffix, values[schema.suffix_source])))
    return values


@cache
def _enclosed_set(members: str) -> str:
    # Sorted as CWB would sort them, so that its index equals the file.
    return "|" if members == "_" else f"|{'|'.join(sorted(members.split('|')))}|"


def _boundaries(dialect: Dialect, documents: Sequence[Document], tokens: Tokens, schema: Schema) -> Iterator[str]:
    sentence_counts = iter(sentences_per_paragraph(tokens))
    paragraph_attributes: dict[tuple[str, ...], str] = {}  # few combinations, many paragraphs
    tags = ""
    for document in documents:
        text_id = escape(str(document.attributes[ID]), dialect.value_escapes)
        tags += _text_tag(dialect, document, schema)
        for number, paragraph in enumerate(document.paragraphs, 1):
            values = tuple([getattr(paragraph, name) for name in schema.paragraph_attributes])
            if values not in paragraph_attributes:
                paragraph_attributes[values] = _attributes(dialect, schema.paragraph_attributes, values)
            tags += f'<{PARAGRAPH} {ID}="{text_id}.{number}"{paragraph_attributes[values]}>\n'
            for sentence in range(1, next(sentence_counts) + 1):
                yield f'{tags}<{SENTENCE} {ID}="{text_id}.{number}.{sentence}">\n'
                tags = f"</{SENTENCE}>\n"
            tags += f"</{PARAGRAPH}>\n"
        tags += f"</{TEXT}>\n"
    yield tags


def _text_tag(dialect: Dialect, document: Document, schema: Schema) -> str:
    names = schema.structures[TEXT]
    values = [str(document.attributes.get(name, "")) for name in names]
    limit = MAX_VALUE_BYTES
    while True:
        tag = f"<{TEXT}{_attributes(dialect, names, values, limit)}>\n"
        # Escaping can grow several values of a legal size into a line that is too long.
        if dialect.max_line_bytes is None or len(tag.encode()) <= dialect.max_line_bytes:
            return tag
        limit //= 2


def _attributes(dialect: Dialect, names: Iterable[str], values: Iterable[str], limit: int = MAX_VALUE_BYTES) -> str:
    return "".join(
        f' {name}="{escape(_cut(value, limit), dialect.value_escapes)}"'
        for name, value in zip(names, values, strict=True)
    )


def _cut_all(values: Sequence[str], limit: int) -> Sequence[str]:
    if max(map(len, values)) * _MAX_CHARACTER_BYTES <= limit:
        return values
    return [_cut(value, limit) for value in values]


def _cut(value: str, limit: int) -> str:
    """Cut to `limit` bytes between characters. Outer spaces go, as Manatee would drop them anyway."""
    return value.encode()[:limit].decode(errors="ignore").strip(" ")
