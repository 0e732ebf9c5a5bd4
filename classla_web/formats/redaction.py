"""Hides stretches of running text in its tokens, however the tokeniser has split them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from classla_web.document import DEPREL, DEPS, NO_VALUE, Annotation, Labels, Paragraph
from classla_web.text.address import Change

MASK = "X"


def changed(text: str, changes: Sequence[Change], start: int = 0, end: int | None = None) -> str:
    """The text from `start` to `end`. A replacement belongs to the piece in which it begins."""
    pieces, end = [], len(text) if end is None else end
    for first, last, replacement in changes:
        if first < end and last > start:
            pieces += [text[start:first], replacement] if first >= start else []
            start = last
    return "".join(pieces) + text[start:end]


def redact_tokens(
    paragraphs: Sequence[Paragraph], annotation: Annotation, changes_in: Callable[[str], Sequence[Change]]
) -> None:
    """A token of which nothing is left becomes X. None is removed, so trees, entities and counts stay whole."""
    tokens, redacted = annotation.tokens, []
    edges = pairwise([0, *tokens.sentence_ends[tokens.paragraph_ends - 1].tolist()])
    for paragraph, (first, last) in zip(paragraphs, edges, strict=True):
        if not changes_in(paragraph.text):
            continue
        forms = tokens.forms[first:last]
        spaced = [form + " " * (not glued) for form, glued in zip(forms, tokens.glued[first:last], strict=True)]
        text, starts = "".join(spaced), list(accumulate(map(len, spaced), initial=0))
        by_token: dict[int, list[Change]] = {}
        for change in changes_in(text):
            for index in range(bisect_right(starts, change[0]) - 1, bisect_right(starts, change[1] - 1)):
                by_token.setdefault(index, []).append(change)
        for index, changes in by_token.items():
            form = changed(text, changes, starts[index], starts[index] + len(forms[index])) or MASK
            old = annotation.analyses[annotation.analysis_ids[first + index]]
            tokens.forms[first + index], annotation.analysis_ids[first + index] = form, len(annotation.analyses)
            annotation.analyses.append(old._replace(form=form, lemma=form))
            redacted.append(first + index)
    for name, (values, ids) in annotation.columns.items():
        if redacted and name not in (DEPREL, DEPS):  # any other may spell the word again
            ids = ids.copy()
            ids[redacted] = len(values)
            annotation.columns[name] = Labels([*values, NO_VALUE], ids)
