"""Runs our fast paths and the stock libraries on one sample, with the installed weights."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, pairwise, repeat
from typing import Any, NamedTuple, TypeVar, Unpack

from classla_web.classify import Predictions
from classla_web.document import Annotation, Word
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.labels import MIX
from classla_web.nlp.choice import STAGES, AnnotatorChoice
from classla_web.nlp.devices import first_device
from classla_web.nlp.serving import (
    annotator_networks,
    checked_choice,
    classifier_network,
    load_tokeniser,
    official_annotator,
    official_classifier,
    official_spelling,
)
from classla_web.read import Inputs, read_documents
from classla_web.run.executor import BATCH_CHARS, batches
from classla_web.settings import ModelOptions, load_settings
from classla_web.store.installed import Model
from classla_web.text.normalize import normalize

Result = TypeVar("Result")

DEFAULT_TEXTS = 16
# Fields of a Word.
_COMPARED = {"tags and lemmas": slice(0, 5), "heads and relations": slice(5, 7), "entity tags": slice(7, 8)}
TOLERATED_TAGS, TOLERATED_LABELS = 0.0001, 0.005  # the share that may differ, for ties in floating point


class Agreement(NamedTuple):
    what: str
    same: int
    total: int
    tolerated: int = 0

    @property
    def ok(self) -> bool:
        return self.total - self.same <= self.tolerated


class Comparison(NamedTuple):
    model: str  # classla, stanza, genre or topic
    agreements: list[Agreement]
    unit: str
    rate: float  # units per second: of one core's time on the CPU, by the clock on a GPU
    stock_rate: float

    @property
    def ok(self) -> bool:
        return all(agreement.ok for agreement in self.agreements)


def verify_models(
    sample: Inputs, lang: str, *, texts: int = DEFAULT_TEXTS, device: str = "auto", **options: Unpack[ModelOptions]
) -> Iterator[Comparison]:
    """One comparison per model that is not compact, on the first texts of a crawl."""
    if texts < 1:
        raise SettingsError(f"texts cannot be {texts}. Give 1 or more.")
    settings = load_settings(None, {"lang": lang, **options, "models": options.get("models") or "official"})
    choice, _ = checked_choice(settings, STAGES, device)
    if not choice.models:
        raise SettingsError("The compact models have no stock library to compare with. Use `models evaluate`.")
    documents = (document for document, fault in read_documents(sample) if fault is None)
    normalised = ([text for p in document.paragraphs if (text := normalize(p.text))] for document in documents)
    chosen = list(islice(filter(None, normalised), texts))
    if not chosen:
        raise ClasslaWebError("The sample has no readable text. Give a crawl file, as for `build`.")
    device = first_device(device)
    if choice.annotator.models:
        spelling = official_spelling(choice.annotator)  # the stock library would not transliterate
        yield _compare_annotator(choice.annotator, [list(map(spelling, text)) for text in chosen], device)
    for attribute, model in choice.transformers:
        yield _compare_classifier(attribute, model, ["\n".join(text) for text in chosen], device)


def _compare_annotator(choice: AnnotatorChoice, texts: list[list[str]], device: str) -> Comparison:
    from classla_web.nlp.stock import stock_annotator

    tokeniser, annotator = load_tokeniser(choice), official_annotator(choice, annotator_networks(choice, device))
    stock = stock_annotator(choice, device)

    def annotate(paragraphs: list[str]) -> list[Annotation]:
        return [
            annotator.annotate(tokeniser.tokenise(batch)) for batch in batches(paragraphs, len, repeat(BATCH_CHARS))
        ]

    paragraphs = [paragraph for text in texts for paragraph in text]
    warm_up = _warm_up(paragraphs, device)
    annotations, seconds = _timed(device, annotate, paragraphs, warm_up)
    ours = [sentence for annotation in annotations for sentence in annotation.sentences_of_words()]
    theirs, in_one_call = _timed(device, stock, paragraphs, warm_up)
    # On a CPU classla is faster in small calls, and on a GPU in large ones.
    text_by_text = _timed(device, lambda each: list(map(stock, each)), texts, [])[1] if device == "cpu" else math.inf

    # Where the sentences differ, the words still count as far as their forms and positions are the same.
    (our_sentences, our_words), (their_sentences, their_words) = _by_position(ours), _by_position(theirs)
    pairs = [(word, their_words[key]) for key, word in our_words.items() if key in their_words]
    agreements = [
        Agreement("sentences", len(our_sentences & their_sentences), max(len(ours), len(theirs))),
        Agreement("tokens", len(pairs), max(len(our_words), len(their_words))),
    ]
    for what, fields in _COMPARED.items():
        if pairs and pairs[0][1][fields.start] is not None:
            same = sum(our[fields] == their[fields] for our, their in pairs)
            agreements.append(Agreement(what, same, len(pairs), math.ceil(TOLERATED_TAGS * len(pairs))))
    stock_rate = len(their_words) / min(in_one_call, text_by_text)
    return Comparison(choice.kind, agreements, "tokens", len(our_words) / seconds, stock_rate)


def _by_position(sentences: list[list[Word]]) -> tuple[set[tuple[int, int]], dict[tuple[int, str], Word]]:
    """The spans of the sentences, and each word by its end and form, counted in characters of forms."""
    words = [word for sentence in sentences for word in sentence]
    ends = accumulate(len(word.form) for word in words)
    bounds = accumulate((sum(len(word.form) for word in sentence) for sentence in sentences), initial=0)
    return set(pairwise(bounds)), {(end, word.form): word for end, word in zip(ends, words, strict=True)}


def _compare_classifier(attribute: str, model: Model, texts: list[str], device: str) -> Comparison:
    from classla_web.nlp.stock import stock_network

    classifier = official_classifier(attribute, model, classifier_network(model, device))

    def classify(texts: list[str]) -> list[str]:
        parts = batches(texts, len, repeat(BATCH_CHARS))
        return [label for part in parts for label in labels(classifier.predict(part))]

    def labels(predictions: dict[str, Predictions]) -> list[str]:
        rows = zip(*predictions[attribute], strict=True)
        return [MIX if confidence < classifier.mix_below[attribute] else label for label, confidence in rows]

    ours, seconds = _timed(device, classify, texts, _warm_up(texts, device))
    probabilities, stock_seconds = _timed(
        device, stock_network(model.path, classifier, device), texts, _warm_up(texts, device)
    )
    same = sum(a == b for a, b in zip(ours, labels(classifier.predictions(probabilities)), strict=True))
    agreement = Agreement("labels", same, len(texts), int(TOLERATED_LABELS * len(texts)))
    return Comparison(attribute, [agreement], "texts", len(texts) / seconds, len(texts) / stock_seconds)


def _warm_up(texts: list[str], device: str) -> list[str]:
    """A model's first call sets up its kernels, on a GPU by the size of the work. Backwards, it fills no cache."""
    return ["1 2 3."] if device == "cpu" else [text[::-1] for text in texts[:40]]


def _timed(device: str, function: Callable[[Any], Result], work: object, warm_up: object) -> tuple[Result, float]:
    from classla_web.store.running import one_thread

    clock = time.process_time if device == "cpu" else time.perf_counter
    with one_thread():
        function(warm_up)
        start = clock()
        result = function(work)
        return result, clock() - start
