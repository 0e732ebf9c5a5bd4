"""Gathers a pack's labelled and raw sentences, less what its development and test data have."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classla_web.annotate import Tokeniser
from classla_web.annotate.compact.lemmatiser import tag_key
from classla_web.annotate.compact.letters import Hashes, Letters, salted
from classla_web.annotate.compact.lexicon import Lexicon
from classla_web.annotate.compact.network import LONGEST_PIECE
from classla_web.annotate.compact.spelling import sign_kind, tagging_spelling
from classla_web.annotate.tokenisers import compact_tokeniser
from classla_web.annotate.tokenisers.learnt import LearntTokeniser
from classla_web.document import NO_VALUE, Annotation, Word, indices_of_runs, numbered
from classla_web.document import joined as joined_annotations
from classla_web.errors import ClasslaWebError
from classla_web.languages import unified
from classla_web.packs import Tag, bundled_packs
from classla_web.read import Crawl
from classla_web.text.alphabets import script_of, without_diacritics
from classla_web.text.normalize import normalize
from classla_web.train.bundled.corrections import consistent_tags, corrected
from classla_web.train.bundled.lexicon import compile_lexicon, inflections
from classla_web.train.bundled.sentences import dotted_ordinals, foreign_sentences, old_past_tenses
from classla_web.train.labels import Inventory
from classla_web.train.recipes import ENTITIES, TAGS, TREES, RawText, Recipe, Source
from classla_web.train.text import UNLABELLED, Text, joined
from classla_web.train.tokeniser import learn_tokeniser
from classla_web.train.treebanks import Sentence, is_tagged, read_treebank, sentences_of, untagged

log = logging.getLogger(__name__)

SHARED_WORDS = 8  # a sentence that shares so many in a row with a development or test set is left out
MOST_RAW_CHARACTERS = 100_000_000  # of one raw text
_CHARACTERS_PER_RUN = 1_000_000
_TREEBANK_AS_RAW_TEXT = 3  # its weight
_RULE_SHARE = 0.99  # of a kind of symbol, so many must have one tag for a rule to give it


@dataclass
class Dataset:
    code: str
    labels: Inventory
    train: Text
    raw: Text  # the sentences of `train` too, without labels
    has_raw_text: bool  # of its own, for a teacher to label
    dev: Text
    dev_sets: dict[Source, Annotation]
    lemmas: Counter[tuple[str, str, str, str, str]]  # by variety, style, form, the key of a tag, and lemma
    lexicon: Lexicon
    tokeniser: dict[str, Any]  # its arrays; empty where a bundled pack's rules serve
    rule_tags: dict[str, Tag]


class _Part(NamedTuple):
    source: Source
    sentences: list[Sentence]


class Gatherer:
    def __init__(self, recipe: Recipe, code: str, data: Path, encoding: str) -> None:
        self._recipe, self._code, self._own, self._data = recipe, code, recipe.packs[code], data
        self._encoding, self._pack = encoding, bundled_packs()[code] if recipe.bundled else None
        self._spelling: Callable[[str], str] = cache(tagging_spelling(self._pack.spelling)) if self._pack else str

    def dataset(self, work: Path) -> Dataset:
        """A lexicon is compiled into `work`."""
        train_sets, dev_sets = self._treebanks()
        train, dev = ([self._part(*each) for each in sets.items()] for sets in (train_sets, dev_sets))
        tests = [
            _Part(Source(str(path)), self._part(Source(str(path), ()), read_treebank(path, checked=False)).sentences)
            for pattern in self._own.tests
            for path in self._files(pattern)
        ]
        held_out = _stretches(joined([self._text(part) for part in dev + tests]))[0]
        train = [self._usable(part, held_out if tests else held_out[:0]) for part in train]
        if self._pack:
            train += self._made_up(train) + [self._usable(self._foreign(raw), held_out) for raw in self._own.foreign]
        train = [part for part in train if part.sentences]
        words = [word for part in train for sentence in part.sentences for word in sentence]
        if not any(map(is_tagged, words)):
            raise ClasslaWebError(
                f"{self._own.sources[0].path}:1: no sentence of up to {LONGEST_PIECE} words has tags. "
                "Give a treebank with UPOS in column 4, and an empty line after each sentence."
            )
        mended = consistent_tags(words) if self._pack else {word[2:5]: word[2:5] for word in words if is_tagged(word)}
        labels = self._inventory(sorted({*mended.values()}), words)
        numbers = {tag: number for number, tag in enumerate(labels.tags)}
        numbers = {tag: numbers[usual] for tag, usual in mended.items()}

        tokeniser = {} if self._pack else learn_tokeniser(joined_annotations(list(train_sets.values())))
        own = [self._text(part, 1 if part.source.style else _TREEBANK_AS_RAW_TEXT) for part in train]
        raw = [text.only(_is_usable(text, held_out)) for text in self._raw_texts(tokeniser, self._own.texts)]
        if self._own.lexicons:
            compile_lexicon(self._data / "lexicons", self._own, work)
        return Dataset(
            self._code,
            labels,
            joined([self._labelled(part, labels, numbers) for part in train]),
            _distinct(joined(own + raw)),
            bool(raw),
            joined([self._labelled(self._usable(part, held_out[:0]), labels, numbers) for part in dev]),
            dev_sets,
            Counter(
                (source.language, source.style, word.form, tag_key(word[2:5], labels.is_positional), word.lemma)
                for source, sentences in train
                for sentence in sentences
                for word in sentence
                if is_tagged(word) and (word.lemma != NO_VALUE or self._pack)
            ),
            Lexicon([work / file for file in self._own.lexicons]),
            tokeniser,
            self._pack.rule_tags if self._pack else _rule_tags(words),
        )

    def _files(self, pattern: str) -> list[Path]:
        if (self._data / pattern).exists():
            return [self._data / pattern]
        return [self._data / name for name in sorted(glob(pattern, root_dir=self._data))]  # noqa: PTH207

    def _treebanks(self) -> tuple[dict[Source, Annotation], dict[Source, Annotation]]:
        """Those for training, and those for development."""
        train, dev = {}, {}
        for source in self._own.sources:
            whole = read_treebank(self._data / source.path, checked=not self._pack)
            count = len(whole.tokens.sentence_ends)
            cut = min(round(count * (1 - source.held_out)), count - bool(source.held_out))
            ends = np.union1d(whole.tokens.paragraph_ends, [cut or count])
            whole, first_held = replace(whole, tokens=replace(whole.tokens, paragraph_ends=ends)), (ends <= cut).sum()
            if cut:
                train[source] = whole.of_paragraphs(np.arange(first_held))
            if cut < count:
                dev[source] = whole.of_paragraphs(np.arange(first_held, len(ends)))
        if not (train and dev):
            raise ClasslaWebError(
                f"{self._own.sources[0].path}: training needs sentences both to learn from and to hold out. "
                "Give more of them; in a recipe, give some sources a `held_out`."
            )
        return train, dev

    def _part(self, source: Source, treebank: Annotation) -> _Part:
        recipe, layers = self._recipe, source.layers

        @cache
        def prepared(word: Word) -> Word:
            word = word._replace(form=self._spelling(word.form), lemma=self._spelling(word.lemma))
            if TAGS not in layers:
                word = untagged(word)
            if TREES not in layers or word.head is None or word.deprel is None:
                word = word._replace(head=None, deprel=None)
            elif recipe.relations and word.deprel not in recipe.relations:
                word = word._replace(deprel=word.deprel.replace("_", ":").partition(":")[0])
            entity = word.entity if ENTITIES in layers else None
            if entity and recipe.entity_types:
                entity = entity[:2] + recipe.renamed_entities.get(entity[2:].upper(), entity[2:].upper())
            word = word._replace(entity=entity)
            return corrected(word, source.path) if self._pack else word

        return _Part(source, [list(map(prepared, sentence)) for sentence in sentences_of(treebank)])

    def _usable(self, part: _Part, held_out: Hashes) -> _Part:
        kept = np.flatnonzero(_is_usable(self._text(part), held_out)).tolist()
        return _Part(part.source, [part.sentences[index] for index in kept])

    def _made_up(self, train: list[_Part]) -> list[_Part]:
        tagged = [part for part in train if TAGS in part.source.layers and not part.source.style]
        if self._code == "mk":
            return [_Part(source, list(dotted_ordinals(sentences))) for source, sentences in tagged]
        if self._code != "hbs":
            return []
        verbs = {word.lemma for part in tagged for each in part.sentences for word in each if word.xpos[0] == "V"}
        forms = inflections(self._data / "lexicons", self._own, verbs)
        return [
            _Part(Source(source.path, language=source.language, weight=0.5), list(old_past_tenses(sentences, forms)))
            for source, sentences in tagged
        ]

    def _foreign(self, raw: RawText) -> _Part:
        text = joined(list(self._raw_texts({}, [raw])))
        return _Part(Source(raw.path, language=raw.language, weight=raw.weight), list(foreign_sentences(text)))

    def _inventory(self, tags: list[Tag], words: Sequence[Word]) -> Inventory:
        relations = list(self._recipe.relations) or sorted({word.deprel for word in words if word.deprel})
        types = self._recipe.entity_types or sorted({word.entity[2:] for word in words if word.entity} - {""})
        return Inventory(
            tags,
            # The pieces of a long sentence are joined by parataxis.
            list(dict.fromkeys(["root", *relations, "parataxis"])) if relations else [],
            ["O", *(f"{position}-{kind}" for kind in types for position in "BI")] if types else [],
            is_positional=bool(self._pack),
        )

    def _text(self, part: _Part, weight: float = 1) -> Text:
        text = Text.of([[word.form for word in sentence] for sentence in part.sentences])
        return self._described(text, part.source.language, weight, part.source.style)

    def _described(self, text: Text, language: str, weight: float, style: str = "") -> Text:
        variety = bundled_packs()[language or self._code].variety if self._pack else 0
        values = {
            "variety": np.int8(variety),
            "guidelines": np.int8(self._own.guidelines + variety),
            "weight": np.float16(weight),
            "style": np.int8(self._recipe.styles.index(style)),
        }
        text.sentences = {name: np.full(len(text.lengths), value) for name, value in values.items()}
        return text

    def _labelled(self, part: _Part, labels: Inventory, tag_numbers: dict[Tag, int]) -> Text:
        text = self._text(part, part.source.weight)
        words, indices = numbered([word for sentence in part.sentences for word in sentence])
        columns = {"tag": [tag_numbers.get(word[2:5], UNLABELLED) for word in words]}
        if labels.relations:
            columns["head"] = [UNLABELLED if word.head is None else word.head for word in words]
            columns["relation"] = _numbers([word.deprel for word in words], labels.relations)
        if labels.entities:
            columns["entity"] = _numbers([word.entity for word in words], labels.entities)
        text.tokens = {name: np.array(values, np.int16)[indices] for name, values in columns.items()}
        return text

    def _raw_texts(self, learnt: dict[str, NDArray[Any]], texts: Sequence[RawText]) -> Iterator[Text]:
        tokeniser: Tokeniser = compact_tokeniser(self._pack) if self._pack else LearntTokeniser(learnt)
        for raw in texts:
            is_empty = True
            for paragraphs in self._paragraphs(raw):
                tokens, is_empty = tokeniser.tokenise(paragraphs), False
                forms, words = numbered(tokens.forms)
                text = Text(list(map(self._spelling, forms)), words, np.diff(tokens.sentence_ends, prepend=0))
                yield self._described(text, raw.language, raw.weight)
            if is_empty:
                raise ClasslaWebError(f"{self._data / raw.path}: it has no text in this language. Name a crawl.")

    def _paragraphs(self, raw: RawText) -> Iterator[list[str]]:
        """In runs. Those that the crawl marks as boilerplate or as another language are passed over."""
        run: list[str] = []
        size, wanted = 0, ("", unified(self._code))
        for record in Crawl(self._files(raw.path) or self._data / raw.path, encoding=self._encoding):
            document, fault = record.parse({"label": "lang"} if raw.labelled else {})
            if fault or (raw.labelled and document.attributes.get("label") != raw.labelled):
                continue
            for paragraph in document.paragraphs:
                if paragraph.quality == "bad" or unified(paragraph.lang) not in wanted:
                    continue
                if (text := normalize(paragraph.text)) and raw.is_cyrillic in (None, script_of(text) == "Cyrillic"):
                    run.append(text)
                    size += len(text)
                    if size % _CHARACTERS_PER_RUN < len(text):
                        yield run
                        run = []
            if size > MOST_RAW_CHARACTERS:
                log.warning(f"{raw.path}: only its first {MOST_RAW_CHARACTERS:,} characters are used.")
                break
        if run:
            yield run


def _numbers(values: list[str | None], labels: list[str]) -> list[int]:
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(labels)}
    return [numbers.get(value, UNLABELLED) for value in values]


def _rule_tags(words: Sequence[Word]) -> dict[str, Tag]:
    """A kind of symbol is tagged by rule if the treebank is consistent on it. One that it lacks is a SYM."""
    uses = Counter(word[:5] for word in words if is_tagged(word))
    xpos = Counter(xpos for _, _, xpos, upos, _ in uses if upos == "SYM").most_common(1)
    rules = dict.fromkeys(
        ("url", "mail", "mention", "hashtag", "emoticon"), (xpos[0][0] if xpos else NO_VALUE, "SYM", NO_VALUE)
    )
    found: dict[str, Counter[Tag | None]] = {}
    for (form, lemma, *tag), count in uses.items():
        if kind := sign_kind(form):
            found.setdefault(kind, Counter())[(tag[0], tag[1], tag[2]) if lemma in (form, NO_VALUE) else None] += count
    for kind, tags in found.items():
        rules.pop(kind, None)
        usual, count = tags.most_common(1)[0]
        if usual and count >= _RULE_SHARE * tags.total():
            rules[kind] = usual
    return rules


def _stretches(text: Text) -> tuple[Hashes, NDArray[np.intp]]:
    """The hash of each run of words, or of a whole sentence that is shorter; and the number of its sentence."""
    is_word = np.array([form.isalpha() for form in text.forms], np.bool_)[text.words]
    hashes = Letters([without_diacritics(form.lower()) for form in text.forms]).whole()[text.words[is_word]]
    sizes = np.add.reduceat(is_word, text.starts, dtype=np.intp)
    counts = np.maximum(sizes - SHARED_WORDS + 1, sizes > 0)
    sentences, firsts = np.arange(len(sizes)).repeat(counts), indices_of_runs(sizes.cumsum() - sizes, counts)
    stretches = np.zeros(len(firsts), np.uint64)
    for offset in range(SHARED_WORDS):
        stretches += salted(hashes.take(firsts + offset, mode="clip"), offset) * (offset < sizes[sentences])
    return stretches, sentences


def _is_usable(text: Text, held_out: Hashes) -> NDArray[np.bool_]:
    stretches, sentences = _stretches(text)
    usable = text.lengths <= LONGEST_PIECE
    usable[sentences[np.isin(stretches, held_out)]] = False
    return usable


def _distinct(text: Text) -> Text:
    hashes = text.sentence_hashes(np.arange(len(text.forms), dtype=np.uint64))
    return text.only(np.sort(np.unique(hashes, return_index=True)[1]))
