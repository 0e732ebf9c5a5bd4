"""The grammatical relations of word sketches, as the trees give them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from classla_web.document import DEPREL, Indices, indices_of_runs
from classla_web.index.arrays import (
    Coded,
    Mask,
    Numbers,
    Strings,
    as_mask,
    distinct,
    indices_among,
    merged,
    narrowed,
    renumbered,
    strings,
)
from classla_web.index.segment import UPOS, Segment

COORDINATION, CASE, ADPOSITION = "conj", "case", "ADP"
WITH_PREPOSITION = ("nmod", "obl")  # become nmod:u, and so on
OF = "_of"  # ends the name of a relation in which the headword depends
_SAYING_NOTHING = r"^(_|root|punct|cc|dep|parataxis|discourse|reparandum|orphan|goeswith|list|vocative)(:|$)"
_TOKENS_AT_ONCE = 1 << 18


class Arcs(NamedTuple):
    """An arc with two prepositions is there once with each."""

    heads: Indices
    dependents: Indices
    prepositions: Indices  # or the dependent, where there is none
    relations: Coded

    def from_both_ends(self) -> tuple[Indices, Indices, Indices, Coded]:
        """The headwords, collocates, prepositions and relations. Coordination has one name from both ends."""
        names, ids = self.relations
        ends = np.r_[self.heads, self.dependents], np.r_[self.dependents, self.heads]
        return *ends, np.tile(self.prepositions, 2), merged([(names, ids), (inverse(names), ids)])


def inverse(relations: Strings) -> Strings:
    """As they are seen from the collocate."""
    names = relations.to_pylist()
    return strings(
        [name.removesuffix(OF) if name.endswith(OF) or name == COORDINATION else name + OF for name in names]
    )


def arcs_to(segment: Segment, dependents: Indices) -> Arcs:
    """The arcs that end in these tokens."""
    column = segment.column(DEPREL)
    is_telling = ~as_mask(pc.match_substring_regex(column.stored, _SAYING_NOTHING)).take(column.ids_at(dependents))
    dependents = dependents[is_telling & (segment.heads(dependents) != dependents)]
    nominal = np.flatnonzero(_has(segment, DEPREL, WITH_PREPOSITION, dependents))
    indices, children = segment.children(dependents[nominal])
    cases = np.flatnonzero(_has(segment, DEPREL, [CASE], children))
    cases = cases[_has(segment, UPOS, [ADPOSITION], children[cases])]
    lemmas, lemma_ids = segment.lemmas.coded(children[cases])
    _, once = np.unique(indices[cases] * len(lemmas) + lemma_ids, return_index=True)
    owners = nominal[indices[cases[once]]]
    bare = np.delete(dependents, owners)
    dependents, width = np.r_[bare, dependents[owners]], len(lemmas) + 1
    pairs = column.ids_at(dependents).astype(np.intp) * width + np.r_[np.zeros_like(bare), lemma_ids[once] + 1]
    present, ids = renumbered(pairs, len(column.stored) * width)
    endings = pa.concat_arrays([strings([""]), pc.binary_join_element_wise(":", lemmas, "")])
    names = pc.binary_join_element_wise(column.stored.take(present // width), endings.take(present % width), "")
    return Arcs(segment.heads(dependents), dependents, np.r_[bare, children[cases[once]]], Coded(names, ids))


def _has(segment: Segment, name: str, values: Iterable[str], positions: Indices) -> Mask:
    column = segment.column(name)
    return as_mask(pc.is_in(column.stored, strings(list(values)))).take(column.ids_at(positions))


class Roles(NamedTuple):
    """How often each lemma of a segment is the collocate in each relation."""

    relations: Strings
    keys: Numbers  # in order: a lemma's id times the number of relations, plus the relation's
    counts: Numbers

    @classmethod
    def counted(cls, segment: Segment, starts: Numbers, ends: Numbers) -> "Roles":
        """In these runs of whole sentences."""
        lemmas, names, found = segment.lemmas, dict[str, int](), [np.empty((2, 0), np.uint32)]
        tokens = indices_of_runs(starts.astype(np.intp), (ends - starts).astype(np.intp))
        for first in range(0, len(tokens), _TOKENS_AT_ONCE):
            _, collocates, _, (values, ids) = arcs_to(segment, tokens[first : first + _TOKENS_AT_ONCE]).from_both_ends()
            numbers = np.array([names.setdefault(name, len(names)) for name in values.to_pylist()], np.uint32)
            found.append(np.stack([lemmas.ids_at(collocates), numbers.take(ids)]))
        kind = np.min_scalar_type(len(lemmas.stored) * len(names) + 2**16)
        keys = np.concatenate([each[0].astype(kind) * kind.type(len(names)) + each[1] for each in found])
        keys, counts = np.unique(keys, return_counts=True)
        return cls(strings(list(names)), keys, narrowed(counts))

    @classmethod
    def stored(cls, segment: Segment) -> "Roles":
        return cls(*(segment.arrays[f"roles.{name}"] for name in cls._fields))

    def of(self, lemma_ids: Indices, relations: Coded) -> Indices:
        """The count of each pair."""
        if not len(self.keys):
            return np.zeros(len(lemma_ids), np.intp)
        own = indices_among(relations.values, self.relations).take(relations.ids)
        keys = (lemma_ids * len(self.relations) + own).astype(self.keys.dtype)
        indices = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        counts: Indices = self.counts.take(indices) * ((self.keys.take(indices) == keys) & (own >= 0)).astype(np.intp)
        return counts


def arcs_around(segment: Segment, positions: Indices) -> tuple[Indices, Indices, Indices, Coded]:
    """The headwords, collocates, prepositions and relations of the arcs at these tokens, which are in order."""
    dependents = distinct(np.r_[positions, segment.children(positions)[1]])
    headwords, collocates, prepositions, (names, ids) = arcs_to(segment, dependents).from_both_ends()
    own = np.flatnonzero(positions.take(positions.searchsorted(headwords), mode="clip") == headwords)
    return headwords[own], collocates[own], prepositions[own], Coded(names, ids[own])
