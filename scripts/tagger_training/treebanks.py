"""Reads treebanks, and varies their sentences as the web does."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from classla_web.document import Analysis
from classla_web.read import conllu
from classla_web.read.lines import lines_of
from classla_web.text.alphabets import without_diacritics

Sentence = list[Analysis]


class Treebank(NamedTuple):
    language: str
    convention: int  # 0 for the one that the tagger is to follow
    sentences: list[Sentence]


# Headings, shouting and hurried posts, each with the share of sentences that get such a copy.
_WEB_SPELLINGS = ((str.upper, 0.015), (str.title, 0.01), (str.lower, 0.03), (without_diacritics, 0.05))


def read_treebank(folder: Path, name: str, spelling: Callable[[str], str]) -> list[Sentence]:
    return [
        [
            Analysis(
                spelling(row[conllu.FORM]),
                spelling(row[conllu.LEMMA]),
                row[conllu.XPOS],
                row[conllu.UPOS],
                row[conllu.FEATS],
            )
            for row in sentence.words
        ]
        for sentence in conllu.sentences(lines_of(folder / f"{name}.conllu.xz"))
    ]


def web_copies(sentences: list[Sentence]) -> list[Sentence]:
    chance = random.Random(0)
    copies = []
    for spelling, share in _WEB_SPELLINGS:
        for sentence in chance.sample(sentences, round(share * len(sentences))):
            copy = [word._replace(form=spelling(word.form)) for word in sentence]
            if copy != sentence:
                copies.append(copy[:-1] if copy[-1].form == "." and copy[1:] and chance.random() < 0.5 else copy)
    return copies
