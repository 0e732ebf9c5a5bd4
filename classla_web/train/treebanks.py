"""Reads CoNLL-U for training, and checks what training relies on."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from classla_web.corpus.corpus import stored_in
from classla_web.document import DEPREL, NO_HEAD, NO_VALUE, Annotation, Indices, Labels, Word, joined
from classla_web.errors import ClasslaWebError
from classla_web.formats.conllu import ConlluReader
from classla_web.formats.stored import StoredTexts

Sentence = list[Word]

_UPOS = "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X _"
_FEATURES = re.compile(r"_|[^\s=|]+=[^\s|]+(?:\|[^\s=|]+=[^\s|]+)*").fullmatch
_WORD_LINE = re.compile(rb"^[^\d\n#]*\d+\t.*", re.MULTILINE)
_ENTITY_LABEL = re.compile(rb"[\t|](?i:NER)=(.)").search
_LACKS_ENTITIES = "lacks entities"  # a column for the words of sentences that nobody labelled


def read_treebank(path: Path, checked: bool = True) -> Annotation:
    parts, labels = [], []
    for run in stored_in(path):
        if not (isinstance(run, StoredTexts) and isinstance(run.reader, ConlluReader)):
            raise ClasslaWebError(
                f"{path}:1: this is not CoNLL-U. Give a treebank with 10 columns separated by tabs; "
                "raw text goes after --text."
            )
        parts.append(run.annotated()[1])
        labels += [label[1] if (label := _ENTITY_LABEL(line)) else b"" for line in _WORD_LINE.findall(run.data)]
        for words, problem in _faults(parts[-1]) if checked and parts[-1].tokens.forms else ():
            if len(words):
                line = next(islice(_WORD_LINE.finditer(run.data), words[0], None))
                raise ClasslaWebError(f"{run.file}:{run.first_line + run.data.count(10, 0, line.start())}: {problem}.")
    if not (treebank := joined(parts)).tokens.forms:
        raise ClasslaWebError(f"{path}: it has no sentences. Give a treebank in CoNLL-U.")
    if b"O" in labels:  # the file marks the words outside entities too, so a sentence without marks is unlabelled
        lengths = np.diff(ends := treebank.tokens.sentence_ends, prepend=0)
        is_labelled = np.logical_or.reduceat(np.array(labels) != b"", ends - lengths).repeat(lengths)
        treebank.columns[_LACKS_ENTITIES] = Labels(["yes", NO_VALUE], is_labelled.astype(np.intp))
    return treebank


def sentences_of(treebank: Annotation) -> list[Sentence]:
    """A word's entity is None in a sentence that has no such labels."""
    names, ids = treebank.column(_LACKS_ENTITIES)
    return [
        words if names[last] == NO_VALUE else [word._replace(entity=None) for word in words]
        for words, last in zip(treebank.sentences_of_words(), ids[treebank.tokens.sentence_ends - 1], strict=True)
    ]


def _faults(treebank: Annotation) -> Iterator[tuple[Indices, str]]:
    """Each kind of fault, with the words that have it."""

    def having(is_wrong: list[bool]) -> Indices:
        return np.flatnonzero(np.array(is_wrong)[treebank.analysis_ids])

    universal = set(_UPOS.split())
    yield (
        having([each.upos not in universal for each in treebank.analyses]),
        "column 4 is no UPOS tag of Universal Dependencies, such as NOUN. Put other tags in column 5, and write _ here",
    )
    yield (
        having([not _FEATURES(each.feats) for each in treebank.analyses]),
        "column 6 is no list of features. Write them as Case=Nom|Number=Sing, or _",
    )
    if (heads := treebank.heads) is None:
        return
    starts, (relations, ids) = treebank.tokens.sentence_starts(), treebank.column(DEPREL)
    has_head, words = heads != NO_HEAD, np.arange(len(heads))
    yield (
        np.flatnonzero(has_head & np.array([relation == NO_VALUE for relation in relations])[ids]),
        "the word has a head but no relation. Give both, or _ in both columns",
    )
    roots = np.flatnonzero(heads == 0)
    yield roots[1:][np.diff(starts[roots]) == 0], "the sentence has a second root. Give this word another as its head"
    ancestors = np.where(heads > 0, starts + heads - 1, words)
    for _ in range(int((words - starts).max()).bit_length()):
        ancestors = ancestors[ancestors]
    yield np.sort(ancestors[heads[ancestors] > 0]), "the heads form a cycle here. Correct them to lead to the root"


def is_tagged(word: Word) -> bool:
    return word.upos != NO_VALUE or word.xpos != NO_VALUE


def untagged(word: Word) -> Word:
    return word._replace(lemma=NO_VALUE, xpos=NO_VALUE, upos=NO_VALUE, feats=NO_VALUE)
