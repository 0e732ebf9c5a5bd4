"""Scores any model set against a treebank, or against JSONL with labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, NamedTuple, Unpack

from classla_web.document import MULTIWORD, NAME, NO_VALUE, TYPE, Annotation, Word, joined
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.stored import StoredTexts
from classla_web.labels import MIX
from classla_web.nlp.annotating import RUN_BYTES
from classla_web.nlp.classifying import classify_texts, rows_and_texts, texts_in
from classla_web.nlp.conll18 import conll18_scores, raw_paragraphs
from classla_web.nlp.pipeline import annotated, open_annotator
from classla_web.nlp.serving import Models
from classla_web.packs import Conventions, bundled_packs
from classla_web.read import as_paths
from classla_web.settings import ModelOptions

_MERGED_XPOS, _PLAIN_LEMMA, _ENTITY_F1 = "XPOS, Af and Ag merged", "lemma, without conventions", "entity F1"
_ORDER = ("UPOS", "XPOS", _MERGED_XPOS, "feats", "lemma", _PLAIN_LEMMA, "UAS", "LAS", _ENTITY_F1)


class Score(NamedTuple):
    value: float  # from 0 to 1
    items: int  # the words, entities or texts that it is over


def evaluate_models(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    lang: str,
    *,
    raw: bool = False,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> dict[str, Score]:
    """Scores over all the files together: of tags and layers on a treebank's own tokens, and of labels on JSONL.

    With `raw`, the treebank's text is tokenised too, and scored with the metrics of the CoNLL 2018 shared task.
    """
    runs = [run for file in as_paths(paths) for run in texts_in(file, RUN_BYTES)]
    treebanks = [run for run in runs if not isinstance(run.reader, JsonlReader)]
    rows = [pair for run in runs if isinstance(run.reader, JsonlReader) for pair in rows_and_texts(run)]
    scores: dict[str, Score] = {}
    if treebanks:
        with open_annotator(lang, device, options) as models:
            scores = (_raw_scores if raw else _token_scores)(treebanks, models)
    scores |= _label_scores(rows, lang, device, options)
    if not scores:
        raise ClasslaWebError(
            "There is nothing to score against. Give CoNLL-U with tags or lemmas, "
            'or JSONL with "text" and any of "genre" (or "label") and "topic".'
        )
    return scores


def _raw_scores(runs: list[StoredTexts], models: Models) -> dict[str, Score]:
    gold = joined([run.annotated()[1] for run in runs])
    if not gold.tokens.forms:
        return {}
    scores = conll18_scores(gold, annotated(models, raw_paragraphs(gold)))
    words, multiword = len(gold.tokens.forms), gold.spans.get(MULTIWORD)
    tokens = words - (int((multiword.ends - multiword.starts - 1).sum()) if multiword else 0)
    items = {"Tokens": tokens, "Sentences": len(gold.tokens.sentence_ends), "Words": words}
    return {name: Score(scores[name], items.get(name, words)) for name in (scores if models.has_tagger else items)}


def _token_scores(runs: list[StoredTexts], models: Models) -> dict[str, Score]:
    if not models.has_tagger:
        raise SettingsError("There is no tagger to score. Name a pack with --models, or add --raw to score the tokens.")
    pack = models.choice.annotator.pack or bundled_packs().get(models.settings.lang)
    conventions = pack.conventions if pack else Conventions()
    right, known, entities = Counter[str](), Counter[str](), Counter[str]()
    for run in runs:
        _, gold = run.annotated()
        predicted = models.annotator().annotate(gold.tokens)
        for ours, true in zip(_words(predicted), _words(gold), strict=True):
            for name, is_right in _verdicts(ours, true, conventions):
                known[name] += 1
                right[name] += is_right
        if NAME in gold.spans and NAME in predicted.spans:
            found, wanted = _entities(predicted, conventions), _entities(gold, conventions)
            entities.update(found=len(found), wanted=len(wanted), right=len(found & wanted))
    scores = {name: Score(right[name] / known[name], known[name]) for name in known}
    if entities["wanted"]:
        scores[_ENTITY_F1] = Score(2 * entities["right"] / (entities["found"] + entities["wanted"]), entities["wanted"])
    return {name: scores[name] for name in _ORDER if name in scores}


def _words(annotation: Annotation) -> Iterator[Word]:
    return (word for sentence in annotation.sentences_of_words() for word in sentence)


def _verdicts(ours: Word, true: Word, conventions: Conventions) -> Iterator[tuple[str, bool]]:
    """For each measure that the treebank has a value for."""
    if true.upos != NO_VALUE:
        yield "UPOS", ours.upos == true.upos
    if true.xpos != NO_VALUE:
        yield "XPOS", ours.xpos == true.xpos
        if conventions.merged_xpos:
            yield _MERGED_XPOS, _merged(ours.xpos, conventions) == _merged(true.xpos, conventions)
    if {true.upos, true.xpos, true.feats} != {NO_VALUE}:  # a tagged word with _ here has no features
        yield "feats", set(ours.feats.split("|")) == set(true.feats.split("|"))
    if true.lemma != NO_VALUE:
        yield "lemma", ours.lemma == true.lemma
        if conventions.lemma_marks and not _has_conventional_lemma(true, conventions):
            yield _PLAIN_LEMMA, _plain_lemma(ours, conventions) == _plain_lemma(true, conventions)
    if ours.head is not None and true.head is not None:
        yield "UAS", ours.head == true.head
        yield "LAS", ours.head == true.head and _main_relation(ours) == _main_relation(true)


def _merged(xpos: str, conventions: Conventions) -> str:
    for start, other in conventions.merged_xpos.items():
        xpos = xpos.replace(start, other, 1)
    return xpos


def _has_conventional_lemma(word: Word, conventions: Conventions) -> bool:
    if re.fullmatch(conventions.conventional_tags, f"{word.upos} {word.xpos}"):
        return True
    return word.upos != "PUNCT" and bool(re.fullmatch(conventions.conventional_forms, word.form.lower()))


def _plain_lemma(word: Word, conventions: Conventions) -> str:
    return re.sub(conventions.lemma_marks, "", word.lemma.lower())


def _main_relation(word: Word) -> str:
    return (word.deprel or "").partition(":")[0]


def _entities(annotation: Annotation, conventions: Conventions) -> set[tuple[int, int, str]]:
    starts, ends, attributes = annotation.spans[NAME]
    types = [conventions.entity_types.get(label, label) for label in map(str.upper, attributes.get(TYPE, ()))]
    return set(zip(starts.tolist(), ends.tolist(), types, strict=False))


def _label_scores(
    rows: list[tuple[dict[str, Any], str]], lang: str, device: str, options: ModelOptions
) -> dict[str, Score]:
    given = {
        "genre": [row.get("genre", row.get("label")) for row, _ in rows],
        "topic": [row.get("topic") for row, _ in rows],
    }
    # By attribute: the true label of each row that has one.
    truth = {
        attribute: {number: str(label) for number, label in enumerate(labels) if label not in (None, "", MIX)}
        for attribute, labels in given.items()
    }
    if not any(truth.values()):
        return {}
    options = options.copy()
    if not truth["genre"]:
        options["genre_model"] = "none"
    if not truth["topic"]:
        options["topic_model"] = "none"
    predictions = classify_texts([text for _, text in rows], lang, mix=False, device=device, **options)
    scores = {}
    for attribute in (attribute for attribute in truth if attribute in predictions[0]):
        pairs = [(label, str(predictions[number][attribute])) for number, label in truth[attribute].items()]
        hits = Counter(true for true, predicted in pairs if true == predicted)
        mentions = Counter(label for pair in pairs for label in pair)
        macro = sum(2 * hits[label] / count for label, count in mentions.items()) / len(mentions)
        scores[f"{attribute} micro-F1"] = Score(hits.total() / len(pairs), len(pairs))
        scores[f"{attribute} macro-F1"] = Score(macro, len(pairs))
    return scores
