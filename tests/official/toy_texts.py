"""Texts in the stand-ins' toy languages, other than those that they were trained on."""

import json

from crawls import doc, saved
from stand_ins.toy_treebanks import as_text, croatian_sentence, treebank

# What the tokenisers tag themselves, and what trips them.
from classla_web.document import Word
from classla_web.labels import GENRES

WEB_TEXT = [
    "Piši na ana.horvat@primjer.hr ili vidi https://www.primjer.hr/a?b=1&c=2 :) #ljeto @marko <3 !!!",
    "Dr. Ivić (r. 1. 2. 1970.) duguje 1.234,50 € + 25 % — „puno“, zar ne?! Ajme… 😀 xD :-P",
    "VODA more More i M0re, e-pošta, 3x4=12, a_b _ ° § © www.primjer.si i т. нар. думи; x < y > z & w",
]


def paragraph(seed, sentences=4, language=croatian_sentence):
    return as_text(treebank(language, sentences, f"unseen {seed}"))


def crawl(path, code="hr", language=croatian_sentence, texts=6):
    """Each text begins with a genre's name, which is what the stand-in classifier goes by."""

    def paragraphs(number):
        first, second = (paragraph((number, place), 10, language) for place in range(2))
        return [(text, f'lang="{code}"') for text in (f"{GENRES[number % len(GENRES)]} {first}", second)]

    return saved(path, "".join(doc(paragraphs(n), id=n, url=f"https://site.example/{n}") for n in range(texts)))


def jsonl(path, rows):
    return saved(path, "".join(json.dumps(row) + "\n" for row in rows))


def conllu_words(conllu):
    """Per sentence: each word's form, lemma, XPOS, UPOS and features."""
    blocks = [[line.split("\t") for line in block.split("\n") if "\t" in line] for block in conllu.split("\n\n")]
    return [[Word(row[1], row[2], row[4], row[3], row[5]) for row in rows] for rows in blocks if rows]
