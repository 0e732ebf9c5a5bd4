"""Trees and entities as CLASSLA-Stanza decodes them from its networks' scores."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate.official import by_position, context_ends
from classla_web.annotate.official.checkpoints import ROOT, Features, Spellings, Vocabulary
from classla_web.document import Analysis, Annotation, Labels
from classla_web.store.prepared import Ids, Prepared

# Every pair of a sentence's tokens is scored, so a longer one is parsed in parts. They hang from the first.
MAX_PARSED_TOKENS = 500
_PART_RELATION = "parataxis"
_TOKENS_PER_REQUEST = 1 << 16


class Arcs(NamedTuple):
    """For sentences that are padded to one length. By sentence, dependent and head, with the root at 0."""

    sentences: Ids
    scores: NDArray[np.float32]
    relations: NDArray[np.int16]


class Syntax:
    def __init__(self, model: Prepared, pretrained: Vocabulary, network: Callable[..., list[Arcs]]) -> None:
        self._pretrained, self._network, self._features = pretrained, network, Features(model)
        self._vocabularies = {name: Vocabulary(model, name) for name in model.description["vocabularies"]}
        self._has_one_root = not model.description.get("multi_root")
        # classla calls the padding `dep`.
        names = ["dep", *(name.replace("_", ":") for name in self._vocabularies["deprel"].units[1:]), _PART_RELATION]
        self._relations, self._relation_ids = np.unique(names, return_inverse=True)

    def parse(self, annotation: Annotation) -> tuple[Ids, Labels]:
        """Per token: its head's number in the sentence, and its relation."""
        sentence_ends = annotation.tokens.sentence_ends
        bounds = np.append(0, context_ends(sentence_ends, MAX_PARSED_TOKENS))
        heads, relations = np.empty((2, bounds[-1]), np.intp)
        cuts = np.unique(np.searchsorted(bounds, [*range(0, bounds[-1], _TOKENS_PER_REQUEST), bounds[-1]]))
        for first, last in pairwise(cuts.tolist()):
            starts, lengths = bounds[first:last], np.diff(bounds[first : last + 1])
            used, word_ids = np.unique(annotation.analysis_ids[starts[0] : bounds[last]], return_inverse=True)
            rooted = np.insert(word_ids + 1, starts - starts[0], 0)
            words = self._words([annotation.analyses[number] for number in used.tolist()])
            for arcs in self._network(*words, rooted, lengths + 1):
                trees = self._trees(arcs.scores, lengths[arcs.sentences])
                rows, positions = np.nonzero(np.arange(trees.shape[1]) < lengths[arcs.sentences, None])
                tokens = starts[arcs.sentences][rows] + positions
                heads[tokens] = trees[rows, positions + 1]
                relations[tokens] = arcs.relations[rows, positions + 1, heads[tokens]]
        sentence_starts = np.append(0, sentence_ends)
        for part in np.flatnonzero(~np.isin(bounds, sentence_starts)):
            start, tokens = (
                sentence_starts[np.searchsorted(sentence_starts, bounds[part]) - 1],
                slice(*bounds[part:][:2]),
            )
            root = np.argmin(heads[start : start + MAX_PARSED_TOKENS]) + 1
            relations[tokens][heads[tokens] == 0] = -1
            heads[tokens] = np.where(heads[tokens] == 0, root, heads[tokens] + bounds[part] - start)
        return heads, Labels(self._relations.tolist(), self._relation_ids[relations])

    def _words(self, analyses: Sequence[Analysis]) -> tuple[dict[str, Ids], Spellings]:
        """The root comes first."""
        forms, lemmas, xpos, upos, feats = zip(*analyses, strict=True)
        columns = {"word": forms, "lemma": lemmas, "xpos": xpos, "upos": upos}
        words = {name: self._vocabularies[name].ids(values) for name, values in columns.items()}
        words["pretrained"] = self._pretrained.ids([form.lower() for form in forms])
        words["feats"] = np.array(list(map(self._features.ids, feats)), np.intp)
        characters, lengths = self._vocabularies["char"].spellings(forms)
        spellings = Spellings(np.append(ROOT, characters), np.append(1, lengths))
        return {name: np.insert(ids, 0, ROOT, axis=0) for name, ids in words.items()}, spellings

    def _trees(self, scores: NDArray[np.float32], lengths: Ids) -> Ids:
        """In most sentences, each word's best head already makes a tree."""
        positions = np.arange(scores.shape[1])
        is_word = (positions > 0) & (positions <= lengths[:, None])
        heads: Ids = scores.argmax(2) * is_word
        is_faulty = _farthest_ancestors(heads).any(1)
        if self._has_one_root:
            is_faulty |= (is_word & (heads == 0)).sum(1) > 1
        for row in np.flatnonzero(is_faulty):
            size = lengths[row] + 1
            heads[row, :size] = best_tree(scores[row, :size, :size].astype(np.float64), self._has_one_root)
        return heads


def _farthest_ancestors(heads: Ids) -> Ids:
    """0 for a word that hangs from the root, and otherwise a word in a cycle."""
    for _ in range(heads.shape[-1].bit_length()):
        heads = np.take_along_axis(heads, heads, -1)
    return heads


def best_tree(scores: NDArray[np.float64], has_one_root: bool) -> Ids:
    """Each node's head, from scores by dependent and head. Like classla, it takes the root from the best forest."""
    heads = _best_forest(scores)
    roots = np.flatnonzero(heads[1:] == 0) + 1
    if not has_one_root or len(roots) == 1:
        return heads
    finite = scores[np.isfinite(scores)]
    taxed = scores.copy()
    taxed[:, 0] = -np.inf
    taxed[roots, 0] = scores[roots, 0] - len(scores) * (np.ptp(finite) + 1)  # more than a second root can gain
    return _best_forest(taxed)


def _best_forest(scores: NDArray[np.float64]) -> Ids:
    """Chu-Liu-Edmonds: a cycle becomes one node, until none is left."""
    contractions = []
    while True:
        heads: Ids = scores.argmax(1)
        heads[0] = 0
        if not (member := _farthest_ancestors(heads).max()):
            break
        members = [member]
        while heads[members[-1]] != member:
            members.append(heads[members[-1]])
        cycle, rest = np.array(members), np.delete(np.arange(len(heads)), members)
        entering = scores[cycle][:, rest] - scores[cycle, heads[cycle], None]
        leaving = scores[rest][:, cycle]
        contractions.append((heads, rest, cycle[entering.argmax(0)], cycle[leaving.argmax(1)]))
        smaller = np.full((len(rest) + 1,) * 2, -np.inf)
        smaller[:-1, :-1], smaller[-1, :-1], smaller[:-1, -1] = scores[rest][:, rest], entering.max(0), leaving.max(1)
        scores = smaller
    for outer, rest, entrances, exits in reversed(contractions):
        outer[rest] = np.where(heads[:-1] == len(rest), exits, np.append(rest, 0)[heads[:-1]])
        outer[entrances[heads[-1]]] = rest[heads[-1]]
        heads = outer
    return heads


class Entities:
    def __init__(self, model: Prepared, network: Callable[..., NDArray[np.float32]]) -> None:
        self._network, self._options = network, model.description
        self._words, self._characters = Vocabulary(model, "word"), Vocabulary(model, "char")
        self._transitions = model.array("crf.transitions")
        self._tags = [tag.upper() if "-" in tag else "O" for tag in Vocabulary(model, "tag").units]

    def find(self, forms: Sequence[str], form_ids: Ids, sentence_ends: Ids) -> Labels:
        """Per token: its BIO tag."""
        lengths = np.diff(context_ends(sentence_ends), prepend=0)
        words = self._words.ids([form.lower() for form in forms] if self._options.get("lowercase", True) else forms)
        spellings = self._characters.spellings(forms, self._options.get("char_lowercase", False))
        paths = _best_paths(self._network(words, spellings, form_ids, lengths), self._transitions, lengths)
        return Labels(self._tags, paths)


def _best_paths(scores: NDArray[np.float32], transitions: NDArray[np.float32], lengths: Ids) -> Ids:
    """Viterbi's algorithm, on all sentences at once."""
    order = np.argsort(-lengths, kind="stable")
    positions, members = by_position(lengths[order])
    steps = np.split((lengths.cumsum() - lengths)[order][members] + positions, np.bincount(positions).cumsum()[:-1])
    totals = scores.copy()  # of the best path to each tag of each token
    for tokens in steps[1:]:
        totals[tokens] += (totals[tokens - 1].T[:, :, None] + transitions[:, None]).max(0)
    paths: Ids = totals.argmax(1)
    for tokens in reversed(steps[1:]):
        paths[tokens - 1] = (totals[tokens - 1] + transitions.T[paths[tokens]]).argmax(1)
    return paths
