"""Made-up sentences with their annotation, which a tiny model learns in seconds."""

import random
from collections.abc import Callable, Iterable

from classla_web.document import Word

Sentence = list[Word]

_CROATIAN_NOUNS = ["žen", "knjig", "škol", "vod", "rib", "kuć", "glav", "zemlj", "ulic", "pjesm", "sestr", "rijek"]
_CROATIAN_VERBS = ["čit", "gled", "zn", "im", "slik", "pit", "sluš", "ček"]
_CATALAN_NOUNS = ["gat", "llibre", "poble", "carrer", "mercat", "riu", "vent", "metge", "cotxe", "camp"]
_CATALAN_VERBS = ["mir", "compr", "port", "trob", "parl"]
CONTRACTIONS = {("de", "el"): "del"}


def croatian_sentence(rng: random.Random) -> Sentence:
    """A noun in -e is a subject or an object by its place alone. Some stems are new, for the lemmatiser."""

    def noun(case: str, singular: str, plural: str) -> Word:
        invented = "".join(rng.choice("bdklmprstvž") + rng.choice("aeiou") for _ in range(2))[:-1]
        stem = rng.choice([*_CROATIAN_NOUNS, *[invented] * 8])
        number, ending = rng.choice([("Sing", singular), ("Plur", plural)])
        xpos = f"Ncf{number[0].lower()}{case[0].lower()}"
        return Word(stem + ending, f"{stem}a", xpos, "NOUN", f"Case={case}|Gender=Fem|Number={number}")

    def clause() -> Sentence:
        stem = rng.choice(_CROATIAN_VERBS)
        verb = Word(f"{stem}a", f"{stem}ati", "Vmr3s", "VERB", "Mood=Ind|Person=3")
        place = [Word("u", "u", "Sl", "ADP", "Case=Loc"), noun("Loc", "i", "ama")]
        return [noun("Nom", "a", "e"), verb, noun("Acc", "u", "e"), *rng.choice([[], place])]

    link = rng.choice([Word("i", "i", "Cc", "CCONJ"), Word(",", ",", "Z", "PUNCT")])
    return _finished(clause() + rng.choice([[], [link, *clause()]]), "Z")


def catalan_sentence(rng: random.Random) -> Sentence:
    def phrase() -> Sentence:
        noun = rng.choice(_CATALAN_NOUNS)
        article = Word("el", "el", "da0ms0", "DET", "Definite=Def|Gender=Masc")
        return [article, Word(noun, noun, "ncms000", "NOUN", "Gender=Masc|Number=Sing")]

    stem = rng.choice(_CATALAN_VERBS)
    verb = Word(f"{stem}a", f"{stem}ar", "vmip3s0", "VERB", "Mood=Ind|Person=3")
    owner = [Word("de", "de", "sps00", "ADP", "AdpType=Prep"), *phrase()]
    return _finished([*phrase(), verb, *phrase(), *rng.choice([[], owner])], "fp")


def _finished(words: Sentence, stop_tag: str) -> Sentence:
    return [words[0]._replace(form=words[0].form.title()), *words[1:], Word(".", ".", stop_tag, "PUNCT")]


def treebank(make_sentence: Callable[[random.Random], Sentence], size: int, seed: int) -> list[Sentence]:
    rng = random.Random(seed)
    return [make_sentence(rng) for _ in range(size)]


def as_text(sentences: Iterable[Sentence]) -> str:
    text = " ".join(word.form for sentence in sentences for word in sentence)
    for words, contraction in CONTRACTIONS.items():
        text = text.replace(f" {' '.join(words)} ", f" {contraction} ")
    return text.replace(" .", ".").replace(" ,", ",")


def as_conllu(sentences: Iterable[Sentence]) -> str:
    lines = []
    for sentence in sentences:
        lines.append(f"# text = {as_text([sentence])}")
        for number, word in enumerate(sentence, 1):
            if contraction := CONTRACTIONS.get(tuple(w.form for w in sentence[number - 1 : number + 1])):
                lines.append(f"{number}-{number + 1}\t{contraction}" + "\t_" * 8)
            # The trainers' scorers want a tree, so each word depends on the one before it.
            tags = word.lemma, word.upos, word.xpos, word.feats
            lines.append(
                "\t".join([str(number), word.form, *tags, str(number - 1), "dep" if number > 1 else "root", "_", "_"])
            )
        lines.append("")
    return "\n".join(lines) + "\n"
