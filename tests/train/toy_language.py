"""A made-up language with all that a pack learns: multiword tokens, abbreviations, inflection, trees and names."""

import random

from classla_web.document import Word

NAMES = ["Anna", "Boris", "Carmen", "Davor", "Elena"]


def _stem(chance):
    return "".join(chance.choice("qwxzjkvfgh") + chance.choice("aeiou") for _ in range(2)) + chance.choice("lmr")


def _noun(chance, relation):
    """With heads counted from the phrase's start, and None for that of the phrase."""
    stem, plural = _stem(chance), chance.random() < 0.5
    number = f"Number={'Plur' if plural else 'Sing'}"
    return [
        Word("el", "el", "D", "DET", "_", 2, "det", "O"),
        Word(stem + ("os" if plural else "a"), f"{stem}a", "N", "NOUN", number, None, relation, "O"),
    ]


def sentence(chance):
    if chance.random() < 0.5:
        subject = _noun(chance, "nsubj")
    else:
        name = chance.choice(NAMES)
        subject = [
            Word("Dr.", "Dr.", "Y", "NOUN", "Abbr=Yes", 2, "nmod", "O"),
            Word(name, name, "P", "PROPN", "_", None, "nsubj", "B-PER"),
        ]
    stem = _stem(chance)
    phrases = [subject, [Word(f"{stem}it", f"{stem}ir", "V", "VERB", "Tense=Past", None, "root", "O")]]
    if chance.random() < 0.7:
        phrases.append(_noun(chance, "obj"))
    if chance.random() < 0.5:
        article, noun = _noun(chance, "obl")
        phrases.append([Word("de", "de", "S", "ADP", "_", 3, "case", "O"), article._replace(head=3), noun])
    phrases.append([Word(".", ".", "Z", "PUNCT", "_", None, "punct", "O")])
    words = []
    for phrase in phrases:
        words += [
            word._replace(head=len(words) + word.head if word.head else 0 if word.deprel == "root" else 3)
            for word in phrase
        ]
    return [words[0]._replace(form=words[0].form.capitalize()), *words[1:]]


def sentences(count, seed):
    chance = random.Random(seed)
    return [sentence(chance) for _ in range(count)]


def as_text(sentences):
    forms = (word.form for words in sentences for word in words)
    return " ".join(forms).replace(" de el ", " del ").replace(" .", ".")


def as_conllu(sentences):
    lines = []
    for number, words in enumerate(sentences):
        lines += ["# newpar"] * (number % 5 == 0) + [f"# text = {as_text([words])}"]
        for index, word in enumerate(words, 1):
            if word.form == "de":
                lines.append(f"{index}-{index + 1}\tdel" + "\t_" * 8)
            misc = [f"NER={word.entity}"] * bool(word.entity) + ["SpaceAfter=No"] * (index == len(words) - 1)
            head = "_" if word.head is None else word.head
            cells = index, word.form, word.lemma, word.upos, word.xpos, word.feats, head, word.deprel or "_", "_"
            lines.append("\t".join([*map(str, cells), "|".join(misc) or "_"]))
        lines.append("")
    return "\n".join(lines) + "\n"


def write_treebank(path, count, seed, **blank):
    """`blank` replaces fields of every word."""
    chosen = [[word._replace(**blank) for word in words] for words in sentences(count, seed)]
    path.write_text(as_conllu(chosen), encoding="utf-8")
    return path
