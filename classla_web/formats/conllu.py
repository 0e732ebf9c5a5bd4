"""Writes CoNLL-U."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np

from classla_web.document import Annotation, Document, Tokens
from classla_web.formats.assembly import assemble, by_glue, pieces, sentences_per_paragraph, token_numbers
from classla_web.formats.schema import ID, Schema


def render(documents: Sequence[Document], annotation: Annotation, schema: Schema) -> bytes:
    return _render(annotation, _paragraph_heads(documents, schema))


def render_annotation(annotation: Annotation, first_paragraph: int) -> bytes:
    """CoNLL-U for paragraphs that belong to no document, numbered from `first_paragraph`."""
    return _render(annotation, ((str(number), f"# newpar id = {number}\n") for number in count(first_paragraph)))


def _render(annotation: Annotation, paragraph_heads: Iterable[tuple[str, str]]) -> bytes:
    tokens = annotation.tokens
    if not tokens.forms:
        return b""
    rows = pieces(
        [
            f"\t{form}\t{lemma}\t{upos}\t{xpos}\t{feats}\t_\t_\t_\t".encode()
            for form, lemma, xpos, upos, feats in annotation.analyses
        ]
    )
    per_token = [
        token_numbers(tokens),
        rows[annotation.analysis_ids],
        by_glue(tokens, b"_\n", b"SpaceAfter=No\n"),
    ]
    return assemble(tokens, per_token, list(_boundaries(tokens, paragraph_heads)))


def _paragraph_heads(documents: Sequence[Document], schema: Schema) -> Iterator[tuple[str, str]]:
    """Per paragraph: its id, and the comments that open it."""
    for document in documents:
        text_id = document.attributes[ID]
        comments = f"# newdoc id = {text_id}\n" + "".join(
            _comment(name, document.attributes.get(name, "")) for name in schema.text_attributes
        )
        for number, paragraph in enumerate(document.paragraphs, 1):
            comments += f"# newpar id = {text_id}.{number}\n" + "".join(
                _comment(name, getattr(paragraph, name)) for name in schema.paragraph_attributes
            )
            yield f"{text_id}.{number}", comments
            comments = ""


def _comment(name: str, value: str | float) -> str:
    return "" if value == "" else f"# {name} = {value}\n"


def _boundaries(tokens: Tokens, paragraph_heads: Iterable[tuple[str, str]]) -> Iterator[str]:
    texts = _sentence_texts(tokens)
    blank_line = ""
    for sentence_count, (paragraph_id, comments) in zip(sentences_per_paragraph(tokens), paragraph_heads, strict=False):
        for number in range(1, sentence_count + 1):
            yield f"{blank_line}{comments}# sent_id = {paragraph_id}.{number}\n# text = {next(texts)}\n"
            blank_line, comments = "\n", ""
    yield blank_line


def _sentence_texts(tokens: Tokens) -> Iterator[str]:
    forms_and_spaces = [""] * (2 * len(tokens.forms))
    forms_and_spaces[::2] = tokens.forms
    forms_and_spaces[1::2] = np.where(tokens.glued, "", " ").tolist()
    for start, end in pairwise([0, *tokens.sentence_ends.tolist()]):
        yield "".join(forms_and_spaces[2 * start : 2 * end - 1])
