"""Counts and scores the triples of headword, relation and collocate, which sketches and the thesaurus are made of."""

import logging
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from classla_web.document import DEPREL, SYNTAX, Indices
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.index.arrays import NO_INDICES, Coded, Mask, Strings, combined, joined, merged, strings
from classla_web.index.relations import arcs_around
from classla_web.index.segment import UPOS
from classla_web.index.whole import Index, Source, open_index
from classla_web.search.collocations import Scores, log_dice
from classla_web.search.hits import Query
from classla_web.search.subcorpus import Subcorpus, TextFilters, subcorpus_of
from classla_web.search.totals import Totals
from classla_web.search.values import escaped, quoted
from classla_web.text.normalize import normalize

log = logging.getLogger(__name__)

HITS_AT_ONCE = 200_000
UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
_HITS_TO_CHOOSE_BY = 20_000


class Headword(NamedTuple):
    lemma: str
    pos: str


class Instances(NamedTuple):
    """Each is one arc of a tree, seen from its headword."""

    headwords: Indices
    collocates: Indices
    prepositions: Indices
    triples: Coded  # the headword's lemma, the relation, and the collocate's lemma and part of speech, between tabs


class Triples(NamedTuple):
    headwords: Coded
    relations: Coded
    collocates: Coded
    collocate_tags: Strings  # the commonest part of speech that each has in its triple
    counts: Indices
    totals: Indices  # of the headword in that relation

    def only(self, chosen: Mask | Indices) -> "Triples":
        indices = np.arange(len(self.counts))[chosen]
        headwords, relations, collocates = (each.only(indices) for each in self[:3])
        return Triples(
            headwords, relations, collocates, self.collocate_tags.take(indices), *(each[indices] for each in self[4:])
        )

    def contexts(self) -> Strings:
        """The relation and collocate of each."""
        return combined([self.relations, self.collocates]).spelt()


class Trees:
    """Those of the chosen texts."""

    def __init__(self, corpus: Source, filters: TextFilters, jobs: int | None) -> None:
        self.index: Index = open_index(corpus, jobs)
        if SYNTAX not in self.index.schema.layers:
            raise ClasslaWebError(f"{self.index.name}: it has no trees. {self.index.how_to_add_syntax}")
        self._filters = filters
        self.subcorpus: Subcorpus = subcorpus_of(self.index, filters)

    @cached_property
    def relation_names(self) -> set[str]:
        """As the trees have them, without prepositions."""
        return {name for segment in self.index.segments() for name in segment.column(DEPREL).stored.to_pylist()}

    def condition(self, headword: Headword) -> str:
        return f"{self.index.lemma}=={quoted(headword.lemma)} & {UPOS}=={quoted(headword.pos)}"

    def any_of(self, lemmas: list[str], pos: str | None = None) -> str:
        return f'{self.index.lemma}="{"|".join(map(escaped, lemmas))}"' + (f" & {UPOS}=={quoted(pos)}" if pos else "")

    def _query(self, condition: str) -> Query:
        return Query(self.index, f"[{condition}]", self._filters)  # type: ignore[arg-type]

    def headword(self, typed: str, pos: str | None) -> Headword | None:
        """The commonest part of speech of a lemma; or else of one that differs in case or script, or of a form."""
        if pos is not None and (pos := pos.strip().upper()) not in UNIVERSAL_TAGS:
            raise SettingsError(f"pos cannot be {pos!r}. Give one of {', '.join(UNIVERSAL_TAGS)}.")
        index, word = self.index, normalize(typed)
        latin = index.spellings(word)[-1]
        alike = f'"{escaped(word)}|{escaped(latin)}"%c'
        forms = " | ".join(f"{name}={alike}" for name in ("word", "latin") if name in index.columns)
        for condition in (f"{index.lemma}=={quoted(latin)}", f"{index.lemma}={alike}", forms):
            query = self._query(f"({condition}) & {UPOS}=={quoted(pos)}" if pos else condition)
            if hits := next(query.in_batches(_HITS_TO_CHOOSE_BY), None):
                values, ids = combined([index.column(name, hits.starts) for name in (index.lemma, UPOS)])
                found = Headword(*values[int(np.bincount(ids).argmax())].as_py().split("\t"))
                if found.lemma != latin:
                    log.warning("%r is no lemma here, so this is for %r.", word, found.lemma)
                return found
        log.warning(
            "%s no %s %r.", "The corpus has" if self.subcorpus.is_whole else "These texts have", pos or "lemma", word
        )
        return None

    def instances(self, condition: str) -> Iterator[Instances]:
        """At the tokens that meet a condition."""
        index = self.index
        for hits in self._query(condition).in_batches(HITS_AT_ONCE):
            positions, relations = [], []
            for segment, own, _ in index.split(hits.starts):
                *ends, names = arcs_around(segment, own)
                positions.append([each + segment.start for each in ends])
                relations.append(names)
            headwords, collocates, prepositions = (joined(list(each)) for each in zip(*positions, strict=True))
            columns = [index.column(index.lemma, headwords), merged(relations), index.column(index.lemma, collocates)]
            yield Instances(headwords, collocates, prepositions, combined([*columns, index.column(UPOS, collocates)]))

    def counted(self, condition: str) -> tuple[Triples, Instances]:
        """Also gives the first instances."""
        totals, first = Totals(), None
        for each in self.instances(condition):
            totals.add(each.triples.values, np.bincount(each.triples.ids, minlength=len(each.triples.values)))
            first = first or each
        values, counts = totals.result()
        cells = pc.split_pattern(values, "\t")
        headwords, relations, collocates, tags = (Coded.of(pc.list_element(cells, at)) for at in range(4))
        slots = headwords.ids * len(relations.values) + relations.ids
        order = np.argsort(-counts, kind="stable")
        keys = (slots * len(collocates.values) + collocates.ids)[order]
        _, commonest, triples = np.unique(keys, return_index=True, return_inverse=True)
        rows, slots = order[commonest], np.unique(slots, return_inverse=True)[1]
        found = Triples(
            headwords.only(rows),
            relations.only(rows),
            collocates.only(rows),
            tags.spelt().take(rows),
            np.bincount(triples, counts[order]).astype(np.intp),
            np.bincount(slots, counts).astype(np.intp)[slots[rows]],
        )
        return found, first or Instances(NO_INDICES, NO_INDICES, NO_INDICES, Coded(strings([]), NO_INDICES))

    def scores(self, triples: Triples) -> Scores:
        return log_dice(
            triples.counts, triples.totals, self.subcorpus.role_counts(triples.collocates, triples.relations)
        )
