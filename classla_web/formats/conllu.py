"""CoNLL-U. Entities and any further columns go in MISC."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat

import numpy as np
from numpy.typing import NDArray

from classla_web.document import (
    DEPREL,
    DEPS,
    EMPTY_NODES,
    FORM,
    MULTIWORD,
    NAME,
    NO_VALUE,
    Annotation,
    Document,
    Indices,
    Labels,
    Spans,
    Tokens,
    entity_tags,
)
from classla_web.formats.columns import (
    glue_within_paragraphs,
    head_numbers,
    paragraph_values,
    running_texts,
    sentence_ids,
    token_numbers,
)
from classla_web.formats.conllu_table import COMMENT, ENTITY_KEY, MISC, NO_SPACE, ConlluTable, escaped, misc_of, tidy
from classla_web.formats.schema import ID, Column, Schema
from classla_web.formats.stored import Attributes, cut_before

Pieces = NDArray[np.object_]  # of bytes

_NEW_TEXT = b"# newdoc"
_BEFORE_TEXT = re.compile(b"\n" + _NEW_TEXT)
_LAST_BREAK = re.compile(rb"(?s).+\n[ \t\r]*\n")
_END_OF_HEAD = re.compile(rb"\n(?:# newpar|# sent_id|# text |[^#])|\Z")
_EMPTY_NODE = re.compile(r"^([0-9]{1,9})\.[0-9]+(?:\t[^\t\n]+){9}\n", re.MULTILINE)
_OPENING_COMMENT = re.compile(rb"^#\s*(sent_id|text\s*=|newdoc|newpar|global\.columns)", re.MULTILINE)
_FIRST_WORD = re.compile(rb"\s*(?:#.*\s+)*+1(?:-\d+)?(?:\t[^\t\n]*){5}\t(?:\d+|_)(?:\t[^\t\n]*){3}\s*$", re.MULTILINE)


def render(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    paragraph_ids = [each for document in documents for each in document.paragraph_ids()]
    rows, counts = [each.attributes for each in documents], [len(each.paragraphs) for each in documents]
    values = paragraph_values(documents, schema.paragraph_attributes)
    return _render(annotation, paragraph_ids, paragraph_comments(rows, counts, paragraph_ids, values, schema))


def paragraph_comments(
    texts: Sequence[Mapping[str, str | float]],
    paragraph_counts: Sequence[int],
    paragraph_ids: Sequence[str],
    values: tuple[list[tuple[str, ...]], Indices],
    schema: Schema,
) -> list[str]:
    """What opens each paragraph, and before a text's first also the text. `values` are as from `paragraph_values`."""
    attributes = Labels(["".join(map(_comment, schema.paragraph_attributes, row)) for row in values[0]], values[1])
    comments = [f"# newpar id = {own}\n{rest}" for own, rest in zip(paragraph_ids, attributes.per_token(), strict=True)]
    for text, count, end in zip(texts, paragraph_counts, accumulate(paragraph_counts), strict=True):
        if count:
            rest = "".join([_comment(name, text.get(name, "")) for name in schema.text_attributes])
            comments[end - count] = f"# newdoc id = {text[ID]}\n{rest}{comments[end - count]}"
    return comments


def sentence_heads(
    ids: Sequence[str], texts: Sequence[str], firsts: Iterable[int], openings: Sequence[str]
) -> list[str]:
    """The comments before each sentence. `firsts` are the sentences that begin a paragraph."""
    heads = [f"# sent_id = {own}\n# text = {text}\n" for own, text in zip(ids, texts, strict=True)]
    for sentence, opening in zip(firsts, openings, strict=True):
        heads[sentence] = opening + heads[sentence]
    return heads


def render_annotation(annotation: Annotation, first_paragraph: int) -> bytes:
    """CoNLL-U for paragraphs that belong to no document, numbered from `first_paragraph`."""
    ids = [str(first_paragraph + index) for index in range(len(annotation.tokens.paragraph_ends))]
    return _render(annotation, ids, [f"# newpar id = {own}\n" for own in ids])


def _render(annotation: Annotation, paragraph_ids: Sequence[str], openings: Sequence[str]) -> bytes:
    tokens = annotation.tokens
    if not tokens.forms:
        return b""
    numbers, glued = token_numbers(tokens), glue_within_paragraphs(tokens)
    line_starts = pieces(*numbers)
    if multiword := annotation.spans.get(MULTIWORD):
        _add_multiword_lines(multiword, tokens, numbers.ids, glued, line_starts)
    analyses = [
        f"\t{form}\t{lemma}\t{upos}\t{xpos}\t{feats}\t" for form, lemma, xpos, upos, feats in annotation.analyses
    ]
    cells = [line_starts, pieces(analyses, annotation.analysis_ids), *_last_columns(annotation, glued)]
    for sentence, lines in enumerate(annotation.sentences.get(EMPTY_NODES, ())):
        if lines:
            start, end = tokens.sentence_ends[sentence - 1] if sentence else 0, tokens.sentence_ends[sentence]
            _add_empty_nodes(lines, line_starts[start:end], cells[-1][start:end])
    return assemble(tokens, cells, _boundaries(annotation, paragraph_ids, openings))


def pieces(values: Iterable[str], ids: Indices) -> Pieces:
    return np.array("\0".join(values).encode().split(b"\0"), dtype=object)[ids]


def assemble(tokens: Tokens, per_token: Sequence[Pieces], boundaries: Sequence[str]) -> bytes:
    """Join each token's pieces, with one boundary before the first sentence and one after every sentence."""
    encoded = np.array([boundary.encode() for boundary in boundaries], dtype=object)
    table = np.stack(per_token, axis=1)
    table[tokens.sentence_ends - 1, -1] += encoded[1:]
    table[0, 0] = encoded[0] + table[0, 0]
    return b"".join(table.ravel().tolist())


def _last_columns(annotation: Annotation, glued: Indices) -> list[Pieces]:
    """From HEAD to the line's end."""
    miscs, ids = misc_values(glued, annotation.columns, annotation.spans)
    if annotation.heads is None and annotation.columns.keys().isdisjoint((DEPREL, DEPS)):
        return [pieces([f"_\t_\t_\t{misc}\n" for misc in miscs], ids)]
    columns = head_numbers(annotation), annotation.column(DEPREL), annotation.column(DEPS)
    cells = [pieces([f"{value}\t" for value in column.values], column.ids) for column in columns]
    return [*cells, pieces([f"{misc}\n" for misc in miscs], ids)]


def misc_values(glued: Indices, columns: Mapping[str, Labels], spans: Mapping[str, Spans]) -> Labels:
    items = [Labels(["", NO_SPACE], glued)]
    for name, (values, ids) in columns.items():
        if name not in (DEPREL, DEPS):
            spelt = (value if name == MISC else f"{name}={escaped(value)}" for value in values)
            items.append(Labels(["" if v == NO_VALUE else item for v, item in zip(values, spelt, strict=True)], ids))
    for name, each in spans.items():
        if name != MULTIWORD:
            tags, ids = entity_tags(each, len(glued))
            items.append(Labels([f"{ENTITY_KEY if name == NAME else name}={escaped(tag)}" for tag in tags], ids))
    rows, ids = _combinations(items)
    return Labels(list(map(misc_of, rows)), ids)


def _combinations(columns: Sequence[Labels]) -> tuple[list[tuple[str, ...]], Indices]:
    rows: list[tuple[str, ...]] = [(value,) for value in columns[0].values]
    ids = columns[0].ids
    for values, more in columns[1:]:
        pairs, ids = np.unique(ids * len(values) + more, return_inverse=True)
        rows = [(*rows[pair // len(values)], values[pair % len(values)]) for pair in pairs.tolist()]
    return rows, ids


def _add_multiword_lines(spans: Spans, tokens: Tokens, offsets: Indices, glued: Indices, line_starts: Pieces) -> None:
    """Glue after a multiword token moves to that token's line."""
    forms, miscs = (spans.attributes.get(name) or repeat("") for name in (FORM, MISC))
    for start, end, form, misc in zip(spans.starts, spans.ends, forms, miscs, strict=False):
        words = f"{offsets[start] + 1}-{offsets[end - 1] + 1}\t{form or ''.join(tokens.forms[start:end])}"
        line = "\t".join([words, *NO_VALUE * 7, misc_of([misc, NO_SPACE * glued[end - 1]])])
        line_starts[start] = f"{line}\n".encode() + line_starts[start]
        glued[start:end] = 0


def _add_empty_nodes(quoted: str, line_starts: Pieces, line_ends: Pieces) -> None:
    """The arrays are those of one sentence."""
    before_first = b""
    for node in _EMPTY_NODE.finditer(_unquoted(quoted)):
        if word := min(int(node[1]), len(line_ends)):
            line_ends[word - 1] += node[0].encode()
        else:
            before_first += node[0].encode()
    line_starts[0] = before_first + line_starts[0]


def _unquoted(quoted: str) -> str:
    try:
        return str(json.loads(quoted))
    except (ValueError, RecursionError):
        return ""


def _comment(name: str, value: str | float) -> str:
    if name == "url":  # the same address, without the one character that UD's validator forbids
        value = str(value).replace("\N{REPLACEMENT CHARACTER}", "%EF%BF%BD")
    return "" if value == "" else f"# {name} = {value}\n"


def _boundaries(annotation: Annotation, paragraph_ids: Sequence[str], openings: Sequence[str]) -> list[str]:
    tokens = annotation.tokens
    ids, texts = sentence_ids(annotation, paragraph_ids), running_texts(annotation, tokens.sentence_ends)
    heads = sentence_heads(ids, texts, [0, *tokens.paragraph_ends[:-1].tolist()], openings)
    for name, values in annotation.sentences.items():
        if name not in (ID, EMPTY_NODES):
            heads = [head + _comment(name, value) for head, value in zip(heads, values, strict=True)]
    return [heads[0], *["\n" + head for head in heads[1:]], "\n"]


def is_conllu(head: bytes, file: str) -> bool:
    head = head.replace(b"\r", b"\n")
    has_comments = b"\t" in head and any(map(_OPENING_COMMENT.match, head.lstrip().split(b"\n", 20)[:20]))
    return has_comments or bool(_FIRST_WORD.match(head) or re.search(r"\.conllu(\.\w+)?$", file, re.IGNORECASE))


@dataclass(frozen=True)
class ConlluReader:
    span_keys: tuple[str, ...] = ()  # in MISC, those whose values are B-, I- and O tags, as NER's are
    columns: tuple[Column, ...] = ()

    def split(self, data: bytes) -> list[bytes]:
        return cut_before(_BEFORE_TEXT, data)

    def opens_text(self, piece: bytes) -> bool:
        return piece.startswith(_NEW_TEXT)

    def last_cut(self, data: bytes, whole_texts: bool) -> int:
        if (end := data.rfind(b"\n" + _NEW_TEXT) + 1) or (whole_texts and data.startswith(_NEW_TEXT)):
            return end
        return found.end() if (found := _LAST_BREAK.match(data)) else 0

    def is_text(self, piece: bytes) -> bool:
        return piece.startswith(_NEW_TEXT) or any(line.strip()[:1] not in b"#" for line in piece.splitlines())

    def attributes(self, text: bytes) -> Attributes:
        end = next(_END_OF_HEAD.finditer(text)).start() if text.startswith(_NEW_TEXT) else 0
        return {key.strip(): value.strip() for _, key, sign, value in COMMENT.findall(text[:end].decode()) if sign}

    def plain(self, text: bytes) -> str:
        return self.annotated([text])[0][0].text

    def annotated(self, texts: Sequence[bytes]) -> tuple[list[Document], Annotation]:
        texts = list(map(tidy, texts))
        return ConlluTable(b"".join(texts)).annotated(np.cumsum(list(map(len, texts)), dtype=np.intp), self.span_keys)


def retagged(data: bytes, annotate: Callable[[Tokens], Annotation]) -> bytes:
    """Whole sentences with what `annotate` gives, and nothing else changed."""
    data = tidy(data)
    table = ConlluTable(data)
    return table.retagged(annotate(table.annotated(np.array([len(data)]))[1].tokens))
