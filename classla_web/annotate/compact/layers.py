"""The compact parser and entity recogniser: more LSTMs on top of the tagger's, and their decoding."""

import json
from collections.abc import Collection
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.network import Graph, Pieces, Rows, in_runs, steps_in
from classla_web.document import DEPREL, ENTITIES, NAME, SYNTAX, Annotation, Indices, Labels, entity_spans

Scores = NDArray[np.float32]


class Layers:
    def __init__(self, path: Path, wanted: Collection[str]) -> None:
        self._wanted = wanted
        with ZipFile(path) as archive:
            stored = json.loads(archive.read("labels.json"))
            self._steps = steps_in(archive)
            self._words, self._tags = (Graph(archive.read(f"{name}.onnx")) for name in ("words", "tags"))
            if SYNTAX in wanted:
                self._ends, self._arcs, self._relations = (
                    Graph(archive.read(f"{name}.onnx")) for name in ("ends", "arcs", "relations")
                )
            if ENTITIES in wanted:
                self._entities = Graph(archive.read("entities.onnx"))
        self._relation_names: list[str] = stored["relations"]  # root is the first
        self._entity_tags: list[str] = stored["entities"]  # O is the first
        self.width = self._words.width

    def encode(self, wide_vectors: Rows) -> Rows:
        return self._words(wide_vectors)[0]

    def add(self, annotation: Annotation, tokens: Rows, vectors: Rows, tags: Indices, pieces: Pieces) -> None:
        """`tokens` and `tags` are the tagger's, and `vectors` are from `encode`, one for each token."""
        states = pieces.read(self._steps, np.hstack([tokens, vectors, self._tags(tags.astype(np.int64))[0]]))
        if SYNTAX in self._wanted:
            heads, relations = self._parse(states, pieces)
            annotation.heads = np.where(heads < 0, 0, heads - annotation.tokens.sentence_starts() + 1)
            annotation.columns[DEPREL] = Labels(self._relation_names, relations)
        if ENTITIES in self._wanted:
            labels = Labels(self._entity_tags, self._find_names(np.hstack([states, vectors]), pieces))
            annotation.spans[NAME] = entity_spans(labels, annotation.tokens.sentence_ends)

    def _parse(self, states: Rows, pieces: Pieces) -> tuple[Indices, Indices]:
        """Each token's head, as its index in the batch or -1, and its relation."""
        heads = np.empty(len(states), np.intp)
        for indices in pieces.by_length():
            ends = (each.reshape(*indices.shape, -1) for each in self._ends(states[indices.ravel()]))
            found = best_trees(self._arcs(*ends)[0])
            heads[indices] = np.where(found == np.arange(indices.shape[1]), -1, indices[:, :1] + found)
        relations = np.empty(len(states), np.intp)
        for run in in_runs(len(states)):
            scores = self._relations(np.hstack([states[run], states[heads[run]]]))[0]
            relations[run] = scores[:, 1:].argmax(axis=1) + 1
        # The later pieces of a long sentence hang from the root of its first.
        roots = np.flatnonzero(heads < 0)
        firsts = roots[pieces.sentences.searchsorted(pieces.sentences)]
        heads[roots] = np.where(roots == firsts, -1, firsts)
        relations[roots] = np.where(roots == firsts, 0, self._relation_names.index("parataxis"))
        return heads, relations

    def _find_names(self, rows: Rows, pieces: Pieces) -> Indices:
        scores = np.concatenate([self._entities(rows[run])[0] for run in in_runs(len(rows))])
        tags: Indices = scores.argmax(axis=1)
        # [before, after]: an I tag only continues a name of its own type.
        allowed = np.array([[b[0] != "I" or a[2:] == b[2:] for b in self._entity_tags] for a in self._entity_tags])
        before = np.roll(tags, 1)
        before[pieces.starts] = 0
        is_wrong = ~allowed[before, tags]
        for indices in pieces.by_length():
            if len(ill_formed := indices[is_wrong[indices].any(axis=1)]):
                tags[ill_formed] = _best_paths(scores[ill_formed], np.where(allowed, 0, -np.inf).astype(np.float32))
        return tags


def best_trees(arcs: Scores) -> Indices:
    """[sentence, token]: its head, from the scores of [sentence, token, head]. The one root is its own head.

    Each token takes its best head. Then cycles are opened one by one, each where that costs least.
    """
    sentences, indices = np.arange(len(arcs)), np.arange(arcs.shape[1])
    as_root = arcs[:, indices, indices]
    arcs[:, indices, indices] = -1e9
    heads: Indices = arcs.argmax(axis=2)
    losses = arcs.max(axis=2, keepdims=True) - arcs
    roots = (as_root - arcs.max(axis=2)).argmax(axis=1)
    heads[sentences, roots] = roots
    while True:
        # After enough doublings every token has reached the root, or a token of a cycle.
        reached = heads[sentences]
        for _ in range(len(indices).bit_length()):
            reached = np.take_along_axis(reached, reached, axis=1)
        unfinished = (reached != roots[sentences, None]).any(axis=1)
        if not unfinished.any():
            return heads
        sentences, reached = sentences[unfinished], reached[unfinished]
        is_attached, in_cycle = reached == roots[sentences, None], np.zeros(reached.shape, np.bool_)
        np.put_along_axis(in_cycle, reached, True, axis=1)
        options = np.where((in_cycle & ~is_attached)[:, :, None] & is_attached[:, None], losses[sentences], np.inf)
        tokens, new_heads = np.divmod(options.reshape(len(sentences), -1).argmin(axis=1), len(indices))
        heads[sentences, tokens] = new_heads


def _best_paths(scores: Scores, transitions: Scores) -> Indices:
    """Viterbi's algorithm over [sentence, token, tag]. A sentence begins as if after tag 0."""
    totals, pointers = scores[:, 0] + transitions[0], []
    for index in range(1, scores.shape[1]):
        options = totals[:, :, None] + transitions
        pointers.append(options.argmax(axis=1))
        totals = options.max(axis=1) + scores[:, index]
    path = [totals.argmax(axis=1)]
    for best_before in reversed(pointers):
        path.append(best_before[np.arange(len(scores)), path[-1]])
    return np.column_stack(path[::-1])
