"""Reads labelled sentences, and adds the kinds of sentence that treebanks lack."""

import lzma
import random
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from classla_web.text.alphabets import without_diacritics

from .recipes import NAMES, TAGS, TREES


class Word(NamedTuple):
    """A layer that the source lacks is empty."""

    form: str
    lemma: str = ""
    xpos: str = ""
    upos: str = ""
    feats: str = ""
    head: int = -1
    relation: str = ""
    entity: str = ""


Sentence = list[Word]

# Headings, shouting and hurried posts, each with the share of sentences that get such a copy.
WEB_SPELLINGS = ((str.upper, 0.01), (str.title, 0.006), (str.lower, 0.02), (without_diacritics, 0.04))
_ENTITY = re.compile(r"NER=([^|]+)")


def read_treebank(path: Path, layers: tuple[str, ...], spelling: Callable[[str], str]) -> list[Sentence]:
    def word(row: list[str]) -> Word:
        _, form, lemma, upos, xpos, feats, head, relation, _, misc = row
        tags = (spelling(lemma), xpos, upos, feats) if TAGS in layers and xpos != "_" else ("", "", "", "")
        # The treebanks disagree on subtypes of relations, so none is learnt.
        tree = (int(head), re.split("[:_]", relation)[0]) if TREES in layers else (-1, "")
        entity = _ENTITY.search(misc) if NAMES in layers else None
        return Word(spelling(form), *tags, *tree, re.sub("EVT|PRO", "MISC", entity[1].upper()) if entity else "")

    blocks = lzma.decompress(path.read_bytes()).decode().split("\n\n")
    rows = ([line.split("\t") for line in block.split("\n") if line[:1].isdigit()] for block in blocks)
    return [[word(row) for row in block if row[0].isdigit()] for block in rows if block]


def web_copies(sentences: list[Sentence]) -> Iterator[Sentence]:
    chance = random.Random(0)
    for spelling, share in WEB_SPELLINGS:
        for sentence in chance.sample(sentences, round(share * len(sentences))):
            if (copy := [word._replace(form=spelling(word.form)) for word in sentence]) != sentence:
                yield copy


def dotted_ordinals(sentences: list[Sentence]) -> Iterator[Sentence]:
    """Macedonian web text has `1. мај`, where the treebanks have only `1-ви мај`."""
    for sentence in sentences:
        copy = [
            word._replace(form=f"{number[1]}.", lemma=f"{number[1]}.")
            if word.xpos[:2] == "Ao" and (number := re.match(r"(\d+)-", word.form))
            else word
            for word in sentence
        ]
        if copy != sentence:
            yield copy


def old_past_tenses(
    sentences: list[Sentence], inflections: Mapping[str, Mapping[str, list[str]]]
) -> Iterator[Sentence]:
    """Serbo-Croatian sentences with a perfect turned into an aorist or an imperfect, which news hardly has."""
    chance = random.Random(0)
    for sentence in sentences:
        clitics = [at for at, word in enumerate(sentence) if word.xpos[:3] == "Var" and word.lemma == "biti"]
        participles = [at for at, word in enumerate(sentence) if word.xpos[:3] in ("Vmp", "Vap")]
        if len(clitics) != 1 or len(participles) != 1 or abs(clitics[0] - participles[0]) > 3:
            continue
        clitic, verb = sentence[clitics[0]], sentence[participles[0]]
        if clitic.form.lower().startswith("ni"):
            continue
        forms, person = inflections.get(verb.lemma, {}), clitic.xpos[3:5]
        others = {form for xpos, listed in forms.items() if xpos[:3] not in ("Vma", "Vme") for form in listed}
        choices = [
            (tense, form)
            for tense in ("e" if verb.lemma == "biti" else "ae")
            for form in forms.get(f"Vm{tense}{person}", ())
            if form not in others
        ]
        if not choices:
            continue
        tense, form = chance.choice(choices)
        if verb.lemma == "biti":  # the lexicon has one of the spellings of its yat
            form = form.replace("ija", chance.choice(["ija", "eja", "e", "je"]))
        number, name = {"s": "Sing", "p": "Plur"}[person[1]], {"a": "Past", "e": "Imp"}[tense]
        copy = [word._replace(head=-1, relation="") for word in sentence]
        copy[participles[0]] = Word(
            form.title() if verb.form.istitle() else form,
            verb.lemma,
            f"{verb.xpos[:2]}{tense}{person}",
            verb.upos,
            f"Mood=Ind|Number={number}|Person={person[0]}|Tense={name}|VerbForm=Fin",
        )
        del copy[clitics[0]]
        yield copy
