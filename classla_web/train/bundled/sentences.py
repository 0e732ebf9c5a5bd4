"""The kinds of sentence that the treebanks of the bundled packs lack, made from those that they have."""

import random
import re
from collections.abc import Iterator, Mapping

from classla_web.document import Word
from classla_web.train.text import Text
from classla_web.train.treebanks import Sentence, untagged

FOREIGN_TOKENS = 12_000  # of one text


def foreign_sentences(text: Text) -> Iterator[Sentence]:
    """Quotations in another language. Words that may be names are left untagged, as are numbers and punctuation."""
    for start, length in zip(text.starts.tolist(), text.lengths.tolist(), strict=True):
        if start < FOREIGN_TOKENS:
            forms = (text.forms[word] for word in text.words[start : start + length])
            words = (Word(form, form, "Xf", "X", "Foreign=Yes") for form in forms)
            yield [word if word.form.isalpha() and word.form.islower() else untagged(word) for word in words]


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
        copy = [word._replace(head=None, deprel=None) for word in sentence]
        copy[participles[0]] = Word(
            form.title() if verb.form.istitle() else form,
            verb.lemma,
            f"{verb.xpos[:2]}{tense}{person}",
            verb.upos,
            f"Mood=Ind|Number={number}|Person={person[0]}|Tense={name}|VerbForm=Fin",
        )
        del copy[clitics[0]]
        yield copy
