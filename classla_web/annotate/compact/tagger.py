"""The compact tagger: a network for each word type, LSTMs over the sentence, and a small or a full head per token."""

import json
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.network import ZERO, Graph, Pieces, Rows, in_runs, steps_in
from classla_web.annotate.compact.spelling import sign_kind
from classla_web.annotate.compact.word_features import WordFeatures, feature_rows
from classla_web.document import Indices
from classla_web.packs import Tag

# Instead of a tag, for a form that its context decides: one without letters and digits may be punctuation.
OPEN_SYMBOL, OPEN_WORD = -1, -2


class Tagger:
    def __init__(self, path: Path, rule_tags: Mapping[str, Tag]) -> None:
        with ZipFile(path) as archive:
            self._words, self._shortcut, self._choice = (
                Graph(archive.read(f"{name}.onnx")) for name in ("words", "shortcut", "tags")
            )
            self._steps = steps_in(archive)
            self._rows = feature_rows(np.frombuffer(archive.read("bucket-steps.u32"), "<u4").cumsum(dtype=np.uint32))
            stored = json.loads(archive.read("tags.json"))
        self.tags: list[Tag] = [(xpos, upos, feats) for xpos, upos, feats in stored["tags"]]
        self.width = self._words.width
        self._punctuation_tags: int = stored["punctuation"]  # their count; they come first
        self._unambiguous: dict[str, int] = stored["settled"]  # frequent words that always have one tag
        self._shortcut_tags = np.array([OPEN_WORD, *stored["shortcut"]])  # the first defers to the full head
        self._rule_tags: dict[str | None, int] = {kind: self.tags.index(tag) for kind, tag in rule_tags.items()}

    def encode(self, features: WordFeatures) -> list[Rows]:
        """Each word's vector, and the wider one that it is made from."""
        rows, hints = self._rows.take(features.buckets), [features.hints] if features.hints.size else []
        runs = [self._words(rows[run], *[each[run] for each in hints]) for run in in_runs(len(rows))]
        return [np.concatenate(parts) for parts in zip(*runs, strict=True)]

    def fixed_tags(self, forms: list[str]) -> tuple[list[int], list[int]]:
        """Each form's tag, if no sentence can change it; and the indices of those that are tagged by rule."""
        tags, by_rule = [self._unambiguous.get(form, OPEN_WORD) for form in forms], []
        for index in [index for index, form in enumerate(forms) if not form.isalnum()]:
            if (kind := sign_kind(forms[index])) in self._rule_tags:
                tags[index] = self._rule_tags[kind]
                by_rule.append(index)
            elif tags[index] == OPEN_WORD and not any(map(str.isalnum, forms[index])):
                tags[index] = OPEN_SYMBOL
        return tags, by_rule

    def tag(self, vectors: Rows, fixed_tags: Indices, pieces: Pieces) -> tuple[Indices, Rows]:
        """Each token's tag, and its vector with the LSTM's states."""
        tokens = np.full((len(vectors) + 1, self.width + 2 * self._steps[0].width), ZERO, np.uint8)
        tokens[:-1, : self.width], tokens[:-1, self.width :] = vectors, pieces.read(self._steps, vectors)
        tags, undecided = fixed_tags.copy(), np.flatnonzero(fixed_tags == OPEN_WORD)
        for run in in_runs(len(undecided)):
            indices = undecided[run]
            tags[indices] = self._shortcut_tags[self._shortcut(tokens.take(indices, axis=0))[0].argmax(axis=1)]
        windows = np.arange(len(vectors))[:, None] + (-1, 0, 1)
        windows[pieces.starts, 0] = windows[pieces.starts + pieces.lengths - 1, 2] = -1  # the empty last row
        undecided = np.flatnonzero(tags < 0)
        for run in in_runs(len(undecided)):
            indices = undecided[run]
            scores: NDArray[np.float32] = self._choice(tokens.take(windows[indices], axis=0).reshape(len(indices), -1))[
                0
            ]
            scores[fixed_tags[indices] == OPEN_WORD, : self._punctuation_tags] = -np.inf
            tags[indices] = scores.argmax(axis=1)
        return tags, tokens[:-1]
