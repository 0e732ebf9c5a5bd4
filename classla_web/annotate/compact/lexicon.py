"""An inflectional lexicon, kept as stems and paradigms rather than as its millions of forms."""

import gzip
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.compact.letters import Hashes, HashIndex, Letters, salted
from classla_web.document import Indices, indices_of_runs, numbered

_STEMS_PER_RUN = 8192  # their letters stay in the processor's cache


class Entries(NamedTuple):
    """Every way in which the lexicon can produce some words, in the order of the words."""

    words: Indices
    stems: Indices
    cells: Indices  # a cell is the set of tags that one affix has in one paradigm


def tag_parts(xpos: str) -> list[str]:
    """What a positional tag shares with others: its word class, and each value with its position."""
    return [f"{xpos[0]}*", *(f"{xpos[0]}{index}{value}" for index, value in enumerate(xpos[1:], 1))]


# A pack without a lexicon has one paradigm, which has no tags.
_EMPTY = {
    "cells": [],
    "prefixes": [""],
    "affixes": [[0, ""]],
    "paradigms": [[0], [0], [-1]],
    "classes": [[0, 0, "", ""]],
}


class Lexicon:
    def __init__(self, paths: Sequence[Path]) -> None:
        """The first file has the paradigms. Each file has stems, so that sources under other terms stay apart."""
        files = [json.loads(gzip.decompress(path.read_bytes())) for path in paths] or [_EMPTY]
        self.cells: list[list[str]] = [[], *files[0]["cells"]]
        self.tags, tag_numbers = numbered([xpos for cell in self.cells for xpos in cell])
        cell_numbers = np.arange(len(self.cells)).repeat(list(map(len, self.cells)))
        # [cell, tag], with a last column for the tags that the lexicon lacks
        self.has_tag = np.zeros((len(self.cells), len(self.tags) + 1), np.bool_)
        self.has_tag[cell_numbers, tag_numbers] = True
        hints = [{xpos, *tag_parts(xpos)} for xpos in self.tags]
        numbers = {hint: number for number, hint in enumerate(sorted(set().union(*hints)))}
        self.hint_count = len(numbers)
        allowed = np.zeros((len(hints), -(-len(numbers) // 64) * 64), np.bool_)
        for row, held in zip(allowed, hints, strict=True):
            row[[numbers[hint] for hint in held]] = True
        by_tag = np.packbits(allowed, axis=1).view(np.uint64)
        self._hints = np.zeros((len(self.cells), by_tag.shape[1]), np.uint64)
        np.bitwise_or.at(self._hints, cell_numbers, by_tag[tag_numbers])

        self._prefixes: list[str] = files[0]["prefixes"]
        prefixes, suffixes = zip(*files[0]["affixes"], strict=True)
        self._longest_suffix = max(map(len, suffixes))
        affixes = salted(Letters(suffixes).whole(), np.array(prefixes))
        self._affix_numbers = affixes.argsort()
        self._affixes = HashIndex(affixes[self._affix_numbers])
        paradigms, affix_numbers, cells = np.array(files[0]["paradigms"])
        self._cell_of = np.zeros((paradigms.max() + 1, len(affixes)), np.int16)
        self._cell_of[paradigms, affix_numbers] = cells + 1

        # A class is a paradigm, the letters to cut from its stems and the ending to add for the lemma, and the stems.
        classes = [each for file in files for each in file["classes"]]
        self._citations: list[tuple[int, str]] = [(cut, ending) for _, cut, ending, _ in classes]
        self._stems: list[str] = " ".join(each[3] for each in classes).split(" ")
        self._classes = np.repeat(np.arange(len(classes)), [each[3].count(" ") + 1 for each in classes])
        self._paradigms = np.array([each[0] for each in classes])[self._classes]
        runs = (self._stems[start : start + _STEMS_PER_RUN] for start in range(0, len(self._stems), _STEMS_PER_RUN))
        self.stem_hashes: Hashes = np.concatenate([Letters(run).whole() for run in runs])
        self._stem_order = self.stem_hashes.argsort()
        ordered = self.stem_hashes[self._stem_order]
        self._bounds = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
        self._distinct_stems = HashIndex(ordered[self._bounds[:-1]])

    def entries(self, words: Letters) -> Entries:
        """`words` are in lower case. A word's entries are ordered by their stems' indices in the lexicon."""
        endings = words.endings(self._longest_suffix + 1)
        found = []
        for number, prefix in enumerate(self._prefixes):
            fits = np.arange(endings.shape[1]) <= words.lengths[:, None] - len(prefix)
            word, size = np.nonzero(fits & words.begin_with(prefix)[:, None])
            affix = self._affixes.find(salted(endings[word, size], number))
            word, size, affix = word[affix >= 0], size[affix >= 0], self._affix_numbers[affix[affix >= 0]]
            stem = self._distinct_stems.find(words.hashes(words.starts[word] + len(prefix), words.ends[word] - size))
            counts = np.where(stem >= 0, self._bounds[stem + 1] - self._bounds[stem], 0)
            stems = self._stem_order[indices_of_runs(self._bounds[stem], counts)]
            cells = self._cell_of[self._paradigms[stems], affix.repeat(counts)]
            found.append(np.stack([word.repeat(counts), stems, cells])[:, cells > 0])
        table = np.hstack(found)
        return Entries(*table[:, np.argsort(table[0] * len(self._stems) + table[1], kind="stable")])

    def hints(self, entries: Entries, word_count: int) -> NDArray[np.uint8]:
        """[word, hint]: 1 where the lexicon allows that tag or tag part."""
        packed = np.zeros((word_count, self._hints.shape[1]), np.uint64)
        listed, firsts = np.unique(entries.words, return_index=True)
        packed[listed] = np.bitwise_or.reduceat(self._hints[entries.cells], firsts)
        return np.unpackbits(packed.view(np.uint8), axis=1, count=self.hint_count)

    def lemmas_among(self, words: Sequence[str]) -> set[str]:
        return set(self.lemmas(self.entries(Letters(words)).stems)).intersection(words) if words else set()

    @cached_property
    def all_lemmas(self) -> frozenset[str]:
        return frozenset(self.lemmas(np.arange(len(self._stems))))

    def lemmas(self, stems: Indices) -> list[str]:
        """In lower case."""
        texts = map(self._stems.__getitem__, stems.tolist())
        citations = map(self._citations.__getitem__, self._classes[stems].tolist())
        return [text[: len(text) - cut] + ending for text, (cut, ending) in zip(texts, citations, strict=True)]
