"""Gathers one model's labelled and raw sentences, less all that a dev or test set has."""

import json
import lzma
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import classla_web
from classla_web.annotate.compact.letters import Letters, salted
from classla_web.annotate.compact.spelling import Tag, tagging_spelling
from classla_web.annotate.tokenisers import compact_tokeniser
from classla_web.document import numbered, places_of_runs
from classla_web.languages import LANGUAGES
from classla_web.text.alphabets import script_of, without_diacritics
from classla_web.text.normalize import normalize

from .corrections import consistent_tags, corrected
from .lexicon import inflections
from .recipes import STYLES, TAGS, TEXT_WEIGHTS, Recipe, Source
from .text import ENTITY_TAGS, UNLABELLED, Text, joined
from .treebanks import Sentence, dotted_ordinals, old_past_tenses, read_treebank, web_copies

SHARED_WORDS = 8  # a sentence that shares so many in a row with a dev or test set is left out
LONGEST_SENTENCE = 120
_RELATIONS = """
root acl advcl advmod amod appos aux case cc ccomp compound conj cop csubj dep det discourse dislocated expl
fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum vocative xcomp
"""
RELATIONS = _RELATIONS.split()


def prepare(data: Path, recipe: Recipe) -> dict[str, Any]:
    spelling = cache(tagging_spelling(LANGUAGES[recipe.languages[0]]))
    train, dev = [], []
    for source in recipe.sources:
        sentences = read_treebank(data / f"{source.path}.conllu.xz", source.layers, spelling)
        sentences = [[corrected(word, source.path) for word in sentence] for sentence in sentences]
        cut = round(len(sentences) * (1 - source.held_out))
        train += [_Part(source, sentences[:cut])] if cut else []
        dev += [_Part(source, sentences[cut:])] if source.held_out else []
    tests = [
        [word.form for word in sentence]
        for code in recipe.languages
        for path in data.glob(f"*/{code}/*-test.conllu.xz")
        for sentence in read_treebank(path, (), spelling)
    ]
    held_out = _stretches(joined([Text.of(tests), *(part.text() for part in dev)]))[0]
    train = [part.without(held_out) for part in train]
    made_up = list(_made_up(data, recipe, train))
    copies = [_Part(source, list(web_copies(sentences))) for source, sentences in train]

    mended = consistent_tags(word for part in train + made_up for sentence in part.sentences for word in sentence)
    tags = sorted({*mended.values()})
    # A dev tag that training lacks gets a number too, so that it counts as an error.
    unseen = sorted({word[2:5] for part in dev for each in part.sentences for word in each if word.xpos} - {*mended})
    numbers = {tag: number for number, tag in enumerate(tags + unseen)}
    numbers |= {tag: numbers[mended[tag]] for tag in mended}
    raw = [
        *(part.text(TEXT_WEIGHTS["treebank"] if not part.source.style else 1) for part in train + made_up),
        *_raw_texts(data, recipe, spelling, held_out),
    ]
    return {
        "tags": tags + unseen,
        "tag_count": len(tags),
        "relations": RELATIONS,
        "train": joined([part.labelled(numbers) for part in train + made_up + copies if part.sentences]),
        "dev": {part.source.path: part.labelled(numbers) for part in dev},
        "lemmas": Counter(
            (source.language, source.style, word.form, word.xpos, word.lemma)
            for source, sentences in train + made_up
            for sentence in sentences
            for word in sentence
            if word.xpos
        ),
        "raw": _distinct(joined(raw)),
    }


class _Part(NamedTuple):
    source: Source
    sentences: list[Sentence]

    def text(self, weight: float = 1) -> Text:
        text = Text.of([[word.form for word in sentence] for sentence in self.sentences])
        return _described(text, self.source.language == "sr", weight, self.source.style)

    def without(self, held_out: NDArray[np.uint64]) -> "_Part":
        usable = _usable(self.text(), held_out).tolist()
        return _Part(self.source, [each for each, kept in zip(self.sentences, usable, strict=True) if kept])

    def labelled(self, tag_numbers: dict[Tag, int]) -> Text:
        text = self.text(self.source.weight)
        distinct, places = numbered([word for sentence in self.sentences for word in sentence])
        columns = {
            "tag": [tag_numbers.get(word[2:5], UNLABELLED) for word in distinct],
            "head": [word.head if word.relation else UNLABELLED for word in distinct],
            "relation": [RELATIONS.index(word.relation) if word.relation else UNLABELLED for word in distinct],
            "entity": [ENTITY_TAGS.index(word.entity) if word.entity else UNLABELLED for word in distinct],
        }
        text.tokens = {name: np.array(values, np.int16)[places] for name, values in columns.items()}
        return text


def _made_up(data: Path, recipe: Recipe, train: list[_Part]) -> Iterator[_Part]:
    tagged = [part for part in train if TAGS in part.source.layers and not part.source.style]
    if "mk" in recipe.languages:
        yield from (_Part(source, list(dotted_ordinals(sentences))) for source, sentences in tagged)
    if "hr" in recipe.languages:
        verbs = {word.lemma for part in tagged for each in part.sentences for word in each if word.xpos[:1] == "V"}
        forms = inflections(data / "lexicons", recipe, verbs)
        for source, sentences in tagged:
            yield _Part(source._replace(weight=0.5), list(old_past_tenses(sentences, forms)))


def _raw_texts(
    data: Path, recipe: Recipe, spelling: Callable[[str], str], held_out: NDArray[np.uint64]
) -> Iterator[Text]:
    tokeniser = compact_tokeniser(LANGUAGES[recipe.languages[0]])
    for kind, is_serbian, texts in _documents(data, recipe):
        if paragraphs := [line for text in texts for line in map(normalize, text.split("\n")) if line]:
            tokens = tokeniser.tokenise(paragraphs)
            forms, words = numbered(tokens.forms)
            text = Text(list(map(spelling, forms)), words, np.diff(tokens.sentence_ends, prepend=0))
            yield _described(text, is_serbian, TEXT_WEIGHTS.get(kind, 1)).only(_usable(text, held_out))


def _documents(data: Path, recipe: Recipe) -> Iterator[tuple[str, bool, list[str]]]:
    def rows(path: Path) -> list[dict[str, str]]:
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            return list(map(json.loads, lines))

    identified = [row for path in sorted(data.glob("langid/*.train.jsonl.xz")) for row in rows(path)]
    for code in recipe.languages:
        for crawl in data.glob(f"crawl/{code}.macocu.xml.xz"):
            yield "crawl", code == "sr", [document.text for document, _ in classla_web.read_documents(crawl)]
        yield "news", code == "sr", [row["text"] for row in identified if row["lang"] == code]
        for path in sorted(data.glob(f"text/{code}.*.jsonl.xz")):
            yield path.name.split(".")[1].split("-")[0], code == "sr", [row["text"] for row in rows(path)]
    for path in data.glob("text/hbs.*.jsonl.xz") if "sr" in recipe.languages else ():
        lines = [line for row in rows(path) for line in row["text"].split("\n")]
        for is_serbian in (False, True):
            yield "", is_serbian, [line for line in lines if (script_of(line) == "Cyrillic") == is_serbian]


def _described(text: Text, is_serbian: bool, weight: float, style: str = "") -> Text:
    values = {"is_serbian": is_serbian, "weight": np.float16(weight), "style": np.int8(STYLES.index(style))}
    text.sentences = {name: np.full(len(text.lengths), value) for name, value in values.items()}
    return text


def _stretches(text: Text) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The hash of each run of words, or of a whole sentence that is shorter; and the number of its sentence."""
    is_word = np.array([form.isalpha() for form in text.forms])[text.words]
    hashes = Letters([without_diacritics(form.lower()) for form in text.forms]).whole()[text.words[is_word]]
    sizes = np.add.reduceat(is_word, text.starts, dtype=np.intp)
    counts = np.maximum(sizes - SHARED_WORDS + 1, sizes > 0)
    sentences, firsts = np.arange(len(sizes)).repeat(counts), places_of_runs(sizes.cumsum() - sizes, counts)
    stretches = sum(
        salted(hashes.take(firsts + place, mode="clip"), place) * (place < sizes[sentences])
        for place in range(SHARED_WORDS)
    )
    return stretches, sentences


def _usable(text: Text, held_out: NDArray[np.uint64]) -> NDArray[np.bool_]:
    stretches, sentences = _stretches(text)
    usable = text.lengths <= LONGEST_SENTENCE
    usable[sentences[np.isin(stretches, held_out)]] = False
    return usable


def _distinct(text: Text) -> Text:
    hashes = text.sentence_hashes(np.arange(len(text.forms), dtype=np.uint64))
    return text.only(np.sort(np.unique(hashes, return_index=True)[1]))
