"""A typical phrase for each collocate of a word sketch."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from classla_web.document import DEPREL, Indices
from classla_web.index.arrays import as_mask, indices_among, ranks_in_runs
from classla_web.index.segment import WORD, Segment
from classla_web.index.whole import Index
from classla_web.search.concordance import spelt
from classla_web.search.triples import Instances, Triples

_LONGEST = 5  # tokens
_COMPARED = 50  # instances of a collocate
_INTERRUPTED = re.compile(r"""["„“”«»()\[\];:!?|/]|\w{4}\.|\s[-–—]\s""")


def typical_phrases(index: Index, triples: Triples, instances: Instances) -> list[str]:
    """The commonest short span that holds both words, their preposition and a reflexive clitic; or just these words.

    It is empty for a triple that has none of these instances.
    """
    cells = pc.split_pattern(instances.triples.values, "\t")
    contexts = pc.binary_join_element_wise(pc.list_element(cells, 1), pc.list_element(cells, 2), "\t")
    rows = indices_among(contexts, triples.contexts()).take(instances.triples.ids)
    shown = np.flatnonzero(rows >= 0)
    words, rows = np.stack([each[shown] for each in instances[:3]]), rows[shown]
    order = np.lexsort((words[0], np.ptp(words, axis=0) >= _LONGEST, rows))
    order = order[ranks_in_runs(rows[order]) < _COMPARED]
    words, rows = words[:, order], rows[order]
    clitics = index.ask(words[:2].ravel(), _clitic_offsets, 0).reshape(2, -1)
    words = np.sort(np.r_[words, words[:2] + clitics], axis=0)
    is_short = words[-1] - words[0] <= _LONGEST - (clitics == 0).all(axis=0)
    found: list[list[str]] = [[] for _ in triples.counts]
    spans = spelt(index, words[0, is_short], words[-1, is_short] + 1).to_pylist()
    for row, span in zip(rows[is_short].tolist(), spans, strict=True):
        if not _INTERRUPTED.search(span):
            found[row].append(span)
    phrases = [_commonest(spans) if spans else "" for spans in found]
    firsts = np.flatnonzero(ranks_in_runs(rows) == 0)
    forms = index.spelt(WORD, words[:, firsts].T.ravel()).to_numpy(zero_copy_only=False).reshape(-1, len(words))
    for row, positions, own in zip(rows[firsts].tolist(), words[:, firsts].T.tolist(), forms, strict=True):
        phrases[row] = phrases[row] or _with_gaps(dict(zip(positions, own, strict=True)))
    return phrases


def _clitic_offsets(segment: Segment, positions: Indices) -> Indices:
    """How far after each token its reflexive clitic stands, or 0."""
    parents, children = segment.children(positions)
    relations = segment.column(DEPREL)
    is_clitic = as_mask(pc.starts_with(relations.stored, "expl")).take(relations.ids_at(children))
    offsets = np.zeros_like(positions)
    offsets[parents[is_clitic]] = children[is_clitic] - positions[parents[is_clitic]]
    return offsets


def _commonest(phrases: list[str]) -> str:
    """In its commonest spelling. Of those that tie, the shortest."""
    counts, spellings = Counter(map(str.lower, phrases)), Counter(phrases)
    return max(spellings, key=lambda each: (counts[each.lower()], -each.count(" "), spellings[each], each.islower()))


def _with_gaps(forms: dict[int, str]) -> str:
    return " ".join(form if at - 1 in forms or at == min(forms) else f"… {form}" for at, form in forms.items())
