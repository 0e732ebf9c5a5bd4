"""Scores any model set against CoNLL-U, or against JSONL with labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

from classla_web.annotate.texts import annotate_file
from classla_web.classify.texts import classify_texts
from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.labels import MIX
from classla_web.read import as_paths, conllu
from classla_web.read.jsonl import row_and_text
from classla_web.read.lines import Line, lines_of
from classla_web.settings import ModelOptions

_COLUMNS = {"UPOS": conllu.UPOS, "XPOS": conllu.XPOS, "feats": conllu.FEATS, "lemma": conllu.LEMMA}
_LINES_TO_RECOGNISE_BY = 20


class Score(NamedTuple):
    value: float  # from 0 to 1
    items: int  # the words or texts that it is over


def evaluate_models(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    lang: str,
    *,
    device: str = "auto",
    **options: Unpack[ModelOptions],
) -> dict[str, Score]:
    """Scores over all the files together: accuracy for CoNLL-U, whose tokens are kept, and F1 for JSONL."""
    files = as_paths(paths)
    if Path("-") in files:
        raise SettingsError("The files are read more than once, so - cannot be one of them. Name a file.")
    treebanks = [file for file in files if conllu.recognises(islice(lines_of(file), _LINES_TO_RECOGNISE_BY))]
    scores = _tagging_scores(treebanks, lang, device, options)
    scores |= _label_scores([file for file in files if file not in treebanks], lang, device, options)
    if not scores:
        raise ClasslaWebError(
            "There is nothing to score against. Give CoNLL-U with tags or lemmas, "
            'or JSONL with "text" and any of "genre" (or "label") and "topic".'
        )
    return scores


def _tagging_scores(files: list[Path], lang: str, device: str, options: ModelOptions) -> dict[str, Score]:
    right, known = Counter[str](), Counter[str]()
    for file in files:
        pieces = annotate_file(file, lang, jobs=1, device=device, **options)
        output = (Line("", 0, line) for piece in pieces for line in piece.decode().split("\n"))
        for predicted, gold in zip(_words(output), _words(lines_of(file)), strict=True):
            for name, column in _COLUMNS.items():
                if name == "feats":
                    # A tagged word with _ here has no features. Elsewhere _ is a gap in the file.
                    if set(gold[conllu.UPOS : conllu.FEATS + 1]) != {"_"}:
                        known[name] += 1
                        right[name] += set(predicted[column].split("|")) == set(gold[column].split("|"))
                elif gold[column] != "_":
                    known[name] += 1
                    right[name] += predicted[column] == gold[column]
    return {name: Score(right[name] / known[name], known[name]) for name in _COLUMNS if known[name]}


def _words(lines: Iterable[Line]) -> Iterator[list[str]]:
    return (word for sentence in conllu.sentences(lines) for word in sentence.words)


def _label_scores(files: list[Path], lang: str, device: str, options: ModelOptions) -> dict[str, Score]:
    rows = [row_and_text(line) for file in files for line in lines_of(file) if line.text.strip()]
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
