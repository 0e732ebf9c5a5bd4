"""Scores any model set against a treebank, or against JSONL with labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, NamedTuple, Unpack

from classla_web.document import NAME, NO_VALUE, TYPE, Annotation, Word
from classla_web.errors import ClasslaWebError
from classla_web.formats.jsonl import JsonlReader
from classla_web.formats.stored import StoredTexts
from classla_web.labels import MIX
from classla_web.nlp.annotating import RUN_BYTES
from classla_web.nlp.classifying import classify_texts, rows_and_texts, texts_in
from classla_web.nlp.pipeline import open_annotator
from classla_web.read import as_paths
from classla_web.settings import ModelOptions

_MERGED_XPOS, _PLAIN_LEMMA, _ENTITY_F1 = "XPOS, Af and Ag merged", "lemma, without conventions", "entity F1"
_ORDER = ("UPOS", "XPOS", _MERGED_XPOS, "feats", "lemma", _PLAIN_LEMMA, "UAS", "LAS", _ENTITY_F1)

_REFLEXIVE_MARKS = re.compile(r"(?:-\(?(?:се|си|ми|ме)\)?)+$")
# With a digit or a full stop; a unit without a vowel; or a sign that the treebank spells out.
_NUMBER_OR_ABBREVIATION = re.compile(r".*[\d.].*|[^\Wаеиоуъюяaeiouy]+|\W+")
# Bulgarian data has events and products, which CLASSLA counts as MISC.
_ENTITY_TYPES = {"EVT": "MISC", "PRO": "MISC"}


class Score(NamedTuple):
    value: float  # from 0 to 1
    items: int  # the words, entities or texts that it is over


def evaluate_models(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    lang: str,
    *,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> dict[str, Score]:
    """Scores over all the files together: of tags and layers on a treebank's own tokens, and of labels on JSONL."""
    runs = [run for file in as_paths(paths) for run in texts_in(file, RUN_BYTES)]
    treebanks = [run for run in runs if not isinstance(run.reader, JsonlReader)]
    rows = [pair for run in runs if isinstance(run.reader, JsonlReader) for pair in rows_and_texts(run)]
    scores = _token_scores(treebanks, lang, device, options) if treebanks else {}
    scores |= _label_scores(rows, lang, device, options)
    if not scores:
        raise ClasslaWebError(
            "There is nothing to score against. Give CoNLL-U with tags or lemmas, "
            'or JSONL with "text" and any of "genre" (or "label") and "topic".'
        )
    return scores


def _token_scores(runs: list[StoredTexts], lang: str, device: str, options: ModelOptions) -> dict[str, Score]:
    right, known, entities = Counter[str](), Counter[str](), Counter[str]()
    with open_annotator(lang, device, options) as models:
        code = models.settings.lang
        for run in runs:
            _, gold = run.annotated()
            predicted = models.annotator().annotate(gold.tokens)
            for ours, true in zip(_words(predicted), _words(gold), strict=True):
                for name, is_right in _verdicts(ours, true, code):
                    known[name] += 1
                    right[name] += is_right
            if NAME in gold.spans and NAME in predicted.spans:
                found, wanted = _entities(predicted), _entities(gold)
                entities.update(found=len(found), wanted=len(wanted), right=len(found & wanted))
    scores = {name: Score(right[name] / known[name], known[name]) for name in known}
    if entities["wanted"]:
        scores[_ENTITY_F1] = Score(2 * entities["right"] / (entities["found"] + entities["wanted"]), entities["wanted"])
    return {name: scores[name] for name in _ORDER if name in scores}


def _words(annotation: Annotation) -> Iterator[Word]:
    return (word for sentence in annotation.sentences_of_words() for word in sentence)


def _verdicts(ours: Word, true: Word, code: str) -> Iterator[tuple[str, bool]]:
    """For each measure that the treebank has a value for."""
    if true.upos != NO_VALUE:
        yield "UPOS", ours.upos == true.upos
    if true.xpos != NO_VALUE:
        yield "XPOS", ours.xpos == true.xpos
        if code == "mk":  # its treebank calls the same adjectives now one and now the other
            yield _MERGED_XPOS, _merged(ours.xpos) == _merged(true.xpos)
    if {true.upos, true.xpos, true.feats} != {NO_VALUE}:  # a tagged word with _ here has no features
        yield "feats", set(ours.feats.split("|")) == set(true.feats.split("|"))
    if true.lemma != NO_VALUE:
        yield "lemma", ours.lemma == true.lemma
        if code == "bg" and not _has_conventional_lemma(true):
            yield _PLAIN_LEMMA, _plain_lemma(ours) == _plain_lemma(true)
    if ours.head is not None and true.head is not None:
        yield "UAS", ours.head == true.head
        yield "LAS", ours.head == true.head and _main_relation(ours) == _main_relation(true)


def _merged(xpos: str) -> str:
    """Ag has no degree where Af has the positive."""
    return xpos.replace("Ag-", "Afp", 1).replace("Ag", "Af", 1)


def _has_conventional_lemma(word: Word) -> bool:
    """Pronouns, prepositions, numbers and abbreviations, for which BulTreeBank does not give the dictionary's form."""
    if word.xpos.startswith(("P", "R", "M")) or word.upos in ("PRON", "ADP", "NUM"):
        return True
    return word.upos != "PUNCT" and bool(_NUMBER_OR_ABBREVIATION.fullmatch(word.form.lower()))


def _plain_lemma(word: Word) -> str:
    return _REFLEXIVE_MARKS.sub("", word.lemma.lower())


def _main_relation(word: Word) -> str:
    return (word.deprel or "").partition(":")[0]


def _entities(annotation: Annotation) -> set[tuple[int, int, str]]:
    starts, ends, attributes = annotation.spans[NAME]
    types = [_ENTITY_TYPES.get(label, label) for label in map(str.upper, attributes.get(TYPE, ()))]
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
